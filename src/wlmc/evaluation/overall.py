"""Metrics of all the classes together, from those of each class against the rest.

A summary is Σₖ Mₖ over the classes' metrics Mₖ or, for a macro average, that sum over their number.
Its limits are our own construction:

- A class with enough rows is linearised. Each row's terms are added over these classes before the
  variance is taken, since a row is in every class's sums. `wlmc.stats.joint` gives the margins.
- Any other class adds its own lower limit to the lower limit, and its upper to the upper.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.chunking import ROW_VALUES_AT_ONCE
from wlmc.evaluation.estimates import MetricEstimates
from wlmc.evaluation.measuring import LinearisedMetrics
from wlmc.evaluation.metrics.summaries import SUMMARIES
from wlmc.evaluation.row_terms import ClassGradient, RowTerms
from wlmc.inputs.arrays import Bools, Floats, Ints, chunks
from wlmc.stats import Contrast
from wlmc.stats.allowance import Allowance
from wlmc.stats.joint import ClassErrors, Joint
from wlmc.stats.marginals import divided
from wlmc.stats.margins import SIDES, Margins
from wlmc.stats.unseen import UnseenEffect

#: A quotient is taken as linear if its denominator is worth more than this many rows. Five is the
#: usual rule of thumb for an expected count in a normal approximation.
ROWS_TO_LINEARISE = 5
#: (summaries,) which are means over the classes. The others are sums.
IS_MEAN = np.array([summary.is_mean for summary in SUMMARIES])
#: (2, 1, summaries) the least and the greatest possible value of each.
SUMMARY_BOUNDS = np.array([(0, summary.most) for summary in SUMMARIES]).T[:, None]


def summarised_positions(measured: LinearisedMetrics) -> list[int]:
    """For each summary, the position among one class's metrics of the one that it adds up."""
    return [measured.metrics.index(summary.of_class) for summary in SUMMARIES]


def has_enough_rows(measured: LinearisedMetrics) -> Bools:
    """(groups, summaries) whether this class's metric is defined, and can be taken as linear."""
    positions = summarised_positions(measured)
    is_defined = ~np.isnan(measured.raw[:, positions])
    return np.asarray((measured.ratio.rows[:, positions] > ROWS_TO_LINEARISE) & is_defined)


def is_included(measured: LinearisedMetrics) -> Bools:
    """(summaries,) whether this class takes part. One that never occurs is in no mean."""
    return np.asarray(~(IS_MEAN & measured.cells.pooled.is_absent))


@dataclass(frozen=True)
class SummedEstimates:
    """(groups, summaries) the sum of some classes' estimates, and how many of them are defined."""

    total: Floats
    defined: Floats

    @classmethod
    def of(cls, measured: LinearisedMetrics) -> Self:
        """One class's share: its raw estimate if it has enough rows, or else the possible one.

        Noise that makes an estimate impossible cancels over the classes, where clipping each would
        add bias. But a raw quotient of a few rows can be of any size.
        """
        positions = summarised_positions(measured)
        raw = measured.raw[:, positions]
        value = np.where(has_enough_rows(measured), raw, measured.estimate[:, positions])
        is_counted = ~np.isnan(value) & is_included(measured)
        return cls(np.where(is_counted, value, 0), is_counted.astype(float))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.total + other.total, self.defined + other.defined)

    @property
    def raw(self) -> Floats:
        """Each sum or mean. It is NaN where no class's estimate is defined."""
        divisor = np.where(IS_MEAN, self.defined, self.defined > 0)
        return divided(self.total, divisor, np.nan)

    @property
    def estimate(self) -> Floats:
        return self.raw.clip(*SUMMARY_BOUNDS)


@dataclass(frozen=True)
class ClassSums:
    """What some classes add to each summary. Arrays are (groups, summaries) unless stated.

    Attributes
    ----------
    classes : how many of them occur, and so are in a mean.
    estimates : of them all.
    centre : the sum of the linearised classes' estimates, less each quotient's first-order bias.
    hidden_variance : those classes' variance that pooling hides.
    own_limits : (criticals, 2, groups, summaries) the sum of the other classes' own limits.
    gradients : each class's, where it is linearised. They give each row's term in the error.
    errors : all else that the margins of those classes need.
    """

    classes: int
    estimates: SummedEstimates
    centre: Floats
    hidden_variance: Floats
    own_limits: Floats
    gradients: tuple[ClassGradient, ...]
    errors: ClassErrors

    @classmethod
    def of(cls, measured: LinearisedMetrics, estimates: MetricEstimates) -> Self:
        """The share of one class."""
        positions = summarised_positions(measured)
        ratio = measured.ratio
        is_linear = has_enough_rows(measured) & is_included(measured)
        has_own_limits = ~is_linear & is_included(measured)
        intervals = [estimates.interval(critical) for critical in estimates.limits]
        limits = np.array([[interval.low, interval.high] for interval in intervals])

        # A quotient's terms are centred on its own estimate, which uses up one of its n rows. So
        # they are scaled by √(n / (n − 1)), or by 0 if the class is not linearised.
        rows = ratio.rows[:, positions].clip(ROWS_TO_LINEARISE)
        scale = is_linear / np.sqrt(1 - 1 / rows)
        gradient = ratio.gradient.of_statistics(positions).times(scale)
        per_denominator = divided(scale, ratio.denominator[:, positions])
        # To first order, a quotient is too low by its covariance with the denominator's log.
        bias = np.asarray(ratio.margins.denominator_covariance)[:, positions]
        debiased = measured.raw[:, positions] + bias
        by_class = np.array(gradient.by_class(measured.cells.sums.mean_score))
        return cls(
            classes=int(not measured.cells.pooled.is_absent),
            estimates=SummedEstimates.of(measured),
            centre=np.where(is_linear, debiased, 0),
            hidden_variance=measured.squared_remainders[:, positions] * per_denominator**2,
            own_limits=limits[..., positions] * has_own_limits,
            gradients=(ClassGradient(by_class, measured.cells.pooled),),
            errors=class_errors(measured, gradient, scale, is_linear),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            classes=self.classes + other.classes,
            estimates=self.estimates + other.estimates,
            centre=self.centre + other.centre,
            hidden_variance=self.hidden_variance + other.hidden_variance,
            own_limits=self.own_limits + other.own_limits,
            gradients=self.gradients + other.gradients,
            errors=self.errors + other.errors,
        )


