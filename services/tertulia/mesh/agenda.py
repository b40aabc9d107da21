"""Intentions: which components are on in a conversation, and whose reply counts most."""

import asyncio
import pkgutil
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass

from pydantic import RootModel

from tertulia.mesh import telemetry
from tertulia.mesh.components import GUESS, PICKED, Component, Runner
from tertulia.mesh.config import Config, Section
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import invalid

EXECUTOR_PRIORITY = 50
MAX_WAITING_PARTS = 256


class Intention(Section):
    components: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()  # of the executor; refused while this is not active
    priority: int = 60  # of its components' proposals
    active: bool = True  # when a conversation opens
    then: tuple[str, ...] = ()  # the intentions that take its place once it is achieved


class ComponentSettings(Section):
    use: str  # "module:Class"
    topics: list[str] | None = None  # in place of the class's own
    patience: float | None = None


@dataclass(frozen=True)
class Installed:
    kind: type[Component]
    topics: frozenset[str]
    patience: float
    priority: int = Intention().priority  # if no intention names it


class Repertoire:
    """The components and intentions of a site, checked once at its start."""

    def __init__(self, registry: Registry) -> None:
        config = registry.config
        self.intentions = config.section("intentions", RootModel[dict[str, Intention]]).root
        self.configured = dict(self.intentions)
        self.watchers: set[Callable[[], None]] = set()  # told when a component comes or goes
        self._guests: dict[str, dict[str, Intention]] = {}
        named = config.section("components", RootModel[dict[str, str | ComponentSettings]]).root
        self.components = {name: _install(config, name, named[name]) for name in named}
        for name, intention in self.intentions.items():
            unknown = set(intention.components) - set(self.components)
            unknown |= set(intention.then) - set(self.intentions)
            if unknown:
                raise invalid(f"{config.origin}: intentions.{name}: {min(unknown)} is not declared")
        reachable = {name for each in self.intentions.values() for name in each.then}
        for name in self.priorities({*self.initial, *reachable}):
            self.components[name].kind.prepare(registry)

    @property
    def initial(self) -> set[str]:
        return {name for name, intention in self.intentions.items() if intention.active}

    def admit(self, name: str, installed: Installed, intentions: dict[str, Intention]) -> None:
        """Adds a component, to open conversations too. A configured intention stays as it is."""
        self.components[name], self._guests[name] = installed, intentions
        self._changed()

    def dismiss(self, name: str) -> None:
        del self.components[name], self._guests[name]
        self._changed()

    def _changed(self) -> None:
        self.intentions = dict(self.configured)
        for guest, intentions in self._guests.items():
            for name, declared in intentions.items():
                known = self.intentions.get(name, declared)
                joined = {"components": (*known.components, guest)}
                self.intentions[name] = known.model_copy(update=joined)
        for watcher in self.watchers:
            watcher()

    def switched_off(self, active: Iterable[str]) -> set[str]:
        """The functions that only inactive intentions name."""
        governed = {name for each in self.intentions.values() for name in each.functions}
        return governed - {name for each in active for name in self.intentions[each].functions}

    def priorities(self, active: Iterable[str]) -> dict[str, int]:
        """The components that are on. One that no intention names always is."""
        governed = {name for each in self.intentions.values() for name in each.components}
        on = {name: each.priority for name, each in self.components.items() if name not in governed}
        for intention in sorted((self.intentions[n] for n in active), key=lambda i: i.priority):
            on |= dict.fromkeys(intention.components, intention.priority)
        return on


def _install(config: Config, name: str, entry: str | ComponentSettings) -> Installed:
    settings = ComponentSettings(use=entry) if isinstance(entry, str) else entry
    try:
        kind = pkgutil.resolve_name(settings.use)
    except Exception as error:
        raise invalid(f"{config.origin}: components.{name}: {error}") from None
    if not (isinstance(kind, type) and issubclass(kind, Component)):
        raise invalid(f"{config.origin}: components.{name}: {settings.use} is not a Component")
    topics = kind.topics if settings.topics is None else settings.topics
    return Installed(kind, frozenset(topics), settings.patience or kind.patience)


@dataclass
class Bid:
    proposal: v1.Proposal
    parts: asyncio.Queue[v1.Proposal]
    patience: float

    async def rest(self) -> AsyncIterator[str]:
        """The words that follow an unfinished proposal."""
        part = self.proposal
        while part.unfinished:
            try:
                part = await asyncio.wait_for(self.parts.get(), self.patience)
            except TimeoutError:
                return
            if part.reply.text:
                yield part.reply.text


