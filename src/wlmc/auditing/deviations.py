"""How far a statistic can stray by chance. docs/statistics.md gives the reasoning."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.stats import Contrast, Sums

#: No variance is taken to be less than that of this many labels. A cell that happens to show no
#: positive looks noiseless; with 6, its interval is that of a Poisson count of zero.
LEAST_LABELS = 6
#: Bernstein's inequality bounds a tail by exp(−t² / 2(variance + t · size of a term / 3)). Twice
#: that allowance is taken, since the variance and the size are both estimated.
SKEW_ALLOWANCE = 2 / 3


def as_gaussian(t: Floats | float, freedom: Floats | float) -> Floats:
    """The Gaussian deviate that is as rare as Student's t, or just less so (Wallace, 1959)."""
    return np.asarray(np.sqrt((freedom - 0.5) * np.log1p(np.square(t) / freedom)))


def as_student(z: float, freedom: Floats | float) -> Floats:
    """The inverse of `as_gaussian`."""
    return np.asarray(np.sqrt(freedom * np.expm1(z**2 / (freedom - 0.5))))


def least_variance(sums: Sums, contrast: Contrast) -> Floats:
    """(groups, statistics) that of `LEAST_LABELS` labels, of the size that makes most of the noise.

    A few rows whose labels count for much can outweigh all the others, and show none of them.
    """
    # A trace of everyone's rows, and a fainter one of every band, stand in where a group has none.
    rows = sums.rows + 1e-6 * sums.rows[0] / sums.support.rows + 1e-18
    squared = (contrast.residual * sums.jumps) ** 2
    noise = rows * squared
    typical = (noise * squared) @ contrast.columns / np.maximum(noise @ contrast.columns, 1e-300)
    return np.asarray(LEAST_LABELS * typical)


def skew_of(sums: Sums, contrast: Contrast) -> Floats:
    """The third moment over the second: the size of the terms that make the longer tail."""
    squares, cubes = sums.noise.powers(contrast)
    return SKEW_ALLOWANCE * np.abs(cubes) / np.maximum(squares, 1e-300)


@dataclass(frozen=True)
class Spread:
    """Of statistics of one kind, as (groups, statistics) arrays."""

    variance: Floats
    skew: Floats
    freedom: float

    @classmethod
    def of(cls, sums: Sums, contrast: Contrast) -> Self:
        variance = np.maximum(sums.variance(contrast), least_variance(sums, contrast))
        return cls(variance.clip(1e-300), skew_of(sums, contrast), sums.support.freedom)

    def z(self, deviation: Floats) -> Floats:
        """Standardised as in Bernstein's inequality, since skewed terms have heavier tails."""
        return as_gaussian(deviation / np.sqrt(self.variance + self.skew * deviation), self.freedom)

    def margin(self, critical: float) -> Floats:
        """The deviation whose `z` is the critical value."""
        squared = as_student(critical, self.freedom) ** 2
        half = squared * self.skew / 2
        return np.asarray(half + np.sqrt(half**2 + squared * self.variance))
