"""Maps ROS 2 topics to a conversation, through rosbridge's WebSocket protocol."""

import base64
import json
from array import array
from dataclasses import dataclass
from typing import Any

from grpc import StatusCode
from websockets.asyncio.client import connect
from websockets.exceptions import WebSocketException

from tertulia_client import v1
from tertulia_client.bridges.bridge import Bridge, as_jpeg, reading
from tertulia_client.rpc import Fault, invalid

MAX_MESSAGE_BYTES = 64 * 1024 * 1024  # a raw frame, in base64
STRING, AUDIO = "std_msgs/msg/String", "audio_common_msgs/msg/AudioData"
LAYOUTS = {"rgb8": "RGB", "bgr8": "BGR", "rgba8": "RGBX", "bgra8": "BGRX", "mono8": "L"}


@dataclass(frozen=True)
class Topics:
    """An empty name is not used."""

    audio: str = ""  # AudioData with raw 16-bit samples, or NAOqi's AudioBuffer
    image: str = ""  # CompressedImage or Image
    text: str = "/tertulia/text"  # String: a typed turn
    played: str = "/tertulia/played"  # String: the robot has finished speaking a reply
    heard: str = "/tertulia/heard"  # String, published
    reply: str = "/tertulia/reply"  # String, published
    speech: str = ""  # AudioData, published. Without it, the robot speaks `reply` itself.


class Rosbridge:
    def __init__(
        self,
        bridge: Bridge,
        url: str,
        topics: Topics,
        microphone: v1.AudioFormat,
        frames_a_second: float,
    ) -> None:
        self._bridge = bridge
        self._url = url
        self._topics = topics
        self._microphone = microphone if topics.audio else None
        self._frames_a_second = frames_a_second

    async def run(self) -> None:
        try:
            async with connect(self._url, max_size=MAX_MESSAGE_BYTES, proxy=None) as self._socket:
                await self._declare()
                await self._bridge.run(
                    self._follow,
                    self._listen(),
                    microphone=self._microphone,
                    output=v1.OUTPUT_SPEECH if self._topics.speech else v1.OUTPUT_DEVICE_SPEECH,
                    listening=v1.LISTENING_HALF_DUPLEX,  # a topic cannot take back its audio
                )
        except (OSError, WebSocketException) as error:
            raise Fault(StatusCode.UNAVAILABLE, f"rosbridge at {self._url}: {error}") from None

    async def _declare(self) -> None:
        topics = self._topics
        for topic, kind in ((topics.heard, STRING), (topics.reply, STRING), (topics.speech, AUDIO)):
            await self._tell("advertise", topic, type=kind)
        for topic in (topics.text, topics.played):
            await self._tell("subscribe", topic, type=STRING)
        # With no type, rosbridge takes that of the topic's publisher.
        await self._tell("subscribe", topics.audio)
        if self._frames_a_second:
            pace = round(1000 / self._frames_a_second)
            await self._tell("subscribe", topics.image, throttle_rate=pace, queue_length=1)

    async def _listen(self) -> None:
        async for packet in self._socket:
            with reading("a message from rosbridge"):
                request = self._request(json.loads(packet))
            if request:
                await self._bridge.send(**request)
        raise Fault(StatusCode.UNAVAILABLE, "rosbridge has closed the connection")

    def _request(self, operation: dict[str, Any]) -> dict[str, Any]:
        topics, topic = self._topics, operation.get("topic")
        if operation["op"] == "status" and operation.get("level") == "error":
            raise invalid(f"rosbridge says: {operation.get('msg')}")
        if topic == topics.audio:
            return {"audio": _samples(operation["msg"]["data"])}
        if topic == topics.image:
            return {"image": _picture(operation["msg"])}
        if topic == topics.text:
            return {"text": operation["msg"]["data"].strip()}
        return {"played": v1.Played()} if topic == topics.played else {}

    async def _follow(self, response: v1.ConverseResponse) -> None:
        answer = response.answer
        for topic, data in (
            (self._topics.heard, answer.turn.signal.text),
            (self._topics.reply, answer.reply.text),
            (self._topics.speech, base64.b64encode(response.speech.pcm).decode()),
        ):
            if data:
                await self._tell("publish", topic, msg={"data": data})

    async def _tell(self, operation: str, topic: str, **fields: Any) -> None:
        if topic:
            await self._socket.send(json.dumps({"op": operation, "topic": topic, **fields}))


def _samples(data: str | list[int]) -> bytes:
    """rosbridge writes uint8[] in base64, and NAOqi's int16[] as numbers."""
    return base64.b64decode(data) if isinstance(data, str) else array("h", data).tobytes()


def _picture(message: dict[str, Any]) -> v1.Image:
    data = base64.b64decode(message["data"])
    if "format" in message:  # a CompressedImage is a JPEG or PNG file already
        return v1.Image(data=data)
    if message["encoding"] not in LAYOUTS:
        raise invalid(
            f"an image's encoding is one of {', '.join(LAYOUTS)}, not {message['encoding']}"
        )
    layout = LAYOUTS[message["encoding"]]
    return as_jpeg(data, message["width"], message["height"], layout, message["step"])
