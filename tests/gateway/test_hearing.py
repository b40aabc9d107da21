"""Speech through the gateway, with the real models, sent faster than real time."""

import numpy as np
import pytest
import soundfile
import soxr
from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault
from tests.harness import files_holding
from tests.speaking import RATE, answers, hear, pcm, silence, spoken, words

SENTENCE = "My brother works in the garden."
HEARD = "my brother works in the garden"


def listening(mesh, **options):
    return mesh.conversation(**{"microphone": MICROPHONE, **options})


def seconds(ruler):
    return (ruler.end.ToMilliseconds() - ruler.start.ToMilliseconds()) / 1000


async def test_every_format_gives_the_same_words_and_times(mesh):
    sentence = np.concatenate([silence(0.5), await spoken(SENTENCE), silence(1.5)])
    lengths = []
    for rate, channels, block_ms in [
        (16000, 1, 10),
        (16000, 2, 30),
        (48000, 4, 170),
        (8000, 1, 999),
    ]:
        samples = np.repeat(soxr.resample(sentence, RATE, rate), channels)
        microphone = v1.AudioFormat(sample_rate=rate, channels=channels)
        async with listening(mesh, microphone=microphone) as conversation:
            block = 2 * channels * rate * block_ms // 1000
            [answer] = answers(await hear(conversation, pcm(samples), block))
        assert words(answer) == HEARD
        lengths.append(seconds(answer.turn.signal.time))
    assert max(lengths) - min(lengths) < 0.15


async def test_an_unsupported_format_is_refused_when_the_stream_opens(mesh):
    with pytest.raises(Fault) as refusal:
        await listening(mesh, microphone=v1.AudioFormat(sample_rate=100)).__aenter__()
    assert refusal.value.code is StatusCode.INVALID_ARGUMENT


async def test_silence_and_faint_noise_make_no_turn(mesh):
    noise = np.random.default_rng(0).normal(0, 0.003, 10 * RATE)
    async with listening(mesh) as conversation:
        responses = await hear(conversation, pcm(silence(10), noise), 6400)
    assert not any(response.WhichOneof("kind") for response in responses)


async def test_speech_at_the_first_sample_keeps_its_first_word(mesh):
    async with listening(mesh) as conversation:
        [answer] = answers(await hear(conversation, pcm(await spoken(SENTENCE))))
    assert words(answer) == HEARD


async def test_a_fan_does_not_hold_the_turn_open(mesh):
    sentence = await spoken(SENTENCE)
    fan = np.convolve(np.random.default_rng(0).normal(size=22 * RATE), np.ones(8), "same")
    fan *= sentence.std() / fan.std() / 10**0.5
    fan[: len(sentence)] += sentence
    async with listening(mesh) as conversation:
        [answer] = answers(await hear(conversation, pcm(fan), 6400))
    assert seconds(answer.turn.signal.time) < len(sentence) / RATE + 0.6


async def test_words_after_a_pause_join_the_turn_and_later_ones_do_not(mesh):
    first, second = await spoken("My brother works"), await spoken("in the garden.")
    audio = pcm(first, silence(0.35), second, silence(2), await spoken("Good morning."))
    async with listening(mesh) as conversation:
        turns = answers(await hear(conversation, audio, len(audio)))
    assert [words(answer) for answer in turns] == [HEARD, "good morning"]


async def test_a_short_no_refuses_consent(mesh):
    async with listening(mesh, speaker="Zenobia", consent_given=False) as conversation:
        await conversation.ask("I live in Quito.")
        [answer] = answers(
            await hear(conversation, pcm(silence(0.3), await spoken("No."), silence(1)))
        )
    assert answer.turn.consent == v1.CONSENT_REFUSED
    assert not files_holding(mesh.data, "Zenobia")
    assert not (mesh.data / "media").exists()


async def test_a_turn_is_recorded_with_its_audio(mesh, tmp_path):
    async with listening(mesh, consent_given=False) as conversation:
        await hear(conversation, pcm(await spoken(SENTENCE)))
        await conversation.ask("Yes.")
    events = await mesh.events(conversation.id)
    [turn] = [event for event in events if "brother" in event.turn.signal.text]
    [audio] = [event for event in events if event.id == turn.turn.audio_signal_id]
    assert turn.id in audio.source_event_ids
    parts = mesh.service(v1.RecordingService).read_media(v1.ReadMediaRequest(signal_id=audio.id))
    (tmp_path / "turn.wav").write_bytes(b"".join([part.data async for part in parts]))
    assert soundfile.info(tmp_path / "turn.wav").frames == audio.signal.audio.samples > RATE


async def test_push_to_talk_hears_only_while_the_button_is_down(mesh):
    halves = await spoken("My brother works"), silence(1.5), await spoken("in the garden.")
    async with listening(mesh, listening=v1.LISTENING_PUSH_TO_TALK) as conversation:
        await conversation.send(audio=pcm(await spoken("Good morning."), silence(1)))
        await conversation.send(talking=True)
        await conversation.send(audio=pcm(*halves, silence(0.1)))
        await conversation.send(talking=False)
        [answer] = answers(await hear(conversation, b""))
    assert words(answer) == HEARD


async def test_a_wake_name_is_needed_to_start(mesh):
    async with listening(mesh, wake_name="Computer") as conversation:
        assert not any(
            r.WhichOneof("kind") for r in await hear(conversation, pcm(await spoken(SENTENCE)))
        )
        [answer] = answers(await hear(conversation, pcm(await spoken(f"Computer, {SENTENCE}"))))
    assert words(answer) == HEARD


async def test_a_device_that_speaks_itself_is_not_heard_until_it_has_finished(mesh):
    sentence = pcm(await spoken(SENTENCE), silence(1.2))
    async with listening(mesh, output=v1.OUTPUT_DEVICE_SPEECH, consent_given=False) as conversation:
        await conversation.ask("I live in Quito.")
        assert not answers(await hear(conversation, sentence, 6400))
        await conversation.send(played=v1.Played())
        assert len(answers(await hear(conversation, sentence))) == 1


async def test_human_recordings_are_understood(mesh, eval_data):
    samples, _ = soundfile.read(eval_data / "speech/libri-1688-142285-0003.flac")
    async with listening(mesh, output=v1.OUTPUT_UNPLAYED_SPEECH) as conversation:
        responses = await hear(conversation, pcm(samples, silence(1.2)))
    assert "better than anything" in words(answers(responses)[-1])
    assert any(response.speech.pcm for response in responses)
