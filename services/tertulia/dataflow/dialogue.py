"""One conversation's graph: plan a turn freely, commit it once, and resume from the journal."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from time import time_ns
from typing import Any
from zoneinfo import ZoneInfo

from grpc import StatusCode

from tertulia.dataflow import ranker
from tertulia.dataflow.context import SOURCE, Context
from tertulia.dataflow.extension import Export, load
from tertulia.dataflow.graph import Node
from tertulia.dataflow.history import Exchange, History, graph_event_id
from tertulia.dataflow.library import Library
from tertulia.dataflow.offered import Unevaluated, with_offers
from tertulia.dataflow.problems import Stale
from tertulia.dataflow.turn import run_turn
from tertulia.mesh import telemetry
from tertulia.mesh.events import instant, new_event, new_id
from tertulia.mesh.registry import Registry
from tertulia.store.database import Database
from tertulia.store.journal import Journal
from tertulia.store.people import People
from tertulia_client import v1
from tertulia_client.rpc import Fault, invalid

TABLES = """CREATE TABLE conversations (
    id TEXT PRIMARY KEY, input_sequence INTEGER NOT NULL, epoch INTEGER NOT NULL
);"""
# The guesses that are kept until a turn is committed.
MAX_PLANS = 16


class Site:
    """What all conversations share."""

    def __init__(self, registry: Registry) -> None:
        self.database = registry.get(Database)
        self.database.declare("conversations", TABLES)
        self.journal = registry.get(Journal)
        self.people = registry.get(People)
        self.library = registry.get(Library)
        ranker.trained()
        for prepare in self.library.rules("at_start", None):
            prepare(registry)


@dataclass(frozen=True)
class _Plan:
    context: Context
    version: int


class Dialogue:
    def __init__(self, registry: Registry, scenario: v1.Scenario) -> None:
        self._registry = registry
        self._site = registry.get(Site)
        self._scenario = scenario
        try:
            self._zone = ZoneInfo(scenario.context.zone or "UTC")
        except LookupError, ValueError, OSError:
            raise invalid(f"{scenario.context.zone[:80]} is not a time zone") from None
        self._histories: dict[tuple[str, bool, bool], History] = {}
        self._scratch: dict[object, Any] = {}
        self._plans: dict[str, _Plan] = {}
        self._turn_ids: set[str] = set()
        # Rises with each change to the histories, which a plan must not have missed.
        self._version = 0
        self._lock = threading.Lock()
        query = "SELECT input_sequence, epoch FROM conversations WHERE id = ?"
        row = self._site.database.sql.execute(query, [scenario.id]).fetchone()
        self._stored = row is not None
        self.input_sequence: int = row[0] if row else 0
        self._epoch: int = row[1] if row else 0
        opened = self._site.journal.get(scenario.id) if row else None
        self._device = (opened.scenario if opened else scenario).context.device
        self._node_ids = count(self._resume() + 1)

    def begin(self, request: v1.BeginRequest) -> v1.BeginResponse:
        """Waits for a commit that is under way, so that a new gateway hears of it."""
        if request.scenario.context.device != self._device:
            raise Fault(StatusCode.PERMISSION_DENIED, "this conversation is another device's")
        with self._lock:
            self._check(request.epoch)
            # The clock keeps epochs rising across a restart, even if nothing may be stored.
            self._epoch = request.epoch or max(self._epoch + 1, time_ns())
            return v1.BeginResponse(input_sequence=self.input_sequence, epoch=self._epoch)

    def fences_off(self, epoch: int) -> bool:
        return 0 < epoch < self._epoch

    def plan(
        self,
        turn: v1.Turn,
        offered: Sequence[v1.OfferedFunction] = (),
        evaluations: Sequence[v1.Evaluation] = (),
    ) -> v1.PlanResponse:
        version = self._version
        context = self._context(turn)
        context.library, context.evaluations = with_offers(context.library, offered), evaluations
        try:
            run_turn(context)
        except Unevaluated as needed:
            return v1.PlanResponse(unevaluated=needed.call)
        except Exception as error:
            telemetry.log_failure("a dataflow function", error)
            context = self._context(turn)
            context.reply.text = "Sorry, something went wrong on my side, and I changed nothing."
            context.reply.outcome, context.reply.emotion = v1.OUTCOME_ERROR, v1.EMOTION_SADNESS
        plan_id = new_id()
        with self._lock:
            self._plans[plan_id] = _Plan(context, version)
            if len(self._plans) > MAX_PLANS:
                del self._plans[next(iter(self._plans))]
        # The graph's event lists everyone in its values, so erasing any of them takes the reply.
        sources = context.source_event_ids | {graph_event_id(turn.signal.id)}
        return v1.PlanResponse(
            plan_id=plan_id,
            reply=context.reply,
            person_ids=_people(context),
            source_event_ids=sorted(sources),
        )

    def commit(
        self, turn: v1.Turn, plan_id: str, input_sequence: int = 0, epoch: int = 0
    ) -> v1.CommitResponse:
        if not turn.signal.id:
            raise invalid("a turn needs an id")
        with self._lock:
            self._check(epoch)
            if turn.signal.id in self._turn_ids or self._site.journal.get(turn.signal.id):
                return v1.CommitResponse(duplicate=True)
            context = self._planned(turn, plan_id) if plan_id else self._context(turn)
            for note in self._site.library.rules("every_turn", None):
                note(context)
            export = Export(context.exchange, turn.speaker, self._node_ids)
            graph = self._event(
                context,
                id=graph_event_id(turn.signal.id),
                graph=export.message,
                person_ids=sorted({*_people(context), *export.person_ids}),
                source_event_ids=[
                    turn.signal.id,
                    *sorted(context.source_event_ids),
                    *map(graph_event_id, sorted(export.turn_ids)),
                ],
            )
            input_sequence = max(self.input_sequence, input_sequence)
            if context.consented:
                self._store(context, turn, graph, input_sequence)
            export.committed()
            self._remember(turn.speaker, context.consented, context.exchange)
            self.input_sequence = input_sequence
            self._plans.clear()
            for effect in context.afterwards:
                try:
                    effect()
                except Exception as error:  # the turn stands
                    telemetry.log_failure("an effect after a commit", error)
        events = [effect for effect in context.effects if isinstance(effect, v1.Event)]
        return v1.CommitResponse(events=[graph, *events])

    def end(self, scenario: v1.Scenario) -> None:
        with self._lock:
            if self._stored and scenario.ruler.HasField("end"):
                time = instant(scenario.ruler.end)
                event_id = f"{scenario.id}/end"
                ended = new_event(scenario.id, time, SOURCE, id=event_id, scenario=scenario)
                self._site.journal.append(ended)

    def forget(self) -> None:
        """After an erasure, keeps only what the journal still holds. Open questions lapse."""
        with self._lock:
            self._version += 1
            self._plans.clear()
            self._histories = {}
            self._resume()
            self._histories = {key: History(old.exchanges) for key, old in self._histories.items()}

    def _check(self, epoch: int) -> None:
        if self.fences_off(epoch):
            message = "another gateway has taken this conversation over"
            raise Fault(StatusCode.FAILED_PRECONDITION, message)

    def _context(self, turn: v1.Turn) -> Context:
        consented = self._consented(turn)
        history = self._histories.get(_whose(turn.speaker, consented), History())
        if turn.speaker.assurance < v1.ASSURANCE_FACE_AND_VOICE:
            history = history.without_secrets()
        ruler = turn.signal.time if turn.signal.time.HasField("start") else self._scenario.ruler
        return Context(
            self._registry,
            self._site.library,
            self._scenario.id,
            turn,
            consented,
            instant(ruler.start).astimezone(self._zone),
            self._zone,
            self._scenario.context.place,
            history,
            Exchange(turn.signal.id),
            self._scratch,
        )

    def _consented(self, turn: v1.Turn) -> bool:
        return (
            turn.consent == v1.CONSENT_GIVEN
            and turn.speaker.assurance >= v1.ASSURANCE_RECOGNIZED
            and self._site.people.consented(turn.speaker.person_id)
        )

    def _planned(self, turn: v1.Turn, plan_id: str) -> Context:
        plan = self._plans.pop(plan_id, None)
        if (
            not plan
            or plan.version != self._version
            or _essence(plan.context.turn) != _essence(turn)
            or plan.context.consented != self._consented(turn)
        ):
            raise Fault(StatusCode.ABORTED, "the plan is no longer valid")
        return plan.context

    def _store(self, context: Context, turn: v1.Turn, graph: v1.Event, input_sequence: int) -> None:
        journal, scenario = self._site.journal, self._scenario
        heard_in = [turn.audio_signal_id] if turn.audio_signal_id else []
        said = self._event(
            context,
            id=turn.signal.id,
            turn=turn,
            person_ids=sorted({context.person_id, *context.named_ids}),
            source_event_ids=heard_in,
        )
        try:
            with self._site.database.transaction() as sql:
                if not self._stored:
                    time = instant(scenario.ruler.start)
                    journal.append(
                        new_event(scenario.id, time, SOURCE, id=scenario.id, scenario=scenario)
                    )
                if not journal.append(said):
                    raise Stale
                journal.append(graph)
                for effect in context.effects:
                    if isinstance(effect, v1.Event):
                        journal.append(effect)
                    else:
                        effect()
                sql.execute(
                    "REPLACE INTO conversations VALUES (?, ?, ?)",
                    [scenario.id, input_sequence, self._epoch],
                )
        except Stale:
            raise Fault(StatusCode.ABORTED, "something changed since the plan was made") from None
        self._stored = True

    def _event(self, context: Context, **fields: Any) -> v1.Event:
        turn_id = context.turn.signal.id
        return new_event(self._scenario.id, context.now, SOURCE, turn_id=turn_id, **fields)

    def _remember(self, speaker: v1.Identity, consented: bool, exchange: Exchange) -> None:
        key = _whose(speaker, consented)
        self._histories[key] = self._histories.get(key, History()).after(exchange)
        self._turn_ids.add(exchange.turn_id)
        self._version += 1

    def _resume(self) -> int:
        """Loads what was committed, and gives the highest id of a node in it."""
        nodes: dict[int, Node] = {}
        highest = 0
        for _, event in self._site.journal.read(conversation_id=self._scenario.id, topic="graph"):
            self._remember(event.graph.speaker, True, load(event.graph, nodes))
            highest = max([highest, *(node.id for node in event.graph.nodes)])
        return highest


def _whose(speaker: v1.Identity, consented: bool) -> tuple[str, bool, bool]:
    """Claiming a name opens nobody's history, and what was said without consent stays apart."""
    who = speaker.person_id or speaker.guest_id
    return who, speaker.assurance >= v1.ASSURANCE_RECOGNIZED, consented


def _essence(turn: v1.Turn) -> tuple[object, ...]:
    return turn.signal.id, turn.program, turn.speaker


def _people(context: Context) -> list[str]:
    return sorted(filter(None, {context.person_id, *context.named_ids, *context.person_ids}))
