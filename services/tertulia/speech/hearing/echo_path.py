"""What is known of the way from the loudspeaker to the microphone: if, when and how loud."""

import numpy as np
from numpy.typing import NDArray

from tertulia.speech.hearing.frames import FRAME, Samples
from tertulia.speech.hearing.spectra import (
    BINS,
    WINDOW,
    Power,
    Spectrum,
    banded,
    push,
    spectrum,
    whitened,
)

DELAYS = 22  # frames: echo is looked for up to 0.7 s after a sound was sent

# Peaks of the correlation with what was played, in standard deviations. Chance reaches 4 or 5,
# and a voice with the agent's pitch sometimes 8. Echo reaches 10 to 30 within a few frames.
_SUSPECTED, _FOUND = 6, 9
_LOST = 48  # frames of sound with no such peak, after which the echo is taken to be gone
_RINGING = 0.55  # what is left of a room's power a frame later, if it rings for 0.75 s
_AUDIBLE = 1e-3  # mean power of the bins, about -56 dB of full scale


class EchoPath:
    """Finds the echo of a reply in a frame or two, where an adaptive filter needs seconds."""

    def __init__(self) -> None:
        self.delay: int | None = None  # in samples; None while there is no echo
        self._timed = False  # whether the delay was measured on this reply
        self._peak = 0.0
        self._was_quiet = True
        self._sounding = 0  # frames played since echo was last found
        self._played = np.zeros((DELAYS + 3) * FRAME, np.float32)
        self._phases = np.zeros((DELAYS, BINS), np.complex64)  # what was played, oldest first
        self._power = np.zeros((DELAYS, BINS), np.float32)  # the same, with a room's ringing
        self._cross = np.zeros((DELAYS, BINS), np.complex64)
        self._ringing = np.zeros(BINS, np.float32)
        self._heard = self._lined_up = np.zeros(BINS, np.complex64)
        self._echo = self._source = np.zeros(BINS, np.float32)  # running sums, for the gain
        self._examples = 0
        self._skipped = 0

    @property
    def absent(self) -> bool:
        """Whether so much has been played that all but a faint echo would have been found."""
        return self.delay is None and self._sounding > 2 * DELAYS

    def start_reply(self) -> None:
        """Each reply meets the network and the device's buffers anew."""
        self._timed = False
        self._cross[:] = 0

    def skip(self, frame: Samples) -> None:
        """Takes the frame of the reply that is due, while the microphone hears nothing."""
        push(self._played, frame)
        self._skipped = min(self._skipped + 1, DELAYS)

    def observe(self, frame: Samples, heard: Spectrum) -> None:
        """Takes the frame of the reply that is due, and the spectrum of the microphone."""
        push(self._played, frame)
        for age in range(self._skipped, -1, -1):
            self._remember(spectrum(self._played[: len(self._played) - age * FRAME][-WINDOW:]))
        self._skipped = 0
        self._heard = whitened(heard)
        self._locate()
        if self.delay is not None:
            self._lined_up = spectrum(self.played(WINDOW))

    def _remember(self, played: Spectrum) -> None:
        power = np.abs(played) ** 2
        self._ringing = _RINGING * self._ringing + (1 - _RINGING) * power
        push(self._power, (power + self._ringing)[None])
        push(self._phases, whitened(played).conj()[None])
        self._sounding += bool(power.mean() > _AUDIBLE)

    def _locate(self) -> None:
        self._cross *= 0.95 if self.delay is None else 0.85  # faint echo, or a delay that moves
        self._cross += self._heard * self._phases
        correlation = np.abs(np.fft.irfft(self._cross))
        spread = np.sqrt(np.einsum("ij,ij->i", correlation, correlation) / WINDOW)
        peaks = correlation.max(axis=1) / (0.83 * spread + 0.17 * spread.max() + 1e-9)
        peaks *= self._audible()  # an old peak says nothing about this frame
        row = int(peaks.argmax())
        # An echo's peak grows. That of a voice which merely starts like the reply falls at once.
        growing = _SUSPECTED < self._peak <= peaks[row]
        self._peak = float(peaks[row])
        if self._peak > _FOUND and (growing or self.delay is not None):
            within = (int(correlation[row].argmax()) + FRAME) % WINDOW - FRAME
            self._found(max(0, (DELAYS - 1 - row) * FRAME + within))
        elif self.delay is not None and self._sounding > _LOST:
            self.delay = None
            self._echo = self._source = np.zeros(BINS, np.float32)
            self._examples = 0

    def _found(self, delay: int) -> None:
        # Reflections take turns at being the strongest, and WebRTC needs a delay that holds still.
        if self.delay is None or not self._timed or abs(delay - self.delay) > FRAME // 2:
            self.delay = delay
        self._timed = True
        self._sounding = 0

    def suspects(self, sound: Power) -> bool:
        """While no echo has been found: whether what stands above the noise may be its start."""
        is_onset, self._was_quiet = self._was_quiet, not sound.any()
        if self._was_quiet or not self._sounding or self.absent:
            return False
        if self._peak > _SUSPECTED:
            return True
        played = self._power[self._audible()]
        likeness = np.sqrt(played / played.sum(axis=1, keepdims=True)) @ np.sqrt(
            sound / sound.sum()
        )
        return self._sounding <= DELAYS and bool(np.any(is_onset | (likeness > 0.8)))

    def _audible(self) -> NDArray[np.bool]:
        """The delays at which something was played that could be heard now."""
        return np.asarray(self._power.sum(axis=1) > _AUDIBLE * BINS)

    def played(self, samples: int, early: int = 0) -> Samples:
        """The part of the reply whose echo has just been heard, or will be in `early` samples."""
        end = len(self._played) - max((self.delay or 0) - early, 0)
        return self._played[end - samples : end]

    def expected(self) -> Power:
        """The power that echo may have in each bin of the latest frame."""
        row = max(DELAYS - 1 - round((self.delay or 0) / FRAME), 0)
        sources = self._power[max(row - 1, 0) : row + 2] if self._timed else self._power
        gain = (self._echo + 1e-7) / (self._source + 1e-7)
        doubt = 1 + 4 / (self._examples or 4)  # the first frames of an echo lack the room's part
        linear = sources.max(axis=0) * gain * doubt
        # A small loudspeaker distorts, which puts sound between and beyond the harmonics.
        return np.asarray(linear + 0.05 * banded(linear) + 0.002 * linear.mean(), np.float32)

    def learn(self, echo: Power) -> None:
        """Takes the latest frame as an example of echo alone."""
        source = banded(np.abs(self._lined_up) ** 2)
        if self._timed and source.mean() > _AUDIBLE:
            self._echo = 0.95 * self._echo + banded(echo)
            self._source = 0.95 * self._source + source
            self._examples += 1

    def explains(self, bins: NDArray[np.bool]) -> bool:
        """Whether these bins are in step with the reply, as when the volume was just turned up."""
        agreement = (self._heard * whitened(self._lined_up).conj())[bins]
        return bool(abs(agreement.real.sum()) > 0.4 * np.abs(agreement).sum() + 2)
