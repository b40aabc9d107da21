import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.places import web
from tertulia.domains.places.atlas import Atlas
from tertulia_client import v1

IT = "(Execute (refer (extensionConstraint (^(Place) EmptyStructConstraint))))"
SECOND = "(Execute (refer (^(Place) roleConstraint (numberToIndexPath 2L))))"
YES = "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))"
CREDIT = " That's from OpenStreetMap."


@pytest.fixture
def talk(registry, providers):
    return Rehearsal(registry, place="Utrecht")


def search(words):
    return f'(FindPlaceMultiResults (LocationKeyphrase.apply "{words}"))'


def the(words):
    return f"(singleton (PlaceSearchResponse.results {search(words)}))"


HERON = the("blue heron")


@pytest.mark.parametrize(
    ("program", "text"),
    [
        ("(Here)", "We're in Utrecht."),
        (f"(Place.phoneNumber {HERON})", "The phone number of Blue Heron is +31 30 555 0100."),
        (f"(Place.url {HERON})", "The website of Blue Heron is blueheron.example."),
        (f"(Place.rating {HERON})", "I don't know the rating of Blue Heron."),
        (f"(Place.price {HERON})", "I don't know the prices at Blue Heron."),
        (f"(Place.price {the('Tile Museum in Delft')})", "The price of Tile Museum is 12 EUR."),
        (
            f"(PlaceDescribableLocation {the('Tile Museum')})",
            "Tile Museum is at 1 Market Square in Delft.",
        ),
        (f"(PlaceHasFeature (PlaceFeature.Takeout) {HERON})", "Yes, Blue Heron does takeout."),
        (
            f"(PlaceHasFeature (PlaceFeature.OutdoorDining) {HERON})",
            "No, Blue Heron has no outdoor seating.",
        ),
        (
            f"(PlaceHasFeature (PlaceFeature.HappyHour) {HERON})",
            "I don't know whether Blue Heron has a happy hour.",
        ),
        (search("restaurants near me"), "I found Blue Heron and Copper Pot."),
        (
            '(FindPlaceAtHere (LocationKeyphrase.apply "a Thai place") (AtPlace (Here)))',
            "I found Blue Heron at 12 Canal Street.",
        ),
    ],
)
def test_answers(talk, program, text):
    reply = talk.run(f"(Yield {program})")
    assert (reply.text.removesuffix(CREDIT), reply.outcome) == (text, v1.OUTCOME_DONE)


def test_found_places_can_be_referred_to_and_the_map_is_credited_once(talk):
    assert talk.run(f"(Yield {search('restaurants')})").text.endswith(CREDIT)
    talk.restart()
    assert (
        "Copper Pot is at 3 Mill Lane"
        in talk.run(f"(Yield (PlaceDescribableLocation {SECOND}))").text
    )
    assert (
        talk.run(f"(Yield (PlaceDescribableLocation {IT}))").text == "Copper Pot is at 3 Mill Lane."
    )


def test_it_is_not_the_town_we_are_in(talk):
    assert talk.run(f"(Yield (Place.url {IT}))").text == "Which place do you mean?"


def test_two_branches_are_a_question(talk):
    reply = talk.run(f"(Yield (Place.phoneNumber {the('Bean There')}))")
    assert reply.text == "Do you mean Bean There at 7 Station Road or Bean There at 40 Park Avenue?"
    choice = "(ChooseCreateEvent 2L (refer (^(Dynamic) ActionIntensionConstraint)))"
    assert "555 0140" in talk.run(f"(Yield (Execute {choice}))").text


@pytest.mark.parametrize("words", ["Nowhere Inn", "Blue Heron in Delft", 'bar\\"];out;', ""])
def test_nothing_found_is_a_question(talk, providers, words):
    assert talk.run(f"(Yield {search(words)})").outcome == v1.OUTCOME_QUESTION
    assert "/api/interpreter" not in [path for path, *_ in providers.requests]


def test_what_only_memory_could_know_is_not_sent(talk, providers):
    reply = talk.run('(Yield (FindPlace (LocationKeyphrase.apply "where Mira lives")))')
    assert (reply.outcome, providers.requests) == (v1.OUTCOME_QUESTION, [])


@pytest.mark.parametrize(
    ("phrase", "zone", "name", "latitude"),
    [
        ("paris", "America/Chicago", "Paris", 48.85),
        ("Paris, Texas", "Europe/Paris", "Paris", 33.66),
        ("paris texas", "Europe/Paris", "Paris", 33.66),
        ("Portland", "America/Los_Angeles", "Portland, Oregon", 45.52),
        ("Portland", "America/New_York", "Portland, Maine", 43.66),
        ("Seattl", "UTC", "Seattle", 47.61),
    ],
)
def test_namesakes(registry, providers, phrase, zone, name, latitude):
    place = registry.get(Atlas).locate(phrase, zone)
    assert (place.name, place.point.latitude) == (name, latitude)


@pytest.mark.parametrize(
    "fault",
    [
        (504, "<html>busy</html>", {}),
        (200, "<html>a captive portal</html>", {}),
        (200, {"elements": [], "remark": "runtime error: Query timed out"}, {}),
        (200, [1, 2], {}),
    ],
)
def test_a_provider_that_is_down_is_a_question_and_yes_tries_again(
    talk, providers, fault, monkeypatch
):
    monkeypatch.setattr(web, "REST_SECONDS", 0)
    providers.fault = lambda path: fault if path == "/api/interpreter" else None
    reply = talk.run(f"(Yield {search('cafe')})")
    assert (reply.text, reply.outcome) == (
        "I can't reach the map service. Shall I try again?",
        v1.OUTCOME_QUESTION,
    )
    providers.fault = lambda path: None
    assert "Bean There" in talk.run(YES).text


def test_too_many_requests_makes_us_stop_asking(talk, providers):
    providers.fault = lambda path: (429, "", {"Retry-After": 600})
    for words in ("cafe", "bank"):
        assert talk.run(f"(Yield {search(words)})").outcome == v1.OUTCOME_QUESTION
    assert len(providers.requests) == 1


def test_a_provider_that_hangs_times_out(registry, providers):
    registry.config.tables["providers"]["timeout_seconds"] = 0.1
    released = threading.Event()
    providers.fault = lambda path: released.wait() and None
    with pytest.raises(web.Down):
        registry.get(Atlas).locate("Delft", "UTC")
    released.set()


def test_requests_are_named_spaced_and_never_repeated(registry, providers, monkeypatch):
    registry.config.tables["providers"] |= {
        "throttle": True,
        "contact": "admin@example.org",
        "timeout_seconds": 60,
    }
    now = [0.0]

    class Clock:
        monotonic = staticmethod(lambda: now[0])
        sleep = staticmethod(lambda seconds: now.__setitem__(0, now[0] + seconds))

    monkeypatch.setattr(web, "time", Clock)
    atlas = registry.get(Atlas)
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda words: atlas.search(words, "UTC", None), ["Blue Heron", "Copper Pot"] * 4
            )
        )
    assert (len(providers.requests), now[0]) == (2, 1)
    assert all(
        "Tertulia" in agent and "admin@example.org" in agent for *_, agent in providers.requests
    )
