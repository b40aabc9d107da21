from datetime import datetime, timedelta

import pytest

from tertulia.dataflow.rehearsal import Rehearsal
from tertulia.domains.agenda.calendars import Agenda
from tertulia.domains.agenda.events import Event
from tertulia.store.people import People
from tertulia_client import v1

CREDIT = " That's from Open-Meteo."
IT = "(Execute (refer (extensionConstraint (^(WeatherTable) AlwaysTrueConstraint))))"
SHOWER = {"rain": 1.5, "showers": 0.5, "weather_code": 61, "precipitation_probability": 80}


@pytest.fixture(autouse=True)
def shower(providers):
    providers.weather = lambda time, _: SHOWER if (time.day, time.hour) == (3, 15) else {}


@pytest.fixture
def talk(registry, providers):
    """On Monday, March 1st at 9 AM. It will rain on Wednesday from 3 to 4 PM."""
    return Rehearsal(registry, place="Utrecht")


def on(day):
    return f"(DateTime.date_? (?= {day}))"


def at(day, hour):
    return f"(?= (DateAtTimeWithDefaults {day} (HourMilitary {hour}L)))"


def weather(when, place=""):
    where = f'(FindPlace (LocationKeyphrase.apply "{place}"))' if place else "(Here)"
    return f"(WeatherQueryApi (AtPlace {where}) {when})"


def amount(quantifier, name, table):
    return f"(WeatherAggregate (WeatherQuantifier.{quantifier}) ({name}) {table})"


def ask(talk, program):
    reply = talk.run(f"(Yield {program})")
    assert reply.outcome == v1.OUTCOME_DONE, reply.text
    return reply.text.replace(CREDIT, "")


WEDNESDAY = "(NextDOW (Wednesday))"
TOMORROW, WET = weather(on("(Tomorrow)")), weather(on(WEDNESDAY))
FAR = weather(on("(MD 4L (July))"))


@pytest.mark.parametrize(
    ("program", "text"),
    [
        (weather("(?= (Now))"), "It's clear and 14 degrees in Utrecht right now."),
        (
            TOMORROW,
            "It'll be clear in Utrecht tomorrow, with a high of 20 degrees and a low of 8 degrees.",
        ),
        (
            weather(at(WEDNESDAY, 15)),
            "It'll be rainy and 20 degrees in Utrecht on Wednesday at 3 PM. "
            "The chance of rain is 80 percent.",
        ),
        (
            weather("(DateTime.time_? (Afternoon))"),
            "It'll be clear and 17 to 20 degrees in Utrecht in the afternoon.",
        ),
        (
            weather(on("(Yesterday)")),
            "It was clear in Utrecht yesterday, with a high of 20 degrees and a low of 8 degrees.",
        ),
        (f"(WillRain {WET})", "Yes. The chance of rain is 80 percent in Utrecht on Wednesday."),
        (
            f"(WillRain {weather(at(WEDNESDAY, 16))})",
            "No. The chance of rain is 0 percent in Utrecht on Wednesday at 4 PM.",
        ),
        (f"(WillSnow {WET})", "No. The chance of snow is 0 percent in Utrecht on Wednesday."),
        (f"(IsSunny {TOMORROW})", "Yes. The cloud cover will be 10 percent in Utrecht tomorrow."),
        (f"(IsHot {TOMORROW})", "No. The high will be 20 degrees in Utrecht tomorrow."),
        (
            f"(IsWindy {TOMORROW})",
            "No. The top wind speed will be 12 kilometers an hour in Utrecht tomorrow.",
        ),
        (f"(IsHighUV {TOMORROW})", "No. The UV index will be 2 in Utrecht tomorrow."),
        (f"(IsStormy {WET})", "No, the forecast has no thunderstorms in Utrecht on Wednesday."),
        (
            f"(NeedsJacket {TOMORROW})",
            "Yes, take a jacket. It'll feel like 11 degrees at its coldest in Utrecht tomorrow.",
        ),
        (
            f"(NeedsJacket {weather(at('(Tomorrow)', 15))})",
            "No, you won't need a jacket. It'll feel like 19 degrees in Utrecht tomorrow at 3 PM.",
        ),
        (
            amount("Min", "temperature", TOMORROW),
            "The lowest temperature will be 8 degrees in Utrecht tomorrow.",
        ),
        (
            amount("Summarize", "temperature", TOMORROW),
            "The temperature will be 8 to 20 degrees in Utrecht tomorrow.",
        ),
        (
            amount("Sum", "rainPrecipIntensity", WET),
            "The total rainfall will be 2 millimeters in Utrecht on Wednesday.",
        ),
        (
            amount("Summarize", "sunsetTime", weather(on("(Tomorrow)"), "Tokyo")),
            "Sunset is at 6:40 PM local time in Tokyo tomorrow.",
        ),
        (
            f"(WhenProperty (temperature) (WeatherQuantifier.Max) {TOMORROW})",
            "The temperature in Utrecht will be highest tomorrow at 3 PM.",
        ),
        (
            f"(> {amount('Max', 'temperature', TOMORROW)} (toFahrenheit 67))",
            "Yes. The highest temperature will be 20 degrees in Utrecht tomorrow.",
        ),
        (
            f"(> {amount('Max', 'temperature', TOMORROW)} (NumberInDefaultTempUnits 20))",
            "No. The highest temperature will be 20 degrees in Utrecht tomorrow.",
        ),
        (f"(IsCold {IT})", "No. The average temperature will be 14 degrees in Utrecht today."),
        ("(inCelsius (toFahrenheit 14))", "That's minus 10 degrees Celsius."),
    ],
)
def test_answers(talk, program, text):
    assert ask(talk, program) == text


