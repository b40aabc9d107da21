"""Who may hear what, what reaches the disk, and what erasure can reach."""

import pytest

from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia_client import v1
from tests.harness import files_holding
from tests.knowledge.talking import claim


def outsiders(site):
    return [
        site.speaker(""),
        site.speaker("Ann", assurance=v1.ASSURANCE_CLAIMED),
        site.speaker("Eve", consent=False),
    ]


def everything_about_ann(speaker):
    return " ".join(
        [
            speaker.asks("Ann", "live-in", "?where", text="Where does Ann live?"),
            speaker.asks("Ann's sister", "be", "?who"),
            speaker.asks("I", "live-in", "?where"),
            speaker.asks("?who", "live-in", "?where"),
            speaker.asks("she", "live-in", "?where"),
            speaker.asks("you", "know", "?who"),
            speaker.asks_about("Ann"),
            speaker.asks_about("I"),
            speaker.recalls("What did Ann say about where she lives?"),
        ]
    )


def test_outsiders_hear_the_same_whether_or_not_anything_is_known(site):
    before = list(map(everything_about_ann, outsiders(site)))
    site.meet()
    site.ann.tells("I", "live-in", "Zwolle", text="I live in Zwolle")
    site.ann.tells("my sister, Mira", "live-in", "Zwolle")
    assert list(map(everything_about_ann, outsiders(site))) == before
    assert "Zwolle" in everything_about_ann(site.bob)
    for outsider in outsiders(site):
        told = outsider.tells("Ann", "live-in", "Leiden")
        assert "Zwolle" not in told.text
        assert "cardinality_conflict" not in told.thoughts


def test_without_consent_memory_ends_with_the_conversation(site):
    eve = site.speaker("Eve", consent=False)
    eve.tells("my sister, Quixel", "live-in", "Zwolle", text="My sister Quixel lives in Zwolle")
    assert eve.asks("my sister", "live-in", "?where").startswith("Quixel lives in Zwolle.")
    assert "Zwolle" in eve.recalls("What did I say about my sister?")
    assert site.ann.asks("she", "live-in", "?where") == "Who do you mean?"
    assert "Zwolle" not in site.ann.asks("?who", "live-in", "?where")
    site.meet()
    assert "Zwolle" not in site.speaker("Eve", consent=False).asks("my sister", "live-in", "?where")
    site.memory.rebuild()
    assert not files_holding(site.registry.config.data, "quixel")


def afterwards(ann):
    ann.tells("I", "live-in", "Zwolle", text="I live in Zwolle")
    ann.says("(KeepPrivate)", "Keep that between us")


def after_a_follow_up(ann):
    ann.tells("I", "live-in", "Zwolle", text="I live in Zwolle")
    ann.answers("Zwolle")
    ann.says("(KeepPrivate)", "Don't tell Bob")


def beforehand(ann):
    ann.says("(KeepPrivate)", "Keep this between us")
    ann.tells("I", "live-in", "Zwolle", text="I live in Zwolle")


def in_one_breath(ann):
    ann.tells("I", "live-in", "Zwolle", "Privately", text="Confidentially, I live in Zwolle")


def missed_by_the_parser(ann):
    ann.tells("I", "live-in", "Zwolle", text="I live in Zwolle, but don't tell anyone")


@pytest.mark.parametrize(
    "confide", [afterwards, after_a_follow_up, beforehand, in_one_breath, missed_by_the_parser]
)
def test_a_secret_is_for_its_proven_owner_only(site, confide):
    confide(site.ann)
    assert "Zwolle" in site.ann.asks("I", "live-in", "Zwolle", text="Do I live in Zwolle?")
    assert "Zwolle" not in site.bob.asks("?who", "live-in", "there")
    site.memory.rebuild()
    site.meet(2)
    recognized = site.speaker("Ann", assurance=v1.ASSURANCE_RECOGNIZED)
    assert "Zwolle" not in everything_about_ann(site.bob) + everything_about_ann(recognized)
    assert "cardinality_conflict" not in site.bob.tells("Ann", "live-in", "Leiden").thoughts
    assert "Zwolle" in site.ann.asks("I", "live-in", "?where")
    assert "Zwolle" in site.ann.recalls("What did I say about Zwolle?")


def test_a_secret_stays_one_when_the_person_it_was_kept_from_is_erased(site):
    site.bob.tells("I", "like", "tea")
    after_a_follow_up(site.ann)
    site.erase(site.memory.acquaintances("Bob")[0].ids)
    site.memory.rebuild()
    assert "Zwolle" not in everything_about_ann(site.cy)
    assert "Zwolle" in site.ann.asks("I", "live-in", "?where")


