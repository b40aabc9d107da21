"""Faults that users of other memories reported."""

from tertulia.knowledge.facts import Pattern
from tests.knowledge.talking import claim


def mentions(site):
    return list(site.memory.view().facts(Pattern()))


def test_a_contradiction_keeps_the_new_fact_and_the_history(site):
    site.ann.tells("I", "love", "sushi")
    site.meet(2)
    assert "negation_conflict" in site.ann.tells("I", "hate", "sushi").thoughts
    assert site.ann.asks("I", "like", "sushi").startswith("No, you hate sushi.")
    history = site.ann.asks("I", "like", "?what", "Formerly")
    assert history == "You used to love sushi, as you said yesterday."


def test_a_new_fact_retires_no_unrelated_one(site):
    facts = [("work-at", "Acme"), ("manage", "the lab"), ("like", "tea"), ("like", "jazz")]
    for fact in facts:
        site.bob.tells("Ann", *fact)
    assert all(site.bob.asks("Ann", *fact).startswith("Yes") for fact in facts)


def test_questions_and_replies_add_no_claims(site):
    site.ann.tells("I", "live-in", "Delft")
    for _ in range(100):
        answer = site.ann.asks("I", "live-in", "?where", text="Where do I live?")
    site.bob.asks("Ann", "like", "tea", text="Does Ann like tea?")
    assert answer == "You live in Delft. You told me just now."
    assert len(mentions(site)) == 1


def test_saying_it_twice_is_one_fact_with_two_mentions_and_a_resend_changes_nothing(site):
    site.ann.tells("I", "have", "a dog")
    dialogue = site.conversation.dialogue
    turn = site.conversation.turn(f"(Yield (Tell {claim('I', 'have', 'a dog')}))")
    for _ in range(2):
        dialogue.commit(turn, dialogue.plan(turn).plan_id)
    assert len(mentions(site)) == 2
    assert site.ann.asks("I", "have", "?what").startswith("You have a dog.")


def test_each_speaker_in_a_conversation_is_their_own_i(site):
    site.ann.tells("I", "live-in", "Delft")
    site.bob.tells("I", "live-in", "Leiden")
    assert site.ann.asks("I", "live-in", "?where").startswith("You live in Delft.")
