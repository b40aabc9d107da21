"""Faults that users of other voice agents reported, tried on the whole mesh."""

import asyncio
import gc
from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import psutil
import pytest
import soxr

from tertulia.mesh import telemetry
from tertulia.mesh.components import Component, say
from tertulia.speech.recognition.service import Recognizer
from tertulia.speech.synthesis.service import Synthesizer
from tertulia_client import v1
from tertulia_client.conversation import Conversation
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault, Remote, closing
from tests.cable import Cable
from tests.speaking import RATE, Room, answers, hear, pcm, silence, spoken, words

MONDAY = datetime.fromisoformat("2027-03-01T09:00+01:00")
IN_AMSTERDAM = {"zone": "Europe/Amsterdam", "time": MONDAY}
TYPED = {"output": v1.OUTPUT_TEXT, "consent_given": True}


async def booked(mesh):
    """When Ann's events of that year start."""
    request = v1.ListOccurrencesRequest(person="Ann", start=MONDAY, end=MONDAY + timedelta(300))
    found = await mesh.service(v1.CalendarService).list_occurrences(request)
    return [f"{each.start.ToDatetime():%m-%d %H:%M}Z" for each in found.occurrences]


async def test_a_turn_has_the_same_times_in_stereo_and_in_blocks_of_any_size(mesh):
    sentence = np.concatenate([silence(0.5), await spoken("Good morning."), silence(1.5)])
    lengths = []
    for channels, block_ms in [(2, 10), (4, 10), (4, 170)]:
        audio = pcm(np.repeat(soxr.resample(sentence, RATE, 48_000), channels))
        microphone = v1.AudioFormat(sample_rate=48_000, channels=channels)
        async with mesh.conversation(microphone=microphone) as conversation:
            [answer] = answers(await hear(conversation, audio, 96 * channels * block_ms))
        assert words(answer) == "good morning"
        time = answer.turn.signal.time
        lengths.append(time.end.ToMilliseconds() - time.start.ToMilliseconds())
    assert max(lengths) - min(lengths) <= 1


