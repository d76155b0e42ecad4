"""Two sides, in cells whose rows every metric treats nearly alike, through the accumulator.

The sides are a group and the rest, or one group by two scores. They share one set of sums, so the
variance of their difference allows for all that they have in common.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import logit

from wlmc.arrays import Bools, Floats, Ints
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Confusion, Quotient, Scored, Total
from wlmc.groups import Grouped, Membership
from wlmc.groups.membership import distinct_rows
from wlmc.labels import Batch, Parameters, Supervision, Weights
from wlmc.stats import Columns, SufficientStatistics, Sums
from wlmc.stats.covariance import ClusterCovariance
from wlmc.stats.law import typical_weights
from wlmc.stats.marginals import divided, indicators
from wlmc.stats.terms import effective_units

#: A side's scores are cut into this many bands. They matter only to the variances of the metrics
#: that have no threshold, of which they hide under a thousandth.
BANDS = 64
#: For two scores: bands of the first, and within each, bands of how the second differs from it.
PAIRED_BANDS, SHIFT_BANDS = 20, 16
#: And these edges, since the quantiles of a rare class's scores are nearly all small.
PAIRED_EDGES = np.array([0.05, 0.2, 0.5, 0.8])
#: Logits of scores nearer than this to 0 or 1 are taken as equal.
SURE = 1e-12


def quantile_ranks(bands: int) -> Floats:
    """Closer together at the ends, which is where a rare class lies."""
    return np.sin(np.pi / 2 * np.arange(1, bands) / bands) ** 2


def quantiles(rising: Floats, bands: int) -> Floats:
    return rising[(quantile_ranks(bands) * len(rising)).astype(int)] if len(rising) else rising


@dataclass(frozen=True)
class Side:
    """All the rows' scores and decisions, and the positions of some in rising order of score."""

    scores: Floats
    flagged: Bools
    rows: Ints

    def among(self, inside: Bools) -> Self:
        return replace(self, rows=self.rows[inside[self.rows]])

    @cached_property
    def rising(self) -> Floats:
        return self.scores[self.rows]

    def bands(self, edges: Floats) -> Ints:
        """For all the rows, with the flagged ones apart. Those of other sides are in band 0."""
        bands = np.zeros(len(self.scores), dtype=int)
        of_score = np.searchsorted(np.unique(edges), self.rising, side="right")
        bands[self.rows] = 1 + of_score + (1 + len(edges)) * self.flagged[self.rows]
        return bands


@dataclass(frozen=True)
class Labeled:
    """What all the groups share: the labels, with each row's weights."""

    labels: Supervision
    weights: Weights
    everyone: Membership

    @classmethod
    def of(cls, labels: Supervision) -> Self:
        return cls(labels, labels.weights(), Grouped.of_everyone(len(labels)).membership)

    @cached_property
    def parameters(self) -> Parameters:
        return self.labels.parameters(self.labels.weighted_model(), self.weights)

    def side(self, scores: Floats, flagged: Bools) -> Side:
        """Of every row that has any weight."""
        counts = (self.weights.positive != 0) | (self.weights.total != 0)
        return Side(scores, flagged, np.argsort(scores)).among(counts)


