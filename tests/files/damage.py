"""Damages a sound file at random, in the ways that reach deep into its reader."""

import json
import re

TOKEN = re.compile(rb"\w+|\s+|.", re.DOTALL)
AWKWARD = [
    *(each.encode() for each in ["", " ", "\n", "\r", "\0", "²", "İ", "\u2028", "\\", '"', "'"]),
    *b"0 -1 366 1e999 nan 99999999999999999999 00010101 99991231 20270230T250000".split(),
    *b"( ) [ ] { } < > , ; : = ^ # % / .. \\ud800 \xff \xff\xff\xff\x7f \0\0\0\0".split(),
]
VALUES = [None, True, 0, -1, 2**31, 2**63, 10**400, 1e300, 0.5, [], {}, [[]], [None], {"a": {}}]
VALUES += ["", " ", "\0", "\ud800", "²", "-", "?", "../a", "a#1", "a b", "0001-01-01", "a" * 5000]


def damaged(data, random):
    tokens = TOKEN.findall(data)
    for _ in range(random.randint(1, 3)):
        at, other = random.randrange(len(tokens) or 1), random.randrange(len(tokens) or 1)
        run = slice(at, at + random.choice([1, 1, 2, 8]))
        match random.randrange(9):
            case 0:
                del tokens[at:]
            case 1:
                del tokens[run]
            case 2:
                tokens[other:other] = tokens[run]
            case 3 | 4:
                tokens[at : at + 1] = tokens[other : other + 1]
            case 5:
                tokens[at:at] = [random.choice(AWKWARD)]
            case _:
                tokens[at : at + 1] = [random.choice(AWKWARD)]
    return b"".join(tokens)


def overwritten(data, random):
    """Binary files keep their layout, and most of the harm is done to the header."""
    data = bytearray(data)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(min(len(data), random.choice([48, 200, len(data)])))
        data[at] = random.choice([0, 1, 127, 255, random.randrange(256)])
    return bytes(data[: random.choice([None, None, None, random.randrange(len(data))])])


def altered(data, random):
    """Still JSON, with other values in a few places."""
    root, places = json.loads(data), []

    def collect(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            places.append((holder, key))
            if isinstance(holder[key], dict | list):
                collect(holder[key])

    collect(root)
    values = VALUES + [json.loads(json.dumps(holder[key])) for holder, key in places[::3]]
    for holder, key in random.sample(places, random.randint(1, 2)):
        holder[key] = json.loads(json.dumps(random.choice(values)))
    return json.dumps(root).encode()
