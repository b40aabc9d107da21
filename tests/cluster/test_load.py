"""The parts of `tertulia load`, and a gateway that cannot keep up."""

import asyncio
import time
from contextlib import AsyncExitStack

import numpy as np
import pytest

from tertulia.mesh import workers
from tertulia.speech.recognition.service import Recognizer
from tertulia_client import v1
from tertulia_client.bundling import Bundler
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault
from tertulia_gateway import edge
from tertulia_gateway.load import report
from tertulia_gateway.load.plan import Remark, Turn, plan
from tests.speaking import answers, pcm


def test_the_plan_is_spread_evenly_and_leaves_room_after_a_long_clip():
    short, long = Remark("short", bytes(32_000)), Remark("long", bytes(12 * 32_000))
    starts = [[turn.start for turn in turns] for turns in plan([short], 2, 20, 10)]
    assert starts == [[0, 10], [5, 15]]
    assert [turn.start for turn in plan([long], 1, 30, 10)[0]] == [0, 14, 28]


def test_failures_and_replies_that_cut_in_do_not_flatter_the_percentiles():
    remark = Remark("clip", speech_end=2)
    turns = [Turn(0, remark, 0, replied=at, failure="") for at in (1, 2.25, 2.75)]
    figures = report.summary([*turns, Turn(0, remark, 0, replied=2, failure="Sorry")])
    assert [figures[key] for key in ("turns", "failed", "cut_in", "p50_ms")] == [4, 1, 1, 500]


def test_bundles_keep_every_byte_and_never_delay_the_edges_of_a_sound():
    hiss = np.random.default_rng(0).normal(0, 0.0004, 3 * 16_384)
    audio = pcm(hiss, 0.3 * np.sin(np.arange(16_384) / 5), hiss)
    bundler = Bundler(MICROPHONE)
    sent = [bundler.add(audio[at : at + 1024]) for at in range(0, len(audio), 1024)]
    assert b"".join([*sent, bundler.flush()]) == audio
    assert all(sent[96:99] + sent[128:160])
    assert sum(map(bool, sent)) < len(sent) / 2


async def test_newcomers_are_refused_only_while_replies_queue(start_mesh, monkeypatch):
    def compute():
        until = time.thread_time() + 0.02
        while time.thread_time() < until:
            pass

    monkeypatch.setattr(workers, "BUSY_SHARE", 1e-6)  # however slowly this machine computes
    monkeypatch.setattr(edge, "workers", crowded := workers.Workers(threads=1))
    monkeypatch.setattr(edge, "LIGHT_LOAD", 1)
    mesh = await start_mesh()
    async with AsyncExitStack() as stack:

        async def join(**options):
            return await stack.enter_async_context(mesh.conversation(**options))

        held = await join(microphone=MICROPHONE)
        await asyncio.gather(
            *(crowded.run(workers.Priority.RECOGNITION, compute) for _ in range(35))
        )
        with pytest.raises(Fault, match="fully used"):
            await join(microphone=MICROPHONE)
        for conversation in held, await join():
            assert (await conversation.ask(program="(Greet)")).reply.text
        while crowded.strained:
            await crowded.run(workers.Priority.RECOGNITION, int)
        await join(microphone=MICROPHONE)


class Slow:
    """A recogniser that takes longer than the speech did."""

    async def recognize(self, request):
        await asyncio.sleep(0 if request.partial else 1)
        return v1.RecognizeResponse(text="I like tea.", completeness=1)


async def test_a_slow_stage_costs_turns_and_not_ever_more_lag(start_mesh):
    mesh = await start_mesh(limits={"lag_seconds": 0.3})
    mesh.registry.provide(Recognizer, lambda _: Slow())
    options = {"microphone": MICROPHONE, "listening": v1.LISTENING_PUSH_TO_TALK}
    async with mesh.conversation(**options) as behind, mesh.conversation("Bob") as other:
        for _ in range(8):
            await behind.send(talking=True)
            for _ in range(20):
                await behind.send(audio=bytes(320))
                await asyncio.sleep(0.01)
            await behind.send(talking=False)
        assert (await other.ask(program="(Greet)")).reply.outcome != v1.OUTCOME_ERROR
        replies = [a.reply.text for a in answers([r async for r in behind.settling()])]
    assert len(replies) == 8
    assert 1 <= sum("fell behind" in reply for reply in replies) < 8
