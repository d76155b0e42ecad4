"""The pass over the rows: they are pooled in columns, within which every metric treats them alike.

One score's columns are narrow bands. Two scores share one set of columns, so that the variance of
a difference allows for all that they have in common. Estimates do not depend on the columns, but a
variance takes each metric's gradient to be constant within one.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wlmc.evaluation.ranking import Ranking
from wlmc.evaluation.steps import LEAST_ROWS_TO_POOL, Steps
from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.groups import Membership
from wlmc.inputs.groups.membership import distinct_rows
from wlmc.labels import Batch, Supervision, Weights
from wlmc.stats import SufficientStatistics
from wlmc.stats.bands import Columns, Gap, band_of
from wlmc.stats.marginals import divided, indicators
from wlmc.stats.witnesses import Bins

# The next three are judgements: more columns give a finer variance, and cost time in every group.
# tests/evaluation checks the widths that they give against DeLong's and the paired t interval's.

#: The bands into which one score's quantiles cut it.
SINGLE_SCORE_BANDS = 64
#: The bands of two scores' mean. They are fewer, since each is cut again by the scores' difference.
PAIRED_BANDS = 16
#: The difference of two logits is cut at 0, and at these multiples of its mean size on either side.
LOGIT_SHIFT_CUTS = np.array([0.25, 0.5, 1, 2])
#: Curves have a point at each multiple of 0.05, which readers look up, beside every second band's.
ROUND_THRESHOLDS = np.arange(1, 20) / 20


class Decisions(NamedTuple):
    """Each row's score, and whether it is flagged.

    Every score above ``threshold`` is flagged. For top labels that threshold is one half.
    """

    scores: Floats
    flagged: Bools
    threshold: float = 0.5


@dataclass(frozen=True)
class WeightedLabels:
    """What all scores share: the labels, with each row's weights aᵢ and bᵢ."""

    labels: Supervision
    weights: Weights

    @classmethod
    def of(cls, labels: Supervision) -> Self:
        return cls(labels, labels.weights())

    @cached_property
    def has_weight(self) -> Bools:
        return np.asarray((self.weights.positive != 0) | (self.weights.total != 0))

    def band_edges(self, scores: Floats, bands: int) -> Floats:
        """The scores' quantiles at sin²(πk / 2K), for K bands and k from 1 to K − 1.

        They lie closer together at the ends, which is where a rare class lies.
        """
        rising = np.sort(scores[self.has_weight])
        levels = np.sin(np.pi / 2 * np.arange(1, bands) / bands) ** 2
        return np.asarray(rising[(levels * len(rising)).astype(int)])


