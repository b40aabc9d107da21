import asyncio
import logging
import shutil
from contextlib import AsyncExitStack

import numpy as np
import onnx
import PIL.Image
import pytest
from PIL.ImageFilter import GaussianBlur

from benchmarks import faces as benchmark
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.vision.faces.models import load_face_model
from tertulia.vision.faces.views import View
from tertulia.vision.settings import VisionSettings
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault, closing
from tertulia_gateway.server import Server
from tertulia_gateway.settings import load_config
from tests.harness import files_holding
from tests.perception.samples import (
    EMPTY_ROOM,
    enroll,
    face_of,
    image,
    made_up_embedder,
    perceived,
    show,
    templates,
    utterance,
)
from tests.speaking import answers, hear

POOR = {
    "blurred": lambda picture: picture.filter(GaussianBlur(5)),
    "cut off": lambda picture: picture.crop((0, 0, 165, 320)),
    "small": lambda picture: picture.resize((80, 80)),
}
LOOK = "(WhatDoYouSee)"


def companies(responses):
    """For each change, the names of those in view: "" for a stranger, None for a poor face."""
    events = [response.event for response in responses if response.HasField("event")]
    lasts = [[mention.annotations[-1] for mention in event.mentions.mentions] for event in events]
    return [[a.identity.name if a.HasField("identity") else None for a in each] for each in lasts]


def test_one_photo_is_enough_and_strangers_stay_strangers(registry, face_model, photo):
    model = load_face_model(registry, VisionSettings(faces=str(face_model)))
    people = {
        str(n): [benchmark.looks(model, photo(n, take)) for take in (0, 1)] for n in range(25)
    }
    tally = benchmark.accuracy(people)
    assert tally.right >= 0.97 * tally.known
    assert tally.accepted <= 0.01 * tally.strangers


async def test_poor_views_are_marked_and_bad_pictures_refused(seeing, photo):
    assert not (await face_of(seeing, image(photo(0)))).poor
    for name, change in POOR.items():
        assert (await face_of(seeing, image(photo(0), change))).poor, name
    for data, cause in [(b"text", "JPEG or PNG"), (image(photo(0)).data[:2000], "damaged")]:
        with pytest.raises(Fault, match=cause):
            await face_of(seeing, v1.Image(data=data))


