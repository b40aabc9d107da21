"""Two synthetic voices that give the same samples on every run."""

import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import soxr

from tertulia.mesh.config import Config
from tertulia.mesh.inference import session
from tertulia.mesh.models import Models
from tertulia.mesh.registry import Registry


@cache
def _voice(name):
    from piper_tts import PiperConfig, PiperVoice

    models = Registry(Config(Path(tempfile.gettempdir()), {})).get(Models)
    folder = models.folder(f"en_US-{name}-medium")
    config = PiperConfig.from_dict(json.loads(next(folder.glob("*.json")).read_bytes()))
    return PiperVoice(session(next(folder.glob("*.onnx"))), config)


@cache
def spoken(name, text):
    """16 kHz floats by "john" or "ljspeech", with no silence around them."""
    from piper_tts import SynthesisConfig

    chunks = _voice(name).synthesize(text, SynthesisConfig(noise_scale=0, noise_w_scale=0))
    sound = np.concatenate([chunk.audio_float_array for chunk in chunks])
    sound = soxr.resample(sound, _voice(name).config.sample_rate, 16_000)
    first, *_, last = np.flatnonzero(np.abs(sound) > 0.03)
    return 0.5 * sound[first:last]
