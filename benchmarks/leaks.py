"""Whether sockets, tasks, threads and memory return to their baseline after many conversations.

python -m benchmarks.leaks [CONVERSATIONS [ROUNDS]]

Each has a connection of its own, a microphone, a typed turn and a spoken reply. Every fourth is
dropped without a goodbye. The server and its clients share this process, so both are checked.
"""

import asyncio
import gc
import json
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Remote
from tests.harness import Mesh

AT_ONCE = 10
WARM_UP = 200


async def converse(mesh: Mesh, number: int) -> None:
    options = {"microphone": MICROPHONE, "output": v1.OUTPUT_SPEECH, "consent_given": True}
    with suppress(ConnectionAbortedError):
        async with (
            Remote(mesh.server.pairing) as remote,
            Conversation(remote, f"Speaker {number % AT_ONCE}", **options) as conversation,
        ):
            await conversation.send(audio=bytes(3200))
            await conversation.send(program="(Yield (+ 1 2))")
            async for response in conversation:
                if response.HasField("speech"):
                    break
            if number % 4 == 0:
                raise ConnectionAbortedError


async def held_after(mesh: Mesh, conversations: int) -> dict[str, int]:
    async def device(first: int) -> None:
        for number in range(first, conversations, AT_ONCE):
            await converse(mesh, number)

    await asyncio.gather(*map(device, range(AT_ONCE)))
    await asyncio.sleep(5)  # the dropped ones are waited for, and their replies play out
    gc.collect()
    process = psutil.Process()
    return {
        "sockets": len(process.net_connections("all")),
        "tasks": len(asyncio.all_tasks()),
        "threads": process.num_threads(),
        "objects": len(gc.get_objects()),
        "rss_mb": process.memory_info().rss >> 20,
    }


async def main(conversations: int = 1000, rounds: int = 1) -> None:
    with tempfile.TemporaryDirectory() as folder:
        async with Mesh(Path(folder), limits={"resume_seconds": 0.2}) as mesh:
            print(json.dumps({"baseline": await held_after(mesh, WARM_UP)}), flush=True)
            for done in range(conversations, rounds * conversations + 1, conversations):
                print(json.dumps({done: await held_after(mesh, conversations)}), flush=True)


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
