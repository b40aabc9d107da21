"""tertulia parse"""

import sys
import time

from pydantic import BaseModel

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.commands.site import Site, new_app, with_site
from tertulia_gateway.json_lines import read_lines
from tertulia_gateway.rows import claim_row, enum_name

app = new_app()


class Exchange(BaseModel, str_max_length=100_000):
    text: str | None = None
    program: str | None = None
    reply: str | None = None


class Line(BaseModel, str_max_length=100_000):
    text: str
    speaker: str | None = None
    context: list[Exchange] | None = None


@app.command()
@with_site
async def parse(site: Site) -> None:
    """Read {text, speaker?, context?: [{text, program, reply}]} lines, and print their programs."""
    parser = await site.service(v1.ParsingService)
    await parser.parse(v1.ParseRequest(text="Hello"))  # loading is no part of a turn's time
    for number, line in read_lines(sys.stdin.buffer, "standard input", Line):
        request = v1.ParseRequest(**line.model_dump())
        started = time.perf_counter()
        try:
            parsed = await parser.parse(request)
        except Fault as fault:
            raise Fault(fault.code, f"standard input:{number}: {fault}") from None
        row = {
            "program": parsed.program,
            "confidence": round(parsed.confidence, 4),
            "claims": [claim_row(claim) for claim in parsed.claims],
            "emotion": enum_name(v1.Emotion, parsed.emotion) or "neutral",
            "ms": round(1000 * (time.perf_counter() - started), 2),
        }
        site.print(row, f"{parsed.confidence:.2f}  {parsed.program}")
