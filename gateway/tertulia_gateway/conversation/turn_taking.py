"""When a turn starts, when it may be answered, and when it is over. Pure, on audio time."""

from collections import deque
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from tertulia.intentions import cues
from tertulia_client import v1

FRAME_MS = 32
SPEECH = 0.5  # the probability from which a frame counts as speech
BRIEF_MS = 800
CLOSURE_MS = 160  # the silence within a last "k" or "t", whose release may be a single frame


class Cue(Enum):
    STARTED = auto()
    PROGRESSED = auto()  # there is enough new speech for another partial transcript
    PAUSED = auto()  # time to start guessing
    RESUMED = auto()  # the guess was too early
    ENDED = auto()


@dataclass(frozen=True)
class Timing:
    """All in milliseconds."""

    guess: int = 64  # of silence before work on the turn starts
    shortest_wait: int = 160  # of silence before answering words that are surely complete
    end: int = 992  # of silence after which further words are a new turn
    partial: int = 640  # of speech between partial transcripts
    longest_turn: int = 29_000

    def wait(self, completeness: float) -> float:
        """The silence to sit out before answering: short when the words sound finished."""
        # Pauses within a request seldom pass half a second, and those within a story often do.
        waits = self.end, 544, 512, 256, self.shortest_wait
        return float(np.interp(completeness, (0.4, 0.54, 0.73, 0.755, 0.79), waits))


def given_parse(completeness: float, turn: v1.Turn) -> float:
    """A question or a statement that the parser is sure of is probably whole.

    A command's details tend to come one by one, but with shorter pauses than a story's.
    """
    program, text, sure = turn.program, turn.signal.text, turn.confidence >= 0.8
    if program.startswith((cues.STATEMENT, "(Introduce ", cues.GOODBYE, cues.YES)):
        return _likelier(completeness) if sure and text.endswith((".", "!")) else completeness
    if sure and program.startswith("(Yield ") and text.endswith("?"):
        return _likelier(completeness)
    if program.startswith(("(Yield ", "(Fence")) and completeness >= 0.63:
        return max(completeness, 0.75)
    return completeness


def _likelier(chance: float) -> float:
    """Six times the odds."""
    return 6 * chance / (1 + 5 * chance)


class TurnTaking:
    def __init__(self, timing: Timing = Timing()) -> None:
        self.timing = timing
        self._recent: deque[bool] = deque(maxlen=3)
        self.reset()

    def reset(self) -> None:
        self.open = self.paused = False
        self.silence_ms = self.length_ms = self._since_partial = 0
        self._wait: float = self.timing.end
        self._recent.clear()

    def hear(self, probability: float) -> Cue | None:
        """Takes the next frame. After ENDED, call `reset`."""
        speech = probability >= SPEECH
        self._recent.append(speech)
        within_word = self.open and self.silence_ms < CLOSURE_MS
        speaking = speech and (within_word or sum(self._recent) >= 2)  # else a click or a breath
        if not self.open:
            self.open = speaking
            return Cue.STARTED if speaking else None
        self.length_ms += FRAME_MS
        self.silence_ms = 0 if speaking else self.silence_ms + FRAME_MS
        if self.paused and speaking:
            self.paused, self._wait = False, self.timing.end
            return Cue.RESUMED
        if self.length_ms >= self.timing.longest_turn:
            return Cue.ENDED
        if self.paused:
            return Cue.ENDED if self.silence_ms >= self.timing.end and not speech else None
        if self.silence_ms >= self.timing.guess:
            self.paused, self._since_partial = True, 0
            return Cue.PAUSED
        self._since_partial += FRAME_MS
        if self._since_partial >= self.timing.partial:
            self._since_partial = 0
            return Cue.PROGRESSED
        return None

    def judge(self, completeness: float, prompted: bool = False) -> None:
        """Tells it how finished the words before this pause sound.

        `prompted` means that the agent has asked something, or was interrupted. A word or two,
        which would otherwise be the start of a turn, are then likely to be all of it.
        """
        if prompted and self.length_ms - self.silence_ms < BRIEF_MS:
            completeness = _likelier(completeness)
        self._wait = self.timing.wait(completeness)

    @property
    def may_answer(self) -> bool:
        return self.paused and self.silence_ms >= self._wait and not any(self._recent)
