"""Memory through real gRPC."""

import asyncio
import json

import pytest
from grpc import StatusCode

from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault
from tests.knowledge.talking import claim
from tests.speaking import hear, pcm, silence, spoken

TELL = f"(Yield (Tell {claim('my sister, Mira', 'live-in', 'Delft')}))"
ASK = f"(Yield (Ask {claim('my sister', 'live-in', '?where')}))"


async def claims(mesh, **request):
    pages = mesh.service(v1.KnowledgeService).find_claims(v1.FindClaimsRequest(**request))
    return [page async for page in pages]


async def test_a_claim_is_answered_after_a_restart(start_mesh):
    mesh = await start_mesh()
    async with mesh.conversation("Ann") as ann:
        told = (await ann.ask(program=TELL)).reply.claims[0]
    assert (told.subject.label, told.predicate, told.object.label) == ("mira", "live-in", "delft")
    await mesh.stop()

    mesh = await start_mesh()
    async with mesh.conversation("Ann") as ann:
        asked = await ann.ask(program=ASK)
    assert asked.reply.text.startswith("Mira lives in Delft. You told me")


async def test_claims_come_in_pages_that_can_be_resumed(mesh):
    towns = ["Delft", "Gouda", "Leiden"]
    async with mesh.conversation("Ann") as ann:
        for town in towns:
            await ann.ask(program=f"(Yield (Tell {claim('I', 'live-in', town)}))")
    first, second = await claims(mesh, subject="Ann", predicate="live in", page_size=2)
    found = [
        (one.assertion.claim.object.label, one.current) for one in (*first.claims, *second.claims)
    ]
    assert len({one.turn_id for one in first.claims}) == 2
    assert first.claims[0].conversation_id == ann.id
    assert found == [("leiden", True), ("gouda", False), ("delft", False)]
    assert await claims(mesh, subject="Ann", page_token=first.next_page_token) == [second]
    with pytest.raises(Fault) as refused:
        await claims(mesh, page_token="x")
    assert refused.value.code == StatusCode.INVALID_ARGUMENT


async def test_words_refer_to_what_is_perceived(mesh):
    knowledge = mesh.service(v1.KnowledgeService)
    async with mesh.conversation("Bob") as bob:
        seen = (await bob.ask(program=TELL)).turn.speaker
    async with mesh.conversation("Ann") as ann:
        turn = (await ann.ask(program="(SmallTalk)")).turn
        report = v1.PerceiveRequest(
            scenario=v1.Scenario(id=turn.signal.time.container_id),
            sensor="camera",
            signal_id="frame",
            percepts=[
                v1.Percept(object=v1.SeenObject(label="cup"), box=v1.MultiIndex(x1=30, y1=40)),
                v1.Percept(face=seen),
                v1.Percept(face=v1.Identity()),
            ],
            person_ids=[seen.person_id, ""],
        )
        cup, person, stranger = (await knowledge.perceive(report)).entities
        assert (person.label, stranger.iri) == ("bob", "")
        owns = await ann.ask(program=f"(Yield (Tell {claim('he', 'own', 'that cup')}))")
    assert (owns.reply.claims[0].subject.iri, owns.reply.claims[0].object.iri) == (
        person.iri,
        cup.iri,
    )

    async def stored():
        (page,) = await claims(mesh, predicate="see")
        return [one.assertion.claim.object.iri for one in page.claims]

    assert await stored() == [person.iri]  # a stranger was there, so the cup was not stored
    report.person_ids.remove("")
    for _ in range(2):
        await knowledge.perceive(report)
    assert await stored() == [cup.iri, person.iri]
    ask = "ASK { ?m a grasp:Experience; rdfs:label ?l FILTER STRENDS(?l, '_pixel0-0-30-40') }"
    (part,) = [part async for part in knowledge.query(v1.QueryRequest(query=ask))]
    assert json.loads(part.data)["boolean"]


async def test_a_name_that_was_typed_is_expected_when_it_is_spoken(mesh, monkeypatch):
    knowledge = mesh.service(v1.KnowledgeService)
    async with mesh.conversation("Ann") as ann:
        await ann.ask(program=f"(Yield (Tell {claim('Tariq', 'live-in', 'Delft')}))")
        await ann.ask(program=f"(Yield (Tell {claim('Will', 'love', 'Sam', 'Privately')}))")
    expected = await knowledge.expect_names(v1.ExpectNamesRequest())
    assert expected.names == ["Ann", "Delft", "Tariq"]
    (page,) = [page async for page in knowledge.list_acquaintances(v1.ListAcquaintancesRequest())]
    assert [person.name for person in page.people] == ["Sam", "Tariq", "Will"]

    requests, recognize = [], Recognizer.recognize
    monkeypatch.setattr(
        Recognizer, "recognize", lambda *call: requests.append(call[1]) or recognize(*call)
    )
    async with mesh.conversation("Ann", microphone=MICROPHONE) as ann:
        await ann.send(audio=pcm(await spoken("Please tell me all that you know about Tariq.")))
        while not requests:  # the turn has opened, as it would in real time before its end
            await ann.send(audio=pcm(silence(0.05)))
            await asyncio.sleep(0.05)
        await knowledge.expect_names(v1.ExpectNamesRequest())
        await hear(ann, pcm(await spoken("Thank you."), silence(1.5)))
    assert requests[-1].names == expected.names
