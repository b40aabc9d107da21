"""Finds the names, numbers and times in a reply that its turn's graph does not hold.

It reads the stored graph, and shares no code with the rules that word replies.
"""

import calendar
import re
from datetime import date, datetime, time, timedelta

from tertulia.dataflow.extension import load
from tertulia.dataflow.graph import Node
from tertulia.dataflow.problems import Problem

CLOCK = re.compile(r"\b(\d{1,2})(?::(\d\d))? ?([AP]M)\b|\b(\d{1,2}):(\d\d)\b")
NUMBER = re.compile(r"\d+(?:\.\d+)?")
NAME = re.compile(r"(?<![.?!:] )(?<!^)\b[A-Z]\w+")
HOLIDAY = re.compile(r"([A-Z][\w']+ ){1,3}(Day|Eve)")
# Units and credits, which are not facts about the world.
PLAIN = {"am", "pm", "celsius", "fahrenheit", "uv", "teams", "openstreetmap", "open", "meteo"}


class Grounds:
    """Follows one conversation."""

    def __init__(self):
        self._nodes = {}

    def strays(self, extension, now):
        exchange = load(extension, self._nodes)
        assert exchange.reply == extension.reply, "the graph could not be loaded"
        self._words, self._numbers, self._clocks, self._seen = {*PLAIN}, set(), set(), {}
        self._add_all([exchange.root, exchange.offers, extension.speaker.name, now])
        reply, strays = extension.reply, []
        for found in CLOCK.finditer(reply):
            hour, minute = int(found[1] or found[4]) % 12, int(found[2] or found[5] or 0)
            hours = {"AM": [hour], "PM": [hour + 12], None: [hour, hour + 12]}[found[3]]
            if (
                not any((each, minute) in self._clocks for each in hours)
                and found[0].lower() not in self._words
            ):
                strays.append(found[0])
        rest = CLOCK.sub("", HOLIDAY.sub("it", reply) if "holiday" in self._words else reply)
        strays += [n for n in NUMBER.findall(rest) if float(n) not in self._numbers]
        return strays + [name for name in NAME.findall(rest) if name.lower() not in self._words]

    def _add_all(self, values):
        for value in values:
            self._add(value)

    def _add(self, value):
        if id(value) in self._seen:
            return
        self._seen[id(value)] = value
        match value:
            case Node():
                self._add_all([*value.args.values(), value.result, value.value, value.problem])
                self._words.update(
                    re.findall("[a-z]+", re.sub("(?=[A-Z])", " ", value.function).lower())
                )
            case Problem():
                self._add_all([part for name, part in vars(value).items() if name != "wordings"])
            case str():
                self._words.update(re.findall(r"\w+", value.lower()))
                self._words.update(found[0].lower() for found in CLOCK.finditer(value))
                self._numbers.update(
                    map(float, [*NUMBER.findall(value), *re.findall(r"\d+", value)])
                )
            case int() | float():
                self._numbers.update(abs(round(value, digits)) for digits in (0, 1, 2))
                self._add(getattr(value, "name", None))
            case datetime():
                self._add_all([value.date(), value.time()])
                self._add((value - timedelta(seconds=1)).date())  # an end is exclusive
            case date():
                self._numbers.update([value.day, value.year])
                self._add_all(
                    [calendar.day_name[value.weekday()], calendar.month_name[value.month]]
                )
            case time():
                self._clocks.add((value.hour, value.minute))
                self._numbers.add(value.hour % 12 or 12)
            case timedelta():
                hours, minutes = divmod(abs(value) // timedelta(minutes=1), 60)
                self._numbers.update([hours, minutes, hours * 60 + minutes, *divmod(hours, 24)])
            case list() | tuple() | frozenset():
                self._numbers.add(len(value))
                self._add_all(value)
            case _:
                fields = {
                    name: getattr(value, name)
                    for name in getattr(value, "__dataclass_fields__", ())
                }
                self._add_all([*fields.values(), *divmod(fields.get("months", 0), 12)])
                if isinstance(fields.get("start"), datetime) and isinstance(
                    fields.get("end"), datetime
                ):
                    self._add(fields["end"] - fields["start"])
