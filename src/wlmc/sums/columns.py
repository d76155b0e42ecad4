"""Bands of scores: the witnesses' bins, cut finer wherever they would hide a fault."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from wlmc.arrays import Floats, Ints
from wlmc.witnesses import Basis, Bins, Witnesses

#: Cuts at plus and minus these logits reach into the bins at 0 and 1. Up to 10, a band spans a
#: factor of e in the odds. Beyond it scores are seldom meant literally, so bands grow.
LADDER = np.array([*range(11), 12, 15, 19, 24, 30])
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
    def of(cls, scores: Floats, witnesses: Witnesses) -> Self:
        bins = witnesses if witnesses.partitions_scores else Bins()
        steps = [own.steps for own in (witnesses, bins) if own.steps is not None]
        edges = band_edges(scores, np.unique(np.concatenate([[], *steps])))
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
        bands = Basis(band_of(scores, self.edges)[None], np.ones((1, 1)), len(self.edges) + 1)
        return bands if self.others is None else bands.followed_by(self.others.at(scores))


def band_of(scores: Floats, edges: Floats) -> Ints:
    # Most rungs of the ladder lie beyond all the scores, and need no pass over the rows.
    passed, reached = np.searchsorted(edges, [scores.min(), scores.max()], side="right")
    band = np.full(len(scores), passed, dtype=np.min_scalar_type(len(edges)))
    for edge in edges[passed:reached]:
        band += scores >= edge
    return band


def band_edges(scores: Floats, given: Floats) -> Floats:
    """The given edges, and those further cuts that have scores on both sides."""
    rungs = np.union1d(-LADDER, LADDER)
    apart = np.abs(rungs[:, None] - logit(given)).min(axis=1, initial=np.inf) >= SLIVER
    edges = np.unique(np.concatenate([given, expit(rungs[apart]), ENDS]))
    counts = np.bincount(band_of(scores, edges), minlength=len(edges) + 1)
    if (crowded := counts > CROWDED * len(scores)).any():
        cuts = quantile_cuts(scores)
        edges = np.union1d(edges, cuts[crowded[band_of(cuts, edges)]])
        counts = np.bincount(band_of(scores, edges), minlength=len(edges) + 1)
    starts = np.concatenate([[0], edges])[counts > 0]
    bins = np.searchsorted(given, starts, side="right")
    not_first_in_its_bin = np.diff(bins, prepend=-1) == 0
    return np.union1d(given, starts[not_first_in_its_bin])


def quantile_cuts(scores: Floats) -> Floats:
    reach = LADDER[-1]
    step = ((logit(scores).clip(-reach, reach) + reach) * GRID).astype(int)
    last = np.searchsorted(np.bincount(step).cumsum(), QUANTILES * len(scores))
    return np.asarray(expit((last + 1) / GRID - reach))