async def test_a_no_of_150_ms_is_a_turn_that_refuses_consent(mesh):
    word = await spoken("No.")
    # Pieces are left out, so that it is shorter and no higher.
    pieces = np.array_split(word, len(word) // 400)
    kept = np.linspace(0, len(pieces) - 3, 6).astype(int)
    short = np.concatenate([pieces[n][:400] for n in kept])
    async with mesh.conversation(microphone=MICROPHONE, consent_given=False) as conversation:
        await conversation.ask("I live in Quito.")
        [answer] = answers(await hear(conversation, pcm(silence(0.3), short, silence(1.5))))
    assert answer.turn.consent == v1.CONSENT_REFUSED


@pytest.mark.parametrize("trouble", ["interruption", "cut", "restart"])
async def test_a_booking_whose_reply_was_lost_is_made_once_and_reported(mesh, start_mesh, trouble):
    output = v1.OUTPUT_SPEECH if trouble == "interruption" else v1.OUTPUT_TEXT
    async with (
        Cable(mesh.server.pairing.address) as cable,
        Remote(replace(mesh.server.pairing, address=cable.address)) as remote,
        Conversation(remote, "Ann", consent_given=True, output=output, **IN_AMSTERDAM) as ann,
    ):

        async def answer(**turn):
            """As soon as it is committed, so that the next turn cuts into its reply."""
            await ann.send(**turn)
            return await anext(r.answer async for r in ann if r.HasField("answer"))

        await answer(text="Book a room at three.")
        await answer(text="Yes.")
        if trouble == "restart":
            await mesh.stop()
            mesh = await start_mesh()
            cable.target = mesh.server.pairing.address
        if trouble != "interruption":
            cable.cut()
        reply = (await answer(text="Did that work?")).reply
        await answer(text="Yes.")
    assert await booked(mesh) == ["03-01 14:00Z"]
    assert reply.outcome == v1.OUTCOME_DONE
    assert " 3 " in reply.text


async def test_a_yes_makes_the_event_once_and_with_nothing_pending_brings_a_question(mesh):
    async with mesh.conversation(**IN_AMSTERDAM) as conversation:
        unprompted = (await conversation.ask("Yes.")).reply
        for text in ("Add swimming on Friday.", "Yes.", "Yes.", "Yes."):
            assert (await conversation.ask(text)).reply.outcome != v1.OUTCOME_ERROR
    assert unprompted.text.endswith("?")
    assert [start[:5] for start in await booked(mesh)] == ["03-05"]


async def test_tomorrow_is_in_the_zone_of_the_device_and_not_of_the_server(start_mesh):
    mesh = await start_mesh(site={"zone": "UTC"})
    for night in ("03-16T00:30+01:00", "03-27T00:30+01:00", "10-30T00:30+02:00"):
        now = datetime.fromisoformat(f"2027-{night}")
        async with mesh.conversation(zone="Europe/Amsterdam", time=now) as conversation:
            await conversation.ask("Add yoga tomorrow at nine am.")
            await conversation.ask("Yes.")
    assert await booked(mesh) == ["03-17 08:00Z", "03-28 07:00Z", "10-31 08:00Z"]


class Storyteller(Component):
    patience = 10

    async def reply(self, turn):
        return say(
            "One comes first. Two is slow. Three is last."
            if turn.signal.text == "story"
            else "Right."
        )


class SlowVoice:
    """Each sentence is a level of its own, and the story's second waits to be released."""

    def __init__(self):
        self.stuck, self.released = asyncio.Event(), asyncio.Event()

    async def synthesize(self, request):
        for word, level in [("One", 1), ("Two", 2), ("Three", 3), ("Right", 4)]:
            if word not in request.text:
                continue
            if word == "Two":
                self.stuck.set()
                await self.released.wait()
            audio = v1.Audio(pcm=np.full(RATE // 5, level, "<i2").tobytes(), sample_rate=RATE)
            end = request.text.index(".", request.text.index(word)) + 1
            yield v1.SynthesizeResponse(audio=audio, text_end=end)


async def test_a_sentence_that_was_still_being_synthesised_never_reaches_the_next_turn(start_mesh):
    story, voice = {"story": f"{__name__}:Storyteller"}, SlowVoice()
    mesh = await start_mesh(components=story, limits={"lag_seconds": 200})
    mesh.registry.provide(Synthesizer, lambda _: voice)
    interruption = await spoken("Stop, please.")
    async with (
        mesh.conversation(microphone=MICROPHONE, output=v1.OUTPUT_SPEECH) as conversation,
        Room(conversation) as room,
    ):
        await conversation.send(text="story")
        await voice.stuck.wait()
        room.say(interruption, after=0.4)
        await room.until(lambda: room.count(v1.PLAYBACK_CANCEL))
        voice.released.set()
        await room.until(lambda: room.count(v1.PLAYBACK_FINISH))
    played = np.frombuffer(b"".join(response.speech.pcm for response in room.responses), "<i2")
    assert set(played) == {1, 4}
    said = [e.utterance for e in await mesh.events(conversation.id) if e.HasField("utterance")]
    assert [each.signal.text for each in said] == ["One comes first.", "Right."]


class SlowEar:
    async def recognize(self, request):
        await asyncio.sleep(0 if request.partial else 0.5)
        return v1.RecognizeResponse(text="I like tea.", completeness=1)


async def test_each_turn_that_two_streams_lose_to_a_slow_stage_is_counted(start_mesh, monkeypatch):
    drops = []
    monkeypatch.setattr(telemetry.queue_drops, "add", lambda n, labels: drops.append(labels))
    mesh = await start_mesh(limits={"lag_seconds": 0.2})
    mesh.registry.provide(Recognizer, lambda _: SlowEar())

    async def flood(speaker):
        options = {"microphone": MICROPHONE, "listening": v1.LISTENING_PUSH_TO_TALK}
        async with mesh.conversation(speaker, **options) as conversation:
            for _ in range(10):
                await conversation.send(talking=True)
                for _ in range(30):
                    await conversation.send(audio=bytes(320))
                await conversation.send(talking=False)
            return answers([response async for response in conversation.settling()])

    first, second = await asyncio.gather(flood("Ann"), flood("Bob"))
    assert len(first) == len(second) == 10
    lost = sum("fell behind" in answer.reply.text for answer in first + second)
    assert lost == drops.count({"queue": "turns"}) > 0


async def test_a_call_that_a_device_has_replaced_is_ended(mesh):
    async def requests():
        yield v1.ConverseRequest(open=v1.Open(conversation_id="again", **TYPED))
        await asyncio.Event().wait()

    gateway = mesh.service(v1.GatewayService)
    async with closing(gateway.converse(requests())) as old:
        await anext(old)
        async with closing(gateway.converse(requests())) as new:
            assert (await anext(new)).opened.continued
            with pytest.raises(Fault, match="taken over"):
                await asyncio.wait_for(anext(old), 30)


async def test_closing_a_channel_while_its_readers_are_cancelled_leaks_nothing(start_mesh):
    mesh = await start_mesh(limits={"resume_seconds": 0.1})

    async def requests(name):
        yield v1.ConverseRequest(open=v1.Open(conversation_id=name, output=v1.OUTPUT_TEXT))
        await asyncio.Event().wait()

    async def read(remote, name, opened):
        async with closing(remote.service(v1.GatewayService).converse(requests(name))) as call:
            async for _ in call:
                opened.release()

    def held():
        gc.collect()
        calls = sum(type(each).__name__ == "StreamStreamCall" for each in gc.get_objects())
        return len(asyncio.all_tasks()), len(psutil.Process().net_connections("tcp")), calls

    async def burst(number):
        opened = asyncio.Semaphore(0)
        async with Remote(mesh.server.pairing) as remote:
            calls = (read(remote, f"{number}-{n}", opened) for n in range(20))
            readers = [asyncio.create_task(call) for call in calls]
            for _ in readers:
                await opened.acquire()
            for reader in readers:
                reader.cancel()
        await asyncio.wait(readers)

    async with mesh.conversation() as conversation:
        await conversation.ask(program="(Greet)")
    before = held()
    for number in range(50):
        await burst(number)
    async with asyncio.timeout(60):
        while any(now > then for now, then in zip(held(), before, strict=True)):
            await asyncio.sleep(0.5)
