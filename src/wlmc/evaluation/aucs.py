"""The AUC of one score or two in each group of a chunk, with its gradient in the pooled sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.evaluation.ranking import Pairs, Ranking
from wlmc.evaluation.steps import SteppedGroups, Steps
from wlmc.evaluation.totals import Quotient, Total
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.groups import Membership
from wlmc.stats.marginals import per_mass

#: Two scores have the positions 0 and 1, and their difference has this one.
DIFFERENCE = 2


@dataclass(frozen=True)
class GroupAucs:
    """The first group is left at 0. It is everyone, whose metrics no chunk reads there.

    Attributes
    ----------
    by_score : each score's AUC.
    squared_remainders : (groups, 3) Σ remainder², which is the part of the numerator's variance
        that pooling hides: of the first score, of the second, and of their `DIFFERENCE`.
    """

    by_score: list[Quotient]
    squared_remainders: Floats

    @classmethod
    def alone(
        cls, ranking: Ranking, steps: Steps | None, members: Membership, rests: dict[int, int]
    ) -> Self:
        """``rests`` gives the group that each rest lies outside of, which comes before it."""
        members = ranking.reordered(members)
        stepped = steps and SteppedGroups(ranking.rows, steps, members)
        found: dict[int, Pairs] = {}

        def rows_of(group: int) -> Ints:
            return np.flatnonzero(members.rows_of(group))

        for group in range(1, members.n_groups):
            if not stepped or not stepped.are_spread[group]:
                found[group], _ = ranking.pairs_among(rows_of(group))
                continue
            if group in rests and stepped.are_large[group]:
                in_order = stepped.in_order_outside(group, rests[group], found[rests[group]])
            else:
                in_order = ranking.rows[rows_of(group)].in_order()
            found[group] = stepped.pairs(group, in_order)
        return cls._of([list(found.values())], [0.0] * len(found))

    @classmethod
    def paired(cls, rankings: Sequence[Ranking], members: Membership) -> Self:
        """The remainders of the difference are taken row by row."""
        ranked_members = [ranking.reordered(members) for ranking in rankings]
        by_score: list[list[Pairs]] = [[], []]
        of_differences = []
        by_row = np.empty(len(members.pattern))
        for group in range(1, members.n_groups):
            rows, remainders = [], []
            for ranking, ranked, found in zip(rankings, ranked_members, by_score, strict=True):
                chosen = np.flatnonzero(ranked.rows_of(group))
                pairs, remainder = ranking.pairs_among(chosen)
                found.append(pairs)
                rows.append(ranking.order.take(chosen))
                remainders.append(remainder)
            by_row[rows[0]] = remainders[0]
            difference = remainders[1] - by_row[rows[1]]
            of_differences.append(float(difference @ difference))
        return cls._of(by_score, of_differences)

    @classmethod
    def _of(cls, by_score: list[list[Pairs]], of_differences: list[float]) -> Self:
        squared_remainders = np.zeros((1 + len(of_differences), DIFFERENCE + 1))
        squared_remainders[1:, DIFFERENCE] = of_differences
        for score, found in enumerate(by_score):
            squared_remainders[1:, score] = [pairs.squared_remainder for pairs in found]
        # Pairs go as a mass squared, so a tiny group's would pass for no mass at all. Dividing
        # by its mass changes neither the quotient nor its variance.
        masses = np.array([1.0, *(pairs.class_masses.sum() for pairs in by_score[0])])
        scale = np.nan_to_num(per_mass(1.0, masses), nan=1.0)[:, None]
        quotients = [as_quotient(found, scale) for found in by_score]
        return cls(quotients, squared_remainders * scale**2)


def as_quotient(found: list[Pairs], scale: Floats) -> Quotient:
    """The AUC of a first group that is left at 0, and of the groups that have these pairs."""
    shape = 1 + len(found), 1
    gradient_shape = 2, *shape, found[0].placements.shape[1]
    numerator = Total(np.zeros(shape), np.zeros(gradient_shape))
    denominator = Total(np.zeros(shape), np.zeros(gradient_shape))
    for group, pairs in enumerate(found, start=1):
        numerator.value[group] = pairs.in_order
        numerator.gradient[:, group, 0] = pairs.placements
        denominator.value[group] = pairs.every
        # A negative pairs with all the positives, and a positive with all the negatives.
        denominator.gradient[:, group, 0] = pairs.class_masses[::-1, None]
    return (numerator * scale) / (denominator * scale)
