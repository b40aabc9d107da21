"""Adds a scenario that has been read to a site."""

from collections.abc import AsyncIterator

from pyoxigraph import Quad, RdfFormat, serialize

from tertulia.knowledge.rdf.reading import read_quads
from tertulia.mesh.reading import read_text
from tertulia_client import v1
from tertulia_gateway.study.emissor.reading import MAX_FILE_BYTES, Imported

PART_BYTES = 1024 * 1024


async def add_scenario(
    imported: Imported,
    people: v1.PeopleService,
    recorder: v1.RecordingService,
    knowledge: v1.KnowledgeService,
) -> None:
    """The events are tried first, so that the claims are not added without them."""
    graph = _graph(imported)
    known = {
        name: (await people.find_speaker(v1.FindSpeakerRequest(name=name))).person
        for name in imported.names
    }
    for event in imported.events:
        if name := event.turn.speaker.name:
            event.turn.speaker.person_id = known[name].id
            event.person_ids.append(known[name].id)
        elif not event.HasField("scenario"):  # any of them may be in a picture, or in a reply
            event.person_ids.extend({person.id for person in known.values()})

    async def events(dry_run: bool) -> AsyncIterator[v1.ImportEventsRequest]:
        yield v1.ImportEventsRequest(people=known.values(), dry_run=dry_run)
        for event in imported.events:
            yield v1.ImportEventsRequest(event=event)
            for part in _parts(
                imported.media[event.id].read_bytes() if event.id in imported.media else b""
            ):
                yield v1.ImportEventsRequest(media=part)

    async def claims() -> AsyncIterator[v1.ImportGraphRequest]:
        for part in _parts(graph):
            yield v1.ImportGraphRequest(name="rdf/", data=part)

    if graph:
        await recorder.import_events(events(dry_run=True))
        await knowledge.import_graph(claims())
    await recorder.import_events(events(dry_run=False))


def _graph(imported: Imported) -> bytes:
    quads: dict[Quad, None] = {}
    for path in imported.graphs:
        text = read_text(path, MAX_FILE_BYTES)
        quads |= dict.fromkeys(read_quads(text, path, RdfFormat.TRIG, lenient=True))
    return serialize(quads, format=RdfFormat.TRIG) or b""


def _parts(data: bytes) -> list[bytes]:
    return [data[start : start + PART_BYTES] for start in range(0, len(data), PART_BYTES)]
