"""Decides who is speaking, from the voice, the faces in view, and who spoke a moment ago."""

from collections.abc import Collection, Sequence

from tertulia.identity.matching import Comparison
from tertulia_client import v1

Face = Comparison | None  # None for one that could not be described


def who_speaks(
    voice: Comparison | None,
    faces: Sequence[Face],
    recent: Sequence[v1.Identity],
    guests: Collection[str],
) -> v1.Identity:
    """The identity has no name yet. `voice` is None for a typed turn."""
    seen = {face.confident for face in faces if face and face.confident}
    if voice and (person := voice.confident):
        if person in seen:
            return v1.Identity(person_id=person, assurance=v1.ASSURANCE_FACE_AND_VOICE)
        # Voices are confused more often than faces: this is likelier the stranger in view.
        strangers = [face for face in faces if face and face.confident in ("", *guests)]
        if not strangers or _may_be_in_view(person, faces):
            return _recognized(person)
    elif voice:
        # A doubtful voice needs a face. A single word may also continue what someone was saying.
        speaking = [each.person_id for each in recent]
        candidates = speaking if voice.brief else [each for each in speaking[:1] if each in guests]
        person = voice.likeliest({*seen, *candidates})
        if person in seen and voice.brief and _was_sure_of(person, recent):
            return v1.Identity(person_id=person, assurance=v1.ASSURANCE_FACE_AND_VOICE)
        if person and (not faces or _may_be_in_view(person, faces)):
            return _recognized(person)
        if person:
            return v1.Identity()
    if len(faces) == len(seen) == 1:
        (person,) = seen
        if voice is None or voice.poor or voice.brief or voice.allows(person) or person in guests:
            return _recognized(person)
    return v1.Identity()


def _recognized(person_id: str) -> v1.Identity:
    return v1.Identity(person_id=person_id, assurance=v1.ASSURANCE_RECOGNIZED)


def _was_sure_of(person_id: str, recent: Sequence[v1.Identity]) -> bool:
    """So that the "yes" which confirms a request counts for as much as the request."""
    return any(
        last.person_id == person_id and last.assurance == v1.ASSURANCE_FACE_AND_VOICE
        for last in recent[:1]
    )


def _may_be_in_view(person_id: str, faces: Sequence[Face]) -> bool:
    return any(
        face is None or face.poor or (face.confident in ("", person_id) and face.allows(person_id))
        for face in faces
    )
