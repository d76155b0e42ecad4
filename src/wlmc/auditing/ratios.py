"""Each group's gap, and its observed over expected. Both are its moment over another sum."""

import numpy as np

from wlmc.arrays import Floats
from wlmc.auditing.deviations import as_student, least_variance
from wlmc.auditing.inference import Inference
from wlmc.auditing.intervals import Interval
from wlmc.stats import Contrast
from wlmc.stats.marginals import per_mass


def ratio(inference: Inference, by_cell: Floats | float) -> tuple[Interval, Floats]:
    """R / D and its standard error, where D sums ``by_cell`` × mass.

    The limits are Fieller's: the values t for which R − tD is within its margin of 0. They open
    up by themselves when a group has few units, or a mass that might be 0.
    """
    sums, whole = inference.sums, inference.sums.columns.whole
    denominator = Contrast(whole, residual=0.0, mass=by_cell)
    size = sums.value(denominator)
    estimate = per_mass(inference.totals.value, size)
    linearised = Contrast(whole, mass=-np.nan_to_num(estimate) * by_cell)
    variance = sums.variance(linearised)
    floored = np.maximum(variance, least_variance(sums, linearised))

    # With t = estimate ± step, solve (size · step)² = t² (variance at t + skew · size · step).
    squared = as_student(inference.critical, sums.support.freedom) ** 2
    curvature = size**2 - squared * sums.variance(denominator)
    bounded = (curvature > 0) & ~np.isnan(estimate)
    curvature, shared = np.where(bounded, curvature, 1), sums.covariance(linearised, denominator)
    limits = []
    for sign in (-1, 1):
        half = squared * (inference.totals.spread.skew * size / 2 - sign * shared) / curvature
        step = half + np.sqrt(half**2 + squared * floored / curvature)
        limits.append(np.where(bounded, estimate + sign * step, sign * np.inf)[:, 0])
    return Interval(estimate[:, 0], *limits), per_mass(np.sqrt(variance), size)[:, 0]


def within_counts(inference: Inference, found: Interval, per_gap: Floats | float) -> Interval:
    """Narrowed by the exact limits, where every row has its share of the mass and a label."""
    sums, counts = inference.sums, inference.totals.counts
    sampling = sums.support.sampling
    if not sampling.has_plain_mass:
        return found
    span = np.ptp(sampling.extremes.positive) / sampling.extremes.total[0]
    low, high = (span * limit[:, 0] * per_gap for limit in counts.excess_limits(inference.critical))
    return Interval(found.estimate, np.fmax(found.low, low), np.fmin(found.high, high))


def gaps(inference: Inference) -> tuple[Interval, Floats]:
    """The true rate less the mean score, and its standard error."""
    found, error = ratio(inference, 1.0)
    return Interval(*np.clip(within_counts(inference, found, 1.0), -1, 1)), error


def observed_over_expected(inference: Inference) -> Interval:
    sums = inference.sums
    excess, _ = ratio(inference, sums.mean_score)
    per_gap = per_mass(sums.by_group(sums.mass), sums.by_group(sums.predicted))
    return Interval(*(1 + np.array(within_counts(inference, excess, per_gap))).clip(0))
