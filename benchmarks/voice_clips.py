"""The clips that the speech benchmarks share."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import soundfile
import typer
from numpy.typing import NDArray

SAMPLE_RATE = 16_000

DataArgument = Annotated[
    Path, typer.Argument(envvar="TERTULIA_EVAL_DATA", help="The folder of evaluation data.")
]
Half = Literal["tuning", "held-out", "both"]


@dataclass(frozen=True)
class Clip:
    path: Path
    kind: str  # command, read, question or statement
    start: float  # of the speech, in seconds
    end: float
    transcript: str = ""
    slots: tuple[str, ...] = ()

    def samples(self) -> NDArray[np.float32]:
        return np.asarray(soundfile.read(self.path, dtype="float32")[0])


def clips(data: Path, kind: str, half: Half) -> list[Clip]:
    """Every other clip of a kind is for tuning, and the rest are never trained or tuned on."""
    with (data / "speech/clips.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["kind"] == kind]
    return [
        Clip(
            data / "speech" / row["file"],
            kind,
            float(row["speech_start"]),
            float(row["speech_end"]),
            row["transcript"],
            tuple(filter(None, row["slots"].split(" | "))),
        )
        for row in {"tuning": rows[0::2], "held-out": rows[1::2], "both": rows}[half]
    ]
