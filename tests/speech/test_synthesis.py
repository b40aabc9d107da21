import asyncio
import threading
from functools import partial
from unittest.mock import Mock

import numpy as np
import pytest

from tertulia.mesh.models import Models
from tertulia.mesh.workers import Priority, Workers
from tertulia.speech.networks import Network, compute
from tertulia.speech.synthesis import phonemes
from tertulia.speech.synthesis.service import RECIPE
from tertulia.speech.synthesis.voice import Voice
from tertulia_client import v1
from tertulia_client.rpc import Fault

TEXT = "Hello, Zoë. It is 3:30 now, and your next meeting starts in 45 minutes."


@pytest.fixture
def voice_folder(services):
    return services.get(Models).derived("en_US-ljspeech-medium", *RECIPE)


async def blocks(synthesizer, text):
    return [block async for block in synthesizer.synthesize(v1.SynthesizeRequest(text=text))]


async def test_the_first_block_is_short_and_starts_with_sound(synthesizer):
    first = np.frombuffer((await blocks(synthesizer, TEXT))[0].audio.pcm, "<i2")
    assert 0.05 < len(first) / 22_050 < 0.25
    assert np.abs(first[:220]).max() > 100


async def test_text_end_follows_the_words_that_can_be_heard(synthesizer, hear):
    text = "The children walked along the river. Then they had lunch under a big tree."
    made = await blocks(synthesizer, text)
    ends = [block.text_end for block in made]
    assert ends == sorted(ends)
    assert ends[-1] == len(text)
    assert all(f"{text} "[end] == " " for end in ends if end)
    half = np.frombuffer(b"".join(block.audio.pcm for block in made[:5]), "<i2") / 32768
    assert len((await hear(half)).text.split()) - len(text[: ends[4]].split()) in (0, 1, 2)


def test_blocks_join_into_the_sound_of_the_whole(voice_folder):
    voice = Voice(voice_folder, 0, False)
    prior = voice._read(phonemes.sentences("We all went home.", "en")[0], 1).prior
    whole = voice._sound(prior, 0, prior.shape[2])
    joined = np.concatenate([voice._sound(prior, n, n + 24) for n in range(0, prior.shape[2], 24)])
    assert np.std(whole - joined) < np.std(whole) / 30


def test_a_cached_opening_costs_no_inference_and_sounds_the_same(voice_folder, monkeypatch):
    voice = Voice(voice_folder, 10**6, False)
    first = next(voice.speak(phonemes.sentences("Your sister Maria now lives in Delft.", "en"), 1))
    monkeypatch.delattr(Network, "run")
    again = next(voice.speak(phonemes.sentences("Your sister Maria now lives in Rome.", "en"), 1))
    assert np.array_equal(first.samples, again.samples)


@pytest.mark.parametrize("text", ["Yes. Yes. Yes.", "Your sister Maria now lives in Delft. Good."])
def test_a_reply_that_is_said_again_costs_no_inference(voice_folder, monkeypatch, text):
    def said(voice):
        blocks = voice.speak(phonemes.sentences(text, "en"), 1)
        return np.concatenate([block.samples for block in blocks])

    fresh, voice = said(Voice(voice_folder, 0, False)), Voice(voice_folder, 10**7, False)
    assert np.array_equal(said(voice), fresh)
    monkeypatch.delattr(Network, "run")
    assert np.array_equal(said(voice), fresh)


async def test_sadness_is_slower_and_softer_than_joy(say):
    sad = await say("I will see you tomorrow.", emotion=v1.EMOTION_SADNESS)
    glad = await say("I will see you tomorrow.", emotion=v1.EMOTION_JOY)
    assert len(sad) > 1.1 * len(glad)
    assert sad.std() < 0.8 * glad.std()


@pytest.mark.parametrize("text", ["", " \n", "...", "\0"])
async def test_nothing_to_say_is_no_audio(synthesizer, text):
    assert await blocks(synthesizer, text) == []


@pytest.mark.parametrize("text", ["a\0b", "😀", "<b>[[x", "é", "?! Hi. ... "])
async def test_odd_text_is_spoken_to_its_end(synthesizer, text):
    assert (await blocks(synthesizer, text))[-1].text_end == len(text)


async def test_too_long_a_text_is_refused(synthesizer):
    with pytest.raises(Fault, match="2000"):
        await blocks(synthesizer, "a" * 2001)


def test_an_endless_sentence_is_cut_between_words():
    parts = phonemes.sentences("and then we went on " * 100, "en")
    assert max(map(len, parts)) <= 302
    assert "".join(parts).count("ɛnt") == 100


@pytest.mark.parametrize(
    ("text", "sound"), [("Mira lives in Delft.", "lˈɪv"), ("Their lives in Delft.", "lˈaɪv")]
)
def test_to_live_is_told_from_lives(text, sound):
    assert sound in phonemes.sentences(text, "en")[0]


@pytest.mark.parametrize("text", ["yeah! thanks", "what? no", "Note: milk", "Done. Now go"])
def test_a_mark_without_a_space_after_it_is_not_read_out(text):
    assert phonemes.sentences(text.replace(" ", "", 1), "en") == phonemes.sentences(text, "en")


async def test_only_an_awaited_job_with_no_others_gets_the_second_core(voice_folder, monkeypatch):
    monkeypatch.setattr(Workers, "loaded", False)
    vocoder, latent = Network(voice_folder / "vocoder.onnx"), np.zeros((1, 192, 1, 2), np.float32)
    vocoder._helped = Mock()
    work, release = partial(vocoder.run, {"latent": latent}), threading.Event()
    await compute(Priority.PARTIAL, work, awaited=False)
    other = asyncio.create_task(compute(Priority.BACKGROUND, release.wait, awaited=False))
    await asyncio.sleep(0)
    await compute(Priority.REPLY, work, awaited=True)
    release.set()
    await other
    vocoder._helped.run.assert_not_called()
    await compute(Priority.REPLY, work, awaited=True)
    vocoder._helped.run.assert_called_once()


async def test_cancelling_ends_work_that_has_started(voice_folder):
    vocoder = Network(voice_folder / "vocoder.onnx")
    started, cancelled, over = (threading.Event() for _ in range(3))
    outputs = []

    def work():
        started.set()
        cancelled.wait()
        try:
            outputs.append(vocoder.run({"latent": np.zeros((1, 192, 1, 8), np.float32)}))
        finally:
            over.set()

    job = asyncio.create_task(compute(Priority.REPLY, work, awaited=True))
    await asyncio.to_thread(started.wait)
    job.cancel()
    await asyncio.wait([job])
    cancelled.set()
    await asyncio.to_thread(over.wait)
    assert outputs == []