@dataclass(frozen=True)
class Cells:
    """The sums of two sides.

    Attributes
    ----------
    cell : (rows,) each row's.
    scores : (2, cells) the least score that each side has in each cell, or NaN if it has none.
        The last cells are empty, and stand for rows that the sample might have missed.
    flagged : (2, cells) 1 where a side flags the cell's rows.
    centres : (cells,) the score from which the residuals in ``sums`` are taken.
    """

    labeled: Labeled
    sides: tuple[Side, Side]
    cell: Ints
    scores: Floats
    flagged: Floats
    centres: Floats
    sums: Sums

    @classmethod
    def apart(cls, labeled: Labeled, rest: Side, group: Side, thresholds: Floats) -> Self:
        """For the rows outside a group, and those in it."""
        codes = [
            side.bands(np.append(quantiles(side.rising, BANDS), thresholds))
            for side in (rest, group)
        ]
        missed = np.array([[0, 1, np.nan, np.nan], [np.nan, np.nan, 0, 1]])
        return cls.of(labeled, (rest, group), codes, missed)

    @classmethod
    def paired(cls, labeled: Labeled, first: Side, second: Side) -> Self:
        """For the same rows by two scores."""
        bands = first.bands(np.append(quantiles(first.rising, PAIRED_BANDS), PAIRED_EDGES))
        shift = np.subtract(*(logit(side.scores.clip(SURE, 1 - SURE)) for side in (second, first)))
        shifts = np.zeros_like(bands)
        in_order = first.rows[np.argsort(bands[first.rows], kind="stable")]
        for rows in np.split(in_order, 1 + np.flatnonzero(np.diff(bands[in_order]))):
            edges = quantiles(np.sort(shift[rows]), SHIFT_BANDS)
            shifts[rows] = np.searchsorted(edges, shift[rows], side="right")
        codes = [bands, shifts, second.bands(np.zeros(0))]
        return cls.of(labeled, (first, second), codes, np.array([[0, 1], [1, 0]]))

    @classmethod
    def of(
        cls, labeled: Labeled, sides: tuple[Side, Side], codes: list[Ints], missed: Floats
    ) -> Self:
        """Rows with the same codes share a cell. ``missed`` are the scores of the empty cells."""
        cell, examples = distinct_rows(codes, len(codes[0]))
        scores = np.hstack([np.full((2, len(examples)), np.nan), missed])
        for least, side in zip(scores, sides, strict=True):
            np.fmin.at(least, cell[side.rows], side.rising)
        flagged = np.hstack([[side.flagged[examples] for side in sides], missed == 1]) * 1.0
        centres = np.nan_to_num(np.fmin(*scores))
        batch = Batch(centres[cell], labeled.labels, labeled.everyone)
        statistics = SufficientStatistics.of(batch, indicators(cell, len(centres)))
        sums = Sums(statistics, Columns.plain(len(centres)))
        return cls(labeled, sides, cell, scores, flagged, centres, sums)

    def decided(self, side: int, threshold: float | None) -> Confusion:
        """By a side's own decisions. They have no threshold if they are top labels."""
        at = np.array([threshold], dtype=float)
        return Confusion.of(self._scored(side), at, self.flagged[side, None])

    def confusion(self, side: int, thresholds: Floats) -> Confusion:
        """If a score that reaches the threshold were flagged. No cell may straddle one."""
        flagged = self.scores[side] >= thresholds[:, None]
        return Confusion.of(self._scored(side), thresholds, flagged * 1.0)

    def _scored(self, side: int) -> Scored:
        positives, mass = self.sums.positives[0], self.sums.mass[0]
        return Scored(self.scores[side], positives, mass - positives)

    def of_rows(self, side: int, metrics: list[Metric]) -> list[Quotient]:
        """Metrics that have no threshold. Their values are exact, and their gradients pooled."""
        rows, size = self.sides[side].rows, len(self.centres)
        weights, cell = self.labeled.weights[rows], self.cell[rows]
        scored = Scored(self.sides[side].rising, weights.positive, weights.negative)
        counts = np.bincount(cell, minlength=size).astype(float)

        def pooled(total: Total) -> Total:
            sums = [[np.bincount(cell, by_row, size) for by_row in of] for of in total.gradient]
            return Total(total.value, divided(np.array(sums), counts))

        found = (metric.formula(scored) for metric in metrics)
        return [pooled(each.numerator) / pooled(each.denominator) for each in found]

    @cached_property
    def design_effect(self) -> float:
        """That of the clusters within a cell, and at least 1.

        Rows on neither side do not count. They fill one large cell, which would swamp the others.
        """
        noise, is_used = self.sums.noise, ~np.isnan(self.scores).all(axis=0)
        if not isinstance(noise, ClusterCovariance):
            return 1.0
        of_clusters = noise.residual.power(2).sum(axis=0) @ is_used
        return float(divided(of_clusters, noise.residual_squares[0] @ is_used).clip(1))

    @cached_property
    def sizes(self) -> Floats:
        """(2, cells) how many rows an independent one counts for: of each kind, by its weight."""
        return np.asarray(typical_weights(self.sums)[:, 0] * self.design_effect)

    def clusters(self, side: int) -> float:
        """How many equal clusters a side's rows are worth. Infinite if there are no clusters."""
        design, rows = self.sums.support.design, self.sides[side].rows
        if design.cluster is None or not len(rows):
            return np.inf
        weight = np.ones(len(self.cell)) if design.weight is None else design.weight
        return effective_units(design, ~np.isnan(self.scores[side])[self.cell], weight, weight**2)
