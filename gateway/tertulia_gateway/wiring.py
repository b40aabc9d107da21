"""Provides each service: built here, or reached by address."""

import asyncio
import pkgutil
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, cast

from pydantic import Field, RootModel

from tertulia.mesh.registry import Registry
from tertulia.mesh.services import LocalService
from tertulia_client.pairing import Pairing, is_loopback
from tertulia_client.rpc import invalid
from tertulia_gateway.access.certificate import Certificate
from tertulia_gateway.access.tokens import Tokens
from tertulia_gateway.catalogue import SERVICES, Protocol, Service, part_named
from tertulia_gateway.replicas import Replicas
from tertulia_gateway.settings import Calls, ServerSettings
from tertulia_gateway.voter import HERE, VOTERS, Voting

Stateless = Literal["recognition", "synthesis", "parser", "vision", "speaker"]
Places = Annotated[list[str], Field(min_length=1)]

_importing = threading.RLock()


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
