"""Writes a recording as an EMISSOR folder that the `emissor` package loads."""

import io
import json
import re
import tempfile
import uuid
from collections import defaultdict
from itertools import groupby
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from google.protobuf.json_format import MessageToDict
from grpc import StatusCode
from PIL import Image, ImageOps
from pyoxigraph import RdfFormat, serialize

from tertulia.knowledge.rdf.projection import quads_of
from tertulia.knowledge.rdf.vocabulary import PREFIXES
from tertulia.mesh.events import instant
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.rows import enum_name, message_row
from tertulia_gateway.study.emissor.dialects import SCENARIO_ID
from tertulia_gateway.study.recordings import Recording

Json = dict[str, Any]
NAMESPACE = "https://emissor.org#"
MODULES = dict.fromkeys(["Index", "MultiIndex", "TemporalRuler", "AtomicRuler"], "container")
MODULES |= dict.fromkeys(["Annotation", "ScenarioContext"], "scenario")
# Leolani's tools tell the two sides of a conversation apart by these.
SIDE, PERSON_SIDE, AGENT_SIDE = "ConversationalAgent", "SPEAKER", "LEOLANI"
SPEAKER, PROGRAM, HEARD_IN = "Speaker", "Program", "HeardIn"


async def write_scenario(recording: Recording, parent: Path) -> Path:
    """The folder appears whole or not at all, and never replaces another."""
    scenario = recording.scenario
    if not re.fullmatch(SCENARIO_ID, scenario.id):
        raise invalid(f"{scenario.id!r} cannot be the name of a folder")
    target = parent / scenario.id
    if target.exists():
        raise Fault(StatusCode.ALREADY_EXISTS, f"{target} exists already")
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=parent) as scratch:
        folder = Path(scratch, "scenario")
        folder.mkdir()
        signals = await _signals(recording, folder)
        for modality, listed in signals.items():
            _dump(folder / f"{modality}.json", sorted(listed, key=lambda s: s["time"]["start"]))
        context = _object("ScenarioContext", agent=scenario.context.agent)
        context |= {"zone": scenario.context.zone, "place": scenario.context.place}
        files = {modality: f"./{modality}.json" for modality in signals}
        ruler = _time(scenario.ruler, scenario.id)
        described = _object("Scenario", id=scenario.id, ruler=ruler, context=context, signals=files)
        _dump(folder / f"{scenario.id}.json", described)
        _write_rdf(recording, folder / "rdf")
        folder.rename(target)
    return target


async def _signals(recording: Recording, folder: Path) -> dict[str, list[Json]]:
    later = defaultdict(list)
    for mention in (each for event in recording.events for each in event.mentions.mentions):
        if mention.segments and (kind := mention.segments[0].WhichOneof("kind")):
            later[getattr(mention.segments[0], kind).container_id].append(mention)
    signals: dict[str, list[Json]] = {"text": [], "audio": [], "image": []}
    for event in recording.events:
        carried = {"turn": event.turn.signal, "utterance": event.utterance.signal}
        signal = (carried | {"signal": event.signal}).get(event.WhichOneof("payload") or "")
        if signal is None or not (modality := signal.WhichOneof("content")):
            continue
        mentions = [_mention(each) for each in (*signal.mentions, *later[signal.id])]
        if modality == "text":
            ruler = _object("Index", container_id=signal.id, start=0, stop=len(signal.text))
            content = {"text": signal.text, "seq": list(signal.text), "files": []}
            mentions += _about_the_turn(event, signal, ruler, mentions)
        else:
            size = [signal.image.width, signal.image.height]
            bounds = [0, 0, *([signal.audio.samples, 1] if modality == "audio" else size)]
            ruler = _object("MultiIndex", container_id=signal.id, bounds=bounds)
            files = _write_media(folder, modality, signal.id, await recording.media(signal.id))
            content = {"array": "", "files": files}
        time = _time(signal.time, recording.scenario.id)
        shared = {"modality": modality.upper(), "time": time, "ruler": ruler, "mentions": mentions}
        signals[modality].append(
            _object(f"{modality.title()}Signal", id=signal.id, **shared, **content)
        )
    return signals


def _about_the_turn(event: v1.Event, signal: v1.Signal, whole: Json, had: list[Json]) -> list[Json]:
    turn, by_person = event.turn, event.HasField("turn")
    emotion = enum_name(v1.Emotion, turn.emotion if by_person else event.utterance.emotion)
    values = {SIDE: PERSON_SIDE if by_person else AGENT_SIDE, SPEAKER: turn.speaker.name}
    values |= {PROGRAM: turn.program, HEARD_IN: turn.audio_signal_id, "Emotion": emotion or ""}
    present = {annotation["type"] for mention in had for annotation in mention["annotations"]}
    at = signal.time.start.ToMilliseconds()
    annotations = [
        _object("Annotation", type=kind, value=value, source="tertulia", timestamp=at)
        for kind, value in values.items()
        if value and kind not in present
    ]
    mention_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{signal.id}/turn"))
    mention = _object("Mention", id=mention_id, segment=[whole], annotations=annotations)
    return [mention] if annotations else []


