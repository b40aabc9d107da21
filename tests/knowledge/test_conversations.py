"""Tell, then ask: conversations.txt, from the words on."""

import re
from contextlib import closing
from pathlib import Path

from tertulia.mesh.config import Config
from tertulia.mesh.embedder import MiniLM
from tertulia.mesh.registry import Registry
from tertulia.parser.service import Parser
from tertulia_client import v1
from tests.knowledge.talking import Site

SCRIPTS = Path(__file__).with_name("conversations.txt").read_text("utf-8").split("\n\n")[1:]
# The parser is learned, so each new set of its weights may misread a few.
MAY_FAIL = 6


def play(site, parser, script):
    """The conversation as it went if it went wrong, and else nothing."""
    day, context, transcript = 1, [], []
    for line in script.strip().splitlines():
        mark, _, rest = line.partition(" ")
        if mark == "--":
            site.meet(day := day + 1)
            context = []
        elif mark in ("=", "!"):
            if bool(re.search(rest, context[-1].reply, re.IGNORECASE)) != (mark == "="):
                return "\n".join([*transcript, f"but: {line}"])
        else:
            speaker = mark.strip("?:")
            parse = parser.understand(v1.ParseRequest(text=rest, speaker=speaker, context=context))
            reply = site.conversation.run(parse.program, speaker, text=rest)
            context.append(v1.Exchange(text=rest, program=parse.program, reply=reply.text))
            transcript.append(f"{line}\n    {parse.program}\n    {reply.text}")
    return None


def test_conversations(registry, tmp_path, minilm):
    parser, failures = Parser(registry), []
    for number, script in enumerate(SCRIPTS):
        with closing(Registry(Config(tmp_path / str(number), registry.config.tables))) as own:
            own.provide(MiniLM, lambda _: minilm)
            failures += filter(None, [play(Site(own), parser, script)])
    assert len(SCRIPTS) - MAY_FAIL >= 100
    assert len(failures) <= MAY_FAIL, "\n\n".join(failures)
