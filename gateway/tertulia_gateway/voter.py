"""Several implementations of one service side by side, to vote or to be compared."""

import asyncio
import re
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field, PositiveFloat
from rapidfuzz.distance import Levenshtein

from tertulia.mesh import telemetry
from tertulia.mesh.config import Section
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing

HERE = "here"  # the member that is this process's own implementation
DEFAULT_RATE = 16_000
MAX_COMPARING = 16  # calls in the background; further ones are not compared


class Voting(Section):
    members: list[str] = Field(min_length=2)  # "here", addresses or pairing files
    compare: bool = False  # the first member alone decides, and the others are only measured
    patience: PositiveFloat = 1  # seconds that the others get after the first answer


@dataclass(frozen=True)
class Ballot[R: (v1.RecognizeResponse, v1.ParseResponse)]:
    member: str
    response: R
    opinion: tuple[str, ...]  # what counts of it

    def agreement(self, other: Ballot[R]) -> float:
        return Levenshtein.normalized_similarity(self.opinion, other.opinion)


def winner[R: (v1.RecognizeResponse, v1.ParseResponse)](ballots: Sequence[Ballot[R]]) -> Ballot[R]:
    """The one that is nearest to all the others. Confidence breaks a tie, and then their order."""

    def support(ballot: Ballot[R]) -> tuple[float, float]:
        return round(sum(map(ballot.agreement, ballots)), 6), ballot.response.confidence

    return max(ballots, key=support)


class Voter[R: (v1.RecognizeResponse, v1.ParseResponse)]:
    """A member that fails or is late is left out. Only if all fail does the call."""

    def __init__(self, members: Mapping[str, Any], settings: Voting) -> None:
        self._members, self._settings = members, settings
        self._first = next(iter(members.values()))
        self._comparing: set[asyncio.Task[Any]] = set()

    def _opinion(self, response: R) -> tuple[str, ...]:
        raise NotImplementedError

    async def _decide(self, ask: Callable[[Any], Awaitable[R]]) -> R:
        comparing = self._settings.compare
        if comparing and len(self._comparing) >= MAX_COMPARING:
            return await ask(self._first)

        async def cast(name: str) -> Ballot[R] | Fault:
            try:
                response = await ask(self._members[name])
            except Fault as fault:
                return fault
            return Ballot(name, response, self._opinion(response))

        casting = [asyncio.create_task(cast(name)) for name in self._members]
        if not comparing:
            return await self._count(casting)
        counting = asyncio.create_task(self._count(casting))
        self._comparing.add(counting)
        counting.add_done_callback(self._comparing.discard)
        counting.add_done_callback(lambda done: done.cancelled() or done.exception())
        first = await casting[0]
        return await counting if isinstance(first, Fault) else first.response

    async def _count(self, casting: list[asyncio.Task[Ballot[R] | Fault]]) -> R:
        with telemetry.span("vote") as span:
            try:
                await self._wait(casting)
            finally:
                for task in casting:
                    task.cancel()
            if not (ballots := _ballots(casting)):
                raise next(fault for task in casting if isinstance(fault := task.result(), Fault))
            chosen = ballots[0] if self._settings.compare else winner(ballots)
            span.set_attribute("vote.chosen", chosen.member)
            for ballot in ballots:
                agreement = ballot.agreement(chosen)
                span.set_attribute(f"vote.agreement.{ballot.member}", agreement)
                telemetry.vote_agreement.record(agreement, {"member": ballot.member})
            return chosen.response

    async def _wait(self, casting: list[asyncio.Task[Ballot[R] | Fault]]) -> None:
        """Until most agree, all have answered, or patience has run out."""
        comparing, loop = self._settings.compare, asyncio.get_running_loop()
        pending, deadline = set(casting), None
        while pending and (deadline is None or loop.time() < deadline):
            _, pending = await asyncio.wait(
                pending,
                timeout=deadline and deadline - loop.time(),
                return_when=asyncio.FIRST_COMPLETED,
            )
            votes = Counter(ballot.opinion for ballot in _ballots(casting))
            if votes and not comparing and 2 * max(votes.values()) > len(casting):
                return
            if votes and (casting[0].done() or not comparing):
                deadline = deadline or loop.time() + self._settings.patience


def _ballots[R: (v1.RecognizeResponse, v1.ParseResponse)](
    casting: list[asyncio.Task[Ballot[R] | Fault]],
) -> list[Ballot[R]]:
    results = (task.result() for task in casting if task.done() and not task.cancelled())
    return [result for result in results if isinstance(result, Ballot)]


class RecognitionVoter(Voter[v1.RecognizeResponse]):
    async def recognize(self, request: v1.RecognizeRequest) -> v1.RecognizeResponse:
        if request.partial:  # only shown, so not worth everyone's time
            partial: v1.RecognizeResponse = await self._first.recognize(request)
            return partial
        return await self._decide(lambda member: member.recognize(request))

    async def transcribe(
        self, requests: AsyncIterator[v1.TranscribeRequest]
    ) -> AsyncIterator[v1.TranscribeResponse]:
        """The first member finds the utterances, and each is then put to the vote."""
        kept, forgotten, rate = bytearray(), 0, DEFAULT_RATE

        async def keeping() -> AsyncIterator[v1.TranscribeRequest]:
            nonlocal rate
            async for request in requests:
                rate = request.audio.sample_rate or DEFAULT_RATE
                kept.extend(request.audio.pcm)
                yield request

        async with closing(self._first.transcribe(keeping())) as utterances:
            async for found in utterances:
                start, end = (2 * round(at * rate) - forgotten for at in (found.start, found.end))
                start = max(start, 0)
                audio = v1.Audio(pcm=bytes(kept[start:end]), sample_rate=rate)
                del kept[:start]
                forgotten += start
                request = v1.RecognizeRequest(audio=audio, draft=found.text)
                if text := (await self.recognize(request)).text:
                    yield v1.TranscribeResponse(text=text, start=found.start, end=found.end)

    def _opinion(self, response: v1.RecognizeResponse) -> tuple[str, ...]:
        return tuple(re.findall(r"\w+", response.text.casefold()))


class ParsingVoter(Voter[v1.ParseResponse]):
    async def parse(self, request: v1.ParseRequest) -> v1.ParseResponse:
        return await self._decide(lambda member: member.parse(request))

    def _opinion(self, response: v1.ParseResponse) -> tuple[str, ...]:
        return (response.program,)


VOTERS: dict[str, type[Voter[Any]]] = {"recognition": RecognitionVoter, "parser": ParsingVoter}
