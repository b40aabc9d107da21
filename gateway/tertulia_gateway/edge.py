"""GatewayService: gives each device's stream to its conversation, new or resumed."""

import asyncio
import os
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from grpc import StatusCode

from tertulia.mesh import telemetry
from tertulia.mesh.agenda import Repertoire
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia.mesh.workers import workers
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing, invalid
from tertulia_gateway.access.tokens import Caller, Tokens, caller
from tertulia_gateway.compression import Compression
from tertulia_gateway.conversation.actor import Actor
from tertulia_gateway.conversation.link import Link
from tertulia_gateway.settings import Limits, SiteSettings, Understanding, check_zone
from tertulia_gateway.wiring import Wiring

AGENT = "Tertulia"
OPEN_WITHIN_SECONDS = 10
SPOKEN_A_CORE = 15
LIGHT_LOAD = 8  # so few spoken conversations are not what strains a machine


class _Held(NamedTuple):
    link: Link
    session: Session
    spoken: bool
    task: asyncio.Task[None]


class Gateway:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._limits = registry.config.section("limits", Limits)
        self._site = registry.config.section("site", SiteSettings)
        self._tokens = registry.get(Tokens)
        self._most_spoken = self._limits.spoken_conversations or (
            SPOKEN_A_CORE * (os.cpu_count() or 1)
            if v1.RecognitionService in registry.get(Wiring).local
            else self._limits.conversations
        )
        registry.config.section("understanding", Understanding)  # mistakes show at the start
        registry.get(Repertoire)
        self._conversations: dict[str, _Held] = {}
        self._suspended = False

    async def converse(
        self, requests: AsyncIterator[v1.ConverseRequest]
    ) -> AsyncIterator[v1.ConverseResponse]:
        requests = aiter(requests)
        first = None
        with suppress(TimeoutError):
            async with asyncio.timeout(OPEN_WITHIN_SECONDS):
                first = await anext(requests, None)
        if first is None or not first.HasField("open"):
            raise invalid("the first request must be an Open")
        device = caller.get()
        _check(first.open, device)
        compression = Compression(first.open.microphone) if first.open.compressed else None
        link = await self._resumed(first.open, device)
        continued = link is not None
        link = link or self._start(first.open, device)
        if compression:
            requests = compression.decoded(requests, link.fail)
        async with closing(link.attach(requests, first.open, continued)) as responses:
            async for response in responses:
                yield compression.encoded(response) if compression else response

    async def drain(self, seconds: float) -> None:
        """Takes no more conversations, and suspends each of its own once its turn is over."""
        self._suspended = True
        for held in self._conversations.values():
            held.link.draining = True
            held.link.wake.set()
        if self._conversations:
            await asyncio.wait([h.task for h in self._conversations.values()], timeout=seconds)

    async def suspend(self) -> None:
        """Stops every conversation in such a way that its device can resume it later."""
        self._suspended = True
        conversations = list(self._conversations.values())
        for held in conversations:
            held.link.fail(Fault(StatusCode.UNAVAILABLE, "the gateway is stopping"))
        await asyncio.gather(*(held.task for held in conversations))

    async def _resumed(self, opening: v1.Open, device: Caller) -> Link | None:
        if opening.conversation_id not in self._conversations:
            return None
        link, session, *_ = self._conversations[opening.conversation_id]
        if link.device != device.name:
            raise Fault(StatusCode.PERMISSION_DENIED, "this conversation is another device's")
        if session.epoch and not link.failure:
            request = v1.BeginRequest(scenario=session.scenario, epoch=session.epoch)
            try:
                await self._registry.get(v1.ExecutionService).begin(request)
            except Fault as fault:
                if fault.code is StatusCode.FAILED_PRECONDITION:  # it has been elsewhere since
                    link.fail(Fault(StatusCode.UNAVAILABLE, str(fault)))
        if link.failure:
            raise Fault(StatusCode.UNAVAILABLE, "this conversation is still being put away")
        return link

    def _start(self, opening: v1.Open, device: Caller) -> Link:
        if self._suspended:
            raise Fault(StatusCode.UNAVAILABLE, "the gateway is stopping")
        context = v1.ScenarioContext(
            agent=AGENT,
            device=device.name,
            zone=check_zone(opening.zone or self._site.zone),
            place=opening.place or self._site.place,
            consent_given=opening.consent_given,
        )
        spoken = opening.HasField("microphone")
        self._make_room(spoken)
        start = opening.time if opening.HasField("time") else datetime.now(UTC)
        ruler = v1.TemporalRuler(container_id=opening.conversation_id, start=start)
        scenario = v1.Scenario(id=opening.conversation_id, ruler=ruler, context=context)
        link = Link(device.name, lambda: self._tokens.valid(device), self._limits)
        session = Session(self._registry, scenario)
        task = asyncio.create_task(self._hold(session, link, opening))
        self._conversations[scenario.id] = _Held(link, session, spoken, task)
        return link

    def _make_room(self, spoken: bool) -> None:
        open_now = [held for held in self._conversations.values() if not held.link.failure]
        listening = sum(held.spoken and held.link.attached for held in open_now)
        if spoken and listening >= self._most_spoken:
            full = f"this gateway holds at most {self._most_spoken} spoken conversations"
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, full)
        if spoken and listening >= LIGHT_LOAD and workers.strained:
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, "this gateway's processors are fully used")
        links = [held.link for held in open_now]
        if len(links) < self._limits.conversations:
            return
        full = f"this gateway holds at most {self._limits.conversations} conversations"
        abandoned = next((link for link in links if not link.attached), None)
        if abandoned is None:
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, full)
        abandoned.fail(Fault(StatusCode.RESOURCE_EXHAUSTED, full))

    async def _hold(self, session: Session, link: Link, opening: v1.Open) -> None:
        telemetry.conversations.add(1)
        try:
            await self._registry.get(Wiring).ready(*_services_for(opening))
            await Actor(session, link, opening).run()
        except Fault as fault:
            link.fail(fault)
        except Exception as error:
            telemetry.log_failure("a conversation", error)
            link.fail(Fault(StatusCode.INTERNAL, "the conversation failed; see the server's log"))
        finally:
            del self._conversations[session.id]
            link.close()
            telemetry.conversations.add(-1)


def _check(opening: v1.Open, device: Caller) -> None:
    if not re.fullmatch(r"[A-Za-z0-9-]{1,64}", opening.conversation_id):
        raise invalid("a conversation's id has 1 to 64 letters, digits and hyphens")
    if opening.output not in v1.Output.values() or opening.listening not in v1.Listening.values():
        raise invalid("this gateway does not know that kind of output or listening")
    if max(len(opening.place), len(opening.wake_name)) > 200:
        raise invalid("a place or a wake name has at most 200 characters")
    if not 0 <= opening.time.seconds < 2**33:
        raise invalid("a conversation's time lies between 1970 and 2240")
    if opening.topics:
        device.require(v1.ROLE_COMPONENT)


def _services_for(opening: v1.Open) -> list[type]:
    """What must be loaded before a conversation opens, so that its first turn is not slow."""
    needed: list[type] = [v1.ExecutionService, v1.ParsingService, v1.RecordingService]
    if opening.HasField("microphone"):
        needed.append(v1.RecognitionService)
    if opening.output not in (v1.OUTPUT_TEXT, v1.OUTPUT_DEVICE_SPEECH):
        needed.append(v1.SynthesisService)
    return needed
