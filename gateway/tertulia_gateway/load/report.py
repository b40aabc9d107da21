"""The figures of a load test, and its page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

import numpy as np

from tertulia_client import v1
from tertulia_gateway.load.plan import Turn

SLOWEST = 5
STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
:root { color-scheme: light dark }
table { border-collapse: collapse; width: 100% }
th, td { padding: .15rem .6rem; text-align: right; border-bottom: 1px solid #8884 }
th:first-child, td:first-child { text-align: left; white-space: pre }
.trace td:last-child { width: 55% }
.trace div { height: .8rem; min-width: 2px; background: #2a78c2 }
.trace .abandoned { background: #999 }
circle { fill: #2a78c2 } circle.failed { fill: #d33 } line { stroke: #8886 }
text { fill: currentColor; font-size: 12px }
"""


Traces = Mapping[str, Sequence[v1.TraceSpan]]


def percentiles(values: Sequence[float]) -> list[float | None]:
    """p50, p90 and p99."""
    return [round(float(np.percentile(values, p)), 1) if values else None for p in (50, 90, 99)]


def summary(turns: Sequence[Turn]) -> dict[str, Any]:
    latencies = [turn.latency_ms for turn in turns if turn.latency_ms is not None]
    failed = sum(bool(turn.failure) for turn in turns)
    figures = dict(zip(("p50_ms", "p90_ms", "p99_ms"), percentiles(latencies), strict=True))
    cut_in = len(turns) - failed - len(latencies)
    return {"turns": len(turns), "failed": failed, **figures, "cut_in": cut_in}


def failures(turns: Sequence[Turn]) -> list[tuple[str, int]]:
    return Counter(turn.failure for turn in turns if turn.failure).most_common()


def stages(traces: Traces) -> list[list[Any]]:
    """For each kind of span: how many a turn, how many were abandoned, and the rest's times."""
    by_name: defaultdict[str, list[v1.TraceSpan]] = defaultdict(list)
    for spans in traces.values():
        for span in spans:
            by_name[span.name].append(span)
    return [
        [
            name,
            round(len(spans) / len(traces), 1),
            round(sum(span.abandoned for span in spans) / len(traces), 1),
            *percentiles([(span.end - span.start) / 1e6 for span in spans if not span.abandoned]),
        ]
        for name, spans in by_name.items()
    ]


def page(title: str, turns: Sequence[Turn], traces: Traces) -> str:
    traced = [turn for turn in turns if turn.trace_id in traces and turn.latency_ms is not None]
    times = ["p50 ms", "p90 ms", "p99 ms"]
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8">',
        f"<title>Tertulia under load</title><style>{STYLE}</style>",
        f"<h1>Tertulia under load</h1><p>{escape(title)}</p>",
        "<h2>From the end of speech to the first audio of the reply</h2>",
        _table(["Turns", "Failed", *times, "Cut in"], [summary(turns).values()]),
        _chart(turns),
        _table(["Failure", "Turns"], failures(turns)) if failures(turns) else "",
        f"<h2>Stages</h2><p>From the traces of {len(traces)} turns. Times include queueing.",
        "A guess is all the work from a pause until the reply can start.",
        "Synthesis is paced by playback, and only its first audio is waited for.</p>",
        _table(["Span", "A turn", "Abandoned", *times], stages(traces)),
        "<h2>The slowest traces</h2><p>Grey work was abandoned.</p>",
    ]
    for turn in sorted(traced, key=lambda turn: -(turn.latency_ms or 0))[:SLOWEST]:
        heading = f"{turn.latency_ms:.0f} ms: {turn.remark.name}, trace {turn.trace_id}"
        parts += [f"<h3>{escape(heading)}</h3>", _waterfall(traces[turn.trace_id])]
    return "\n".join([*parts, "</html>\n"])


def _table(headings: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    def row(tag: str, cells: Iterable[Any]) -> str:
        texts = (escape("" if cell is None else str(cell)) for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{text}</{tag}>' for text in texts)}</tr>"

    return f"<table>{row('th', headings)}{''.join(row('td', cells) for cells in rows)}</table>"


def _chart(turns: Sequence[Turn]) -> str:
    """Each turn's latency against its time in the test. Failures lie along the top."""
    top = max(100, *(turn.latency_ms or 0 for turn in turns))
    length = max(1, *(turn.end for turn in turns))
    marks = [f'<text x="880" y="236" text-anchor="end">{length:.0f} s</text>']
    for share in (0, 0.5, 1):
        y = 220 - 200 * share
        marks.append(f'<line x1="70" x2="880" y1="{y}" y2="{y}"/>')
        marks.append(f'<text x="0" y="{y + 4}">{top * share:.0f} ms</text>')
    for turn in turns:
        x = 70 + 810 * turn.end / length
        if turn.failure:
            marks.append(f'<circle class="failed" cx="{x:.0f}" cy="6" r="3"/>')
        elif turn.latency_ms is not None:
            y = 220 - 200 * turn.latency_ms / top
            marks.append(f'<circle cx="{x:.0f}" cy="{y:.0f}" r="3"/>')
    label = 'role="img" aria-label="Latency over time"'
    return f'<p><svg viewBox="0 0 890 240" {label}>{"".join(marks)}</svg></p>'


def _waterfall(spans: Sequence[v1.TraceSpan]) -> str:
    first = min(span.start for span in spans)
    length = max(span.end - first for span in spans) or 1
    rows = [
        f"<tr><td>{escape(span.name)}</td><td>{(span.end - span.start) / 1e6:.1f}&nbsp;ms</td>"
        f'<td><div class="{"abandoned" * span.abandoned}" style="margin-left:'
        f'{(span.start - first) / length:.2%};width:{(span.end - span.start) / length:.2%}">'
        "</div></td></tr>"
        for span in sorted(spans, key=lambda span: span.start)
    ]
    return f'<table class="trace">{"".join(rows)}</table>'
