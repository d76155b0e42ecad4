"""Bands of scores: the witnesses' bins, cut finer wherever they would hide a fault.

With a rare outcome all the scores share one bin, and faults cancel inside it. So the bins are cut
again at a *ladder* of whole logits, and at the scores' eighths wherever a band is still crowded.
`ScoreCounts` places those cuts from counts alone, so batches give the same bands as a whole table.
`Columns` says how the bands add up to the witnesses again. This is our own construction.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from wlmc.inputs.arrays import Floats, Ints, chunks
from wlmc.stats.marginals import indicators
from wlmc.stats.witnesses import Basis, Bins, Witnesses

#: The ladder and the grid end at plus and minus this logit, about 10⁻¹³ from 0 and 1. Double
#: precision holds few distinct scores that are nearer to 1.
LARGEST_LOGIT = 30
#: Cuts at plus and minus these logits reach into the bins at 0 and 1. Up to 10, a band spans a
#: factor of e in the odds. Beyond it scores are seldom meant literally, so bands grow. A judgement.
LADDER = np.array([*range(11), 12, 15, 19, 24, LARGEST_LOGIT])
#: A rung nearer than this to a bin's edge, in logits, would only cut off a sliver: under half of
#: the distance between rungs.
LEAST_RUNG_DISTANCE = 0.5
#: A band that holds more than this share of the rows is cut again, at the `CUT_QUANTILES` of all
#: the scores. A judgement: finer bands hide less, but each has fewer rows and adds cells to draw.
CROWDED_SHARE = 0.25
#: Eighths, so that a crowded band holds at least two of them.
CUT_QUANTILES = np.arange(1, 8) / 8
#: Those cuts lie on a grid with this many steps to a logit, so that counts alone decide them.
#: A judgement: a step is 1.6% in the odds, and the counts of the whole grid take 30 kB.
GRID_STEPS_PER_LOGIT = 64
#: Scores of exactly 0 or 1 have no logit, and these edges give them bands of their own.
END_EDGES = (np.finfo(float).tiny, 1.0)


class Gap(NamedTuple):
    """A range of scores that has no row, and holds a threshold between two columns.

    Attributes
    ----------
    column, across : the column on one side of the threshold, and that on the other.
    share : the part of the range on the first column's side, or less if the gap is unusually
        narrow. A row there would be in that column, but might weigh as much as those across it.
    """

    column: int
    across: int
    share: float


@dataclass(frozen=True)
class Columns:
    """What is summed for each group, and how it adds up to what the user asked for.

    Attributes
    ----------
    edges : where one band ends and the next begins.
    others : witnesses that are not constant within a band, and have columns of their own.
    names : of the witnesses that were asked for.
    tested : (witnesses, columns) the columns that make up each of those. They give MC.
    binned : (bins, columns) likewise for the bins that give the ECEs: the same witnesses if they
        partition the scores, and otherwise the default bins.
    gaps : those in which the rows' treatment changes, as at a threshold.
    ends : where the first band begins and the last ends.
    """

    edges: Floats
    others: Witnesses | None
    names: list[str]
    tested: Floats
    binned: Floats
    gaps: tuple[Gap, ...] = ()
    ends: tuple[float, float] = (0, 1)

    @classmethod
    def of(cls, edges: Floats, witnesses: Witnesses, ends: tuple[float, float] = (0, 1)) -> Self:
        """The edges must include the `given_edges`."""
        others = witnesses if witnesses.steps is None else None
        bands = len(edges) + 1
        extra = 0 if others is None else len(others.names)

        def made_of(family: Witnesses) -> Floats:
            """(witnesses, columns) 1 where a column is part of a witness."""
            if family.steps is None:
                return np.eye(extra, bands + extra, bands)
            at_edges = family.at(np.append(ends[0], edges))
            in_bands = np.array([at_edges.column(i) for i in range(at_edges.size)], dtype=float)
            return np.pad(in_bands, [(0, 0), (0, extra)])

        bins = witnesses if witnesses.partitions_scores else Bins()
        return cls(edges, others, witnesses.names, made_of(witnesses), made_of(bins), ends=ends)

    @classmethod
    def plain(cls, bands: int, others: int = 0) -> Self:
        """For a caller that places rows in columns by itself. The bands must be a partition."""
        edges = np.arange(1, bands) / bands
        identity = np.eye(bands + others)
        return cls(edges, others=None, names=[], tested=identity, binned=identity[:bands])

    @property
    def size(self) -> int:
        return self.tested.shape[1]

    @cached_property
    def bands(self) -> Floats:
        """(bands, columns) each band by itself, as parts for a `Contrast`."""
        return np.eye(len(self.edges) + 1, self.size)

    @cached_property
    def whole(self) -> Floats:
        """(1, columns) all the bands together."""
        return self.bands.sum(axis=0, keepdims=True)

    @property
    def limits(self) -> Floats:
        """(bands + 1,) the edges, with the ends."""
        return np.concatenate([self.ends[:1], self.edges, self.ends[1:]])

    @property
    def middles(self) -> Floats:
        """(columns,) a score to stand for each, where there are no rows to go by."""
        limits = self.limits
        extra = self.size - len(limits) + 1
        return np.pad((limits[:-1] + limits[1:]) / 2, (0, extra), constant_values=0.5)

    def at(self, scores: Floats) -> Basis:
        """Place each score in its band, and give it its value in any other columns."""
        bands = indicators(band_of(scores, self.edges), len(self.edges) + 1)
        return bands if self.others is None else bands.followed_by(self.others.at(scores))


def has_fixed_steps(witnesses: Witnesses) -> bool:
    """Whether they are constant within bands, and their edges are known without the rows."""
    return witnesses.steps is not None and type(witnesses).fitted is Witnesses.fitted


def given_edges(witnesses: Witnesses) -> Floats:
    """Where the witnesses change, or the bins that give the ECEs, or the predicted class."""
    bins = witnesses if witnesses.partitions_scores else Bins()
    steps = [family.steps for family in (witnesses, bins) if family.steps is not None]
    return np.unique(np.concatenate([[0.5], *steps]))


def edges_among(scores: Floats, edges: Floats) -> range:
    """The positions of the edges with scores on both sides. No other needs a pass over them."""
    start, stop = np.searchsorted(edges, [scores.min(), scores.max()], side="right")
    return range(start, stop)


def band_of(scores: Floats, edges: Floats) -> Ints:
    """How many edges each score has reached. For few edges, counting is faster than a search."""
    bands = np.empty(len(scores), dtype=np.min_scalar_type(len(edges)))
    for rows in chunks(len(scores)):
        chunk, band = scores[rows], bands[rows]
        among = edges_among(chunk, edges)
        band[:] = among.start
        for edge in edges[among]:
            band += (chunk >= edge).view(np.uint8)
    return bands


def grid_steps(scores: Floats) -> Ints:
    """Each score's step on the grid of logits, from 0."""
    with np.errstate(divide="ignore"):
        logits = np.log(scores / (1 - scores), dtype=np.float32, casting="same_kind")
    from_middle = np.floor(logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT) * GRID_STEPS_PER_LOGIT)
    return np.asarray(from_middle.astype(np.intp) + LARGEST_LOGIT * GRID_STEPS_PER_LOGIT)


