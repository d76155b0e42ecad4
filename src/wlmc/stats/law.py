"""The law of each cell's residual: how large one label's part in it is, and how often it comes.

A variance from a sparse cell cannot say that. With no positive seen, it says there is no noise.
So a cell is modelled as a sum of independent *trials*, each of which has one of a few *outcomes*.
With n clean labels and the score f, a trial adds (1 − f) / n with the chance f, and otherwise
−f / n. Unequal weights and clusters make the trials fewer and larger, which keeps their mean.

The law gives the shape of a statistic's tails to `wlmc.stats.saddlepoint`, which takes the scale
from the estimated variance. It is our own construction.
"""

from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Self

import numpy as np

from wlmc.inputs.arrays import Floats
from wlmc.models.laws import Sides
from wlmc.stats.factors import (
    COUNTED,
    EXPECTED_CUBES,
    EXPECTED_SQUARES,
    INVERSE_INCLUSION,
    PREDICTED_GAP,
    WEIGHT,
)
from wlmc.stats.marginals import divided
from wlmc.stats.sums import Sums
from wlmc.stats.weighting import typical_weights

#: Any cell expects at least this many of either outcome, so a slip beside a score of 0 can happen.
#: A judgement. A test in test_rare_and_few.py holds that one slip accuses nobody, and three do.
LEAST_EXPECTED_OUTCOMES = 0.01
#: Centring keeps at least this share of a variance, which bands hide by having one score each.
#: A judgement: it only has to keep a label's size above 0.
LEAST_SHARE_AFTER_CENTRING = 1e-4
#: Each group is allowed this many gross errors of the outcome model, in each direction, beyond
#: those that the model expects. Together they are Jeffreys's prior of half a count.
UNFORESEEN_ERRORS = 0.25
#: The signs of the two sides, which broadcast against (groups, columns).
DOWN_AND_UP = np.array([-1, 1])[:, None, None]


