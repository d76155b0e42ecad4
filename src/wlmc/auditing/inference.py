"""One test of every cell and every group at once. docs/statistics.md gives the reasoning."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from wlmc.arrays import Floats
from wlmc.auditing.counts import Counts
from wlmc.auditing.deviations import Spread, least_variance
from wlmc.sums import Contrast, Sums

#: Bands mostly repeat their bins, so they must pass a bar this much higher. A fault that only they
#: can see is usually a gross one, and this way they cost the other statistics almost no power.
BANDS_BAR = 1.12
#: The spread of a sum of absolute errors is widened by this, so that these right-skewed sums take
#: no more than their share of the risk.
SKEWED_SUM = 4 / 3
#: Labels left out of an exact count. One slip beside a score of 0 should accuse nobody. A band can
#: be a handful of such scores, and would then accuse every group that holds them.
FORGIVEN, FORGIVEN_IN_BANDS = 1, 5


def upper_quantile(draws: Floats, level: float) -> float:
    """The value that a statistic must exceed for its Monte Carlo p-value to reach 1 − level."""
    return float(np.sort(draws)[int(np.ceil(level * (len(draws) + 1) - 1e-9)) - 1])


def largest_standardised(sizes: Floats, spread: Floats, floor: Floats) -> Floats:
    """Turn (groups, statistics, draws) into (draws,). One that has next to no noise is left out."""
    scale = np.maximum(spread, np.sqrt(floor) / 100).clip(1e-30).astype(np.float32)
    return np.asarray((sizes / scale[..., None]).max(axis=(0, 1)))


@dataclass(frozen=True)
class Moments:
    """Statistics that are linear in the cells' moments, as (groups, statistics) arrays.

    Attributes
    ----------
    z : how far each is from 0: by its spread or by its count, whichever says more.
    null_max : (draws,) the largest z of a faultless predictor.
    """

    value: Floats
    spread: Spread
    counts: Counts
    z: Floats
    null_max: Floats

    @classmethod
    def of(
        cls, sums: Sums, contrast: Contrast, null_sizes: Floats, forgiven: int = FORGIVEN
    ) -> Self:
        value, spread = sums.value(contrast), Spread.of(sums, contrast)
        counts = Counts.of(sums, contrast, forgiven)
        null_spread = np.sqrt(
            np.einsum("gkd,gkd->gk", null_sizes, null_sizes) / null_sizes.shape[2]
        )
        null_max = largest_standardised(null_sizes, null_spread, least_variance(sums, contrast))
        return cls(value, spread, counts, np.maximum(spread.z(np.abs(value)), counts.z), null_max)

    def least_size(self, critical: float) -> Floats:
        """A lower limit on each absolute value. It is above 0 where z passes the critical value."""
        by_spread = np.abs(self.value) - self.spread.margin(critical)
        return np.maximum(by_spread, self.counts.least_size(critical))

    def limits(self, critical: float) -> tuple[Floats, Floats]:
        margin, least = self.spread.margin(critical), self.least_size(critical)
        low = np.where((least > 0) & (self.value > 0), least, self.value - margin)
        return low, np.where((least > 0) & (self.value < 0), -least, self.value + margin)


def null_sizes(contrast: Contrast, errors: Floats) -> Floats:
    """(groups, statistics, draws) the absolute errors of a contrast."""
    coefficients = np.broadcast_to(contrast.residual, errors.shape[:2]).astype(np.float32)
    combined = (contrast.columns.T.astype(np.float32) * coefficients[:, None]) @ errors
    return np.asarray(np.abs(combined, out=combined))


def trend(sums: Sums, parts: Floats) -> Contrast:
    """High scores less low ones. Each part counts by its rank, from −1 to 1, within its group.

    Ranks are by the information that a part holds, so this is nearly the best test of a slope.
    """
    # The small constant keeps an order among scores of exactly 0 and 1, which have no variance.
    information = (sums.bulk * (sums.mean_score * (1 - sums.mean_score) + 1e-9)) @ parts
    share = information / np.maximum(information.sum(axis=1, keepdims=True), 1e-300)
    rank = 2 * share.cumsum(axis=1) - share - 1
    return Contrast(parts.sum(axis=1, keepdims=True), rank @ parts.T)


@dataclass(frozen=True)
class Partition:
    """What one partition of the scores shows: its cells, their trend, and their absolute sum.

    Attributes
    ----------
    summed : (groups, 1) Σ|moment| over the parts.
    noise, spread : the mean and the spread of that sum for a faultless predictor.
    largest_error : (draws,) of any cell.
    """

    cells: Moments
    trend: Moments
    summed: Floats
    noise: Floats
    spread: Spread
    null_max: Floats
    largest_error: Floats

    @classmethod
    def of(cls, sums: Sums, parts: Floats, errors: Floats, forgiven: int) -> Self:
        each, rising = Contrast(parts), trend(sums, parts)
        sizes = null_sizes(each, errors)
        cells = Moments.of(sums, each, sizes, forgiven)
        slope = Moments.of(sums, rising, null_sizes(rising, errors), forgiven)

        null_sum = sizes.sum(axis=1, keepdims=True)
        noise, deviation = null_sum.mean(axis=2), SKEWED_SUM * null_sum.std(axis=2)
        floor = least_variance(sums, Contrast(rising.columns))
        variances = np.square(sizes.mean(axis=2), dtype=float) + 1e-300
        skew = np.average(cells.spread.skew, weights=variances, axis=1, keepdims=True)
        spread = Spread(np.maximum(deviation.astype(float) ** 2, floor), skew, sums.support.freedom)
        of_sums = largest_standardised(null_sum - noise[..., None], deviation, floor)

        summed = np.abs(cells.value).sum(axis=1, keepdims=True)
        null_max = np.max([cells.null_max, slope.null_max, of_sums], axis=0)
        return cls(cells, slope, summed, noise, spread, null_max, sizes.max(axis=(0, 1)))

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

    def __init__(self, sums: Sums, level: float, draws: int, rng: np.random.Generator) -> None:
        self.sums, self.level = sums, level
        columns, errors = sums.columns, sums.draw_errors(draws, rng)
        whole = Contrast(columns.whole)
        self.totals = Moments.of(sums, whole, null_sizes(whole, errors))
        self.bins = Partition.of(sums, columns.binned, errors, FORGIVEN)
        self.bands = Partition.of(sums, columns.bands, errors, FORGIVEN_IN_BANDS)
        self.cells, self.largest_error = self.bins.cells, self.bins.largest_error
        if not np.array_equal(columns.tested, columns.binned):
            sizes = null_sizes(Contrast(columns.tested), errors)
            self.cells = Moments.of(sums, Contrast(columns.tested), sizes)
            self.largest_error = sizes.max(axis=(0, 1))

        maxima = [own.null_max for own in (self.totals, self.cells, self.bins)]
        null_max = np.sort(np.max([*maxima, self.bands.null_max / BANDS_BAR], axis=0))
        # Exact probabilities can leave no noise to draw. The bar is never below one statistic's.
        one_statistic = ndtri(0.5 + np.arange(1, draws + 1) / (draws + 1) / 2)
        self.null_max = np.maximum(null_max, one_statistic)
        self.critical = upper_quantile(self.null_max, level)
        by_group = [self.totals.z[:, 0], self.cells.z.max(axis=1), self.bins.z]
        self.group_z = np.max([*by_group, self.bands.z / BANDS_BAR], axis=0)

    @property
    def group_p_values(self) -> Floats:
        reached = len(self.null_max) - np.searchsorted(self.null_max, self.group_z)
        return (1 + reached) / (1 + len(self.null_max))
