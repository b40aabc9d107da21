"""What a conversation makes of its frames: who is there, what is there, and what may be kept."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta

from tertulia.mesh.bus import Bus
from tertulia.mesh.events import instant, new_event
from tertulia.mesh.session import Session
from tertulia_client import v1
from tertulia_gateway.conversation.camera import Frame

SOURCE = "vision"
STALE = timedelta(seconds=60)  # the last frame of a camera that has stopped says nothing after this
GLANCE = timedelta(seconds=4)  # for which having faced the camera counts
RECORDED_EVERY = timedelta(
    seconds=10
)  # without a model for things, which knows when a scene changes


class Sight:
    def __init__(self, session: Session, listeners: Callable[[], Sequence[str]]) -> None:
        self._session = session
        self._listeners = listeners  # who has spoken lately
        self._recorder = session.registry.get(v1.RecordingService)
        self._latest: Frame | None = None
        self._seen = v1.WatchResponse()
        self._faced = session.now() - GLANCE
        self._things: Sequence[v1.Mention] = ()
        self._company: set[tuple[str, str | None]] = set()
        self._shown: object = None
        self._unrecorded: tuple[Frame, list[v1.Mention], list[str]] | None = None
        self._recorded_at = session.now() - RECORDED_EVERY

    @property
    def faces(self) -> list[v1.Embedding]:
        """One for each face in view."""
        return [face.embedding for face in self._seen.faces] if self._watching else []

    @property
    def faced(self) -> bool:
        """Whether anyone has just faced the camera. True if that cannot be seen."""
        glanced = self._session.now() - self._faced < GLANCE
        return not self._watching or glanced or _anyone_facing(self._seen)

    @property
    def _watching(self) -> bool:
        if not (self._latest and self._seen.looked_for_faces):
            return False
        return self._session.now() - instant(self._latest.signal.time.start) < STALE

    async def take(self, frame: Frame) -> None:
        """May be called again on one frame, with the same response or a fuller one."""
        assert frame.seen
        is_new, is_fuller = frame is not self._latest, frame.seen is not self._seen
        self._latest, self._seen = frame, frame.seen
        if is_new:  # held in memory, where components can read it
            await self._recorder.record(
                v1.RecordRequest(event=self._image(frame), media=frame.image.data)
            )
            self._publish(self._image(frame))
        faces = await self._identified(self._seen.faces)
        if is_fuller:
            self._note(frame, faces)
        company = {(_track(face), _person(face)) for face in faces}
        if self._seen.looked_for_faces and company != self._company:
            self._company = company
            self._session.publish(SOURCE, topic="company", mentions=v1.Mentions(mentions=faces))
        await self._record()
        await self._show(frame, faces)

    async def close(self) -> None:
        if self._shown:
            view = v1.PerceiveRequest(scenario=self._session.scenario, sensor="camera")
            view.scenario.ruler.end.FromDatetime(self._session.now())
            await self._session.registry.get(v1.SceneService).show(v1.ShowRequest(view=view))

    async def _identified(self, faces: Sequence[v1.SeenFace]) -> list[v1.Mention]:
        """With an identity on each that is clear enough to tell."""
        mentions = [v1.Mention.FromString(face.mention.SerializeToString()) for face in faces]
        if faces:
            request = v1.IdentifyRequest(faces=[face.embedding for face in faces])
            found = await self._session.registry.get(v1.IdentityService).identify(request)
            for mention, face, identity in zip(mentions, faces, found.faces, strict=True):
                if face.embedding.model and not face.embedding.poor:
                    mention.annotations.add(source="identity", identity=identity)
        return mentions

    def _note(self, frame: Frame, faces: list[v1.Mention]) -> None:
        seen, now = self._seen, self._session.now()
        searched = seen.search == v1.SEARCH_DONE
        self._things = seen.things if searched else self._things
        self._faced = now if _anyone_facing(seen) else self._faced
        mentions = [*faces, *seen.things]
        for annotation in (each for mention in mentions for each in mention.annotations):
            annotation.time.CopyFrom(frame.signal.time.start)
        if mentions:
            self._publish(self._mentions(frame, mentions))
        faces_only = seen.looked_for_faces and not seen.search
        if searched or (faces_only and now - self._recorded_at >= RECORDED_EVERY):
            people = [_person(face) or "" for face in faces]
            everyone_known = all(people) and seen.bodies <= len(people)
            self._unrecorded = (frame, mentions, people) if everyone_known else None

    async def _record(self) -> None:
        """The recorder checks that those in the picture, and those who are talking, have agreed."""
        if not self._unrecorded:
            return
        frame, mentions, people = self._unrecorded
        listeners = self._listeners()
        if not (concerned := sorted({*people, *listeners})):
            return

        async def record(event: v1.Event, media: bytes = b"") -> bool:
            event.person_ids.extend(concerned)
            return (await self._recorder.record(v1.RecordRequest(event=event, media=media))).stored

        if await record(self._image(frame), frame.image.data):
            self._unrecorded, self._recorded_at = None, self._session.now()
            if mentions:
                await record(self._mentions(frame, mentions))
            if not listeners:  # no turn has put the conversation on record yet
                session = self._session
                fields = {"id": f"{session.id}/seen", "scenario": session.scenario}
                await record(
                    new_event(session.id, instant(session.scenario.ruler.start), SOURCE, **fields)
                )

    async def _show(self, frame: Frame, faces: list[v1.Mention]) -> None:
        """Tells the store of each change, and now and then that there was none."""
        people = {*(_person(face) or "" for face in faces), *self._listeners()}
        sighted = self._seen.looked_for_faces or bool(self._seen.search)
        things = {_track(thing) for thing in self._things}
        shown = self._company, things, people, sighted, frame.signal.time.start.seconds // 2
        if shown != self._shown:
            view = v1.PerceiveRequest(
                scenario=self._session.scenario,
                sensor="camera",
                signal_id=frame.signal.id,
                time=frame.signal.time.start,
                percepts=[*map(_percept, faces[:100]), *map(_percept, self._things)],
                person_ids=people,
            )
            await self._session.registry.get(v1.SceneService).show(
                v1.ShowRequest(view=view, sighted=sighted)
            )
            self._shown = shown

    def _image(self, frame: Frame) -> v1.Event:
        signal = frame.signal
        fields = {"id": signal.id, "topic": "image", "signal": signal}
        return new_event(self._session.id, instant(signal.time.start), "gateway", **fields)

    def _mentions(self, frame: Frame, mentions: Iterable[v1.Mention]) -> v1.Event:
        return new_event(
            self._session.id,
            instant(frame.signal.time.start),
            SOURCE,
            mentions=v1.Mentions(mentions=mentions),
            source_event_ids=[frame.signal.id],
        )

    def _publish(self, event: v1.Event) -> None:
        self._session.registry.get(Bus).publish(event)


def _anyone_facing(seen: v1.WatchResponse) -> bool:
    return any(face.mention.annotations[0].face.facing for face in seen.faces)


def _track(mention: v1.Mention) -> str:
    return mention.annotations[0].face.track_id or mention.annotations[0].object.track_id


def _person(face: v1.Mention) -> str | None:
    """Empty for a stranger, and None for a face that is too poor to tell."""
    last = face.annotations[-1]
    return last.identity.person_id if last.HasField("identity") else None


def _percept(mention: v1.Mention) -> v1.Percept:
    found, box = mention.annotations[0], mention.segments[0].multi_index
    if found.HasField("object"):
        return v1.Percept(object=found.object, box=box, confidence=found.confidence)
    return v1.Percept(face=mention.annotations[-1].identity, box=box, confidence=found.confidence)
