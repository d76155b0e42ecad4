"""The null law of the test, and of the largest deviates that simultaneous intervals need.

If the scores are right, the cells' summed residuals are close to Gaussian, with a mean of 0 and
the covariance that the rows give. Each draw from that Gaussian is turned into a deviate for every
direction, and those go through the same function as the data's. The draws so hold the correlation
of overlapping groups and of overlapping directions. No label is resampled.

With several classes each event has its own statistic, and the largest decides, after weighting.
The events' nulls are drawn independently. Each statistic is small on a set of the cells' errors
that is symmetric and convex, so by the Gaussian correlation inequality, independence is the worst
case: the level holds however the events depend on each other.

References
----------
Phipson and Smyth (2010), Permutation p-values should never be zero, for the p-value. Royen (2014),
A simple proof of the Gaussian correlation conjecture extended to multivariate gamma distributions.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wlmc.auditing.directions import Directions
from wlmc.auditing.heterogeneity import Heterogeneity
from wlmc.inputs.arrays import Floats, chunks
from wlmc.models.regression.threads import in_threads
from wlmc.stats import Contrast, Sums
from wlmc.stats.law import Law
from wlmc.stats.marginals import divided
from wlmc.stats.saddlepoint import PRIOR_LABELS

#: κ = τ² / (1 + τ²) in the Bayes factor exp(κz²/2), where τ is the prior standard deviation of a
#: fault, in standard errors. It is for τ = 2.5, which is a fault at the edge of being seen.
KAPPA = 0.86
#: With several classes, the prior weight of the top label. The classes share the rest. A judgement,
#: which trades power against overconfidence for power against a fault in one class.
TOP_LABEL_WEIGHT = 0.4
#: How many drawn deviates are worked on at once: a megabyte, so that they stay in the cache.
DEVIATES_AT_ONCE = 1 << 18
#: The families whose estimates get intervals that hold for all groups at once.
SIMULTANEOUS_FAMILIES = ("gap", "slope", "cells", "bands")


def monte_carlo_p_values(draws: Floats, observed: Floats | float) -> Floats:
    """(1 + the draws that reach the observed value) / (1 + all draws): the data are one more."""
    below = np.searchsorted(np.sort(draws), observed)
    return np.asarray((1 + len(draws) - below) / (1 + len(draws)))


def critical_value(draws: Floats, level: float) -> float:
    """The value that a statistic must exceed for its Monte Carlo p-value to be at most 1 − level.

    It is the ⌈level · (draws + 1)⌉-th smallest draw.
    """
    # The small amount keeps rounding from raising a whole number to the next.
    rank = int(np.ceil(level * (len(draws) + 1) - 1e-9))
    return float(np.sort(draws)[rank - 1])


def nugget_variance(law: Law) -> Floats:
    """(groups, columns) a variance that is added to each cell, and that it shares with no other.

    It is that of `PRIOR_LABELS` more labels in each group, spread over its cells as its rows are.
    The data's deviates count the same labels. Without them, directions that share their few
    positives would look like one direction, and the null would be too narrow.
    """
    label_size = divided(law.absolute_moment(3), law.absolute_moment(2))
    return np.asarray(PRIOR_LABELS * law.shares * label_size**2)


def standard_errors_of_draws(
    sums: Sums, contrast: Contrast, variance: Floats, nugget: Floats
) -> Floats:
    """(groups, directions) from each statistic's estimated ``variance``, and the cells' ``nugget``.

    It is 0 for a direction that no label could move.
    """
    squares = contrast.residual**2
    from_nugget = (squares @ nugget[..., None])[..., 0]
    # The draws also hold a jitter, which lets their covariance be factorised. If all rows are off
    # by about as much, centring leaves less variance than that.
    from_jitter = (squares @ sums.noise.jitter[..., None])[..., 0]
    drawn_variance = np.maximum(variance + from_nugget, from_jitter)
    return np.asarray(np.sqrt(drawn_variance) * (from_nugget > 0))


@dataclass(frozen=True)
class Null:
    """All that an audit keeps of its draws.

    It is in units of standard errors. So it also serves for the same rows under other assumptions,
    which change the cells' scales far more than their correlations.

    Attributes
    ----------
    draws : arrays of (draws,), by name. With several classes, each is the largest of any event.

        - "statistic": T, the log of the weighted sum of the Bayes factors.
        - "term": the log of the largest weighted Bayes factor of any group and direction.
        - "gap", "slope", "cells", "bands": the largest |z| in that family, over all groups.
        - "error": the largest absolute error of any cell, over the largest standard error of any.
    own_error : (draws,) the "error" of this event alone.
    heterogeneity : the null law of the groups' differences.
    level : the confidence of the `critical` values.
    """

    draws: dict[str, Floats]
    own_error: Floats
    heterogeneity: Heterogeneity
    level: float

    @cached_property
    def critical(self) -> dict[str, float]:
        """The critical value of each of the ``draws``."""
        return {name: critical_value(draws, self.level) for name, draws in self.draws.items()}

    @classmethod
    def of(
        cls, errors: Floats, directions: Directions, standard_error: Floats, level: float
    ) -> Self:
        """From the cells' drawn ``errors``, as (groups, columns, draws).

        ``standard_error`` is that of each direction in those draws. This is the audit's largest
        array of work, so it is done in single precision, in place, and a few groups at a time.
        """
        n_groups, _, n_draws = errors.shape
        families = directions.families
        # With the deviates scaled by √(κ/2), their squares are the log Bayes factors.
        scale = math.sqrt(KAPPA / 2)
        to_scaled = divided(scale * directions.contrast.residual, standard_error[..., None])
        to_scaled = to_scaled.astype(np.float32)
        weights = directions.weights.astype(np.float32)[..., None]
        cell_variance = standard_error[:, families["cells"], None] ** 2
        cell_variance = divided(cell_variance, cell_variance.max()).astype(np.float32)
        offsets = np.empty((n_groups, n_draws), np.float32)

        def summary(groups: slice) -> Floats:
            """For each draw: the terms' sum, their largest, and each of the largest squares."""
            scaled = to_scaled[groups] @ errors[groups]
            offsets[groups] = scaled[:, families["offset"].start] / scale
            squares = np.square(scaled, out=scaled)
            by_family = [squares[:, families[name]] for name in SIMULTANEOUS_FAMILIES]
            by_family.append(squares[:, families["cells"]] * cell_variance[groups])
            largest_squares = [family.max(axis=(0, 1)) for family in by_family]
            terms = np.exp(squares, out=squares)
            terms *= weights[groups]
            return np.array([terms.sum(axis=(0, 1)), terms.max(axis=(0, 1)), *largest_squares])

        groups_at_once = max(DEVIATES_AT_ONCE // (weights.shape[1] * n_draws), 1)
        summaries = in_threads(summary, chunks(n_groups, groups_at_once))
        total = next(summaries)
        for other in summaries:
            total[0] += other[0]
            np.maximum(total[1:], other[1:], out=total[1:])
        sum_of_terms, largest_term = total[:2]
        *largest_deviates, largest_error = np.sqrt(total[2:]) / scale

        heterogeneity = Heterogeneity.of(offsets, directions.information)
        deviate = heterogeneity.deviate(offsets, offsets)
        heterogeneity_term = directions.heterogeneity_weight * np.exp(KAPPA / 2 * deviate**2)
        draws = {
            "statistic": np.log(sum_of_terms + heterogeneity_term),
            "term": np.log(largest_term),
            "error": largest_error,
            **dict(zip(SIMULTANEOUS_FAMILIES, largest_deviates, strict=True)),
        }
        return cls(draws, own_error=largest_error, heterogeneity=heterogeneity, level=level)

    @classmethod
    def joined(cls, nulls: Sequence[Self]) -> list[Self]:
        """Each event's null, widened so that a verdict or a limit holds for all events at once.

        The first event is the top label. With u_e the events' prior weights, the joint statistic is
        max_e (T_e + log u_e). Event e gets the draws of that, less its own log u_e, to compare with
        its own T_e. The "term" is joined likewise. The others are plain maxima over the events.
        """
        if len(nulls) == 1:
            return list(nulls)
        n_classes = len(nulls) - 1
        class_weight = (1 - TOP_LABEL_WEIGHT) / n_classes
        log_weights = np.log([TOP_LABEL_WEIGHT] + [class_weight] * n_classes)

        joint_draws: list[dict[str, Floats]] = [{} for _ in nulls]
        for name in nulls[0].draws:
            shifts = log_weights if name in ("statistic", "term") else np.zeros(len(nulls))
            by_event = np.array([null.draws[name] for null in nulls])
            largest = (by_event + shifts[:, None]).max(axis=0)
            for draws, shift in zip(joint_draws, shifts, strict=True):
                draws[name] = largest - shift
        return [replace(null, draws=draws) for null, draws in zip(nulls, joint_draws, strict=True)]
