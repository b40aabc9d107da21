import json
from functools import cache

import numpy as np
import pytest
import soxr

from tertulia.mesh.config import Config
from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry
from tertulia.speech.hearing import SAMPLE_RATE, VoiceModel


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    return Registry(Config(tmp_path_factory.mktemp("site"), {}))


@pytest.fixture(scope="package")
def model(site):
    return site.get(VoiceModel)


@pytest.fixture(scope="package")
def spoken(site):
    """`spoken("john", "Stop.")`: the same samples on every run, with no silence around them."""
    from piper import PiperConfig, PiperVoice, SynthesisConfig

    @cache
    def voice(name):
        folder = site.get(Models).folder(f"en_US-{name}-medium")
        config = PiperConfig.from_dict(json.loads(next(folder.glob("*.json")).read_bytes()))
        return PiperVoice(session(next(folder.glob("*.onnx"))), config)

    @cache
    def say(name, text):
        chunks = voice(name).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
        sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
        sound = soxr.resample(sound, voice(name).config.sample_rate, SAMPLE_RATE)
        first, *_, last = np.flatnonzero(np.abs(sound) > 0.03)
        return 0.5 * sound[first:last]

    return say
