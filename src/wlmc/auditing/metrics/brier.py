"""Everyone's Brier score: the mean of (y − f)², summed over the classes if there are several."""

from collections.abc import Sequence
from functools import reduce
from operator import add

import numpy as np

from wlmc.auditing.evidence import SquaredErrors
from wlmc.auditing.inference import Inference, remembered
from wlmc.stats import Contrast
from wlmc.stats.joint import ClassErrors, Joint
from wlmc.stats.limits import Margins, Ratio, two_sided
from wlmc.stats.marginals import per_mass


@remembered
def brier(inference: Inference) -> Ratio:
    """Each group's. For its variance, each row's score is its band's mean."""
    sums, whole = inference.sums, inference.sums.columns.whole
    score, mass = sums.mean_score, sums.mass @ whole.T
    estimate = per_mass(sums.squared_error @ whole.T, mass)
    error = Contrast.over(whole, 1 - 2 * score, score * (1 - score) - np.nan_to_num(estimate))
    return inference.intervals.linearised(estimate, error, Contrast.over(whole, 0.0, 1.0), mass)


def brier_score(inference: Inference) -> float:
    return float(brier(inference).estimate[0, 0])


def brier_interval(inference: Inference) -> tuple[float, float]:
    return limits(brier_score(inference), brier(inference).margins, inference.level, most=1)


def summed_interval(
    classes: Sequence[Inference], by_row: SquaredErrors | None
) -> tuple[float, float]:
    """Of the sum over the classes."""
    if by_row is None:
        # Batches leave no record of how the classes' errors go together. But the standard error of
        # a sum is at most the sum of the standard errors.
        low, high = np.sum([brier_interval(of_class) for of_class in classes], axis=0)
        return float(low), min(float(high), 2.0)

    def errors_of(inference: Inference) -> ClassErrors:
        ratio = brier(inference)
        unseen, allowance = ratio.margins.unseen, ratio.margins.allowance
        return ClassErrors.of(inference.intervals, ratio.gradient, unseen, True, allowance)

    first, estimate = classes[0], sum(map(brier_score, classes))
    terms = by_row.terms - estimate * by_row.labels.weights().total
    errors = reduce(add, map(errors_of, classes)).of_everyone()
    margins = Joint.of(first.sums, by_row.labels).margins(terms[None, None], errors)
    return limits(estimate, margins.in_clusters(first.sums.clusters[:1]), first.level, most=2)


def limits(estimate: float, margins: Margins, level: float, most: float) -> tuple[float, float]:
    below, above = margins.at(two_sided(level))[:, 0, 0]
    # An impossible estimate would otherwise leave an interval of no width.
    possible = np.clip(np.nan_to_num(estimate), 0, most)
    return max(float(possible - below), 0.0), min(float(possible + above), float(most))
