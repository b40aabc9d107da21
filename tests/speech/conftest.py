import numpy as np
import pytest

from tertulia.mesh.config import Config
from tertulia.mesh.registry import Registry
from tertulia.speech.recognition.service import Recognizer
from tertulia.speech.synthesis.service import Synthesizer
from tertulia_client import v1


@pytest.fixture(scope="package")
def services(tmp_path_factory):
    return Registry(Config(tmp_path_factory.mktemp("site"), {"speech": {"second_core": False}}))


@pytest.fixture
def recognizer(services):
    return services.get(Recognizer)


@pytest.fixture
def synthesizer(services):
    return services.get(Synthesizer)


@pytest.fixture
def say(synthesizer):
    """Gives the samples of a text, from -1 to 1, at 22,050 Hz."""

    async def say(text, **options):
        blocks = synthesizer.synthesize(v1.SynthesizeRequest(text=text, **options))
        return np.frombuffer(b"".join([block.audio.pcm async for block in blocks]), "<i2") / 32768

    return say


@pytest.fixture
def hear(recognizer):
    async def hear(samples, rate=22_050, **options):
        audio = v1.Audio(pcm=(samples * 32767).astype("<i2").tobytes(), sample_rate=rate)
        return await recognizer.recognize(v1.RecognizeRequest(audio=audio, **options))

    return hear
