"""Places, for programs. What the map does not say is None, and is told as unknown."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NewType

from tertulia.dataflow import (
    Choice,
    Constraint,
    Context,
    Node,
    NoMatch,
    Question,
    Somewhere,
    Source,
    Unavailable,
    Wordings,
    conjuncts,
    constants,
    conversion,
    function,
    getter,
    listed,
    phrase,
    record,
    reply,
    resolver,
)
from tertulia.domains.places.atlas import Atlas, split_area
from tertulia.domains.places.kinds import PlaceFeature, has_feature, overpass_filter
from tertulia.domains.places.values import LocationKeyphrase, Place, Point
from tertulia.domains.places.web import Down

Money = NewType("Money", str)

SPOKEN_PLACES = 3
AT_PLACE_KM = 1
HERE = re.compile(r"(?i)(around |near )?here|outside|nearby|(near|around) me|my (area|location)")
NEAR_ME = re.compile(r"(?i) (nearby|(near|around|close to) (me|us|here))$")
# Only memory can say where these are, so they are never sent to a provider.
PERSONAL = re.compile(r"(?i)(where|my|our|his|her|their) .*|home|work|.+['’]s (house|home|office)")
DETAILS = {
    "Place.phoneNumber": "phone number",
    "Place.url": "website",
    "Place.rating": "rating",
    "Place.price": "price",
}

constants(PlaceFeature)


@record
@dataclass(frozen=True)
class PlaceSearchResponse:
    results: list[Place]


@dataclass(frozen=True)
class At(Constraint[Point]):
    place: Place

    def allows(self, value: Point) -> bool:
        return self.place.point is not None and self.place.point.kilometres_to(value) < AT_PLACE_KM


class Credits(set[str]):
    """The providers that this conversation has named."""


def credited(context: Context, text: str, provider: str) -> str:
    """Their licences ask for credit, so the first answer from each says where it came from."""
    credits, line = context.state(Credits), f"That's from {provider}."
    if provider in credits or any(line in told[0] for told in context.sentences):
        return text
    context.after_commit(lambda: credits.add(provider))
    return f"{text} {line}"


@contextmanager
def asking(service: str) -> Iterator[None]:
    try:
        yield
    except Down:
        raise Unavailable(f"I can't reach the {service} service. Shall I try again?") from None


@function("LocationKeyphrase.apply")
def location_keyphrase(inner: str) -> LocationKeyphrase:
    return LocationKeyphrase(inner)


@function
def Here(context: Context) -> Place:
    if not context.place:
        raise Question("I don't know where we are. Which town do you mean?")
    return Place(context.place)


@resolver(Place, Source.PRESENT)
def where_we_are(context: Context, constraint: Constraint[Place]) -> Sequence[Place]:
    return list(filter(constraint.allows, [Place(context.place)] if context.place else []))


@function
def AtPlace(place: Place) -> Constraint[Point]:
    return At(place)


@function
def FindPlace(context: Context, keyphrase: LocationKeyphrase) -> Place:
    if HERE.fullmatch(keyphrase):
        return Here(context)
    with asking("map"):
        atlas, name = context.registry.get(Atlas), _public_name(context, keyphrase)
        if place := atlas.locate(name, context.zone.key, context.place):
            return place
    raise NoMatch(f"I couldn't find {name} on the map. Can you tell me which town it's in?")


def pinned(context: Context, where: Constraint[Point]) -> tuple[Place, Point]:
    """The place that a constraint names, looked up if it is only a name so far."""
    place = next((part.place for part in conjuncts(where) if isinstance(part, At)), None)
    place = place or Here(context)
    if place.point:
        return place, place.point
    with asking("map"):
        name = place.name if place.name == context.place else _public_name(context, place.name)
        found = context.registry.get(Atlas).locate(name, context.zone.key)
    if not (found and found.point):
        raise NoMatch(f"I couldn't find {place.name} on the map. Which town do you mean?")
    return place, found.point


@function
def FindPlaceMultiResults(context: Context, place: LocationKeyphrase) -> PlaceSearchResponse:
    what, area = split_area(NEAR_ME.sub("", place))
    if area:
        return _search(context, f"{what} in {_public_name(context, area)}", None, strictly=False)
    what = _public_name(context, what)
    local = bool(NEAR_ME.search(place) or overpass_filter(what))
    near = pinned(context, At(Here(context)))[1] if local or context.place else None
    return _search(context, what, near, strictly=local)


@function
def FindPlaceAtHere(
    context: Context, place: LocationKeyphrase, radius_constraint: Constraint[Point]
) -> PlaceSearchResponse:
    what = _public_name(context, NEAR_ME.sub("", place))
    return _search(context, what, pinned(context, radius_constraint)[1], strictly=True)


def _search(context: Context, what: str, near: Point | None, strictly: bool) -> PlaceSearchResponse:
    with asking("map"):
        found = context.registry.get(Atlas).search(what, context.zone.key, near, strictly)
    if not found:
        raise NoMatch(f"I couldn't find {what} on the map. Can you give me its name and its town?")
    return PlaceSearchResponse(found)


def _public_name(context: Context, said: str) -> str:
    names = context.names_for("place", said)
    if len(names) > 1:
        raise Question(f"Do you mean {listed(names, 'or')}?")
    # "My Thai" and "Our Lady's Church" are names.
    if not names and PERSONAL.fullmatch(said) and not (" " in said and said.istitle()):
        raise NoMatch("I don't know where that is. Which town is it in?")
    return names[0] if names else said


@conversion
def from_memory(context: Context, somewhere: Somewhere) -> Place:
    return Place(somewhere.name)


@conversion
def from_keyphrase(context: Context, keyphrase: LocationKeyphrase) -> Place:
    """Such as the location of an event that was just mentioned."""
    return Place(str(keyphrase))


def looked_up(context: Context, place: Place) -> Place:
    """A venue that was only named so far, as the map has it."""
    if place.point:
        return place
    if place.name == context.place:  # "it", when no place has been mentioned
        raise NoMatch("Which place do you mean?")
    return FindPlaceMultiResults(context, LocationKeyphrase(place.name)).results[0]


@function
def PlaceDescribableLocation(context: Context, place: Place) -> Place:
    return looked_up(context, place)


@function
def PlaceHasFeature(context: Context, feature: PlaceFeature, place: Place) -> bool | None:
    return has_feature(looked_up(context, place), feature)


def _offer_detail[T](name: str, read: Callable[[Place], T]) -> None:
    def detail(context: Context, obj: Place) -> T:
        return read(looked_up(context, obj))

    detail.__annotations__["return"] = read.__annotations__["return"]
    function(f"Place.{name}")(detail)
    getter(name)(read)


def phone_number(place: Place) -> str | None:
    return place.tag("phone", "contact:phone") or None


def website(place: Place) -> str | None:
    return place.tag("website", "contact:website", "url") or None


def price(place: Place) -> Money | None:
    """The map has admission charges, and no price levels."""
    charge = place.tag("charge") or ("free" if place.tag("fee") == "no" else "")
    return Money(charge) if charge else None


def rating(place: Place) -> float | None:
    """The map has hotels' stars, and no reviews."""
    stars = re.match(r"\d(\.5)?", place.tag("stars"))
    return float(stars[0]) if stars else None


