"""What programs can ask about the camera's view. Only someone known hears who else is there."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from tertulia.dataflow import (
    Constraint,
    Context,
    Someone,
    Source,
    counted,
    function,
    listed,
    phrase_resolver,
    resolver,
)
from tertulia.store.people import People, name_key
from tertulia.vision import wording
from tertulia.vision.scenes import Scene, Scenes
from tertulia.vision.settings import VisionSettings
from tertulia_client import v1

_MOST_KINDS = 8  # in one sentence
_POINTING = {"him", "her", "this person", "that person", "the person next to me"}


@function
def WhatDoYouSee(context: Context) -> None:
    if scene := _scene(context):
        in_view, gone = _split(context, scene)
        earlier = [percept for when, percept in gone if context.now - when <= _window(context)]
        shown = set(map(_label, in_view))
        earlier = [p for p in earlier if p.face.person_id or _label(p) not in shown]
        now, before = _described(context, in_view), _described(context, earlier)
        context.tell(f"I see {now}." if now else "I don't see anything that I recognise.")
        if before:
            context.tell(f"A moment ago I {'also ' * bool(now)}saw {before}.")


@function
def HaveYouSeen(context: Context, thing: str) -> None:
    scene = context.registry.get(Scenes).of(context.conversation_id)
    in_view, gone = _split(context, scene) if scene and scene.sighted else ([], [])
    wanted = {name_key(name) for name in (thing, *context.names_for("person", thing))}

    def fits(percept: v1.Percept) -> bool:
        if person := _known(context, percept):
            name = name_key(person.name)
            is_speaker = person.person_id == context.person_id
            if wanted & {name, name.split()[0], *["me"] * is_speaker}:
                return True
        return wording.is_called(_label(percept), thing)

    if found := list(filter(fits, in_view)):
        context.tell(f"Yes, I see {_described(context, found)}{_near(found[0], in_view)}.")
    elif last := next((each for each in gone if fits(each[1])), None):
        when, percept = last
        context.tell(f"Yes, I saw {_described(context, [percept])} {_ago(context.now - when)}.")
    elif days := context.names_for("sighting", thing):
        context.tell(f"The last time that I noticed any {thing} was {days[0]}.")
    elif not _scene(context):
        return
    elif thing[:1].isupper() or thing.casefold() == "me":
        context.tell("No, not as far as I can tell.")
    else:
        context.tell(f"No, I haven't noticed any {thing}.")


@resolver(Someone, Source.PRESENT)
def others_present(context: Context, constraint: Constraint[Someone]) -> list[Someone]:
    return list(filter(constraint.allows, _others(context)))


@phrase_resolver("person", Source.PRESENT)
def pointed_at(context: Context, words: str) -> list[str]:
    others = _others(context) if name_key(words) in _POINTING else []
    context.concerns(person.person_id for person in others)
    return [person.name for person in others]


def _scene(context: Context) -> Scene | None:
    scene = context.registry.get(Scenes).of(context.conversation_id)
    if scene and scene.sighted:
        return scene
    context.tell("I can't make out anything at the moment." if scene else "I have no camera here.")
    return None


def _window(context: Context) -> timedelta:
    return timedelta(
        seconds=context.registry.config.section("vision", VisionSettings).recent_seconds
    )


def _split(
    context: Context, scene: Scene
) -> tuple[list[v1.Percept], list[tuple[datetime, v1.Percept]]]:
    """What is in view and what has gone. A camera that has stopped has nothing in view."""
    if context.now - scene.time <= _window(context):
        return scene.in_view, scene.gone
    return [], [*((scene.time, percept) for percept in scene.in_view), *scene.gone]


def _label(percept: v1.Percept) -> str:
    return percept.object.label or "person"


def _known(context: Context, percept: v1.Percept) -> Someone | None:
    """Whose face it is, if the speaker may be told and they have not been forgotten since."""
    if not (percept.face.person_id and context.person_id and context.consented):
        return None
    person = context.registry.get(People).get(percept.face.person_id)
    return Someone(person.name, person.id) if person else None


def _others(context: Context) -> list[Someone]:
    scene = context.registry.get(Scenes).of(context.conversation_id)
    people = (_known(context, percept) for percept in (_split(context, scene)[0] if scene else ()))
    return [person for person in people if person and person.person_id != context.person_id]


def _described(context: Context, percepts: Iterable[v1.Percept]) -> str:
    names, labels, faces, bodies = [], [], 0, 0
    for percept in percepts:
        faces += percept.HasField("face")
        bodies += percept.object.label == "person"
        if person := _known(context, percept):
            context.concerns([person.person_id])
            if person.person_id != context.person_id:
                context.offer(person)
            names.append("you" if person.person_id == context.person_id else person.name)
        elif _label(percept) != "person":
            labels.append(_label(percept))
    unnamed = ["person"] * (max(faces, bodies) - len(names))
    return listed([*names, *wording.tally(unnamed), *wording.tally(labels)[:_MOST_KINDS]])


def _near(thing: v1.Percept, in_view: list[v1.Percept]) -> str:
    """Where to look: the nearest other kind of thing."""

    def distance(other: v1.Percept) -> int:
        a, b = thing.box, other.box
        return abs(a.x0 + a.x1 - b.x0 - b.x1) + abs(a.y0 + a.y1 - b.y0 - b.y1)

    others = [other for other in in_view if _label(other) not in ("person", _label(thing))]
    if not others or not thing.HasField("object"):
        return ""
    return f", near {wording.some(_label(min(others, key=distance)))}"


def _ago(elapsed: timedelta) -> str:
    minutes = round(elapsed / timedelta(minutes=1))
    if minutes >= 90:
        return f"{counted(round(minutes / 60), 'hour')} ago"
    return f"{counted(minutes, 'minute')} ago" if minutes > 0 else "a moment ago"
