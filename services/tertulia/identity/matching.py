"""Compares one sample with everyone, in an open set: the nearest person need not be the one."""

from collections.abc import Container, Iterable

import numpy as np

from tertulia.identity.gallery import Snapshot, centre
from tertulia_client import v1
from tertulia_client.rpc import invalid

MAX_DIMENSIONS = 4096
_LEAD = 0.2  # over the runner-up that a confident match needs, as a share of the doubtful range


def check(sample: v1.Embedding, snapshot: Snapshot) -> None:
    enrolled = snapshot.models.get(sample.model)
    size = enrolled.centres.shape[1] if enrolled else min(len(sample.values), MAX_DIMENSIONS)
    if not (
        sample.model
        and len(sample.values) == size
        and abs(np.linalg.norm(sample.values) - 1) < 0.01
    ):
        raise invalid("an embedding has a model, and a vector of length 1 in that model's size")
    if not 0 < sample.doubt < sample.threshold <= 1:
        raise invalid("an embedding has 0 < doubt < threshold <= 1")


class Comparison:
    def __init__(
        self, sample: v1.Embedding, snapshot: Snapshot, guests: Iterable[v1.Guest] = ()
    ) -> None:
        check(sample, snapshot)
        vector = np.array(sample.values, np.float32)
        self.poor, self.brief = sample.poor, sample.brief
        self.scores: dict[str, float] = {}  # of everyone who has samples of this model
        self._threshold, self._range = sample.threshold, sample.threshold - sample.doubt
        if enrolled := snapshot.models.get(sample.model):
            self.scores = dict(
                zip(enrolled.person_ids, (enrolled.centres @ vector).tolist(), strict=True)
            )
            self._threshold = enrolled.threshold or self._threshold
        # A guest's samples come from this very room, so they score higher. A guest may also be
        # someone enrolled who went unrecognised once.
        self._ranks = dict(self.scores)
        for guest in guests:
            own = [
                s.values
                for s in guest.samples
                if (s.model, len(s.values)) == (sample.model, len(vector))
            ]
            if own and guest.person_id not in self.scores:
                self.scores[guest.person_id] = score = float(centre(own) @ vector)
                self._ranks[guest.person_id] = score - self._range
        self.confident = "" if self.poor else self._confident()

    def allows(self, person_id: str) -> bool:
        """Whether it is at least a doubtful match, or there is nothing to compare it with."""
        return self.scores.get(person_id, 1) >= self._threshold - self._range

    def likeliest(self, among: Container[str]) -> str:
        """The best match among these, if it is at least doubtful."""
        allowed = [person for person in self.scores if person in among and self.allows(person)]
        return max(allowed, key=self._ranks.__getitem__, default="")

    def _confident(self) -> str:
        passed = [person for person, score in self.scores.items() if score >= self._threshold]
        best, *others = sorted(passed, key=self._ranks.__getitem__, reverse=True) or [""]
        too_close = others and self._ranks[best] - self._ranks[others[0]] < _LEAD * self._range
        return "" if too_close else best
