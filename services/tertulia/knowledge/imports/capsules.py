"""Leolani's capsules: JSON objects, alone, in lists at any depth, or one a line."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from tertulia.knowledge.facts import AGENT, Node
from tertulia.knowledge.imports.events import Importer, moment
from tertulia.knowledge.perception import certainty_of, sensor
from tertulia.knowledge.words import fold
from tertulia.mesh.reading import cause
from tertulia_client import v1
from tertulia_client.rpc import invalid

Kind = Literal[
    "STATEMENT", "QUESTION", "TEXT_MENTION", "TEXT_ATTRIBUTION",
    "EXPERIENCE", "EXPERIENCE_TRIPLE", "IMAGE_MENTION", "IMAGE_ATTRIBUTION",
]  # fmt: skip
Listed = Annotated[
    list[str], BeforeValidator(lambda kind: [kind] if isinstance(kind, str) else kind)
]
Level = float | str | list[float | str]
MAX_CONTAINERS = 5_000_000
SPACE = re.compile(r"\s*")


class Loose(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, fields: Any) -> Any:
        """Null is absent, and the id 1.0 is 1."""
        if not isinstance(fields, dict):
            return fields
        return {
            name: int(value) if isinstance(value, float) and value.is_integer() else value
            for name, value in fields.items()
            if value is not None
        }


class Part(Loose):
    label: str = ""
    type: Listed = []
    uri: str = ""
    id: str = ""


class Perspective(Loose):
    certainty: Level = 0
    polarity: Level = 1
    sentiment: Level = 0
    emotion: Level = ""


class Place(Loose):
    context_id: str
    date: str
    place: str = ""
    place_id: str = ""
    city: str = ""
    region: str = ""
    country: str = ""


class Capsule(Loose):
    utterance_type: Annotated[
        Kind, BeforeValidator(lambda kind: str(kind).rpartition(".")[2].upper())
    ]
    context_id: str = ""
    timestamp: str = ""
    date: str = ""
    perspective: Perspective = Perspective()
    subject: Part = Part()
    predicate: Part = Part()
    object: Part = Part()
    item: Part = Part()
    chat: str = ""
    turn: str = ""
    author: Annotated[
        Part, BeforeValidator(lambda who: {"label": who} if isinstance(who, str) else who)
    ] = Part()
    utterance: str = ""
    position: str = ""
    visual: str = ""
    detection: str = ""
    source: Part = Part()
    region: tuple[int, int, int, int] | str = ""


def read_capsules(text: str, name: str, importer: Importer) -> None:
    if text.count("{") + text.count("[") > MAX_CONTAINERS:  # each takes 30 times its bytes to hold
        raise invalid(f"{name}: a file has at most {MAX_CONTAINERS:,} objects and lists; split it")
    settings: dict[str, v1.Setting] = {}
    latest = v1.Setting()
    for number, fields in enumerate(_objects(text, name), 1):
        try:
            if (
                isinstance(fields, dict)
                and not {"utterance_type", "subject", "item"} & fields.keys()
            ):
                latest = _setting(Place.model_validate(fields))
                settings[latest.id] = latest
            else:
                capsule = Capsule.model_validate(fields)
                setting = settings.get(capsule.context_id, v1.Setting(id=capsule.context_id))
                _add(capsule, setting if capsule.context_id else latest, importer)
        except (ValueError, OverflowError, OSError) as error:
            raise invalid(f"{name}: capsule {number}: {cause(error)}") from None


def _objects(text: str, name: str) -> Iterator[Any]:
    decoder, at = json.JSONDecoder(), 0
    while (at := SPACE.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, at)
        except json.JSONDecodeError as error:
            raise invalid(f"{name}:{error.lineno}: {cause(error)}") from None
        except RecursionError, ValueError:
            raise invalid(
                f"{name}: its JSON is nested too deeply, or has too long a number"
            ) from None
        waiting = [value]
        while waiting:
            if isinstance(value := waiting.pop(), list):
                waiting += reversed(value)
            else:
                yield value


def _setting(place: Place) -> v1.Setting:
    fields = place.model_dump(exclude={"context_id", "date"})
    day = datetime.fromisoformat(place.date.strip()).date()
    return v1.Setting(id=place.context_id, date=day.isoformat(), **fields)


def _add(capsule: Capsule, setting: v1.Setting, importer: Importer) -> None:
    kind = capsule.utterance_type
    is_text = kind in ("STATEMENT", "QUESTION") or kind.startswith("TEXT")
    has_triple = kind in ("STATEMENT", "EXPERIENCE_TRIPLE")
    needed = ["author", "chat", "turn"] if is_text else ["source", "visual", "detection"]
    needed += ["subject", "predicate", "object"] if has_triple else ["item"] * (kind != "QUESTION")
    for field in needed:
        value = getattr(capsule, field)
        if not (value.label if isinstance(value, Part) else value).strip():
            raise ValueError(f"{field} is missing")

    def node(part: Part, *types: str) -> Node:
        return importer.node(part.label.strip(), [*part.type, *types], part.uri.strip())

    said = v1.Assertion(
        claim=_perspective(capsule.perspective), utterance=capsule.utterance, setting=setting
    )
    parts = (
        [capsule.subject, capsule.object] if has_triple or kind == "QUESTION" else [capsule.item]
    )
    source = node(capsule.author, "person") if is_text else sensor(capsule.source.label)
    if kind == "EXPERIENCE":
        item = capsule.item
        is_thing = "person" not in item.type
        label = (
            f"{item.label}-{item.id}"
            if is_thing and item.id and not item.label.endswith(item.id)
            else item.label
        )
        nodes = [AGENT, node(item.model_copy(update={"label": label}), *["object"] * is_thing)]
    else:
        nodes = [node(part) for part in parts if part.label.strip("? ")]
    said.claim.predicate = (
        "see" if kind == "EXPERIENCE" else fold(capsule.predicate.label) * has_triple
    )
    if is_text:
        span = re.fullmatch(r"(\d{1,9})-(\d{1,9})", capsule.position.strip())
        start, stop = map(int, span.groups()) if span else (0, len(capsule.utterance))
        said.segment.index.CopyFrom(v1.Index(container_id=capsule.turn, start=start, stop=stop))
    elif isinstance(capsule.region, tuple):
        box = dict(zip(("x0", "y0", "x1", "y1"), capsule.region, strict=True))
        said.segment.multi_index.CopyFrom(v1.MultiIndex(container_id=capsule.detection, **box))
    else:
        said.segment.atomic.container_id = capsule.detection
    stamp = capsule.timestamp or capsule.date or setting.date
    time = moment(stamp) if stamp else datetime.now(UTC)
    importer.add(capsule.chat if is_text else capsule.visual, time, said, source, nodes)


def _perspective(given: Perspective) -> v1.Claim:
    """Each level is a name or a number, read as Leolani reads it: 0 is no denial."""
    claim = v1.Claim()
    for field, level in given:
        level = (level or [""])[0] if isinstance(level, list) else level
        if isinstance(level, str) and re.fullmatch(r"\s*[-+]?\d*\.?\d+\s*", level):
            level = float(level)
        if isinstance(level, str):
            name = (
                level.strip()
                .upper()
                .replace("EXTREME_NEG", "NEGATIVE")
                .replace("EXTREME_POS", "POSITIVE")
            )
            values = claim.DESCRIPTOR.fields_by_name[field].enum_type.values_by_name  # type: ignore[union-attr]
            known = name.isascii() and values.get(f"{field.upper()}_{name}")
            if (
                not known
                and field in ("polarity", "certainty")
                and name not in ("", "UNDERSPECIFIED")
            ):
                raise ValueError(f"perspective: {level!r:.80} is no {field}")
            setattr(claim, field, known.number if known else 0)
        elif field == "certainty":
            claim.certainty = certainty_of(level)
        elif field == "polarity":
            claim.polarity = v1.POLARITY_POSITIVE if level >= 0 else v1.POLARITY_NEGATIVE
        elif field == "sentiment" and level:
            claim.sentiment = v1.SENTIMENT_POSITIVE if level > 0 else v1.SENTIMENT_NEGATIVE
    return claim
