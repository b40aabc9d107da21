"""Plays programs on a site without a server, to test a domain."""

from datetime import datetime
from zoneinfo import ZoneInfo

from tertulia.dataflow.dialogue import Dialogue
from tertulia.mesh.events import new_id
from tertulia.mesh.registry import Registry
from tertulia.store.people import People
from tertulia_client import v1


class Rehearsal:
    """One conversation. Its clock stands still: set `now` to move it."""

    def __init__(
        self,
        registry: Registry,
        time: str = "2027-03-01T09:00",
        zone: str = "Europe/Amsterdam",
        place: str = "",
    ) -> None:
        self._registry = registry
        self._unstored: dict[str, str] = {}
        now = datetime.fromisoformat(time)
        self.now = now if now.tzinfo else now.replace(tzinfo=ZoneInfo(zone))
        self.scenario = v1.Scenario(
            id=new_id(),
            ruler=v1.TemporalRuler(start=self.now),
            context=v1.ScenarioContext(agent="Tertulia", zone=zone, place=place),
        )
        # What the last turn added.
        self.graph = v1.GraphExtension()
        self.restart()

    def restart(self) -> None:
        """Forgets all that was in memory, and resumes from the journal."""
        self.dialogue = Dialogue(self._registry, self.scenario)

    def run(
        self,
        program: str,
        speaker: str = "Ann",
        *,
        text: str = "",
        consent: bool = True,
        assurance: v1.Assurance = v1.ASSURANCE_VOUCHED,
    ) -> v1.Reply:
        """Plans and commits a turn. A speaker is added if need be; "" is a stranger."""
        turn = self.turn(program, speaker, text=text, consent=consent, assurance=assurance)
        plan = self.dialogue.plan(turn)
        self.graph = self.dialogue.commit(turn, plan.plan_id).events[0].graph
        return plan.reply

    def turn(
        self,
        program: str,
        speaker: str = "Ann",
        *,
        text: str = "",
        consent: bool = True,
        assurance: v1.Assurance = v1.ASSURANCE_VOUCHED,
    ) -> v1.Turn:
        time = v1.TemporalRuler(container_id=self.scenario.id, start=self.now, end=self.now)
        turn = v1.Turn(signal=v1.Signal(id=new_id(), text=text, time=time), program=program)
        if speaker:
            people = self._registry.get(People)
            person = people.find(speaker) or v1.Person(name=speaker)
            person.id = person.id or self._unstored.setdefault(speaker, new_id())
            if consent and person.consent != v1.CONSENT_GIVEN:
                person.consent = v1.CONSENT_GIVEN
                people.save(person)
            turn.speaker.CopyFrom(
                v1.Identity(person_id=person.id, name=person.name, assurance=assurance)
            )
            turn.consent = v1.CONSENT_GIVEN if consent else v1.CONSENT_REFUSED
        return turn
