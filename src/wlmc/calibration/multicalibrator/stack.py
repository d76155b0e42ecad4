"""A block of rows as terms. The groups' terms stay sparse if each row is in few of the groups."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from wlmc.arrays import Floats

#: An array of (terms, rows), in single precision.
Table: TypeAlias = Floats | sparse.csr_array


def dense(table: Table) -> Floats:
    return np.asarray(table if isinstance(table, np.ndarray) else table.toarray())


def times_rows(table: Table, factor: Floats) -> Table:
    if isinstance(table, np.ndarray):
        return table * factor
    return sparse.csr_array(
        (table.data * factor[table.indices], table.indices, table.indptr), table.shape
    )


def products_of(first: Table, second: Table) -> Floats:
    """first · secondᵀ. A sparse table goes on the left, where it is fast."""
    if isinstance(first, np.ndarray) and not isinstance(second, np.ndarray):
        return dense(second @ first.T).T
    return dense(first @ second.T)


@dataclass(frozen=True)
class Terms:
    """Tables of (terms, rows), which stand one above the other."""

    parts: list[Table]

    def combined(self, coefficients: Floats) -> Floats:
        """(rows,) the sum of the terms, each times its coefficient."""
        ends = np.cumsum([part.shape[0] for part in self.parts])
        pairs = zip(np.split(coefficients, ends[:-1]), self.parts, strict=True)
        return np.asarray(np.sum([own @ part for own, part in pairs], axis=0))

    def totals(self, values: Floats) -> Floats:
        """(terms,) the sum over the rows of each term times a value."""
        return np.concatenate([part @ values for part in self.parts])

    def times(self, factor: Floats) -> Self:
        return type(self)([times_rows(part, factor) for part in self.parts])

    def summed(self, unit_of_row: sparse.csr_array) -> Self:
        """With a column for each unit, from an array of (rows, units)."""
        return type(self)([part @ unit_of_row for part in self.parts])

    def gram(self) -> Floats:
        """(terms, terms) the sum over the rows of each product of two terms."""
        blocks: list[list[Floats]] = [[np.zeros(0)] * len(self.parts) for _ in self.parts]
        for i, first in enumerate(self.parts):
            for j, second in enumerate(self.parts[: i + 1]):
                blocks[i][j] = products_of(first, second)
                blocks[j][i] = blocks[i][j].T
        return np.block(blocks)
