"""Other domains reach into memory, in a later conversation and after a restart."""

import pytest

from tests.knowledge.talking import YES, Site

ANYONE = "(^(Recipient) EmptyStructConstraint)"


def person(words):
    named = f'(RecipientWithNameLike {ANYONE} (PersonName.apply "{words}"))' if words else ANYONE
    return f"(Execute (refer (extensionConstraint {named})))"


def lunch_with(words):
    noon = "(Event.start_? (?= (DateAtTimeWithDefaults (Tomorrow) (Noon))))"
    guest = f"(Event.attendees_? (AttendeeListHasRecipient {person(words)}))"
    return f"(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper (& {noon} {guest}))))"


def weather(words):
    place = f'(AtPlace (FindPlace (LocationKeyphrase.apply "{words}")))'
    return f"(Yield (WeatherQueryApi {place} (?= (Now))))"


def test_lunch_with_my_sister(open_site):
    open_site().ann.tells("my sister, Mira", "like", "tea")
    site = open_site()
    assert "Mira" in site.ann.says(lunch_with("my sister")).text
    assert "Mira" not in site.bob.says(lunch_with("my sister")).text


def test_him_is_the_one_just_named(site):
    site.ann.tells("my sister, Mira", "like", "tea")
    site.ann.says(lunch_with("my sister"))
    site.ann.tells("my cousin, Bram", "play", "tennis")
    assert "Bram" in site.ann.says(lunch_with("")).text


def test_a_manager_is_known_from_something_said(open_site):
    open_site().ann.tells("Mira's boss", "be", "Viktor")
    assert "Viktor" in open_site().bob.says(f"(Yield (FindManager {person('Mira')}))").text


@pytest.mark.parametrize("words", ["where Mira lives", "where my sister lives", "Mira's place"])
def test_the_weather_where_someone_lives(registry, providers, words):
    site = Site(registry)
    site.ann.tells("my sister, Mira", "live-in", "Delft")
    site.meet(2)
    assert "Delft" in site.ann.says(weather(words)).text
    assert "Delft" not in site.speaker("").says(weather(words)).text


def test_a_booking_is_quoted_to_nobody_else(site):
    site.ann.says(lunch_with("Ann"), "Book a visit to the clinic tomorrow at noon.")
    assert "clinic" in site.ann.recalls("What did I say about the clinic?")
    assert "clinic" not in site.bob.recalls("What did Ann say about the clinic?")
    assert "clinic" not in site.bob.asks("Ann", "visit", "the clinic", text="Ann visits a clinic?")


def test_what_the_calendar_lacks_may_have_been_told(site):
    search = '(FindEventWrapperWithDefaults (Event.subject_? (?~= "recital")))'
    when = f"(Yield (Event.start (singleton (QueryEventResponse.results {search}))))"
    site.ann.chats("The recital is on the first Sunday of June.")
    assert "first Sunday of June" in site.bob.says(when, "When is the recital?").text
    assert "June" not in site.speaker("").says(when, "When is the recital?").text


def test_a_manager_is_the_one_whom_she_named_herself(site):
    site.ann.tells("my boss", "be", "Rob")
    site.bob.tells("Ann's boss", "be", "Helen")
    assert "Rob" in site.bob.says(f"(Yield (FindManager {person('Ann')}))").text


def test_a_question_that_was_parsed_as_a_yes_books_nothing(site):
    site.ann.says(lunch_with("Ann"))
    assert site.ann.says(YES, "Did that work?").text.endswith("?")
    assert site.ann.says(YES, "Yes.").text.endswith(".")
