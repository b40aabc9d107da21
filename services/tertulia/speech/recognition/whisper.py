"""Greedy decoding, which checks a draft many tokens at a time."""

import math
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from tertulia.speech.hearing import SAMPLE_RATE, Samples
from tertulia.speech.networks import Network
from tertulia.speech.recognition.features import POSITIONS, SAMPLES_A_POSITION, spectrogram
from tertulia.speech.recognition.names import Names

_PROMPT = "<|startoftranscript|><|en|><|transcribe|><|notimestamps|>"
_END = "<|endoftext|>"
_STOPS = ".", "?", "!", '."', '?"', '!"'
_SILENCE = 5  # positions that are encoded after the audio, before the cached tail takes over
_TOKENS_A_SECOND = 7  # faster than anyone speaks
_LOOKAHEAD = 4  # tokens of the draft among which to find our place again


@dataclass(frozen=True)
class Transcript:
    text: str
    confidence: float  # the geometric mean of the tokens' chances
    ending: float  # the chance that a sentence ends at the last word
    no_speech: float


class Whisper:
    def __init__(self, folder: Path, second_core: bool) -> None:
        self._encoder = Network(folder / "encoder.onnx", second_core)
        self._decoder = Network(folder / "decoder.onnx", second_core)
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._tokens = np.load(folder / "tokens.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        *self._prompt, self._end = self._encode(_PROMPT + _END)
        self._tokenizer.encode_special_tokens = True  # from here on, since a draft is only text
        choices = self._tokens[self._tokens <= self._end].tolist()
        self._columns = {token: column for column, token in enumerate(choices)}
        stops = [self._end, *(self._encode(stop)[0] for stop in _STOPS)]
        self._stops = np.flatnonzero(np.isin(self._tokens, stops))
        self._names = lru_cache(1)(self._spell)

    def transcribe(
        self, samples: Samples, draft: str = "", names: tuple[str, ...] = ()
    ) -> Transcript:
        positions = min(len(samples) // SAMPLES_A_POSITION + _SILENCE, POSITIONS)
        encoded = self._encoder.run({"power": spectrogram(samples, positions)})
        inputs = dict(zip(self._encoder.outputs, encoded, strict=True))
        past = [keys[:, :0] for keys in encoded[:-1]]
        limit = 8 + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE
        expected = self._encode(f" {draft[:2000]}")[:limit] if draft else []
        favourites = self._names(names)
        said: list[int] = []
        chances: list[float] = []
        stops: list[float] = []  # for each token, the chance of a full stop or the end instead
        known, guess = self._prompt, expected
        no_speech = 0.0
        while True:
            *past, scores = self._decode(inputs, past, known + guess)
            if not said:
                no_speech = float(scores[0, -1])
            for right, row in enumerate(scores[len(known) - 1 :]):
                said.append(self._choose(row, favourites.favoured(said)))
                chances.append(float(row[self._columns[said[-1]]]))
                stops.append(float(row[self._stops].sum()))
                if said[-1] == self._end:
                    text = self._text(said[:-1])
                    ending = stops[-1] if text[-1:].isalnum() else math.prod(stops[-2:])
                    return Transcript(text, geometric_mean(chances), ending, no_speech)
                if (repeated := _loop(said)) or len(said) > limit:
                    return Transcript(self._text(said[: len(said) - repeated]), 0, 0, no_speech)
                if said[-1:] != guess[right : right + 1]:
                    break  # the further rows follow a wrong guess
            past = [each[:, : len(self._prompt) + len(said) - 1] for each in past]
            known, guess, expected = said[-1:], [], expected[right:]
            if said[-1] in expected[:_LOOKAHEAD]:
                guess = expected = expected[expected.index(said[-1]) + 1 :]

    def _spell(self, names: tuple[str, ...]) -> Names:
        return Names(self._encode(f" {word}") for name in names for word in name[:60].split())

    def _choose(self, chances: Any, factors: dict[int, float]) -> int:
        best = int(self._tokens[chances[: len(self._columns)].argmax()])
        return max(
            [best, *(factors.keys() & self._columns.keys())],
            key=lambda token: chances[self._columns[token]] * factors.get(token, 1),
        )

    def _decode(self, heard: dict[str, Any], past: list[Any], tokens: list[int]) -> Any:
        start = past[0].shape[1]
        places = np.arange(start, start + len(tokens))
        inputs = {
            "embedded": self._embeddings[tokens].astype(np.float32),
            "places": places,
            "mask": (np.arange(places[-1] + 1) > places[:, None]) * np.float32(-1e9),
        }
        return self._decoder.run(heard | inputs | {f"past{n}": p for n, p in enumerate(past)})

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    def _text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens)).replace("\ufffd", "").strip()


def _loop(tokens: list[int]) -> int:
    """How many of the last tokens repeat a phrase more often than a person would, or else 0."""
    for period in range(1, len(tokens) // 3 + 1):
        times = max(3, 16 // period)
        if tokens[-period * times :] == tokens[-period:] * times:
            return period * (times - 1)
    return 0
