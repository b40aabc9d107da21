"""Parses users' RDF. Oxigraph recurses without a limit, so one deep file could end the process."""

import json
import re
from typing import Any

from pyoxigraph import Quad, RdfFormat, parse

from tertulia.mesh.reading import MIB, cause
from tertulia_client.rpc import invalid

MAX_DEPTH = 64
MAX_KEYS = 1_000  # of a JSON object: each term of a context may be defined by the next
MAX_GROWTH = 200  # when prefixes are written out
# Triple terms nest only in the last place, so their ends stand in a row.
ENDS_OF_TERMS = re.compile(r"\)>>(?:\)>>|\s|#[^\r\n]*+)*+")


def read_quads(text: str, name: object, format: RdfFormat, lenient: bool = False) -> list[Quad]:
    """Each once, in the file's order."""
    quads: dict[Quad, None] = {}
    room = MAX_GROWTH * len(text)
    try:
        if format == RdfFormat.JSON_LD:
            _check_json(text)
        elif any(ends[0].count(")>>") > MAX_DEPTH for ends in ENDS_OF_TERMS.finditer(text)):
            raise RecursionError
        for quad in parse(text, format, lenient=lenient):
            quads[quad] = None
            if (room := room - len(str(quad))) < -MIB:
                raise ValueError(f"written out, it is over {MAX_GROWTH} times as large")
    except SyntaxError as error:
        raise invalid(f"{name}:{error.lineno or 1}: {error.msg:.200}") from None
    except json.JSONDecodeError as error:
        raise invalid(f"{name}:{error.lineno}: {cause(error)}") from None
    except (RecursionError, ValueError) as error:
        raise invalid(f"{name}: {cause(error)}") from None
    return list(quads)


def _check_json(text: str) -> None:
    def containers(pairs: list[tuple[str, Any]]) -> list[Any]:
        if len(pairs) > MAX_KEYS:
            raise ValueError(f"an object has at most {MAX_KEYS:,} keys")
        return [value for _, value in pairs if isinstance(value, list)]

    level = [json.loads(text, object_pairs_hook=containers)]
    for _ in range(MAX_DEPTH + 1):
        level = [inner for outer in level if isinstance(outer, list) for inner in outer]
    if level:
        raise RecursionError