class Agenda:
    """The active intentions of one conversation, and their components."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._repertoire = session.registry.get(Repertoire)
        self._runners: dict[str, Runner] = {}
        self._guess_id = ""
        self._parts: dict[str, asyncio.Queue[v1.Proposal]] = {}
        self._proposals = session.subscribe("agenda", ["proposal"])
        self._installed: dict[str, Installed] = {}  # those that are on
        self._met = set(self._repertoire.intentions)
        self._activate(self._repertoire.initial)
        self._repertoire.watchers.add(self._refresh)
        session.on_close(lambda: self._repertoire.watchers.discard(self._refresh))

    @property
    def components(self) -> Iterable[str]:
        """The names of those that are on."""
        return self._runners.keys()

    async def initiatives(self) -> AsyncIterator[v1.Proposal]:
        """Sorts the proposals: bids go to `best_bid`, and those that answer no turn come out."""
        async for event in self._proposals:
            if event.source not in self._runners:
                continue
            proposal = event.proposal
            proposal.priority = proposal.priority or self._priorities[event.source]
            if proposal.HasField("reply"):
                proposal.reply.source = event.source
            if not event.source_event_ids:
                yield proposal
            elif self._guess_id in event.source_event_ids and event.source in self._parts:
                if self._parts[event.source].full():
                    telemetry.queue_drops.add(1, {"queue": "proposals"})
                else:
                    self._parts[event.source].put_nowait(proposal)

    async def best_bid(self, turn: v1.Turn) -> Bid | None:
        """The proposal that outbids the executor, if any. Each component has its own deadline."""
        installed, priorities = self._installed, self._priorities  # they may change meanwhile
        bidders = [name for name in self._runners if installed[name].kind.bids()]
        self._parts = {name: asyncio.Queue(MAX_WAITING_PARTS) for name in bidders}
        parts = self._parts
        asked = asyncio.get_running_loop().time()
        self._guess_id = self._session.publish(
            "gateway", topic=GUESS, turn=turn, turn_id=turn.signal.id
        ).id
        best, highest = None, EXECUTOR_PRIORITY
        for name in sorted(bidders, key=lambda name: -priorities[name]):
            if best and priorities[name] <= highest and parts[name].empty():
                continue  # not worth waiting for
            try:
                async with asyncio.timeout_at(asked + installed[name].patience):
                    proposal = await parts[name].get()
            except TimeoutError:
                continue
            if proposal.HasField("reply") and proposal.priority > highest:
                best = Bid(proposal, parts[name], installed[name].patience)
                highest = proposal.priority
        return best

    async def settle(self) -> None:
        """Gives the components a moment to react to what has been published."""
        with suppress(TimeoutError):
            async with asyncio.timeout(Component.patience):
                for events in (
                    *(runner.events for runner in self._runners.values()),
                    self._proposals,
                ):
                    await events.drained.wait()

    def pick(self, proposal: v1.Proposal, turn_id: str) -> None:
        self._session.publish("gateway", topic=PICKED, proposal=proposal, turn_id=turn_id)
        if achieved := self.active.intersection(proposal.achieved):
            intentions = self._repertoire.intentions
            following = {name for each in achieved for name in intentions[each].then}
            self._activate(self.active - achieved | following)

    def _refresh(self) -> None:
        """An intention that is new here starts as it would have; one that is over stays over."""
        starting = self._repertoire.initial - self._met
        self._met |= starting
        self._met -= self.active - self._repertoire.intentions.keys()
        self._activate((self.active | starting) & self._repertoire.intentions.keys())

    def _activate(self, intentions: set[str]) -> None:
        self.active = intentions
        self.switched_off = self._repertoire.switched_off(intentions)
        self._priorities = self._repertoire.priorities(intentions)
        before = self._installed
        self._installed = {name: self._repertoire.components[name] for name in self._priorities}
        for name in [name for name in self._runners if self._installed.get(name) != before[name]]:
            self._runners.pop(name).stop()
        for name in [name for name in self._priorities if name not in self._runners]:
            installed = self._installed[name]
            try:
                self._runners[name] = Runner(installed.kind(name, self._session), installed.topics)
            except Exception as error:
                telemetry.log_failure(f"component {name}", error)
        self._session.publish("gateway", intentions=v1.Intentions(names=sorted(intentions)))
