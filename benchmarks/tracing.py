"""What tracing adds to a turn: a server that exports every span, against one with tracing off.

python -m benchmarks.tracing CLIP...

The two take the same turns alternately. Audio is sent at once, with push to talk, so a spoken
turn's time here is all computation, without the pause that ends a real one.
"""

import asyncio
import json
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

import grpc

from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Remote
from tertulia_gateway.media_files import read_audio
from tests.harness import serving

TYPED = ["What is on my calendar tomorrow?", "Where does my sister live?", "Who are you?"] * 20


def start_collector() -> tuple[grpc.Server, str]:
    """Takes OTLP and throws it away."""
    server = grpc.server(ThreadPoolExecutor(1))
    export = {"Export": grpc.unary_unary_rpc_method_handler(lambda *_: b"")}
    name = "opentelemetry.proto.collector.trace.v1.TraceService"
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(name, export)])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    return server, f"http://127.0.0.1:{port}"


async def first_audio_ms(conversation: Conversation, turn: str | bytes) -> float:
    if isinstance(turn, bytes):
        await conversation.send(talking=True)
        await conversation.send(audio=turn)
    request: dict[str, Any] = {"text": turn} if isinstance(turn, str) else {"talking": False}
    started = time.perf_counter()
    await conversation.send(**request)
    times = [time.perf_counter() async for r in conversation.settling() if r.HasField("speech")]
    return (times[0] - started) * 1000


async def main(clips: list[str]) -> None:
    options = {
        "microphone": MICROPHONE,
        "listening": v1.LISTENING_PUSH_TO_TALK,
        "output": v1.OUTPUT_UNPLAYED_SPEECH,
        "consent_given": True,
    }
    collector, endpoint = start_collector()
    async with AsyncExitStack() as stack:
        stack.callback(collector.stop, None)
        pair = []
        for variables in (
            {"OTEL_SDK_DISABLED": "true"},
            {"OTEL_EXPORTER_OTLP_TRACES_ENDPOINT": endpoint},
        ):
            data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = stack.enter_context(serving(data, **variables))
            remote = await stack.enter_async_context(Remote(server.pairing))
            pair.append(await stack.enter_async_context(Conversation(remote, "Ann", **options)))
        spoken = [read_audio(Path(clip)).pcm for clip in clips]
        for kind, turns in ("typed", TYPED), ("spoken", spoken):
            times = [[await first_audio_ms(each, turn) for each in pair] for turn in turns]
            off = statistics.median(off for off, _ in times)
            added = statistics.median(on - off for off, on in times)
            print(json.dumps({"turn": kind, "off_ms": round(off, 1), "added_ms": round(added, 2)}))


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1:]))