def class_errors(
    measured: LinearisedMetrics, gradient: Contrast, scale: Floats, is_linear: Bools
) -> ClassErrors:
    """One class's allowances for unseen rows and for errors that vary, where it is linearised."""
    positions = summarised_positions(measured)
    margins = measured.ratio.margins
    step, damping = margins.unseen
    unseen = UnseenEffect(step[..., positions] * scale, damping[..., positions])

    shape = (2, *measured.raw.shape)
    bias, stretch = margins.allowance
    allowance = Allowance(
        np.where(is_linear, np.broadcast_to(bias, shape)[..., positions], 0),
        np.where(is_linear, np.broadcast_to(stretch, shape)[..., positions], 1),
    )
    # In a sum, unlike a mean, all the classes have the same denominator.
    return ClassErrors.of(measured.cells.intervals, gradient, unseen, ~IS_MEAN, allowance)


@dataclass(frozen=True)
class Overall:
    """The `SUMMARIES` of all the classes.

    A mean leaves out a class in which it is undefined. Its limits do not, unless the class never
    occurs. ``cells`` are those of any class, and give the sampling design that all classes share.
    """

    sums: ClassSums
    cells: PooledCells

    @cached_property
    def joint(self) -> Joint:
        return Joint.of(self.cells.sums, self.cells.pooled.labeled.labels)

    @cached_property
    def terms(self) -> RowTerms:
        return RowTerms.of(self.sums.gradients, self.cells.members)

    @cached_property
    def moments(self) -> Floats:
        """`Joint.moments`. The first group is left at 0, as in `GroupAucs`."""
        slopes = self.sums.errors.slopes
        moments = np.zeros((3, *slopes.shape[:2]))
        for groups in self._in_blocks(np.arange(1, len(slopes))):
            moments[:, groups] = self.joint.moments(self.terms.of_groups(groups), slopes[groups])
        return moments

    def _in_blocks(self, positions: Ints) -> list[Ints]:
        """As many at a time as there is room for the terms of."""
        size = max(ROW_VALUES_AT_ONCE // (len(SUMMARIES) * len(self.cells.pooled.column)), 1)
        return [positions[block] for block in chunks(len(positions), size)]

    @cached_property
    def margins(self) -> Margins:
        """Those of the sum over the linearised classes."""
        margins = self.joint.margins_from(self.moments, self.sums.errors)
        margins = replace(margins, variance=margins.variance + self.sums.hidden_variance)
        return margins.in_clusters(self.cells.sums.clusters[:, None])

    def correlation(self, groups: Ints, others: Ints) -> Floats:
        """Between the estimates x and y of pairs of groups: 2 Cov = Var(x + y) − Var x − Var y."""
        slopes = self.sums.errors.slopes
        of_sums = []
        for x, y in zip(self._in_blocks(groups), self._in_blocks(others), strict=True):
            terms = self.terms.of_groups(x) + self.terms.of_groups(y)
            of_sums.append(self.joint.variance(terms, slopes[x] + slopes[y]))
        variance = self.joint.whole_variance(self.moments[0], slopes)
        covariance = (np.vstack(of_sums) - variance[groups] - variance[others]) / 2
        correlation = self.margins.correlation(covariance, groups, others)
        # A class's own limits cancel against nothing in the other group, so with any such class
        # the correlation is at most 0.
        has_own_limits = np.asarray(self.sums.own_limits.any(axis=(0, 1)))
        is_linear = ~has_own_limits[groups] & ~has_own_limits[others]
        return np.minimum(correlation, is_linear)

    def estimates(
        self, criticals: Sequence[float], bounds: Floats = SUMMARY_BOUNDS
    ) -> MetricEstimates:
        """The limits are centre ± margin + own limits, over the number of classes for a mean."""
        sums = self.sums
        raw = sums.estimates.raw
        estimate = raw.clip(*bounds)
        clipped_by = estimate - raw
        divisor = np.where(IS_MEAN, sums.classes, 1)
        limits = {}
        for critical, own_limits in zip(criticals, sums.own_limits, strict=True):
            low, high = (sums.centre + SIDES * self.margins.at(critical) + own_limits) / divisor
            # Noise may have put the centre beyond what is possible, which must not narrow them.
            low = np.fmin(low, low + clipped_by)
            high = np.fmax(high, high + clipped_by)
            limits[critical] = np.clip([low, high], *bounds)
        return MetricEstimates(
            metrics=SUMMARIES,
            raw=raw,
            estimate=estimate,
            bounds=bounds,
            clusters=self.cells.sums.clusters,
            limits=limits,
            allowance=self.margins.allowance.size / divisor,
        )
