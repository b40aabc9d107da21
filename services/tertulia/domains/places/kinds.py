"""What people call a kind of place, or a feature of one, in OpenStreetMap's tags."""

import re
from enum import Enum

from tertulia.domains.places.values import Place

KINDS = {
    "amenity=restaurant": "restaurant|place to eat|places to eat|diner|food",
    "amenity=cafe": "caf[eé]|coffee|coffee shop|coffee place",
    "amenity=fast_food": "fast food|fast food restaurant",
    "amenity=bar": "bar",
    "amenity=pub": "pub",
    "amenity=ice_cream": "ice cream|ice cream shop",
    "amenity=pharmacy": "pharmacy|pharmacies|drugstore|chemist",
    "amenity=hospital": "hospital",
    "amenity=doctors": "doctor",
    "amenity=dentist": "dentist",
    "amenity=veterinary": "vet",
    "amenity=bank": "bank",
    "amenity=atm": "atm|cash machine",
    "amenity=post_office": "post office",
    "amenity=library": "library|libraries",
    "amenity=cinema": "cinema|movie theater",
    "amenity=theatre": "theatre|theater",
    "amenity=fuel": "gas station|petrol station",
    "shop=supermarket": "supermarket|grocery store",
    "shop=bakery": "bakery|bakeries",
    "shop=books": "bookshop|bookstore",
    "shop=florist": "florist|flower shop",
    "shop=hairdresser": "hairdresser|barber|hair salon",
    "tourism=hotel": "hotel",
    "tourism=museum": "museum",
    "leisure=park": "park",
    "leisure=dog_park": "dog park",
    "leisure=fitness_centre": "gym",
    "railway=station": "train station|railway station",
}
CUISINES = (
    "american|barbecue|burger|chinese|french|greek|indian|indonesian|italian|japanese|korean|"
    "lebanese|mexican|pizza|ramen|seafood|spanish|steak|sushi|thai|turkish|vietnamese"
)
LEADING = re.compile(r"(?:(?:an?|the|some|any|good|nice|nearest|closest|nearby|local) )*")


def overpass_filter(phrase: str) -> str:
    """Empty if the phrase is no kind of place. It holds our words only, never the user's."""
    phrase = LEADING.sub("", " ".join(phrase.lower().split()), count=1)
    for tag, pattern in KINDS.items():
        if re.fullmatch(f"({pattern})s?", phrase):
            return '["{}"="{}"]'.format(*tag.split("="))
    if found := re.fullmatch(f"({CUISINES})s?( (restaurant|place|food|joint|house)s?)?", phrase):
        return f'["amenity"~"^(restaurant|fast_food)$"]["cuisine"~"{found[1]}"]'
    return ""


class PlaceFeature(Enum):
    """How each is said of a place that has it, and of one that does not."""

    Takeout = "does takeout", "doesn't do takeout"
    OutdoorDining = "has outdoor seating", "has no outdoor seating"
    FullBar = "has a bar", "has no bar"
    HappyHour = "has a happy hour", "has no happy hour"
    WaiterService = "has table service", "has no table service"
    Casual = "is casual", "has a dress code"
    FamilyFriendly = "caters for children", "has a minimum age"
    GoodforGroups = "is good for groups", "isn't good for groups"


# Patterns on "key=value" that say yes, and that say no. Nothing is inferred from silence.
EVIDENCE = {
    PlaceFeature.Takeout: ("takeaway=(yes|only)", "takeaway=no"),
    PlaceFeature.OutdoorDining: ("outdoor_seating=(?!no$).+", "outdoor_seating=no"),
    PlaceFeature.FullBar: ("bar=yes|amenity=(bar|pub)|cocktails=yes", "bar=no"),
    PlaceFeature.HappyHour: ("happy_hours=(?!no$).+", "happy_hours=no"),
    PlaceFeature.WaiterService: ("self_service=no", "self_service=only"),
    PlaceFeature.Casual: ("dress_code=(no|none|casual)", "dress_code=(yes|formal)"),
    PlaceFeature.FamilyFriendly: (
        r"(kids_area|highchair)=(yes|[1-9]\d*)",
        "min_age=(1[6-9]|2[0-9])",
    ),
}
KEPT_TAGS = frozenset(
    {"takeaway", "outdoor_seating", "bar", "amenity", "cocktails", "happy_hours", "self_service"}
    | {"dress_code", "kids_area", "highchair", "min_age", "charge", "fee", "stars"}
    | {"phone", "contact:phone", "website", "contact:website", "url"}
)


def has_feature(place: Place, feature: PlaceFeature) -> bool | None:
    """None if the map does not say."""
    for answer, pattern in zip((True, False), EVIDENCE.get(feature, ()), strict=False):
        if any(re.fullmatch(pattern, f"{key}={value}") for key, value in place.tags):
            return answer
    return None
