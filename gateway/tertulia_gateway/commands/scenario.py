"""tertulia scenario"""

import csv
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from grpc import StatusCode

from tertulia.mesh.events import instant
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.study import figures
from tertulia_gateway.study.emissor.importing import add_scenario
from tertulia_gateway.study.emissor.reading import Folder
from tertulia_gateway.study.emissor.writing import write_scenario
from tertulia_gateway.study.recordings import Recording
from tertulia_gateway.study.replay import replay as replay_recording

app = new_app("List, import, export and replay recorded conversations.")
Research = Annotated[
    bool, typer.Option("--research", help="Only the people who agreed to be shared for research.")
]


@app.command("list")
@with_site
async def list_scenarios(site: Site) -> None:
    """List the recorded conversations, oldest first."""
    for scenario in await _scenarios(site):
        start, place = instant(scenario.ruler.start), scenario.context.place
        row = {"id": scenario.id, "start": start.isoformat(), "place": place}
        site.print(row, f"{scenario.id}  {start:%Y-%m-%d %H:%M} UTC  {place}")


@app.command("import")
@with_site
async def import_scenario(site: Site, folder: Path) -> None:
    """Add an EMISSOR folder: all of it, or nothing."""
    imported = Folder(folder).read()
    people, recorder = await site.service(v1.PeopleService), await site.service(v1.RecordingService)
    await add_scenario(imported, people, recorder, await site.service(v1.KnowledgeService))
    row = {"id": imported.scenario.id, "signals": len(imported.events) - 1}
    missing = f", {imported.missing} of them without their file" if imported.missing else ""
    text = f"Imported {row['id']}: {row['signals']} signals{missing}."
    site.print(row | {"missing_media": imported.missing}, text)


@app.command()
@with_site
async def export(site: Site, id: str, folder: Path, research: Research = False) -> None:
    """Write a conversation as the EMISSOR folder FOLDER/ID."""
    recording = await _recording(site, id, research)
    if research and not recording.turns():
        raise Fault(StatusCode.FAILED_PRECONDITION, "no turn in it may be shared for research")
    written = await write_scenario(recording, folder)
    site.print({"id": id, "folder": str(written)}, f"Wrote {written}.")


@app.command()
@with_site
async def turns(
    site: Site,
    ids: Annotated[list[str] | None, typer.Argument(help="Default: all conversations.")] = None,
    research: Research = False,
) -> None:
    """Print the turns as CSV: speaker, times, latency, outcome, emotion and words."""
    ids = ids or [scenario.id for scenario in await _scenarios(site)]
    rows = [row for id in ids for row in figures.turn_rows(await _recording(site, id, research))]
    if site.json:
        for row in rows:
            site.print(row, "")
        return
    if not sys.stdout.isatty():
        sys.stdout.write("\ufeff")  # or Excel would not read it as UTF-8
    table = csv.writer(sys.stdout, quoting=csv.QUOTE_NONNUMERIC)
    table.writerow(figures.COLUMNS.split())
    table.writerows(map(figures.as_text, row.values()) for row in rows)


@app.command()
@with_site
async def replay(site: Site, id: str) -> None:
    """Run a conversation again, under --config, and show what changed in each turn."""
    if site.connect:
        raise invalid("a replay copies the site, so it runs where the data folder is")
    async for row in replay_recording(await _recording(site, id, False), site.settings()):
        site.print(row, _difference(row))


async def _scenarios(site: Site) -> list[v1.Scenario]:
    recorder = await site.service(v1.RecordingService)
    return [each.scenario async for each in recorder.list_scenarios(v1.ListScenariosRequest())]


async def _recording(site: Site, conversation_id: str, research: bool) -> Recording:
    recording = await Recording.read(await site.service(v1.RecordingService), conversation_id)
    if not research:
        return recording
    pages = (await site.service(v1.PeopleService)).list_people(v1.ListPeopleRequest())
    people = [person async for page in pages for person in page.people]
    agreed = {person.id for person in people if person.research_consent == v1.CONSENT_GIVEN}
    return recording.for_research(agreed, recording.secret_turns())


def _difference(row: dict[str, Any]) -> str:
    before, after = row["before"], row["after"]
    lines = [f"{row['person']}: {before['heard'] or before['program']}"]
    for name in row["changed"]:
        lines += [f"  - {name}: {before[name]}", f"  + {name}: {after[name]}"]
    return "\n".join(lines if row["changed"] else [*lines, "    no change"])
