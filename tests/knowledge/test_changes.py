"""Corrections, and statements that end an earlier one."""

import pytest

from tests.knowledge.talking import claim


def rename(speaker, who, right, wrong):
    both = f"(Both {claim(who, 'name', right)} {claim(who, 'name', wrong, 'Denied')})"
    return speaker.says(f"(Yield (Tell {both}))").text


@pytest.mark.parametrize("who", ["she", "my sister"])
def test_a_corrected_name_keeps_what_was_known(open_site, who):
    site = open_site()
    site.ann.tells("my sister", "live-in", "Porto")
    assert "your sister is called Alba" in site.ann.tells("she", "name", "Alba").text
    assert "Alba" not in rename(site.ann, who, "Alma", "Alba")
    assert open_site().ann.asks("my sister", "live-in", "?where").startswith("Alma lives in Porto")


def test_a_correction_renames_none_of_the_sites_people(site):
    site.bob.tells("I", "live-in", "Porto")
    site.ann.tells("my brother, Bob", "like", "tea")
    rename(site.ann, "he", "Rob", "Bob")
    assert site.cy.asks("?who", "live-in", "Porto").startswith("Bob lives")


@pytest.mark.parametrize(
    ("had", "text", "is_kept"),
    [
        ("a bike", "I sold my bike.", False),
        ("a bike", "I will sell my bike.", True),
        ("two bikes", "I sold my bike.", True),
    ],
)
def test_what_was_sold_is_gone(site, had, text, is_kept):
    site.ann.tells("I", "have", had)
    assert "don't" not in site.ann.tells("I", "sell", "my bike", text=text).text
    assert site.ann.asks("I", "have", had).startswith("Yes" if is_kept else "No")


def test_a_job_that_was_quit_is_history(site):
    site.ann.tells("I", "work-at", "Acme")
    site.ann.tells("I", "quit", "my job", text="I quit my job.")
    assert site.ann.asks("I", "work-at", "Acme").startswith("No")


def test_half_a_statement_is_not_stored(site):
    assert "missed part" in site.ann.says('(Yield (Tell (Intransitive (Speaker) "live-in")))').text
    assert "don't know anything" in site.bob.asks_about("Ann")


@pytest.mark.parametrize("is_wished_later", [False, True])
def test_the_correction_of_a_secret_is_one_too(site, is_wished_later):
    wrappers = [] if is_wished_later else ["Privately"]
    site.ann.tells("my pin number", "be", "4411", *wrappers, text="My pin number is 4411.")
    if is_wished_later:
        site.ann.says("(KeepPrivate)", "Keep that between us.")
    site.meet(2)
    site.ann.tells("my pin number", "be", "4412", text="My pin number is 4412.")
    assert "4412" in site.ann.asks("my pin number", "be", "?what")
    assert "441" not in site.bob.asks("Ann's pin number", "be", "?what")
    assert "441" not in site.bob.recalls("What did Ann say about her pin number?")


@pytest.mark.parametrize(
    ("verb", "what", "text", "is_kept"),
    [
        ("quit", "my job", "I quit my job at Acme last week.", False),
        ("quit", "my job", "I quit my job at Shell.", True),
        ("quit", "my job", "I quit my job in 2009.", True),
        ("leave", "my job", "I left my job early today.", True),
        ("lose", "my job", "I nearly lost my job.", True),
        ("sell", "my company", "I sold my company.", True),
    ],
)
def test_only_the_end_of_this_job_ends_it(site, verb, what, text, is_kept):
    site.ann.tells("I", "work-at", "Acme")
    site.ann.tells("I", verb, what, text=text)
    assert site.ann.asks("I", "work-at", "Acme").startswith("Yes" if is_kept else "No")


def test_a_sale_ends_that_one_possession(site):
    site.ann.tells("I", "own", "a bike")
    site.ann.tells("I", "own", "a bike shop")
    site.ann.tells("I", "sell", "my bike", text="I sold my bike.")
    assert site.ann.asks("I", "own", "?what").startswith("You own a bike shop.")


def test_moving_to_the_sofa_is_no_new_home(site):
    site.ann.tells("I", "live-in", "Delft")
    site.ann.tells("I", "move-to", "the sofa", text="I moved to the sofa.")
    assert site.ann.asks("I", "live-in", "?where").startswith("You live in Delft.")


@pytest.mark.parametrize("consent", [True, False])
def test_what_is_taken_back_is_used_with_nobody(site, consent):
    eve = site.speaker("Eve", consent=consent)
    eve.tells("I", "live-in", "Delft", text="I live in Delft.")
    eve.tells("I", "live-in", "Narnia", text="I live in Narnia.")
    assert "won't use" in eve.says("(TakeBack)", "Forget what I just said.").text
    assert "not sure what" in eve.says("(TakeBack)", "Forget what I just said.").text
    site.memory.rebuild()
    assert eve.asks("I", "live-in", "?where").startswith("You live in Delft.")
    assert "Narnia" not in eve.recalls("What did I say about Narnia?")
    assert "Narnia" not in site.bob.asks_about("Eve")


def test_an_old_statement_is_not_taken_back(site):
    site.ann.tells("I", "like", "tea")
    for _ in range(3):
        site.ann.asks("I", "like", "?what")
    assert "not sure what" in site.ann.says("(TakeBack)").text
