"""Drives Leolani's robot backend, which runs on Pepper and NAO and speaks HTTP."""

import asyncio
import base64
import re
from email.message import Message

import httpx
from grpc import StatusCode

from tertulia_client import v1
from tertulia_client.bridges.bridge import Bridge, as_jpeg, reading
from tertulia_client.rpc import Fault

SPEECH_TIMEOUT_SECONDS = 120  # the robot answers only once it has spoken
GESTURES = {  # tags of NAOqi's animation library
    v1.EMOTION_JOY: "happy",
    v1.EMOTION_SADNESS: "disappointed",
    v1.EMOTION_SURPRISE: "excited",
}
MARKUP = re.compile(r"[\^\\$]")  # each starts a command to NAOqi, and a reply may quote anyone


class LeolaniBackend:
    def __init__(self, bridge: Bridge, url: str, frames_a_second: float, gestures: bool) -> None:
        self._bridge = bridge
        self._http = httpx.AsyncClient(base_url=url, timeout=10, trust_env=False)
        self._frames_a_second = frames_a_second
        self._gestures = gestures

    async def run(self) -> None:
        try:
            async with self._http, self._http.stream("GET", "audio") as audio:
                microphone = _format(audio.raise_for_status().headers.get("content-type", ""))
                senses = [self._listen(audio), *([self._watch()] if self._frames_a_second else [])]
                await self._bridge.run(
                    self._follow, *senses, microphone=microphone, output=v1.OUTPUT_DEVICE_SPEECH
                )
        except httpx.HTTPError as error:
            raise Fault(StatusCode.UNAVAILABLE, f"the robot's backend failed: {error!r}") from None

    async def _listen(self, audio: httpx.Response) -> None:
        async for block in audio.aiter_bytes():
            await self._bridge.send(audio=block)
        raise Fault(StatusCode.UNAVAILABLE, "the robot's microphone has stopped")

    async def _watch(self) -> None:
        while True:
            response = await self._http.get("image")
            if response.status_code != httpx.codes.NOT_FOUND:  # as Pepper says with its camera off
                with reading("the robot's image"):
                    array = response.raise_for_status().json()["image"]
                    height, width, _ = array["shape"]
                    image = as_jpeg(base64.b64decode(array["data"]), width, height)
                await self._bridge.send(image=image)
            await asyncio.sleep(1 / self._frames_a_second)

    async def _follow(self, response: v1.ConverseResponse) -> None:
        reply = response.answer.reply
        if reply.text:
            text = MARKUP.sub(" ", reply.text)
            if self._gestures and (tag := GESTURES.get(reply.emotion)):
                text = f"^startTag({tag}) {text} ^stopTag({tag})"
            spoken = await self._http.post(
                "text",
                content=text.encode(),
                headers={"content-type": "text/plain; charset=utf-8"},
                timeout=SPEECH_TIMEOUT_SECONDS,
            )
            spoken.raise_for_status()
            await self._bridge.send(played=v1.Played())


def _format(content_type: str) -> v1.AudioFormat:
    """Its samples are little-endian, although it calls them L16."""
    header = Message()
    header["content-type"] = content_type
    rate, channels = (str(header.get_param(name, "")) for name in ("rate", "channels"))
    if header.get_content_type() != "audio/l16" or not (rate.isdigit() and channels.isdigit()):
        raise Fault(StatusCode.UNAVAILABLE, f"the robot sends {content_type!r} in place of audio")
    return v1.AudioFormat(sample_rate=int(rate), channels=int(channels))
