"""Confidence limits for quotients, by inverting a score test.

A value δ from the estimate is tested with the variance that the sums would have if it were true.
That is their own, plus δ times the size of the rows that would have had to differ. For a share of
clean labels the limits are nearly Wilson's (1927). Where weak labels blur the denominator they are
Fieller's (1954), and open up if it might be 0.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.arrays import Bools, Floats
from wlmc.evaluation.cells import Cells
from wlmc.evaluation.totals import Quotient, Total
from wlmc.stats import Contrast, Sums
from wlmc.stats.limits import as_student, positive_root
from wlmc.stats.marginals import NO_MASS, divided, per_mass
from wlmc.stats.sufficient import CUBES, RARITY, SQUARES, WEIGHT
from wlmc.stats.terms import Support

SIDES = np.array([[-1], [1]])
#: So many rows of each kind may have gone unseen. A half is Jeffreys's prior for a count.
UNSEEN = 0.5
#: A cluster's own variance cannot be told from fewer clusters than this.
LEAST_CLUSTERS = 1.5


@dataclass(frozen=True)
class Trials:
    """A cell's rows as two kinds of independent trial, which lower its residual and raise it.

    Each is (2, cells): how many there are, and what one adds to the positives and the negatives.
    """

    counts: Floats
    positives: Floats
    negatives: Floats

    @classmethod
    def of_labels(cls, cells: Cells) -> Self:
        """The regime's most extreme rows, in the numbers that give the sums.

        In a second phase they are the rows with their true labels.
        """
        sums, weights = cells.sums, cells.sizes
        residual, mass = sums.support.sampling.extreme_rows(cells.centres)
        if sums.support.gold_labels is not None:
            mass = np.full_like(mass, 1 / sums.support.rows)
            residual = mass * (np.array([[0], [1]]) - cells.centres)
        rows = sums.total((sums.coefficients.relative, WEIGHT))[0]
        raising = divided(sums.residual[0] - rows * residual[0], np.ptp(residual, axis=0))
        counts = np.stack([rows - raising, raising]).clip(0, rows) / weights
        positives = residual + cells.centres * mass
        return cls(counts, positives * weights, (mass - positives) * weights)

    @classmethod
    def of_second_phase(cls, cells: Cells) -> Self:
        """The gold labels' residuals, as the outcome model expects them."""
        sums = cells.sums
        beta, relative = sums.beta, sums.coefficients.relative
        checked = divided(sums.total((relative, WEIGHT)), sums.total((relative, WEIGHT, RARITY)))
        scale = (1 - checked) * cells.design_effect
        squares = np.vstack([sums.total((beta**2, WEIGHT, WEIGHT, side)) for side in SQUARES])
        cubes = np.vstack([sums.total((beta**3, WEIGHT, WEIGHT, WEIGHT, side)) for side in CUBES])
        size = SIDES * divided(cubes, squares) * scale
        return cls(divided(squares * scale, size**2), size, -size)

    def moments(self, total: Total, counts: Floats | None = None) -> Floats:
        """(2, 2, statistics) the sums of squares, and of cubes, of the trials that would lower each
        statistic, and of those that would raise it. ``counts`` replace their own."""
        of_positives, of_negatives = total.gradient
        terms = of_positives * self.positives[:, None] + of_negatives * self.negatives[:, None]
        sizes = np.stack([-terms, terms]).clip(0)
        squares = sizes * sizes * (self.counts if counts is None else counts)[:, None]
        return np.stack([squares.sum(axis=(1, 3)), np.vecdot(squares, sizes).sum(axis=1)])


def unseen_rows(cells: Cells) -> Floats:
    """(1, cells) `UNSEEN`, spread over each side's rows, and in full in each empty cell."""
    rows = cells.sums.rows
    in_sides = ~np.isnan(cells.scores) * rows
    spread = divided(in_sides, in_sides.sum(axis=1, keepdims=True)).max(axis=0)
    return UNSEEN * np.where(rows > 0, spread, 1.0)