def fixed_edges(given: Floats) -> Floats:
    """The given edges, the rungs of the ladder that are not beside one, and the `END_EDGES`."""
    rungs = np.union1d(-LADDER, LADDER)
    distance = np.abs(rungs[:, None] - logit(given)).min(axis=1, initial=np.inf)
    kept_rungs = rungs[distance >= LEAST_RUNG_DISTANCE]
    return np.unique(np.concatenate([given, expit(kept_rungs), END_EDGES]))


@dataclass(frozen=True)
class ScoreCounts:
    """How many scores lie between some fixed edges, and on a fine grid. They add across batches.

    Attributes
    ----------
    given, edges : the `given_edges`, and the `fixed_edges` that include them.
    between_edges : (edges + 1,) the counts between those.
    on_grid : the counts in each of the `grid_steps`.
    """

    given: Floats
    edges: Floats
    between_edges: Floats
    on_grid: Floats

    @classmethod
    def of(cls, scores: Floats, given: Floats, is_whole: bool) -> Self:
        """If these are all the scores, the grid is filled only if some band is crowded."""
        edges = fixed_edges(given)
        at_or_above = np.zeros(len(edges))
        for rows in chunks(len(scores)):
            chunk = scores[rows]
            among = edges_among(chunk, edges)
            at_or_above[: among.start] += len(chunk)
            at_or_above[among] += [np.count_nonzero(chunk >= edge) for edge in edges[among]]
        between_edges = -np.diff(at_or_above, prepend=len(scores), append=0)

        on_grid = np.zeros(2 * LARGEST_LOGIT * GRID_STEPS_PER_LOGIT + 1)
        if not is_whole or between_edges.max() > CROWDED_SHARE * len(scores):
            for rows in chunks(len(scores)):
                on_grid += np.bincount(grid_steps(scores[rows]), minlength=len(on_grid))
        return cls(given, edges, between_edges, on_grid)

    def __add__(self, other: Self) -> Self:
        between_edges = self.between_edges + other.between_edges
        return type(self)(self.given, self.edges, between_edges, self.on_grid + other.on_grid)

    def band_edges(self) -> Floats:
        """The given edges, and those further cuts that have scores on both sides within a bin."""
        edges, rows_below = self._candidate_edges()
        rows_in_band = np.diff(rows_below, prepend=0, append=self.between_edges.sum())
        band_starts = np.concatenate([[0], edges])[rows_in_band > 0]
        # The first band with rows in each bin reaches down to the bin's own edge.
        bins = np.searchsorted(self.given, band_starts, side="right")
        not_first_in_its_bin = np.diff(bins, prepend=-1) == 0
        return np.union1d(self.given, band_starts[not_first_in_its_bin])

    def _candidate_edges(self) -> tuple[Floats, Floats]:
        """The fixed edges with the quantiles in crowded bands, and how many rows lie below each."""
        rows = self.between_edges.sum()
        running = self.on_grid.cumsum()
        last_step = np.searchsorted(running[:-1], CUT_QUANTILES * rows)
        quantiles = expit((last_step + 1) / GRID_STEPS_PER_LOGIT - LARGEST_LOGIT)
        is_crowded = self.between_edges > CROWDED_SHARE * rows
        is_needed = is_crowded[band_of(quantiles, self.edges)]

        candidates = np.append(self.edges, quantiles[is_needed])
        rows_below = np.append(self.between_edges.cumsum()[:-1], running[last_step][is_needed])
        edges, first = np.unique(candidates, return_index=True)
        return edges, rows_below[first]
