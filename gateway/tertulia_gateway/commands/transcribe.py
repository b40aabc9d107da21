"""tertulia transcribe"""

import sys
import time
from collections.abc import AsyncIterator
from pathlib import Path

import typer

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.commands.site import Site, new_app, printable, with_site
from tertulia_gateway.media_files import audio_blocks

app = new_app()


class Unreadable(Exception):
    """A fault of one file, which does not keep the others from being transcribed."""


@app.command()
@with_site
async def transcribe(site: Site, files: list[Path]) -> None:
    """Write down the English that is spoken in WAV, FLAC, MP3 or Ogg files of any length."""
    recognition = await site.service(v1.RecognitionService)
    await recognition.recognize(v1.RecognizeRequest())  # so that no file is timed with the loading
    failed = False
    for file in files:
        started = time.perf_counter()
        try:
            text = await _words(recognition, file)
        except Unreadable as error:
            print(printable(f"tertulia: {error}"), file=sys.stderr)
            failed = True
            continue
        row = {"file": str(file), "text": text, "ms": round((time.perf_counter() - started) * 1e3)}
        site.print(row, f"{file}\t{text}" if len(files) > 1 else text)
    raise typer.Exit(failed)


async def _words(recognition: v1.RecognitionService, file: Path) -> str:
    problem = ""

    async def requests() -> AsyncIterator[v1.TranscribeRequest]:
        nonlocal problem  # gRPC would swallow an exception from here
        try:
            for block in audio_blocks(file):
                yield v1.TranscribeRequest(audio=block)
        except Fault as fault:
            problem = str(fault)
        except OSError as error:
            problem = f"{file}: {error.strerror}"

    utterances = [utterance.text async for utterance in recognition.transcribe(requests())]
    if problem:
        raise Unreadable(problem)
    return " ".join(utterances)
