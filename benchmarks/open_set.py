"""Scores open-set identification with the product's own matching."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tertulia.identity.gallery import Enrolled, Snapshot, centre
from tertulia.identity.matching import Comparison
from tertulia_client import v1


def gallery(people: Mapping[str, Sequence[v1.Embedding]]) -> Snapshot:
    """Poor samples are left out, as enrolling would refuse them."""
    good = {
        name: [s for s in samples if s.model and not s.poor] for name, samples in people.items()
    }
    good = {name: samples for name, samples in good.items() if samples}
    centres = np.array([centre(sample.values for sample in samples) for samples in good.values()])
    return Snapshot(
        (0, 0), {}, {next(iter(good.values()))[0].model: Enrolled([*good], centres, None)}
    )


@dataclass
class Tally:
    known: int = 0
    right: int = 0
    mistaken: int = 0
    strangers: int = 0
    accepted: int = 0

    def add(self, enrolled: Snapshot, probe: v1.Embedding, truth: str) -> None:
        """`truth` is empty for a stranger."""
        found = Comparison(probe, enrolled).confident if probe.model else ""
        if truth:
            self.known += 1
            self.right += found == truth
            self.mistaken += found not in ("", truth)
        else:
            self.strangers += 1
            self.accepted += bool(found)

    def __str__(self) -> str:
        return (
            f"{self.right} of {self.known} right ({self.right / self.known:.1%}),"
            f" {self.mistaken} taken for another; {self.accepted} of {self.strangers} strangers"
            f" accepted ({self.accepted / self.strangers:.1%})"
        )
