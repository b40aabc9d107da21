"""Replies played in real time, in a room where the microphone hears the loudspeaker."""

import asyncio

import pytest

from tertulia.mesh.components import Component, say
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tests.speaking import Room, answers, spoken, to_floats, words

STORY = "The ferry leaves at dawn. It passes three small islands. By noon it reaches the harbour."


class Storyteller(Component):
    patience = 10

    async def reply(self, turn):
        return say(STORY if turn.signal.text == "story" else "Right.")


@pytest.fixture
async def mesh(start_mesh):
    return await start_mesh(components={"story": f"{__name__}:Storyteller"})


def aloud(mesh, **options):
    return mesh.conversation(microphone=MICROPHONE, output=v1.OUTPUT_SPEECH, **options)


async def start_story(room):
    await room.conversation.send(text="story")
    await room.until(lambda: any(response.speech.pcm for response in room.responses))


async def said(mesh, conversation):
    return [e.utterance for e in await mesh.events(conversation.id) if e.HasField("utterance")]


async def test_the_agent_does_not_answer_its_own_echo_and_hears_the_next_word(mesh):
    greeting = await spoken("Good morning to you.")
    async with aloud(mesh) as conversation, Room(conversation, echo=0.25) as room:
        await start_story(room)
        await room.until(lambda: room.count(v1.PLAYBACK_FINISH))
        room.say(greeting, after=0.05)
        await room.until(lambda: len(answers(room.responses)) == 2)
    assert words(answers(room.responses)[1]) == "good morning to you"
    story = (await said(mesh, conversation))[0]
    assert (story.signal.text, story.interrupted) == (STORY, False)


@pytest.mark.parametrize("echo", [0, 0.25])
async def test_an_interruption_stops_the_reply_and_only_what_was_played_is_recorded(mesh, echo):
    interruption = await spoken("Stop, please.")
    async with aloud(mesh) as conversation, Room(conversation, echo) as room:
        await start_story(room)
        room.say(interruption, after=1.7)
        await room.until(lambda: len(answers(room.responses)) == 2)
        await room.until(lambda: room.count(v1.PLAYBACK_FINISH))
    cancelled = [response.playback for response in room.responses].index(v1.PLAYBACK_CANCEL)
    later = [response.speech for response in room.responses[cancelled:] if response.speech.pcm]
    assert len(to_floats(later)) < 1.5 * MICROPHONE.sample_rate  # "Right." and none of the story
    story = (await said(mesh, conversation))[0]
    assert story.interrupted
    assert STORY.startswith(story.signal.text)
    assert story.signal.text
    assert "harbour" not in story.signal.text


async def test_a_murmur_lets_the_reply_go_on_from_where_it_was(mesh):
    murmur = await spoken("Uh-huh.")
    synthesis = mesh.service(v1.SynthesisService).synthesize(v1.SynthesizeRequest(text=STORY))
    whole = sum([len(block.audio.pcm) async for block in synthesis])
    async with aloud(mesh) as conversation, Room(conversation) as room:
        await start_story(room)
        room.say(murmur, after=2)
        await room.until(lambda: room.count(v1.PLAYBACK_FINISH))
    assert len(answers(room.responses)) == 1
    assert sum(len(response.speech.pcm) for response in room.responses) < 1.3 * whole
    assert [each.signal.text for each in await said(mesh, conversation)] == [STORY]


async def test_half_duplex_cannot_be_interrupted(mesh):
    interruption = await spoken("Stop, please.")
    async with (
        aloud(mesh, listening=v1.LISTENING_HALF_DUPLEX) as conversation,
        Room(conversation, echo=1) as room,
    ):
        await start_story(room)
        room.say(interruption, after=0.5)
        await asyncio.sleep(2.5)
        await conversation.send(text="enough")
        await room.until(lambda: room.count(v1.PLAYBACK_FINISH))
    assert [answer.turn.signal.text for answer in answers(room.responses)] == ["story", "enough"]
    assert not room.count(v1.PLAYBACK_PAUSE)


async def test_a_reply_that_came_too_soon_is_taken_back(mesh):
    first, second = await spoken("Turn on the lights."), await spoken("In the kitchen, please.")
    async with aloud(mesh) as conversation, Room(conversation) as room:
        room.say(first, after=0.2)
        room.say(second, after=0.2 + len(first) / MICROPHONE.sample_rate + 0.55)
        await room.until(lambda: answers(room.responses) and room.count(v1.PLAYBACK_FINISH))
    [answer] = answers(room.responses)
    assert words(answer).startswith("turn on the light")
    assert words(answer).endswith("in the kitchen please")
    assert any(response.partial for response in room.responses)
    assert sum(event.HasField("turn") for event in await mesh.events(conversation.id)) == 1
