"""Σ xxᵀ over the clusters, where x holds a cluster's totals of a few values, by slot and group.

A row is in one *slot* and in several groups. With xᵢ its own part of x, a cluster adds

    xxᵀ = Σᵢ xᵢxᵢᵀ + Σ over i < j of (xᵢxⱼᵀ + xⱼxᵢᵀ).

The x of a small cluster is nearly all zeros, so its pairs of rows are summed. A large one has too
many pairs, so its x is written out. Both give the same sums, and the constants affect only speed.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import sparse

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import summing
from wlmc.inputs.groups import Membership
from wlmc.inputs.groups.crossings import Crossing
from wlmc.inputs.groups.membership import distinct_rows

#: Group columns are crossed until they have this many levels. A table of two crossings and two
#: slots then still about fits in the cache.
MOST_CROSSED_LEVELS = 12
#: A pair of rows takes about as long, for each pair of crossings, as so many entries of xxᵀ.
PAIR_COST = 300
#: How many pairs of rows, and how many entries of the clusters' x, are held at once.
PAIRS_AT_ONCE = 1 << 20
TOTALS_AT_ONCE = 1 << 22


def crossings_by_pattern(membership: Membership) -> list[Crossing]:
    """Their ``level`` is each pattern's, so that it serves any choice of the rows."""
    return membership.for_entries(np.arange(membership.n_patterns)).crossed(MOST_CROSSED_LEVELS)


@dataclass(frozen=True)
class SlottedRows:
    """Rows that each have a slot, some groups, and some values.

    Attributes
    ----------
    slot, pattern : (rows,).
    values : (rows, values).
    """

    slot: Ints
    n_slots: int
    pattern: Ints
    crossings: list[Crossing]
    values: Floats

    @property
    def shape(self) -> tuple[int, int, int]:
        """That of x: (values, slots, groups)."""
        return self.values.shape[1], self.n_slots, self.crossings[-1].groups.stop

    def cross_products(self, cluster: Ints) -> Floats:
        """Σ xxᵀ, with x flattened. ``cluster`` is each row's, from 0."""
        n_values, n_slots, n_groups = self.shape
        width = n_values * n_slots * n_groups
        sizes = np.bincount(cluster)
        in_order = summing(cluster, len(sizes)).indices
        pairs = sizes * (sizes + 1) // 2
        is_small = pairs * len(self.crossings) ** 2 * PAIR_COST < width**2

        half: Floats = np.zeros((n_groups, n_groups, n_slots, n_slots, n_values, n_values))
        for rows, counts in in_runs(in_order, sizes, pairs * is_small, PAIRS_AT_ONCE):
            self[rows]._add_pairs(half, counts)
        half = half.transpose(4, 2, 0, 5, 3, 1).reshape(width, width)
        products = half + half.T
        del half  # It is as large as the products.

        for rows, counts in in_runs(in_order, sizes, width * ~is_small, TOTALS_AT_ONCE):
            totals = self[rows]._totals(counts)
            products += totals @ totals.T
        return np.asarray(products)

    def __getitem__(self, rows: Ints) -> Self:
        values = self.values.take(rows, axis=0)
        return replace(self, slot=self.slot[rows], pattern=self.pattern[rows], values=values)

    def _add_pairs(self, half: Floats, sizes: Ints) -> None:
        """Add ½ Σ xᵢxᵢᵀ, and Σ xᵢxⱼᵀ for i < j. The rows are clusters of these ``sizes``, in turn.

        ``half`` is (groups, groups, slots, slots, values, values).
        """
        _, n_slots, n_groups = self.shape
        # Rows that share their slot and their pattern need only one term xᵢxᵢᵀ between them.
        alike, example = distinct_rows([self.slot, self.pattern], len(self.slot))
        first, second = (np.append(example, rows) for rows in pairs_within(sizes))
        terms = outer_products(self.values.take(first, axis=0), self.values.take(second, axis=0))
        own_terms = outer_products(self.values, self.values)
        terms[: len(example)] = added_up(alike, len(example), own_terms) / 2

        n_places = n_slots**2
        slots = (self.slot * n_slots).take(first) + self.slot.take(second)
        offsets = [self._offsets(crossing, n_places) for crossing in self.crossings]
        second_places = [offset.take(second) + slots for offset in offsets]
        sums = half.reshape(n_groups, n_groups, -1)
        for one, offset in zip(self.crossings, offsets, strict=True):
            first_place = offset.take(first)
            for other, second_place in zip(self.crossings, second_places, strict=True):
                place = first_place * other.n_levels + second_place
                by_levels = added_up(place, one.n_levels * other.n_levels * n_places, terms)
                by_group = one.inside @ by_levels.reshape(one.n_levels, -1)
                by_group = by_group.reshape(len(by_group), other.n_levels, -1)
                for of_group, by_level in zip(sums[one.groups], by_group, strict=True):
                    of_group[other.groups] += other.inside @ by_level

    def _totals(self, sizes: Ints) -> Floats:
        """(entries, clusters) each x. The rows are clusters of these ``sizes``, in turn."""
        n_values, n_slots, n_groups = self.shape
        n_places = len(sizes) * n_slots
        place = np.repeat(np.arange(0, n_places, n_slots, dtype=np.int32), sizes) + self.slot
        totals = np.empty((n_groups, n_places * n_values))
        for crossing in self.crossings:
            with_level = self._offsets(crossing, n_places) + place
            by_level = added_up(with_level, crossing.n_levels * n_places, self.values)
            totals[crossing.groups] = crossing.inside @ by_level.reshape(crossing.n_levels, -1)
        by_group = totals.reshape(n_groups, len(sizes), n_slots, n_values)
        return by_group.transpose(3, 2, 0, 1).reshape(-1, len(sizes))

    def _offsets(self, crossing: Crossing, n_places: int) -> Ints:
        """(rows,) where each one's level starts, in a table with so many places for each level."""
        return np.multiply(crossing.level, n_places, dtype=np.int32).take(self.pattern)


