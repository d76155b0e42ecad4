"""What rows that the sample missed could add to a statistic. This is our own construction.

A variance is estimated from the rows that were seen. If no heavy positive was, it says that there
is no noise, and only the design can say how much one would have weighed. So, for each cell:

1. Take the two *outcomes* of a row that would lower the cell's residual most, and raise it most.
2. Give each the weight of an unseen row, from `wlmc.stats.weighting`.
3. Find the term x that each would add to the statistic.

The size u of one unseen row is an average of the terms towards one side, in which the large ones
decide. With clean labels and no positive among n rows, 3.7 such rows give an upper limit of about
3.7 / n, as the exact binomial interval does.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wlmc.inputs.arrays import Bools, Floats
from wlmc.stats.contrasts import Contrast
from wlmc.stats.factors import PREDICTED_GAP, WEIGHT
from wlmc.stats.law import DOWN_AND_UP, outcome_sides, second_phase_moments
from wlmc.stats.marginals import divided
from wlmc.stats.sums import Sums
from wlmc.stats.weighting import sides_of, unseen_weights, weight_totals

#: The rows that a cell counts for if nobody has any in its column. Any tiny number would do: it
#: matters only where no other cell could move the statistic.
EMPTY_COLUMN_ROWS = 1e-9


class UnseenEffect(NamedTuple):
    """k unseen rows move a statistic by k·u / (1 + k·g), to the one side or the other.

    Each is (..., 2, groups, statistics), for down and up.

    Attributes
    ----------
    size : u, the effect of the first row.
    damping : g, which makes each further row count for less.
    """

    size: Floats
    damping: Floats

    def after(self, rows: float) -> Floats:
        """The move that so many rows make."""
        return rows * self.size / (1 + rows * self.damping)

    def heavier(self, factor: Floats) -> "UnseenEffect":
        """Each size times its ``factor``, up to its group's largest, of any statistic or side."""
        largest = self.size.max(axis=(-3, -1), keepdims=True)
        return UnseenEffect(np.minimum(self.size * factor, largest), self.damping)

    def either_way(self) -> "UnseenEffect":
        """For a statistic whose sign is unknown: each phase once more, with its sides swapped."""
        return UnseenEffect(
            size=np.concatenate([self.size, self.size[:, ::-1]]),
            damping=np.concatenate([self.damping, self.damping[:, ::-1]]),
        )


