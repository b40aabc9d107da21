"""Who said it, when and how surely; and what a later word does to an earlier one."""

import pytest

from tertulia_client import v1
from tests.knowledge.talking import NO, claim


def test_an_answer_comes_first_and_then_its_source_and_day(site):
    site.bob.tells("Mira", "live-in", "Delft")
    for day, when in ((2, "yesterday"), (4, "on Monday"), (20, "on March 1st")):
        site.meet(day)
        answer = site.ann.asks("Mira", "live-in", "?where")
        assert answer == f"Mira lives in Delft. Bob told me {when}."


def test_none_one_and_many(site):
    unknown = site.ann.says(f"(Yield (Ask {claim('?who', 'like', 'tea')}))")
    assert unknown.outcome == v1.OUTCOME_QUESTION
    site.bob.tells("I", "like", "tea")
    assert site.ann.asks("?who", "like", "tea").startswith("Bob likes tea. Bob told me")
    site.cy.tells("I", "like", "tea")
    assert site.ann.asks("?who", "like", "tea").startswith("Bob and Cy like tea. Bob and Cy told")
    for number in range(9):
        site.bob.tells("I", "like", f"song {number}")
    assert "song 7 and song 8, among others." in site.ann.asks("Bob", "like", "?what")


@pytest.mark.parametrize(
    ("wrapper", "answer"),
    [
        ("Possibly", "Mira might like jazz."),
        ("Probably", "Mira probably likes jazz."),
        ("Denied", "No, Mira doesn't like jazz."),
        ("Formerly", "Not anymore: Mira used to like jazz."),
        ('AccordingTo (Named "Tom")', "Yes, Mira likes jazz, according to Tom."),
    ],
)
def test_an_answer_is_as_sure_as_its_source(site, wrapper, answer):
    site.bob.tells("Mira", "like", "jazz", wrapper)
    assert site.ann.asks("Mira", "like", "jazz").startswith(answer)


def test_a_move_supersedes_and_the_history_stays(site):
    site.ann.tells("I", "live-in", "Delft")
    site.meet(2)
    site.ann.tells("I", "move-to", "Leiden", text="I moved to Leiden")
    assert site.ann.asks("I", "live-in", "?where") == "You live in Leiden. You told me just now."
    past = site.ann.asks("I", "live-in", "?where", "Formerly")
    assert past == "You used to live in Delft, as you said yesterday."
    assert site.ann.asks("I", "live-in", "Delft").startswith("No, you live in Leiden.")
    assert "Ann" not in site.bob.asks("?who", "live-in", "Delft")
    site.ann.tells("I", "live-in", "Delft")
    assert site.ann.asks("I", "live-in", "?where").startswith("You live in Delft.")


@pytest.mark.parametrize(
    ("statement", "text"),
    [
        (("I", "live-in", "Leiden", "Possibly"), ""),
        (("I", "live-in", "Leiden", "Denied"), ""),
        (("I", "live-in", "Leiden", "Formerly"), ""),
        (("I", "move-to", "Leiden"), "I will move to Leiden"),
        (("I", "move-to", "Leiden"), "I'm moving to Leiden"),
        (("I", "live-in", "a small flat"), ""),
        (("I", "live-in", "the Netherlands"), ""),
        (("I", "work-in", "Leiden"), ""),
        (("Mira", "live-in", "Leiden"), ""),
        (("my home", "be", "small"), ""),
        (("I", "like", "my town"), ""),
    ],
)
def test_nothing_else_retires_a_home(site, statement, text):
    site.ann.tells("I", "live-in", "Delft")
    site.ann.tells(*statement, text=text)
    assert site.ann.asks("I", "live-in", "Delft").startswith("Yes")


def test_sources_that_disagree_are_both_reported_and_first_hand_comes_first(site):
    site.bob.tells("I", "live-in", "Delft")
    site.meet(2)
    site.cy.tells("Bob", "live-in", "Leiden")
    assert site.ann.asks("Bob", "live-in", "?where") == (
        "Bob lives in Delft. Bob told me yesterday. "
        "But Cy told me just now that Bob lives in Leiden."
    )
    site.bob.tells("Mira", "like", "tea")
    site.cy.tells("Mira", "like", "tea", "Denied")
    for value in ("tea", "?what"):
        answer = site.ann.asks("Mira", "like", value)
        assert all(part in answer for part in ("Bob", "Cy", "likes tea", "doesn't like tea"))
        assert not answer.startswith(("Yes", "No"))


