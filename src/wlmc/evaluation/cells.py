"""The pooled sums of a few groups at a time, as the metrics' formulas take them.

A cell holds the rows of one group that lie in one of the columns of `pooling`.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wlmc.evaluation.aucs import GroupAucs
from wlmc.evaluation.chunking import GroupChunk
from wlmc.evaluation.pooling import Pooled
from wlmc.evaluation.totals import Confusion, Scored
from wlmc.inputs.arrays import Floats
from wlmc.inputs.groups import Membership
from wlmc.stats import Sums, marginals
from wlmc.stats.limits import Intervals
from wlmc.stats.marginals import divided, indicators


class HalfDifferences(NamedTuple):
    """Sums of h = (f₂ − f₁) / 2, which recover either of two scores from their mean f̄.

    Attributes
    ----------
    typical : (groups, columns) each cell's root mean square of h, with its sign. Unlike the mean,
        this keeps the variance of a term that is proportional to h.
    times_residual : (groups,) Σ hᵢ (aᵢ − bᵢ f̄ᵢ).
    squared : (groups,) Σ bᵢ hᵢ².
    """

    typical: Floats
    times_residual: Floats
    squared: Floats


@dataclass(frozen=True)
class PooledCells:
    """The cells of one `GroupChunk`. ``all_members`` places each row among all the groups.

    An argument called ``score`` is a position: 0, or 1 for the second of two scores.
    """

    pooled: Pooled
    chunk: GroupChunk
    all_members: Membership
    sums: Sums

    @classmethod
    def of(cls, pooled: Pooled, members: Membership, chunk: GroupChunk) -> Self:
        membership = chunk.membership(pooled.statistics.membership)
        statistics = replace(pooled.statistics, membership=membership)
        return cls(pooled, chunk, members, Sums(statistics, pooled.columns))

    @cached_property
    def members(self) -> Membership:
        """It places each row in the groups of the ``sums``."""
        return self.chunk.membership(self.all_members)

    @cached_property
    def intervals(self) -> Intervals:
        return Intervals(self.sums)

    def confusion(self, score: int, threshold: float | None) -> Confusion:
        """The confusion matrix of a score's own decisions. Top labels have no threshold."""
        thresholds = np.array([threshold], dtype=float)
        return Confusion.of(self.scored(score), thresholds, self.pooled.flagged[score, None])

    def confusion_at_thresholds(self) -> Confusion:
        """The confusion matrices for the curves, where a score that reaches one is flagged."""
        thresholds = self.pooled.thresholds
        flagged = self.pooled.examples[0] >= thresholds[:, None]
        return Confusion.of(self.scored(0), thresholds, flagged.astype(float))

    def scored(self, score: int) -> Scored:
        """The cells' negatives and positives, with one score's values and squared error."""
        sums = self.sums
        scores = sums.mean_score
        squared_error = sums.by_group(sums.squared_error)
        if len(self.pooled.decisions) == 2:
            # With f = f̄ ± h, (y − f)² is (y − f̄)² ∓ 2h (y − f̄) + h².
            sign = 1 if score == 1 else -1
            half = self.half_differences
            scores = scores + sign * half.typical
            squared_error = squared_error - 2 * sign * half.times_residual + half.squared
        return Scored(
            negatives=sums.mass - sums.positives,
            positives=sums.positives,
            scores=scores,
            squared_error=squared_error[:, None],
            pairs_in_order=lambda: self.aucs.by_score[score],
        )

    def totals(self, by_row: Floats) -> Floats:
        """(groups, columns) each cell's sum of one value for each row."""
        return self._row_cells.sums(by_row)

    @cached_property
    def aucs(self) -> GroupAucs:
        """It takes a pass over each group's rows, and so is made only if a metric asks."""
        rankings = self.pooled.rankings
        if len(rankings) == 2:
            return GroupAucs.paired(rankings, self.members)
        rests = dict(zip(self.chunk.rests, self.chunk.with_a_rest, strict=True))
        return GroupAucs.alone(rankings[0], self.pooled.steps, self.members, rests)

    @cached_property
    def _row_cells(self) -> marginals.Cells:
        return marginals.Cells(self.members, indicators(self.pooled.column, self.pooled.n_columns))

    @cached_property
    def half_differences(self) -> HalfDifferences:
        labeled = self.pooled.labeled
        first, second = self.pooled.decisions
        half = (second.scores - first.scores) / 2
        mean = (first.scores + second.scores) / 2

        rows = self.sums.rows
        squares = self.totals(half**2 * labeled.has_weight)
        # An empty cell takes everyone's mean square in its column.
        mean_square = divided(squares, rows, divided(squares[0], rows[0]))
        sign = np.where(self.pooled.examples[1] < self.pooled.examples[0], -1, 1)
        return HalfDifferences(
            typical=sign * np.sqrt(mean_square),
            times_residual=self.members.totals(half * labeled.weights.residual(mean)),
            squared=self.members.totals(half**2 * labeled.weights.total),
        )
