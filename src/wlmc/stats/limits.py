"""Confidence limits for linear statistics and their ratios.

If the truth lies δ above the estimate, some labels that would have raised it went unseen, and with
them δ times one label's size of variance. So a margin solves δ² = z²(variance + size · δ), as
Wilson's (1927) does. It is never 0, even where no positive was seen.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from wlmc.arrays import Floats
from wlmc.stats.contrasts import Contrast
from wlmc.stats.law import Law
from wlmc.stats.marginals import divided, per_mass
from wlmc.stats.sums import Sums

SIDES = np.array([-1, 1])[:, None, None]


class Interval(NamedTuple):
    """Estimates, with their limits."""

    estimate: Floats
    low: Floats
    high: Floats


def two_sided(level: float, intervals: int = 1) -> float:
    """The critical value for so many intervals at once, by Bonferroni's inequality."""
    return float(-ndtri((1 - level) / (2 * intervals)))


def as_gaussian(t: Floats | float, freedom: Floats | float) -> Floats:
    """The Gaussian deviate that is as rare as Student's t, or just less so (Wallace, 1959)."""
    return np.asarray(np.sqrt((freedom - 0.5) * np.log1p(np.square(t) / freedom)))


def as_student(z: float, freedom: Floats | float) -> Floats:
    """The inverse of `as_gaussian`."""
    return np.asarray(np.sqrt(freedom * np.expm1(z**2 / (freedom - 0.5))))


def label_sizes(law: Law, contrast: Contrast) -> Floats:
    """(2, groups, statistics) how far one more unit could move each statistic down, and up.

    It is the mean over the rows, in which each counts by the square of its own.
    """
    raising, lowering = contrast.residual.clip(0), (-contrast.residual).clip(0)
    # A trace of every band stands in where a statistic has no rows.
    shares = law.shares + 1e-9

    def moment(power: int) -> Floats:
        by_cell = (shares * law.jumps**power)[..., None]
        return np.asarray(raising**power @ by_cell + lowering**power @ by_cell[::-1])[..., 0]

    return divided(moment(3), moment(2)) * law.centring(contrast.residual)


def positive_root(half: Floats, constant: Floats) -> Floats:
    """Of x² = 2 · half · x + constant."""
    return np.asarray(half + np.sqrt(half**2 + constant))


def margins(
    sums: Sums, law: Law, contrast: Contrast, critical: float, variance: Floats | None = None
) -> Floats:
    """(2, groups, statistics) how far the truth may lie below each statistic, and above it."""
    variance = sums.variance(contrast) if variance is None else variance
    student = as_student(critical, sums.support.freedom)
    return positive_root(critical**2 * label_sizes(law, contrast) / 2, student**2 * variance)


@dataclass(frozen=True)
class Ratio:
    """Estimates that are ratios of sums, as (groups, statistics).

    Attributes
    ----------
    error : the numerator less the estimate times the denominator, which is the gradient times that.
    variance : of the error.
    """

    estimate: Floats
    error: Contrast
    denominator: Contrast
    variance: Floats

    @classmethod
    def of(cls, sums: Sums, numerator: Contrast, denominator: Contrast) -> "Ratio":
        estimate = per_mass(sums.value(numerator), sums.value(denominator))
        error = numerator.less(np.nan_to_num(estimate), denominator)
        return cls(estimate, error, denominator, sums.variance(error))

    def standard_error(self, sums: Sums) -> Floats:
        return per_mass(np.sqrt(self.variance), sums.value(self.denominator))

    def interval(
        self, sums: Sums, law: Law, critical: float, sizes: Floats | None = None
    ) -> Interval:
        """Fieller's (1954) limits. They open up where the denominator might be 0.

        ``sizes`` replace the `label_sizes` of the error.
        """
        sizes = label_sizes(law, self.error) if sizes is None else sizes
        size, squared = (
            sums.value(self.denominator),
            as_student(critical, sums.support.freedom) ** 2,
        )
        curvature, shared = size**2, np.zeros_like(size)
        # A plain mass holds no label, so the limits can take it as given.
        if not sums.support.has_plain_mass or self.denominator.residual.any():
            curvature = curvature - squared * sums.variance(self.denominator)
            shared = sums.covariance(self.error, self.denominator)
        bounded = (curvature > 0) & ~np.isnan(self.estimate)
        curvature = np.where(bounded, curvature, 1)
        unseen = critical**2 * sizes * size / 2
        half = (unseen - SIDES * squared * shared) / curvature
        steps = SIDES * positive_root(half, squared * self.variance / curvature)
        return Interval(self.estimate, *np.where(bounded, self.estimate + steps, SIDES * np.inf))
