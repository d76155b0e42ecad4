"""Bands of scores: the witnesses' bins, cut finer wherever they would hide a fault."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from wlmc.arrays import Floats, Ints, chunks
from wlmc.stats.marginals import indicators
from wlmc.stats.witnesses import Basis, Bins, Witnesses

#: Cuts at plus and minus these logits reach into the bins at 0 and 1. Up to 10, a band spans a
#: factor of e in the odds. Beyond it scores are seldom meant literally, so bands grow.
REACH = 30
LADDER = np.array([*range(11), 12, 15, 19, 24, REACH])
#: A rung this near to a bin's edge, in logits, would only cut off a sliver.
SLIVER = 0.5
#: A band that holds more than this share of the rows is cut again, at the eighths of all scores.
CROWDED, QUANTILES = 0.25, np.arange(1, 8) / 8
#: Those cuts lie on a grid with this many steps to a logit, so that counts alone decide them.
GRID = 64
#: Scores of exactly 0 or 1 have no logit, and get bands of their own.
ENDS = (np.finfo(float).tiny, 1.0)


@dataclass(frozen=True)
class Columns:
    """What is summed for each group, and how it adds up to what the user asked for.

    Attributes
    ----------
    edges : where one band ends and the next begins.
    others : witnesses that are not constant within a band, and have columns of their own.
    names : of the witnesses that were asked for.
    tested : (columns, witnesses) the columns that make up each of those. They give MC.
    binned : (columns, bins) likewise for the bins that give the ECEs: the same witnesses if they
        partition the scores, and otherwise the default bins.
    """

    edges: Floats
    others: Witnesses | None
    names: list[str]
    tested: Floats
    binned: Floats

    @classmethod
    def of(cls, scores: Floats, witnesses: Witnesses, counts: Ints | None = None) -> Self:
        """``counts`` says how many rows each score stands for."""
        bins = witnesses if witnesses.partitions_scores else Bins()
        edges = band_edges(scores, given_edges(witnesses), counts)
        others = witnesses if witnesses.steps is None else None
        bands, extra = len(edges) + 1, 0 if others is None else len(others.names)

        def made_of(family: Witnesses) -> Floats:
            if family.steps is None:
                return np.eye(bands + extra, extra, -bands)
            at_edges = family.at(np.concatenate([[0], edges]))
            in_bands = np.column_stack([at_edges.column(i) for i in range(at_edges.size)])
            return np.pad(in_bands.astype(float), [(0, extra), (0, 0)])

        return cls(edges, others, witnesses.names, made_of(witnesses), made_of(bins))

    @classmethod
    def of_bins(cls, bins: Bins) -> Self:
        """These bins as they are, with no finer bands."""
        same = np.eye(len(bins.names))
        return cls(np.array(bins.edges), None, bins.names, same, same)

    @property
    def tests_bins(self) -> bool:
        return np.array_equal(self.tested, self.binned)

    @property
    def bands(self) -> Floats:
        """(columns, bands)."""
        return np.eye(len(self.tested), len(self.edges) + 1)

    @property
    def whole(self) -> Floats:
        """(columns, 1) all the bands together."""
        return self.bands.sum(axis=1, keepdims=True)

    @property
    def middles(self) -> Floats:
        """(columns,) a score to stand for each, where there are no rows to go by."""
        limits = np.concatenate([[0], self.edges, [1]])
        extra = len(self.tested) - len(limits) + 1
        return np.pad((limits[:-1] + limits[1:]) / 2, (0, extra), constant_values=0.5)

    def at(self, scores: Floats) -> Basis:
        bands = indicators(band_of(scores, self.edges), len(self.edges) + 1)
        return bands if self.others is None else bands.followed_by(self.others.at(scores))


def has_fixed_steps(witnesses: Witnesses) -> bool:
    """Whether they are constant within bands, and their edges are known without the rows."""
    return witnesses.steps is not None and type(witnesses).fitted is Witnesses.fitted


def given_edges(witnesses: Witnesses) -> Floats:
    """Where the witnesses change, or the bins that give the ECEs."""
    bins = witnesses if witnesses.partitions_scores else Bins()
    steps = [own.steps for own in (witnesses, bins) if own.steps is not None]
    return np.unique(np.concatenate([[], *steps]))


def edges_among(scores: Floats, edges: Floats) -> range:
    """Most rungs of the ladder lie beyond all the scores, and need no pass over the rows."""
    return range(*np.searchsorted(edges, [scores.min(), scores.max()], side="right"))


def band_of(scores: Floats, edges: Floats) -> Ints:
    bands = np.empty(len(scores), dtype=np.min_scalar_type(len(edges)))
    for rows in chunks(len(scores)):
        own, band = scores[rows], bands[rows]
        among = edges_among(own, edges)
        band[:] = among.start
        for edge in edges[among]:
            band += (own >= edge).view(np.uint8)
    return bands


def band_sizes(scores: Floats, edges: Floats, counts: Ints | None) -> Floats:
    if counts is not None:
        return np.bincount(band_of(scores, edges), counts, len(edges) + 1).astype(float)
    reached = np.zeros(len(edges))
    for rows in chunks(len(scores)):
        own = scores[rows]
        among = edges_among(own, edges)
        reached[: among.start] += len(own)
        reached[among] += [np.count_nonzero(own >= edge) for edge in edges[among]]
    return -np.diff(reached, prepend=len(scores), append=0)


def band_edges(scores: Floats, given: Floats, counts: Ints | None) -> Floats:
    """The given edges, and those further cuts that have scores on both sides."""
    rungs = np.union1d(-LADDER, LADDER)
    apart = np.abs(rungs[:, None] - logit(given)).min(axis=1, initial=np.inf) >= SLIVER
    edges = np.unique(np.concatenate([given, expit(rungs[apart]), ENDS]))
    sizes = band_sizes(scores, edges, counts)
    if (crowded := sizes > CROWDED * sizes.sum()).any():
        cuts = quantile_cuts(scores, counts)
        edges = np.union1d(edges, cuts[crowded[band_of(cuts, edges)]])
        sizes = band_sizes(scores, edges, counts)
    starts = np.concatenate([[0], edges])[sizes > 0]
    bins = np.searchsorted(given, starts, side="right")
    not_first_in_its_bin = np.diff(bins, prepend=-1) == 0
    return np.union1d(given, starts[not_first_in_its_bin])


def quantile_cuts(scores: Floats, counts: Ints | None) -> Floats:
    sizes = np.zeros(2 * REACH * GRID + 1)
    for rows in chunks(len(scores)):
        step = ((logit(scores[rows]).clip(-REACH, REACH) + REACH) * GRID).astype(int)
        sizes += np.bincount(step, None if counts is None else counts[rows], len(sizes))
    last = np.searchsorted(sizes.cumsum(), QUANTILES * sizes.sum())
    return np.asarray(expit((last + 1) / GRID - REACH))
