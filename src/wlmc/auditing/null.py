"""How large the statistics of a faultless predictor come out, by Gaussian draws."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import ndtri

from wlmc.arrays import Floats, chunks
from wlmc.auditing.deviations import least_variance
from wlmc.stats import Contrast, Sums

#: Bands mostly repeat their bins, so they must pass a bar this much higher. A fault that only they
#: can see is usually a gross one, and this way they cost the other statistics almost no power.
BANDS_BAR = 1.12
#: The spread of a sum of absolute errors is widened by this, so that these right-skewed sums take
#: no more than their share of the risk.
SKEWED_SUM = 4 / 3
#: How many draws of cells are worked on at once, so that they stay in the cache.
AT_ONCE = 1 << 18
#: The largest of many errors grows about as this norm of their spreads does.
NEARLY_LARGEST = 8


def upper_quantile(draws: Floats, level: float) -> float:
    """The value that a statistic must exceed for its Monte Carlo p-value to reach 1 − level."""
    return float(np.sort(draws)[int(np.ceil(level * (len(draws) + 1) - 1e-9)) - 1])


def largest_standardised(sizes: Floats, spread: Floats, floor: Floats) -> Floats:
    """Turn (groups, statistics, draws) into (draws,). One that has next to no noise is left out."""
    scale = np.maximum(spread, np.sqrt(floor) / 100).clip(1e-30).astype(np.float32)
    return np.asarray((sizes / scale[..., None]).max(axis=(0, 1)))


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
class Drawn:
    """The absolute errors of one contrast's statistics.

    Attributes
    ----------
    largest_z, largest_error : (draws,) of any statistic, on its own scale and as it is.
    mean : (groups, statistics).
    sum_deviation : (groups, 1) the spread of their sum within a group.
    largest_sum_z : (draws,) of those sums.
    variance : (groups, statistics) that of the statistics, by the sums.
    """

    largest_z: Floats
    largest_error: Floats
    mean: Floats
    sum_deviation: Floats
    largest_sum_z: Floats
    variance: Floats

    @classmethod
    def of(cls, sums: Sums, contrast: Contrast, errors: Floats) -> Self:
        """``errors`` are those of the cells, as (groups, columns, draws)."""
        groups, columns, draws = errors.shape
        coefficients = np.broadcast_to(contrast.residual, (groups, columns)).astype(np.float32)
        combining = contrast.columns.T.astype(np.float32) * coefficients[:, None]
        floor = least_variance(sums, contrast)
        largest_z, largest_error = np.zeros((2, draws), dtype=np.float32)
        mean, summed = np.empty(floor.shape), np.empty((groups, 1, draws), dtype=np.float32)
        for own in chunks(groups, max(AT_ONCE // (columns * draws), 1)):
            sizes = np.abs(combining[own] @ errors[own])
            spread = np.sqrt(np.vecdot(sizes, sizes) / draws)
            largest_z = np.maximum(largest_z, largest_standardised(sizes, spread, floor[own]))
            largest_error = np.maximum(largest_error, sizes.max(axis=(0, 1)))
            mean[own], summed[own] = sizes.mean(axis=2), sizes.sum(axis=1, keepdims=True)

        deviation = SKEWED_SUM * summed.std(axis=2)
        floor = least_variance(sums, Contrast(contrast.columns.sum(axis=1, keepdims=True)))
        of_sums = largest_standardised(summed - summed.mean(axis=2)[..., None], deviation, floor)
        variance = sums.variance(contrast)
        return cls(largest_z, largest_error, mean, deviation.astype(float), of_sums, variance)

    def scaled_to(self, variance: Floats) -> Self:
        growth = np.sqrt(variance / np.maximum(self.variance, 1e-300))
        mean = self.mean * np.minimum(growth, 1e6)

        def norm_ratio(power: int, axis: int | None) -> Floats:
            scale = max(self.mean.max(), 1e-300)
            new, old = (((m / scale) ** power).sum(axis, keepdims=True) for m in (mean, self.mean))
            return np.asarray((new / np.maximum(old, 1e-300)) ** (1 / power))

        return replace(
            self,
            mean=mean,
            variance=variance,
            sum_deviation=self.sum_deviation * norm_ratio(2, axis=1),
            largest_error=self.largest_error * norm_ratio(NEARLY_LARGEST, axis=None).item(),
        )


@dataclass(frozen=True)
class Null:
    """All that an audit takes from its draws.

    Attributes
    ----------
    largest_z : (draws,) in order: the test statistic of a faultless predictor.
    cells, bins, bands : for the witnesses, the partition that gives the ECEs, and the finer one.
    """

    largest_z: Floats
    cells: Drawn
    bins: Drawn
    bands: Drawn

    @classmethod
    def drawn(cls, sums: Sums, draws: int, rng: np.random.Generator) -> Self:
        columns, errors = sums.columns, sums.draw_errors(draws, rng)

        def of_partition(parts: Floats) -> tuple[Drawn, Floats]:
            each, slope = (Drawn.of(sums, c, errors) for c in (Contrast(parts), trend(sums, parts)))
            return each, np.max([each.largest_z, each.largest_sum_z, slope.largest_z], axis=0)

        (bins, of_bins), (bands, of_bands) = map(of_partition, (columns.binned, columns.bands))
        cells = bins if columns.tests_bins else Drawn.of(sums, Contrast(columns.tested), errors)
        totals = Drawn.of(sums, Contrast(columns.whole), errors)
        maxima = [totals.largest_z, cells.largest_z, of_bins, of_bands / BANDS_BAR]
        # Exact probabilities can leave no noise to draw. The bar is never below one statistic's.
        one_statistic = ndtri(0.5 + np.arange(1, draws + 1) / (draws + 1) / 2)
        return cls(np.maximum(np.sort(np.max(maxima, axis=0)), one_statistic), cells, bins, bands)

    def carried_to(self, sums: Sums) -> Self:
        """For the same rows under other assumptions, with no new draws.

        Those change the statistics' scales far more than their correlations, which are kept.
        """
        columns = sums.columns
        cells, bins, bands = (
            own.scaled_to(sums.variance(Contrast(parts)))
            for own, parts in (
                (self.cells, columns.tested),
                (self.bins, columns.binned),
                (self.bands, columns.bands),
            )
        )
        return replace(self, cells=cells, bins=bins, bands=bands)
