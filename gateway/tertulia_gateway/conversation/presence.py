"""Who is there, who is speaking, and what they have agreed to."""

import io

from PIL import Image, UnidentifiedImageError

from tertulia.mesh.events import new_id
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_client.rpc import invalid


class Presence:
    def __init__(self, session: Session, opening: v1.Open) -> None:
        self._session = session
        self._agreed_beforehand = opening.consent_given
        self._people = session.registry.get(v1.PeopleService)
        self._refused: set[str] = set()  # a no is kept for this conversation only

    async def see(self, image: v1.Image) -> None:
        """Takes a camera's frame."""
        try:
            width, height = Image.open(io.BytesIO(image.data), formats=["JPEG", "PNG"]).size
        except (UnidentifiedImageError, Image.DecompressionBombError, OSError):
            raise invalid("an image must be a JPEG or PNG file of an ordinary size") from None
        now = self._session.now()
        extent = v1.ImageExtent(width=width, height=height)
        signal = self._session.signal(new_id(), now, now, image=extent)
        event = self._session.publish("gateway", id=signal.id, topic="image", signal=signal)
        recorder = self._session.registry.get(v1.RecordingService)
        await recorder.record(v1.RecordRequest(event=event, media=image.data))

    async def settle(self) -> None:
        """Returns once the latest frame has been looked at."""

    def addressed(self) -> bool:
        """Whether speech at this moment is meant for the agent, as far as can be seen."""
        return True

    async def speaker(self, vouched: str, audio: v1.Audio | None) -> tuple[v1.Identity, v1.Consent]:
        """Who this turn is from. It is called on every guess, beside recognition."""
        if not vouched.strip():
            return v1.Identity(), v1.CONSENT_UNSPECIFIED
        person = (await self._people.find_speaker(v1.FindSpeakerRequest(name=vouched))).person
        identity = v1.Identity(
            person_id=person.id, name=person.name, assurance=v1.ASSURANCE_VOUCHED
        )
        if person.id in self._refused:
            return identity, v1.CONSENT_REFUSED
        if self._agreed_beforehand and not person.consent:
            await self.answered(identity, v1.CONSENT_GIVEN)
            return identity, v1.CONSENT_GIVEN
        return identity, person.consent

    async def answered(self, speaker: v1.Identity, consent: v1.Consent) -> None:
        """The speaker has answered the consent question."""
        if consent == v1.CONSENT_REFUSED:
            self._refused.add(speaker.person_id)
        else:
            person = v1.Person(id=speaker.person_id, name=speaker.name, consent=consent)
            await self._people.set_consent(v1.SetConsentRequest(person=person))
