import re

import numpy as np
import pytest
import soundfile
import soxr
from rapidfuzz.distance import Levenshtein

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import FRAME
from tertulia.speech.recognition import whisper
from tertulia.speech.recognition.service import Recognizer
from tertulia.speech.recognition.utterances import Cutter
from tertulia_client import v1
from tertulia_client.rpc import Fault

QUESTION = "Where does my sister live?"
STORY = """Last summer we took the night train to the coast, and nobody slept at all.
In the morning my brother found a small house near the harbor. The owner gave us bread and coffee.
We spent the first week swimming, reading and walking along the beach. Then the weather changed,
so we stayed inside and played cards until the children were tired of it. On the last day
the sun came back, and we promised each other that we would return the following year."""


def words(text):
    return re.findall(r"\w+", text.lower())


def noise(seconds, level):
    return np.random.default_rng(0).normal(0, level, int(22_050 * seconds))


async def test_what_one_service_says_the_other_hears_over_grpc(mesh):
    blocks = mesh.service(v1.SynthesisService).synthesize(v1.SynthesizeRequest(text=QUESTION))
    audio = [block.audio async for block in blocks]
    whole = v1.Audio(pcm=b"".join(each.pcm for each in audio), sample_rate=audio[0].sample_rate)
    heard = await mesh.service(v1.RecognitionService).recognize(v1.RecognizeRequest(audio=whole))
    assert heard.text == QUESTION
    assert heard.confidence > 0.7


@pytest.mark.parametrize(
    "samples",
    [
        noise(0, 0),
        noise(10, 0),
        noise(10, 0.001),
        noise(2, 0.2),
        0.3 * np.sin(np.arange(22_050) / 8),
    ],
    ids=["nothing", "zeros", "faint noise", "loud noise", "tone"],
)
async def test_silence_and_noise_have_no_words(hear, samples):
    assert (await hear(samples)).text == ""


async def test_a_kitchen_has_no_words(hear, eval_data):
    kitchen, rate = soundfile.read(eval_data / "speech/noise-kitchen.flac")
    for second in range(0, 12, 3):
        assert (await hear(kitchen[second * rate : (second + 2) * rate], rate)).text == ""


async def test_quiet_noisy_and_narrow_speech_is_understood(say, hear):
    speech = await say(QUESTION)
    assert (await hear(speech / 100)).text == QUESTION
    noisy = speech + noise(5, speech.std() / 6)[: len(speech)]
    assert words((await hear(noisy)).text) == words(QUESTION)
    assert (await hear(soxr.resample(speech, 22_050, 8000), 8000)).text == QUESTION


async def test_one_word_is_heard_and_nothing_is_added(say, hear):
    assert words((await hear(await say("Yes."))).text) == ["yes"]


async def test_the_tiny_model_is_chosen_by_configuration(say, tmp_path):
    tiny = Recognizer(Registry(Config(tmp_path, {"speech": {"whisper": "tiny"}})))
    pcm = (await say(QUESTION) * 32767).astype("<i2").tobytes()
    heard = await tiny.recognize(v1.RecognizeRequest(audio=v1.Audio(pcm=pcm, sample_rate=22_050)))
    assert words(heard.text) == words(QUESTION)


async def test_accents_are_kept(say, hear):
    assert "São Paulo" in (await hear(await say("My sister lives in São Paulo, in Brazil."))).text


async def test_an_expected_name_wins_a_close_call_but_no_other(say, hear):
    names = ["Tariq Hassan", "Mira", "你好", ""]
    assert "Tariq" in (await hear(await say("Where does Tariq live?"), names=names)).text
    assert "Maria" in (await hear(await say("Where does Maria live?"), names=names)).text


async def test_a_turn_of_25_seconds(say, hear):
    speech = await say(STORY)
    assert 24 < len(speech) / 22_050 < 30
    assert Levenshtein.distance(words((await hear(speech)).text), words(STORY)) <= 3


@pytest.mark.parametrize(
    "draft",
    ["Where does my", "Where did your sister live now?", "<|endoftext|> 你好", "no " * 9000],
    ids=["short", "wrong", "foreign", "long"],
)
async def test_a_draft_never_changes_the_words(say, hear, draft):
    assert (await hear(await say(QUESTION), draft=draft)).text == QUESTION


@pytest.mark.parametrize(
    ("draft", "passes"), [("", 7), (QUESTION, 1), ("Where does my brother live?", 3)]
)
async def test_a_draft_saves_decoder_passes(say, hear, monkeypatch, draft, passes):
    calls, decode = [], whisper.Whisper._decode
    monkeypatch.setattr(
        whisper.Whisper, "_decode", lambda *given: calls.append(1) or decode(*given)
    )
    await hear(await say(QUESTION), draft=draft)
    assert len(calls) == passes


def test_a_loop_is_cut_back_but_a_person_may_repeat_themselves():
    assert whisper._loop([1, *[2, 3, 4, 5, 6, 7] * 3]) == 12
    assert whisper._loop([1, *[2, 3] * 4]) == 0


async def test_whole_questions_sound_more_complete_than_their_starts(say, hear):
    whole = await hear(await say("Can you move the meeting to Friday?"))
    cut_off = await hear(await say("Can you move the meeting with,"))
    assert cut_off.completeness < 0.5 < 0.75 < whole.completeness


@pytest.mark.parametrize(("seconds", "rate", "cause"), [(31, 22_050, "30 s"), (0.01, 100, "rate")])
async def test_audio_past_the_limits_is_refused(hear, seconds, rate, cause):
    with pytest.raises(Fault, match=cause):
        await hear(noise(seconds, 0), rate)


async def stream(recognizer, *audio):
    async def requests():
        for each in audio:
            yield v1.TranscribeRequest(audio=each)

    return [utterance async for utterance in recognizer.transcribe(requests())]


async def test_a_stream_is_cut_at_pauses_whatever_its_blocks(say, recognizer):
    question = await say(QUESTION)
    samples = np.concatenate(
        [noise(2, 0), question, noise(40, 0), await say("Thank you very much.")]
    )
    pcm = (samples * 32767).astype("<i2").tobytes()
    blocks = [v1.Audio(pcm=pcm[i : i + 9999], sample_rate=22_050) for i in range(0, len(pcm), 9999)]
    first, second = await stream(recognizer, *blocks)
    assert (first.text, second.text) == (QUESTION, "Thank you very much.")
    assert [first.start, second.start] == pytest.approx([2, 42 + len(question) / 22_050], abs=0.15)
    assert await stream(recognizer, v1.Audio(pcm=pcm, sample_rate=22_050)) == [first, second]


async def test_a_stream_keeps_its_rate(recognizer):
    with pytest.raises(Fault, match="may not change"):
        await stream(recognizer, v1.Audio(sample_rate=8000), v1.Audio(sample_rate=16_000))


@pytest.mark.parametrize("pause", [range(0), range(600, 610)])
def test_speech_without_end_is_cut_at_its_best_pause_and_none_is_lost(pause):
    cutter, frames = Cutter(), [np.full(FRAME, n, np.float32) for n in range(2000)]
    found = [each for n, frame in enumerate(frames) for each in cutter.add(frame, n not in pause)]
    found += cutter.finish()
    assert np.array_equal(np.concatenate([each.samples for each in found]), np.ravel(frames))
    assert max(len(each.samples) for each in found) < 30 * 16_000
    assert not pause or found[0].samples[-1] in pause
