"""Generated turns for what Tertulia does and SMCalFlow has few examples of, or none.

A relative or a home may stand for a name, a pronoun may come from another domain's turn, and
people ask when they are free, or answer a question that only our executor asks.
"""

import random
import re
from collections.abc import Iterator
from dataclasses import replace

from training.programs.corpus import Turn


def _words(text: str) -> list[str]:
    return [word.replace("_", " ") for word in text.split()]


WEEKDAYS = _words("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
MONTHS = _words(
    "January February March April May June July August September October November December"
)
_HOLIDAYS = """April_Fools_Day Ash_Wednesday Black_Friday Christmas Earth_Day Easter Easter_Monday
    Election_Day Father's_Day Flag_Day Good_Friday Halloween Independence_Day Kwanzaa Labor_Day
    MLK_Day Memorial_Day Mother's_Day New_Year's_Day New_Year's_Eve Palm_Sunday Patriot_Day
    Presidents_Day St._Patrick's_Day Thanksgiving Valentine's_Day Veterans_Day Columbus_Day"""
HOLIDAYS = {name: re.sub(r"\W", "", name) for name in _words(_HOLIDAYS)}
RELATIVES = _words("""sister brother mother father mom mum dad wife husband partner son daughter
    aunt uncle cousin niece nephew grandmother grandfather grandma grandpa girlfriend boyfriend
    best_friend neighbor roommate assistant secretary therapist coach tutor""")
NAMES = _words("""Mira Megan Tom Priya Lars Chen Fatima Diego Anouk Sam Ines Kofi Yuki Noor Pavel
    Ruth Omar Bea Jonas Alice Hugo Leila Marco Nina Ravi Sofia Will Zoe""")
SURNAMES = _words("Bowen Okafor Jansen Silva Novak Park Haddad Miller Rossi Tanaka")
SUBJECTS = _words("lunch dinner coffee tennis brunch drinks yoga breakfast chess")
EVENTS = _words("""hike picnic company_retreat barbecue wedding bike_ride conference offsite concert
    soccer_game team_outing camping_trip parade workshop""")
SHOPS = _words("""restaurant cafe pharmacy supermarket bakery Thai_place pizza_place bar bank park
    gym petrol_station bookshop sushi_restaurant post_office playground hotel coffee_shop""")
SIGHTS = _words("Museum Library Station Cafe Theatre Bistro Gallery Hotel Market Bakery Grill")
SIGHT_NAMES = _words(
    "City Central Royal Old_Mill Golden_Lion Harbour Science Corner Red_Fox Maritime"
)
CITIES = _words("Tokyo London Sydney New_York Lagos Lima Paris Delhi Chicago Seoul Cairo")

# SMCalFlow refuses these, and Tertulia finds the person in its memory.
FENCED_RELATIVE = re.compile(rf"\bmy ({'|'.join(RELATIVES)})\b", re.IGNORECASE)

ANY_EVENT, ANYONE = "(^(Event) EmptyStructConstraint)", "(^(Recipient) EmptyStructConstraint)"
ACTION = "(refer (^(Dynamic) ActionIntensionConstraint))"
ME = "(AttendeeListHasRecipient (toRecipient (CurrentUser)))"
DONE = Turn("", "(Yield (Execute (^(Dynamic) ConfirmAndReturnAction)))", "I've put that in.")
QUESTIONS = {
    "what's the weather": "{}",
    "what will the weather be like": "{}",
    "what's the weather going to be like": "{}",
    "how is the weather": "{}",
    "will it rain": "(WillRain {})",
    "is it going to snow": "(WillSnow {})",
    "is it cold": "(IsCold {})",
    "will it be windy": "(IsWindy {})",
    "do I need a jacket": "(NeedsJacket {})",
    "should I bring a coat": "(NeedsJacket {})",
    "will I need an umbrella": "(WillRain {})",
    "should I take an umbrella": "(WillRain {})",
}
EVENT_QUESTIONS = {
    "Where is {}?": "location",
    "When is {}?": "start",
    "what time does {} end": "end",
    "How long is {}?": "duration",
    "Who is invited to {}?": "attendees",
}


def relative(chance: random.Random) -> str:
    owner = "my" if chance.random() < 0.8 else f"{chance.choice(NAMES)}'s"
    return f"{owner} {chance.choice(RELATIVES)}"


def generate(rounds: int, chance: random.Random) -> Iterator[Turn]:
    """Each round gives one turn of every kind."""
    for _ in range(rounds):
        for kind in (
            _bookings,
            _pronouns,
            _availability,
            _weather,
            _second_thoughts,
            _follow_ups,
            _dates,
        ):
            yield from kind(chance)
        yield from chance.sample(list(_plain_requests(chance)), 3)


def _refer(constraint: str) -> str:
    return f"(Execute (refer (extensionConstraint {constraint})))"


def _named(name: str) -> str:
    return f'(RecipientWithNameLike {ANYONE} (PersonName.apply "{name}"))'


def _inviting(constraint: str) -> str:
    return f"(Event.attendees_? (AttendeeListHasRecipient {_refer(constraint)}))"


def _all(*constraints: str) -> str:
    *others, last = filter(None, constraints)
    return f"(& {_all(*others)} {last})" if others else last


def _create(*constraints: str) -> str:
    return f"(Yield (CreateCommitEventWrapper (CreatePreflightEventWrapper {_all(*constraints)})))"


def _revise(constraint: str, old: str = "(^(Event) ConstraintTypeIntension)") -> str:
    root = '(refer (^(Dynamic) roleConstraint (Path.apply "output")))'
    return f"(Yield (Execute (ReviseConstraint {root} {old} {constraint})))"


def _clobber(slot: str, value: str) -> str:
    return f"(Yield (Execute (NewClobber {ACTION} {slot} (intension {value}))))"


def _the_event(subject: str) -> str:
    search = f'(FindEventWrapperWithDefaults (Event.subject_? (?~= "{subject}")))'
    return f"(singleton (QueryEventResponse.results {search}))"


def _day(chance: random.Random) -> tuple[str, str]:
    weekday = chance.choice(WEEKDAYS)
    named = (f"on {weekday}", f"(NextDOW ({weekday}))")
    return chance.choice((("tomorrow", "(Tomorrow)"), ("today", "(Today)"), named))


def _hour(chance: random.Random) -> tuple[str, str]:
    """An hour of the day that needs no "am" or "pm". "One" is also a pronoun, so it comes often."""
    hour = chance.choice((1, 1, 1, 2, 3, 4, 5, 6, 9, 10, 11, 12))
    return "one" if hour == 1 else str(hour), f"(Number{'AM' if 6 < hour < 12 else 'PM'} {hour}L)"


def _when(chance: random.Random) -> tuple[str, str]:
    (day, date), hour = _day(chance), chance.randint(1, 8)
    said, start = chance.choice((
        (day, f"(DateTime.date_? (?= {date}))"),
        (f"{day} at noon", f"(?= (DateAtTimeWithDefaults {date} (Noon)))"),
        (f"{day} at {hour} pm", f"(?= (DateAtTimeWithDefaults {date} (NumberPM {hour}L)))"),
        ("next week", "(DateTime.date_? (NextWeekList))"),
    ))  # fmt: skip
    return f" {said}", f"(Event.start_? {start})"


def _booking(chance: random.Random, who: str, constraint: str, when: tuple[str, str]) -> Turn:
    verb = chance.choice(("book", "Book", "schedule", "set up", "Can you book", "plan", "arrange"))
    what = chance.choice((*SUBJECTS, *["a meeting"] * 6))
    subject = f'(Event.subject_? (?= "{what}"))' if what in SUBJECTS else ""
    program = _create(subject, when[1], _inviting(constraint))
    return Turn(f"{verb} {what} with {who}{when[0]}", program, "Is this good?")


def _bookings(chance: random.Random) -> Iterator[Turn]:
    who = relative(chance)
    yield _booking(chance, who, _named(who), _when(chance))
    who, holiday = chance.choice(NAMES), chance.choice(list(HOLIDAYS))
    part = chance.choice(("morning", "afternoon", "evening", "day"))
    free = chance.choice(
        (" she's free", " he is free", " we're both free", " they're available", "")
    )
    start = f"(DateTime.date_? (?> (NextHolidayFromToday (Holiday.{HOLIDAYS[holiday]}))))"
    start = _all(start, "" if part == "day" else f"(DateTime.time_? ({part.title()}))")
    when = f" the first {part}{free} after {holiday}", f"(Event.start_? {start})"
    yield _booking(chance, who, _named(who), when)


def _pronouns(chance: random.Random) -> Iterator[Turn]:
    who = chance.choice(("him", "her"))
    told = Turn("", "(Yield (Tell))", chance.choice(("Noted.", "Noted. And you?")))
    booking = _booking(chance, who, ANYONE, chance.choice((_when(chance), ("", ""))))
    yield Turn(booking.text, booking.program, context=(told,))
    text = chance.choice(("invite {}", "Invite {} too.", "add {} as well", "Please invite {}."))
    proposed = Turn("", _create(_when(chance)[1]), "Is this good?")
    change = f"(UpdatePreflightEventWrapper (Event.id {_refer(ANY_EVENT)}) {_inviting(ANYONE)})"
    update = f"(Yield (UpdateCommitEventWrapper {change}))"
    context, program = chance.choice((
        ((told, proposed), _revise(_inviting(ANYONE))),
        ((proposed, DONE), update),
        ((proposed, DONE, told), update),
    ))  # fmt: skip
    yield Turn(text.format(who), program, context=context)


def _availability(chance: random.Random) -> Iterator[Turn]:
    who = relative(chance) if chance.random() < 0.2 else chance.choice(NAMES)
    them = f"(AttendeeListHasRecipient {_refer(_named(who))})"
    text, people = chance.choice((
        ("When are {} and I both free", f"(& {them} {ME})"),
        ("when are {} and I available", f"(& {them} {ME})"),
        ("What times are {} and I free", f"(& {them} {ME})"),
        ("When could {} and I get together", f"(& {them} {ME})"),
        ("when can {} and I meet", f"(& {them} {ME})"),
        ("When is {} free", them),
    ))  # fmt: skip
    day, date = _day(chance)
    said, start = chance.choice((("", ""), (f" {day}", f"(DateTime.date_? (?= {date}))")))
    event = _all(start and f"(Event.start_? {start})", f"(Event.attendees_? {people})")
    program = f"(Yield (RecipientAvailability {event} {str(ME in people).lower()}))"
    yield Turn(f"{text.format(who)}{said}?", program)


def _weather(chance: random.Random) -> Iterator[Turn]:
    question, answer = chance.choice(list(QUESTIONS.items()))
    who = chance.choice((chance.choice(NAMES), relative(chance)))
    where = chance.choice((f"where {who} lives",) * 3 + (f"where {who} works", "where I live"))
    day, date = _day(chance)
    said, time = chance.choice((("", "(?= (Now))"), (f" {day}", f"(DateTime.date_? (?= {date}))")))
    table = f'(WeatherQueryApi (AtPlace (FindPlace (LocationKeyphrase.apply "{where}"))) {time})'
    yield Turn(f"{question} {where}{said}?", f"(Yield {answer.format(table)})")

    question, answer = chance.choice(list(QUESTIONS.items()))
    event = chance.choice(EVENTS)
    found = Turn("", f"(Yield (Event.start (FindNumNextEvent {ANY_EVENT} 1L)))", "Today at 3 PM.")
    link = chance.choice(("for", "during", "at", "to" if " I " in question else "for"))
    during = f"{link} {chance.choice(('the', 'my'))} {event}"
    said, target, context = chance.choice(
        (("then", _refer(ANY_EVENT), (found,)), *[(during, _the_event(event), ())] * 2)
    )
    program = f"(Yield {answer.format(f'(WeatherForEvent {target})')})"
    yield Turn(f"{question} {said}?", program, context=context)
    if chance.random() < 0.5:
        asked = Turn("", f"(Yield (WeatherForEvent {_refer(ANY_EVENT)}))", "Clear today at 3 PM.")
        text = f"{chance.choice(('What about', 'how about', 'And'))} during the {event}?"
        yield Turn(text, f"(Yield (WeatherForEvent {_the_event(event)}))", context=(found, asked))


def _second_thoughts(chance: random.Random) -> Iterator[Turn]:
    name, (hour, clock) = chance.choice(NAMES), _hour(chance)
    booking = _booking(chance, name, _named(name), chance.choice((_when(chance), ("", ""))))
    if chance.random() < 0.5:
        full = f"{name} {chance.choice(SURNAMES)}"
        text = chance.choice(("I meant {}", "I mean {}.", "{}", "No, I meant {}.")).format(full)
        program = _clobber("(^(Recipient) ConstraintTypeIntension)", _named(full))
        yield Turn(text, program, context=(Turn("", booking.program, "This one or that?"),))
    text = chance.choice(("How about {}?", "what about {}", "How about at {}?")).format(hour)
    time = f"(DateTime.time_? (?= {clock}))"
    if chance.random() < 0.6:
        offer = replace(booking, reply=chance.choice(("Is this good?", *["This one or that?"] * 2)))
        yield Turn(text, _revise(f"(Event.start_? {time})"), context=(offer,))
    else:
        table = f"(WeatherQueryApi (AtPlace (Here)) (DateTime.date_? (?= {_day(chance)[1]})))"
        table = chance.choice((table, table, f"(WeatherForEvent {_refer(ANY_EVENT)})"))
        forecast = Turn("", f"(Yield {chance.choice(list(QUESTIONS.values())).format(table)})")
        slot = '(^((Constraint DateTime)) roleConstraint (Path.apply "time"))'
        yield Turn(text, _clobber(slot, time), context=(forecast,))


def _follow_ups(chance: random.Random) -> Iterator[Turn]:
    name, what = chance.choice(NAMES), chance.choice(SUBJECTS + EVENTS)
    booking = _booking(chance, name, _named(name), _when(chance))
    text = chance.choice(("Who's coming?", "who is going", "Who will be there?", "who's invited"))
    guests = Turn(text, f"(Yield (Event.attendees {_refer(ANY_EVENT)}))", context=(booking, DONE))

    then = f"(Event.start_? (?= {_refer('(^(DateTime) EmptyStructConstraint)')}))"
    who, constraint = chance.choice(((name, _named(name)), ("her", ANYONE), ("him", ANYONE)))
    at_that_time = chance.choice((" then", " then.", " at that time", " for then"))
    free = f"(Yield (RecipientAvailability {_inviting(_named(name))} false))"
    booked = _booking(chance, who, constraint, (at_that_time, then))
    booked = replace(booked, context=(Turn("", free, "Today at 3 PM."),))

    deletion = f"(DeletePreflightEventWrapper (Event.id {_the_event('meeting')}))"
    which = Turn("", f"(Yield (DeleteCommitEventWrapper {deletion}))", "This one or that?")
    text = chance.choice(("{}", "the {}", "The {} one.", "I mean the {}")).format(what)
    search = "(^((CalflowIntension (Constraint Event))) QueryEventIntensionConstraint)"
    picked = Turn(text, _revise(f'(Event.subject_? (?~= "{what}"))', search), context=(which,))
    yield from chance.sample((guests, booked, picked), 2)

    place, ordinal = chance.choice(list(enumerate(("first", "second", "third", "fourth"), 1)))
    role = f"(^(Event) roleConstraint (numberToIndexPath {place}L))"
    event = f"(Execute (refer (& {role} (extensionConstraint {ANY_EVENT}))))"
    question, field = chance.choice(list(EVENT_QUESTIONS.items()))
    text = question.format(f"the {ordinal} {chance.choice(('one', 'one', 'event', 'meeting'))}")
    search = f"(FindEventWrapperWithDefaults (EventOnDate {_day(chance)[1]} {ANY_EVENT}))"
    listed = Turn("", f"(Yield {search})", "You have 4 events today, from 9 AM.")
    yield Turn(text, f"(Yield (Event.{field} {event}))", context=(listed,))


def _dates(chance: random.Random) -> Iterator[Turn]:
    weekday, (hour, clock), (day, date) = chance.choice(WEEKDAYS), _hour(chance), _day(chance)
    text = chance.choice(("What's the date next {}?", "what date is {}", "What's {}'s date?"))
    asked = Turn(text.format(weekday), f"(Yield (NextDOW ({weekday})))")

    month, first, last = chance.choice(MONTHS), chance.randint(4, 12), chance.randint(13, 20)
    said = chance.choice(("I'm", "I'll be", "Mark me as", "I am"))
    text = f"{said} out of office from {month} {first}th to the {last}th"
    away = "(Event.showAs_? (?= (ShowAsStatus.OutOfOffice)))"
    days = f"(EventAllDayForDateRange {away} (DateAndConstraint x0 (nextDayOfMonth x0 {last}L)))"
    yield chance.choice((asked, Turn(text, f"(let (x0 (MD {first}L ({month}))) {_create(days)})")))

    state, function = chance.choice(
        (("busy", "IsBusy"), ("free", "IsFree"), ("available", "IsFree"))
    )
    when = chance.choice((f"{day} at {hour}", f"at {hour} {day}"))
    start = f"(Event.start_? (?= (DateAtTimeWithDefaults {date} {clock})))"
    times = f"(RecipientAvailability (& {start} (Event.attendees_? {ME})) true)"
    yield Turn(f"Am I {state} {when}?", f"(Yield ({function} {times}))")
    if chance.random() < 0.4:
        name = chance.choice(NAMES)
        times = f"(RecipientAvailability (& {start} {_inviting(_named(name))}) false)"
        yield Turn(f"Is {name} {state} {when}?", f"(Yield ({function} {times}))")


def _plain_requests(chance: random.Random) -> Iterator[Turn]:
    """Everyday wordings that SMCalFlow's users happened not to type."""

    def said(wordings: str, *values: str) -> str:
        return chance.choice(wordings.split("|")).format(*values)

    def place(name: str) -> str:
        return f'(LocationKeyphrase.apply "{name}")'

    shop, near = chance.choice(SHOPS), said("near me|nearby|around here|close by|near here")
    text = said(
        "Find a {} {}|Is there a {} {}?|I'm looking for a {} {}|any good {} {}?", shop, near
    )
    yield Turn(text, f"(Yield (FindPlaceAtHere {place(shop)} (AtPlace (Here))))")
    ware = said("coffee|pizza|sandwich|haircut|beer|burger")
    text = chance.choice((
        said("Where can I get a {}?|where could we find a {}", shop := chance.choice((shop, ware))),
        said("Where's the nearest {}?|find the closest {}", shop),
    ))  # fmt: skip
    yield Turn(text, f"(Yield (FindPlaceAtHere {place(shop)} (AtPlace (Here))))")

    sight = f"{chance.choice(SIGHT_NAMES)} {chance.choice(SIGHTS)}"
    text = said("Where's the {}?|where is the {}|What's the address of the {}?", sight)
    yield Turn(text, f"(Yield (PlaceDescribableLocation (FindPlace {place(sight)})))")
    search = f"(FindPlaceMultiResults {place(sight)})"
    text = said("What's the phone number of {}?|what is the number for the {}", sight)
    yield Turn(
        text, f"(Yield (Place.phoneNumber (singleton (PlaceSearchResponse.results {search}))))"
    )
    found = Turn(
        "", f"(Yield {chance.choice((search, f'(FindPlaceAtHere {place(shop)})'))})", "Here."
    )
    wordings, question = chance.choice((
        ("Is it any good?|is it good|How are the reviews?", "Place.rating"),
        ("Do they do takeaway?|can I get it to go", "PlaceHasFeature (PlaceFeature.Takeout)"),
        ("Where is that?|how far is that|How far away is it?", "PlaceDescribableLocation"),
    ))  # fmt: skip
    that = _refer("(^(Place) EmptyStructConstraint)")
    yield Turn(said(wordings), f"(Yield ({question} {that}))", context=(found,))

    text = said(
        "What's it like outside?|how is it out there|What's it doing outside?|is it nice out"
    )
    yield Turn(text, "(Yield (WeatherQueryApi (AtPlace (Here)) (?= (Now))))")
    text = said("What time is it in {}?|what's the time in {}", chance.choice(CITIES))
    yield Turn(text, "(FenceDateTime)")
    day, verb = chance.choice((("tomorrow", "is"), ("yesterday", "was"), ("today", "is")))
    text = said("What day {} it {}?|What {} the date {}?|what date {} it {}", verb, day)
    yield Turn(text, f"(Yield ({day.title()}))")
    holiday = chance.choice(list(HOLIDAYS))
    text = said("What day is {}?|what date is {}|How many days until {}?|how long till {}", holiday)
    yield Turn(text, f"(Yield (NextHolidayFromToday (Holiday.{HOLIDAYS[holiday]})))")

    event = chance.choice([*EVENTS, "budget review", "planning session", "stand-up"])
    text = said("How long until the {}?|how many days till my {}|how long is it to the {}", event)
    yield Turn(text, f"(Yield (TimeSinceEvent {_the_event(event)}))")
    declined = (
        f"(EventAttendance :event {_the_event(event)} :response (ResponseStatusType.Declined))"
    )
    text = said("I can't make the {}.|I won't make it to the {}|I can't attend the {}", event)
    yield Turn(text, f"(Yield {declined})")
    hour, clock = _hour(chance)
    text = said("Who organised the one at {}?|who set up the meeting at {}", hour)
    search = f"(FindEventWrapperWithDefaults (EventAtTime {ANY_EVENT} {clock}))"
    listed = Turn(
        "", f"(Yield (FindEventWrapperWithDefaults {ANY_EVENT}))", "You have 3 events today."
    )
    organiser = f"(Event.organizer (singleton (QueryEventResponse.results {search})))"
    yield Turn(text, f"(Yield {organiser})", context=(listed,))
    number, ordinal = chance.choice(list(enumerate(("first", "second", "third"), 1)))
    chosen = f"(Yield (Execute (ChooseCreateEvent {number}L {ACTION})))"
    yield Turn(said("The {} one.|the {}", ordinal), chosen, context=(listed,))

    weekday, proposed = (
        chance.choice(WEEKDAYS),
        Turn("", _create(_when(chance)[1]), "Is this good?"),
    )
    text = said("Next {} at the same time|same time on {}|{}, same time.", weekday)
    moved = _revise(f"(Event.start_? (DateTime.date_? (?= (NextDOW ({weekday})))))")
    yield Turn(text, moved, context=(proposed,))
