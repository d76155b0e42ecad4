"""The accumulator: the one place where rows become sums.

Rows that share a kind of label, a column and a pattern of groups form an *entry*. For each entry
the accumulator keeps the moments that `wlmc.stats.factors` lists. They hold no assumption and no
normalisation, so they add across batches, and serve for any value of a prior or a rate.

Clusters also need the products of their totals, which `wlmc.stats.clusters` keeps in the same way.
Rows that cannot be pooled, such as those of strata, are each a kind of their own.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np

from wlmc.errors import NeedsRowsError
from wlmc.inputs.arrays import Floats, Ints, chunks, distinct_codes, renumbered
from wlmc.inputs.design import Design, scaled_rows, totals_by
from wlmc.inputs.groups import Membership
from wlmc.inputs.sources import added
from wlmc.labels import Batch, Kinds, SecondPhase, Supervision
from wlmc.stats.clusters import ClusterProducts
from wlmc.stats.factors import (
    COUNTED,
    MASS,
    WEIGHT,
    Moment,
    factors_of,
    moments_for,
    product_of,
    reduced,
)
from wlmc.stats.marginals import Cells, divided, indicators
from wlmc.stats.witnesses import Basis

#: (coefficient, *factors) stands for Σ coefficient · Π factors, with a coefficient for each kind.
Term: TypeAlias = tuple[Any, ...]

#: With up to this many kinds, each kind's totals by cell are kept, so that other assumptions need
#: no pass over the entries. A judgement that trades memory for time, and changes no result.
FEW_KINDS = 8
#: Rows that are summed at once: so few that the totals which they touch stay in the cache.
ROWS_AT_ONCE = 1 << 15
#: A pattern's rows spread over the columns. With fewer, sorting them would pool next to nothing.
LEAST_ROWS_PER_PATTERN = 4
#: The most entries that batches may add up to. A limit of memory: each has up to 33 moments.
MOST_ENTRIES = 1_000_000
#: With more possible entries than this for each row, only those that have rows get a number.
#: A judgement that trades empty totals for the time to renumber, and changes no result.
MOST_PLACES_PER_ROW = 0.25


@dataclass(frozen=True)
class Entries:
    """Numbers for the combinations of a kind, a column and a pattern that some rows have.

    Attributes
    ----------
    number : (rows,) each row's entry. It is a flat index, or *place*, in an array of this shape.
        If that array would be mostly empty, it is a position among the ``places`` instead.
    shape : how many kinds, columns and patterns there are.
    places : those that have rows, or None. They repeat only if the rows were not pooled.
    """

    number: Ints
    shape: tuple[int, int, int]
    places: Ints | None

    @classmethod
    def of(
        cls, kind: Ints, column: Ints, pattern: Ints, shape: tuple[int, int, int], pool: bool = True
    ) -> Self:
        size = math.prod(shape)
        # This is np.ravel_multi_index, in place and in the narrowest type, which is faster.
        place = kind.astype(np.min_scalar_type(size))
        for code, radix in ((column, shape[1]), (pattern, shape[2])):
            place *= radix
            np.add(place, code, out=place, casting="unsafe")
        if not pool:
            return cls(np.arange(len(place)), shape, place)
        if size <= MOST_PLACES_PER_ROW * len(place):
            return cls(place, shape, None)
        number, places = renumbered(place, size)
        return cls(number, shape, places.astype(np.int64))

    def __len__(self) -> int:
        return math.prod(self.shape) if self.places is None else len(self.places)

    def keys(self, numbers: Ints) -> tuple[Ints, Ints, Ints]:
        """The kind, the column and the pattern of the entries with these numbers."""
        _, n_columns, n_patterns = self.shape
        place = numbers if self.places is None else self.places[numbers]
        kind = place // (n_columns * n_patterns)
        kind_and_column = place // n_patterns
        column = kind_and_column - kind * n_columns
        pattern = place - kind_and_column * n_patterns
        return kind, column, pattern


@dataclass(frozen=True)
class SufficientStatistics:
    """The moments of every entry.

    Attributes
    ----------
    examples : the labels of one row of each kind. If each row is a kind, all the labels.
    kinds : the regime's numbers for those kinds. None if each row is a kind.
    kind : (entries,) a position among the examples.
    column, membership : each entry's column, and its groups.
    moments : (entries,) each, by their `reduced` names.
    varying : the factors that are not 1 for every row.
    largest_mass : (kinds,) the greatest d·z of any row.
    least_weight : (kinds,) the least d above 0.
    clusters : the products of their totals, if rows in clusters were pooled.
    """

    examples: Supervision
    kinds: Ints | None
    kind: Ints
    column: Ints
    n_columns: int
    membership: Membership
    moments: Mapping[Moment, Floats]
    varying: frozenset[str]
    largest_mass: Floats
    least_weight: Floats
    clusters: ClusterProducts | None = None

    @classmethod
    def of(cls, batch: Batch, basis: Basis, room: int = 0) -> Self:
        """Sum a batch, pooling its rows if they allow it. ``basis`` places them in columns.

        Rows in clusters are pooled if their `ClusterProducts` have at most ``room`` entries. Those
        are of these very groups, so give no room if the ``membership`` will be replaced.
        """
        labels = batch.labels
        design = labels.drawn
        model = labels.model()
        clusters_allow = design.cluster is None or (labels.streams and room > 0)
        may_pool = clusters_allow and design.stratum is None and basis.is_partition
        kinds = model.kinds() if may_pool else None
        is_part_of_table = design.cluster_name is not None
        if kinds is None:
            if is_part_of_table:
                raise rows_needed_by(labels)
            return cls.by_row(batch, basis)
        try:
            clusters = None if design.cluster is None else ClusterProducts.of(batch, basis, room)
        except NeedsRowsError:
            if is_part_of_table:
                raise
            return cls.by_row(batch, basis)
        return replace(cls._pooled(batch, basis, kinds, model.second_phase()), clusters=clusters)

    @classmethod
    def _pooled(cls, batch: Batch, basis: Basis, kinds: Kinds, phase: SecondPhase | None) -> Self:
        """One pass over the rows, each of which is in one column."""

        def factors_at(rows: slice) -> dict[str, Floats]:
            return factors_of(rows, batch.scores, batch.labels.drawn.weight, kinds, phase)

        varying = frozenset(factors_at(slice(1)))
        moments = moments_for(varying)
        mass_factors = reduced((WEIGHT, MASS), varying)
        n_kinds = int(kinds.kind.max()) + 1
        shape = n_kinds, basis.size, batch.membership.n_patterns
        rows_to_pool = LEAST_ROWS_PER_PATTERN * batch.membership.n_patterns
        pool = rows_to_pool < len(batch.scores) + ROWS_AT_ONCE
        entries = Entries.of(kinds.kind, basis.index[0], batch.membership.pattern, shape, pool)

        totals = np.zeros((len(moments), len(entries)))
        largest_mass = np.zeros(n_kinds) if mass_factors else np.ones(n_kinds)
        least_weight = np.full(n_kinds, np.inf if WEIGHT in varying else 1.0)
        for rows in chunks(len(batch.scores), ROWS_AT_ONCE):
            entry = entries.number[rows].astype(np.intp)
            factors = factors_at(rows)
            for total, moment in zip(totals, moments, strict=True):
                # An unpickled array has its own copy of the type, which is 40 times slower here.
                terms = product_of(moment, factors).view(float) if moment else 1.0
                np.add.at(total, entry, terms)
            if mass_factors:
                masses = product_of(mass_factors, factors).view(float)
                np.maximum.at(largest_mass, kinds.kind[rows], masses)
            if WEIGHT in varying:
                weights = np.where(factors[WEIGHT] > 0, factors[WEIGHT], np.inf)
                np.minimum.at(least_weight, kinds.kind[rows], weights)

        # Keep only the entries and the kinds that have rows.
        filled = np.flatnonzero(totals[moments.index(())] > 0)
        kind, column, pattern = entries.keys(filled)
        seen = distinct_codes(kind, n_kinds)
        return cls(
            examples=batch.labels[first_rows(kinds.kind, seen)],
            kinds=seen,
            kind=kind if len(seen) == n_kinds else np.searchsorted(seen, kind),
            column=column,
            n_columns=basis.size,
            membership=batch.membership.for_entries(pattern),
            moments=dict(zip(moments, totals.take(filled, axis=1), strict=True)),
            varying=varying,
            largest_mass=largest_mass[seen],
            least_weight=least_weight[seen],
        )

    @classmethod
    def by_row(cls, batch: Batch, basis: Basis, scores: Floats | None = None) -> Self:
        """Make each row a kind, with an entry in each of its columns.

        The row's sampling weight then goes into its kind's coefficients, and the factor d holds
        the witness's value instead. The first of the basis's terms must be a partition.
        ``scores`` may give a row another score in each term.
        """
        n_rows = len(batch.scores)
        shape = len(basis.index), n_rows
        row = np.tile(np.arange(n_rows), len(basis.index))
        witness = None if basis.is_partition else np.broadcast_to(basis.value, shape).ravel()
        scores = np.broadcast_to(batch.scores if scores is None else scores, shape).ravel()
        phase = batch.labels.model().second_phase()
        if phase is not None:
            phase = phase[row]
        factors = factors_of(slice(None), scores, witness, Kinds(row), phase)
        varying = frozenset(factors)
        moments = {
            moment: product_of(moment, factors) if moment else np.broadcast_to(1.0, len(row))
            for moment in moments_for(varying)
        }
        return cls(
            examples=batch.labels,
            kinds=None,
            kind=row,
            column=np.broadcast_to(basis.index, shape).ravel(),
            n_columns=basis.size,
            membership=batch.membership.for_entries(batch.membership.pattern[row]),
            moments=moments,
            varying=varying,
            largest_mass=np.broadcast_to(1.0, n_rows),
            least_weight=np.broadcast_to(1.0, n_rows),
        )

    def __add__(self, other: Self) -> Self:
        """The statistics of two batches together."""
        if self.kinds is None or other.kinds is None:
            raise rows_needed_by(self.examples)
        kinds, example, position = np.unique(
            np.concatenate([self.kinds, other.kinds]), return_index=True, return_inverse=True
        )
        largest = np.zeros(len(kinds))
        np.maximum.at(largest, position, np.concatenate([self.largest_mass, other.largest_mass]))
        least = np.full(len(kinds), np.inf)
        np.minimum.at(least, position, np.concatenate([self.least_weight, other.least_weight]))

        # Treat both batches' entries as rows, and pool those that agree.
        own_position, other_position = np.split(position, [len(self.kinds)])
        kind = np.concatenate([own_position[self.kind], other_position[other.kind]])
        column = np.concatenate([self.column, other.column])
        membership = self.membership + other.membership
        shape = len(kinds), self.n_columns, membership.n_patterns
        entries = Entries.of(kind, column, membership.pattern, shape)
        moments = {
            moment: totals_by(entries.number, np.append(total, other.moments[moment]), len(entries))
            for moment, total in self.moments.items()
        }
        filled = np.flatnonzero(moments[()])
        if len(filled) > MOST_ENTRIES:
            raise NeedsRowsError(
                "groups",
                f"their values, the labels and the ranges of scores combine in over "
                f"{MOST_ENTRIES:,} ways. Audit fewer of these columns at a time",
            )
        entry_kind, entry_column, pattern = entries.keys(filled)
        return replace(
            self,
            examples=(self.examples + other.examples)[example],
            kinds=kinds,
            kind=entry_kind,
            column=entry_column,
            membership=membership.for_entries(pattern),
            moments={moment: total[filled] for moment, total in moments.items()},
            largest_mass=largest,
            least_weight=least,
            clusters=added(self.clusters, other.clusters),
        )

    @property
    def n_kinds(self) -> int:
        return len(self.largest_mass)

    @property
    def has_rows_in_several_columns(self) -> bool:
        return self.kinds is None and len(self.kind) > self.n_kinds

    @cached_property
    def labels(self) -> Supervision:
        """The examples, each made to stand for all the n rows of its kind.

        It gets their mean weight Σd / n, and their design effect n Σd² / (Σd)².
        """
        if self.kinds is None:
            return self.examples
        rows = self.by_kind(COUNTED)
        weight = self.by_kind(WEIGHT)
        mean_weight = divided(weight, rows) if WEIGHT in self.varying else None
        design_effect = divided(self.by_kind(WEIGHT, WEIGHT) * rows, weight**2)
        design = Design(mean_weight, repeats=rows, design_effect=design_effect)
        if self.clusters is not None:
            pooled_clusters = self.clusters.pooled_design(divided(weight, rows))
            design = replace(design, pooled_clusters=pooled_clusters)
            design.check_units(None)
        return self.examples.drawn_by(design)

    def moment(self, *factors: str) -> Floats:
        """(entries,) the sum of the product of these factors."""
        return self.moments[reduced(factors, self.varying)]

    def by_kind(self, *factors: str) -> Floats:
        """(kinds,) a moment over all of each kind's rows."""
        if self.kinds is None:
            # The first term of the basis holds each row once.
            return self.moment(*factors)[: self.n_kinds]
        if self._has_few_kinds:
            return np.asarray(self._marginals(factors)[:, 0].sum(axis=1))
        return totals_by(self.kind, self.moment(*factors), self.n_kinds)

    def by_entry(self, *terms: Term) -> Floats:
        """(entries,) the sum of these terms."""
        parts = [coefficient[self.kind] * self.moment(*factors) for coefficient, *factors in terms]
        return sum(parts[1:], parts[0])

    def total(self, *terms: Term) -> Floats:
        """(groups, columns) the sum of these terms over each cell."""
        if not self._has_few_kinds:
            return self.cells.sums(self.by_entry(*terms))
        parts = [self._marginals(factors).T @ coefficient for coefficient, *factors in terms]
        return sum(parts[1:], parts[0]).T

    def totals(self, *terms: Term) -> Floats:
        """(groups, columns, parameters) `total`, for sparse coefficients of (kinds, parameters)."""
        if self._has_few_kinds:
            parts = [
                np.tensordot(self._marginals(factors), coefficient.toarray(), (0, 0))
                for coefficient, *factors in terms
            ]
            return sum(parts[1:], parts[0])
        entries_are_kinds = self.kinds is None and not self.has_rows_in_several_columns
        tables = []
        for coefficient, *factors in terms:
            by_entry = coefficient if entries_are_kinds else coefficient[self.kind]
            tables.append(scaled_rows(self.moment(*factors), by_entry))
        return self.cells.sums_by_column(sum(tables[1:], tables[0]))

    @cached_property
    def cells(self) -> Cells:
        """What adds the entries up by cell."""
        return Cells(self.membership, indicators(self.column, self.n_columns))

    @property
    def _has_few_kinds(self) -> bool:
        return self.kinds is not None and len(self.kinds) <= FEW_KINDS

    def _marginals(self, factors: Any) -> Floats:
        """(kinds, groups, columns) a moment over each kind's rows in each cell."""
        return self._all_marginals[reduced(factors, self.varying)]

    @cached_property
    def _all_marginals(self) -> dict[Moment, Floats]:
        n_kinds, n_columns = self.n_kinds, self.n_columns
        kind_and_column = indicators(self.kind * n_columns + self.column, n_kinds * n_columns)
        cells = Cells(self.membership, kind_and_column)
        return {
            moment: cells.sums(total).reshape(-1, n_kinds, n_columns).swapaxes(0, 1)
            for moment, total in self.moments.items()
        }


def rows_needed_by(labels: Supervision) -> NeedsRowsError:
    return NeedsRowsError("supervision", f"needs the rows in memory, as {labels} does")


def first_rows(kind: Ints, seen: Ints) -> Ints:
    """The first row of each kind that was seen. For a few kinds, searching beats sorting."""
    if len(seen) > FEW_KINDS:
        return np.unique(kind, return_index=True)[1]
    return np.array([np.argmax(kind == number) for number in seen.tolist()])
