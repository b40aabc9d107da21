"""What an attached component costs a turn, and what a vote between recognisers gains.

python -m benchmarks.polyglot --help
"""

import asyncio
import os
import tempfile
import time
from pathlib import Path
from statistics import median
from types import SimpleNamespace

import typer

from benchmarks.recognition import ours, report
from benchmarks.voice_clips import DataArgument, clips
from benchmarks.voice_peers import site
from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1
from tertulia_gateway.attached.offers import Guests
from tertulia_gateway.voter import RecognitionVoter, Voting
from tests.harness import Mesh

app = typer.Typer(add_completion=False)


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
