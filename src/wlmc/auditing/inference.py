"""One test of every cell and every group at once. docs/statistics.md gives the reasoning."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.auditing.counts import Counts
from wlmc.auditing.deviations import Spread, least_variance
from wlmc.auditing.null import BANDS_BAR, Drawn, Null, trend, upper_quantile
from wlmc.stats import Contrast, Sums

#: Labels left out of an exact count. One slip beside a score of 0 should accuse nobody. A band can
#: be a handful of such scores, and would then accuse every group that holds them.
FORGIVEN, FORGIVEN_IN_BANDS = 1, 5


@dataclass(frozen=True)
class Moments:
    """Statistics that are linear in the cells' moments, as (groups, statistics) arrays.

    Attributes
    ----------
    z : how far each is from 0: by its spread or by its count, whichever says more.
    """

    value: Floats
    spread: Spread
    counts: Counts
    z: Floats

    @classmethod
    def of(cls, sums: Sums, contrast: Contrast, forgiven: int = FORGIVEN) -> Self:
        value, spread = sums.value(contrast), Spread.of(sums, contrast)
        counts = Counts.of(sums, contrast, forgiven)
        return cls(value, spread, counts, np.maximum(spread.z(np.abs(value)), counts.z))

    def least_size(self, critical: float) -> Floats:
        """A lower limit on each absolute value. It is above 0 where z passes the critical value."""
        by_spread = np.abs(self.value) - self.spread.margin(critical)
        return np.maximum(by_spread, self.counts.least_size(critical))

    def limits(self, critical: float) -> tuple[Floats, Floats]:
        margin, least = self.spread.margin(critical), self.least_size(critical)
        low = np.where((least > 0) & (self.value > 0), least, self.value - margin)
        return low, np.where((least > 0) & (self.value < 0), -least, self.value + margin)


@dataclass(frozen=True)
class Partition:
    """What one partition of the scores shows: its cells, their trend, and their absolute sum.

    Attributes
    ----------
    summed : (groups, 1) Σ|moment| over the parts.
    noise, spread : the mean and the spread of that sum for a faultless predictor.
    """

    cells: Moments
    trend: Moments
    summed: Floats
    noise: Floats
    spread: Spread

    @classmethod
    def of(cls, sums: Sums, parts: Floats, null: Drawn, forgiven: int) -> Self:
        rising = trend(sums, parts)
        cells, slope = (Moments.of(sums, own, forgiven) for own in (Contrast(parts), rising))
        floor = least_variance(sums, Contrast(rising.columns))
        skew = np.average(cells.spread.skew, weights=null.mean**2 + 1e-300, axis=1, keepdims=True)
        spread = Spread(np.maximum(null.sum_deviation**2, floor), skew, sums.support.freedom)
        summed, noise = (own.sum(axis=1, keepdims=True) for own in (np.abs(cells.value), null.mean))
        return cls(cells, slope, summed, noise, spread)

    @property
    def z(self) -> Floats:
        """(groups,)."""
        of_sum = self.spread.z(np.maximum(self.summed - self.noise, 0))
        return np.asarray(np.hstack([self.cells.z, self.trend.z, of_sum]).max(axis=1))

    def summed_limits(self, critical: float) -> tuple[Floats, Floats]:
        """(groups,) on the true Σ|moment|."""
        margin = (self.noise + self.spread.margin(critical))[:, 0]
        by_cells = self.cells.least_size(critical).sum(axis=1)
        by_trend = self.trend.least_size(critical)[:, 0]
        low = np.max([self.summed[:, 0] - margin, by_cells, by_trend], axis=0)
        cell_margins = self.cells.spread.margin(critical).sum(axis=1)
        return low, self.summed[:, 0] + np.minimum(margin, cell_margins)


class Inference:
    """The largest of all the statistics, against the same maximum over Gaussian draws.

    Each is on its own scale, so a fault in a small group counts although MC hardly weighs it.

    Attributes
    ----------
    totals : each group's moment over all scores.
    bins, bands : the partition that gives the ECEs, and the finer one that follows the scores.
    cells, largest_error : those of the witnesses that were asked for.
    critical : the z that decides the verdict, and gives every interval.
    """

    def __init__(self, sums: Sums, level: float, null: Null) -> None:
        self.sums, self.level, self.null, columns = sums, level, null, sums.columns
        self.totals = Moments.of(sums, Contrast(columns.whole))
        self.bins = Partition.of(sums, columns.binned, null.bins, FORGIVEN)
        self.bands = Partition.of(sums, columns.bands, null.bands, FORGIVEN_IN_BANDS)
        self.cells, self.largest_error = self.bins.cells, null.cells.largest_error
        if not columns.tests_bins:
            self.cells = Moments.of(sums, Contrast(columns.tested))
        self.critical = upper_quantile(null.largest_z, level)
        by_group = [self.totals.z[:, 0], self.cells.z.max(axis=1), self.bins.z]
        self.group_z = np.max([*by_group, self.bands.z / BANDS_BAR], axis=0)

    @property
    def evidence(self) -> float:
        """The test statistic over its critical value."""
        return float(self.group_z.max() / self.critical)

    @property
    def group_p_values(self) -> Floats:
        draws = self.null.largest_z
        return (1 + len(draws) - np.searchsorted(draws, self.group_z)) / (1 + len(draws))

    @property
    def mc(self) -> float:
        return float(np.abs(self.cells.value).max())

    def mc_interval(self, margin: float) -> tuple[float, float]:
        # Where the stricter test finds no fault, 0 cannot be ruled out.
        return max(0.0, self.mc - margin) if self.evidence > 1 else 0.0, self.mc + margin
