"""SceneService: what each conversation has in view, for programs to ask about."""

from dataclasses import dataclass, field
from datetime import datetime
from time import monotonic

from tertulia.mesh.events import instant
from tertulia.mesh.registry import Registry
from tertulia_client import v1

_MAX_GONE = 200
_ABANDONED_SECONDS = 6 * 3600  # after which the scene of a gateway that never ended it is dropped


@dataclass(frozen=True)
class Scene:
    sighted: bool
    time: datetime  # of the latest frame
    in_view: list[v1.Percept]
    # What was in view earlier and when it was last seen, the latest first.
    gone: list[tuple[datetime, v1.Percept]]
    shown: float = field(default_factory=monotonic)


class Scenes:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._scenes: dict[str, Scene] = {}

    def of(self, conversation_id: str) -> Scene | None:
        return self._scenes.get(conversation_id)

    async def show(self, request: v1.ShowRequest) -> v1.ShowResponse:
        view = request.view
        earlier = self._scenes.get(view.scenario.id)
        scenes = {
            conversation: scene
            for conversation, scene in self._scenes.items()
            if scene is not earlier and monotonic() - scene.shown < _ABANDONED_SECONDS
        }
        if not view.scenario.ruler.HasField("end"):
            now, still_there = instant(view.time), set(map(_key, view.percepts))
            before = [*((now, p) for p in earlier.in_view), *earlier.gone] if earlier else []
            gone = [(when, p) for when, p in before if _key(p) and _key(p) not in still_there]
            scenes[view.scenario.id] = Scene(
                request.sighted, now, [*view.percepts], gone[:_MAX_GONE]
            )
        self._scenes = scenes  # replaced whole, since programs read it from other threads
        await self._registry.get(v1.KnowledgeService).perceive(view)
        return v1.ShowResponse()


def _key(percept: v1.Percept) -> str:
    return percept.object.track_id or percept.face.person_id
