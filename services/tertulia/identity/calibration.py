"""Sets a model's threshold from the site's own samples."""

from collections.abc import Mapping, Sequence
from statistics import NormalDist

import numpy as np

from tertulia.identity.gallery import Vector, centre
from tertulia_client import v1

LEAST_TRIALS = 10


def calibrate(
    model: str, people: Mapping[str, Sequence[Vector]], strangers: Sequence[Vector], rate: float
) -> v1.Calibration:
    centres = np.array([centre(templates) for templates in people.values()])
    impostors = [float((centres @ stranger).max()) for stranger in strangers]
    known = []  # each template's score with the person's others, and with the nearest other person
    for row, templates in enumerate(people.values()):
        for index, template in enumerate(templates):
            nearest = float(np.delete(centres @ template, row).max(initial=-1))
            if len(people) > 1:
                impostors.append(nearest)
            if others := [*templates[:index], *templates[index + 1 :]]:
                known.append((float(centre(others) @ template), nearest))
    result = v1.Calibration(model=model, stranger_trials=len(impostors), known_trials=len(known))
    if len(impostors) >= LEAST_TRIALS:
        # Few trials seldom reach the tail, so a fitted bell curve gives a second opinion.
        fitted = np.mean(impostors) + np.std(impostors, ddof=1) * NormalDist().inv_cdf(1 - rate)
        threshold = float(np.clip(max(fitted, np.quantile(impostors, 1 - rate)) + 1e-4, 0.01, 1))
        result.threshold = threshold
        result.strangers_accepted = sum(score >= threshold for score in impostors)
        result.known_right = sum(own >= max(threshold, nearest) for own, nearest in known)
    return result
