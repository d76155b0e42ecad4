"""Metrics of all the classes together, from those of each class against the rest.

A row is in every class's sums, so the classes' errors are far from independent. Each row's terms
are therefore added over the classes first, and the variance is that of those totals.

References
----------
Woodruff (1971), A simple method for approximating the variance of a complicated estimate, JASA
66(334).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.evaluation.cells import Cells, Labeled
from wlmc.evaluation.estimates import Estimates, Measured
from wlmc.evaluation.limits import SIDES, Errors, ScoreTest, contrast_of
from wlmc.evaluation.metrics.summaries import SUMMARIES
from wlmc.stats.marginals import divided
from wlmc.stats.terms import Support

#: A quotient is nearly linear if its denominator is worth this many rows, which is Cochran's rule
#: for an expected count. A class with fewer adds the whole of its own interval.
LEAST_ROWS = 5
IS_MEAN = np.array([summary.is_mean for summary in SUMMARIES])
BOUNDS = np.array([(0, summary.most) for summary in SUMMARIES]).T


def is_absent(cells: Cells) -> bool:
    """Whether the class is never a top label, and under half a row of the whole table has it."""
    weights = cells.labeled.weights
    # In rows of the least weight, since one light row of the class is enough.
    lightest = np.abs(weights.total[weights.total != 0]).min()
    is_flagged = any(side.flagged.any() for side in cells.sides)
    return np.abs(weights.positive).sum() < lightest / 2 and not is_flagged


@dataclass(frozen=True)
class ClassSums:
    """What some classes add to each summary. The last axis is that of the `SUMMARIES`.

    Attributes
    ----------
    counted : how many classes a mean is over.
    total, defined : the sum of the classes' estimates that are defined, and how many those are.
    centre : the same sum without the bias of quotients, of the classes that have enough rows.
    others : (criticals, 2, summaries) the sum of the other classes' own limits.
    terms, slopes : (rows, summaries) each row's part in the error, and (parameters, summaries).
    """

    counted: int
    total: Floats
    defined: Floats
    centre: Floats
    others: Floats
    terms: Floats
    slopes: Floats
    errors: Errors

    @classmethod
    def of(cls, measured: Measured, criticals: tuple[float, ...]) -> Self:
        at = [measured.metrics.index(summary.of_class) for summary in SUMMARIES]
        cells, test, error = measured.cells, measured.test, measured.quotient.error
        is_left_out = np.zeros(len(measured.metrics), dtype=bool)
        is_left_out[at] = IS_MEAN & (absent := is_absent(cells))
        is_linear = (test.doubt < 1 / LEAST_ROWS) & ~np.isnan(measured.raw) & ~is_left_out
        has_own_limits = ~is_linear & ~is_left_out
        inverse = divided(is_linear * 1.0, test.denominator)
        # A quotient's terms are centred on its own estimate, which uses up one of its rows.
        scale = inverse / np.sqrt(1 - test.doubt.clip(max=1 / LEAST_ROWS))
        kinds, values = [is_linear, has_own_limits], [measured.raw, measured.estimate]
        value = np.select(kinds, values, np.nan)[at]
        of_positives, of_negatives = (error * scale).gradient[:, at].swapaxes(1, 2)
        weights = cells.labeled.weights
        terms = weights.positive[:, None] * of_positives[cells.cell]
        terms += weights.negative[:, None] * of_negatives[cells.cell]
        return cls(
            int(not absent),
            np.nan_to_num(value),
            1.0 - np.isnan(value),
            np.where(is_linear, measured.raw + test.shared * inverse**2, 0)[at],
            np.array([measured.interval(z)[1:] * has_own_limits for z in criticals])[..., at],
            terms,
            contrast_of(error * scale, cells).of(*cells.sums.slopes)[0, at].T,
            measured.errors.scaled(scale, at),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*(mine + getattr(other, name) for name, mine in vars(self).items()))


@dataclass(frozen=True)
class Overall(Estimates):
    """The `SUMMARIES`. A mean leaves out a class in which it is undefined. Its limits do not,
    unless the class is absent."""

    by_critical: dict[float, Floats]

    @classmethod
    def of(cls, sums: ClassSums, like: Measured, criticals: tuple[float, ...]) -> Self:
        """``like`` is any of the classes, for what they all share."""
        support, count = like.cells.sums.support, np.where(IS_MEAN, sums.counted, 1)
        raw = divided(sums.total, np.where(IS_MEAN, sums.defined, sums.defined > 0), np.nan)
        variance = variance_of(sums, like.cells.labeled, support)
        test = ScoreTest.of_a_sum(replace(sums.errors, variance=variance), support, like.clusters)
        limits = {
            z: (sums.centre + SIDES * test.margins(z) + others) / count
            for z, others in zip(criticals, sums.others, strict=True)
        }
        return cls(SUMMARIES, raw, raw.clip(*BOUNDS), BOUNDS, like.clusters, limits)

    def limits(self, critical: float) -> Floats:
        low, high = self.by_critical[critical]
        # Noise may have put the centre beyond what is possible, which must not narrow the limits.
        inside = self.estimate - self.raw
        return np.stack([np.fmin(low, low + inside), np.fmax(high, high + inside)]).clip(
            *self.bounds
        )


def variance_of(sums: ClassSums, labeled: Labeled, support: Support) -> Floats:
    """As `Sums.variance`. The classes have the same parameters, so their slopes add."""
    parameters = labeled.parameters
    of_rows = support.design.variance_of_totals(sums.terms + parameters.influence @ sums.slopes)
    return np.asarray(support.widening**2 * of_rows + parameters.variance @ sums.slopes**2)
