"""Everyone's Brier score: the mean of (Y − f)², summed over the classes if there are several.

As (Y − f)² = Y(1 − 2f) + f², the estimate is Σ [(a − bf)(1 − 2f) + bf(1 − f)] / Σb.
"""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from wlmc.auditing.evidence import SquaredErrors
from wlmc.auditing.inference import Inference, once_per_inference
from wlmc.stats import Contrast
from wlmc.stats.joint import ClassErrors, Joint
from wlmc.stats.limits import Ratio
from wlmc.stats.marginals import per_mass
from wlmc.stats.margins import Margins, two_sided


@once_per_inference
def brier_ratio(inference: Inference) -> Ratio:
    """Each group's Brier score. The estimate is exact, and its variance takes f by band."""
    sums = inference.sums
    whole = sums.columns.whole
    score = sums.mean_score
    mass = sums.mass @ whole.T
    estimate = per_mass(sums.squared_error @ whole.T, mass)
    # A ratio's error is its numerator, less the estimate times its denominator.
    error = Contrast.over(
        whole, residual=1 - 2 * score, mass=score * (1 - score) - np.nan_to_num(estimate)
    )
    denominator = Contrast.of_mass(whole)
    return inference.intervals.linearised(estimate, error, denominator, mass)


def brier_score(inference: Inference) -> float:
    """NaN for amounts, as (Y − f)² is then not linear in Y."""
    if inference.sums.labels.are_amounts:
        return np.nan
    return float(brier_ratio(inference).estimate[0, 0])


def brier_interval(inference: Inference) -> tuple[float, float]:
    if inference.sums.labels.are_amounts:
        return np.nan, np.nan
    margins = brier_ratio(inference).margins
    return bounded_limits(brier_score(inference), margins, inference.level, most=1)


def summed_interval(
    classes: Sequence[Inference], squared_errors: SquaredErrors | None
) -> tuple[float, float]:
    """The interval of the sum of the classes' Brier scores, which lies in [0, 2].

    Its variance is from each row's term summed over the classes, so it holds their covariance.
    """
    if squared_errors is None:
        # Batches leave no record of how the classes' errors go together. But the standard error of
        # a sum is at most the sum of the standard errors, so the limits can be added.
        low, high = np.sum([brier_interval(inference) for inference in classes], axis=0)
        return float(low), min(float(high), 2.0)

    def class_errors(inference: Inference) -> ClassErrors:
        ratio = brier_ratio(inference)
        unseen = ratio.margins.unseen
        allowance = ratio.margins.allowance
        return ClassErrors.of(inference.intervals, ratio.gradient, unseen, True, allowance)

    first = classes[0]
    estimate = sum(map(brier_score, classes))
    centred_terms = squared_errors.terms - estimate * squared_errors.labels.weights().total
    errors = reduce(add, map(class_errors, classes)).of_everyone()
    joint = Joint.of(first.sums, squared_errors.labels)
    margins = joint.margins(centred_terms[None, None], errors).in_clusters(first.sums.clusters[:1])
    return bounded_limits(estimate, margins, first.level, most=2)


def bounded_limits(
    estimate: float, margins: Margins, level: float, most: float
) -> tuple[float, float]:
    """Everyone's limits, within [0, most]."""
    below, above = margins.at(two_sided(level))[:, 0, 0]
    # An impossible estimate would otherwise leave an interval of no width.
    possible = np.clip(np.nan_to_num(estimate), 0, most)
    return max(float(possible - below), 0.0), min(float(possible + above), float(most))
