"""A site of several processes, with a cable on every link between them, for breaking."""

import asyncio
import json
import os
import resource
import sys
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import psutil

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault, Remote
from tests.cable import Cable
from tests.harness import TERTULIA
from tests.servers import Nats, dead_end

TIMER = Path(__file__).parents[1] / "examples/timer.py"
SERVERS = {
    "store": "store",
    "parser 1": "parser",
    "parser 2": "parser",
    "gateway 1": "gateway",
    "gateway 2": "gateway",
}


class ClusterSite:
    killable = (*SERVERS, "nats", "component")

    def __init__(self, data):
        self.data = data
        self.cables, self.processes, self._starting = {}, {}, {}

    async def __aenter__(self):
        async with AsyncExitStack() as stack:
            self._nowhere = stack.enter_context(dead_end())
            self._nats = stack.enter_context(Nats())
            for name in (*SERVERS, "nats"):
                self.cables[name] = await stack.enter_async_context(Cable(self._nowhere))
            self.cables["nats"].target = f"127.0.0.1:{self._nats.port}"
            stack.push_async_callback(self._stop)
            self._starting = {name: asyncio.create_task(self._serve(name)) for name in SERVERS}
            await asyncio.gather(*self._starting.values())
            self.store = Pairing(self.cables["store"].address, (self.data / "token").read_text())
            (self.data / "timer.json").write_text(self.gateways().to_json())
            self._starting["component"] = asyncio.create_task(self._attach())
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *error):
        await self._stack.aclose()

    def gateways(self, first=0):
        addresses = [self.cables[f"gateway {(first + n) % 2 + 1}"].address for n in range(2)]
        return replace(self.store, address=",".join(addresses))

    async def recovered(self):
        async with asyncio.timeout(120):
            await asyncio.gather(*self._starting.values())
            await self._timer_works()

    async def kill(self, name):
        """SIGKILL. It is started again in the background, so faults may overlap."""
        if name == "nats":
            self._nats.kill()
            return self._nats.start()
        await self._starting[name]
        if name in self.cables:
            self.cables[name].target = self._nowhere
        self.processes[name].kill()
        await self.processes[name].wait()
        self._starting[name] = asyncio.create_task(
            self._serve(name) if name in SERVERS else self._attach()
        )
        return None

    @asynccontextmanager
    async def full_disk(self):
        """Every write of the store's process fails, by its limit on the size of files."""
        await self._starting["store"]
        store = psutil.Process(self.processes["store"].pid)
        limits = store.rlimit(resource.RLIMIT_FSIZE)
        store.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
        try:
            yield
        finally:
            store.rlimit(resource.RLIMIT_FSIZE, limits)

    async def _timer_works(self):
        """Returns once the component's function can be called."""
        async with Remote(self.gateways()) as remote:
            while True:
                with suppress(Fault):
                    options = {"output": v1.OUTPUT_TEXT, "consent_given": True}
                    async with Conversation(remote, "Eve", **options) as conversation:
                        answer = await conversation.ask(
                            program="(Yield (StartTimer (toMinutes 5)))"
                        )
                    if "timer is running" in answer.reply.text:
                        return
                await asyncio.sleep(0.5)

    async def _attach(self):
        command = sys.executable, TIMER, self.data / "timer.json"
        self.processes["component"] = await asyncio.create_subprocess_exec(*command)
        await self._timer_works()

    async def _serve(self, name):
        at = {name: cable.address for name, cable in self.cables.items()}
        elsewhere = {
            "TERTULIA_SERVICES__STORE": at["store"],
            "TERTULIA_SERVICES__PARSER": f"{at['parser 1']},{at['parser 2']}",
            "TERTULIA_BUS__NATS": f"nats://{at['nats']}",
        }
        options = ["--only", SERVERS[name], "--listen", "127.0.0.1:0", "--data", self.data]
        self.processes[name] = process = await asyncio.create_subprocess_exec(
            *TERTULIA,
            *("serve", "--json", *options),
            stdout=asyncio.subprocess.PIPE,
            env=os.environ | (elsewhere if SERVERS[name] == "gateway" else {}),
        )
        self.cables[name].target = json.loads(await process.stdout.readline())["address"]

    async def _stop(self):
        for starting in self._starting.values():
            starting.cancel()
        await asyncio.gather(*self._starting.values(), return_exceptions=True)
        for process in self.processes.values():
            if process.returncode is None:
                process.kill()
            await process.wait()
