"""The AUC of a large group, with less work for each row. This is our own construction.

Placements serve only the variance. For that the rows are pooled in narrow *steps* of scores, once
for all the groups, and those of a step are taken to tie. The estimate stays exact.

A large rest needs no pass over its rows at all. Let tᵢ be a row's pairs in order with all other
rows. Its sum over some rows counts their own pairs twice, and once those with the others. So

    in_order(rest) = in_order(group) + (Σ_rest tᵢ − Σ_group tᵢ) / 2.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from wlmc.evaluation.ranking import Pairs, Ranked, Ranking, column_means
from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.groups import Membership
from wlmc.inputs.groups.membership import distinct_rows
from wlmc.stats.marginals import Cells, divided, indicators

# The next two are judgements. tests/evaluation checks their variance against that of single rows.

#: A step holds at most about one part in so many of each class's absolute mass, or else one score.
STEPS_PER_CLASS = 512
#: Steps serve a group only if none of several scores holds more than this share of a class in it.
WIDEST_STEP_SHARE = 1 / 64
#: Fewer rows than this are not pooled, since that would save no time.
LEAST_ROWS_TO_POOL = 10_000


@dataclass(frozen=True)
class Steps:
    """A `Ranking`'s rows in steps. An *entry* holds the rows of one step and one column.

    Attributes
    ----------
    entry : (rows,) each row's.
    step, column : (entries,) in rising order of step.
    example_entries : (columns,) the first entry of the step that reaches each column's example.
    has_one_score : (steps,) for those that have rows.
    terms : (rows,) tᵢ.
    """

    entry: Ints
    step: Ints
    column: Ints
    example_entries: Ints
    has_one_score: Bools
    terms: Floats

    @classmethod
    def of(cls, ranking: Ranking) -> Self:
        rows = ranking.rows
        sizes = np.abs(rows.negative), np.abs(rows.positive)
        shares = sum(size * divided(1.0, size.sum()) for size in sizes)
        # Ties share the middle of their mass, so a heavy score has a step to itself.
        step = (rows.mass_below(np.asarray(shares)) * STEPS_PER_CLASS).astype(np.int16)
        entry, row = distinct_rows([step, ranking.column], len(step))

        example_steps = np.append(step, step[-1] + 1)[ranking.example_rows]
        distinct = np.unique(step[row])
        first, last = step.searchsorted(distinct), step.searchsorted(distinct, "right") - 1
        positives_above, negatives_below = rows.placements()
        terms = rows.negative * (positives_above - rows.positive) + rows.positive * negatives_below
        return cls(
            entry=entry,
            step=step[row],
            column=ranking.column[row],
            example_entries=step[row].searchsorted(example_steps),
            has_one_score=first == last
            if rows.ranks is None
            else rows.ranks[first] == rows.ranks[last],
            terms=terms,
        )


@dataclass(frozen=True)
class SteppedGroups:
    """The sums of some groups by entry. ``members`` is of the ranked rows, with everyone first."""

    rows: Ranked
    steps: Steps
    members: Membership

    @cached_property
    def are_spread(self) -> Bools:
        """(groups,) whether the steps are narrow enough for each."""
        is_narrow = self._sizes <= WIDEST_STEP_SHARE * self._sizes.sum(axis=-1, keepdims=True)
        return np.asarray((is_narrow | self.steps.has_one_score).all(axis=(0, -1)))

    @cached_property
    def are_large(self) -> Bools:
        """(groups,) whether each has half of each class, so that a subtraction keeps its digits."""
        sizes = self._sizes.sum(axis=-1)
        return np.asarray((sizes >= sizes[:, :1] / 2).all(axis=0))

    def in_order_outside(self, rest: int, group: int, in_group: Pairs) -> float:
        """`Pairs.in_order` of a rest, from that of its group."""
        return float(in_group.in_order + (self._terms[rest] - self._terms[group]) / 2)

    def pairs(self, group: int, in_order: float) -> Pairs:
        """All else that goes with a group's count of the pairs ``in_order``."""
        filled = np.flatnonzero(self._moments[0, group])
        rows, negative, positive, nn, na, aa = self._moments[:, group, filled]
        entries = Ranked(negative, positive, ranks=self.steps.step[filled])
        column = self.steps.column[filled]
        placements = entries.placements()
        next_higher = filled.searchsorted(self.steps.example_entries)
        means = column_means(entries, placements, column, next_higher, repeats=rows)
        # A row's remainder is u nᵢ + v aᵢ.
        u, v = placements - means[:, column]
        return Pairs(
            in_order=in_order,
            every=entries.class_masses.prod() - na.sum(),
            class_masses=entries.class_masses,
            placements=means,
            squared_remainder=u**2 @ nn + 2 * u * v @ na + v**2 @ aa,
        )

    @cached_property
    def _terms(self) -> Floats:
        """(groups,) Σ tᵢ."""
        return self.members.totals(self.steps.terms)

    @cached_property
    def _moments(self) -> Floats:
        """(6, groups, entries) the sums of 1, n, a, n², na and a²."""
        cells = Cells(self.members, indicators(self.steps.entry, len(self.steps.step)))
        n, a = self.rows.negative, self.rows.positive
        products = [cells.sums(first * second) for first, second in ((n, n), (n, a), (a, a))]
        return np.array([cells.sums(), cells.sums(n), cells.sums(a), *products])

    @cached_property
    def _sizes(self) -> Floats:
        """(2, groups, steps) the absolute masses of the negatives and of the positives."""
        _, first_entries = np.unique(self.steps.step, return_index=True)
        return np.add.reduceat(np.abs(self._moments[1:3]), first_entries, axis=-1)
