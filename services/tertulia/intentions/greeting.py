"""Greets a known face by name. Asks a stranger's name, confirms it, and hands over to consent."""

from dataclasses import dataclass, replace

from tertulia.intentions import consent, cues
from tertulia.intentions.company import COMPANY, identities
from tertulia.intentions.dialogue import Leader
from tertulia.mesh.components import say
from tertulia.mesh.session import Session
from tertulia.store.people import MAX_NAME_CHARACTERS
from tertulia_client import v1
from tertulia_client.rpc import Fault

ASK = "I don't think we've met. What's your name?"
ASK_AGAIN = "Sorry, I didn't get that. What's your name?"
WHY = "So that I can know you next time, but you needn't say. What's your name?"
CONFIRM = "Your name is {name}, is that right?"
UNSURE = "Hello, {name}. I can't be sure it's you, so for now I'll treat you as a guest."
GUEST = "That's fine, I'll treat you as a guest."
MAX_TRIES = 3


@dataclass(frozen=True)
class Meeting:
    tries: int = 0  # how often the name has been asked for
    name: str = ""  # to be confirmed
    held: tuple[v1.Turn, ...] = ()
    over: bool = False  # a stranger who gave no name is not asked again


class Greeting(Leader[Meeting]):
    topics = (COMPANY, "turn")

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session, Meeting())
        self._greeted: set[str] = set()
        self._skipped = session.scenario.context.consent_given

    async def handle(self, event: v1.Event) -> None:
        if event.HasField("turn"):
            self._greeted.add(event.turn.speaker.person_id)
            if event.turn.speaker.person_id and not self.state.over:
                self.state = Meeting()  # someone else has the floor
            return
        new = {each.person_id: each.name for each in identities(event)}
        new = {person: name for person, name in new.items() if person not in self._greeted}
        self._greeted.update(new)
        if names := " and ".join(filter(None, new.values())):
            self.begin(_joyful(f"Hello, {names}."), self.state)
        elif "" in new and self.state == Meeting():
            self.begin(_joyful(f"Hello! {ASK}", v1.OUTCOME_QUESTION), Meeting(tries=1))

    def begin(self, proposal: v1.Proposal, state: Meeting) -> None:
        if not self._skipped:
            super().begin(proposal, state)

    async def reply(self, turn: v1.Turn) -> v1.Proposal | None:
        proposal = None if self._skipped or turn.speaker.name else await super().reply(turn)
        if proposal and proposal.name and await self._taken(proposal.name):
            # A spoken name earns a greeting and no more.
            return say(UNSURE.format(name=proposal.name), name=proposal.name, resume=proposal.held)
        return proposal

    def step(self, turn: v1.Turn) -> tuple[v1.Proposal, Meeting] | None:
        meeting, answer = self.state, cues.answer(turn)
        name = cues.own_name(turn, asked=meeting.tries > 0)
        if 0 < len(name.strip()) <= MAX_NAME_CHARACTERS:
            question = say(CONFIRM.format(name=name), v1.OUTCOME_QUESTION)
            return question, Meeting(meeting.tries + 1, name, meeting.held)
        if meeting.name and answer:
            words = f"Nice to meet you, {meeting.name}. {consent.QUESTION}"
            return say(words, v1.OUTCOME_QUESTION, name=meeting.name, held=meeting.held), Meeting()
        if not meeting.tries:
            return None if meeting.over else self._open(turn)
        if turn.program == cues.REPEAT:
            again = CONFIRM.format(name=meeting.name) if meeting.name else ASK
            return say(again, v1.OUTCOME_QUESTION), meeting
        if turn.signal.text.lower().startswith("why") and meeting.tries < MAX_TRIES:
            return say(WHY, v1.OUTCOME_QUESTION), replace(meeting, tries=MAX_TRIES, name="")
        misheard = turn.program in cues.EMPTY or (meeting.name and answer is False)
        if misheard and meeting.tries < MAX_TRIES:
            question = say(ASK_AGAIN, v1.OUTCOME_QUESTION)
            return question, replace(meeting, tries=meeting.tries + 1, name="")
        request = [] if misheard or answer is not None else [turn]
        return say(GUEST, resume=[*meeting.held, *request]), Meeting(over=True)

    def _open(self, turn: v1.Turn) -> tuple[v1.Proposal, Meeting] | None:
        """A passer-by who only wants the weather is not asked for a name."""
        if turn.program == cues.GREET:
            return _joyful(f"Hello! {ASK}", v1.OUTCOME_QUESTION), Meeting(tries=1)
        if turn.program.startswith(cues.STATEMENT):
            return say(f"Before we go on, {ASK}", v1.OUTCOME_QUESTION), Meeting(1, held=(turn,))
        return None

    async def _taken(self, name: str) -> bool:
        people = self.session.registry.get(v1.PeopleService)
        try:
            return (await people.find_speaker(v1.FindSpeakerRequest(name=name))).stored
        except Fault:  # several people have that name
            return True


def _joyful(text: str, outcome: v1.Outcome = v1.OUTCOME_DONE) -> v1.Proposal:
    proposal = say(text, outcome)
    proposal.reply.emotion = v1.EMOTION_JOY
    return proposal
