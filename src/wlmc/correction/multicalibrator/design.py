"""The terms that are added to a score's logit."""

from collections.abc import Iterator, Sequence

import numpy as np

from wlmc.arrays import Bools, Floats, Ints
from wlmc.correction.multicalibrator.scale import CORE, Scale
from wlmc.groups import Membership
from wlmc.shrinkage import PICKED

WAVES = 8
#: Entries in a block of terms × rows, which should fit in the cache.
BLOCK = 1 << 18

#: The blocks of terms. Those of one block share a prior variance.
INTERCEPT, SLOPE, TAILS, CURVE, GAPS, LEVELS, GROUP_OFFSETS, GROUP_SLOPES = range(8)

#: An intersection of conditions, each a row of `Design.conditions`.
Product = tuple[int, ...]


class Design:
    """Rows as terms, built a block at a time so that memory does not grow with rows × terms."""

    def __init__(self, scale: Scale, scores: Floats, membership: Membership) -> None:
        self.scores, self.membership, self.cuts = scores, membership, np.array(scale.cuts)
        self.logits, self.levels = scale.logits(scores), np.array(scale.levels)
        core = (self.logits - scale.middle).clip(-CORE, CORE)
        tails = self.logits - scale.middle - core
        self.standard = ((core - scale.centre) / scale.spread).astype(np.float32)
        angle = (np.pi * np.interp(self.logits, scale.knots, scale.positions)).astype(np.float32)
        self.curves = np.empty((CURVE + WAVES + len(scale.gaps), len(scores)), dtype=np.float32)
        self.curves[INTERCEPT], self.curves[SLOPE], self.curves[TAILS] = 1, core, tails
        for wave in range(1, WAVES + 1):
            self.curves[TAILS + wave] = np.cos(wave * angle) / wave
        for ramp, gap in zip(self.curves[CURVE + WAVES :], scale.gaps, strict=True):
            ramp[:] = np.interp(self.logits, gap, [-0.5, 0.5])
        self.n_gaps, self.n_groups = len(scale.gaps), membership.n_groups - 1
        self.n_conditions = 2 * (self.n_groups + len(self.cuts))

    def blocks_of_terms(self, products: int) -> Ints:
        sizes = [
            1,
            1,
            1,
            WAVES,
            self.n_gaps,
            len(self.levels),
            self.n_groups,
            self.n_groups,
            products,
        ]
        return np.repeat([*range(GROUP_SLOPES + 1), PICKED], sizes)

    def slices(self) -> Iterator[slice]:
        step = max(BLOCK // (len(self.curves) + len(self.levels) + self.n_conditions), 2048)
        return (slice(start, start + step) for start in range(0, len(self.scores), step))

    def conditions(self, rows: slice | Ints) -> Bools:
        """(conditions, rows): in each group, at or above each cut, and then the opposites."""
        groups = self.membership.indicator(self.membership.pattern[rows])[1:]
        holds = np.concatenate([groups, self.scores[rows] >= self.cuts[:, None]])
        return np.concatenate([holds, ~holds])

    def condition_names(self, groups: Sequence[str]) -> list[str]:
        return [
            *groups,
            *(f"score ≥ {cut:.3g}" for cut in self.cuts),
            *(f"not {name}" for name in groups),
            *(f"score < {cut:.3g}" for cut in self.cuts),
        ]

    def terms(self, rows: slice | Ints, products: Sequence[Product]) -> Floats:
        """(terms, rows), in the order of `blocks_of_terms`."""
        conditions = self.conditions(rows)
        groups = conditions[: self.n_groups]
        levels = self.scores[rows] == self.levels[:, None]
        parts = [self.curves[:, rows], levels, groups, groups * self.standard[rows]]
        return np.concatenate([*parts, intersect(conditions, products)], dtype=np.float32)


def intersect(conditions: Bools, products: Sequence[Product]) -> Bools:
    depth = max(map(len, products), default=1)
    padded = np.array([(product * depth)[:depth] for product in products], dtype=int)
    return np.asarray(conditions[padded.reshape(-1, depth).T].all(axis=0))
