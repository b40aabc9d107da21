"""Greedy decoding, which checks a draft many tokens at a time."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from tokenizers import Tokenizer

from tertulia.mesh.inference import session
from tertulia.speech.hearing import SAMPLE_RATE, Samples
from tertulia.speech.recognition.features import POSITIONS, SAMPLES_A_POSITION, spectrogram

_PROMPT = "<|startoftranscript|>", "<|en|>", "<|transcribe|>", "<|notimestamps|>"
_SILENCE = 10  # positions that are encoded after the audio, before the cached tail takes over
_TOKENS_A_SECOND = 7  # faster than anyone speaks
_LOOKAHEAD = 4  # tokens of the draft among which to find our place again


@dataclass(frozen=True)
class Transcript:
    text: str
    chances: list[float]  # of each token, and last of the text's ending there
    no_speech: float

    @property
    def confidence(self) -> float:
        return math.exp(np.log(self.chances).mean())


class Whisper:
    def __init__(self, folder: Path) -> None:
        self._encoder = session(folder / "encoder.onnx")
        self._decoder = session(folder / "decoder.onnx")
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._tokens = np.load(folder / "tokens.npy")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        self._prompt = [self._tokenizer.token_to_id(token) for token in _PROMPT]
        self._end = self._tokenizer.token_to_id("<|endoftext|>")
        self._choices = int((self._tokens <= self._end).sum())
        self._heard = [output.name for output in self._encoder.get_outputs()]

    def transcribe(self, samples: Samples, draft: str = "") -> Transcript:
        positions = min(len(samples) // SAMPLES_A_POSITION + _SILENCE, POSITIONS)
        encoded = self._encoder.run(None, {"power": spectrogram(samples, positions)})
        inputs = dict(zip(self._heard, encoded, strict=True))
        past = [keys[:, :0] for keys in encoded[:-1]]
        limit = 8 + _TOKENS_A_SECOND * len(samples) // SAMPLE_RATE
        expected = self._encode(draft)[:limit]
        said: list[int] = []
        chances: list[float] = []
        known, guess = self._prompt, expected
        no_speech = 0.0
        while True:
            *past, scores = self._decode(inputs, past, known + guess)
            if not said:
                no_speech = float(scores[0, -1])
            scores = scores[len(known) - 1 :, : self._choices]
            best = scores.argmax(axis=1)
            # A row holds only if every guess before it was right.
            right = int(np.argmin([*(self._tokens[best[:-1]] == guess), False]))
            for row, choice in enumerate(best[: right + 1]):
                said.append(int(self._tokens[choice]))
                chances.append(float(scores[row, choice]))
                if repeated := _loop(said):
                    return Transcript(self._text(said[:-repeated]), [*chances, 1e-3], no_speech)
                if said[-1] == self._end or len(said) > limit:
                    return Transcript(self._text(said[:-1]), chances, no_speech)
            past = [each[:, : len(self._prompt) + len(said) - 1] for each in past]
            known, guess, expected = said[-1:], [], expected[right:]
            if said[-1] in expected[:_LOOKAHEAD]:
                guess = expected = expected[expected.index(said[-1]) + 1 :]

    def _decode(self, heard: dict[str, Any], past: list[Any], tokens: list[int]) -> Any:
        start = past[0].shape[1]
        places = np.arange(start, start + len(tokens))
        inputs = {
            "embedded": self._embeddings[tokens].astype(np.float32),
            "places": places,
            "mask": (np.arange(places[-1] + 1) > places[:, None]) * np.float32(-1e9),
        }
        return self._decoder.run(None, heard | inputs | {f"past{n}": p for n, p in enumerate(past)})

    def _encode(self, draft: str) -> list[int]:
        text = f" {draft[:2000]}" if draft else ""
        return list(
            self._tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids
        )

    def _text(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens)).replace("\ufffd", "").strip()


def _loop(tokens: list[int]) -> int:
    """How many of the last tokens repeat a phrase more often than a person would, or else 0."""
    for period in range(1, len(tokens) // 3 + 1):
        times = max(3, 16 // period)
        if tokens[-period * times :] == tokens[-period:] * times:
            return period * (times - 1)
    return 0
