"""The test and the intervals. docs/statistics.md gives the reasoning."""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.auditing.estimates import Estimates
from wlmc.moments import NO_MASS, per_mass
from wlmc.supervision import Sampling, Weights

#: No variance is taken to be less than that of this many labels. A cell that happens to show no
#: positive looks noiseless; with 6, its interval is that of a Poisson count of zero.
LEAST_LABELS = 6


def upper_quantile(draws: Floats, level: float) -> float:
    """The value that a statistic must exceed for its Monte Carlo p-value to reach 1 − level."""
    return float(np.sort(draws)[int(np.ceil(level * (len(draws) + 1) - 1e-9)) - 1])


@dataclass(frozen=True)
class Statistics:
    """Statistics of one kind, as (groups, statistics) arrays, and their null draws' maxima."""

    observed: Floats
    variance: Floats
    skew: Floats
    null_max: Floats

    @classmethod
    def of(cls, observed: Floats, null: Floats, spread: Floats, skew: Floats, jump: float) -> Self:
        null_max = (null / np.maximum(spread, jump / 100)).max(axis=(1, 2))
        spread = spread.astype(float)
        variance = np.maximum(spread**2, LEAST_LABELS * jump**2)
        return cls(np.maximum(observed, 0), variance, 2 / 3 * skew, null_max)

    @property
    def z(self) -> Floats:
        """Standardised as in Bernstein's inequality, since skewed terms have heavier tails."""
        return self.observed / np.sqrt(self.variance + self.skew * self.observed)

    def margin(self, critical: float) -> Floats:
        """The deviation whose `z` is the critical value."""
        half = critical**2 * self.skew / 2
        return half + np.sqrt(half**2 + critical**2 * self.variance)


class Inference:
    """One test of all cells, all groups' mean residuals and all groups' ECEs at once.

    Each is on its own scale, so a fault in a small group counts although MC hardly weighs it.
    """

    def __init__(
        self, estimates: Estimates, errors: Floats, sampling: Sampling, level: float
    ) -> None:
        self.estimates, self.sampling, self.level = estimates, sampling, level
        by_group, jump, residual = estimates.by_group, sampling.jump, estimates.residual
        squared = residual * residual
        squares = estimates.cells.sums(squared, power=2) + jump**2 * 1e-6
        cubes = estimates.cells.sums(squared * residual, power=3)
        group_squares = by_group(squares)[:, None]

        total = by_group(errors)[..., None]
        self.totals = Statistics.of(
            np.abs(by_group(estimates.moment))[:, None],
            np.abs(total),
            root_mean_square(total),
            np.abs(by_group(cubes))[:, None] / group_squares,
            jump,
        )
        sizes = np.abs(errors, out=errors)
        self.cells = Statistics.of(
            np.abs(estimates.moment), sizes, root_mean_square(sizes), np.abs(cubes) / squares, jump
        )
        summed = by_group(sizes)[..., None]
        self.noise_in_sums = summed.mean(axis=0)
        self.sums = Statistics.of(
            by_group(np.abs(estimates.moment))[:, None] - self.noise_in_sums,
            summed - self.noise_in_sums,
            # Widened so that these right-skewed sums take no more than their share of the risk.
            summed.std(axis=0) * 4 / 3,
            by_group(np.abs(cubes))[:, None] / group_squares,
            jump,
        )
        self.largest_error = sizes[..., estimates.tested].max(axis=(1, 2))

        kinds = (self.cells, self.totals, self.sums)
        self.null_max = np.max([kind.null_max for kind in kinds], axis=0)
        self.critical = upper_quantile(self.null_max, level)
        self.group_z = np.max([kind.z.max(axis=1) for kind in kinds], axis=0)

    @property
    def mc_margin(self) -> float:
        # The rule of three, for when no positive was seen at all.
        return max(upper_quantile(self.largest_error, self.level), 3 * self.sampling.jump)

    @property
    def group_p_values(self) -> Floats:
        reached = len(self.null_max) - np.searchsorted(np.sort(self.null_max), self.group_z)
        return (1 + reached) / (1 + len(self.null_max))

    def group_eces(self, weights: Weights) -> tuple[Floats, Floats, Floats]:
        """Each group's ECE, with its lower and upper limits."""
        by_group, size = self.estimates.by_group, np.abs(self.estimates.moment)
        summed, cell_margin = by_group(size), self.cells.margin(self.critical)
        sum_margin = (self.noise_in_sums + self.sums.margin(self.critical))[:, 0]
        total_low = (self.totals.observed - self.totals.margin(self.critical))[:, 0]
        cells_low = by_group(np.maximum(size - cell_margin, 0))
        low = np.max([summed - sum_margin, total_low, cells_low], axis=0)
        high = summed + np.minimum(sum_margin, by_group(cell_margin))

        mass, mass_margin = by_group(self.estimates.mass), self._mass_margin(weights)
        ece = per_mass(summed, mass)
        # Above 1 is impossible. It means a very bad group if its mass is certain, else nothing.
        ece = np.where(ece > 1 + 1e-9, np.where(mass > mass_margin, 1, np.nan), np.minimum(ece, 1))
        low = low / np.maximum(mass + mass_margin, NO_MASS)
        high = high / np.maximum(mass - mass_margin, NO_MASS)
        return ece, np.minimum(low, 1), np.minimum(high, 1)

    def _mass_margin(self, weights: Weights) -> Floats:
        squares = self.estimates.by_group(self.estimates.cells.sums(weights.total**2))
        variance = self.sampling.rows_per_unit * squares
        variance = np.maximum(variance, LEAST_LABELS * self.sampling.jump**2)
        risk = (1 - self.level) / 10 / (2 * len(variance))
        return NormalDist().inv_cdf(1 - risk) * np.sqrt(variance)


def root_mean_square(draws: Floats) -> Floats:
    return np.sqrt(np.einsum("dgw,dgw->gw", draws, draws) / len(draws))


def finite_sample_bound(sampling: Sampling, cells: int, risk: float) -> float | None:
    """With probability 1 − risk every cell is within this of its true moment (Hoeffding)."""
    squared_ranges = np.array(sampling.squared_ranges)
    events = 2 * cells * len(squared_ranges)
    bound = float(np.sqrt(squared_ranges / 2 * np.log(events / risk)).sum())
    return bound if np.isfinite(bound) else None
