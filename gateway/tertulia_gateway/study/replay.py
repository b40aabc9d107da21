"""Runs a recorded conversation again, in a scratch copy of the site as it was then."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from contextlib import closing
from pathlib import Path
from typing import Any

from tertulia.mesh.config import Config
from tertulia.mesh.events import instant
from tertulia.mesh.registry import Registry
from tertulia.store.database import FILE, Database
from tertulia.store.journal import Journal
from tertulia_client.rpc import Remote
from tertulia_gateway.player import Player
from tertulia_gateway.rows import claim_row
from tertulia_gateway.script import Start, Step
from tertulia_gateway.server import Server
from tertulia_gateway.study.backups import copy_database
from tertulia_gateway.study.recordings import RecordedTurn, Recording

COMPARED = ("heard", "program", "claims", "reply")


async def replay(recording: Recording, config: Config) -> AsyncIterator[dict[str, Any]]:
    """One row a turn: `before`, `after`, and the names of the fields that `changed`."""
    scenario, turns = recording.scenario, recording.turns()
    context = scenario.context
    start = Start(time=instant(scenario.ruler.start), zone=context.zone, place=context.place)
    with tempfile.TemporaryDirectory(prefix="tertulia-replay-") as name:
        folder = Path(name)
        await asyncio.to_thread(_as_it_was, config.data, folder, scenario.id)
        spoken = any(event.signal.HasField("audio") for event in recording.events)
        async with (
            Server(_isolated(config, folder), "127.0.0.1:0") as server,
            Remote(server.pairing) as remote,
            Player(remote, spoken=spoken, consent_given=True) as player,
        ):
            await player.play(Step(start=start))
            for event in recording.events:
                recorded, seen = turns.get(event.id), event.signal.HasField("image")
                if seen and (image := await _file(recording, event.id, folder)):
                    await player.play(Step(image=image))
                elif recorded and (step := await _step(recording, recorded, folder)):
                    yield _compared(recorded, await player.play(step))


async def _step(recording: Recording, recorded: RecordedTurn, folder: Path) -> Step | None:
    if recorded.released_others:  # consent is on record, so the question will not come again
        return None
    turn = recorded.turn
    speaker, text = turn.speaker.person_id, turn.signal.text.strip()
    if turn.audio_signal_id and (audio := await _file(recording, turn.audio_signal_id, folder)):
        return Step(speaker=speaker, audio=audio)
    if text:
        return Step.model_construct(speaker=speaker, text=text)
    return Step(speaker=speaker, program=turn.program) if turn.program else None


async def _file(recording: Recording, signal_id: str, folder: Path) -> Path | None:
    path = folder / "replayed"
    return path if path.write_bytes(await recording.media(signal_id)) else None


def _compared(recorded: RecordedTurn, row: dict[str, Any]) -> dict[str, Any]:
    turn, said = recorded.turn, recorded.utterance
    before: dict[str, Any] = {
        "heard": turn.signal.text or None,
        "program": turn.program or None,
        "claims": [claim_row(claim) for claim in recorded.claims],
        "reply": said.signal.text or None,
    }
    after = {name: row[name] for name in COMPARED}
    changed = [name for name in COMPARED if before[name] != after[name]]
    old, new = said.signal.text, after["reply"] or ""
    if (said.interrupted and new.startswith(old)) or (recorded.held and new and old.endswith(new)):
        changed = [name for name in changed if name != "reply"]
    return {"person": turn.speaker.name, "changed": changed, "before": before, "after": after}


def _as_it_was(data: Path, folder: Path, conversation_id: str) -> None:
    """Without this conversation and those after it, what they booked, and any CalDAV account."""
    copy_database(data, folder / FILE)
    with closing(Registry(Config(folder, {}))) as registry:
        journal = registry.get(Journal)
        first, _ = next(journal.read(conversation_id=conversation_id))
        with registry.get(Database).transaction() as sql:
            since = "SELECT id FROM events WHERE position >= ?"
            tables = {name for (name,) in sql.execute("SELECT name FROM sqlite_master")}
            if "calendar_entries" in tables:
                sql.execute(f"DELETE FROM calendar_entries WHERE turn_id IN ({since})", [first])
            if "caldav_accounts" in tables:
                sql.execute("DELETE FROM caldav_accounts")
            journal.delete([event_id for (event_id,) in sql.execute(since, [first])])


def _isolated(config: Config, folder: Path) -> Config:
    """Nothing that a replay does may reach the real site's store, bus or SPARQL server."""
    tables = {n: t for n, t in config.tables.items() if n not in ("bus", "retention", "server")}
    stateless = ("recognition", "synthesis", "parser", "vision", "speaker")
    tables["services"] = {n: at for n, at in tables.get("services", {}).items() if n in stateless}
    tables["knowledge"] = {n: v for n, v in tables.get("knowledge", {}).items() if n != "server"}
    if (config.data / "token").exists():  # for services that are reached by a bare address
        (folder / "token").write_bytes((config.data / "token").read_bytes())
    return Config(folder, tables, config.origin)