def variance_slopes(seen: Floats, unseen: Floats) -> Floats:
    """(2, statistics) how fast the variance grows towards each side, from `Trials.moments`.

    That is the third cumulant over the second. An unseen row counts only towards the side to which
    it would move the statistic. The audit's `label_sizes` bound this from above and are never
    negative, which suits a gap near 0, but makes a share's limits far wider than Wilson's.
    """
    squares, cubes = seen
    return divided(cubes - cubes[::-1] + unseen[1], squares.sum(axis=0) + unseen[0])


def clean_variance(cells: Cells, total: Total) -> Floats:
    """(statistics,) if the rows were independent, with clean labels and in no fixed number."""
    squares = classes_of(cells.sums) * cells.sizes[::-1] / cells.sums.support.rows
    return np.asarray(np.einsum("ksc,kc->s", total.gradient**2, squares)).clip(0)


def classes_of(sums: Sums) -> Floats:
    """(2, cells) the positives and the negatives."""
    return np.vstack([sums.positives, sums.mass - sums.positives])


def has_equal_masses(sums: Sums) -> bool:
    """Whether a row stands for as many of the population whatever its label is."""
    return bool(np.ptp(sums.support.sampling.extremes.total) == 0)


def blur_of(cells: Cells, denominator: Total) -> Floats:
    """(statistics,) the variance that weak labels and clusters add to the denominator.

    More or fewer of its own rows would scale the numerator too, so they do not count. But where
    masses depend on the labels, only everyone's is known.
    """
    sums, gradient = cells.sums, denominator.gradient
    known = gradient.any(axis=0) | (not has_equal_masses(sums))
    mean = divided(np.einsum("ksc,kc->s", gradient, classes_of(sums)), known @ sums.mass[0])
    centred = Total(0 * mean, gradient - mean[:, None] * known)
    variance = sums.variance(contrast_of(centred, cells))[0]
    return (variance - clean_variance(cells, centred)).clip(0)


@dataclass(frozen=True)
class Reach:
    """How far each error would move if every label went against it. Each is (2, statistics).

    A few flagged rows can do only so much good, however little is known of their labels. Where the
    denominator or the masses depend on the labels, no such bound is set.

    Attributes
    ----------
    variance, row : that from the sampling of the rows, and the most that one more could add.
    """

    denominator: Floats
    value: Floats
    variance: Floats
    row: Floats

    @classmethod
    def of(cls, cells: Cells, quotient: Quotient) -> Self:
        sums, gradient = cells.sums, quotient.error.gradient
        worst = np.stack([-gradient.min(axis=0), gradient.max(axis=0)])
        is_unlabeled = (np.ptp(quotient.denominator.gradient, axis=0) == 0).all(axis=-1)
        is_unlabeled &= has_equal_masses(sums)
        return cls(
            quotient.denominator.value,
            np.where(is_unlabeled, worst @ sums.mass[0], np.inf),
            np.vstack([sums.variance(Contrast(0 * side, side)) for side in worst[:, None]]),
            worst.max(axis=-1).clip(0) * cells.sizes.max() / sums.support.rows,
        )

    def furthest(self, critical: float, freedom: float) -> Floats:
        """(2, statistics) as `ScoreTest.margins`, whatever the labels are. It may be negative."""
        variance = as_student(critical, freedom) ** 2 * self.variance
        by_sampling = positive_root(critical**2 * self.row / 2, variance)
        return per_mass(self.value + by_sampling, self.denominator)


@dataclass(frozen=True)
class Errors:
    """The variance of some linear statistics, and `Trials.moments` of them.

    Those are of the labels as seen, of rows that may have gone unseen, and of the residuals that an
    outcome model expects. The last are 0 where there is none.
    """

    variance: Floats
    seen: Floats
    unseen: Floats
    expected: Floats

    @classmethod
    def of(cls, cells: Cells, error: Total) -> Self:
        trials, has_gold = Trials.of_labels(cells), cells.sums.support.gold_labels is not None
        seen, unseen = trials.moments(error), trials.moments(error, unseen_rows(cells))
        expected = Trials.of_second_phase(cells).moments(error) if has_gold else 0 * seen
        return cls(cells.sums.variance(contrast_of(error, cells))[0], seen, unseen, expected)

    def scaled(self, factor: Floats, kept: list[int]) -> Self:
        """Some of the statistics, each times its factor, which is not negative."""
        powers = factor ** np.array([2, 3])[:, None, None]
        moments = ((powers * part)[..., kept] for part in (self.seen, self.unseen, self.expected))
        return type(self)((factor**2 * self.variance)[kept], *moments)

    def __add__(self, other: Self) -> Self:
        """As if they were independent."""
        return type(self)(*(mine + getattr(other, name) for name, mine in vars(self).items()))


