"""Adds a file to the journal."""

from pyoxigraph import RdfFormat

from tertulia.knowledge.imports.capsules import read_capsules
from tertulia.knowledge.imports.events import Importer
from tertulia.knowledge.imports.graphs import GraphReader
from tertulia.knowledge.memory import Memory
from tertulia.mesh.reading import cause, decode
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia_client import v1
from tertulia_client.rpc import invalid

FORMATS = {v1.GRAPH_FORMAT_UNSPECIFIED: RdfFormat.TRIG, v1.GRAPH_FORMAT_JSON_LD: RdfFormat.JSON_LD}
CHUNK = 200  # events a transaction, so that people can go on talking


def import_file(
    registry: Registry, name: str, format: v1.GraphFormat, data: bytes
) -> v1.ImportGraphResponse:
    """The whole file is read before any of it is stored. After a crash, import it again."""
    memory, journal = registry.get(Memory), registry.get(Journal)
    importer = Importer(memory.view())
    if not (text := decode(data, name)).strip():
        raise invalid(f"{name}: the file is empty")
    try:
        if format in FORMATS:
            GraphReader(text, name, FORMATS[format], importer).read()
        else:
            read_capsules(text, name, importer)
    except (ValueError, OverflowError, OSError) as error:  # a time or an IRI in a graph
        raise invalid(f"{name}: {cause(error)}") from None
    events = sorted(importer.events.values(), key=lambda event: event.time.ToNanoseconds())
    counts = v1.ImportGraphResponse()
    for start in range(0, len(events), CHUNK):
        with registry.get(Database).transaction():
            for event in events[start : start + CHUNK]:
                # An export of this very site holds what its conversations have left already.
                is_own = journal.has(event.conversation_id)
                is_new = not is_own and journal.append(event)
                counts.added += is_new and event.HasField("assertion")
                counts.known += not is_new and event.HasField("assertion")
    return counts
