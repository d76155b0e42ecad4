"""Each group's calibration slope: that of a logistic regression of the outcome on logit f.

Right scores have a slope of 1. Below 1 they are too extreme, and above 1 too timid. With
ℓ = logit f and the fitted rate q = expit(intercept + slope · ℓ), the line solves

    Σ (a − bq) = 0   and   Σ ℓ (a − bq) = 0.

Rows enter through their bands, each at the logit of its mean score. Scores of exactly 0 or 1 have
no logit, and are left out. The limits are from the sandwich variance.

For amounts the line is straight: q = intercept + slope · f, with f in the place of ℓ.

References
----------
Cox (1958), Two further applications of a model for binary regression, for the slope.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from wlmc.auditing.inference import Inference
from wlmc.inputs.arrays import Bools, Floats
from wlmc.models.regression.newton import NewtonStep, maximise
from wlmc.stats import Contrast, Sums
from wlmc.stats.marginals import NO_MASS, divided
from wlmc.stats.margins import Interval

#: Newton's method takes at most so many steps. A fit that needs more has no slope.
MOST_NEWTON_STEPS = 40
#: A step's length is how far it moves the average row's logit. The longest is a judgement, which
#: keeps a step from overshooting. The fit has converged at a length far below any shown digit.
LONGEST_LOGIT_STEP = 1.5
CONVERGED_LOGIT_STEP = 1e-7
#: Banding is taken to move a slope by up to this share of itself, and by less as the slope nears 1,
#: where it is exact. The limits are widened by that. It is a judgement, and not a proven bound.
BANDING_ERROR = 0.05
#: A sandwich variance is trusted if the rarer class's mass is this many of its standard errors. A
#: judgement: it takes more than six clean labels of that class.
LEAST_CLASS_DEVIATE = 2.5
#: The least that a sum of squares or of weights is taken to be, so that nothing is divided by 0. A
#: group whose logits have no more spread than this has no slope.
NO_SPREAD = 1e-30


class SlopeFit(NamedTuple):
    """Each group's ``slope``, the fitted ``rate`` q of each of its bands, and whether it holds."""

    slope: Floats
    rate: Floats
    converged: Bools


def slope(inference: Inference, critical: float) -> Interval:
    """The slope is NaN where a group has too few of either class, or scores that hardly differ."""
    sums = inference.sums
    if sums.labels.are_amounts:
        return straight_slope(inference, critical)
    score = sums.mean_score
    whole = sums.columns.whole
    usable = (whole > 0) & (score > 0) & (score < 1) & (sums.rows > 0)
    logits = logit(np.where(usable, score, 0.5))
    mass = sums.mass * usable
    positives = (sums.residual + sums.mass * score) * usable
    fit = fitted_slopes(logits, positives, mass, sums.absolute_mass * usable)

    # To first order the slope's error is Σ h (a − bq), with the leverage h = ℓ̃ / Σ b q(1 − q) ℓ̃²
    # for the centred logit ℓ̃. And a − bq is the residual a − bf, plus b (f − q).
    centred, squares = centred_logits(logits, mass * fit.rate * (1 - fit.rate))
    leverage = np.where(usable & fit.converged[:, None], divided(centred, squares), 0)
    error = Contrast.over(whole, residual=leverage, mass=leverage * (score - fit.rate))
    margins = replace(inference.intervals.linear(error), freedom=group_freedom(sums)[:, None])
    below, above = margins.at(critical)[..., 0]

    if sums.labels.varies:
        # A slope is far from linear in a large bias, so the linear allowance may be too small.
        moves = moves_under_worst_errors(inference, error, logits, usable, fit.slope)
        further_below, further_above = (moves - margins.allowance.size[..., 0]).clip(0)
        below = below + further_below
        above = above + further_above

    banding = BANDING_ERROR * np.abs(fit.slope) * np.minimum(np.abs(fit.slope - 1), 1)
    low = fit.slope - below - banding
    high = fit.slope + above + banding

    rarer_class = np.minimum(positives.sum(axis=1), (mass - positives).sum(axis=1))
    has_both_classes = rarer_class > LEAST_CLASS_DEVIATE * class_error(inference, usable, fit.rate)
    is_known = fit.converged & (usable.sum(axis=1) > 1) & has_both_classes
    return Interval(*np.where(is_known, [fit.slope, low, high], np.nan))