def test_a_secret_that_made_no_claim_is_hidden_too(site):
    site.ann.chats("Between us, the bailiffs came round to Zwolle")
    assert "Zwolle" not in site.bob.recalls("What did Ann say about the bailiffs?")
    assert "Zwolle" in site.ann.recalls("What did I say about the bailiffs?")


def test_a_wish_hides_the_last_turn_and_no_more(site):
    site.ann.tells("I", "like", "tea", text="I like tea")
    site.ann.chats("The bailiffs came round to Zwolle again last night")
    site.ann.says("(KeepPrivate)", "Keep that between us")
    site.ann.tells("I", "like", "jazz", text="I like jazz")
    assert "Zwolle" not in site.bob.recalls("What did Ann say about the bailiffs?")
    assert site.bob.asks("Ann", "like", "?what").startswith("Ann likes tea and jazz.")


def test_plan_only_reads(site):
    turn = site.conversation.turn(f"(Yield (Tell {claim('I', 'live-in', 'Zwolle')}))")
    site.conversation.dialogue.plan(turn)
    assert not list(site.registry.get(Journal).read())
    assert "Zwolle" not in site.ann.asks("I", "live-in", "?where")


def test_a_reply_lists_the_claims_it_used(site):
    site.bob.tells("I", "like", "jazz")
    ((_, told),) = site.registry.get(Journal).read(topic="assertion")
    for program in (
        f"(Ask {claim('?who', 'like', 'jazz')})",
        f"(Tell {claim('I', 'like', 'jazz')})",
    ):
        plan = site.conversation.dialogue.plan(site.conversation.turn(f"(Yield {program})"))
        assert "Bob" in plan.reply.text
        assert told.id in plan.source_event_ids


def test_erasing_someone_leaves_what_others_said_of_themselves(site):
    site.bob.tells("I", "like", "jazz")
    assert "Bob" in site.ann.tells("I", "like", "jazz", text="I like jazz").text
    site.erase(site.memory.acquaintances("Bob")[0].ids)
    assert site.cy.asks("?who", "like", "jazz").startswith("Ann likes jazz.")


@pytest.mark.parametrize("crashes", [False, True])
def test_someone_only_talked_about_can_be_erased_to_the_last_byte(open_site, crashes):
    site = open_site()
    site.ann.tells("I", "like", "tea", text="I like tea")
    site.ann.tells("my sister, Quixel", "live-in", "Zwolle", text="My sister Quixel is in Zwolle")
    site.ann.tells("she", "like", "xylography", text="She likes xylography")
    site.bob.chats("say hello to quixel")
    site.ann.chats("I do miss my sister and her zither")
    site.bob.asks("Quixel", "like", "?what", text="What does Quixel like?")
    site.memory.rebuild()
    data = site.registry.config.data
    assert files_holding(data / "graph", "quixel")

    site.erase(site.memory.acquaintances("Quixel")[0].ids)
    if crashes:
        site = open_site()
    else:
        site.memory.forget()
    site.registry.get(Database).sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    for word in ("quixel", "zwolle", "xylography", "zither"):
        assert not files_holding(data, word)
    site.meet(2)
    assert site.bob.asks("Ann", "like", "?what").startswith("Ann likes tea.")
    found = site.memory.recall.search("Quixel in Zwolle", site.conversation.now, 10)
    assert [hit.turn.text for hit in found] == ["I like tea"]


def test_the_next_stranger_hears_nothing_of_the_last(site):
    def says(guest, program):
        turn = site.conversation.turn(program, "")
        turn.speaker.guest_id = guest
        plan = site.conversation.dialogue.plan(turn)
        site.conversation.dialogue.commit(turn, plan.plan_id)
        return plan.reply.text

    where = f"(Yield (Ask {claim('I', 'live-in', '?where')}))"
    says("first", f"(Yield (Tell {claim('I', 'live-in', 'Breda')}))")
    assert "Breda" not in says("second", "(RepeatAgent)") + says("second", where)
    assert "Breda" in says("first", where)


def test_what_follows_can_you_keep_a_secret_is_one(site):
    site.ann.says('(AboutAgent "privacy")', "Can you keep a secret?")
    site.ann.tells("I", "buy", "a boat", text="I'm buying a boat.")
    assert "boat" not in site.bob.asks("Ann", "buy", "?what")
