"""python -m training: trains the parser's models, with your own examples if you have any."""

import logging
import shutil
from pathlib import Path
from typing import Annotated, Literal

import torch
import typer
from pydantic import BaseModel, Field, field_validator

from tertulia.dataflow import lispress
from tertulia.parser.wordpieces import WEIGHTS
from tertulia_client.rpc import Fault
from tertulia_gateway.json_lines import read_lines
from training.claims import train as claims
from training.programs import minilm
from training.programs import train as programs
from training.programs.corpus import Turn

# The share of the time that the SMCalFlow model gets when both are trained.
PROGRAMS_SHARE = 0.75


class Example(BaseModel, extra="forbid", str_strip_whitespace=True):
    text: str = Field(min_length=1)
    program: str
    reply: str = ""
    context: list[Example] = []

    @field_validator("program")
    @classmethod
    def _readable(cls, program: str) -> str:
        return lispress.write(lispress.read(program))

    def turn(self) -> Turn:
        return Turn(self.text, self.program, self.reply, tuple(map(Example.turn, self.context)))


def main(
    data: Annotated[Path, typer.Argument(envvar="TERTULIA_EVAL_DATA", help="The data sets.")],
    output: Annotated[Path, typer.Option(help="The folder to write.")] = Path("weights"),
    examples: Annotated[Path | None, typer.Option(help="Your own turns, as JSON Lines.")] = None,
    minutes: Annotated[float, typer.Option(min=0.1, help="How long to train.")] = 120,
    only: Annotated[Literal["programs", "claims"] | None, typer.Option(help="One model.")] = None,
) -> None:
    """Train the parser. What is not trained is copied from the shipped weights."""
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("training").setLevel(logging.INFO)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    own = []
    if examples:
        with examples.open("rb") as file:
            own = [example.turn() for _, example in read_lines(file, examples, Example)]
    output.mkdir(parents=True, exist_ok=True)
    for shipped in WEIGHTS.iterdir():
        if not (output / shipped.name).exists():
            shutil.copy(shipped, output)
    minilm.write_word_pieces(output)
    share = {"programs": 1, "claims": 0, None: PROGRAMS_SHARE}[only]
    if share > 0:
        programs.train(data, output, share * minutes, own)
    if share < 1:
        claims.train(data, output, (1 - share) * minutes, own)


if __name__ == "__main__":
    try:
        typer.run(main)
    except (Fault, OSError) as error:
        raise SystemExit(f"training: {error}") from None
