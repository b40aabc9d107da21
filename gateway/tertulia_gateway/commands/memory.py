"""tertulia memory"""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer
from pydantic import BaseModel
from pyoxigraph import RdfFormat, parse

from tertulia.mesh.events import instant
from tertulia.mesh.reading import MIB, decode
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.commands.upload import upload
from tertulia_gateway.json_lines import read_lines

app = new_app("Query, search, import, export and rebuild what the agent remembers.")

TABLE, TRIPLES = "application/sparql-results+json", "application/n-triples"
FORMATS = {
    "trig": v1.GRAPH_FORMAT_UNSPECIFIED,
    "json-ld": v1.GRAPH_FORMAT_JSON_LD,
    "capsules": v1.GRAPH_FORMAT_CAPSULES,
}
SUFFIXES = {".json": "capsules", ".jsonl": "capsules", ".ndjson": "capsules", ".jsonld": "json-ld"}


class Cue(BaseModel, str_max_length=100_000):
    text: str


@app.command()
@with_site
async def query(
    site: Site, sparql: Annotated[str, typer.Argument(help="Or - to read it.")]
) -> None:
    """Run a read-only SPARQL query on the union of all graphs. Leolani's prefixes are known."""
    text = sys.stdin.buffer.read(MIB) if sparql == "-" else sparql.encode(errors="replace")
    request = v1.QueryRequest(query=decode(text, "the query"), accept=[TABLE, TRIPLES])
    parts = [part async for part in (await site.service(v1.KnowledgeService)).query(request)]
    document = b"".join(part.data for part in parts)
    if parts[0].media_type == TRIPLES:
        ends = ("subject", "predicate", "object")
        triples = parse(document, RdfFormat.N_TRIPLES)
        rows = [{end: getattr(getattr(t, end), "value", "") for end in ends} for t in triples]
    elif "boolean" in (result := json.loads(document)):
        rows = [{"boolean": result["boolean"]}]
    else:
        names = result["head"]["vars"]
        found = result["results"]["bindings"]
        rows = [{name: row.get(name, {}).get("value") for name in names} for row in found]
    for row in rows:
        site.print(row, "\t".join("" if value is None else str(value) for value in row.values()))


@app.command()
@with_site
async def recall(site: Site, text: Annotated[str, typer.Argument()] = "", limit: int = 10) -> None:
    """Find stored turns: for TEXT, or for each {"text": ...} line of standard input."""
    knowledge = await site.service(v1.KnowledgeService)
    cues = [(0, Cue(text=text))] if text else read_lines(sys.stdin.buffer, "standard input", Cue)
    for line, cue in cues:
        try:
            found = await knowledge.recall(
                v1.RecallRequest(text=cue.text, limit=min(max(1, limit), 100))
            )
        except Fault as fault:
            raise Fault(
                fault.code, f"standard input:{line}: {fault}" if line else str(fault)
            ) from None
        turns = [
            {"speaker": turn.speaker, "text": turn.text, "time": instant(turn.time).isoformat()}
            for turn in found.turns
        ]
        shown = [f"{turn['time'][:10]}  {turn['speaker']}: {turn['text']}" for turn in turns]
        site.print({"turns": turns}, "\n".join(shown) or "Nothing is stored.")


@app.command("import")
@with_site
async def import_files(
    site: Site,
    files: list[Path],
    format: Annotated[
        Literal["trig", "json-ld", "capsules"] | None,
        typer.Option(
            help="Default: capsules for .json and .jsonl, json-ld for .jsonld, else trig."
        ),
    ] = None,
) -> None:
    """Add Leolani's capsules, or a graph. Whatever was imported before is skipped."""
    knowledge = await site.service(v1.KnowledgeService)
    for path in files:
        with path.open("rb") as file:
            kind = FORMATS[format or SUFFIXES.get(path.suffix.lower(), "trig")]
            parts = upload(file, v1.ImportGraphRequest, name_field="name", format=kind)
            done = await knowledge.import_graph(parts)
        row = {"file": str(path), "added": done.added, "known": done.known}
        site.print(row, f"{path}: {done.added} mentions added, {done.known} already known")


@app.command()
@with_site
async def export(site: Site, format: Literal["trig", "json-ld"] = "trig") -> None:
    """Print the whole graph, private claims included. With --json it is one line of JSON-LD."""
    request = v1.ExportGraphRequest(format=FORMATS["json-ld" if site.json else format])
    async for part in (await site.service(v1.KnowledgeService)).export_graph(request):
        sys.stdout.buffer.write(part.data)
    sys.stdout.buffer.write(b"\n")


@app.command()
@with_site
async def rebuild(site: Site) -> None:
    """Derive the graph and the indexes from the journal afresh."""
    done = await (await site.service(v1.KnowledgeService)).rebuild(v1.RebuildRequest())
    row = {"claims": done.claims, "turns": done.turns}
    site.print(row, f"Rebuilt from {done.claims} claims and {done.turns} turns.")
