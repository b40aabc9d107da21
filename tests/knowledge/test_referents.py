"""Whom names, roles and pronouns mean."""

import pytest

from tertulia.knowledge.words import sound
from tertulia.store.people import People
from tertulia_client import v1
from tests.knowledge.talking import claim, triples


@pytest.mark.parametrize(
    "naming",
    [
        ("Mira", "be", "my sister"),
        ("my sister", "be", "Mira"),
        ("my sister", "name", "mira"),
        ("my sister's name", "be", "Mira"),
    ],
)
def test_a_sister_who_gets_a_name_is_still_the_same(site, naming):
    site.ann.tells("my sister", "live-in", "Delft")
    site.ann.tells(*naming)
    site.meet(2)
    assert site.bob.asks("Mira", "live-in", "?where").startswith("Mira lives in Delft.")
    assert site.ann.asks("my sister", "name", "?what").startswith("Mira is your sister.")


def test_an_unnamed_sister_may_turn_out_to_be_someone_known(site):
    site.ann.tells("my sister", "live-in", "Delft")
    site.bob.tells("Mira", "like", "tea")
    site.ann.tells("my sister", "name", "Mira")
    described = site.cy.asks_about("Mira")
    assert "Delft" in described
    assert "tea" in described


def test_each_speaker_has_their_own_sister(site):
    site.ann.tells("my sister, Mira", "live-in", "Delft")
    site.bob.tells("my sister, Mira", "live-in", "Leiden")
    assert "Delft" in site.ann.asks("my sister", "live-in", "?where")
    site.meet(2)
    assert site.bob.asks("Mira", "live-in", "?where").startswith(
        "Your sister Mira lives in Leiden. You told"
    )
    site.meet(3)
    which = site.cy.asks("Mira", "live-in", "?where")
    assert which == "Which Mira: Ann's sister or Bob's sister?"


@pytest.mark.parametrize(
    "choice", ["my colleague", "the colleague", "the second one", "the one in leiden"]
)
def test_in_doubt_it_asks_and_then_goes_on(site, choice):
    site.ann.tells("my brother, Carl", "live-in", "Delft")
    site.ann.tells("my colleague, Carl", "live-in", "Leiden")
    asked = site.ann.tells("Carl", "like", "jazz", text="Carl likes jazz")
    assert asked.text == "Which Carl: your brother or your colleague?"
    assert (asked.outcome, triples(asked)) == (v1.OUTCOME_QUESTION, [])
    assert triples(site.ann.answers(choice)) == [("carl", "like", "jazz")]
    assert "Leiden" in site.ann.asks("Carl", "live-in", "?where")
    assert "jazz" in site.ann.asks("my colleague", "like", "?what")
    assert "jazz" not in site.ann.asks("my brother", "like", "?what")


def test_pronouns_follow_the_dialogue_and_gender(site):
    assert site.ann.asks("she", "like", "?what") == "Who do you mean?"
    site.ann.tells("my sister, Mira", "live-in", "Delft")
    site.ann.tells("my brother, Tom", "like", "chess")
    assert triples(site.ann.tells("he", "work-in", "there")) == [("tom", "work-in", "delft")]
    assert triples(site.bob.tells("she", "like", "tea")) == [("mira", "like", "tea")]


def test_a_pronoun_takes_up_what_someone_has(site):
    site.ann.tells("I", "have", "a dog")
    site.ann.tells("he's name", "be", "Rex")
    assert site.ann.asks("my dog", "name", "?what").startswith("Rex is your dog.")


def test_the_waiter_is_one_person_across_encounters(site):
    site.ann.tells("the waiter", "be-from", "Porto")
    site.meet(2)
    site.ann.tells("the waiter", "name", "Rui")
    site.meet(3)
    assert site.bob.asks("Rui", "be-from", "?where").startswith("Rui is from Porto.")
    assert site.bob.asks("the waiter", "be-from", "?where").startswith("Rui is from Porto.")


