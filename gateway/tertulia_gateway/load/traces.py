"""Fetches the trace of each turn while a gateway still has it."""

import asyncio
import sys
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace

from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Fault, Remote
from tertulia_gateway.load.plan import Turn

EVERY_SECONDS = 2
PATIENCE_SECONDS = 10
MAX_TRACES = 20_000


class Collector:
    def __init__(self, pairing: Pairing, turns: Sequence[Turn]) -> None:
        self.traces: dict[str, Sequence[v1.TraceSpan]] = {}
        self._pairings = [replace(pairing, address=address) for address in pairing.addresses]
        self._waiting = list(turns)

    async def __aenter__(self) -> Collector:
        self._stack = stack = AsyncExitStack()
        remotes = [await stack.enter_async_context(Remote(each)) for each in self._pairings]
        self._gateways = [remote.service(v1.TracingService) for remote in remotes]
        try:  # a gateway starts to keep traces when it is first asked
            await self._read("0")
        except Fault as fault:
            print(f"The report will have no traces: {fault}", file=sys.stderr)
            self._waiting.clear()
        self._task = asyncio.create_task(self._keep_collecting())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._task.cancel()
        async with self._stack:
            await self._collect()

    async def _keep_collecting(self) -> None:
        while True:
            await asyncio.sleep(EVERY_SECONDS)
            await self._collect()

    async def _collect(self) -> None:
        for turn in [turn for turn in self._waiting if turn.trace_id]:
            spans = await self._read(turn.trace_id) if len(self.traces) < MAX_TRACES else []
            if finished := any(span.name == "turn" for span in spans):  # its reply has played
                self.traces[turn.trace_id] = spans
            if finished or not spans:
                self._waiting.remove(turn)

    async def _read(self, trace_id: str) -> list[v1.TraceSpan]:
        spans: list[v1.TraceSpan] = []
        for gateway in self._gateways:
            try:
                async with asyncio.timeout(PATIENCE_SECONDS):
                    spans += (
                        await gateway.read_trace(v1.ReadTraceRequest(trace_id=trace_id))
                    ).spans
            except TimeoutError:
                continue
            except Fault as fault:
                if fault.code is StatusCode.PERMISSION_DENIED:
                    raise
        return spans
