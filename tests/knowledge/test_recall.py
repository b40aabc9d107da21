"""Finding turns by meaning, keyword, speaker and time."""

from datetime import UTC, datetime

import pytest

from tertulia.knowledge.recall import ranking
from tertulia.knowledge.recall.periods import period_in

NOW = datetime(2027, 3, 10, 9, tzinfo=UTC)  # a Wednesday


@pytest.fixture
def talked(site):
    mira = site.speaker("Mira")
    mira.chats("The holiday in Lisbon was wonderful, we walked everywhere")
    site.meet(2)
    site.bob.chats("Our holiday in Wales was a washout")
    site.meet(3)
    site.bob.chats("The boiler needs part QX7 again")
    site.meet(8)
    site.bob.chats("The boiler is making that noise")
    site.meet(9)
    return site


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("What did Mira say about her trip?", 'Mira said on March 1st: "The holiday in Lisbon'),
        ("what did meera say about her trip", "Lisbon"),
        ("What did Bob say about his vacation?", "Wales"),
        ("Who mentioned QX7?", "part QX7"),
        ("What did Bob say about the boiler yesterday?", "noise"),
        ("What did Bob say about the boiler on 3 March?", "QX7"),
        ("What did Bob say about quantum physics?", "I don't remember"),
        ("What did I say about my holiday?", "I don't remember"),
    ],
)
def test_recall(talked, question, answer):
    assert answer in talked.ann.recalls(question)


def test_a_question_is_not_quoted_as_its_own_answer(talked):
    for _ in range(2):
        assert "Lisbon" in talked.ann.recalls("What did Mira say about her trip?")


def test_a_large_search_finds_what_a_full_one_does(talked, monkeypatch):
    def best():
        return talked.memory.recall.search("a vacation in Portugal", NOW, 1)

    full = best()
    monkeypatch.setattr(ranking, "EXACT", 2)
    monkeypatch.setattr(ranking, "PROMISING", 2)
    assert [hit.turn for hit in best()] == [hit.turn for hit in full]
    assert "Lisbon" in full[0].turn.text


def test_an_empty_site_recalls_nothing(site):
    assert site.memory.recall.search("anything", NOW, 10) == []


@pytest.mark.parametrize(
    ("text", "days"),
    [
        ("yesterday", "2027-03-09 2027-03-10"),
        ("on Wednesday", "2027-03-03 2027-03-04"),
        ("last week", "2027-03-01 2027-03-08"),
        ("in May", "2026-05-01 2026-06-01"),
        ("on the 3rd of May, 2023", "2023-05-03 2023-05-04"),
        ("December 2023", "2023-12-01 2024-01-01"),
        ("what may I eat", ""),
        ("on February 30", ""),
    ],
)
def test_periods(text, days):
    assert " ".join(f"{day:%Y-%m-%d}" for day in period_in(text, NOW) or ()) == days


def test_no_quote_is_beside_the_point(site):
    site.bob.chats("The second one")
    site.bob.chats("I am 34 years old.")
    site.bob.chats("Oscar's birthday is on May 3rd.")
    assert "second" not in site.ann.recalls("What did Bob say about his exam?")
    assert "34" not in site.ann.asks("you", "age", "?what", text="How old are you?")
    assert "May" not in site.ann.asks("Oscar", "be-in", "?where", text="Where is Oscar?")


def test_what_did_you_say_is_the_last_reply(site):
    reply = site.ann.tells("I", "like", "tea", text="I like tea.").text
    assert site.ann.recalls("Sorry, what did you say?") == reply