def test_someone_who_was_talked_about_is_known_when_they_speak(site):
    site.ann.tells("my sister, Mira", "live-in", "Delft")
    assert not site.registry.get(People).named("Mira")
    mira = site.speaker("Mira")
    assert mira.asks("I", "live-in", "?where").startswith("You live in Delft. Ann told me")
    assert mira.asks("my sibling", "be", "?who").startswith("You are Ann's sister.")
    mira.tells("I", "like", "tea")
    (known,) = site.memory.acquaintances("mira")
    assert known.person_id == site.registry.get(People).require("Mira").id
    assert len(known.ids) == 2


def test_a_renamed_person_goes_by_the_new_name(site):
    site.bob.tells("I", "like", "tea")
    people = site.registry.get(People)
    bob = people.require("Bob")
    bob.name = "Robert"
    people.save(bob)
    assert site.ann.asks("Robert", "like", "?what").startswith("Robert likes tea. Robert told me")


@pytest.mark.parametrize(
    "names", ["Mira Meera Myra", "Carl Karl", "Ann Anne", "Jon John", "Zoë Zoe"]
)
def test_names_that_sound_alike(names):
    assert len(set(map(sound, names.split()))) == 1


def test_names_that_do_not():
    names = ["Mira", "Mary", "Maria", "Mario", "Mara", "Ann", "Anna", "Dan", "Don", "Tim", "Tom"]
    assert len(set(map(sound, names))) == len(names)


def test_a_heard_name_is_matched_by_sound_and_a_typed_one_by_spelling(site):
    site.ann.tells("Mira", "live-in", "Delft")
    assert "Delft" in site.ann.asks("Meera", "live-in", "?where")
    assert "Delft" not in site.ann.asks("Maria", "live-in", "?where")
    heard = site.conversation.turn(f"(Yield (Tell {claim('Meera', 'like', 'tea')}))")
    heard.audio_signal_id = "clip"
    assert triples(site.conversation.dialogue.plan(heard).reply) == [("mira", "like", "tea")]
    assert triples(site.ann.tells("Meera", "like", "tea")) == [("meera", "like", "tea")]


def test_lower_case_and_the_parser_s_slips_are_mended(site):
    site.ann.tells("mira", "live", "in delft", text="mira lives in delft")
    site.ann.tells('(Thing "my sister")', "be", "Mira")
    assert site.ann.asks('(Named "my sister")', "live-at", "?where").startswith(
        "Mira lives in Delft"
    )


def test_a_town_and_a_person_may_share_a_name(site):
    site.ann.tells("I", "live-in", "Florence")
    site.ann.tells("Florence", "like", "tea")
    site.bob.tells("I", "live-in", "Florence")
    assert site.cy.asks("?who", "live-in", "Florence").startswith("Ann and Bob live in Florence.")
    assert site.cy.asks_about("Florence").startswith("Florence likes tea. Ann told me")


def test_two_conversations_cannot_give_one_iri_to_two_people(site):
    first = site.conversation
    turn = first.turn(f"(Yield (Tell {claim('my brother, Carl', 'like', 'tea')}))")
    plan = first.dialogue.plan(turn)
    site.meet()
    site.bob.tells("my boss, Carl", "like", "jazz")
    with pytest.raises(Exception, match="changed since the plan"):
        first.dialogue.commit(turn, plan.plan_id)


def test_each_namesake_gets_an_iri_of_their_own(site):
    replies = [site.speaker(f"P{n}").tells("my brother, Carl", "like", "tea") for n in range(7)]
    iris = [reply.claims[0].subject.iri.rpartition("/")[2] for reply in replies]
    assert iris == ["carl", *(f"carl-{n}" for n in range(2, 8))]


def test_she_may_be_someone_whom_the_claim_left_out(site):
    site.ann.tells("I", "live-in", "Delft", text="I live in Delft with my girlfriend.")
    assert "Sofia is your girlfriend" in site.ann.tells("she", "name", "Sofia").text
