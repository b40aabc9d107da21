"""Each reader takes a damaged file, or refuses it in one line. FUZZ_ROUNDS=20000 tries harder."""

import io
import json
import os
from datetime import UTC, datetime, timedelta
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
from PIL import Image
from pyoxigraph import RdfFormat, serialize

from tertulia.dataflow import lispress
from tertulia.domains.agenda.ical.reader import read_calendar
from tertulia.domains.agenda.ical.writer import write_calendar
from tertulia.domains.contacts.book import AddressBook
from tertulia.domains.contacts.cards import read_cards
from tertulia.domains.contacts.files import Unreadable
from tertulia.knowledge.imports.capsules import read_capsules
from tertulia.knowledge.imports.events import Importer
from tertulia.knowledge.imports.files import import_file
from tertulia.knowledge.memory import Memory
from tertulia.knowledge.rdf.projection import quads_of
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.vision import pictures
from tertulia_client import opus, v1
from tertulia_client.rpc import Fault
from tertulia_gateway.media_files import read_audio, read_image
from tertulia_gateway.script import read_script
from tertulia_gateway.study.emissor.reading import Folder
from tests.agenda.samples import APPLE, GOOGLE, OUTLOOK
from tests.contacts.test_import import FILES
from tests.files.damage import altered, damaged, overwritten
from tests.knowledge.test_imports import CONTEXT, SIGHTING, STATEMENT

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 60))
REFUSALS = Fault, Unreadable, lispress.LispressError
CAPSULES = json.dumps([CONTEXT, STATEMENT, SIGHTING]).encode()
TONE = np.sin(np.arange(4000) / 9) / 3


def fuzz(read, samples, *changes):
    for sample in samples:
        read(sample)
    for seed in range(ROUNDS):
        random = Random(seed)
        data = random.choice(changes)(random.choice(samples), random)
        try:
            read(data)
        except REFUSALS as refusal:
            assert 0 < len(str(refusal)) < 1000
        except Exception as error:
            error.add_note(f"round {seed}: {data!r:.3000}")
            raise


def from_file(read, path):
    return lambda data: (path.write_bytes(data), read(path))


def sounds(*formats):
    files = {format: io.BytesIO() for format in formats}
    for format, file in files.items():
        soundfile.write(file, TONE, 16_000, format=format)
    return [file.getvalue() for file in files.values()]


def test_lispress():
    def read(data):
        written = lispress.write(lispress.read(data.decode(errors="replace")))
        assert lispress.canonical(written) == lispress.canonical(lispress.canonical(written))

    program = (
        b'(let (x0 (Now) x1 "a\\"b") (^(Date) F :b ^(List Date) (G x0 x0 3L) :a (H x1 -2.5e3)))'
    )
    fuzz(read, [program], damaged)


def test_calendars():
    now = datetime(2027, 3, 1, tzinfo=UTC)

    def read(data):
        entries = [entry for entry in read_calendar(data).entries.values() if entry]
        for event in (event for entry in entries for event in entry if event.recurrence):
            event.recurrence.starts(event.start.astimezone(event.clock), now, now + timedelta(60))
        try:
            again = read_calendar("".join(write_calendar(entries, now)).encode())
        except Unreadable as refusal:
            raise AssertionError("what was imported cannot be exported") from refusal
        assert len(again.entries) == len(entries)

    fuzz(read, [text.encode() for text in (GOOGLE, OUTLOOK, APPLE)], damaged)


def test_contacts(registry):
    class Undo(Exception):
        pass

    def read(data):
        with pytest.raises(Undo), registry.get(Database).transaction():
            book.add(read_cards(data))
            raise Undo

    book = registry.get(AddressBook)
    fuzz(read, list(FILES.values()), damaged)


