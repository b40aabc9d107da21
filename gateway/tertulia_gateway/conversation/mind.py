"""From a turn's words to a reply: planned freely, and committed once."""

import asyncio
import copy
import uuid
from collections import deque
from dataclasses import dataclass, field

from grpc import StatusCode

from tertulia.dataflow import lispress
from tertulia.mesh.agenda import Agenda, Bid
from tertulia.mesh.bus import Bus
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.attached.offers import Offers
from tertulia_gateway.conversation.presence import Presence
from tertulia_gateway.settings import Understanding

CONTEXT_TURNS = 3
NOT_UNDERSTOOD = "(NotUnderstood)"
SWITCHED_OFF = "Sorry, that is not something I can do at the moment."
RETRY_SECONDS = (0, 0, 0.2, 0.8)  # before each attempt on a store that was restarted or is away


@dataclass
class Decision:
    """What the agent will say to a turn: the executor's plan, a component's bid, or an apology."""

    turn: v1.Turn | None
    reply: v1.Reply
    plan: v1.PlanResponse = field(default_factory=v1.PlanResponse)
    bid: Bid | None = None
    failed: bool = False
    resumed: dict[str, v1.Turn] = field(default_factory=dict)  # once put off, by their old ids
    exchange: v1.Exchange = field(default_factory=v1.Exchange)


def apology(turn: v1.Turn | None, text: str) -> Decision:
    reply = v1.Reply(text=text, outcome=v1.OUTCOME_ERROR, source="gateway")
    return Decision(turn, reply, failed=True)


