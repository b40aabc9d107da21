import asyncio

import pytest
from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.voter import RecognitionVoter, Voting
from tests.servers import dead_end
from tests.speaking import pcm, silence, spoken


class Hears:
    def __init__(self, text, confidence=0.5):
        self.text, self.confidence = text, confidence

    async def recognize(self, request):
        if self.text == "stuck":
            await asyncio.Event().wait()
        if self.text == "down":
            raise Fault(StatusCode.UNAVAILABLE, "down")
        return v1.RecognizeResponse(text=self.text, confidence=self.confidence)


async def vote(*members, **settings):
    named = {str(n): Hears(*m) if isinstance(m, tuple) else Hears(m) for n, m in enumerate(members)}
    voter = RecognitionVoter(named, Voting(members=list(named), **settings))
    return (await voter.recognize(v1.RecognizeRequest())).text


async def test_who_wins():
    assert await vote(("Wreck a nice beach", 1), "Hear me.", "hear me") == "Hear me."
    assert await vote("a b x", "a b c", "y b c") == "a b c"
    assert await vote(("one", 0.4), ("two", 0.6)) == "two"
    assert await vote("stuck", "yes", "yes", patience=600) == "yes"
    assert await vote("stuck", "down", "yes", patience=0.01) == "yes"
    assert await vote("one", "two", "two", compare=True) == "one"
    assert await vote("down", "two", compare=True) == "two"
    with pytest.raises(Fault, match="down"):
        await vote("down", "down")


async def test_real_recognisers_vote_while_one_member_is_down(start_mesh):
    other = await start_mesh(parts={"recognition"}, speech={"whisper": "tiny"})
    audio = v1.Audio(pcm=pcm(silence(1), await spoken("What is the weather today?"), silence(1)))

    async def blocks():
        yield v1.TranscribeRequest(audio=audio)

    with dead_end() as down:
        members = ["here", other.server.pairing.address, down]
        voting = {"recognition": {"members": members, "patience": 60}}
        mesh = await start_mesh(voting=voting, calls={"deadline_seconds": 120})
        voter = mesh.service(v1.RecognitionService)
        request = v1.RecognizeRequest(audio=audio)
        chosen = await voter.recognize(request)
        utterances = [found.text async for found in voter.transcribe(blocks())]
    assert other.server._wiring.local[v1.RecognitionService].built
    assert "weather today" in chosen.text.lower()
    assert len(utterances) == 1
    assert "weather today" in utterances[0].lower()


async def test_two_parsers_outvote_a_third(start_mesh):
    class Sure:
        async def parse(self, request):
            return v1.ParseResponse(program="(Stop)", confidence=1)

    wrong, right = await start_mesh(parts={"parser"}), await start_mesh(parts={"parser"})
    wrong.server._wiring.local[v1.ParsingService]._build = Sure
    members = [wrong.server.pairing.address, "here", right.server.pairing.address]
    voting = {"parser": {"members": members, "patience": 60}}
    mesh = await start_mesh(voting=voting, calls={"deadline_seconds": 120})
    parse = await mesh.service(v1.ParsingService).parse(v1.ParseRequest(text="I live in Delft."))
    assert "live-in" in parse.program


async def test_only_some_parts_can_vote(start_mesh):
    with pytest.raises(Fault, match="only recognition and parser can vote"):
        await start_mesh(voting={"store": {"members": ["here", "127.0.0.1:1"]}})
