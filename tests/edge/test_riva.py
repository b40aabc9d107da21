"""Riva's stock client against the gateway, and the gateway as the client of a Riva API."""

import asyncio

import grpc
import numpy as np
import pytest
import soundfile
import soxr

from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tests.speaking import RATE, answers, hear, pcm, silence, spoken, words

riva = pytest.importorskip("riva.client", reason="needs the riva extra")
FIRST, SECOND = "My brother works in the garden.", "Good morning to you."


def stock(mesh, token=None):
    authorization = ["authorization", f"Bearer {token or mesh.server.pairing.token}"]
    return riva.Auth(uri=mesh.server.pairing.address, metadata_args=[authorization])


async def recording(path):
    samples = np.concatenate([await spoken(FIRST), silence(1.5), await spoken(SECOND)])
    soundfile.write(path, np.stack([soxr.resample(samples, RATE, 44_100)] * 2, 1), 44_100)
    return path


@pytest.mark.parametrize("suffix", ["wav", "flac"])
async def test_batch_recognition_of_a_file(mesh, tmp_path, suffix):
    audio = (await recording(tmp_path / f"two.{suffix}")).read_bytes()
    config = riva.RecognitionConfig(language_code="en-US", enable_automatic_punctuation=True)
    response = await asyncio.to_thread(
        riva.ASRService(stock(mesh)).offline_recognize, audio, config
    )
    heard = "".join(result.alternatives[0].transcript for result in response.results)
    assert heard.strip() == f"{FIRST} {SECOND}"


async def test_streaming_recognition_gives_interim_and_final_results(mesh, tmp_path):
    path = await recording(tmp_path / "two.wav")
    config = riva.StreamingRecognitionConfig(
        config={"language_code": "en-US"}, interim_results=True
    )
    riva.add_audio_file_specs_to_config(config, path)
    with riva.AudioChunkFileIterator(path, 1600) as chunks:
        responses = riva.ASRService(stock(mesh)).streaming_response_generator(chunks, config)
        results = [response.results[0] for response in await asyncio.to_thread(list, responses)]
    assert not results[0].is_final
    finals = [result.alternatives[0].transcript for result in results if result.is_final]
    assert finals == ["my brother works in the garden ", "good morning to you "]


async def test_synthesis_whole_and_streamed_at_the_rate_asked_for(mesh):
    service = riva.SpeechSynthesisService(stock(mesh))
    whole = await asyncio.to_thread(service.synthesize, FIRST, sample_rate_hz=16_000)
    parts = await asyncio.to_thread(
        lambda: list(service.synthesize_online(FIRST, sample_rate_hz=48_000))
    )
    assert len(parts) > 1
    assert sum(len(part.audio) for part in parts) == pytest.approx(3 * len(whole.audio), rel=0.01)
    request = v1.RecognizeRequest(audio=v1.Audio(pcm=whole.audio))
    assert "garden" in (await mesh.service(v1.RecognitionService).recognize(request)).text


@pytest.mark.parametrize(
    ("token", "config", "code"),
    [
        ("wrong", {}, grpc.StatusCode.UNAUTHENTICATED),
        (None, {"language_code": "nl-NL"}, grpc.StatusCode.INVALID_ARGUMENT),
        (None, {"encoding": "MULAW"}, grpc.StatusCode.INVALID_ARGUMENT),
    ],
)
async def test_what_cannot_be_served_is_refused(mesh, token, config, code):
    recognize = riva.ASRService(stock(mesh, token)).offline_recognize
    with pytest.raises(grpc.RpcError) as refusal:
        await asyncio.to_thread(recognize, bytes(3200), riva.RecognitionConfig(**config))
    assert refusal.value.code() is code


async def test_a_conversation_can_hear_and_speak_through_riva(mesh, start_mesh, tmp_path):
    far = mesh.server.pairing
    near = await start_mesh(
        tmp_path / "near",
        implementations={
            "recognition": "tertulia.speech.riva:Recognizer",
            "synthesis": "tertulia.speech.riva:Synthesizer",
        },
        riva={"address": far.address, "metadata": {"authorization": f"Bearer {far.token}"}},
    )
    audio = pcm(await spoken(FIRST))
    async with near.conversation(microphone=MICROPHONE, output=v1.OUTPUT_UNPLAYED_SPEECH) as talk:
        responses = await hear(talk, audio)
    assert words(answers(responses)[0]) == "my brother works in the garden"
    assert sum(len(response.speech.pcm) for response in responses) > 20_000

    async def blocks():
        yield v1.TranscribeRequest(audio=v1.Audio(pcm=audio))

    assert [
        each.text async for each in near.service(v1.RecognitionService).transcribe(blocks())
    ] == [FIRST]
