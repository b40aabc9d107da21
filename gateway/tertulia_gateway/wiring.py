"""Which class implements each service, and whether it runs here or by address."""

import asyncio
import pkgutil
import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal, cast

from pydantic import Field, RootModel

from tertulia.mesh.registry import Registry
from tertulia.mesh.services import LocalService
from tertulia_client import v1
from tertulia_client.pairing import Pairing, is_loopback
from tertulia_client.rpc import invalid
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import Tokens
from tertulia_gateway.replicas import Replicas
from tertulia_gateway.settings import Calls, ServerSettings
from tertulia_gateway.voter import HERE, VOTERS, Voting

Protocol = Callable[..., Any]
Stateless = Literal["recognition", "synthesis", "parser", "vision", "speaker"]
Places = Annotated[list[str], Field(min_length=1)]


@dataclass(frozen=True)
class Service:
    part: str  # its name in `--only` and in [services]; a part's services share a process
    implementation: str
    role: v1.Role = v1.ROLE_ADMIN  # the least that may call it


SERVICES: dict[Protocol, Service] = {
    v1.GatewayService: Service("gateway", "tertulia_gateway.edge:Gateway", v1.ROLE_DEVICE),
    v1.ComponentService: Service(
        "gateway", "tertulia_gateway.attached.service:Components", v1.ROLE_COMPONENT
    ),
    v1.DeviceService: Service("gateway", "tertulia_gateway.access.service:Devices"),
    v1.TracingService: Service("gateway", "tertulia_gateway.tracing:Tracing"),
    v1.RecognitionService: Service(
        "recognition", "tertulia.speech.recognition.service:Recognizer", v1.ROLE_COMPONENT
    ),
    v1.SynthesisService: Service(
        "synthesis", "tertulia.speech.synthesis.service:Synthesizer", v1.ROLE_COMPONENT
    ),
    v1.VisionService: Service("vision", "tertulia.vision.service:Vision", v1.ROLE_COMPONENT),
    v1.SpeakerService: Service(
        "speaker", "tertulia.identity.voices.service:Speakers", v1.ROLE_COMPONENT
    ),
    v1.ParsingService: Service("parser", "tertulia.parser.service:Parser", v1.ROLE_COMPONENT),
    v1.ExecutionService: Service("store", "tertulia.dataflow.service:Executor"),
    v1.KnowledgeService: Service("store", "tertulia.knowledge.service:Knowledge"),
    v1.PeopleService: Service("store", "tertulia.store.service:Directory"),
    v1.IdentityService: Service("store", "tertulia.identity.service:Identities"),
    v1.SceneService: Service("store", "tertulia.vision.scenes:Scenes"),
    v1.CalendarService: Service("store", "tertulia.domains.agenda.service:Calendars"),
    v1.ContactsService: Service("store", "tertulia.domains.contacts.service:Contacts"),
    v1.PrivacyService: Service("store", "tertulia_gateway.privacy.service:Privacy"),
    v1.RecordingService: Service("store", "tertulia.recording.service:Recorder"),
}
PARTS = {service.part for service in SERVICES.values()}
IN_THE_STORE = {"executor", "knowledge", "people", "recorder"}

_importing = threading.RLock()


def part_named(name: str) -> str:
    if name not in PARTS | IN_THE_STORE:
        raise invalid(f"there is no service called {name!r}; there are {', '.join(sorted(PARTS))}")
    return "store" if name in IN_THE_STORE else name


class Wiring:
    """Provides every service to the registry. One that is not used is never loaded."""

    def __init__(self, registry: Registry) -> None:
        config = registry.config
        if config.origin.is_file():  # a site's own components and domains lie beside it
            sys.path.append(str(config.origin.resolve().parent))
        places = config.section("services", RootModel[dict[str, str | Places]]).root
        replicas = {part_named(n): _pairings(registry, n, at) for n, at in places.items()}
        self.elsewhere = {part: pairings[0] for part, pairings in replicas.items()}
        calls = config.section("calls", Calls)
        self._remotes = {part: Replicas(at, calls, part) for part, at in replicas.items()}
        self._members: list[Replicas] = []
        votings = config.section("voting", RootModel[dict[str, Voting]]).root
        if wrong := votings.keys() - (VOTERS.keys() - replicas.keys()):
            reason = f"only {' and '.join(VOTERS)} can vote, and not if [services] names them too"
            raise invalid(f"{config.origin}: voting.{min(wrong)}: {reason}")
        self.local: dict[Protocol, LocalService[Any]] = {}
        for protocol, service in SERVICES.items():
            if service.part in self._remotes:
                proxy = self._remotes[service.part].service(protocol)
            else:
                build: Callable[[], Any] = partial(_build, service, registry)
                if voting := votings.get(service.part):
                    build = self._voter(registry, protocol, voting, calls)
                local = LocalService(protocol, build)
                self.local[protocol], proxy = local, local.proxy
            registry.provide(protocol, partial(lambda proxy, _: proxy, proxy))

    async def ready(self, *protocols: Protocol) -> None:
        """Loads those that run here, side by side."""
        await asyncio.gather(*(self.local[p].ready() for p in protocols if p in self.local))

    async def close(self) -> None:
        for remote in (*self._remotes.values(), *self._members):
            await remote.close()

    def _voter(
        self, registry: Registry, protocol: Protocol, voting: Voting, calls: Calls
    ) -> Callable[[], Any]:
        service, others = SERVICES[protocol], {}
        once = calls.model_copy(update={"retry_seconds": 0})  # the others stand in for it
        for place in set(voting.members) - {HERE}:
            self._members.append(Replicas([_pairing(registry, place)], once, service.part))
            others[place] = self._members[-1].service(protocol)

        def build() -> Any:
            members = {at: others.get(at) or _build(service, registry) for at in voting.members}
            return VOTERS[service.part](members, voting)

        return build


def _imported(name: str) -> Any:
    """One at a time: threads that enter a package by different modules can get half of one."""
    with _importing:
        return pkgutil.resolve_name(name)


def _build(service: Service, registry: Registry) -> Any:
    if service.part == "store":  # whichever is asked for, nothing overdue for erasure is served
        registry.get(_imported("tertulia_gateway.privacy.erasure:started_eraser"))
    config = registry.config
    replaced = config.section("implementations", RootModel[dict[Stateless, str]]).root
    if (name := replaced.get(cast(Stateless, service.part))) is None:
        return registry.get(_imported(service.implementation))
    try:
        kind = _imported(name)
    except Exception as error:
        raise invalid(f"{config.origin}: implementations.{service.part}: {error}") from None
    return registry.get(kind)


def _pairings(registry: Registry, name: str, places: str | list[str]) -> list[Pairing]:
    places = places.split(",") if isinstance(places, str) else places
    if len(places) > 1 and part_named(name) == "store":
        raise invalid(f"{registry.config.origin}: services: a site has one store")
    return [_pairing(registry, place.strip()) for place in places]


def _pairing(registry: Registry, place: str) -> Pairing:
    """A pairing file, or the address of a server that has this site's admin token."""
    if not place.endswith(".json"):
        token = registry.get(Tokens).admin
        if is_loopback(place) and not registry.config.section("server", ServerSettings).mutual_tls:
            return Pairing(place, token)
        return registry.get(Certificate).pairing(place, token)
    try:
        return Pairing.load(registry.config.path(place))
    except (OSError, ValueError) as error:
        raise invalid(f"{registry.config.origin}: services: {error}") from None
