"""Limits on MC and on each group's ECE."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from wlmc.arrays import Floats
from wlmc.auditing.deviations import LEAST_LABELS, Spread, as_student
from wlmc.auditing.inference import Inference, Partition
from wlmc.auditing.null import BANDS_BAR, upper_quantile
from wlmc.labels import Sampling
from wlmc.stats import Contrast, Sums
from wlmc.stats.marginals import NO_MASS, per_mass

#: The share of the risk that is spent on the groups' masses.
RISK_IN_MASSES = 0.1


class Interval(NamedTuple):
    """An estimate for each group, with its limits."""

    estimate: Floats
    low: Floats
    high: Floats


def mc_margin(inference: Inference) -> float:
    """The largest error of any cell, which bounds that of MC."""
    sums, spread = inference.sums, inference.cells.spread
    quantile = upper_quantile(inference.largest_error, inference.level)
    # The noisiest cells say how much skew, and a variance from few units, add to the Gaussian.
    largest = spread.variance.max()
    skew = np.average(spread.skew, weights=(spread.variance / largest) ** 4)
    own = Spread(np.asarray(largest), np.asarray(skew / 2), spread.freedom)
    widened = float(own.margin(quantile / float(np.sqrt(own.variance))))
    # The rule of three, for when no positive was seen at all.
    return max(widened, 3 * float(sums.jumps[0, sums.rows[0] > 0].max()))


def brier_interval(sums: Sums, level: float) -> tuple[float, float]:
    """A row's term is r(1 − 2f) + bf(1 − f). For the variance, f is its band's mean."""
    score = sums.mean_score
    spread = Spread.of(sums, Contrast(sums.columns.whole, 1 - 2 * score, score * (1 - score)))
    margin = float(spread.margin(ndtri((1 + level) / 2))[0, 0])
    # An impossible estimate would otherwise leave an interval of no width.
    low, high = np.clip(np.clip(sums.brier, 0, 1) + np.array([-margin, margin]), 0, 1).tolist()
    return low, high


def mass_margin(sums: Sums, level: float) -> Floats:
    variance = sums.variance(Contrast(sums.columns.whole, residual=0.0, mass=1.0))[:, 0]
    floor = LEAST_LABELS * (sums.support.sampling.jump * sums.heaviness) ** 2
    risk = RISK_IN_MASSES * (1 - level) / (2 * len(variance))
    return as_student(-ndtri(risk), sums.support.freedom) * np.sqrt(np.maximum(variance, floor))


def group_errors(inference: Inference, gap: Interval) -> tuple[Interval, Interval]:
    """Each group's ECE, and its error: the same, unless the bands surely show more."""
    sums = inference.sums
    mass, margin = sums.by_group(sums.mass), mass_margin(sums, inference.level)
    least_total = inference.totals.least_size(inference.critical)[:, 0]
    least_gap = np.maximum(gap.low, -gap.high)

    def over(partition: Partition, critical: float) -> Interval:
        ece = per_mass(partition.summed[:, 0], mass)
        # Above 1 is impossible. It means a very bad group if its mass is certain, else nothing.
        ece = np.where(ece > 1 + 1e-9, np.where(mass > margin, 1, np.nan), np.minimum(ece, 1))
        low, high = partition.summed_limits(critical)
        low = np.maximum(low, least_total) / np.maximum(mass + margin, NO_MASS)
        high = high / np.maximum(mass - margin, NO_MASS)
        if sums.support.sampling.has_plain_mass:
            by_trend = partition.trend.counts.least_size(critical, given_trials=True)[:, 0]
            low = np.fmax(low, per_mass(by_trend, mass))
        return Interval(ece, np.fmax(low, least_gap).clip(0, 1), np.minimum(high, 1))

    by_bins = over(inference.bins, inference.critical)
    by_bands = over(inference.bands, BANDS_BAR * inference.critical)
    return by_bins, Interval(*np.where(by_bands.low > by_bins.estimate, by_bands, by_bins))


def finite_sample_bound(sampling: Sampling, cells: int, risk: float) -> float | None:
    """With probability 1 − risk every cell is within this of its true moment (Hoeffding)."""
    squared_ranges = np.array(sampling.squared_ranges)
    events = 2 * cells * len(squared_ranges)
    bound = float(np.sqrt(squared_ranges / 2 * np.log(events / risk)).sum())
    return bound if np.isfinite(bound) else None