@dataclass(frozen=True)
class Law:
    """The trials of each cell, if the scores are right or, in a second phase, the outcome model is.

    Attributes
    ----------
    counts : (outcomes, groups, columns) how many trials are expected to have each outcome.
    values : (outcomes, groups, columns) what each outcome adds to the residual.
    jumps : (2, groups, columns) how far one more unit could move a cell down, and up.
    shares : (groups, columns) of each group's rows. Where it has none, they are everyone's.
    fixed_counts : (outcomes,) everyone's counts, if they are the sizes of samples.
    """

    counts: Floats
    values: Floats
    jumps: Floats
    shares: Floats
    fixed_counts: Floats | None = None

    @classmethod
    def of(cls, sums: Sums) -> Self:
        """Two outcomes, which are the regime's lowest and highest residual at the cell's score.

        The higher has the chance −lowest / (highest − lowest), which makes the mean 0. Where a row
        has only two outcomes, that is its law. Where it has more, it is the most variable law. An
        outcome's value is then multiplied by the weight of a typical unit, and its count divided.
        """
        support, relative = sums.support, sums.coefficients.relative
        design_effect = sums.noise.design_effect[:, None]
        unit_weight = typical_weights(sums) * design_effect
        trials = sums.total((relative, WEIGHT))
        everyones_shares = sums.rows[0] / support.rows
        shares = divided(sums.rows, sums.by_group(sums.rows)[:, None], everyones_shares)
        if sums.labels.are_amounts:
            counts, values = of_amounts(sums, trials, unit_weight)
            return cls(counts, values, np.abs(values[-2:]), shares)
        (lowest, highest), _ = support.sampling.extreme_rows(sums.mean_score)
        span = highest - lowest

        # A jump is the distance from the mean residual that was seen to an extreme one.
        rise = (highest - divided(sums.residual, trials)).clip(0, span)
        jumps = np.stack([span - rise, rise]) * unit_weight * support.noise_inflation
        if support.has_second_phase:
            inverse_inclusion = sums.total((relative, WEIGHT, INVERSE_INCLUSION))
            everyones_mean = divided(inverse_inclusion[0], trials[0], 1.0)
            jumps *= divided(inverse_inclusion, trials, everyones_mean)
            counts, values = by_outcome_model(sums, jumps / design_effect, shares)
            return cls(counts / design_effect, values * design_effect, jumps, shares)

        least_chance = LEAST_EXPECTED_OUTCOMES / np.maximum(trials, 1)
        chance = divided(-lowest, span).clip(least_chance, 1 - least_chance)
        counts = trials * np.stack([1 - chance, chance]) / unit_weight
        values = span * np.stack([-chance, 1 - chance]) * unit_weight
        fixed_counts = sums.by_group(counts)[:, 0] if support.has_fixed_samples else None
        return cls(counts, values, jumps, shares, fixed_counts)

    def label_size(self, coefficients: Floats) -> Floats:
        """(groups, statistics) Σ|x|³ / Σx² over the expected trials' terms x, times `centring`.

        It is the size of the trials that make most of the variance of a statistic with these
        ``coefficients`` of the cells' residuals.
        """
        squares, cubes = self._squares_and_cubes(coefficients)
        return divided(cubes.sum(axis=0), squares.sum(axis=0)) * self.centring(coefficients)

    def skew(self, coefficients: Floats) -> Floats:
        """(groups, statistics) Σx³ / Σx² over the expected trials' terms x."""
        cubes = (self.counts * self.values**3).sum(axis=0)
        squares, _ = self._squares_and_cubes(coefficients)
        return divided((coefficients**3 @ cubes[..., None])[..., 0], squares.sum(axis=0))

    def labels(self, coefficients: Floats) -> Floats:
        """(groups, statistics) (Σx²)³ / (Σ|x|³)²: how many such trials a statistic expects."""
        squares, cubes = self._squares_and_cubes(coefficients)
        variance = squares.sum(axis=0)
        size = divided(cubes.sum(axis=0), variance)
        return divided(variance, size**2)

    def centring(self, coefficients: Floats) -> Floats | float:
        """What a label's size shrinks by if each outcome's total count n is fixed.

        One more label in a statistic is then one fewer elsewhere, so only its difference from the
        mean x̄ of its sample counts. That keeps the share 1 − n·x̄² / Σx² of an outcome's squares,
        and its cubes are taken to shrink by the 3/2 power of that share.
        """
        if self.fixed_counts is None:
            return 1.0
        counts = self.fixed_counts[:, None, None]
        means = self._moments(coefficients, 1) / counts
        squares, cubes = self._squares_and_cubes(coefficients)
        kept = (1 - divided(counts * means**2, squares)).clip(LEAST_SHARE_AFTER_CENTRING)
        centred = divided((cubes * kept**1.5).sum(axis=0), (squares * kept).sum(axis=0))
        uncentred = divided(cubes.sum(axis=0), squares.sum(axis=0))
        return divided(centred, uncentred, 1.0)

    def absolute_moment(self, power: int) -> Floats:
        """(groups, columns) Σ count · |value|ᵖ over the outcomes."""
        return np.asarray((self.counts * np.abs(self.values) ** power).sum(axis=0))

    def _squares_and_cubes(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """(outcomes, groups, statistics) Σx² and Σ|x|³."""
        sizes = np.abs(coefficients)
        return self._moments(sizes, 2), self._moments(sizes, 3)

    def _moments(self, coefficients: Floats, power: int) -> Floats:
        """(outcomes, groups, statistics) Σ count · (coefficient · |value|)ᵖ over the columns."""
        by_cell = self.counts * np.abs(self.values) ** power
        # Above a square, numpy's power is ten times slower than the products.
        powers = reduce(mul, [coefficients] * power)
        return np.asarray(powers @ by_cell[..., None])[..., 0]


def second_phase_moments(sums: Sums) -> tuple[Floats, Floats]:
    """Σ Ex² and Σ E|x|³ of the gold labels' terms x = b·R (Y − m) / ξ, if Y has the chance m.

    Each is (2, groups, columns), for the terms below 0 and those above it.
    """
    total = sums.coefficients.total
    squares = [sums.total((total**2, WEIGHT, WEIGHT, side)) for side in EXPECTED_SQUARES]
    cubes = [sums.total((total**3, WEIGHT, WEIGHT, WEIGHT, side)) for side in EXPECTED_CUBES]
    phase = sums.labels.model().second_phase()
    assert phase is not None
    labeled = phase.labeled & (sums.coefficients.relative > 0)
    shares = phase.law.shares_among(sums.by_group(sums.total((1.0 * labeled, COUNTED))))
    return shares.squares * squares, shares.squares * shares.sizes * cubes


def outcome_sides(sums: Sums) -> Sides:
    """(2, groups, columns) how a true outcome lies about each cell's score."""
    squares, sizes = sums.outcome_law.sides(sums.mean_score)
    shares = sums.outcome_law.shares_among(sums.by_group(sums.rows))
    return Sides(squares * shares.squares, sizes * shares.sizes)


def of_amounts(sums: Sums, trials: Floats, unit_weight: Floats) -> tuple[Floats, Floats]:
    """The counts and the values of an outcome for each side of the score, and of a gold label's m.

    Each has the size Σ|x|³ / Σx² and the count Σx² / size². Rows near their mean are left out.
    """
    squares, sizes = outcome_sides(sums)
    counts = trials * squares / sizes**2 / unit_weight
    values = DOWN_AND_UP * sizes * unit_weight / sums.support.rows
    if not sums.support.has_second_phase:
        return counts, values
    squares, cubes = second_phase_moments(sums)
    sizes = divided(cubes, squares)
    design_effect = sums.noise.design_effect[:, None]
    counts = np.concatenate([counts, divided(squares, sizes**2) / design_effect])
    return counts, np.concatenate([values, DOWN_AND_UP * sizes * design_effect])


def by_outcome_model(sums: Sums, jumps: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The counts and the values of four outcomes, in a second phase.

    A row's residual is b·R (Y − m) / ξ + b (m − f). The first part jumps down or up. Each side is
    one outcome, whose size Σ|x|³ / Σx² and count Σx² / size² give it the same squares and cubes.
    The second part is two outcomes, of ± its root mean square. All four are then shifted, so that
    the cell's mean is Σ b (m − f).
    """
    total = sums.coefficients.total
    unforeseen = np.where(sums.rows > 0, UNFORESEEN_ERRORS * shares, 0)
    squares, cubes = second_phase_moments(sums)
    squares = squares + unforeseen * jumps**2
    cubes = cubes + unforeseen * jumps**3
    size = divided(cubes, squares)
    down_count, up_count = divided(squares, size**2)

    gap_squares = sums.total((total**2, WEIGHT, WEIGHT, PREDICTED_GAP, PREDICTED_GAP))
    gap_size = np.sqrt(divided(gap_squares, sums.rows))
    counts = np.stack([down_count, up_count, sums.rows / 2, sums.rows / 2])
    values = np.stack([-size[0], size[1], -gap_size, gap_size])

    mean = sums.total((total, WEIGHT, PREDICTED_GAP))
    shift = divided(mean - (counts * values).sum(axis=0), counts.sum(axis=0))
    return counts, values + shift
