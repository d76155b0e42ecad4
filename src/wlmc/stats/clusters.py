"""What the accumulator keeps of clusters, so that their rows can be pooled as others are.

A variance needs the products of the clusters' totals. With d, e and z as in `wlmc.stats.factors`,
a row's residual, mass and weight are linear in d (1 − e), d·e and d·z:

    r = A · d (1 − e) + (A − B) · d·e,    b = B · d·z,    d = d (1 − e) + d·e.

So let x hold a cluster's totals of those, for each kind of label and each cell. Σ xxᵀ over the
clusters holds no assumption, and adds across batches that split no cluster. With clean labels one
term of r is always 0, so no digit is lost where the scores are close to the labels.

Labels that assume nothing need no kinds. Their rows are summed as one kind, each with its own
outcome in e, which leaves a quarter of the products.
"""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wlmc.errors import NeedsRowsError
from wlmc.inputs.arrays import Bools, Floats, Ints, renumbered
from wlmc.inputs.design import PooledClusters, totals_by
from wlmc.inputs.groups.membership import distinct_rows
from wlmc.inputs.sources import added
from wlmc.labels import Batch, Kinds
from wlmc.labels.observation import BinaryChannel
from wlmc.labels.two_phase.observation import TwoPhaseModel
from wlmc.stats.cross_products import SlottedRows, crossings_by_pattern
from wlmc.stats.factors import EXCESS, MASS, SCORE, factors_of
from wlmc.stats.marginals import divided
from wlmc.stats.witnesses import Basis

#: The most entries of Σ xxᵀ, over all the events of an audit. A limit of memory: they take 128 MB.
MOST_PRODUCTS = 1 << 24


@dataclass(frozen=True)
class UnitSizes:
    """How many units have any weight, and the sums of their total weights D and of D²."""

    units: float
    total: float
    squares: float

    @classmethod
    def of(cls, unit: Ints, weight: Floats) -> Self:
        """From each row's unit and weight."""
        by_unit = totals_by(unit, weight)
        return cls(int(np.count_nonzero(by_unit)), by_unit.sum(), float(by_unit @ by_unit))

    def __add__(self, other: Self) -> Self:
        return type(self)(
            self.units + other.units, self.total + other.total, self.squares + other.squares
        )

    @property
    def effective(self) -> float:
        """(ΣD)² / ΣD², the effective sample size of Kish (1965), Survey Sampling."""
        return float(self.total**2 / self.squares)


