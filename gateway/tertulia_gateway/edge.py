"""GatewayService: gives each device's stream to its conversation, new or resumed."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import UTC, datetime

from grpc import StatusCode

from tertulia.mesh import telemetry
from tertulia.mesh.agenda import Repertoire
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault, closing, invalid
from tertulia_gateway.access.tokens import Caller, Tokens, caller
from tertulia_gateway.conversation.actor import Actor
from tertulia_gateway.conversation.link import Link
from tertulia_gateway.settings import Limits, SiteSettings, Understanding, check_zone
from tertulia_gateway.wiring import Wiring

AGENT = "Tertulia"
OPEN_WITHIN_SECONDS = 10


class Gateway:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._limits = registry.config.section("limits", Limits)
        self._site = registry.config.section("site", SiteSettings)
        self._tokens = registry.get(Tokens)
        registry.config.section("understanding", Understanding)  # mistakes show at the start
        registry.get(Repertoire)
        self._conversations: dict[str, tuple[Link, asyncio.Task[None]]] = {}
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
        link = self._resumed(first.open, device)
        continued = link is not None
        link = link or self._start(first.open, device)
        async with closing(link.attach(requests, first.open, continued)) as responses:
            async for response in responses:
                yield response

    async def suspend(self) -> None:
        """Stops every conversation in such a way that its device can resume it later."""
        self._suspended = True
        conversations = list(self._conversations.values())
        for link, _ in conversations:
            link.fail(Fault(StatusCode.UNAVAILABLE, "the gateway is stopping"))
        await asyncio.gather(*(task for _, task in conversations))

    def _resumed(self, opening: v1.Open, device: Caller) -> Link | None:
        if opening.conversation_id not in self._conversations:
            return None
        link, _ = self._conversations[opening.conversation_id]
        if link.device != device.name:
            raise Fault(StatusCode.PERMISSION_DENIED, "this conversation is another device's")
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
        self._make_room()
        start = opening.time if opening.HasField("time") else datetime.now(UTC)
        ruler = v1.TemporalRuler(container_id=opening.conversation_id, start=start)
        scenario = v1.Scenario(id=opening.conversation_id, ruler=ruler, context=context)
        link = Link(device.name, lambda: self._tokens.valid(device), self._limits)
        task = asyncio.create_task(self._hold(scenario, link, opening))
        self._conversations[scenario.id] = link, task
        return link

    def _make_room(self) -> None:
        links = [link for link, _ in self._conversations.values() if not link.failure]
        if len(links) < self._limits.conversations:
            return
        full = f"this gateway holds at most {self._limits.conversations} conversations"
        abandoned = next((link for link in links if not link.attached), None)
        if abandoned is None:
            raise Fault(StatusCode.RESOURCE_EXHAUSTED, full)
        abandoned.fail(Fault(StatusCode.RESOURCE_EXHAUSTED, full))

    async def _hold(self, scenario: v1.Scenario, link: Link, opening: v1.Open) -> None:
        telemetry.conversations.add(1)
        try:
            await self._registry.get(Wiring).ready(*_services_for(opening))
            await Actor(Session(self._registry, scenario), link, opening).run()
        except Fault as fault:
            link.fail(fault)
        except Exception as error:
            telemetry.log_failure("a conversation", error)
            link.fail(Fault(StatusCode.INTERNAL, "the conversation failed; see the server's log"))
        finally:
            del self._conversations[scenario.id]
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
