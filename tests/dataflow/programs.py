"""Random programs that type-check, made from the library's own signatures."""

import json

from tertulia.dataflow.lispress import Type
from tertulia.dataflow.types import fits, substitute
from tests.domains.scripts import expand

NAMES = ["Megan", "Bob Stone", "Zoë", "my sister", "", "Utrecht", "Blue Heron"]
TITLES = ["lunch", "Sprint 42 review", "dentist", "R2D2's party", "{x} %s"]
NUMBERS = [0, 1, 1, 2, 2, 3, 5, 7, 9, 11, 12, 15, 30, 31, 60, 2027]
REQUESTS = [
    "(create EVENT)",
    "(find EVENT)",
    "(free EVENT)",
    "(change it EVENT)",
    "(revise EVENT)",
    "(delete (the EVENT))",
    "(find (during (ThisWeek)))",
    "(pick 2L)",
    "(Execute (ConfirmAndReturnAction))",
]
GENERAL = ["Event", "Date", "Time", "DateTime", "Recipient", "Place", "Long", "Duration", "String"]


class Programs:
    def __init__(self, library, chance):
        self._functions = [
            function
            for _, function in sorted(library.functions.items())
            if function.call.__module__.startswith(("tertulia.dataflow", "tertulia.domains"))
        ]
        self._chance = chance

    def any(self):
        while True:
            if call := self._call(self._chance.choice(self._functions), {}, 4):
                return f"(Yield {call})"

    def request(self):
        """The shapes that people use most, which `any` would seldom come upon."""
        shape = self._chance.choice(REQUESTS)
        while not (event := self._of(Type("Constraint", (Type("Event"),)), 3)):
            pass
        return expand(f"(Yield {shape})").replace("EVENT", event)

    def _of(self, kind, depth):
        pick = self._chance.choice
        match kind.name:
            case "String":
                return json.dumps(pick(NAMES + TITLES))
            case "Long":
                return f"{pick(NUMBERS)}L"
            case "Number":
                return str(pick(NUMBERS) / pick([1, 1, 2, -1]))
            case "Boolean":
                return pick(["true", "false"])
            case "Dynamic":
                return self._of(Type(pick(GENERAL)), depth)
        fitting = []
        for function in self._functions if depth >= -3 else ():
            bound = {}
            open_ended = function.result.name in ("Dynamic", "'T", "'U")
            simple = depth > 0 or len(function.parameters) <= 1
            near = simple and not open_ended and fits(kind, function.result, bound)
            if near and fits(substitute(function.result, bound), kind):
                fitting.append((function, bound))
        if depth > 0 and self._chance.random() < 0.2:
            return f"(Execute (refer (extensionConstraint (^({kind}) AlwaysTrueConstraint))))"
        tries = self._chance.sample(fitting, min(3, len(fitting)))
        return next(filter(None, (self._call(*each, depth - 1) for each in tries)), None)

    def _call(self, function, bound, depth):
        for variable in function.variables:
            bound.setdefault(variable, Type(self._chance.choice(GENERAL)))
        args = []
        for parameter in function.parameters.values():
            args.append(self._of(substitute(parameter.type, bound), depth))
            if not args[-1]:
                return None
        types = " ".join(str(bound[variable]) for variable in function.variables)
        return f"({' '.join([f'^({types})'] * bool(types) + [function.name, *args])})"
