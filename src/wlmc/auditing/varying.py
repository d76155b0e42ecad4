"""How the verdict goes with the labels' variation, and how many gold labels would settle it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from wlmc.auditing.inference import Inference
from wlmc.labels.variation import MOST_VARIATION
from wlmc.stats.marginals import divided

#: The tipping variation is found to within this share of itself.
PRECISION = 0.005
#: A curve has so many points, and reaches at least this variation.
POINTS, LEAST_REACH = 13, 4.0
#: The chance with which the gold labels that are asked for would show a real fault.
POWER = 0.8
#: No fewer are asked for, since `Gold` could not learn from them.
LEAST_GOLD = 50


@dataclass(frozen=True)
class Varying:
    """Each event's test. Nothing is worked out until it is asked for."""

    tests: list[Inference]

    def at(self, variation: float) -> list[Inference]:
        return [test.with_variation(variation) for test in self.tests]

    @cached_property
    def tipping_variation(self) -> float | None:
        """By bisection in log Γ, on the side of the stated variation where it must lie."""
        stated = self.tests[0].sums.labels.variation
        faulty = [test for test in self.tests if test.if_even.miscalibrated]
        if stated is None or not faulty:
            return None
        too_little, enough = 1.0, stated
        if unexplained := faulty_at(stated, faulty):
            faulty, too_little, enough = unexplained, stated, MOST_VARIATION
            if faulty_at(enough, faulty):
                return math.inf
        while enough > too_little * (1 + PRECISION):
            middle = math.sqrt(too_little * enough)
            if unexplained := faulty_at(middle, faulty):
                faulty, too_little = unexplained, middle
            else:
                enough = middle
        return enough

    @cached_property
    def curve(self) -> pd.DataFrame:
        """It has no rows if the labels have no variation."""
        stated, points = self.tests[0].sums.labels.variation, []
        if stated is not None:
            marks = [stated, *(v for v in [self.tipping_variation] if v and math.isfinite(v))]
            reach = min(max(LEAST_REACH, 1.5 * max(marks)), MOST_VARIATION)
            for variation in np.union1d(np.geomspace(1, reach, POINTS), marks).tolist():
                tests = self.at(variation)
                p_value, evidence = min(t.p_value for t in tests), max(t.evidence for t in tests)
                points.append((variation, p_value, evidence))
        return pd.DataFrame(points, columns=["variation", "p_value", "evidence"])


def faulty_at(variation: float, tests: list[Inference]) -> list[Inference]:
    return [test for test in tests if test.with_variation(variation).miscalibrated]


def gold_labels_needed(if_even: Inference) -> int:
    """With which an audit of true labels would find the fault that even errors show.

    A direction with the value δ, and the variance σ² for one true label, passes its bar b with the
    chance `POWER` at n = σ² (b + z)² / δ². This is for the direction that shows the fault best.
    """
    sums = if_even.sums
    group, direction = np.unravel_index(if_even.terms.argmax(), if_even.terms.shape)
    coefficients, score = if_even.directions.contrast.residual[group, direction], sums.mean_score
    # Halfway between right scores and the fault, since the test's variance lies between theirs.
    rate = (score + divided(sums.residual, sums.mass) / 2)[group].clip(0, 1)
    spread = np.maximum(rate * (1 - rate), (score * (1 - score))[group])
    variance = coefficients**2 @ (sums.mass[group].clip(0) * spread)
    # Noise inflates a square by the variance.
    square = if_even.value[group, direction] ** 2
    square = max(square - if_even.variance[group, direction], square / 2)
    needed = variance * (if_even.naming_bar[group, direction] + ndtri(POWER)) ** 2 / square
    return max(int(float(f"{needed:.2g}")), LEAST_GOLD)
