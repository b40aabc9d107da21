"""What a statement brings to mind, and how much of that the agent says."""

from tertulia.knowledge.facts import world_iri
from tests.knowledge.talking import NO, YES, claim, triples

CONFLICTS = {"negation_conflict", "cardinality_conflict"}


def test_only_a_new_claim_is_novel(site):
    assert "novelty" in site.ann.tells("Mira", "like", "tea").thoughts
    site.meet(2)
    again = site.bob.tells("Mira", "like", "tea")
    assert "novelty" not in again.thoughts
    assert again.text.endswith("Ann told me yesterday too.")


def test_a_statement_and_its_denial_conflict(site):
    site.ann.tells("Mira", "like", "tea")
    denied = site.bob.tells("Mira", "like", "tea", "Denied")
    assert "negation_conflict" in denied.thoughts
    assert "But Ann told me just now that Mira likes tea." in denied.text


def test_people_who_agree_do_not_conflict(site):
    for speaker in (site.ann, site.bob, site.cy):
        assert not CONFLICTS & {*speaker.tells("Mira", "live-in", "Delft").thoughts}


def test_two_homes_conflict_and_two_tastes_do_not(site):
    site.ann.tells("Mira", "live-in", "Delft")
    assert "cardinality_conflict" in site.bob.tells("Mira", "live-in", "Leiden").thoughts
    site.ann.tells("Mira", "like", "tea")
    assert not CONFLICTS & {*site.bob.tells("Mira", "like", "jazz").thoughts}


def test_a_superseded_claim_conflicts_with_nothing(site):
    site.ann.tells("I", "live-in", "Delft")
    site.ann.tells("I", "live-in", "Leiden")
    assert not CONFLICTS & {*site.bob.tells("Ann", "live-in", "Leiden").thoughts}


def test_a_no_to_are_you_sure_is_stored_as_doubt(site):
    site.ann.tells("Mira", "live-in", "Delft")
    assert site.bob.tells("Mira", "live-in", "Leiden").text.endswith("Are you sure?")
    site.bob.says(NO)
    assert "might live in Leiden" in site.cy.asks("Mira", "live-in", "?where")


def test_a_yes_makes_an_uncertain_claim_certain(site):
    told = site.ann.tells("Mira", "like", "jazz", "Probably")
    assert "uncertainty" in told.thoughts
    assert told.text.endswith("Are you sure?")
    site.ann.says(YES)
    assert site.ann.asks("Mira", "like", "jazz").startswith("Yes, Mira likes jazz.")


def test_the_answer_to_a_gap_is_stored(site):
    told = site.ann.tells("my sister", "like", "tea")
    assert "gap" in told.thoughts
    assert told.text == "Okay, your sister likes tea. What's her name?"
    site.ann.answers("Mira")
    site.meet(2)
    assert site.bob.asks("Mira", "like", "?what").startswith("Mira likes tea.")
    assert site.bob.tells("I", "be-from", "Oslo").text.endswith("Where do you live?")
    assert triples(site.bob.answers("in Leiden")) == [("bob", "live-in", "leiden")]


def test_an_evasive_answer_is_not_stored(site):
    assert site.ann.tells("Mira", "be", "my sister").text.endswith("Where does she live?")
    assert not site.ann.answers("no idea").claims


def test_it_never_asks_for_what_it_was_just_told(site):
    both = f"(Both {claim('I', 'live-in', 'Delft')} {claim('I', 'be-from', 'Serbia')})"
    told = site.ann.says(f"(Yield (Tell {both}))").text
    assert "Where" not in told


def test_it_does_not_interrogate_or_ask_twice(site):
    replies = [site.ann.tells(f"Guest{letter}", "be-from", letter * 3).text for letter in "abcdefg"]
    assert [reply.endswith("?") for reply in replies] == [True] + [False] * 6
    site.meet(2)
    assert "?" not in site.ann.tells("Guesta", "born-in", "Oslo").text


def test_it_asks_nothing_beside_the_point_or_of_someone_who_is_upset(site):
    told = site.ann.tells("I", "like", "tea")
    assert (told.text, "gap" in told.thoughts) == ("Okay, you like tea.", True)
    assert site.bob.tells("my mother", "be", "ill", "Sadly").text == "I'm sorry to hear that."


def test_an_overlap_names_the_other_person_once(site):
    site.bob.tells("I", "like", "jazz")
    told = site.ann.tells("I", "like", "jazz")
    assert "overlap" in told.thoughts
    assert told.text.endswith("Bob likes jazz too.")
    assert "Bob" not in site.ann.tells("Mira", "like", "jazz").text
    assert "generalization" in site.cy.tells("I", "like", "jazz").thoughts


def test_a_generalization_is_put_as_a_question_and_its_answer_stored(site):
    site.ann.tells("I", "like", "apples")
    site.meet(2)
    told = site.ann.tells("I", "like", "mangoes")
    assert "generalization" in told.thoughts
    assert told.text.endswith("Do you like fruit in general?")
    assert triples(site.ann.says(YES)) == [("ann", "like", "fruit")]


def test_trust_rises_with_agreement_and_falls_with_dispute(site):
    for name, town in (("Mira", "Delft"), ("Tom", "Gouda")):
        site.ann.tells(name, "live-in", town)
        site.bob.tells(name, "live-in", town)
        site.cy.tells(name, "live-in", "Paris")
    trust = site.memory.view().trust
    assert trust(world_iri("cy")) < trust(world_iri("nobody")) == 0.5 < trust(world_iri("ann"))
    assert site.speaker("Di").asks("Mira", "live-in", "?where").startswith("Mira lives in Delft.")
