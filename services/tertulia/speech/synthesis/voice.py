"""A Piper voice that starts to speak before it has read the whole sentence."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from tertulia.speech.hearing import Samples
from tertulia.speech.networks import Network

HOP = 256  # samples a frame, which is about 12 ms
# Frames on each side that a stage must see for the joins between blocks to be inaudible.
_FLOW_CONTEXT = 12
_VOCODER_CONTEXT = 8
# Blocks double in length, since each must be ready before the one before it has been played.
_FIRST_BLOCK = 12
_LONGEST_BLOCK = 96
_OPENING = 28  # phonemes that are read before the first sound; with fewer it is less clear
_JITTER = 0.5  # of the voice's own in the lengths of phonemes, which can swallow a short one
_AUDIBLE = 0.004

Frames = NDArray[np.float32]  # 1 x channels x frames


@dataclass(frozen=True)
class Block:
    samples: Samples
    phonemes: int  # how many have been said when it ends


@dataclass(frozen=True)
class _Reading:
    """The frames that some phonemes are to sound like, and the sound that has been made so far."""

    prior: Frames
    ends: NDArray[np.int64]  # the frame at which each phoneme ends
    sounds: dict[int, Samples] = field(default_factory=dict)  # by the frame at which each ends

    @property
    def size(self) -> int:
        """In bytes, once all of its sound has been made."""
        return self.prior.nbytes + 4 * HOP * int(self.prior.shape[2])

    def then(self, whole: _Reading, kept: int) -> _Reading:
        """This reading's first `kept` phonemes, and the rest as in `whole`."""
        own, other = self.ends[kept - 1], whole.ends[kept - 1]
        prior = np.concatenate([self.prior[..., :own], whole.prior[..., other:]], axis=2)
        return _Reading(prior, np.concatenate([self.ends[:kept], whole.ends[kept:] - other + own]))

    def said_by(self, frame: int) -> int:
        return int(np.searchsorted(self.ends, frame, "right"))


class Voice:
    """The same phonemes always give the same sound."""

    def __init__(self, folder: Path, cache_bytes: int, second_core: bool) -> None:
        settings = json.loads((folder / "voice.json").read_bytes())
        self.sample_rate: int = settings["audio"]["sample_rate"]
        self.language: str = settings["espeak"]["voice"]
        self._ids: dict[str, list[int]] = settings["phoneme_id_map"]
        self._inference: dict[str, float] = settings["inference"]
        # LJSpeech's recordings start abruptly, so that "my" becomes "by" unless a space leads.
        self._start = "^ " if settings.get("dataset") == "ljspeech" else "^"
        self._text = Network(folder / "text.onnx")
        self._flow = Network(folder / "flow.onnx", second_core)
        self._vocoder = Network(folder / "vocoder.onnx", second_core)
        # An agent says many sentences again and again, and starts many more in the same way.
        cache: LRUCache[object, _Reading] = LRUCache(cache_bytes, lambda reading: reading.size)
        lock = threading.Lock()
        self._opening = cached(cache, lock=lock)(self._open)
        self._sentence = cached(cache, lambda *key, opening: key, lock)(self._plan)

    def speak(self, sentences: list[str], rate: float) -> Iterator[Block]:
        """Does the work for each block when it is asked for. The first starts with sound."""
        said, size = 0, _FIRST_BLOCK
        for sentence in sentences:
            opening, start = None, 0
            if not said:
                opening = self._opening(sentence[:_OPENING], rate)
                [(start, samples)] = opening.sounds.items()
                yield Block(samples, opening.said_by(start))
            reading = self._sentence(sentence, rate, size, opening=opening)
            while start < reading.prior.shape[2]:
                size = min(2 * size, _LONGEST_BLOCK)
                if (end := start + size) not in reading.sounds:
                    reading.sounds[end] = self._sound(reading.prior, start, end)
                yield Block(reading.sounds[end], said + reading.said_by(end))
                start = end
            said += len(sentence)

    def _open(self, phonemes: str, rate: float) -> _Reading:
        """With one sound: the first block that is not silence."""
        reading = self._read(phonemes, rate)
        samples, end = np.zeros(0, np.float32), 0
        while len(samples) < _FIRST_BLOCK * HOP // 2 and end < reading.prior.shape[2]:
            samples = np.concatenate([samples, self._sound(reading.prior, end, end + _FIRST_BLOCK)])
            end += _FIRST_BLOCK
            audible = np.flatnonzero(np.abs(samples) > _AUDIBLE)
            samples = samples[max(0, audible[0] - HOP // 2) :] if len(audible) else samples[:0]
        reading.sounds[end] = samples
        return reading

    def _plan(self, sentence: str, rate: float, _: int, opening: _Reading | None) -> _Reading:
        """The third argument, the size of the block before, is for the cache's key alone."""
        if opening is None:
            return self._read(sentence, rate)
        if len(sentence) <= _OPENING:
            return _Reading(opening.prior, opening.ends)
        # The flow blends the two readings, as it does any two phonemes.
        kept = min(opening.said_by(max(opening.sounds) + _VOCODER_CONTEXT) + 2, _OPENING)
        return opening.then(self._read(sentence, rate), kept)

    def _read(self, phonemes: str, rate: float) -> _Reading:
        # Piper puts a blank after each phoneme. One that the voice lacks is a blank too.
        blank = self._ids["_"][0]
        symbols = f"{self._start}{phonemes}$"
        ids = np.full(2 * len(symbols) - 1, blank)
        ids[::2] = [self._ids.get(phoneme, [blank])[0] for phoneme in symbols]
        random = np.random.default_rng(0)
        scales = [0, self._inference["length_scale"] / rate, self._inference["noise_w"] * _JITTER]
        inputs = {
            "input": ids[None],
            "input_lengths": np.array([len(ids)]),
            "scales": np.array(scales, np.float32),
            "noise": random.standard_normal((1, 2, len(ids)), np.float32),
        }
        mean, log_deviation, duration = self._text.run(inputs)
        frames = np.ceil(duration.ravel()).astype(np.int64)
        deviation = np.repeat(np.exp(log_deviation) * self._inference["noise_scale"], frames, 2)
        noise = random.standard_normal(deviation.shape, np.float32)
        ends = frames.cumsum()[2 * len(self._start) + 1 :: 2]
        return _Reading(np.repeat(mean, frames, 2) + noise * deviation, ends)

    def _sound(self, prior: Frames, start: int, end: int) -> Samples:
        heard_from = max(0, start - _VOCODER_CONTEXT)
        read_from = max(0, heard_from - _FLOW_CONTEXT)
        prior = prior[..., read_from : end + _VOCODER_CONTEXT + _FLOW_CONTEXT]
        [latent] = self._flow.run({"prior": prior, "mask": np.ones_like(prior[:, :1])})
        latent = latent[:, :, None, heard_from - read_from : end + _VOCODER_CONTEXT - read_from]
        samples: Samples = self._vocoder.run({"latent": latent})[0].ravel()
        return samples[(start - heard_from) * HOP : (end - heard_from) * HOP]
