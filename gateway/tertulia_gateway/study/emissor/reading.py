"""Reads an EMISSOR folder as events. It reads nothing outside the folder, and writes nothing."""

import csv
import io
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import soundfile
from google.protobuf.json_format import ParseError
from google.protobuf.message import DecodeError
from PIL import Image
from pydantic import TypeAdapter, ValidationError

from tertulia.mesh.reading import MIB, cause, read_text
from tertulia_client import v1
from tertulia_client.rpc import invalid
from tertulia_gateway.media_files import MAX_PIXELS
from tertulia_gateway.study.emissor import dialects
from tertulia_gateway.study.emissor.writing import AGENT_SIDE, HEARD_IN, PROGRAM, SIDE, SPEAKER

MAX_FILE_BYTES = 256 * MIB
MAX_SIGNAL_BYTES = 3 * MIB  # with its annotations; it has to fit a message
SOURCE = "import"


@dataclass
class Imported:
    scenario: v1.Scenario
    names: set[str]  # of the people in it
    events: list[v1.Event] = field(default_factory=list)
    media: dict[str, Path] = field(default_factory=dict)
    missing: int = 0  # media files that are named, and not there
    graphs: list[Path] = field(default_factory=list)


class Folder:
    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._speakers = cache(self._read_speakers)

    def read(self) -> Imported:
        described = self._json(self._scenario_file(), dialects.SCENARIO)
        self._context = context = described.context
        scenario = v1.Scenario(id=described.id, ruler=described.ruler.temporal(described.id))
        scenario.context.agent, scenario.context.place = context.agent, context.place
        scenario.context.zone = context.zone
        imported = Imported(scenario, {context.speaker, *(context.persons or ())})
        for listed, name in sorted(described.signals.items(), reverse=True):
            modality, path = listed.lower(), self._inside(name)
            if modality in ("text", "audio", "image") and path.exists():
                for signal in self._json(path, dialects.SIGNALS):
                    try:
                        self._add(imported, signal, modality)
                    except (DecodeError, OverflowError, ParseError, ValueError) as error:
                        raise invalid(f"{path}: {signal.id:.80}: {cause(error)}") from None
        imported.events.sort(key=lambda event: event.time.ToMilliseconds())
        opening = v1.Event(id=scenario.id, topic="scenario", time=scenario.ruler.start)
        opening.scenario.CopyFrom(scenario)
        imported.events.insert(0, opening)
        turn_id = ""
        for event in imported.events:
            event.conversation_id, event.source = scenario.id, SOURCE
            turn_id = event.id if event.HasField("turn") else turn_id
            if event.HasField("turn") or event.HasField("utterance"):
                event.turn_id = turn_id
            if event.HasField("utterance"):  # only the first after a turn is its reply
                turn_id = ""
        imported.names -= {""}
        imported.graphs = [self._inside(p) for p in sorted(self._path.glob("rdf/[!.]*.trig"))]
        return imported

    def _add(self, imported: Imported, read: dialects.Signal, modality: str) -> None:
        signal = read.message(modality, imported.scenario.id)
        if modality != "text":
            for path in map(self._inside, (read.files or ())[:1]):
                if path.exists():
                    _measure(path, signal)
                    imported.media[signal.id] = path
                else:
                    imported.missing += 1
            event = v1.Event(topic=modality, signal=signal)
        elif (name := self._speaker(read)) is None:
            event = v1.Event(topic="utterance", utterance=v1.Utterance(signal=signal))
        else:
            turn = v1.Turn(signal=signal, speaker=v1.Identity(name=name))
            turn.program, turn.audio_signal_id = read.annotated(PROGRAM), read.annotated(HEARD_IN)
            event = v1.Event(topic="turn", turn=turn)
            imported.names.add(name)
        event.id = signal.id
        event.time.CopyFrom(signal.time.start)
        if event.ByteSize() > MAX_SIGNAL_BYTES:
            raise ValueError(f"a signal has at most {MAX_SIGNAL_BYTES // MIB} MiB")
        imported.events.append(event)

    def _speaker(self, signal: dialects.Signal) -> str | None:
        """None for the agent. In 2021 a signal pointed to its row of a CSV file."""
        name = signal.annotated(SPEAKER)
        file, _, row = (signal.files or [""])[0].partition("#")
        if not name and row.isdecimal():
            name = self._speakers(file).get(int(row), "")
        agents = {AGENT_SIDE.lower(), self._context.agent.lower()} - {""}
        if agents & {signal.annotated(SIDE).lower(), name.lower()}:
            return None
        return name or self._context.speaker

    def _read_speakers(self, file: str) -> dict[int, str]:
        path = self._inside(file)
        text = read_text(path, MAX_FILE_BYTES) if path.exists() else "speaker"
        for delimiter in ",;\t":
            try:
                rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
                headers = [cell.strip().lower() for cell in next(rows, ())]
                if "speaker" in headers:
                    at = headers.index("speaker")
                    filled = (row for row in rows if "".join(row).strip())
                    return dict(enumerate("".join(row[at : at + 1]).strip() for row in filled))
            except csv.Error as error:
                raise invalid(f"{path}:{rows.line_num}: {error}") from None
        raise invalid(f'{path}:1: expected a header with a "speaker" column')

    def _scenario_file(self) -> Path:
        if not self._path.is_dir():
            raise invalid(f"there is no folder {self._path}")
        found = {p.stem: p for p in self._path.glob("*.json") if not p.name.startswith(".")}
        others = sorted(found.keys() - {"text", "audio", "image"})
        if self._path.name not in found and len(others) != 1:
            raise invalid(f"{self._path} is not a scenario: it has no {self._path.name}.json")
        return self._inside(found.get(self._path.name) or found[others[0]])

    def _inside(self, name: str | Path) -> Path:
        try:
            path = (self._path / str(name).replace("\\", "/")).resolve()
        except ValueError, RuntimeError:  # a null byte, or a loop of links
            raise invalid(f"{self._path}: {name!r:.200} is not the name of a file") from None
        if not path.is_relative_to(self._path):
            raise invalid(f"{self._path}: {name} lies outside the scenario's folder")
        if path.exists() and not (path.is_file() and path.stat().st_size <= MAX_FILE_BYTES):
            raise invalid(f"{path} is not a file of at most {MAX_FILE_BYTES // MIB} MiB")
        return path

    def _json[T](self, path: Path, kind: TypeAdapter[T]) -> T:
        try:
            return kind.validate_json(read_text(path, MAX_FILE_BYTES))
        except ValidationError as error:
            raise invalid(f"{path}: {cause(error)}") from None


def _measure(path: Path, signal: v1.Signal) -> None:
    try:
        if signal.HasField("audio"):
            sound = soundfile.info(path)
            signal.audio.samples, signal.audio.sample_rate = sound.frames, sound.samplerate
        else:
            with Image.open(path, formats=["JPEG", "PNG"]) as picture:
                if picture.width * picture.height > MAX_PIXELS:
                    raise invalid(f"{path}: an image has at most {MAX_PIXELS:,} pixels")
                picture.load()
    except OSError, soundfile.LibsndfileError, SyntaxError, Image.DecompressionBombError:
        raise invalid(f"{path} is not a whole WAV, JPEG or PNG file") from None