@dataclass(frozen=True)
class ClusterProducts:
    """Sums over the clusters of some rows. Those of two batches add, if they share no cluster.

    Attributes
    ----------
    count : how many clusters there are.
    kinds : the regime's numbers for the kinds that have rows.
    merges_kinds : whether all rows were summed as one kind, since nothing is assumed of them.
    shape : that of x, which is (values, kinds, columns, groups). The first group is everyone.
        The values are d (1 − e), d·e, and then d·z unless z is 1.
    products : Σ xxᵀ, with x flattened.
    holding : how many clusters have weight in just these kinds.
    labeled : in a second phase, the clusters' sizes among the labeled rows, with the weights d / ξ.
    room : the most entries that the products may have.
    """

    count: int
    kinds: Ints
    merges_kinds: bool
    shape: tuple[int, int, int, int]
    products: Floats
    holding: Counter[tuple[int, ...]]
    labeled: UnitSizes | None
    room: int

    @classmethod
    def of(cls, batch: Batch, basis: Basis, room: int) -> Self:
        """Raises `NeedsRowsError` if the products would not fit in their ``room``."""
        labels = batch.labels
        model = labels.model()
        # In these models every row has the same B.
        merges_kinds = isinstance(model, BinaryChannel | TwoPhaseModel) and not labels.assumptions
        if merges_kinds:
            weights = model.weights()
            kinds = Kinds(model.sample, outcome=weights.positive / weights.total)
        else:
            kinds = model.kinds()
        kind, seen = renumbered(kinds.kind, int(kinds.kind.max()) + 1)
        cluster = labels.drawn.cluster
        weight = np.ones(len(labels)) if labels.drawn.weight is None else labels.drawn.weight
        values = values_of(batch.scores, weight, kinds)
        shape = values.shape[1], len(seen), basis.size, batch.membership.n_groups
        check_room(shape, room)

        rows = SlottedRows(
            slot=kind.astype(np.int32) * basis.size + basis.index[0].astype(np.int32),
            n_slots=len(seen) * basis.size,
            pattern=batch.membership.pattern,
            crossings=crossings_by_pattern(batch.membership),
            values=values,
        )
        labeled = None
        if (phase := model.second_phase()) is not None:
            labeled = UnitSizes.of(cluster, weight * phase.labeled / phase.inclusion)
        return cls(
            count=labels.drawn.n_clusters,
            kinds=seen,
            merges_kinds=merges_kinds,
            shape=shape,
            products=rows.cross_products(cluster),
            holding=kinds_held(cluster, kind, weight, seen),
            labeled=labeled,
            room=room,
        )

    def __add__(self, other: Self) -> Self:
        kinds = np.union1d(self.kinds, other.kinds)
        n_values, _, n_columns, n_groups = self.shape
        shape = n_values, len(kinds), n_columns, n_groups
        check_room(shape, self.room)
        return replace(
            self,
            count=self.count + other.count,
            kinds=kinds,
            shape=shape,
            products=self._products_among(kinds) + other._products_among(kinds),
            holding=self.holding + other.holding,
            labeled=added(self.labeled, other.labeled),
        )

    def _products_among(self, kinds: Ints) -> Floats:
        """The products, with zeros for those of these kinds that have no rows here."""
        if len(kinds) == len(self.kinds):
            return self.products
        n_values, _, n_columns, n_groups = self.shape
        is_own = np.tile(np.isin(kinds, self.kinds), n_values).repeat(n_columns * n_groups)
        products = np.zeros((len(is_own), len(is_own)))
        products[np.ix_(is_own, is_own)] = self.products
        return products

    def sizes_among(self, kinds: Bools, weight: Floats) -> UnitSizes:
        """Within some of the accumulator's kinds. ``weight`` is each kind's Σd."""
        chosen = set(self.kinds[kinds[: len(self.kinds)]].tolist())
        units = sum(count for held, count in self.holding.items() if chosen.intersection(held))
        squares = self.of_weights(1.0 * kinds[:, None])
        return UnitSizes(units, weight[kinds].sum(), squares.item())

    def pooled_design(self, mean_weight: Floats) -> PooledClusters:
        """What a `Design` needs of these clusters, from each kind's mean d."""
        if self.merges_kinds:
            return PooledClusters(self.count, None)
        return PooledClusters(self.count, self.of_weights(np.diag(divided(1.0, mean_weight))))

    # Sums over the clusters. Their arguments have a row for each of the accumulator's kinds, and
    # cells are numbered column · groups + group.

    def of_cells(self, positive: Floats, total: Floats) -> Floats:
        """(2 × cells, 2 × cells) Σ yyᵀ, where y is a cluster's Σr in each cell, and then its Σb."""
        coefficients = self._of_residual_and_mass(positive, total)
        n_parts = coefficients.shape[1]
        left = coefficients @ self.products.reshape(n_parts, -1)
        both = coefficients @ left.reshape(2 * self._n_cells, n_parts, -1)
        return np.asarray(both.reshape(2 * self._n_cells, -1))

    def of_cells_and_weights(self, positive: Floats, total: Floats, multiples: Floats) -> Floats:
        """(2 × cells, sums) Σ ywᵀ, with y as in `of_cells` and w as in `of_weights`."""
        coefficients = self._of_residual_and_mass(positive, total)
        by_part = self._with_everyone @ self._of_weight(multiples)
        return np.tensordot(coefficients, by_part, 1).reshape(2 * self._n_cells, -1)

    def of_weights(self, multiples: Floats) -> Floats:
        """(sums, sums) Σ wwᵀ, where w is a cluster's Σ multiple · d. Those are (kinds, sums)."""
        _, _, _, n_groups = self.shape
        coefficients = self._of_weight(multiples)
        among_everyone = self._with_everyone[:, ::n_groups].sum(axis=1)
        return np.asarray(coefficients.T @ among_everyone @ coefficients)

    def of_group_masses(self, total: Floats) -> Floats:
        """(groups,) ΣM², where M is a cluster's Σb in the group."""
        _, _, n_columns, n_groups = self.shape
        _, mass = self._of_residual_and_mass(0 * total, total)
        products = self.products.reshape(2 * (len(mass), n_columns, n_groups))
        return np.asarray(np.einsum("a,acgbdg,b->g", mass, products, mass))

    @property
    def _n_cells(self) -> int:
        _, _, n_columns, n_groups = self.shape
        return n_columns * n_groups

    @cached_property
    def _with_everyone(self) -> Floats:
        """(parts, cells, parts) Σ x times a cluster's totals over all its rows."""
        _, _, n_columns, n_groups = self.shape
        totals = self.products[:, ::n_groups].reshape(len(self.products), -1, n_columns).sum(axis=2)
        return np.asarray(totals.reshape(-1, self._n_cells, totals.shape[1]))

    def _of_residual_and_mass(self, positive: Floats, total: Floats) -> Floats:
        """(2, parts) the coefficients that give r, and those that give b."""
        zero = np.zeros_like(total)
        if self.merges_kinds:
            positive = zero
        has_own_masses = self.shape[0] == 3
        mass = (zero, zero, total) if has_own_masses else (total, total)
        return np.stack([self._by_part(positive, positive - total, zero), self._by_part(*mass)])

    def _of_weight(self, multiples: Floats) -> Floats:
        """(parts, sums) the coefficients that give multiples of d."""
        return self._by_part(multiples, multiples, np.zeros_like(multiples))

    def _by_part(self, *by_value: Floats) -> Floats:
        """A *part* of x is one value of one kind. Merged kinds all have the first's coefficient."""
        n_values, n_kinds, _, _ = self.shape
        return np.concatenate([by_kind[:n_kinds] for by_kind in by_value[:n_values]])


