"""The whole product for tests: over real gRPC in this process, and on the command line."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import AsyncExitStack, contextmanager
from types import SimpleNamespace

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote
from tertulia_gateway.catalogue import PARTS
from tertulia_gateway.server import Server
from tertulia_gateway.settings import load_config

TERTULIA = [sys.executable, "-m", "tertulia_gateway"]


class Mesh:
    """A server on a free loopback port. Keywords are tables of its configuration."""

    def __init__(self, data, listen="127.0.0.1:0", parts=PARTS, **tables):
        self.data = data
        config = load_config(data)
        for name, table in tables.items():
            config.tables.setdefault(name, {}).update(table)
        self.server = Server(config, listen, parts)
        self.registry = self.server.registry
        self._stack = AsyncExitStack()

    async def __aenter__(self):
        await self._stack.enter_async_context(self.server)
        self.remote = await self._stack.enter_async_context(Remote(self.server.pairing))
        return self

    async def __aexit__(self, *error):
        await self.stop()

    async def stop(self):
        await self._stack.aclose()

    def service(self, protocol):
        return self.remote.service(protocol)

    def conversation(self, speaker="Ann", **options):
        """Typed, with a speaker who agreed beforehand, unless the options say otherwise."""
        options = {"output": v1.OUTPUT_TEXT, "consent_given": True, **options}
        return Conversation(self.remote, speaker, **options)

    async def events(self, conversation_id):
        request = v1.ReadEventsRequest(conversation_id=conversation_id)
        pages = self.service(v1.RecordingService).read_events(request)
        return [event async for page in pages for event in page.events]


def tertulia(*arguments, input=None):
    """Runs the command, and gives the finished process."""
    command = [*TERTULIA, *map(str, arguments)]
    return subprocess.run(command, input=input, capture_output=True, text=True, timeout=240)


def rows(*arguments, input=None):
    """Runs a command that must succeed with --json, and gives its rows."""
    done = tertulia(*arguments, "--json", input=input)
    assert done.returncode == 0, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def files_holding(folder, words):
    """The files below a folder in whose bytes these words occur, in any letter case."""
    needle = words.lower().encode()
    return [p for p in folder.rglob("*") if p.is_file() and needle in p.read_bytes().lower()]


@contextmanager
def serving(data, *arguments, **environment):
    """`tertulia serve` as a process. Its log can be read once it has stopped."""
    command = [*TERTULIA, "serve", "--json", "--listen", "127.0.0.1:0", "--data", data, *arguments]
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=log, env=os.environ | environment
        )
        server = SimpleNamespace(process=process)
        try:
            ready = process.stdout.readline()
            assert ready, log.seek(0) or log.read()
            server.address = json.loads(ready)["address"]
            server.console = json.loads(ready)["console"]
            server.pairing = Pairing(server.address, (data / "token").read_text())
            yield server
        finally:
            process.terminate()
            process.communicate(timeout=60)
            log.seek(0)
            server.log = log.read()