async def test_a_visitor_keeps_one_track_and_the_next_gets_another(seeing, photo):
    def drifting(number):
        change = POOR["blurred"] if number % 7 == 3 else lambda picture: picture
        picture = PIL.Image.open(photo(1, number // 10 % 2))
        return image(picture.rotate(number % 5, translate=(number - 30, 0)), change)

    frames = [*map(drifting, range(60)), image(photo(2)), EMPTY_ROOM, image(photo(1))]
    requests = asyncio.Queue()

    async def sent():
        while True:
            yield await requests.get()

    tracks = []
    async with closing(seeing.service(v1.VisionService).watch(sent())) as responses:
        for frame in frames:
            requests.put_nowait(v1.WatchRequest(image=frame, urgent=True))
            faces = (await anext(responses)).faces
            tracks.append([face.mention.annotations[0].face.track_id for face in faces])
    *visitor, other, nobody, returned = tracks
    assert visitor == [returned] * 60
    assert other != returned
    assert (len(other), len(returned), nobody) == (1, 1, [])


async def test_the_newest_frame_wins(seeing, photo):
    frame = image(photo(0))

    async def flood():
        for number in range(200):
            yield v1.WatchRequest(signal_id=str(number), image=frame, urgent=True)

    seen = [r.signal_id async for r in seeing.service(v1.VisionService).watch(flood())]
    assert seen[-1] == "199"
    assert len(seen) < 100


async def test_a_face_says_who_speaks_and_only_the_known_hear_names(seeing, photo):
    await enroll(seeing, "Ann", photo=photo(0))
    await enroll(seeing, "Bob", photo=photo(1))
    async with seeing.conversation("", topics=["company"]) as talk:
        changes = companies(await show(talk, image(photo(0, 1))))
        answer = await talk.ask(program=LOOK)
        assert (answer.turn.speaker.name, answer.reply.text) == ("Ann", "I see you.")
        changes += companies(await show(talk, image(photo(0))))
        changes += companies(await show(talk, benchmark.frame(photo(1, 1), photo(2))))
        told_stranger = (await talk.ask(program=LOOK)).reply.text
        talk.speaker = "Ann"
        told_ann = (await talk.ask(program=LOOK)).reply.text
        seen_bob = (await talk.ask(program='(HaveYouSeen "Bob")')).reply.text
        changes += companies(await show(talk, EMPTY_ROOM))
    assert [sorted(each) for each in changes] == [["Ann"], ["", "Bob"], []]
    assert told_stranger == "I see 2 people. A moment ago I also saw a person."
    assert told_ann == "I see Bob and a person. A moment ago I also saw you."
    assert seen_bob == "Yes, I see Bob."
    assert await perceived(seeing, "see") == ["ann", "bob"]


async def test_a_frame_is_stored_only_if_everyone_in_it_has_agreed(seeing, photo):
    ann = await enroll(seeing, "Ann", photo=photo(0))
    blurred = image(photo(3), POOR["blurred"])
    for name, frame in [
        ("a", benchmark.frame(photo(0), photo(2))),
        ("b", blurred),
        ("c", image(photo(0, 1))),
    ]:
        async with seeing.conversation("Ann", conversation_id=name) as talk:
            await talk.ask(program="(Greet)")
            await show(talk, frame)
    events = [event for name in "abc" for event in await seeing.events(name)]
    (stored,) = (event for event in events if event.topic == "image")
    assert (stored.conversation_id, stored.person_ids) == ("c", [ann.id])
    assert [path.read_bytes() for path in seeing.data.rglob("*.image")] == [frame.data]
    (mentions,) = (event.mentions for event in events if event.HasField("mentions"))
    assert mentions.mentions[0].segments[0].multi_index.container_id == stored.id


async def test_a_new_face_is_enrolled_after_a_name_and_a_yes_and_known_next_time(seeing, photo):
    async with seeing.conversation("", consent_given=False) as talk:
        assert "your name" in answers(await show(talk, image(photo(4))))[0].reply.text
        await talk.ask("My name is Quilla.")
        await show(talk, image(photo(4), POOR["blurred"]))
        await talk.ask("Yes.")
        assert not files_holding(seeing.data, "Quilla")
        await talk.ask("Yes.")
    assert len(await templates(seeing, "Quilla")) == 1
    async with seeing.conversation("", consent_given=False) as talk:
        assert answers(await show(talk, image(photo(4, 1))))[0].reply.text == "Hello, Quilla."


async def test_the_conversation_closes_when_the_face_has_gone(start_mesh, face_model, photo):
    vision = {"faces": str(face_model), "things": False}
    mesh = await start_mesh(vision=vision, goodbye={"absent_seconds": 0.05})
    async with mesh.conversation() as talk:
        await show(talk, image(photo(0)))
        await talk.send(image=EMPTY_ROOM)
        responses = [response async for response in talk]
    assert [answer.reply.text for answer in answers(responses)] == ["Goodbye."]
    assert responses[-1].HasField("closed")


async def test_someone_in_view_can_be_pointed_at_until_they_are_forgotten(seeing, photo):
    await enroll(seeing, "Bob", photo=photo(1))
    async with seeing.conversation("Ann") as talk:
        await show(talk, image(photo(1, 1)))
        assert (await talk.ask(program='(HaveYouSeen "him")')).reply.text == "Yes, I see Bob."
        await show(talk, EMPTY_ROOM)
        assert "Bob" in (await talk.ask(program='(HaveYouSeen "bob")')).reply.text
        await seeing.service(v1.PrivacyService).forget(v1.ForgetRequest(name="Bob"))
        assert "Bob" not in (await talk.ask(program=LOOK)).reply.text
    assert not list(seeing.data.rglob("*.image"))


async def test_vision_may_run_elsewhere_and_go_away(start_mesh, face_model, photo, tmp_path):
    config = load_config(tmp_path / "site")
    config.tables["vision"] = {"faces": str(face_model), "things": False}
    async with AsyncExitStack() as elsewhere:
        eyes = await elsewhere.enter_async_context(Server(config, "127.0.0.1:0", {"vision"}))
        mesh = await start_mesh(services={"vision": eyes.pairing.address})
        async with mesh.conversation() as talk:
            await show(talk, image(photo(0)))
            assert (await talk.ask(program=LOOK)).reply.text == "I see a person."
            await elsewhere.aclose()
            await show(talk, image(photo(0)))
            assert "can't make out" in (await talk.ask(program=LOOK)).reply.text


async def test_it_can_answer_only_someone_who_faces_it(start_mesh, face_model, photo):
    vision = {"faces": str(face_model), "things": False, "facing_only": True}
    mesh, question = (
        await start_mesh(vision=vision),
        utterance("john", "Can you tell me where I live?"),
    )
    async with mesh.conversation(microphone=MICROPHONE) as talk:
        await show(talk, EMPTY_ROOM)
        assert not answers(await hear(talk, question, 1 << 20))
        await show(talk, image(photo(0)))
        assert answers(await hear(talk, question, 1 << 20))


def test_a_turned_head_is_not_facing():
    def head(nose):
        return View(None, np.array([[0, 0], [40, 0], [nose, 25], [5, 45], [35, 45]]), 1)

    assert [head(nose).facing for nose in (2, 18, 26, 38)] == [False, True, True, False]


async def test_without_a_face_model_there_is_one_message_and_the_rest_runs(
    start_mesh, tmp_path, caplog
):
    mesh = await start_mesh(vision={"faces": str(tmp_path), "things": False})
    with caplog.at_level(logging.WARNING):
        for _ in range(2):
            async with mesh.conversation() as talk:
                await show(talk, EMPTY_ROOM)
                assert "can't make out" in (await talk.ask(program=LOOK)).reply.text
    reason = f"{tmp_path / 'face.toml'}: No such file or directory"
    assert caplog.messages == [f"face recognition is off: {reason}"]
    assert not list(mesh.data.rglob("*.image"))


def test_the_default_path_runs_on_files_shaped_like_opencvs(face_model, photo, tmp_path):
    """A detector that declares a fixed size, and a 112 x 112 embedder with made-up weights."""
    for name in ("yunet", "sface"):
        (tmp_path / name).mkdir()
    detector = onnx.load(face_model / "yunet.onnx")
    for dimension, size in zip(
        detector.graph.input[0].type.tensor_type.shape.dim, (1, 3, 640, 640), strict=True
    ):
        dimension.dim_value = size
    onnx.save(
        onnx.shape_inference.infer_shapes(detector),
        tmp_path / "yunet/face_detection_yunet_2023mar.onnx",
    )
    made_up_embedder(112, 128, tmp_path / "sface/face_recognition_sface_2021dec.onnx")
    registry = Registry(Config(tmp_path, {"models": {"folder": tmp_path}}))
    looks = benchmark.looks(load_face_model(registry, VisionSettings(faces="sface")), photo(0))
    assert (looks.model[:6], len(looks.values), looks.poor) == ("sface-", 128, False)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("size = 150", "size = 15", "dlib.onnx"),
        ("doubt", "dobt", "face.toml: doubt"),
        ("yunet.", "dlib.", "dlib.onnx"),
    ],
)
def test_a_faulty_descriptor_is_named(registry, face_model, tmp_path, old, new, cause):
    folder = shutil.copytree(face_model, tmp_path / "model")
    (folder / "face.toml").write_text((folder / "face.toml").read_text().replace(old, new))
    with pytest.raises(Fault, match=cause):
        load_face_model(registry, VisionSettings(faces=str(folder)))
