"""Each group's calibration slope: that of a logistic regression of the outcome on logit f.

Rows enter through their bands, each at the logit of its mean score. Scores of exactly 0 or 1 have
no logit, and are left out.
"""

import numpy as np
from scipy.special import expit, logit

from wlmc.arrays import Bools, Floats
from wlmc.auditing.deviations import LEAST_LABELS, as_student, least_variance
from wlmc.auditing.inference import Inference
from wlmc.auditing.intervals import Interval
from wlmc.stats import Contrast, Sums
from wlmc.stats.marginals import NO_MASS

MAX_STEPS = 40
#: The most that one Newton step may move a logit, on average over a group's rows.
LONGEST_STEP = 1.5
CONVERGED = 1e-7
#: Banding moves a slope by up to this share of itself, and less as it nears 1, where it is exact.
BANDING_ERROR = 0.05
#: Standard errors by which scores must fall as the outcome rises. Useless ones do so 1 time in 160.
REVERSED = 2.5


def calibration_slopes(inference: Inference) -> Interval:
    """NaN where a group has too few of either class, or scores that hardly differ."""
    sums, score = inference.sums, inference.sums.mean_score
    usable = (sums.columns.whole.T > 0) & (score > 0) & (score < 1) & (sums.rows > 0)
    logits = logit(np.where(usable, score, 0.5))
    mass = np.where(usable, sums.mass, 0)
    positives = np.where(usable, sums.residual + sums.mass * score, 0)
    slope, rate, settled = regression(logits, positives, mass, np.where(usable, sums.bulk, 0))

    # The slope's error is Σ leverage · (a − b · rate), and a − b · rate = r + b (f − rate).
    centred, spread = centred_logits(logits, mass * rate * (1 - rate))
    leverage = np.where(usable & settled[:, None], centred / spread, 0)
    error = Contrast(sums.columns.whole, leverage, leverage * (score - rate))
    variance = np.maximum(sums.variance(error), least_variance(sums, error))[:, 0]
    margin = as_student(inference.critical, group_freedom(sums)) * np.sqrt(variance)
    margin += BANDING_ERROR * np.abs(slope) * np.minimum(np.abs(slope - 1), 1)

    # A sandwich variance needs some of each class: a count that stands clear of its own noise.
    counted = Contrast(sums.columns.whole, usable * 1.0, usable * (score - rate))
    noise = np.maximum(sums.variance(counted), least_variance(sums, counted))[:, 0]
    rarer = np.minimum(positives.sum(axis=1), (mass - positives).sum(axis=1))
    known = settled & (usable.sum(axis=1) > 1) & (rarer > np.sqrt(LEAST_LABELS * noise))
    return Interval(*np.where(known, [slope, slope - margin, slope + margin], np.nan))


def centred_logits(logits: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """About each group's weighted mean, and their weighted sum of squares, as (groups, 1)."""
    total = np.maximum(weight.sum(axis=1, keepdims=True), 1e-100)
    centred = logits - (weight * logits).sum(axis=1, keepdims=True) / total
    return centred, np.maximum((weight * centred**2).sum(axis=1, keepdims=True), 1e-100)


def regression(
    logits: Floats, positives: Floats, mass: Floats, bulk: Floats
) -> tuple[Floats, Floats, Bools]:
    """By Newton's method, for all groups at once: slopes, fitted rates, and whether it settled."""
    share = bulk / np.maximum(bulk.sum(axis=1, keepdims=True), 1e-100)
    overall = positives.sum(axis=1) / np.maximum(mass.sum(axis=1), 1e-100)
    fitted = logit(overall.clip(1e-9, 1 - 1e-9))[:, None] + np.zeros_like(logits)
    slope = np.zeros(len(logits))
    for _ in range(MAX_STEPS):
        rate = expit(fitted)
        weight, left = mass * rate * (1 - rate), positives - mass * rate
        centred, spread = centred_logits(logits, weight)
        shift = left.sum(axis=1) / np.maximum(weight.sum(axis=1), 1e-100)
        turn = ((left * centred).sum(axis=1) / spread[:, 0]).clip(-1e6, 1e6)
        step = shift[:, None] + turn[:, None] * centred
        length = (share * np.abs(step)).sum(axis=1)
        taken = LONGEST_STEP / np.maximum(length, LONGEST_STEP)
        fitted, slope = fitted + taken[:, None] * step, slope + taken * turn
        if length.max() < CONVERGED:
            break
    return slope, expit(fitted), (length < CONVERGED) & (spread[:, 0] > 1e-30)


def group_freedom(sums: Sums) -> Floats:
    """(groups,) about how many units hold a group, less the two that the line takes."""
    mass = Contrast(sums.columns.whole, residual=0.0, mass=1.0)
    units = sums.value(mass) ** 2 / np.maximum(sums.variance(mass), 1e-100)
    return np.asarray((units[:, 0] - 2).clip(1, sums.support.freedom))


def looks_reversed(sums: Sums) -> bool:
    """Whether positives clearly have the lower scores."""
    mass, score = sums.mass[0], sums.mean_score[0]
    total = sums.by_group(sums.mass)[0]
    if total <= NO_MASS:
        return False
    mean, rate = sums.by_group(np.stack([mass * score, sums.residual[0] + mass * score])) / total
    covariance = Contrast(sums.columns.whole, score - mean, (score - mean) * (score - rate))
    # It is only a hint, so one label's variance is floor enough.
    floor = least_variance(sums, covariance) / LEAST_LABELS
    variance = np.maximum(sums.variance(covariance), floor)[0, 0]
    return bool(sums.value(covariance)[0, 0] < -REVERSED * np.sqrt(variance) - NO_MASS)
