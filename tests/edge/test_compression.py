from ctypes.util import find_library

import pytest

from tertulia_client import opus, v1
from tertulia_client.recordings import MICROPHONE
from tertulia_client.rpc import Fault
from tests.speaking import answers, hear, pcm, silence, spoken, words

pytestmark = pytest.mark.skipif(not find_library("opus"), reason="needs libopus")


async def test_speech_goes_both_ways_as_opus_in_a_tenth_of_the_bytes(mesh):
    audio = pcm(await spoken("My brother works in the garden."), silence(0.1))
    assert len(opus.Encoder(MICROPHONE.sample_rate).encode(audio)) < len(audio) / 9
    options = {"microphone": MICROPHONE, "output": v1.OUTPUT_UNPLAYED_SPEECH, "compressed": True}
    async with mesh.conversation(**options) as conversation:
        responses = await hear(conversation, audio)
    [answer] = answers(responses)
    assert words(answer) == "my brother works in the garden"
    reply = v1.Audio(pcm=b"".join(r.speech.pcm for r in responses), sample_rate=opus.SPEECH_RATE)
    heard = await mesh.service(v1.RecognitionService).recognize(v1.RecognizeRequest(audio=reply))
    assert "garden" in heard.text


@pytest.mark.parametrize(
    ("packets", "cause"),
    [
        (b"\x00\x09cut", "cut short"),
        (b"\x00\x01\xff", "not Opus"),
        (b"\x00\x01\x18" * 9999, "4 MiB"),
    ],
    ids=["cut", "corrupt", "bomb"],
)
async def test_bad_packets_are_refused(mesh, packets, cause):
    async def requests():
        opening = v1.Open(
            conversation_id="a", microphone=MICROPHONE, output=v1.OUTPUT_TEXT, compressed=True
        )
        yield v1.ConverseRequest(open=opening)
        yield v1.ConverseRequest(sequence=1, audio=packets)

    with pytest.raises(Fault, match=cause):
        async for _ in mesh.service(v1.GatewayService).converse(requests()):
            pass
