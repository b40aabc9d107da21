"""Each feature through each interface, on a usual input and on one ten times its size.

python -m benchmarks.interfaces calls DATA     one request, by five ways of sending it
python -m benchmarks.interfaces commands       whole commands, on a site and one ten times its size
"""

import asyncio
import json
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlsplit

import httpx
import riva.client
import typer
from google.protobuf.json_format import MessageToDict

from benchmarks.memory import statements, words
from benchmarks.providers import calendar_file, made_up_name
from benchmarks.voice_clips import DataArgument
from tertulia.mesh.registry import Registry
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.rpc import Remote
from tertulia_gateway.conversation.listener import as_wav
from tertulia_gateway.media_files import read_audio
from tertulia_gateway.settings import load_config
from tertulia_gateway.wiring import Wiring
from tests.harness import TERTULIA, serving

app = typer.Typer(add_completion=False)

REPEATS = 7
SENTENCE = "The ferry to the island leaves at nine."
REQUEST = "Move my lunch with Priya to Friday at one "
UNCACHED = {"TERTULIA_SPEECH__CACHE_MEGABYTES": "0"}


async def timed(call: Callable[[], Awaitable[object]], repeats: int = REPEATS) -> float:
    """The median in ms, after one call to warm up."""
    times = []
    for _ in range(repeats + 1):
        start = time.perf_counter()
        await call()
        times.append(1000 * (time.perf_counter() - start))
    return median(times[1:])


async def whole(service: Any, method: str, request: Any) -> None:
    result = getattr(service, method)(request)
    if hasattr(result, "__aiter__"):
        async for _ in result:
            pass
    else:
        await result


@app.command()
def calls(data: DataArgument) -> None:
    """The command line's times include starting Python, and use the running server."""
    speech = b"".join(read_audio(p).pcm for p in sorted((data / "voices/known").glob("*/*"))[:8])
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), **UNCACHED) as server:
        asyncio.run(_calls(Path(folder), server, speech))


async def _calls(folder: Path, server: Any, speech: bytes) -> None:
    config = load_config(folder)
    config.tables["speech"] = {"cache_megabytes": 0}
    local = Registry(config)
    local.get(Wiring)
    token = f"Bearer {server.pairing.token}"
    auth = riva.client.Auth(uri=server.address, metadata_args=[["authorization", token]])
    recognize = riva.client.ASRService(auth).offline_recognize
    synthesize = riva.client.SpeechSynthesisService(auth).synthesize
    base = f"http://{urlsplit(server.console).netloc}"
    print("| ms | In process | gRPC | Console | Riva | Command |\n|---|---|---|---|---|---|")
    async with (
        Remote(server.pairing) as remote,
        httpx.AsyncClient(base_url=base, headers={"authorization": token}, timeout=60) as web,
    ):

        async def post(path: str, request: Any) -> None:
            (await web.post(path, json=MessageToDict(request))).raise_for_status()

        async def row(
            label: str, protocol: Any, method: str, request: Any, stock: Any, command: Any
        ) -> None:
            path = f"/api/{protocol.__name__}/{method.title().replace('_', '')}"
            cells = [
                await timed(partial(whole, local.get(protocol), method, request)),
                await timed(partial(whole, remote.service(protocol), method, request)),
                await timed(partial(post, path, request)),
                stock and await timed(partial(asyncio.to_thread, stock)),
                command and await timed(partial(asyncio.to_thread, command), 3),
            ]
            print(f"| {label} | {' | '.join(f'{ms:,.0f}' if ms else '' for ms in cells)} |")

        for scale in (1, 10):
            audio = v1.Audio(pcm=speech[: scale * 92_800], sample_rate=16_000)
            (folder / "clip.wav").write_bytes(as_wav(audio))
            seconds, text, said = f"{2.9 * scale:g} s", REQUEST * scale, f"{SENTENCE} " * scale
            stock = partial(recognize, audio.pcm, riva.client.RecognitionConfig())
            transcribe = partial(run, folder, "transcribe", folder / "clip.wav")
            request = v1.RecognizeRequest(audio=audio)
            await row(
                f"Recognise {seconds}",
                v1.RecognitionService,
                "recognize",
                request,
                stock,
                transcribe,
            )
            voice = v1.EmbedVoiceRequest(audio=audio)
            await row(
                f"Embed {seconds} of a voice", v1.SpeakerService, "embed_voice", voice, None, None
            )
            parse = partial(run, folder, "parse", typed=json.dumps({"text": text}))
            label = f"Parse {len(text)} characters"
            await row(label, v1.ParsingService, "parse", v1.ParseRequest(text=text), None, parse)
            label, speak = f"Synthesise {len(said)} characters", v1.SynthesizeRequest(text=said)
            await row(
                label, v1.SynthesisService, "synthesize", speak, partial(synthesize, said), None
            )


def run(folder: Path, *arguments: object, typed: str = "") -> float:
    """Runs a command, and gives its seconds."""
    start = time.perf_counter()
    command = [*TERTULIA, *map(str, arguments), "--data", folder]
    subprocess.run(command, input=typed.encode(), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


@app.command()
def commands(turns: int = 300, records: int = 1000) -> None:
    """Seconds for each whole command, on a site with a running server."""
    usual, large = (_commands(turns * scale, records * scale) for scale in (1, 10))
    print(
        f"| s | {turns:,} turns, {records:,} events and contacts | Ten times that |\n|---|---|---|"
    )
    for label in usual:
        print(f"| {label} | {usual[label]:.3g} | {large[label]:.3g} |")


def _commands(turns: int, records: int) -> dict[str, float]:
    names = [made_up_name() for _ in range(records)]
    with tempfile.TemporaryDirectory() as name:
        folder, site = Path(name), Path(name, "site")
        emails = "".join(f"{each},{each.replace(' ', '.')}@example.org\n" for each in names)
        (folder / "people.csv").write_text(f"name,email\n{emails}")
        (folder / "events.ics").write_bytes(calendar_file(records, names[:200]))
        with serving(site, "--only", "gateway,store,parser") as server:
            took = {"A typed statement, p50": asyncio.run(_converse(server, turns))}
            for label, arguments in {
                "people import": [folder / "people.csv"],
                "people list": [],
                "calendar import": [folder / "events.ics", "--person", "Paba"],
                "calendar export": ["--person", "Paba"],
                "memory recall": ["Who travelled somewhere?"],
                "memory query": ["SELECT (COUNT(*) AS ?n) { ?s n2mu:like ?o }"],
                "memory export": [],
                "memory rebuild": [],
                "scenario turns": [],
                "scenario export": ["long", folder / "out"],
                "people export": ["Paba"],
                "backup": [folder / "site.zip"],
                "people forget": ["Pada", "--yes"],
            }.items():
                took[f"`{label}`"] = run(site, *label.split(), *arguments)
        label = "`scenario import`, with no server"
        took[label] = run(folder / "other", "scenario", "import", folder / "out/long")
        took["`restore`"] = run(site, "restore", folder / "site.zip", "--yes")
    return took


async def _converse(server: Any, turns: int) -> float:
    options = {"conversation_id": "long", "output": v1.OUTPUT_TEXT, "consent_given": True}
    times = []
    async with Remote(server.pairing) as remote, Conversation(remote, **options) as conversation:
        for said in islice(statements(turns, seed=1), turns):
            conversation.speaker, start = said.speaker.name, time.perf_counter()
            await conversation.ask(words(said))
            times.append(time.perf_counter() - start)
    return median(times[-100:])


if __name__ == "__main__":
    app()
