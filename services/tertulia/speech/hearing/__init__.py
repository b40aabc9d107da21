"""From a device's raw audio to clean frames, each with its probability of being speech."""

from tertulia.speech.hearing.activity import VoiceActivity, VoiceModel
from tertulia.speech.hearing.echo import EchoCanceller
from tertulia.speech.hearing.frames import FRAME, SAMPLE_RATE, Samples
from tertulia.speech.hearing.microphone import Microphone

__all__ = [
    "FRAME",
    "SAMPLE_RATE",
    "EchoCanceller",
    "Microphone",
    "Samples",
    "VoiceActivity",
    "VoiceModel",
]
