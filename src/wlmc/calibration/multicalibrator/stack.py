"""A chunk of a model matrix. The groups' terms stay sparse if each row is in few groups."""

from dataclasses import dataclass
from typing import Self, TypeAlias

import numpy as np
from scipy import sparse

from wlmc.inputs.arrays import Bools, Floats

#: An array of (terms, rows), in single precision.
TermTable: TypeAlias = Floats | sparse.csr_array


def as_table(inside: Bools) -> Floats:
    """Indicators as 0 and 1, in single precision."""
    # NumPy converts bytes several times as fast as it does booleans.
    return inside.view(np.uint8).astype(np.float32, order="C")


def dense(table: TermTable) -> Floats:
    return np.asarray(table if isinstance(table, np.ndarray) else table.toarray())


def times_rows(table: TermTable, factor: Floats) -> TermTable:
    """Each row's terms times its factor. The data's rows are the table's columns."""
    if isinstance(table, np.ndarray):
        return table * factor
    return sparse.csr_array(
        (table.data * factor[table.indices], table.indices, table.indptr), table.shape
    )


def products_of(first: TermTable, second: TermTable) -> Floats:
    """first · secondᵀ. A sparse table goes on the left, where it is fast."""
    if isinstance(first, np.ndarray) and not isinstance(second, np.ndarray):
        return dense(second @ first.T).T
    return dense(first @ second.T)


def joined(blocks: list[list[Floats]]) -> Floats:
    """One matrix of these blocks. A lone one needs no copy."""
    return blocks[0][0] if len(blocks) == len(blocks[0]) == 1 else np.block(blocks)


@dataclass(frozen=True)
class Stack:
    """The terms of a chunk of rows: tables of (terms, rows), which stand one above the other."""

    tables: list[TermTable]

    def split(self, by_term: Floats) -> list[Floats]:
        """Views of an array whose first axis is the terms, one for each table."""
        views = []
        start = 0
        for table in self.tables:
            views.append(by_term[start : start + table.shape[0]])
            start += table.shape[0]
        return views

    def combined(self, coefficients: Floats) -> Floats:
        """(rows,) the sum of the terms, each times its coefficient."""
        pairs = zip(self.split(coefficients), self.tables, strict=True)
        return np.asarray(sum(own @ table for own, table in pairs))

    def totals(self, values: Floats) -> Floats:
        """(terms,) the sum over the rows of each term times a value."""
        return np.concatenate([table @ values for table in self.tables])

    def times(self, factor: Floats) -> Self:
        """Each row times its factor. Dense tables are joined, as one large product is fastest."""
        if not all(isinstance(table, np.ndarray) for table in self.tables):
            return type(self)([times_rows(table, factor) for table in self.tables])
        n_terms = sum(len(table) for table in self.tables)
        scaled = np.empty((n_terms, len(factor)), dtype=np.float32)
        for table, place in zip(self.tables, self.split(scaled), strict=True):
            np.multiply(table, factor, out=place)
        return type(self)([scaled])

    def summed(self, unit_of_row: sparse.csr_array) -> Self:
        """The terms summed within each unit. ``unit_of_row`` is an indicator of (rows, units)."""
        return type(self)([table @ unit_of_row for table in self.tables])

    def products_with(self, other: Self) -> Floats:
        """(terms, the other's terms) the sum over the rows of each product of two terms."""
        blocks = [[products_of(own, theirs) for theirs in other.tables] for own in self.tables]
        return joined(blocks)

    def gram(self) -> Floats:
        """(terms, terms) Σᵢ tᵢ tᵢᵀ. It is symmetric, so only half of its blocks are computed."""
        blocks: list[list[Floats]] = [[np.zeros(0)] * len(self.tables) for _ in self.tables]
        for i, first in enumerate(self.tables):
            for j, second in enumerate(self.tables[: i + 1]):
                blocks[i][j] = products_of(first, second)
                blocks[j][i] = blocks[i][j].T
        return joined(blocks)
