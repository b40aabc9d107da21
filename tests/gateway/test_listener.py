import numpy as np

from benchmarks.acoustics import mix
from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import FRAME, SAMPLE_RATE
from tertulia_client import v1
from tertulia_client.recordings import MICROPHONE
from tertulia_gateway.conversation.listener import Listener
from tests.voices import spoken


def test_words_over_a_reply_without_echo_reach_the_recogniser_unchanged(tmp_path):
    listener = Listener(Registry(Config(tmp_path, {})), v1.Open(microphone=MICROPHONE))
    microphone = mix(1, (0.1, spoken("john", "In the kitchen, please.")))
    listener.echo.play(spoken("ljspeech", "Right."), SAMPLE_RATE)
    list(listener.hear(list(microphone.reshape(-1, FRAME)), 1, muted=False))
    heard = np.frombuffer(listener.audio().pcm, "<i2")
    assert len(heard) > 0.8 * len(microphone)
    assert np.abs(heard / 32768 - microphone[: len(heard)]).max() < 1e-4