def _mention(mention: v1.Mention) -> Json:
    return _object(
        "Mention",
        id=mention.id or str(uuid.uuid4()),
        segment=[_ruler(segment) for segment in mention.segments],
        annotations=[_annotation(annotation) for annotation in mention.annotations],
    )


def _annotation(annotation: v1.Annotation) -> Json:
    field = annotation.WhichOneof("value") or "custom"
    kind, value = field.title(), getattr(annotation, field)
    if field == "emotion":
        value = enum_name(v1.Emotion, value)
    elif field != "custom":
        value = message_row(value)
    elif value.Unpack(foreign := v1.ForeignAnnotation()):
        kind, value = foreign.type, _with_integers(MessageToDict(foreign.value))
    else:  # a user's message, whose fields cannot be known here
        kind, value = value.TypeName(), value.value.hex()
    at = annotation.time.ToMilliseconds()
    return _object("Annotation", type=kind, value=value, source=annotation.source, timestamp=at)


def _with_integers(value: Any) -> Any:
    """protobuf keeps every number of a JSON value as a float."""
    if isinstance(value, dict):
        return {key: _with_integers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_integers(each) for each in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _ruler(ruler: v1.Ruler) -> Json:
    match ruler.WhichOneof("kind"):
        case "index":
            span = ruler.index
            return _object(
                "Index", container_id=span.container_id, start=span.start, stop=span.stop
            )
        case "multi_index":
            box = ruler.multi_index
            bounds = [box.x0, box.y0, box.x1, box.y1]
            return _object("MultiIndex", container_id=box.container_id, bounds=bounds)
        case "temporal":
            return _time(ruler.temporal, ruler.temporal.container_id)
    return _object("AtomicRuler", container_id=ruler.atomic.container_id)


def _time(ruler: v1.TemporalRuler, container_id: str) -> Json:
    start, end = ruler.start.ToMilliseconds(), ruler.end.ToMilliseconds()
    ended = end if ruler.HasField("end") else None
    return _object("TemporalRuler", container_id=container_id, start=start, end=ended)


def _object(kind: str, /, **fields: Any) -> Json:
    terms: Json = {name: NAMESPACE + name for name in (kind, *fields)}
    if "id" in fields:
        terms["id"] = "@id"
    if "container_id" in fields:
        terms["container_id"] = {"@id": f"{NAMESPACE}container_id", "@type": "@id"}
    typed = (
        {"_py_type": f"emissor.representation.{MODULES[kind]}-{kind}"} if kind in MODULES else {}
    )
    return {"@context": terms, "@type": kind, **fields, **typed}


def _write_media(folder: Path, modality: str, signal_id: str, media: bytes) -> list[str]:
    if not media:
        return []
    plain = re.fullmatch(r"[\w-]{1,100}", signal_id)  # an imported id may be anything
    stem = signal_id if plain else uuid.uuid5(uuid.NAMESPACE_OID, signal_id)
    name = f"{modality}/{stem}.{'wav' if modality == 'audio' else 'png'}"
    (folder / modality).mkdir(exist_ok=True)
    if modality == "audio":
        (folder / name).write_bytes(media)
    else:
        ImageOps.exif_transpose(Image.open(io.BytesIO(media))).convert("RGB").save(folder / name)
    return [name]


def _write_rdf(recording: Recording, folder: Path) -> None:
    """A file for each moment at which something went into the knowledge graph."""
    zone = ZoneInfo(recording.scenario.context.zone or "UTC")
    written = [event for event in recording.events if event.HasField("assertion")]
    written.sort(key=lambda event: instant(event.time))
    for moment, events in groupby(written, lambda event: instant(event.time)):
        folder.mkdir(exist_ok=True)
        quads = dict.fromkeys(quad for event in events for quad in quads_of(event))
        path = folder / f"brain_log_{moment.astimezone(zone):%Y-%m-%d-%H-%M-%S-%f}.trig"
        # Given a path, Oxigraph would wait for the disk after each file.
        path.write_bytes(serialize(quads, None, RdfFormat.TRIG, prefixes=PREFIXES) or b"")


def _dump(path: Path, value: object) -> None:
    path.write_text(json.dumps(value, indent=1), "ascii")
