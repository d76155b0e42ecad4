"""Sums over cells. A cell is one group and one witness."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy import sparse

from wlmc.arrays import Floats, Ints
from wlmc.groups import Membership
from wlmc.stats.witnesses import Basis

#: A mass below this is rounding error.
NO_MASS = 1e-12
ALL = slice(None)


def per_mass(amount: Floats, mass: Floats) -> Floats:
    """NaN where signed weights leave no positive mass."""
    return np.divide(amount, mass, out=np.full_like(amount, np.nan), where=mass > NO_MASS)


def indicators(index: Ints, size: int) -> Basis:
    """Witnesses of which each row has one."""
    return Basis(index[None], np.ones((1, 1)), size)


def is_constant(values: Floats) -> bool:
    # Most arrays that vary show it at once.
    return bool(values[0] == values[-1] and values.min() == values.max())


def columns_of(table: sparse.csr_array) -> Iterator[tuple[Ints | slice, Floats]]:
    """Each column's rows and values."""
    if table.shape[1] == 1 and table.nnz == table.shape[0]:
        yield ALL, table.data
        return
    columns = table.tocsc()
    for start, end in pairwise(columns.indptr):
        rows = ALL if end - start == table.shape[0] else columns.indices[start:end]
        yield rows, columns.data[start:end]


class Cells:
    """The cells of these groups and witnesses.

    Rows are first summed into *atoms*, each one witness and one pattern of groups, so that the
    work that grows with the rows does not grow with the groups.
    """

    def __init__(self, membership: Membership, basis: Basis) -> None:
        self.membership, self.basis = membership, basis
        self.atom = basis.index.astype(np.int64) * membership.n_patterns + membership.pattern
        self._indicators = basis.value.shape == (1, 1)

    def _atoms(self, values: Floats | None, power: int = 1, rows: Ints | slice = ALL) -> Floats:
        """(witnesses, patterns): Σ values · witness^power over these rows."""
        atom = self.atom[:, rows]
        if not self._indicators:
            witness = np.broadcast_to(self.basis.value, self.atom.shape)[:, rows]
            values = (witness**power * (1.0 if values is None else values)).ravel()
        shape = (self.basis.size, self.membership.n_patterns)
        sums = np.bincount(atom.ravel(), values, shape[0] * shape[1])
        return sums.astype(float, copy=False).reshape(shape)

    def sums(self, values: Floats | None = None, power: int = 1) -> Floats:
        """(groups, witnesses): Σ c · w^power · values. With no values, it counts rows."""
        return self.membership.sum_patterns(self._atoms(values, power)).T

    @cached_property
    def counts(self) -> Floats:
        return self.sums()

    def sums_of_product(
        self, first: Floats, second: Floats | float, sums_of_second: Floats
    ) -> Floats:
        """`sums` of first × second, which needs no pass if the first is the same for all rows."""
        return first[0] * sums_of_second if is_constant(first) else self.sums(first * second)

    def sums_by_column(
        self, table: sparse.csr_array, factor: Floats | None = None, known: Floats | None = None
    ) -> Floats:
        """(columns, groups, witnesses): `sums` of ``factor`` × each column of a sparse table.

        ``known`` are the `sums` of the factor itself, if the caller has them.
        """
        found = np.zeros((table.shape[1], self.membership.n_groups, self.basis.size))
        for own, (rows, values) in zip(found, columns_of(table), strict=True):
            if rows is ALL and is_constant(values) and (factor is None or known is not None):
                own[:] = values[0] * (self.counts if known is None else known)
            elif len(values):
                values = values if factor is None else values * factor[rows]
                own[:] = self.membership.sum_patterns(self._atoms(values, rows=rows)).T
        return found

    def overlaps(self, values: Floats) -> Floats:
        """(witnesses, groups, groups): Σ w · values over the rows in both groups. Values ≥ 0."""
        return self.membership.overlaps(self._atoms(values))

    def by_row(self) -> sparse.csr_array:
        """(rows, witnesses × groups): c · w at each row, kept sparse."""
        inside = self.membership.sparse_indicator[self.membership.pattern]
        counts, groups = np.diff(inside.indptr), self.membership.n_groups
        shape, total = (len(counts), self.basis.size * groups), None
        for witness, value in zip(
            *np.broadcast_arrays(self.basis.index, self.basis.value), strict=True
        ):
            cell = np.repeat(witness.astype(np.int64) * groups, counts) + inside.indices
            term = sparse.csr_array((np.repeat(value, counts), cell, inside.indptr), shape)
            total = term if total is None else total + term
        return total
