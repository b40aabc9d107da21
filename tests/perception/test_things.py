from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tertulia.vision import wording
from tertulia.vision.pictures import Box
from tertulia.vision.things.detr import Found
from tertulia.vision.things.tracking import ThingTracker
from tertulia_client import v1
from tests.perception.samples import EMPTY_ROOM, image, perceived, show

LOOK = "(WhatDoYouSee)"
WALL = np.full((480, 640, 3), 120, np.uint8)


async def test_a_thing_is_one_perception_however_often_it_is_seen(start_mesh, eval_data):
    mesh, bear = await start_mesh(vision={"faces": "off"}), eval_data / "objects/000000000285.jpg"
    async with mesh.conversation(conversation_id="zoo") as talk:
        assert (await talk.ask(program=LOOK)).reply.text == "I have no camera here."
        for frame in (image(bear), image(bear), EMPTY_ROOM):
            await show(talk, frame)
        gone = (await talk.ask(program='(HaveYouSeen "bears")')).reply.text
        await talk.send(image=image(bear, lambda picture: picture.rotate(1)))
        back = (await talk.ask(program=LOOK)).reply.text
        missing = (await talk.ask(program='(HaveYouSeen "keys")')).reply.text
    async with mesh.conversation() as talk:
        later = (await talk.ask(program='(HaveYouSeen "bear")')).reply.text
    assert later.startswith("The last time that I noticed any bear was")
    assert gone == "Yes, I saw a bear a moment ago."
    assert (back, missing) == ("I see a bear.", "No, I haven't noticed any keys.")
    (perception,) = await perceived(mesh, "see")
    assert perception.startswith("bear-")
    assert sum(event.topic == "image" for event in await mesh.events("zoo")) == 3


async def test_a_frame_with_someone_whose_face_is_unknown_is_not_stored(start_mesh, eval_data):
    mesh = await start_mesh(vision={"faces": "off"})
    async with mesh.conversation() as talk:
        await talk.send(image=image(eval_data / "objects/000000000785.jpg"))
        assert (await talk.ask(program=LOOK)).reply.text == "I see a person and a pair of skis."
    assert not list(mesh.data.rglob("*.image"))


async def test_the_recent_window_is_a_setting(start_mesh):
    mesh = await start_mesh(vision={"recent_seconds": 120})
    start = datetime(2027, 3, 1, 9, tzinfo=UTC)
    views = {600: ["cup", "laptop"], 300: ["laptop", "cat"], 100: ["laptop", "book", "book"]}
    async with mesh.conversation(conversation_id="desk", time=start) as talk:
        for seconds_ago, labels in views.items():
            things = [
                {"object": {"label": x, "track_id": f"{x}{labels[:n].count(x)}"}}
                for n, x in enumerate(labels)
            ]
            time = start - timedelta(seconds=seconds_ago)
            view = v1.PerceiveRequest(
                scenario={"id": "desk"}, sensor="camera", time=time, percepts=things
            )
            await mesh.service(v1.SceneService).show(v1.ShowRequest(view=view, sighted=True))
        programs = LOOK, '(HaveYouSeen "coffee mug")', '(HaveYouSeen "computer")'
        replies = [(await talk.ask(program=program)).reply.text for program in programs]
    assert replies == [
        "I see 2 books and a laptop. A moment ago I also saw a cat.",
        "Yes, I saw a cup 5 minutes ago.",
        "Yes, I see a laptop, near a book.",
    ]


def test_a_thing_keeps_its_track_in_its_place_and_a_faint_one_starts_none():
    tracker = ThingTracker()

    def tracks(*things):
        found = [Found(chance, label, Box(x, 0, x + 50, 50)) for chance, label, x in things]
        return [each.annotations[0].object.track_id for each in tracker.follow(WALL, found, "")]

    left, right = tracks((0.95, "cup", 0), (0.95, "cup", 300), (0.7, "cup", 500))
    assert tracks((0.7, "cup", 305)) == [right]
    bowl, cup = tracks((0.95, "bowl", 0), (0.95, "cup", 4))
    assert (cup, bowl in (left, right)) == (left, False)


def test_a_new_thing_changes_the_scene_and_noise_or_exposure_does_not():
    tracker = ThingTracker()
    tracker.follow(WALL, [], "")
    noisy = WALL + np.random.default_rng(0).integers(20, 60, WALL.shape, np.uint8)
    assert not tracker.has_changed(noisy)
    noisy[200:245, 300:340] = 250
    assert tracker.has_changed(noisy)


@pytest.mark.parametrize(
    ("labels", "said"),
    [(["apple"], "an apple"), (["knife"] * 2, "2 knives"), (["wine glass"] * 3, "3 wine glasses")],
)
def test_things_are_counted_in_english(labels, said):
    assert wording.tally(labels) == [said]