def in_runs(in_order: Ints, sizes: Ints, cost: Ints, most: int) -> Iterator[tuple[Ints, Ints]]:
    """The rows and the sizes of the clusters that have a cost, in runs that cost about ``most``.

    ``in_order`` holds the rows' positions, cluster by cluster.
    """
    is_chosen = cost > 0
    if not is_chosen.any():
        return
    rows = in_order[np.repeat(is_chosen, sizes)]
    sizes = sizes[is_chosen]
    run = cost[is_chosen].cumsum() // most
    first_rows = np.append(0, sizes.cumsum())
    for start, end in pairwise([0, *(np.flatnonzero(np.diff(run)) + 1), len(sizes)]):
        yield rows[first_rows[start] : first_rows[end]], sizes[start:end]


def pairs_within(sizes: Ints) -> tuple[Ints, Ints]:
    """The positions i < j within consecutive runs of these sizes."""
    row = np.arange(sizes.sum())
    rows_after = np.repeat(sizes.cumsum() - 1, sizes) - row
    first = np.repeat(row, rows_after)
    # A row's last pair ends with its run, and each pair before that ends one row sooner.
    shift = row + rows_after - (rows_after.cumsum() - 1)
    return first, np.arange(len(first)) + shift.take(first)


def outer_products(left: Floats, right: Floats) -> Floats:
    """(rows, values²) each row's. numpy is far slower if it broadcasts over so short an axis."""
    rows, n_values = left.shape
    products = np.empty((rows, n_values, n_values))
    for one, other in np.ndindex(n_values, n_values):
        np.multiply(left[:, one], right[:, other], out=products[:, one, other])
    return products.reshape(rows, -1)


def added_up(place: Ints, n_places: int, values: Floats) -> Floats:
    """(places, values) the sum of the rows of ``values`` at each place."""
    rows = len(place)
    ones = np.ones(rows), place, np.arange(rows + 1, dtype=place.dtype)
    return np.asarray(sparse.csc_array(ones, (n_places, rows)) @ values)
