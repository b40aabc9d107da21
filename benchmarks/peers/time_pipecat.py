"""Plays clips in real time through a Pipecat pipeline with its default turn-taking.

It has no network and no language model to wait for: each clip's reply is given with the job.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

import grpc
import soundfile
from loguru import logger
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.services.piper.tts import PiperTTSService
from pipecat.services.whisper.stt import WhisperSTTService
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import TransportParams
from pipecat.utils.time import time_now_iso8601
from pipecat.workers.runner import WorkerRunner

RATE = 16_000
BLOCK_BYTES = 640  # 20 ms, as its own transports deliver
PATIENCE_SECONDS = 12
QUIET_SECONDS = 0.6  # after a reply's last audio, by when Pipecat knows that it is over
AUDIO = TransportParams(audio_in_enabled=True, audio_out_enabled=True)


class Microphone(BaseInputTransport):
    def __init__(self):
        super().__init__(AUDIO)
        self.ready = asyncio.Event()

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)
        self.ready.set()


class Loudspeaker(BaseOutputTransport):
    def __init__(self):
        super().__init__(AUDIO)
        self.times = []

    async def start(self, frame):
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def write_audio_frame(self, frame):
        self.times.append(time.perf_counter())
        return True


class Replier(FrameProcessor):
    def __init__(self):
        super().__init__()
        self.reply, self.times = "", []

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        if isinstance(frame, frames.LLMContextFrame):
            self.times.append(time.perf_counter())
            await self.push_frame(frames.LLMFullResponseStartFrame())
            await self.push_frame(frames.LLMTextFrame(self.reply))
            await self.push_frame(frames.LLMFullResponseEndFrame())
        else:
            await self.push_frame(frame, direction)


class TertuliaRecognizer(WhisperSTTService):
    """The stock service in all but its model, which is our RecognitionService over gRPC."""

    def __init__(self, address, token):
        super().__init__()
        sys.path.append(str(Path(__file__).parents[2] / "proto"))
        self._messages, services = grpc.protos_and_services("tertulia/v1/recognition.proto")
        channel = grpc.aio.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
        self._service = services.RecognitionServiceStub(channel)
        self._headers = [("authorization", f"Bearer {token}")]

    def _load(self):
        pass

    async def run_stt(self, audio):
        request = self._messages.RecognizeRequest(audio={"pcm": audio})
        if text := (await self._service.Recognize(request, metadata=self._headers)).text:
            yield frames.TranscriptionFrame(text, self._user_id, time_now_iso8601())


async def play(clip, microphone, replier, loudspeaker):
    """Only a reply to a turn that ended after the speech did counts for the latency."""
    pcm = soundfile.read(clip["path"], dtype="int16")[0].tobytes()
    replier.reply, replier.times, loudspeaker.times = clip["reply"], [], []
    start = time.perf_counter()
    end, first = start + clip["end"], None
    for offset in range(0, len(pcm) + 2 * RATE * PATIENCE_SECONDS, BLOCK_BYTES):
        await asyncio.sleep(start + (offset + BLOCK_BYTES) / (2 * RATE) - time.perf_counter())
        block = pcm[offset : offset + BLOCK_BYTES].ljust(BLOCK_BYTES, b"\0")
        await microphone.push_audio_frame(frames.InputAudioRawFrame(block, RATE, 1))
        ended = next((each for each in replier.times if each > end), float("inf"))
        first = next((each for each in loudspeaker.times if each > ended), None)
        if (
            first
            and offset > len(pcm)
            and time.perf_counter() > loudspeaker.times[-1] + QUIET_SECONDS
        ):
            break
    cut_in = any(each < end for each in loudspeaker.times)
    return {"latency_ms": first and (first - end) * 1000, "cut_in": cut_in}


async def main(job):
    if "address" in job:
        recognizer = TertuliaRecognizer(job["address"], job["token"])
    else:
        whisper = WhisperSTTService.Settings(model=job["model"])
        recognizer = WhisperSTTService(settings=whisper, compute_type="int8")
    voice = PiperTTSService.Settings(voice=job["voice"])
    synthesizer = PiperTTSService(download_dir=Path(job["voice_folder"]), settings=voice)
    hearing = LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    user, agent = LLMContextAggregatorPair(LLMContext(), user_params=hearing)
    microphone, replier, loudspeaker = Microphone(), Replier(), Loudspeaker()
    pipeline = Pipeline([microphone, recognizer, user, replier, synthesizer, loudspeaker, agent])
    rates = PipelineParams(audio_in_sample_rate=RATE, audio_out_sample_rate=22_050)
    worker, runner = PipelineWorker(pipeline, params=rates), WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    running = asyncio.create_task(runner.run())
    await microphone.ready.wait()
    results = [await play(clip, microphone, replier, loudspeaker) for clip in job["clips"]]
    await worker.cancel()
    await running
    return results


logger.remove()
logger.add(sys.stderr, level="WARNING")
json.dump(asyncio.run(main(json.load(sys.stdin))), sys.stdout)
