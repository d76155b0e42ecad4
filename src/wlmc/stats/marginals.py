"""Marginal totals: sums over the cells. A cell is one group and one column."""

from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.groups import Membership
from wlmc.inputs.groups.crossings import CrossTables
from wlmc.stats.witnesses import Basis

#: A mass below this is taken as 0. Masses add up to about 1, so this lies above the rounding error
#: of double precision, and far below the mass of one row.
NO_MASS = 1e-12
#: One place in a table of all the patterns takes about as long as adding this many rows to a
#: crossing's table. It was measured, and affects only the speed.
MOST_CROSSED_PER_PLACE = 2


def per_mass(amount: Floats | float, mass: Floats) -> Floats:
    """amount / mass, or NaN where no rows, or signed weights, leave no positive mass."""
    quotient = np.full(np.broadcast(amount, mass).shape, np.nan)
    return np.divide(amount, mass, out=quotient, where=mass > NO_MASS)


def divided(
    amount: Floats | float, divisor: Floats | float, otherwise: Floats | float = 0.0
) -> Floats:
    """amount / divisor, or ``otherwise`` where the divisor is 0."""
    quotient = np.full(np.broadcast(amount, divisor).shape, otherwise, dtype=float)
    return np.divide(amount, divisor, out=quotient, where=divisor != 0)


def indicators(index: Ints, size: int) -> Basis:
    """A partition: each row has the value 1 for the witness at its ``index``, among ``size``."""
    return Basis(index[None], np.ones((1, 1)), size)


class Cells:
    """The cells of these groups and witnesses.

    Rows that agree on every group share a *pattern*. They are first summed by witness and pattern,
    so that the work that grows with the rows does not grow with the groups. In the formulas, c is 1
    if a row is in the group, and w is its witness's value.
    """

    def __init__(self, membership: Membership, basis: Basis) -> None:
        self.membership = membership
        self.basis = basis

    @cached_property
    def place(self) -> Ints:
        """(terms, rows) each row's flat index in an array of (witnesses, patterns)."""
        members = self.membership
        return self.basis.index.astype(np.int64) * members.n_patterns + members.pattern

    @cached_property
    def _tables(self) -> CrossTables:
        """For a partition."""
        return CrossTables(self.membership.crossings, self.basis.index[0], self.basis.size)

    def _by_pattern(
        self, values: Floats | None, power: int = 1, rows: Ints | slice = slice(None)
    ) -> Floats:
        """(witnesses, patterns): Σ values · witness^power over these rows."""
        place = self.place[:, rows]
        if not self.basis.is_partition:
            witness = np.broadcast_to(self.basis.value, self.place.shape)[:, rows]
            values = (witness**power * (1.0 if values is None else values)).ravel()
        shape = (self.basis.size, self.membership.n_patterns)
        sums = np.bincount(place.ravel(), values, shape[0] * shape[1])
        return sums.astype(float, copy=False).reshape(shape)

    def sums(self, values: Floats | None = None, power: int = 1) -> Floats:
        """(groups, witnesses): Σ c · w^power · values. With no values, it counts rows."""
        members = self.membership
        # If few rows share a pattern, a table of the patterns would be nearly empty.
        rows_per_place = len(members.pattern) / (self.basis.size * members.n_patterns)
        if (
            self.basis.is_partition
            and rows_per_place * members.n_crossings < MOST_CROSSED_PER_PLACE
        ):
            return self._tables.sums(values)
        return members.sum_patterns(self._by_pattern(values, power)).T

    def sums_by_column(self, table: sparse.csr_array) -> Floats:
        """(groups, witnesses, columns): `sums` of each column of a sparse table."""
        by_column = np.zeros((table.shape[1], self.membership.n_groups, self.basis.size))
        columns = table.tocsc()
        for sums, (start, end) in zip(by_column, pairwise(columns.indptr), strict=True):
            if end > start:
                rows = columns.indices[start:end]
                values = columns.data[start:end]
                sums[:] = self.membership.sum_patterns(self._by_pattern(values, rows=rows)).T
        return np.moveaxis(by_column, 0, -1)

    def overlaps(self, values: Floats) -> Floats:
        """(witnesses, groups, groups): Σ w · values over the rows in both groups. Values ≥ 0."""
        if self.basis.is_partition and self.membership.overlaps_by_crossings:
            return self._tables.overlaps(values)
        return self.membership.overlaps(self._by_pattern(values))

    def indicator(self, rows: slice) -> sparse.csr_array:
        """(rows, witnesses × groups): the cells that these rows are in, for a partition."""
        n_groups = self.membership.n_groups
        in_groups = self.membership.sparse_indicator[self.membership.pattern[rows]]
        groups_per_row = np.diff(in_groups.indptr)
        first_cell = self.basis.index[0, rows].astype(np.int64) * n_groups
        cell = np.repeat(first_cell, groups_per_row) + in_groups.indices
        shape = len(groups_per_row), self.basis.size * n_groups
        return sparse.csr_array((in_groups.data, cell, in_groups.indptr), shape)