class Mind:
    def __init__(self, session: Session, presence: Presence) -> None:
        self.agenda = Agenda(session)
        self._session = session
        self._presence = presence
        self._parser = session.registry.get(v1.ParsingService)
        self._executor = session.registry.get(v1.ExecutionService)
        self._offers = Offers(session.registry, self.agenda)
        self._thresholds = session.registry.config.section("understanding", Understanding)
        self._context: deque[v1.Exchange] = deque(maxlen=CONTEXT_TURNS)

    async def begin(self) -> int:
        request = v1.BeginRequest(scenario=self._session.scenario, epoch=self._session.epoch)
        begun = await self._executor.begin(request)
        self._session.epoch = begun.epoch
        return begun.input_sequence

    async def end(self, for_good: bool) -> None:
        if for_good:
            self._session.scenario.ruler.end.FromDatetime(self._session.now())
        if epoch := self._session.epoch:
            await self._executor.end(v1.EndRequest(scenario=self._session.scenario, epoch=epoch))

    async def decide(self, turn: v1.Turn) -> Decision:
        """Changes nothing, so it can be abandoned. It fills in the turn's program."""
        try:
            await self._understand(turn)
            await self._presence.look_for(turn)
            if bid := await self.agenda.best_bid(turn):
                lineage = v1.PlanResponse(
                    person_ids=bid.proposal.person_ids,
                    source_event_ids=bid.proposal.source_event_ids,
                )
                reply = copy.deepcopy(bid.proposal.reply)  # turns that are resumed will add to it
                return Decision(turn, reply, lineage, bid)
            plan = await self._plan(turn)
            return Decision(turn, plan.reply, plan)
        except Fault:
            return apology(turn, "Sorry, part of me is not working, so I can't do that now.")

    async def commit(self, decision: Decision, sequence: int) -> Decision:
        """Makes it count. The reply that comes back differs if the world has changed since."""
        try:
            if not decision.failed:
                await self._commit(decision, sequence)
        except Fault as fault:
            if fault.code in (StatusCode.UNAVAILABLE, StatusCode.FAILED_PRECONDITION):
                # It may have been stored, or be another gateway's. Resuming will tell.
                raise Fault(StatusCode.UNAVAILABLE, str(fault)) from None
            decision = apology(decision.turn, "Sorry, I couldn't save that. Please try again.")
        turn = [decision.turn or v1.Turn(), *decision.resumed.values()][-1]
        ran = bool(decision.plan.plan_id or decision.resumed)
        decision.exchange = v1.Exchange(
            text=turn.signal.text, program=turn.program if ran else "", reply=decision.reply.text
        )
        self._context.append(decision.exchange)
        return decision

    async def _understand(self, turn: v1.Turn) -> None:
        if turn.program:
            turn.confidence = 1
            try:
                turn.program = lispress.write(lispress.read(turn.program))
            except lispress.LispressError:
                return  # the executor's reply will say what is wrong with it
            return
        request = v1.ParseRequest(
            text=turn.signal.text,
            speaker=turn.speaker.name,
            context=self._context,
            offered=self._offers.functions,
        )
        parse = await self._parser.parse(request)
        stores = parse.program.startswith("(Yield (Tell ")
        least = self._thresholds.min_claim_confidence if stores else self._thresholds.min_confidence
        turn.program = parse.program if parse.confidence >= least else NOT_UNDERSTOOD
        turn.confidence, turn.emotion = parse.confidence, parse.emotion

    async def _commit(self, decision: Decision, sequence: int) -> None:
        turn = decision.turn
        if turn is not None:
            self._presence.heard(turn)
        if decision.bid is None:
            assert turn is not None  # only a component speaks first
            decision.plan = await self._store(turn, decision.plan, sequence)
            decision.reply = decision.plan.reply
            return
        proposal = decision.bid.proposal
        if turn is not None:
            if proposal.name:
                await self._presence.introduce(turn, proposal.name)
            if proposal.consent:
                await self._presence.answered(turn.speaker, proposal.consent)
                turn.consent = proposal.consent
            if proposal.research_consent:
                person = v1.Person(
                    id=turn.speaker.person_id, research_consent=proposal.research_consent
                )
                people = self._session.registry.get(v1.PeopleService)
                await people.set_consent(v1.SetConsentRequest(person=person))
            for held in proposal.resume:
                await self._resume(decision, held, turn)
            await self._store(turn, v1.PlanResponse(), sequence)
        self.agenda.pick(proposal, turn.signal.id if turn else "")

    async def _resume(self, decision: Decision, held: v1.Turn, answer: v1.Turn) -> None:
        """Runs a turn that was put off, as the person who has now answered."""
        turn = v1.Turn()
        turn.CopyFrom(held)
        turn.signal.id = str(uuid.uuid5(uuid.NAMESPACE_OID, held.signal.id))
        turn.speaker.CopyFrom(answer.speaker)
        turn.consent = answer.consent
        plan = await self._store(turn, await self._plan(turn), 0)
        decision.resumed[held.signal.id] = turn
        plan.reply.text = f"{decision.reply.text} {plan.reply.text}".strip()
        decision.reply.MergeFrom(plan.reply)  # which gathers the claims and thoughts of them all
        decision.plan.MergeFrom(plan)

    async def _plan(self, turn: v1.Turn) -> v1.PlanResponse:
        off = self.agenda.switched_off
        if off.intersection(lispress.TOKEN.findall(turn.program)):
            refusal = v1.Reply(text=SWITCHED_OFF, outcome=v1.OUTCOME_REFUSED, source="gateway")
            return v1.PlanResponse(reply=refusal)
        try:
            return await self._offers.plan(self._session.id, turn)
        except Fault as fault:
            if fault.code is not StatusCode.NOT_FOUND:
                raise
        await self.begin()  # the store was restarted
        return await self._offers.plan(self._session.id, turn)

    async def _store(self, turn: v1.Turn, plan: v1.PlanResponse, sequence: int) -> v1.PlanResponse:
        failure = None
        for pause in RETRY_SECONDS:
            try:
                if failure:
                    await asyncio.sleep(pause)
                    await self.begin()
                    if plan.plan_id and failure.code is not StatusCode.UNAVAILABLE:
                        plan = await self._plan(turn)
                request = v1.CommitRequest(
                    conversation_id=self._session.id,
                    turn=turn,
                    plan_id=plan.plan_id,
                    input_sequence=sequence,
                    epoch=self._session.epoch,
                )
                self._publish(turn, await self._executor.commit(request))
                return plan
            except Fault as fault:
                failure = fault
                if fault.code.name not in ("ABORTED", "NOT_FOUND", "UNAVAILABLE"):
                    break
        assert failure is not None
        raise failure

    def _publish(self, turn: v1.Turn, committed: v1.CommitResponse) -> None:
        speaker = turn.speaker.person_id
        self._session.publish(
            "gateway",
            id=turn.signal.id,
            turn=turn,
            turn_id=turn.signal.id,
            person_ids=[speaker] if speaker else [],
        )
        self._offers.act(committed.events)
        for event in committed.events:
            if event.id != turn.signal.id:
                self._session.registry.get(Bus).publish(event)