@dataclass(frozen=True)
class UnseenRows:
    """Two outcomes in each cell: that which would lower its residual most, and raise it most.

    Attributes
    ----------
    residual, mass : (2, groups, columns) what each would add, for each unit of relative weight.
    weight : (2, groups, columns) its relative weight.
    rows : (groups, columns) how many rows each cell counts for, in the average over cells.
    sample_shares : (2, groups, columns) if each outcome is a sample of a fixed size, the cell's
        share of the weight of that sample.
    has_rows_outside : (groups, 1) whether a row of such a sample could fall outside the group.
    available : (2, groups, columns) the most that all such rows could add, if that is known.
    """

    residual: Floats
    mass: Floats
    weight: Floats
    rows: Floats
    sample_shares: Floats | None = None
    has_rows_outside: Bools | bool = False
    available: Floats | None = None

    @classmethod
    def of_rows(cls, sums: Sums) -> Self:
        """The regime's most extreme rows. For amounts or a second phase, a true outcome's sides."""
        support, score = sums.support, sums.mean_score
        residual, mass = support.sampling.extreme_rows(score)
        if support.has_second_phase or sums.labels.are_amounts:
            mass = np.full_like(mass, 1 / support.rows)
            residual = mass * DOWN_AND_UP * outcome_sides(sums).sizes
        if support.has_own_masses:
            # The regime cannot say what such a row's mass is, so it gets the mean of its cell.
            weight = sums.total((sums.coefficients.relative, WEIGHT))
            everyones_mean = divided(sums.mass[0], weight[0])
            mass = mass + divided(sums.mass, weight, everyones_mean)

        # Each group might have had one more row, from anywhere among everyone's. Heavy rows are few
        # and stand for much, so with weights an empty cell counts for all that it expects.
        group_rows = sums.by_group(sums.rows)[:, None]
        further_rows: Floats | int = 1
        if support.has_weights:
            further_rows = 1 + np.where(sums.rows == 0, group_rows, 0)
        rows = sums.rows + further_rows * sums.rows[0] / support.rows + EMPTY_COLUMN_ROWS

        if not support.has_fixed_samples:
            return cls(residual, mass, unseen_weights(sums), rows)
        sample_weights = weight_totals(sums, sides_of(sums), power=1)
        everyones_weight = sums.by_group(sample_weights)[:, :1, None]
        return cls(
            residual,
            mass,
            unseen_weights(sums),
            rows,
            sample_shares=divided(sample_weights, everyones_weight),
            has_rows_outside=group_rows < support.rows,
        )

    @classmethod
    def of_gold_labels(cls, sums: Sums) -> Self:
        """Labels that would have disagreed with the outcome model.

        One has the size E|x|³ / Ex² on its side, where x = b·R (Y − m) / ξ. Together they can take
        away no more positives, or negatives, than the model predicts. Amounts have no such bound.
        """
        squares, cubes = second_phase_moments(sums)
        down, up = divided(cubes, squares)
        residual = np.stack([-down, up])
        positives = sums.predicted + sums.total((sums.coefficients.total, WEIGHT, PREDICTED_GAP))
        available = np.stack([positives, sums.mass - positives]).clip(0)
        return cls(
            residual=residual,
            mass=np.zeros_like(residual),
            weight=np.ones((2, 1, 1)),
            rows=sums.rows,
            available=None if sums.labels.are_amounts else available,
        )

    @classmethod
    def by_phase(cls, sums: Sums) -> list[Self]:
        """What each phase of the sampling could have missed."""
        second = [cls.of_gold_labels(sums)] if sums.support.has_second_phase else []
        return [cls.of_rows(sums), *second]

    def terms(self, contrast: Contrast) -> tuple[Floats, Floats]:
        """What a row with each outcome would add to each statistic.

        The first is (2, groups, statistics, columns), for a row in each of the group's cells. The
        second is (2, groups, statistics), for a row outside the group.
        """
        terms = contrast.residual * self.residual[:, :, None]
        if contrast.mass is not None:
            terms = terms + contrast.mass * self.mass[:, :, None]
        if self.sample_shares is None:
            return terms * self.weight[:, :, None], np.zeros(terms.shape[:-1])
        # One more row of a sample of a fixed size takes the place of an average one.
        mean = np.vecdot(terms, self.sample_shares[:, :, None])
        mean_weight = (self.weight[:, :1] * self.sample_shares[:, :1]).sum(axis=-1, keepdims=True)
        outside = np.where(self.has_rows_outside, -mean * mean_weight, 0)
        return (terms - mean[..., None]) * self.weight[:, :, None], outside

    def effect(self, error: Contrast, relative_denominator: Contrast | None = None) -> UnseenEffect:
        """u = Σ n|x|³ / Σ n·x², over the terms x towards each side, where a cell has n `rows`.

        The damping g has two parts. In a ratio, the same rows add to the denominator: g gets the
        same average of their terms in D / D̂. If all such rows can add at most M, g gets u / M.
        A row outside the group takes their place, undamped, if its term is larger.
        """
        terms, outside = self.terms(error)
        # The axes are (sides, outcomes, groups, statistics, columns).
        towards_side = np.stack([-terms, terms]).clip(0)
        squares = towards_side * towards_side * self.rows[:, None]
        total_squares = squares.sum(axis=(1, -1))

        def average(values: Floats) -> Floats:
            return divided(np.vecdot(squares, values).sum(axis=1), total_squares)

        size = average(towards_side)
        damping = 0 * total_squares
        if relative_denominator is not None:
            denominator_terms, _ = self.terms(relative_denominator)
            damping += average(denominator_terms).clip(0)
        if self.available is not None:
            by_cell = np.abs(error.residual) * self.available[:, :, None]
            most_added = np.vecdot(towards_side > 0, by_cell).sum(axis=1)
            damping += divided(size, most_added)

        size_outside = np.stack([-outside, outside]).max(axis=1)
        return UnseenEffect(
            size=np.maximum(size, size_outside),
            damping=np.where(size >= size_outside, damping, 0),
        )