_offer_detail("phoneNumber", phone_number)
_offer_detail("url", website)
_offer_detail("price", price)
_offer_detail("rating", rating)


@phrase(Place)
def say_place(context: Context, place: Place) -> str:
    return place.name


@reply(*DETAILS)
def tell_detail(context: Context, node: Node) -> Wordings:
    name, detail = node.inputs[0].value.name, DETAILS[node.function]
    if node.value is None:
        return f"I don't know the {'prices at' if detail == 'price' else detail + ' of'} {name}."
    value = re.sub(r"^(https?://)?(www\.)?|/$", "", context.say(node.value))
    value += " stars" if detail == "rating" else ""
    return credited(context, f"The {detail} of {name} is {value}.", "OpenStreetMap")


@reply("PlaceHasFeature")
def tell_feature(context: Context, node: Node) -> Wordings:
    feature, place = (each.value for each in node.inputs)
    has, lacks = feature.value
    if node.value is None:
        return f"I don't know whether {place.name} {has}."
    text = f"Yes, {place.name} {has}." if node.value else f"No, {place.name} {lacks}."
    return credited(context, text, "OpenStreetMap")


@reply("Here")
def tell_here(context: Context, node: Node) -> Wordings:
    return f"We're in {node.value.name}."


@reply(Place)
def tell_address(context: Context, node: Node) -> Wordings:
    place = node.value
    area = next(
        (each for each in (place.town, place.region) if each and each not in place.name), ""
    )
    if place.street:
        word = "at" if place.street[0].isdigit() else "on"
        text = f"{place.name} is {word} {place.street}{f' in {area}' if area else ''}."
        return credited(context, text, "OpenStreetMap")
    return f"{place.name} is in {area}." if area else f"I don't know the address of {place.name}."


@reply(PlaceSearchResponse, "PlaceSearchResponse.results")
def tell_results(context: Context, node: Node) -> Wordings:
    places = getattr(node.value, "results", node.value)
    context.offer(places)
    names = listed(_told_apart(places[:SPOKEN_PLACES]))
    more = "several, starting with " if len(places) > SPOKEN_PLACES else ""
    return credited(context, f"I found {more}{names}.", "OpenStreetMap")


@reply(Choice)
def ask_which(context: Context, node: Node) -> Wordings | None:
    assert isinstance(node.problem, Choice)
    places = node.problem.options
    if not isinstance(places[0], Place):
        return None
    names = listed(_told_apart(places[:SPOKEN_PLACES]), "or")
    return f"{'There are several. ' if len(places) > SPOKEN_PLACES else ''}Do you mean {names}?"


def _told_apart(places: Sequence[Place]) -> list[str]:
    if len({place.name for place in places}) == len(places) > 1:
        return [place.name for place in places]
    apart = len({place.town for place in places}) == len(places) > 1
    wheres = [
        f" in {p.town}"
        if p.town and (apart or not p.street)
        else f" at {p.street}"
        if p.street
        else ""
        for p in places
    ]
    return [place.name + where for place, where in zip(places, wheres, strict=True)]