@pytest.mark.parametrize(
    ("told", "asked", "answer"),
    [
        (("I", "have", "a job at Acme"), ("I", "work-at", "?where"), "You work at Acme."),
        (("I", "work-for", "Acme"), ("?who", "work-at", "acme"), "You work at Acme."),
        (("I", "be", "a nurse at Erasmus"), ("my employer", "be", "?who"), "You work at Erasmus."),
        (("I", "be", "a nurse"), ("my job", "be", "?what"), "You are a nurse."),
        (("I", "be", "from Serbia"), ("I", "come-from", "?where"), "You are from Serbia."),
        (("I", "be", "34 years old"), ("I", "age", "?what"), "You are 34 years old."),
        (("I", "love", "cats"), ("I", "enjoy", "a cat"), "Yes, you love cats."),
        (("I", "like", "green tea"), ("I", "like", "tea"), "Yes, you like green tea."),
        (("I", "like", "tea"), ("I", "like", "green tea"), "You like tea."),
        (("I", "have", "a dog"), ("I", "have", "pets"), "Yes, you have a dog."),
        (("I", "own", "a bicycle"), ("I", "have", "a bike"), "You own a bicycle."),
        (("I", "repair", "clocks"), ("I", "fix", "?what"), "You repair clocks."),
        (("I", "be-married-to", "Tom"), ("my husband", "be", "?who"), "You are married to Tom."),
        (("my dog", "name", "Rex"), ("I", "have", "a dog"), "Yes, Rex is your dog."),
        (("my keys", "be-on", "the piano"), ("my keys", "be", "?where"), "Your keys are on the"),
        (("I", "born-in", "1990"), ("I", "born", "?when"), "You were born in 1990."),
    ],
)
def test_other_wordings_meet(site, told, asked, answer):
    site.ann.tells(*told)
    assert site.ann.asks(*asked).startswith(answer)


@pytest.mark.parametrize(
    ("told", "asked"),
    [
        (("I", "like", "tea"), ("I", "like", "coffee")),
        (("I", "have", "a dog"), ("I", "have", "a cat")),
        (("I", "live-in", "Delft"), ("I", "work-at", "?where")),
        (("I", "born-in", "1990"), ("I", "born-in", "?where")),
        (("I", "like", "ice cream"), ("I", "like", "ice")),
        (("I", "quit", "my job"), ("I", "work-as", "?what")),
        (("I", "work-as", "a nurse"), ("I", "work-at", "?where")),
        (("my mother", "like", "tea"), ("my mother", "be", "?who")),
        (("I", "be", "tired"), ("I", "work-as", "?what")),
        (("my brother, Tom", "live-in", "Delft"), ("my sister", "live-in", "?where")),
        (("my ex-wife, Sue", "live-in", "Delft"), ("my wife", "live-in", "?where")),
    ],
)
def test_a_near_miss_is_no_answer(site, told, asked):
    site.ann.tells(*told)
    assert site.ann.asks(*asked).startswith("I don't know")


def test_a_favorite_has_one_value_in_either_spelling(site):
    site.ann.tells("my favourite colour", "be", "blue")
    site.ann.tells("my favorite color", "be", "green")
    answer = site.bob.asks("Ann's favourite colour", "be", "?what")
    assert answer.startswith("Ann's favorite color is green. Ann told me")


def test_a_claim_is_said_back_in_its_tense_and_from_the_listener_s_side(site):
    site.ann.tells("I", "buy", "a piano", text="I bought a piano")
    site.ann.tells("I", "be-to", "Japan", "Denied", text="I have never been to Japan")
    site.ann.tells("I", "like", "walking my dog")
    assert site.bob.asks("Ann", "buy", "?what").startswith("Ann bought a piano.")
    assert site.bob.asks("Ann", "be-to", "Japan").startswith("No, Ann hasn't been to Japan.")
    assert site.ann.asks("I", "like", "?what").startswith("You like walking your dog.")


def test_the_kind_of_thing_asked_for_narrows_the_answer(site):
    for thing in ("jazz", "apples"):
        site.ann.tells("I", "like", thing)
    answer = site.bob.asks("Ann", "like", "?what", text="What music does Ann like?")
    assert answer.startswith("Ann likes jazz.")
    assert site.bob.recalls("Who told you that?") == "Ann told me just now."


def test_a_description_starts_with_who_someone_is(site):
    site.ann.tells("my sister, Mira", "live-in", "Delft")
    described = site.bob.asks_about("Mira")
    assert described == "Mira is Ann's sister. She lives in Delft. Ann told me just now."


