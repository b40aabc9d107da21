"""Asks a new person whether they may be remembered, before their first turn is run."""

from dataclasses import dataclass, replace

from tertulia.intentions import cues
from tertulia.intentions.dialogue import Leader
from tertulia.mesh.components import PICKED, say
from tertulia.mesh.config import Section
from tertulia.mesh.registry import Registry
from tertulia.mesh.session import Session
from tertulia_client import v1

QUESTION = (
    "I can keep a record of our conversations and learn your face and voice, and what you tell me"
    " may be shared with other people I know here. May I remember you?"
)
AGAIN = "I need a yes or a no first. May I remember you?"
WHY = (
    "It lets me know you next time, and keep what you tell me and your calendar. Strangers hear"
    " none of it, and you can have me forget you. I'll help you either way. May I remember you?"
)
RESEARCH = "A separate question: may our conversations also be shared for research?"
THANKS = "Thank you."
NOT_FOR_RESEARCH = "All right, they won't be shared for research."
UNDERSTOOD = "All right, I won't keep anything after this conversation."
UNANSWERED = "Without a yes, I won't keep anything after this conversation."
NO_REQUESTS = (*cues.EMPTY, cues.GREET, cues.YES, cues.NO, cues.STOP, cues.REPEAT, cues.REMEMBER_ME)


class ConsentSettings(Section):
    research: bool = False  # whether to ask the second question


@dataclass(frozen=True)
class Asking:
    held: tuple[v1.Turn, ...] = ()
    about_research: bool = False
    repeated: bool = False
    explained: bool = False
    # Once the agent has said something else, a yes may be the answer to that.
    overtaken: bool = False

    def holding(self, turn: v1.Turn) -> Asking:
        return self if turn.program in NO_REQUESTS else replace(self, held=(*self.held, turn)[-4:])


class Consent(Leader[dict[str, Asking]]):
    """Its state is the open question of each undecided speaker."""

    topics = ("turn", PICKED)

    def __init__(self, name: str, session: Session) -> None:
        super().__init__(name, session, {})
        self._settings = self.prepare(session.registry)
        self._last_speaker = ""

    @classmethod
    def prepare(cls, registry: Registry) -> ConsentSettings:
        return registry.config.section("consent", ConsentSettings)

    async def handle(self, event: v1.Event) -> None:
        if event.HasField("turn"):
            self._last_speaker = event.turn.speaker.person_id
            if event.turn.consent and self._last_speaker not in self.state:
                self._overtake()
        elif event.proposal.reply.source != self.name:
            self._overtake()
            if event.proposal.name and self._last_speaker:  # the greeting has put the question
                self.state[self._last_speaker] = Asking(tuple(event.proposal.held))

    def step(self, turn: v1.Turn) -> tuple[v1.Proposal, dict[str, Asking]] | None:
        person = turn.speaker.person_id
        asking = self.state.get(person)
        reconsiders = turn.consent == v1.CONSENT_REFUSED and (
            asking or turn.program == cues.REMEMBER_ME
        )
        if asking and asking.about_research and turn.program == cues.REPEAT:
            proposal = say(RESEARCH, v1.OUTCOME_QUESTION)
            asking = replace(asking, overtaken=False)
        elif asking and asking.about_research:
            proposal, asking = self._about_research(turn, asking), None
        elif person and (reconsiders or not turn.consent):
            proposal, asking = self._about_remembering(turn, asking)
        else:
            return None
        if asking is None and not proposal.resume:
            proposal.reply.text += " What can I do for you?"
        others = {other: each for other, each in self.state.items() if other != person}
        return proposal, others | ({person: asking} if asking else {})

    def _about_remembering(
        self, turn: v1.Turn, asking: Asking | None
    ) -> tuple[v1.Proposal, Asking | None]:
        if asking is None or asking.overtaken:
            opening = "Hello, {}." if turn.program == cues.GREET else "Before we go on, {}:"
            question = say(f"{opening.format(turn.speaker.name)} {QUESTION}", v1.OUTCOME_QUESTION)
            return question, Asking(asking.held if asking else ()).holding(turn)
        if turn.program == cues.REPEAT:
            return say(QUESTION, v1.OUTCOME_QUESTION), asking
        wonders = turn.program in cues.EMPTY and turn.signal.text.rstrip().endswith("?")
        if (wonders or turn.program == cues.ABOUT_PRIVACY) and not asking.explained:
            return say(WHY, v1.OUTCOME_QUESTION), replace(asking, explained=True)
        answer, asking = cues.answer(turn), asking.holding(turn)
        if answer and self._settings.research:
            question = say(f"{THANKS} {RESEARCH}", v1.OUTCOME_QUESTION, consent=v1.CONSENT_GIVEN)
            return question, Asking(asking.held, about_research=True)
        if answer:
            return say(THANKS, consent=v1.CONSENT_GIVEN, resume=asking.held), None
        if answer is None and not asking.repeated:
            return say(AGAIN, v1.OUTCOME_QUESTION), replace(asking, repeated=True)
        words = UNANSWERED if answer is None else UNDERSTOOD
        return say(words, consent=v1.CONSENT_REFUSED, resume=asking.held), None

    def _about_research(self, turn: v1.Turn, asking: Asking) -> v1.Proposal:
        held = asking.holding(turn).held
        if cues.answer(turn) and not asking.overtaken:
            return say(THANKS, research_consent=v1.CONSENT_GIVEN, resume=held)
        return say(NOT_FOR_RESEARCH, research_consent=v1.CONSENT_REFUSED, resume=held)

    def _overtake(self) -> None:
        self.state = {person: replace(each, overtaken=True) for person, each in self.state.items()}
