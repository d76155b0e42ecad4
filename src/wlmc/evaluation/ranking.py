"""The pairs of a positive and a negative that the AUC counts. Pooled sums cannot count those.

With aᵢ a row's positive weight and nᵢ = bᵢ − aᵢ its negative weight,

    AUC = Σ aᵢ nⱼ ψ(fᵢ, fⱼ) / Σ aᵢ nⱼ, over the pairs i ≠ j,

where ψ is 1 if fᵢ > fⱼ, ½ if they tie, and otherwise 0. The numerator's derivatives in a row's two
weights are its placement values, as in DeLong's variance. A column's mean placements serve as the
gradient in the pooled sums. What a row differs from those means is added to the variance apart.

References
----------
DeLong, DeLong and Clarke-Pearson (1988), Comparing the areas under two or more correlated receiver
operating characteristic curves: a nonparametric approach, Biometrics 44(3).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.design import totals_by
from wlmc.inputs.groups import Membership
from wlmc.labels import Weights
from wlmc.stats.marginals import divided


class Pairs(NamedTuple):
    """The pairs of a positive and a negative in one group.

    Attributes
    ----------
    in_order, every : the AUC's numerator and its denominator.
    class_masses : (2,) Σ nᵢ and Σ aᵢ.
    placements : (2, columns) the mean of what a unit of weight would add to ``in_order``, as a
        negative and as a positive. A column with no row has those of its example's score.
    squared_remainder : Σ rᵢ², where rᵢ is a row's term in the numerator less what its column's
        means give it.
    """

    in_order: float
    every: float
    class_masses: Floats
    placements: Floats
    squared_remainder: float


@dataclass(frozen=True)
class Ranked:
    """The weights nᵢ and aᵢ of some rows, in rising order of one score.

    ``ranks`` rise with the scores, and are equal where those tie. They are None if no scores do.
    """

    negative: Floats
    positive: Floats
    ranks: Ints | None = None

    def __getitem__(self, chosen: Ints) -> Self:
        ranks = None if self.ranks is None else self.ranks.take(chosen)
        return type(self)(self.negative.take(chosen), self.positive.take(chosen), ranks)

    @cached_property
    def class_masses(self) -> Floats:
        return np.array([self.negative.sum(), self.positive.sum()])

    def in_order(self, negatives_below: Floats | None = None) -> float:
        """The AUC's numerator. Give the second of the `placements` if that is at hand."""
        if negatives_below is None:
            negatives_below = self.mass_below(self.negative)
        return float(self.positive @ negatives_below) - self.with_itself / 2

    @cached_property
    def with_itself(self) -> float:
        """Σ aᵢ nᵢ: the rows' pairs with themselves, which are ties.

        A weak label makes its row partly positive and partly negative. Those two weights are not
        independent, so that pair would bias the estimate.
        """
        return float(self.negative @ self.positive)

    def placements(self) -> list[Floats]:
        """For each row, the positives' mass above it, and the negatives' mass below it."""
        positives_above = self.class_masses[1] - self.mass_below(self.positive)
        return [positives_above, self.mass_below(self.negative)]

    def mass_below(self, masses: Floats) -> Floats:
        """The sum of these below each row, with half of those that tie with it."""
        if self.ranks is None:
            return masses.cumsum() - masses / 2
        rank = dense_ranks(self.ranks)
        by_rank = totals_by(rank, masses)
        return (by_rank.cumsum() - by_rank / 2).take(rank)


@dataclass(frozen=True)
class Ranking:
    """All the rows that have any weight, in rising order of one score.

    Attributes
    ----------
    order : their positions in the table.
    column : the column that each lies in.
    example_rows : (columns,) the first of them that reaches the score of each column's example.
    """

    order: Ints
    rows: Ranked
    column: Ints
    example_rows: Ints

    @classmethod
    def of(
        cls, scores: Floats, weights: Weights, has_weight: Bools, column: Ints, examples: Floats
    ) -> Self:
        order = np.argsort(scores)
        order = order[has_weight[order]]
        scores, weights = scores[order], weights[order]
        has_ties = (scores[1:] == scores[:-1]).any()
        rows = Ranked(weights.negative, weights.positive, dense_ranks(scores) if has_ties else None)
        return cls(order, rows, column[order], scores.searchsorted(examples))

    def reordered(self, members: Membership) -> Membership:
        """The groups of the ranked rows, from those of the table's."""
        return members.for_entries(members.pattern[self.order])

    def pairs_among(self, chosen: Ints) -> tuple[Pairs, Floats]:
        """The pairs of the rows at these rising positions, and each row's remainder rᵢ."""
        rows = self.rows[chosen]
        column = self.column.take(chosen)
        placements = rows.placements()
        means = column_means(rows, placements, column, chosen.searchsorted(self.example_rows))
        remainder = (placements[0] - means[0].take(column)) * rows.negative
        remainder += (placements[1] - means[1].take(column)) * rows.positive
        pairs = Pairs(
            in_order=rows.in_order(placements[1]),
            every=rows.class_masses.prod() - rows.with_itself,
            class_masses=rows.class_masses,
            placements=means,
            squared_remainder=float(remainder @ remainder),
        )
        return pairs, remainder


def column_means(
    rows: Ranked,
    placements: list[Floats],
    column: Ints,
    next_higher: Ints,
    repeats: Floats | None = None,
) -> Floats:
    """`Pairs.placements`. Each of the ``rows`` may stand for so many ``repeats``.

    A row in an empty column would have been placed as the row at its ``next_higher`` is.
    """
    negatives, positives = rows.class_masses
    if_empty = np.where(next_higher == 0, [[positives], [0.0]], [[0.0], [negatives]])
    is_between = (next_higher > 0) & (next_higher < len(column))
    if_empty[:, is_between] = [each[next_higher[is_between]] for each in placements]

    repeated = placements if repeats is None else [each * repeats for each in placements]
    totals = np.array([totals_by(column, each, len(next_higher)) for each in repeated])
    counts = np.bincount(column, repeats, len(next_higher)).astype(float)
    return divided(totals, counts, if_empty)


def dense_ranks(rising: Floats | Ints) -> Ints:
    """For each of some rising values, how many distinct ones lie below it."""
    ranks = np.zeros(len(rising), dtype=np.intp)
    np.cumsum(rising[1:] > rising[:-1], out=ranks[1:])
    return ranks
