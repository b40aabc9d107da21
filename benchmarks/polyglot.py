"""What each SDK and an attached component cost a turn, and what a vote between recognisers gains.

python -m benchmarks.polyglot --help
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles
from types import SimpleNamespace

import typer

from benchmarks.recognition import ours, report
from benchmarks.voice_clips import DataArgument, clips
from benchmarks.voice_peers import site
from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.pairing import Pairing
from tertulia_client.rpc import Remote
from tertulia_gateway.attached.offers import Guests
from tertulia_gateway.voter import RecognitionVoter, Voting
from tests.harness import Mesh, serving

app = typer.Typer(add_completion=False)

CPP, JAVA = (Path(__file__).parents[1] / "clients" / name for name in ("cpp", "java"))
CHATS = {
    "Python": [sys.executable, "-m", "benchmarks.polyglot", "chat"],
    "Java": ["java", "-cp", JAVA / "target/tertulia.jar", JAVA / "examples/Chat.java"],
    "C++": [CPP / "build/chat"],
}
STORY = "We walked along the river to the old mill, and on the way back it started to rain. "


@app.command()
def typed(turns: int = 100, long_turns: int = 15) -> None:
    """Times a typed turn through each SDK's chat, from a line in to a line out. Build them first.

    The clients take turns at one server, so that a change in the machine's load hits them alike.
    """
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as server, ExitStack() as s:
        (pairing := Path(folder, "pairing.json")).write_text(server.pairing.to_json())
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        chats = {
            name: s.enter_context(
                subprocess.Popen([*command, pairing, speaker], text=True, **pipes)
            )
            for (name, command), speaker in zip(CHATS.items(), ("Ann", "Bob", "Eve"), strict=True)
        }
        for text in ("Hello.", "Yes.", *["What day is it?"] * 10):  # consent, then warming up
            for chat in chats.values():
                _ask(chat, text)
        for text, count in ("What is the date today?", turns), ((STORY * 30)[:2000], long_turns):
            rounds = [[_ask(chat, text) for chat in chats.values()] for _ in range(count)]
            for name, answers in zip(chats, zip(*rounds, strict=True), strict=True):
                times = [ms for ms, _ in answers]
                figures = f"p50 {median(times):.1f} ms, p90 {quantiles(times, n=10)[-1]:.1f} ms"
                print(f"{len(text)} characters, {name}: {figures} ({answers[-1][1]})")


def _ask(chat: subprocess.Popen[str], text: str) -> tuple[float, str]:
    time.sleep(0.03)  # what the server does after a turn is not the next client's doing
    started = time.perf_counter()
    print(text, file=chat.stdin, flush=True)
    if not (reply := chat.stdout.readline()):
        raise SystemExit(f"{chat.args[0]} has stopped")
    return (time.perf_counter() - started) * 1000, reply.strip()


@app.command(hidden=True)
def chat(pairing: Path, speaker: str) -> None:
    """What the examples in Java and C++ do, with the Python SDK."""

    async def converse() -> None:
        async with (
            Remote(Pairing.load(pairing)) as remote,
            Conversation(remote, speaker, output=v1.OUTPUT_TEXT) as talk,
        ):
            for line in sys.stdin:
                print((await talk.ask(line.rstrip("\n"))).reply.text, flush=True)

    asyncio.run(converse())


@app.command()
def attached(command: list[str], program: str = "(Yield (Tomorrow))", turns: int = 200) -> None:
    """Times turns without a component and with it, and then a flood of events. Put -- first."""
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_attached(Path(folder), command, program, turns))


async def _turn_ms(mesh: Mesh, program: str, turns: int) -> str:
    times = []
    async with mesh.conversation() as talk:
        for _ in range(turns):
            started = time.perf_counter()
            await talk.send(program=program)
            async for response in talk:
                if response.answer.HasField("turn"):
                    break
            times.append((time.perf_counter() - started) * 1000)
            await asyncio.sleep(0.005)
    return f"p50 {median(times):.1f} ms ({response.answer.reply.text})"


async def _attached(folder: Path, command: list[str], program: str, turns: int) -> None:
    async with Mesh(folder) as mesh:
        print("a turn without it:", await _turn_ms(mesh, "(Yield (Tomorrow))", turns))
        (pairing := folder / "pairing.json").write_text(mesh.server.pairing.to_json())
        environment = os.environ | {"TERTULIA_PAIRING": str(pairing)}
        process = await asyncio.create_subprocess_exec(
            *command, env=environment, stdout=asyncio.subprocess.DEVNULL
        )
        try:
            guests = mesh.registry.get(Guests).named
            while not guests:
                await asyncio.sleep(0.1)
            print("a turn with it:", await _turn_ms(mesh, program, turns))
            [guest] = guests.values()
            started = time.perf_counter()
            for _ in range(5):
                for _ in range(1000):
                    guest.mailbox.deliver(event=v1.Event(turn={"signal": {"text": "x" * 1000}}))
                await guest.evaluate(v1.FunctionCall(function="WhereAreYou"))  # behind them all
            print(f"{5000 / (time.perf_counter() - started):.0f} events of 1 kB a second")
        finally:
            process.kill()
            await process.wait()


@app.command()
def vote(data: DataArgument, read: int = 30, commands: int = 30) -> None:
    """Word errors of three sizes of Whisper, and of their vote. Each hears a clip once."""
    chosen = clips(data, "read", "both")[:read] + clips(data, "command", "both")[:commands]
    heard: dict[str, dict[bytes, v1.RecognizeResponse]] = {}

    def remembering(size: str, recognizer: Recognizer | None = None) -> SimpleNamespace:
        async def recognize(request: v1.RecognizeRequest) -> v1.RecognizeResponse:
            if recognizer:
                heard.setdefault(size, {})[request.audio.pcm] = await recognizer.recognize(request)
            return heard[size][request.audio.pcm]

        return SimpleNamespace(recognize=recognize)

    for size in ("tiny", "base", "small"):
        member = remembering(size, Recognizer(site(whisper=size, second_core=False)))
        report(size, chosen, [asyncio.run(ours(member, clip)) for clip in chosen])
    voter = RecognitionVoter({s: remembering(s) for s in heard}, Voting(members=list(heard)))
    report("the vote alone", chosen, [asyncio.run(ours(voter, clip)) for clip in chosen])


if __name__ == "__main__":
    app()
