"""Turns as the rows of a spreadsheet."""

from collections.abc import Iterator
from zoneinfo import ZoneInfo

from tertulia.mesh.events import instant
from tertulia_client import v1
from tertulia_gateway.rows import enum_name
from tertulia_gateway.study.recordings import Recording

COLUMNS = "conversation turn speaker start end latency_ms outcome emotion text reply interrupted"


def turn_rows(recording: Recording) -> Iterator[dict[str, object]]:
    zone = ZoneInfo(recording.scenario.context.zone or "UTC")
    for turn_id, recorded in recording.turns().items():
        turn, said = recorded.turn, recorded.utterance
        times = turn.signal.time.start, turn.signal.time.end
        values = [
            *(recording.scenario.id, turn_id, turn.speaker.name),
            *(instant(each).astimezone(zone).isoformat(timespec="milliseconds") for each in times),
            round(said.latency_ms, 1) if said.latency_ms and not recorded.held else None,
            enum_name(v1.Outcome, said.outcome),
            enum_name(v1.Emotion, turn.emotion),
            *(turn.signal.text or turn.program, said.signal.text, said.interrupted),
        ]
        yield dict(zip(COLUMNS.split(), values, strict=True))


def as_text(cell: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    formula = isinstance(cell, str) and cell.lstrip().startswith(tuple("=+-@＝＋－＠"))
    return f"'{cell}" if formula else cell