@pytest.mark.parametrize("format", [None, RdfFormat.TRIG, RdfFormat.JSON_LD], ids=str)
def test_capsules_and_graphs(registry, format, monkeypatch):
    def append(journal, event):
        return bool(list(quads_of(v1.Event.FromString(event.SerializeToString()))))

    importer = Importer(registry.get(Memory).view())
    monkeypatch.setattr(Journal, "append", append)  # so that each round meets an empty site
    read_capsules(CAPSULES.decode(), "", importer)
    quads = [quad for event in importer.events.values() for quad in quads_of(event)]
    kind, sample, changes = {
        None: (v1.GRAPH_FORMAT_CAPSULES, CAPSULES, [damaged, altered, altered]),
        RdfFormat.TRIG: (
            v1.GRAPH_FORMAT_UNSPECIFIED,
            serialize(quads, format=RdfFormat.TRIG),
            [damaged],
        ),
        RdfFormat.JSON_LD: (
            v1.GRAPH_FORMAT_JSON_LD,
            serialize(quads, format=RdfFormat.JSON_LD),
            [altered],
        ),
    }[format]
    fuzz(lambda data: import_file(registry, "file", kind, data), [sample], *changes)


@pytest.mark.parametrize("name", ["walk", "text"])
def test_emissor(tmp_path, name):
    time = {"start": 1000, "end": 2000}
    segments = [{"start": 0, "stop": 2, "container_id": "t"}, {"bounds": [1, 1, 4, 4]}, time]
    annotation = {"type": "Gait", "value": {"steps": [1]}, "source": "mat", "timestamp": 5}
    mention = {"id": "m", "segment": segments, "annotations": [annotation]}
    signal = {"id": "t", "time": time, "ruler": segments[1], "seq": ["H", "i"]}
    context = {"speaker": {"name": "Zoë"}, "agent": "Leo", "persons": ["Al"], "zone": "UTC"}
    signals = {"text": "text.json", "image": "text.json"}
    files = {
        "walk": {"id": "walk", "ruler": time, "context": context, "signals": signals},
        "text": [signal | {"files": ["a.csv#0"], "mentions": [mention]}],
    }
    for stem, content in files.items():
        (tmp_path / f"{stem}.json").write_text(json.dumps(content))

    def read(path):
        for event in Folder(path.parent).read().events:
            v1.Event.FromString(event.SerializeToString())

    path = tmp_path / f"{name}.json"
    fuzz(from_file(read, path), [path.read_bytes()], damaged, altered, altered)


def test_scripts(tmp_path):
    start = {"start": {"time": "2027-03-01T09:00+01:00", "zone": "Europe/Paris", "place": "Lille"}}
    spoken = {"speaker": "Ann", "audio": "script", "speech_end": 1, "expect": {"reply": ["a"]}}
    samples = [json.dumps(step).encode() for step in (start, spoken)]
    fuzz(from_file(read_script, tmp_path / "script"), samples, damaged, altered)


def test_opus():
    packets = opus.Encoder(16_000).encode((TONE * 32767).astype("<i2").tobytes())
    fuzz(opus.Decoder(16_000).decode, [packets], overwritten)


def test_rivas_audio():
    formats = pytest.importorskip("tertulia_gateway.riva.formats")
    config = SimpleNamespace(encoding=0, sample_rate_hertz=0, audio_channel_count=0)

    def stream(data):
        audio = formats.AudioStream(config)
        for block in (data[:3], data[3:30], data[30:]):
            audio.frames(block)
        audio.flush()

    fuzz(stream, sounds("WAV", "WAVEX"), overwritten)
    fuzz(lambda data: formats.whole_recording(config, data), sounds("WAV", "FLAC"), overwritten)


def test_recordings(tmp_path):
    samples = sounds("WAV", "FLAC", "MP3", "OGG")
    fuzz(from_file(read_audio, tmp_path / "sound"), samples, overwritten)


@pytest.mark.filterwarnings("ignore:::PIL")
def test_photos(tmp_path):
    def over_grpc(data):
        image = v1.Image(data=data)
        return pictures.upright_size(image), pictures.decode(image)

    files, tags = {format: io.BytesIO() for format in ("JPEG", "PNG")}, Image.Exif()
    tags[274] = 6
    for format, file in files.items():
        Image.new("RGB", (40, 30), "red").save(file, format, exif=tags)
    for read in (from_file(read_image, tmp_path / "photo"), over_grpc):
        fuzz(read, [file.getvalue() for file in files.values()], overwritten)