@pytest.mark.parametrize(
    "program", [FAR, f"(WillRain {FAR})", f"(NeedsJacket {FAR})", amount("Max", "temperature", FAR)]
)
def test_beyond_the_forecast_nothing_is_made_up(talk, program):
    assert ask(talk, program).startswith(
        "I don't know the weather in Utrecht on Sunday, July 4th yet."
    )


def test_a_gap_in_the_forecast_is_unknown(talk, providers):
    providers.weather = lambda time, _: {
        "uv_index": None,
        "precipitation_probability": None,
        "rain": 0.5,
    }
    assert ask(talk, f"(IsHighUV {TOMORROW})").startswith("The forecast doesn't say")
    assert ask(talk, f"(WillRain {TOMORROW})").startswith(
        "Yes. The rainfall will be 12 millimeters"
    )


def test_a_month_is_told_as_far_as_the_forecast_goes(talk):
    month = weather("(DateTime.date_? (FullMonthofMonth (March)))")
    assert "from today through March 16th" in ask(talk, month)


def test_follow_ups_ask_the_provider_nothing_more(talk, providers):
    ask(talk, TOMORROW)
    talk.restart()
    degrees = "(Execute (refer (extensionConstraint (^(Temperature) AlwaysTrueConstraint))))"
    assert ask(talk, f"(inFahrenheit {degrees})") == "That's 68 degrees Fahrenheit."
    assert ask(talk, f"(WillRain {IT})").startswith("No.")
    slot = '(^((Constraint DateTime)) roleConstraint (Path.apply "time"))'
    last = "(refer (^(Dynamic) ActionIntensionConstraint))"
    ask(talk, TOMORROW)
    assert "80 percent" in ask(
        talk, f"(Execute (NewClobber {last} {slot} (intension {on(WEDNESDAY)})))"
    )
    assert [path for path, *_ in providers.requests] == ["/v1/search", "/v1/forecast"]


def test_rain_that_is_over_is_not_forecast(talk):
    talk.now += timedelta(days=2, hours=8)
    assert ask(talk, f"(WillRain {weather(on('(Today)'))})").startswith("No.")
    talk.now += timedelta(days=1)
    assert ask(talk, f"(WillRain {weather(on('(Yesterday)'))})").startswith(
        "Yes. The rainfall was 2"
    )


def test_a_day_elsewhere_is_that_places_own(talk):
    assert ask(talk, f"(WillRain {weather(on(WEDNESDAY), 'Seattle')})").startswith("Yes.")
    assert ask(talk, f"(WillRain {weather(on('(NextDOW (Thursday))'), 'Seattle')})").startswith(
        "No."
    )


def test_a_place_may_come_from_memory(talk):
    talk.run('(Yield (Tell (Claim (Named "Mira") "live-in" (Named "Delft"))))')
    assert "in Delft tomorrow" in ask(talk, weather(on("(Tomorrow)"), "where Mira lives"))


def test_americans_hear_fahrenheit(registry, providers):
    talk = Rehearsal(registry, zone="America/Los_Angeles", place="Seattle")
    assert "a high of 68 degrees and a low of 46" in ask(talk, TOMORROW)
    assert "0.08 inches" in ask(talk, amount("Sum", "rainPrecipIntensity", WET))


@pytest.mark.parametrize(
    ("location", "town"), [("Delft", "Delft"), ("Room 4", "Utrecht"), ("the old oak", "Utrecht")]
)
def test_an_event_has_the_weather_of_its_place_and_hour(talk, registry, location, town):
    ask(talk, "(Here)")
    start = datetime(2027, 3, 3, 14, tzinfo=talk.now.tzinfo)
    calendar = registry.get(Agenda).calendar(registry.get(People).require("Ann"), start.tzinfo)
    calendar.create(
        Event("h", "Hike", start, start + timedelta(hours=2), location=location), "turn"
    )
    hike = '(FindNumNextEvent (Event.subject_? (?~= "hike")) 1L)'
    expected = "Yes, take a jacket. The chance of rain is 80 percent"
    expected += f" in {town} for Hike on Wednesday from 2 to 4 PM."
    assert ask(talk, f"(NeedsJacket (WeatherForEvent {hike}))") == expected


def test_an_unknown_here_is_asked_for(registry, providers):
    talk = Rehearsal(registry)
    assert talk.run(f"(Yield {TOMORROW})").outcome == v1.OUTCOME_QUESTION
    slot = '(^((Constraint Point)) roleConstraint (Path.apply "place"))'
    delft = '(intension (AtPlace (FindPlace (LocationKeyphrase.apply "Delft"))))'
    assert "in Delft tomorrow" in ask(
        talk,
        f"(Execute (NewClobber (refer (^(Dynamic) ActionIntensionConstraint)) {slot} {delft}))",
    )


async def test_through_the_gateway(start_mesh, tmp_path):
    mesh = await start_mesh(tmp_path / "served")
    async with mesh.conversation("Ann") as conversation:
        answer = await conversation.ask(program=f"(Yield {weather(on('(Tomorrow)'), 'Tokyo')})")
    assert "clear in Tokyo tomorrow" in answer.reply.text


def test_a_provider_that_is_down_is_a_question(talk, providers):
    providers.fault = lambda path: (502, "", {}) if path == "/v1/forecast" else None
    reply = talk.run(f"(Yield {TOMORROW})")
    assert (reply.text, reply.outcome) == (
        "I can't reach the weather service. Shall I try again?",
        v1.OUTCOME_QUESTION,
    )
