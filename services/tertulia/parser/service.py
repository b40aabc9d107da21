"""ParsingService: gives each turn to the model that it is for."""

import re
from functools import lru_cache
from pathlib import Path

from tertulia.dataflow import lispress
from tertulia.dataflow.library import Library
from tertulia.dataflow.offered import with_offers
from tertulia.mesh.config import Section
from tertulia.mesh.embedder import Embedder
from tertulia.mesh.registry import Registry
from tertulia.mesh.workers import Priority, workers
from tertulia.parser import guards
from tertulia.parser.claims.reader import Reader
from tertulia.parser.smcalflow.context import TURNS, Exchange
from tertulia.parser.smcalflow.writer import Writer
from tertulia.parser.taught.matcher import Matcher
from tertulia.parser.wordpieces import WEIGHTS, WordPieces
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_CHARACTERS = 2000
# When the reader is this sure that a turn is for memory or a cue, the other model is not asked.
UNDISPUTED = 0.95
# SMCalFlow's programs, other than fences and pleasantries.
REQUESTS = ("(Yield ", "(let ", "(do ", "(DoNotConfirm")
# How similar a user's example must be to take a turn: one that nothing else wants, a request to a
# built-in domain, and a statement or question for memory.
SIMILAR, VERY_SIMILAR, NEARLY_EQUAL = 0.45, 0.55, 0.8
# "Could you drive to the lab?" reads as a question about the agent, and is a request.
POLITE = re.compile(r"\W*(please\W+)?(can|could|would|will) you\b", re.IGNORECASE)


class ParserSettings(Section):
    # A folder that `python -m training` wrote.
    weights: Path = WEIGHTS


class Parser:
    def __init__(self, registry: Registry) -> None:
        folder = registry.config.section("parser", ParserSettings).weights
        if missing := [file.name for file in WEIGHTS.iterdir() if _lacks(folder, file)]:
            raise invalid(f"parser.weights: {folder} has no {min(missing)}")
        pieces, library = WordPieces(folder), registry.get(Library)
        self._reader, self._writer = Reader(pieces, folder), Writer(folder, pieces, library)
        self._registry, self._library = registry, library
        self._matcher = lru_cache(maxsize=16)(self._new_matcher)
        self._matcher(library)
        self._writer.write("Book lunch with Ann tomorrow at 1.")

    async def parse(self, request: v1.ParseRequest) -> v1.ParseResponse:
        if not request.text.strip() or len(request.text) > MAX_CHARACTERS:
            raise invalid(f"a turn has 1 to {MAX_CHARACTERS} characters")
        return await workers.run(Priority.REPLY, self.understand, request)

    def understand(self, request: v1.ParseRequest) -> v1.ParseResponse:
        context = [
            (past.program[: lispress.MAX_CHARACTERS], past.reply[-MAX_CHARACTERS:])
            for past in request.context[-TURNS:]
        ]
        reply = context[-1][1] if context else ""
        if (text := guards.as_meant(request.text, reply)) != request.text:
            request = v1.ParseRequest(text=text, speaker=request.speaker, context=request.context)
        parse = self._by_models(request, context)
        guards.correct(parse, request.text, reply)
        if matcher := self._matcher(with_offers(self._library, request.offered)):
            unwanted = parse.confidence < 0.5 or parse.program.startswith(("(Fence", "(SmallTalk"))
            unwanted |= bool("(Claim (Agent)" in parse.program and POLITE.match(request.text))
            least = SIMILAR if unwanted else NEARLY_EQUAL if parse.claims else VERY_SIMILAR
            if match := matcher.match(request.text, context, least):
                program, similarity = lispress.write(match[0]), match[1]
                return v1.ParseResponse(
                    program=program, confidence=similarity, emotion=parse.emotion
                )
        return parse

    def _new_matcher(self, library: Library) -> Matcher | None:
        if not library.examples:
            return None
        return Matcher(library, self._registry.get(Embedder), self._writer)

    def _by_models(self, request: v1.ParseRequest, context: list[Exchange]) -> v1.ParseResponse:
        reading = self._reader.read(request)
        if reading.ours < UNDISPUTED:
            expression, confidence = self._writer.write(request.text, context)
            program = lispress.write(expression)
            # "When is band practice?" could be for either. The surer of the two takes it.
            surer = confidence > reading.ours and program.startswith(REQUESTS)
            # After the question of consent, only the reader may hear a yes.
            allowed = reading.may_confirm or "ConfirmAndReturnAction" not in program
            if allowed and (reading.ours < 0.5 or surer):
                confidence *= 1 - min(reading.ours, 0.5)
                return v1.ParseResponse(
                    program=program, confidence=confidence, emotion=reading.emotion
                )
        return v1.ParseResponse(
            program=reading.program,
            confidence=reading.confidence,
            claims=reading.claims,
            emotion=reading.emotion,
        )


def _lacks(folder: Path, shipped: Path) -> bool:
    return shipped.suffix != ".md" and not (folder / shipped.name).is_file()
