"""The terms that are added to a score's logit."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse

from wlmc.arrays import Bools, Floats, Ints
from wlmc.calibration.multicalibrator.scale import CORE, Scale
from wlmc.calibration.multicalibrator.terms import Table, Terms, dense, times_rows
from wlmc.groups import Membership
from wlmc.regression.shrinkage import PICKED

WAVES = 8
#: Entries in a block of terms × rows, which should fit in the cache.
BLOCK = 1 << 18
#: Groups are kept sparse if a row is in under this share of them, and then a block has more rows.
SPARSE, SPARSE_ROWS = 0.05, 1 << 16
#: The most entries of dense groups × rows that are kept between passes.
LARGEST_KEPT = 1 << 27

#: The blocks of terms. Those of one block share a prior variance.
INTERCEPT, SLOPE, TAILS, CURVE, GAPS, LEVELS, GROUP_OFFSETS, GROUP_SLOPES = range(8)

#: An intersection of conditions. They are numbered: in each group, at or above each cut, and then
#: the opposites of those.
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
        self.is_sparse = membership.sizes()[1:].sum() < SPARSE * self.n_groups * len(scores)

    @cached_property
    def _inside(self) -> sparse.csr_array | Bools | None:
        """Without everyone: (rows, groups) if sparse, else (groups, rows). None if too large."""
        members = self.membership
        if self.is_sparse:
            return members.sparse_indicator[:, 1:].astype(np.float32)[members.pattern]
        if self.n_groups * len(self.scores) > LARGEST_KEPT:
            return None
        return np.ascontiguousarray(members.indicator(members.pattern)[1:])

    def blocks_of_terms(self, products: int) -> Ints:
        of_the_score = [1, 1, 1, WAVES, self.n_gaps, len(self.levels)]
        sizes = [*of_the_score, self.n_groups, self.n_groups, products]
        return np.repeat([*range(GROUP_SLOPES + 1), PICKED], sizes)

    def slices(self) -> Iterator[slice]:
        step = max(BLOCK // (len(self.curves) + len(self.levels) + self.n_conditions), 2048)
        step = SPARSE_ROWS if self.is_sparse else step
        return (slice(start, start + step) for start in range(0, len(self.scores), step))

    def groups(self, rows: slice | Ints) -> Table:
        """(groups, rows)."""
        if self._inside is None:
            return self.membership.indicator(self.membership.pattern[rows])[1:].astype(np.float32)
        if isinstance(self._inside, np.ndarray):
            return self._inside[:, rows].astype(np.float32, order="C")
        return self._inside[rows].T.tocsr()

    def ranges(self, rows: slice | Ints) -> Floats:
        """(cuts, rows) at or above each cut."""
        return (self.scores[rows] >= self.cuts[:, None]).astype(np.float32)

    def intersections(
        self, rows: slice | Ints, groups: Table, products: Sequence[Product]
    ) -> Floats:
        """(products, rows), given the `groups` of these rows."""
        ranges, held = self.ranges(rows), self.n_conditions // 2
        found = np.ones((len(products), groups.shape[1]), dtype=np.float32)
        holds = {
            own: dense(groups[[own]])[0] if own < self.n_groups else ranges[own - self.n_groups]
            for own in {condition % held for product in products for condition in product}
        }
        for inside, product in zip(found, products, strict=True):
            for condition in product:
                inside *= holds[condition] if condition < held else 1 - holds[condition - held]
        return found

    def condition_names(self, groups: Sequence[str]) -> list[str]:
        return [
            *groups,
            *(f"score ≥ {cut:.3g}" for cut in self.cuts),
            *(f"not {name}" for name in groups),
            *(f"score < {cut:.3g}" for cut in self.cuts),
        ]

    def terms(self, rows: slice | Ints, products: Sequence[Product]) -> Terms:
        """In the order of `blocks_of_terms`."""
        groups, levels = self.groups(rows), self.scores[rows] == self.levels[:, None]
        parts = [
            np.concatenate([self.curves[:, rows], levels], dtype=np.float32),
            groups,
            times_rows(groups, self.standard[rows]),
            self.intersections(rows, groups, products),
        ]
        # Dense parts are joined, since one large product is faster than several small ones.
        return Terms(parts if self.is_sparse else [np.concatenate(parts)])