@dataclass(frozen=True)
class Pooled:
    """The sums of every group, by one score or by two.

    The last two columns are empty. They stand for decisions that no row of the sample had, so that
    the limits can allow for such a row.

    Attributes
    ----------
    decisions : for each score.
    column : (rows,) the column that each row lies in.
    examples : (scores, columns) the scores of one row in each column.
    flagged : (scores, columns) 1 where a score flags the column's rows.
    statistics : of the rows' one score, or of the mean of their two.
    thresholds : those of the curves. No column straddles one.
    """

    labeled: WeightedLabels
    decisions: tuple[Decisions, ...]
    column: Ints
    examples: Floats
    flagged: Floats
    statistics: SufficientStatistics
    thresholds: Floats

    @classmethod
    def alone(
        cls,
        labeled: WeightedLabels,
        members: Membership,
        decisions: Decisions,
        threshold: float | None,
    ) -> Self:
        """Pool one score by its quantiles and the curves' thresholds."""
        edges = labeled.band_edges(decisions.scores, SINGLE_SCORE_BANDS)
        thresholds = np.unique([*edges[1::2], *ROUND_THRESHOLDS, threshold or 0])
        thresholds = thresholds[(thresholds > 0) & (thresholds < 1)]
        band = band_of(decisions.scores, np.union1d(edges, thresholds))
        # One empty column is not flagged, and the other is.
        empty_columns = np.array([[0, 1]])
        return cls._by_codes(labeled, members, (decisions,), [band], empty_columns, thresholds)

    @classmethod
    def paired(
        cls,
        labeled: WeightedLabels,
        members: Membership,
        first: Decisions,
        second: Decisions,
        bins: Bins,
    ) -> Self:
        """Pool two scores by their mean, by their difference, and by each one's bin of the ECE."""
        mean = (first.scores + second.scores) / 2
        # This is the difference of the logits to first order, and is finite at scores of 0 and 1.
        shift = divided(
            second.scores - first.scores, labeled.labels.outcome_law.mean_per_link(mean)
        )
        cuts = LOGIT_SHIFT_CUTS * np.abs(shift).mean(where=labeled.has_weight)
        codes = [
            band_of(mean, np.unique(labeled.band_edges(mean, PAIRED_BANDS))),
            band_of(shift, np.unique([*-cuts, 0, *cuts])),
            bins.at(first.scores).index[0],
            bins.at(second.scores).index[0],
        ]
        # Each empty column is flagged by one score alone.
        empty_columns = np.eye(2)
        return cls._by_codes(labeled, members, (first, second), codes, empty_columns, np.zeros(0))

    @classmethod
    def _by_codes(
        cls,
        labeled: WeightedLabels,
        members: Membership,
        decisions: tuple[Decisions, ...],
        codes: list[Ints],
        empty_columns: Floats,
        thresholds: Floats,
    ) -> Self:
        """Give one column to the rows that have the same codes and the same decisions.

        ``empty_columns`` is (scores, 2) of 0 and 1: those two columns' scores, and their decisions.
        """
        scores = [each.scores for each in decisions]
        flags = [each.flagged.view(np.uint8) for each in decisions]
        column, example_rows = distinct_rows([*codes, *flags], len(labeled.has_weight))
        examples = np.hstack([[score[example_rows] for score in scores], empty_columns])
        flagged = np.hstack([[flag[example_rows] for flag in flags], empty_columns]).astype(float)
        mean = sum(scores[1:], start=scores[0]) / len(scores)
        basis = indicators(column, examples.shape[1])
        statistics = SufficientStatistics.of(Batch(mean, labeled.labels, members), basis)
        return cls(labeled, decisions, column, examples, flagged, statistics, thresholds)

    @property
    def n_columns(self) -> int:
        return self.examples.shape[1]

    @cached_property
    def columns(self) -> Columns:
        """The columns as `Sums` takes them, with the gaps around each score's threshold."""
        gaps = [gap for decisions in self.decisions for gap in self._threshold_gaps(decisions)]
        return replace(Columns.plain(self.n_columns), gaps=tuple(gaps))

    def _threshold_gaps(self, decisions: Decisions) -> list[Gap]:
        """The gap from the highest score that is not flagged to the lowest that is, from each side.

        A few heavy rows leave a wide gap, and may all lie on one side of the threshold by chance.
        Each `Gap` says what share of a row from across it could have fallen on this side.
        """
        has_weight = self.labeled.has_weight
        rows_below = np.flatnonzero(has_weight & ~decisions.flagged)
        rows_above = np.flatnonzero(has_weight & decisions.flagged)
        if not len(rows_below) or not len(rows_above):
            return []
        unflagged = decisions.scores[rows_below]
        flagged = decisions.scores[rows_above]
        width = flagged.min() - unflagged.max()
        if width <= 0:
            return []
        width_below = float(np.clip(decisions.threshold - unflagged.max(), 0, width))
        width_above = width - width_below

        def spacing(scores: Floats) -> float:
            # A gap that happens to be narrow holds less of a row than one of the usual width.
            return float(max(width, np.ptp(scores) / len(scores)))

        lower = int(self.column[rows_below[unflagged.argmax()]])
        upper = int(self.column[rows_above[flagged.argmin()]])
        return [
            Gap(lower, upper, width_below / spacing(flagged)),
            Gap(upper, lower, width_above / spacing(unflagged)),
        ]

    @cached_property
    def rankings(self) -> list[Ranking]:
        """The rows in order of each score, for the AUC."""
        labeled = self.labeled
        return [
            Ranking.of(decisions.scores, labeled.weights, labeled.has_weight, self.column, examples)
            for decisions, examples in zip(self.decisions, self.examples, strict=True)
        ]

    @cached_property
    def steps(self) -> Steps | None:
        """One score's ranked rows in narrow steps, if they are many."""
        [ranking] = self.rankings
        return Steps.of(ranking) if len(ranking.order) >= LEAST_ROWS_TO_POOL else None

    @cached_property
    def is_absent(self) -> bool:
        """Whether the class never occurs: no row is flagged, and under half a row is positive."""
        weights = self.labeled.weights
        # The unit is the lightest row, since one light row of the class is enough.
        lightest = np.abs(weights.total[weights.total != 0]).min()
        is_flagged = any(each.flagged.any() for each in self.decisions)
        return bool(np.abs(weights.positive).sum() < lightest / 2 and not is_flagged)
