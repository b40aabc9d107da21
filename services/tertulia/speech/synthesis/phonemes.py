"""How a text is pronounced, and which of its words a phoneme belongs to."""

import re
import threading
from functools import cache
from itertools import accumulate

from piper_tts.phonemize_espeak import EspeakPhonemizer

# The cost of attention grows with the square of a sentence, so a longer one is cut between words.
_STRETCH = re.compile(r".{1,300}$|.{100,300}[,;:] |.{1,300} |.{300}")
# espeak-ng says "Mira lives in Delft" as in "nine lives".
_TO_LIVE = re.compile(
    r"(?<!\bour )(?<!\btheir )(?<!\byour )(?<!\bthe )(?<!\bgo )(?<!\bis )"
    r"\blive(s?)\b(?= (?:in|at|on|with|near|by|there|here|now|alone)\b|[.,?]|$)",
    re.IGNORECASE,
)
# It also reads out a mark that has no space after it: "yeah exclamation thanks".
_CRAMPED = re.compile(r"(?<=[!?;])(?=\w)|(?<=[^\W\d]:)(?=[^\W\d])|(?<=[a-z]{2}\.)(?=[A-Z])")
_lock = threading.Lock()  # espeak-ng has one state for the whole process
_espeak = cache(EspeakPhonemizer)


def sentences(text: str, language: str) -> list[str]:
    """The phonemes of each sentence that has something to say, a character each."""
    text = _TO_LIVE.sub(r"liv\1", re.sub(r"[\s\0-\x1f]+", " ", _CRAMPED.sub(" ", text)))
    with _lock:
        spoken = ["".join(sentence) for sentence in _espeak().phonemize(language, text)]
    return [part for each in spoken for part in _STRETCH.findall(each) if re.search(r"\w", part)]


def word_ends(text: str, language: str) -> list[tuple[float, int]]:
    """For each word, the share of all phonemes said by its end, and where it ends in `text`.

    espeak-ng joins some words and spells out numbers, so its spaces cannot be counted instead.
    """
    words = list(re.finditer(r"\S+", text))
    said = list(accumulate(1 + len("".join(sentences(word[0], language))) for word in words))
    return [(count / said[-1], word.end()) for count, word in zip(said, words, strict=True)]