def straight_slope(inference: Inference, critical: float) -> Interval:
    """1 + Σ h (a − bf), with the leverage h = f̃ / Σ b f̃² for the band's centred score f̃."""
    sums = inference.sums
    centred, squares = centred_logits(sums.mean_score / sums.outcome_law.unit, sums.mass)
    leverage = centred / squares
    excess = np.vecdot(leverage, sums.residual)[:, None]
    gap = divided(sums.by_group(sums.residual), sums.by_group(sums.mass))[:, None]
    fitted_gap = gap + excess * centred
    error = Contrast.over(sums.columns.whole, residual=leverage, mass=-leverage * fitted_gap)
    margins = replace(inference.intervals.linear(error), freedom=group_freedom(sums)[:, None])
    slopes = 1 + np.array(margins.around(excess, critical))[..., 0] / sums.outcome_law.unit
    is_known = (np.count_nonzero(sums.rows, axis=1) > 1) & (squares[:, 0] > NO_SPREAD)
    return Interval(*np.where(is_known, slopes, np.nan))


def moves_under_worst_errors(
    inference: Inference, error: Contrast, logits: Floats, usable: Bools, estimate: Floats
) -> Floats:
    """(2, groups) how far the slope moves down, and up, if it is fitted to the extreme rates.

    Those are the true rates if errors that vary have biased the slope as far as they can. A fit
    that does not converge has moved infinitely far.
    """
    absolute_mass = inference.sums.absolute_mass * usable
    moves = []
    for negatives, positives in inference.intervals.without_worst_biases(error) * usable:
        fit = fitted_slopes(logits, positives, negatives + positives, absolute_mass)
        moves.append(np.where(fit.converged, np.abs(fit.slope - estimate), np.inf))
    return np.array(moves)


def class_error(inference: Inference, usable: Bools, rate: Floats) -> Floats:
    """(groups,) the standard error of the positives about their fitted number: of Σ (a − bq).

    It is at least `LEAST_CLASS_DEVIATE` labels, since a few labels can show too small a variance.
    """
    sums = inference.sums
    excess = Contrast.over(
        sums.columns.whole, residual=usable * 1.0, mass=usable * (sums.mean_score - rate)
    )
    margins = inference.intervals.linear(excess)
    least_error = LEAST_CLASS_DEVIATE * margins.label_sizes.max(axis=0)
    return np.sqrt(np.maximum(margins.variance, least_error**2))[:, 0]


def centred_logits(logits: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """The logits less each group's weighted mean, and their weighted sum of squares (groups, 1)."""
    total = weight.sum(axis=1, keepdims=True).clip(NO_SPREAD)
    centred = logits - (weight * logits).sum(axis=1, keepdims=True) / total
    squares = (weight * centred**2).sum(axis=1, keepdims=True).clip(NO_SPREAD)
    return centred, squares


def fitted_slopes(
    logits: Floats, positives: Floats, mass: Floats, absolute_mass: Floats
) -> SlopeFit:
    """Fit every group's line at once, by Newton's method. The arrays are (groups, columns)."""
    share = divided(absolute_mass, absolute_mass.sum(axis=1, keepdims=True))

    def rates_of(line: Floats) -> Floats:
        """``line`` is (groups, 2): each intercept and slope."""
        return np.asarray(expit(line[:, :1] + line[:, 1:] * logits))

    def step_from(line: Floats) -> NewtonStep:
        rate = rates_of(line)
        weight = mass * rate * (1 - rate)
        residual = positives - mass * rate
        # About the weighted mean logit the information is diagonal, so each step is one division.
        centred, squares = centred_logits(logits, weight)
        level_step = residual.sum(axis=1) / weight.sum(axis=1).clip(NO_SPREAD)
        slope_step = (residual * centred).sum(axis=1) / squares[:, 0]
        mean_logit = (logits - centred)[:, 0]
        change = np.column_stack([level_step - slope_step * mean_logit, slope_step])
        logit_moves = np.abs(level_step[:, None] + slope_step[:, None] * centred)
        length = (share * logit_moves).sum(axis=1)
        return NewtonStep(change, length, settled=length < CONVERGED_LOGIT_STEP)

    overall_rate = divided(positives.sum(axis=1), mass.sum(axis=1)).clip(NO_MASS, 1 - NO_MASS)
    flat_line = np.column_stack([logit(overall_rate), np.zeros_like(overall_rate)])
    line, converged = maximise(step_from, flat_line, MOST_NEWTON_STEPS, LONGEST_LOGIT_STEP)
    rate = rates_of(line)
    _, squares = centred_logits(logits, mass * rate * (1 - rate))
    scores_differ = squares[:, 0] > NO_SPREAD
    return SlopeFit(line[:, 1], rate, converged & scores_differ)


def group_freedom(sums: Sums) -> Floats:
    """(groups,) degrees of freedom: the units that hold a group, less the two that a line takes.

    A group of n equal units has a mass whose square is about n times its variance.
    """
    mass = Contrast.of_mass(sums.columns.whole)
    units = divided(sums.value(mass) ** 2, sums.variance(mass).clip(NO_SPREAD))
    return np.asarray((units[:, 0] - 2).clip(1, sums.support.freedom))
