"""The terms that are added to a score's logit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Bools, Floats, Ints
from wlmc.correction.base import logits
from wlmc.groups import Membership

#: A logit beyond this is a tail. Overconfident models need their tails pulled in separately.
CORE = 4.0
WAVES = 8
RANGES = 8
#: Entries in a block of terms × rows, which should fit in the cache.
BLOCK = 1 << 18

#: The blocks of terms. Those of one block share a prior variance.
INTERCEPT, SLOPE, TAILS, CURVE, GROUP_OFFSETS, GROUP_SLOPES, PRODUCTS = range(7)

#: An intersection of conditions, each a row of `Design.conditions`.
Product = tuple[int, ...]


@dataclass(frozen=True)
class Scale:
    """Where the fitting scores lay.

    ``positions`` spread the ``knots`` over [0, 1], half by rank and half by logit, so that the
    curve can bend both where scores crowd and where they are few.
    """

    knots: list[float]
    positions: list[float]
    centre: float
    spread: float
    cuts: list[float]

    @classmethod
    def of(cls, scores: Floats) -> Self:
        quantiles = np.quantile(scores, np.linspace(0, 1, 4 * RANGES + 1), method="lower")
        knots, tie = np.unique(logits(quantiles), return_inverse=True)
        ranks = np.bincount(tie, np.linspace(0, 1, len(tie))) / np.bincount(tie)
        core = logits(quantiles).clip(-CORE, CORE)
        by_logit = (knots.clip(-CORE, CORE) - core[0]) / max(np.ptp(core), 1e-9)
        cuts = np.unique(quantiles[4:-1:4])
        return cls(
            knots.tolist(),
            ((ranks + by_logit) / 2).tolist(),
            float(core.mean()),
            max(float(core.std()), 0.1),
            cuts[cuts > quantiles[0]].tolist(),
        )


class Design:
    """Rows as terms, built a block at a time so that memory does not grow with rows × terms."""

    def __init__(self, scale: Scale, scores: Floats, membership: Membership) -> None:
        self.scores, self.membership, self.cuts = scores, membership, np.array(scale.cuts)
        self.logits = logits(scores)
        core = self.logits.clip(-CORE, CORE)
        self.standard = ((core - scale.centre) / scale.spread).astype(np.float32)
        angle = (np.pi * np.interp(self.logits, scale.knots, scale.positions)).astype(np.float32)
        self.curves = np.empty((CURVE + WAVES, len(scores)), dtype=np.float32)
        self.curves[INTERCEPT], self.curves[SLOPE], self.curves[TAILS] = 1, core, self.logits - core
        for wave in range(1, WAVES + 1):
            self.curves[TAILS + wave] = np.cos(wave * angle) / wave
        self.n_groups = membership.n_groups - 1
        self.n_conditions = 2 * (self.n_groups + len(self.cuts))

    def blocks_of_terms(self, products: int) -> Ints:
        sizes = [1, 1, 1, WAVES, self.n_groups, self.n_groups, products]
        return np.repeat(np.arange(len(sizes)), sizes)

    def slices(self) -> Iterator[slice]:
        step = max(BLOCK // (len(self.curves) + self.n_conditions), 2048)
        return (slice(start, start + step) for start in range(0, len(self.scores), step))

    def conditions(self, rows: slice) -> Bools:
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

    def terms(self, rows: slice, products: Sequence[Product]) -> Floats:
        """(terms, rows), in the order of `blocks_of_terms`."""
        conditions = self.conditions(rows)
        groups = conditions[: self.n_groups]
        parts = [self.curves[:, rows], groups, groups * self.standard[rows]]
        return np.concatenate([*parts, intersect(conditions, products)], dtype=np.float32)


def intersect(conditions: Bools, products: Sequence[Product]) -> Bools:
    depth = max(map(len, products), default=1)
    padded = np.array([(product * depth)[:depth] for product in products], dtype=int)
    return np.asarray(conditions[padded.reshape(-1, depth).T].all(axis=0))