@dataclass(frozen=True)
class ScoreTest:
    """All that the limits of some quotients need. Each is (statistics,).

    Attributes
    ----------
    variance, sizes : (tests, 2, statistics) that of the error, and how fast it grows, as the truth
        falls and as it rises. A value is ruled out only if every test rejects it.
    freedom : the degrees of freedom of a variance.
    shared : the error's covariance with the denominator.
    blur, clean : the variance that weak labels and clusters add to the denominator, and that which
        it would have without them.
    is_share : whether the quotient is binomial.
    """

    variance: Floats
    sizes: Floats
    freedom: float
    denominator: Floats
    shared: Floats
    blur: Floats
    clean: Floats
    is_share: Bools | bool = False

    @classmethod
    def of_a_sum(cls, errors: Errors, support: Support, clusters: float) -> Self:
        """For statistics with no denominator. ``clusters`` are how many they rest on."""
        seen, unseen, expected = errors.seen, errors.unseen, errors.expected
        variances, sizes = [np.stack([errors.variance] * 2)], [variance_slopes(seen, unseen)]
        if support.gold_labels is not None:
            # A few gold labels that agree with the outcome model do not show that it is exact.
            at_least = np.maximum(variances[0], expected[0].sum(axis=0))
            # A truth to one side removes the residuals that point the other way, but no others,
            # nor the sampling of the rows. A second test keeps that much variance.
            variances = [at_least, np.minimum(seen[0].sum(axis=0) + expected[0], at_least)]
            sizes.insert(0, variance_slopes(seen + expected, unseen))

        # A side is centred on its own estimate, which uses up one of its clusters.
        clusters = np.nan if clusters < LEAST_CLUSTERS else clusters
        variance, none = np.stack(variances) / (1 - 1 / clusters), np.zeros_like(errors.variance)
        freedom = float(np.clip(clusters - 1, 1, support.freedom))
        return cls(
            variance, np.stack(sizes) * support.widening, freedom, 1 + none, none, none, none
        )

    @classmethod
    def of(
        cls, cells: Cells, quotient: Quotient, errors: Errors, is_share: Bools, clusters: float
    ) -> Self:
        """``errors`` are those of the quotient's ``error``."""
        both = (contrast_of(total, cells) for total in (quotient.error, quotient.denominator))
        return replace(
            cls.of_a_sum(errors, cells.sums.support, clusters),
            denominator=quotient.denominator.value,
            shared=cells.sums.covariance(*both)[0],
            blur=blur_of(cells, quotient.denominator),
            clean=clean_variance(cells, quotient.denominator),
            is_share=is_share,
        )

    @property
    def doubt(self) -> Floats:
        """The denominator's relative variance: 1 over the number of clean rows that it is worth."""
        return divided(self.blur + self.clean, self.denominator**2, np.inf)

    def margins(self, critical: float) -> Floats:
        """(2, statistics) how far below each estimate the truth may lie, and how far above."""
        size, student = self.denominator, as_student(critical, self.freedom) ** 2
        curvature = size**2 - student * self.blur + critical**2 * self.clean * self.is_share
        bounded = (curvature > 0) & (size > NO_MASS)
        curvature = np.where(bounded, curvature, 1)
        half = (critical**2 * self.sizes * size / 2 - SIDES * student * self.shared) / curvature
        margins = positive_root(half, student * self.variance / curvature)
        return np.where(bounded, margins.max(axis=0), np.inf)


def contrast_of(total: Total, cells: Cells) -> Contrast:
    """A cell's positives are its residual plus its centre times its mass."""
    of_positives, of_negatives = total.gradient[:, None]
    of_residual = of_positives - of_negatives
    return Contrast(of_residual, of_negatives + cells.centres * of_residual)
