"""The bridges, between mocks of the robots' interfaces and the real gateway."""

import asyncio
import base64
import io
import json
import queue
import sys
import threading
import time
from contextlib import asynccontextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import soxr
from PIL import Image
from websockets.asyncio.server import serve

from tertulia.mesh.components import Component, say
from tertulia_client import v1
from tests.attached.robot import until
from tests.speaking import RATE, pcm, silence, spoken

RED = bytes([200, 0, 0])


class Witness(Component):
    """Repeats each turn, with the size and the colour of the latest frame."""

    topics, patience, seen = ("image",), 10, "nothing"
    latest = None

    def __init__(self, name, session):
        super().__init__(name, session)
        Witness.latest = self

    async def handle(self, event):
        recorder = self.session.registry.get(v1.RecordingService)
        parts = recorder.read_media(v1.ReadMediaRequest(signal_id=event.id))
        picture = Image.open(io.BytesIO(b"".join([part.data async for part in parts])))
        self.seen = f"{picture.format} {picture.size} red={picture.getpixel((0, 0))[0] > 150}"

    async def reply(self, turn):
        proposal = say(f"{turn.signal.text} ^run(fall) {self.seen}", priority=93)
        proposal.reply.emotion = v1.EMOTION_JOY
        return proposal


@pytest.fixture
async def bridge(start_mesh, tmp_path):
    Witness.latest = None
    blind = {"faces": "off", "things": False}  # or the first frame would wait for their models
    mesh = await start_mesh(components={"witness": f"{__name__}:Witness"}, vision=blind)
    (tmp_path / "robot.json").write_text(mesh.server.pairing.to_json())

    @asynccontextmanager
    async def running(*arguments):
        command = [
            "-m",
            "tertulia_client.bridges",
            *arguments,
            "--connect",
            tmp_path / "robot.json",
        ]
        process = await asyncio.create_subprocess_exec(sys.executable, *command, stderr=-1)
        try:
            async with asyncio.timeout(240):
                yield process
        finally:
            with suppress(ProcessLookupError):
                process.kill()
            await process.wait()

    return running


class Pepper(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        if self.path == "/image":
            image = {"data": base64.b64encode(RED * 80 * 60).decode(), "shape": [60, 80, 3]}
            self.end_headers()
            self.wfile.write(
                json.dumps({"image": image | {"dtype": "uint8"}, "depth": None}).encode()
            )
            return
        self.send_header("Content-Type", "audio/L16; rate=48000; channels=4; frame_size=8192")
        self.end_headers()
        with suppress(OSError):
            while True:
                try:
                    self.wfile.write(self.server.air.get(timeout=0.17))
                except queue.Empty:
                    self.wfile.write(bytes(8192 * 8))

    def do_POST(self):
        text = self.rfile.read(int(self.headers["Content-Length"])).decode()
        self.server.air.put(self.server.own_voice)
        time.sleep(1)
        self.send_response(200)
        self.end_headers()
        self.server.said.put(text)

    def log_message(self, *_):
        pass


async def test_leolanis_backend_is_heard_seen_and_spoken_through(bridge):
    async def in_the_room(text):
        return pcm(np.repeat(soxr.resample(await spoken(text), RATE, 48_000), 4))

    with ThreadingHTTPServer(("127.0.0.1", 0), Pepper) as robot:
        robot.air, robot.said = queue.Queue(), queue.Queue()
        robot.own_voice = await in_the_room("Good morning to you.")
        threading.Thread(target=robot.serve_forever, args=[0.01], daemon=True).start()
        sentence = await in_the_room("My brother works in the garden.")
        witnessed = "My brother works in the garden.  run(fall) JPEG (80, 60) red=True"
        wanted, said = f"^startTag(happy) {witnessed} ^stopTag(happy)", []
        async with bridge("leolani", f"http://127.0.0.1:{robot.server_port}", "--gestures"):
            while wanted not in said[1:]:  # it may come before a frame, or while the robot is deaf
                robot.air.put(sentence)
                with suppress(queue.Empty):
                    said.append(await asyncio.to_thread(robot.said.get, timeout=30))
                await asyncio.sleep(1)
        robot.shutdown()
    assert not any("morning" in reply for reply in said)


async def test_a_robot_that_is_not_there_is_named(bridge):
    with ThreadingHTTPServer(("127.0.0.1", 0), Pepper) as robot:
        url = f"http://127.0.0.1:{robot.server_port}"
    async with bridge("leolani", url) as process:
        _, errors = await process.communicate()
    assert errors.decode().startswith("tertulia: the robot's backend failed")


async def test_ros_topics_carry_audio_images_and_text_and_a_goodbye_starts_afresh(bridge):
    sockets = asyncio.Queue()

    async def connected(socket):
        await sockets.put(socket)
        await socket.wait_closed()

    async def publish(topic, **message):
        await socket.send(json.dumps({"op": "publish", "topic": topic, "msg": message}))

    async def next_on(topic, op="publish"):
        async for packet in socket:
            if (operation := json.loads(packet))["topic"] == topic and operation["op"] == op:
                return operation
        raise AssertionError

    audio = pcm(await spoken("My brother works in the garden."), silence(1.5))
    async with serve(connected, "127.0.0.1", 0) as server:
        url = f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        async with bridge("ros", url, "--audio", "/mic", "--image", "/camera"):
            socket = await sockets.get()
            assert (await next_on("/camera", "subscribe"))["throttle_rate"] == 1000
            await until(lambda: Witness.latest)
            first = Witness.latest
            await publish("/tertulia/text", data="Goodbye.")
            assert (await next_on("/tertulia/reply"))["msg"]["data"] == "Goodbye."
            await until(lambda: Witness.latest is not first)
            frame = base64.b64encode((RED[::-1] * 64 + b"pad!") * 48).decode()
            await publish("/camera", data=frame, width=64, height=48, encoding="bgr8", step=196)
            await publish("/mic", data=base64.b64encode(audio[:9000]).decode())
            await publish("/mic", data=np.frombuffer(audio[9000:], "<i2").tolist())
            assert (await next_on("/tertulia/heard"))["msg"][
                "data"
            ] == "My brother works in the garden."
            await until(lambda: Witness.latest.seen != "nothing")
            await publish("/tertulia/text", data="Look")
            await next_on("/tertulia/heard")
            assert "JPEG (64, 48) red=True" in (await next_on("/tertulia/reply"))["msg"]["data"]
