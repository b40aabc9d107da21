"""A file as nested components whose lines know their numbers.

icalendar's own tree has no line numbers, passes over broken values in events, and keeps each
file's zones for the life of the process. So only its reading of single lines is used.
"""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from icalendar.parser import Contentline, unescape_backslash

from tertulia.domains.contacts.files import Unreadable, decode

HEAD = re.compile(r'(?:[^:"]++|"[^"]*+")++:')
FOLD_INSIDE_A_CHARACTER = re.compile(rb"(\r?\n[ \t])([\x80-\xbf]+)")
MAX_DEPTH = 8
MAX_HEAD_CHARACTERS = 100_000  # of a line's name and parameters
MAX_EVENTS = 100_000


class Line(NamedTuple):
    number: int
    name: str
    parameters: Mapping[str, str]
    value: str
    source: str


@dataclass
class Component:
    number: int
    name: str
    lines: dict[str, list[Line]] = field(default_factory=dict)
    children: list[Component] = field(default_factory=list)

    def line(self, name: str) -> Line | None:
        return self.lines[name][0] if name in self.lines else None

    def text(self, name: str) -> str:
        value = self.lines[name][0].value if name in self.lines else ""
        return str(unescape_backslash(value) if "\\" in value else value).strip()

    def source(self) -> Iterator[str]:
        yield f"BEGIN:{self.name}"
        yield from (line.source for lines in self.lines.values() for line in lines)
        yield from (line for child in self.children for line in child.source())
        yield f"END:{self.name}"


def calendars(data: bytes) -> list[Component]:
    root = Component(1, "")
    stack, events = [root], 0
    read_head = cache(_head)  # for this file only: heads hold people's names
    for number, source in _unfolded(decode(FOLD_INSIDE_A_CHARACTER.sub(rb"\2\1", data))):
        if len(stack) == 1 and source.strip().upper() != "BEGIN:VCALENDAR":
            raise Unreadable(number, "expected BEGIN:VCALENDAR")
        head = HEAD.match(source, 0, MAX_HEAD_CHARACTERS)
        try:
            name, parameters = read_head(head[0] if head else "")
        except ValueError:
            raise Unreadable(number, "expected NAME:value, or a space to continue a line") from None
        value = source[head.end() :] if head else ""
        if name == "BEGIN":
            if len(stack) > MAX_DEPTH or stack[-1].name == value.strip().upper():
                break
            if (events := events + (value.strip().upper() == "VEVENT")) > MAX_EVENTS:
                raise Unreadable(number, f"a file holds at most {MAX_EVENTS:,} events")
            stack[-1].children.append(Component(number, value.strip().upper()))
            stack.append(stack[-1].children[-1])
        elif name == "END":
            if stack[-1].name != value.strip().upper():
                break
            stack.pop()
        else:
            line = Line(number, name, parameters, value, source)
            stack[-1].lines.setdefault(name, []).append(line)
    if len(stack) > 1:
        raise Unreadable(stack[-1].number, f"BEGIN:{stack[-1].name[:40]} has no END")
    if not root.children:
        raise Unreadable(1, "the file is empty")
    return root.children


def _head(text: str) -> tuple[str, Mapping[str, str]]:
    if text[:-1].replace("-", "").isalnum():
        return text[:-1].upper(), {}
    name, parameters, _ = Contentline(text).parts()  # type: ignore[no-untyped-call]
    joined = {key: x if isinstance(x, str) else ",".join(x) for key, x in parameters.items()}
    return name.upper(), joined


def _unfolded(text: str) -> Iterator[tuple[int, str]]:
    begun = 0
    parts: list[str] = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        line = line.rstrip("\n")
        if parts and line.startswith((" ", "\t")):
            parts.append(line[1:])
        elif line.strip():
            if parts:
                yield begun, "".join(parts)
            begun, parts = number, [line]
    if parts:
        yield begun, "".join(parts)
