"""From the metrics' formulas to their estimates and limits, for one class against the rest.

A metric is a quotient N / D. By the delta method its error is that of (N − estimate · D) / D, which
is linear in the cells' sums, so `wlmc.stats.limits` gives its margins. The limits are then kept
within what is possible for the metric, and within what any labels could make of these rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from wlmc.evaluation.aucs import DIFFERENCE
from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.estimates import MetricEstimates
from wlmc.evaluation.metrics import AUC
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Confusion, Quotient
from wlmc.inputs.arrays import Floats, Ints
from wlmc.stats import Contrast
from wlmc.stats.limits import Ratio
from wlmc.stats.marginals import per_mass
from wlmc.stats.margins import SIDES, as_student, positive_root


@dataclass(frozen=True)
class LinearisedMetrics:
    """Metrics of some groups, with their gradients. A statistic is one metric at one threshold.

    Attributes
    ----------
    metrics : the metric of each statistic.
    score : the position of the score that they measure, or `DIFFERENCE`.
    raw, estimate, bounds : as in `MetricEstimates`.
    """

    metrics: Sequence[Metric]
    cells: PooledCells
    score: int
    quotient: Quotient
    raw: Floats
    estimate: Floats
    bounds: Floats
    _known_limits: dict[float, Floats] = field(default_factory=dict, init=False)

    @classmethod
    def of(
        cls, cells: PooledCells, score: int, metrics: Sequence[Metric], matrix: Confusion
    ) -> Self:
        """Apply each formula to the sums as they are, and to the nearest possible matrix."""
        scored = cells.scored(score)
        possible_matrix = matrix.nearest_possible()
        quotients = []
        estimates = []
        for metric in metrics:
            if metric.has_threshold:
                quotients.append(metric.formula(matrix))
                estimates.append(metric.formula(possible_matrix).estimate)
            else:
                quotients.append(metric.formula(scored))
                estimates.append(quotients[-1].estimate)
        quotient = Quotient.concatenated(quotients)
        least = np.concatenate([metric.least(matrix.threshold) for metric in metrics])
        bounds = np.stack([least, np.ones_like(least)])[:, None]
        return cls(
            metrics=[metric for metric in metrics for _ in matrix.threshold],
            cells=cells,
            score=score,
            quotient=quotient,
            raw=quotient.estimate,
            estimate=np.hstack(estimates).clip(*bounds),
            bounds=bounds,
        )

    def __sub__(self, other: Self) -> Self:
        """The paired difference from another score's metrics of the same rows."""
        return type(self)(
            metrics=self.metrics,
            cells=self.cells,
            score=DIFFERENCE,
            quotient=self.quotient - other.quotient,
            raw=self.raw - other.raw,
            estimate=self.estimate - other.estimate,
            bounds=self.bounds - other.bounds[::-1],
        )

    @cached_property
    def squared_remainders(self) -> Floats:
        """(groups, statistics) the variance of a numerator that pooling hides. Only AUC has any."""
        if AUC not in self.metrics:
            return np.zeros_like(self.raw)
        is_auc = [metric is AUC for metric in self.metrics]
        return np.outer(self.cells.aucs.squared_remainders[:, self.score], is_auc)

    @cached_property
    def ratio(self) -> Ratio:
        """The raw estimates with their variances and margins."""
        mean_score = self.cells.sums.mean_score
        denominator = self.quotient.denominator
        return self.cells.intervals.linearised(
            self.raw,
            self.quotient.error.contrast(mean_score),
            denominator.contrast(mean_score),
            denominator.value,
            self.squared_remainders,
        )

    def correlation(self, groups: Ints, others: Ints) -> Floats:
        """The correlation between the estimates of pairs of groups that share no row."""
        covariance = self.cells.sums.covariance_apart(self.ratio.gradient, groups, others)
        return self.ratio.margins.correlation(covariance, groups, others)

    def estimates(self, criticals: Sequence[float]) -> MetricEstimates:
        """The estimates, with limits at each of these critical values."""
        for critical in set(criticals) - set(self._known_limits):
            self._known_limits[critical] = self._limits(critical)
        limits = {critical: self._known_limits[critical] for critical in criticals}
        return MetricEstimates(
            metrics=self.metrics,
            raw=self.raw,
            estimate=self.estimate,
            bounds=self.bounds,
            clusters=self.cells.sums.clusters,
            limits=limits,
            allowance=np.broadcast_to(self.ratio.margins.allowance.size, (2, *self.raw.shape)),
        )

    def _limits(self, critical: float) -> Floats:
        """(2, groups, statistics) the estimate ± its margins, within the feasible range."""
        extremes = self.raw + SIDES * self._worst_case_margins(critical)
        least, most = np.where(np.isnan(extremes), self.bounds, extremes.clip(*self.bounds))
        # Around an impossible value, limits could close up on the edge of what is possible.
        centre = self.raw.clip(least, most)
        low, high = centre + SIDES * self.ratio.margins.at(critical)
        return np.stack([np.fmax(low, least), np.fmin(high, most)])

    def _worst_case_margins(self, critical: float) -> Floats:
        """(2, groups, statistics) how far each estimate would move if every label went against it.

        A few flagged rows can do only so much good, however little is known of their labels. The
        bound is our own: (W + δ) / D, where W is the `_worst_case` error and δ is its sampling
        margin. With V its variance, u one row's largest term, and t Student's counterpart of the
        critical value z, δ² = z² u δ + t² V, as in a score interval for a count.

        Where the denominator or the masses depend on the labels, no such bound is set.
        """
        denominator = self.quotient.denominator
        if not self.cells.sums.support.has_equal_masses:
            return np.full((2, *self.raw.shape), np.inf)
        in_negatives, in_positives = denominator.gradient
        ignores_labels = (in_negatives == in_positives).all(axis=-1)
        error, variance, largest_term = self._worst_case
        student = as_student(critical, self.ratio.margins.freedom)
        sampling_margin = positive_root(critical**2 * largest_term / 2, student**2 * variance)
        bound = np.where(ignores_labels, error + sampling_margin, np.inf)
        return per_mass(bound, denominator.value)

    @cached_property
    def _worst_case(self) -> tuple[Floats, Floats, Floats]:
        """The size of N − estimate · D with the worst label on every row, its variance, and the
        most that one more row could add to it. Each is (2, groups, statistics), down and up."""
        sums = self.cells.sums
        gradient = self.quotient.error.gradient
        worst = np.stack([-gradient.min(axis=0), gradient.max(axis=0)])
        error = np.vecdot(worst, sums.mass[:, None])
        # With the labels fixed, only the cells' masses vary, and not their residuals.
        variance = np.stack([sums.variance(Contrast(0 * side, side)) for side in worst])
        largest_term = (worst * self.cells.intervals.heaviest_rows[:, None]).max(axis=-1).clip(0)
        return error, variance, largest_term