def values_of(scores: Floats, weight: Floats, kinds: Kinds) -> Floats:
    """(rows, values) d (1 − e) and d·e, and then d·z unless z is 1."""
    factors = factors_of(slice(None), scores, None, kinds, None)
    excess = factors.get(EXCESS, factors[SCORE])
    values = [1 - excess, excess]
    if MASS in factors:
        values.append(factors[MASS])
    return np.column_stack([weight * value for value in values])


def kinds_held(
    cluster: Ints, kind: Ints, weight: Floats, numbers: Ints
) -> Counter[tuple[int, ...]]:
    """`ClusterProducts.holding`. A row's ``kind`` is a position among the regime's ``numbers``."""
    count = int(cluster.max()) + 1
    by_kind = totals_by(cluster * len(numbers) + kind, weight, count * len(numbers))
    holds = by_kind.reshape(count, -1) > 0
    combination, example = distinct_rows(list(holds.T), count)
    held = (tuple(numbers[kinds].tolist()) for kinds in holds[example])
    return Counter(dict(zip(held, np.bincount(combination).tolist(), strict=True)))


def check_room(shape: tuple[int, int, int, int], room: int) -> None:
    n_values, n_kinds, n_columns, n_groups = shape
    most_cells = int(room**0.5) // (n_values * n_kinds)
    if n_columns * n_groups > most_cells:
        raise NeedsRowsError(
            "groups",
            f"they and the ranges of scores give {n_columns * n_groups:,} cells, and clusters of "
            f"these labels can be summed in batches for at most {most_cells:,}. Audit fewer of "
            "these columns at a time, or load the rows and use wlmc.audit",
        )
