"""How the verdict changes with the variation Γ, and how many gold labels would settle it.

A larger Γ allows more errors, so it can only explain more of a fault. Every Γ is tested from the
same sums and the same null, with no further pass over the rows.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from wlmc.auditing.inference import Inference
from wlmc.labels.variation import MOST_VARIATION
from wlmc.stats.marginals import divided

#: The tipping variation is found to within this share of itself, which is about three digits.
VARIATION_TOLERANCE = 0.005
#: The curve has so many points, evenly spaced in log Γ. It runs from 1 to `CURVE_OVERSHOOT` times
#: the stated or the tipping variation, and at least to `LEAST_CURVE_END`. They are for the plot.
CURVE_POINTS = 13
CURVE_OVERSHOOT = 1.5
LEAST_CURVE_END = 4.0
#: The chance with which the gold labels that are asked for would show a real fault. By convention.
TARGET_POWER = 0.8
#: No fewer gold labels are asked for. A judgement: `Gold` accepts 20, but learns little from them.
LEAST_GOLD_ADVISED = 50


@dataclass(frozen=True)
class Varying:
    """Each event's test, under any variation. Nothing is worked out until it is asked for."""

    tests: list[Inference]

    @property
    def stated(self) -> float | None:
        """The labels' own variation, if they have one."""
        return self.tests[0].sums.labels.variation

    @cached_property
    def tipping_variation(self) -> float | None:
        """The least Γ at which no event shows a fault, by bisection in log Γ.

        It is infinite if `MOST_VARIATION` is not enough. It is None if even errors show no fault,
        or if the labels have no variation.
        """
        # An event that one Γ explains is explained by any larger one, and need not be tested again.
        faulty = [test for test in self.tests if test.if_even.miscalibrated]
        if self.stated is None or not faulty:
            return None

        # The stated Γ is one end of the bracket, so that the answer agrees with the verdict.
        too_little, enough = 1.0, self.stated
        still_faulty = faulty_at(self.stated, faulty)
        if still_faulty:
            faulty = still_faulty
            too_little, enough = self.stated, MOST_VARIATION
            if faulty_at(enough, faulty):
                return math.inf

        while enough > too_little * (1 + VARIATION_TOLERANCE):
            middle = math.sqrt(too_little * enough)
            still_faulty = faulty_at(middle, faulty)
            if still_faulty:
                faulty = still_faulty
                too_little = middle
            else:
                enough = middle
        return enough

    @cached_property
    def curve(self) -> pd.DataFrame:
        """The p-value and the evidence against Γ. It is empty if the labels have no variation."""
        points = []
        for variation in self._curve_variations():
            tests = [test.with_variation(variation) for test in self.tests]
            p_value = min(test.p_value for test in tests)
            evidence = max(test.evidence for test in tests)
            points.append((variation, p_value, evidence))
        return pd.DataFrame(points, columns=["variation", "p_value", "evidence"])

    def _curve_variations(self) -> list[float]:
        """A grid, with the stated and the tipping variation added to it."""
        if self.stated is None:
            return []
        marked = [self.stated]
        if self.tipping_variation is not None and math.isfinite(self.tipping_variation):
            marked.append(self.tipping_variation)
        end = min(max(LEAST_CURVE_END, CURVE_OVERSHOOT * max(marked)), MOST_VARIATION)
        return np.union1d(np.geomspace(1, end, CURVE_POINTS), marked).tolist()


def faulty_at(variation: float, tests: list[Inference]) -> list[Inference]:
    """Those of the tests that still find a fault under this variation."""
    return [test for test in tests if test.with_variation(variation).miscalibrated]


def likeliest_group(inference: Inference) -> int:
    """Where the stated variation leaves no fault, it is the likeliest under even errors."""
    return (inference if inference.miscalibrated else inference.if_even).likeliest_group


def gold_labels_to_settle(inference: Inference) -> int | None:
    """`gold_labels_needed`, if the verdict depends on the variation."""
    if inference.miscalibrated or not inference.if_even.miscalibrated:
        return None
    return gold_labels_needed(inference.if_even)


def gold_labels_needed(if_even: Inference) -> int:
    """How many true labels, of rows drawn at random, would show the fault that even errors show.

    Take the direction with the largest term. Let S be its true value, σ² its variance with one true
    label, and b the deviate at which it names its group. By the usual formula for a sample's size,
    it passes b with the chance `TARGET_POWER` at

        n = σ² (b + Φ⁻¹(power))² / S².

    The answer is rough, so it is rounded to two digits.
    """
    sums = if_even.sums
    best = np.unravel_index(if_even.log_terms.argmax(), if_even.log_terms.shape)
    group = best[0]
    coefficients = if_even.directions.contrast.residual[best]

    # The test's variance lies between that of right scores and that of the fault, so take the rate
    # halfway between them, unless right scores vary more.
    score = sums.mean_score[group]
    gap = divided(sums.residual[group], sums.mass[group])
    rate = (score + gap / 2).clip(0, 1)
    label_variance = np.maximum(rate * (1 - rate), score * (1 - score))
    variance = coefficients**2 @ (sums.mass[group].clip(0) * label_variance)

    # Noise adds its variance to an estimate's square. At most half of the square is taken off.
    estimate_squared = if_even.value[best] ** 2
    true_squared = max(estimate_squared - if_even.variance[best], estimate_squared / 2)

    needed = variance * (if_even.naming_threshold[best] + ndtri(TARGET_POWER)) ** 2 / true_squared
    rounded = int(float(f"{needed:.2g}"))
    return max(rounded, LEAST_GOLD_ADVISED)