def test_a_question_that_no_claim_answers_may_be_answered_by_a_turn(site):
    site.ann.chats("Somehow I always park the van behind the bakery")
    site.meet(2)
    question = "Where do I park the van?"
    assert "behind the bakery" in site.ann.asks("I", "park-at", "?where", text=question)
    assert "bakery" not in site.bob.asks("I", "park-at", "?where", text=question)


def test_a_description_starts_with_work_and_home(site):
    site.ann.tells("I", "live-in", "Delft")
    for verb in ("like", "eat", "grow", "sell", "paint"):
        site.ann.tells("I", verb, "pears")
    assert site.bob.asks_about("Ann").startswith("Ann lives in Delft")


def test_a_code_keeps_its_letter_case(site):
    assert "tulip42" in site.ann.tells("the password", "be", '(Named "tulip42")').text


def test_one_source_is_named_in_other_words_each_time(site):
    site.ann.tells("I", "like", "tea")
    answers = {site.ann.asks("I", "like", "?what") for _ in range(3)}
    assert len(answers) == 3
    assert all("you" in answer.lower() and "just now" in answer for answer in answers)


def test_it_asks_for_what_it_does_not_know_of_the_speaker(site):
    assert site.ann.asks("my best friend", "be", "?who").endswith("Who is your best friend?")
    site.ann.answers("Noor")
    assert site.bob.asks("Ann's best friend", "be", "?who").startswith("Noor is Ann's best friend.")


def test_the_source_is_only_that_of_the_last_answer(site):
    site.ann.tells("I", "like", "tea")
    site.bob.asks("Ann", "like", "?what")
    assert site.bob.recalls("Are you sure?") == "Ann told me just now."
    site.bob.asks("Ann", "play", "?what")
    assert "Ann" not in site.bob.recalls("Who told you that?")


def test_where_is_answered_by_the_nearest_place(site):
    for told in (("go-to", "Lisbon"), ("study", "law"), ("study-in", "London")):
        site.ann.tells("I", *told)
    assert site.ann.asks("I", "study-at", "?where").startswith("You study in London. You told")


def test_a_name_that_nobody_said_gets_no_quote(site):
    site.ann.chats("My husband is called Joris.")
    assert "Joris" not in site.bob.recalls("What did Ann say about Philips?")
    assert "Joris" not in site.bob.recalls("What did Ann tell you yesterday?")
    assert "Joris" in site.bob.recalls("What did Ann tell you today?")


def test_an_answer_that_only_repeats_the_question_gives_way_to_the_turn(site):
    site.ann.tells("Nina", "go-to", "school", text="Nina goes to school in Leiden.")
    answer = site.bob.asks("Nina", "go-to", "?where", text="Where does Nina go to school?")
    assert "in Leiden" in answer


def test_a_thing_is_where_it_was_last_said_to_be(site):
    site.ann.tells("my car", "be-in", "the garage")
    site.ann.tells("my car", "be-on", "the street")
    answer = site.ann.asks("my car", "be-in", "?where")
    assert answer == "Your car is on the street. You told me just now."


def test_a_number_is_an_age_only_for_what_is_alive(site):
    assert "years old" not in site.ann.tells("my locker", "be", "214").text
    assert site.ann.asks("my locker", "be", "?what").startswith("Your locker is 214.")
    for who in ("my dog", "my little sister", "my dentist"):
        assert "12 years old" in site.ann.tells(who, "be", "12").text


def test_a_no_to_an_answer_asks_for_what_is_right(site):
    site.ann.tells("I", "like", "tea")
    assert "scratch that" in site.ann.says(NO).text
    site.bob.asks("Ann", "like", "tea")
    assert "what is right" in site.bob.says(NO).text


def test_nobody_else_is_quoted_for_someone_unknown(site):
    site.ann.chats("I am at home all day.")
    assert "home" not in site.ann.recalls("What did Walter say about me?")


def test_a_description_does_not_keep_repeating_the_name(site):
    site.ann.tells("I", "drive", "a Volvo")
    site.ann.tells("I", "live-in", "Delft")
    assert site.bob.asks_about("Ann").startswith("Ann lives in Delft and drives a Volvo.")


def test_a_widower_is_not_told_that_he_has_a_wife(site):
    assert "sorry" in site.bob.tells("my wife", "die", "last year").text
    assert not site.bob.asks("I", "be", "married").startswith("Yes")
