"""Several people at once: "they", "my brothers", "how many" and "whose"."""

from tests.knowledge.talking import claim


def two_brothers(speaker):
    both = [claim("my brothers", "be", name) for name in ("Karim", "Tarek")]
    speaker.says(f"(Yield (Tell (Both {' '.join(both)})))")


def test_they_are_all_who_were_just_named(site):
    site.ann.tells("I", "lose", "my keys")
    two_brothers(site.ann)
    assert "Karim and Tarek live in Lyon" in site.ann.tells("they", "live-in", "Lyon").text
    answer = site.ann.asks("my brothers", "live-in", "?where")
    assert answer.startswith("Karim and Tarek live in Lyon.")


def test_they_are_the_cats_and_not_their_owner(site):
    site.ann.tells("my friend, Els", "have", "three cats")
    assert "three cats are black" in site.ann.tells("they", "be", "black").text


def test_what_goes_for_my_parents_goes_for_my_mother(site):
    site.ann.tells("my parents", "live-in", "Taiwan")
    assert "Where does" not in site.ann.tells("my mother", "name", "Shu").text
    assert site.ann.asks("Shu", "live-in", "?where").startswith("Your parents live in Taiwan.")


def test_how_many(site):
    two_brothers(site.ann)
    site.ann.tells("I", "have", "two kids")
    answer = site.ann.asks("I", "have", "?how many brothers")
    assert answer.startswith("I know of two: Karim and Tarek are your brothers.")
    assert site.bob.asks("Ann", "have", "?how many children").startswith("Ann has two kids.")
    assert site.bob.asks("Ann", "have", "?how many cats").startswith("I don't know")


def test_whose(site):
    site.ann.tells("my cat, Pixel", "like", "fish")
    site.ann.tells("my daughter, Mei", "like", "fish")
    for noun, name in (("cat", "Pixel"), ("daughter", "Mei")):
        answer = site.bob.asks(f'(Related (Wh "who") "{noun}")', "be", name)
        assert answer.startswith(f"{name} is Ann's {noun}.")


def test_they_are_still_the_two_after_a_word_on_one_of_them(site):
    site.ann.tells("my boss", "be", "Helen")
    two_brothers(site.ann)
    site.ann.tells("Karim", "like", "swimming")
    site.ann.tells("they", "be", "twins")
    assert "Karim and Tarek are 7 years old" in site.ann.tells("they", "be", "7").text
