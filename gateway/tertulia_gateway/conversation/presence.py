"""Who is there, who is speaking, and what they have agreed to."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from grpc import StatusCode
from opentelemetry import trace

from tertulia.mesh.session import Session
from tertulia.store.people import check_name
from tertulia.vision.settings import VisionSettings
from tertulia_client import v1
from tertulia_client.rpc import Fault
from tertulia_gateway.conversation.camera import Camera
from tertulia_gateway.conversation.guests import Guest
from tertulia_gateway.conversation.sight import Sight

RECENT = timedelta(seconds=30)  # for which a short turn can continue what someone was saying
MAX_GUESTS = 12
LOOK_SECONDS = 20
ASKS_TO_LOOK = "(WhatDoYouSee", "(HaveYouSeen "


@dataclass
class _Reading:
    """What was made of a turn's speaker. It counts once the turn is committed."""

    who: v1.Identity  # a guest has an id here, named or not
    guest: Guest | None = None
    by_voice: bool = False
    samples: list[v1.Embedding] = field(default_factory=list)


class Presence:
    def __init__(self, session: Session, opening: v1.Open) -> None:
        self._session = session
        self._agreed_beforehand = opening.consent_given
        self._checks_speakers = opening.check_speakers
        self._facing_only = session.registry.config.section("vision", VisionSettings).facing_only
        self._people = session.registry.get(v1.PeopleService)
        self._identities = session.registry.get(v1.IdentityService)
        self._sight = Sight(session, self._listeners)
        self._camera = Camera(session, self._sight.take)
        self._refused: set[str] = set()  # a no is kept for this conversation only
        self._guests: dict[str, Guest] = {}
        self._spoke: list[tuple[datetime, v1.Identity]] = []  # the latest first, each once
        self._reading = _Reading(v1.Identity())
        self._heard_a_voice = False

    def see(self, image: v1.Image) -> None:
        """Takes a camera's frame."""
        self._camera.show(image)

    async def settle(self) -> None:
        """Returns once the latest frame has been looked at."""
        await self._camera.catch_up()

    async def look_for(self, turn: v1.Turn) -> None:
        """Brings the view up to date, if the turn asks about it."""
        if any(function in turn.program for function in ASKS_TO_LOOK):
            with suppress(TimeoutError):  # a model may still be downloading
                await asyncio.wait_for(self._camera.catch_up(), LOOK_SECONDS)

    def addressed(self) -> bool:
        """Whether speech at this moment is meant for the agent, as far as can be seen."""
        return not self._facing_only or self._sight.faced

    async def speaker(self, vouched: str, audio: v1.Audio | None) -> tuple[v1.Identity, v1.Consent]:
        """Who this turn is from. It is called on every guess, beside recognition."""
        if vouched.strip():
            identity, consent = await self._vouched(vouched)
            if audio and self._checks_speakers:
                found = (await self._recognize(await self._voice(audio))).who
                confirmed = found.person_id == identity.person_id
                trace.get_current_span().set_attribute("speaker.confirmed", confirmed)
            self._reading = _Reading(identity)
            return identity, consent
        self._reading = reading = await self._recognize(await self._voice(audio))
        if reading.guest is None:
            return reading.who, v1.CONSENT_GIVEN  # only those who agreed have templates
        return reading.guest.identity(reading.who.assurance), reading.guest.consent

    def heard(self, turn: v1.Turn) -> None:
        """The turn that `speaker` was last asked about is being committed."""
        reading, listeners = self._reading, self._listeners()
        others = [each for each in self._spoke if each[1].person_id != reading.who.person_id]
        self._spoke = [(self._session.now(), reading.who), *others][:MAX_GUESTS]
        if guest := reading.guest:
            self._guests.pop(guest.id, None)
            self._guests = dict([*self._guests.items(), (guest.id, guest)][-MAX_GUESTS:])
            kept = list(filter(guest.keep, reading.samples))
            if kept and guest.consent == v1.CONSENT_GIVEN:
                self._session.spawn(self._enroll(guest, kept))
        if reading.by_voice and turn.consent == v1.CONSENT_GIVEN:
            self._heard_a_voice = True
            self._session.spawn(
                self._perceive(turn.audio_signal_id, v1.Percept(voice=turn.speaker))
            )
        if self._listeners() != listeners:
            self._camera.reconsider()

    async def introduce(self, turn: v1.Turn, name: str) -> None:
        """A stranger has given their name. The turn's speaker is changed to match."""
        if (guest := self._reading.guest) and not guest.consent:
            guest.name, guest.name_is_taken = check_name(name), await self._is_stored(name)
            turn.speaker.CopyFrom(guest.identity(v1.ASSURANCE_CLAIMED))

    async def answered(self, speaker: v1.Identity, consent: v1.Consent) -> None:
        """The speaker has answered the consent question. A guest then counts as recognised."""
        if consent == v1.CONSENT_GIVEN:
            person = v1.Person(id=speaker.person_id, name=speaker.name, consent=consent)
            await self._people.set_consent(v1.SetConsentRequest(person=person))
            self._refused.discard(speaker.person_id)
        else:
            self._refused.add(speaker.person_id)
        if guest := self._guests.get(speaker.person_id):
            guest.consent, speaker.assurance = consent, v1.ASSURANCE_RECOGNIZED
            if consent == v1.CONSENT_GIVEN:
                await self._enroll(guest, guest.samples)
        self._camera.reconsider()

    async def close(self) -> None:
        with suppress(Fault):
            await self._sight.close()
        if self._heard_a_voice:
            await self._perceive("")

    async def _vouched(self, name: str) -> tuple[v1.Identity, v1.Consent]:
        person = (await self._people.find_speaker(v1.FindSpeakerRequest(name=name))).person
        identity = v1.Identity(
            person_id=person.id, name=person.name, assurance=v1.ASSURANCE_VOUCHED
        )
        if person.id in self._refused:
            return identity, v1.CONSENT_REFUSED
        if self._agreed_beforehand and not person.consent:
            await self.answered(identity, v1.CONSENT_GIVEN)
            return identity, v1.CONSENT_GIVEN
        return identity, person.consent

    async def _voice(self, audio: v1.Audio | None) -> v1.Embedding:
        if audio:
            with suppress(Fault):  # without a speaker model, the face must do
                speakers = self._session.registry.get(v1.SpeakerService)
                return (await speakers.embed_voice(v1.EmbedVoiceRequest(audio=audio))).embedding
        return v1.Embedding()

    async def _recognize(self, voice: v1.Embedding) -> _Reading:
        await self._drop_forgotten_guests()
        faces = self._sight.faces
        request = v1.IdentifyRequest(voice=voice, faces=faces, recent=self._recent())
        for each in self._guests.values():
            request.guests.add(person_id=each.id, samples=each.samples)
        found = await self._identities.identify(request)
        who = found.speaker
        # The one face in view is taken for the speaker's, unless it is known to be another's.
        alone = len(faces) == 1 and found.faces[0].person_id in ("", who.person_id)
        samples = [voice, *(faces if alone else ())]
        guest = self._guests.get(who.person_id)
        if not who.person_id:
            last = self._guests.get(self._spoke[0][1].person_id) if self._spoke else None
            # With little or nothing to go by, as when typing, a guest keeps the floor.
            lapsed = bool(last and last.consent and voice.model and not request.recent)
            guest = last if last and all(map(last.may_be, samples)) and not lapsed else Guest()
            who = v1.Identity(person_id=guest.id, assurance=v1.ASSURANCE_RECOGNIZED)
        return _Reading(who, guest, found.by_voice, samples)

    async def _drop_forgotten_guests(self) -> None:
        for guest in [*self._guests.values()]:
            if guest.consent == v1.CONSENT_GIVEN and not await self._is_stored(guest.id):
                self._guests.pop(guest.id, None)

    async def _is_stored(self, name: str) -> bool:
        try:
            return (await self._people.find_speaker(v1.FindSpeakerRequest(name=name))).stored
        except Fault as fault:
            if fault.code is not StatusCode.FAILED_PRECONDITION:
                raise
            return True  # several times over

    def _recent(self) -> list[v1.Identity]:
        return [who for when, who in self._spoke if self._session.now() - when < RECENT]

    def _listeners(self) -> list[str]:
        """Whose conversation this is at the moment."""
        return sorted(who.person_id for who in self._recent() or [w for _, w in self._spoke[:1]])

    async def _enroll(self, guest: Guest, samples: Sequence[v1.Embedding]) -> None:
        with suppress(Fault):  # their consent stands, and they can be enrolled another time
            await self._identities.enroll(v1.EnrollRequest(name=guest.id, samples=samples))

    async def _perceive(self, signal_id: str, *percepts: v1.Percept) -> None:
        report = v1.PerceiveRequest(
            scenario=self._session.scenario,
            sensor="microphone",
            signal_id=signal_id,
            time=self._session.now(),
            percepts=percepts,
        )
        with suppress(Fault):
            await self._session.registry.get(v1.KnowledgeService).perceive(report)
