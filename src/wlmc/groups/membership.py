"""Which rows are in which groups, without an array of rows × groups."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc.arrays import Bools, Floats, Ints

#: Entries in a block of groups × patterns: small enough for the cache, large enough for BLAS.
BLOCK = 1 << 20


def distinct_rows(codes: list[Ints], rows: int) -> tuple[Ints, Ints]:
    """Number the distinct combinations of codes. Return each row's number, and a row for each."""
    key, size = np.zeros(rows, dtype=np.int64), 1
    for column in codes:
        radix = int(column.max()) + 1
        if size * radix >= 2**62:
            key, seen = pd.factorize(key, sort=True)
            size = len(seen)
        key *= radix
        key += column
        size *= radix
    if size <= 4 * rows:
        pattern = (np.cumsum(np.bincount(key, minlength=size) > 0) - 1)[key]
    else:
        pattern = pd.factorize(key, sort=True)[0]
    example = np.empty(pattern.max() + 1, dtype=np.int64)
    example[pattern] = np.arange(rows)
    return pattern, example


@dataclass(frozen=True)
class Membership:
    """Rows that agree on every group column share a *pattern*, and sums go through the patterns.

    Attributes
    ----------
    pattern : (rows,) each row's pattern.
    codes : (columns, patterns) each pattern's code in each column.
    basic : (2, basic groups) the column and the code that define each basic group.
    factors : (depth, groups) the basic groups that each group intersects. 0 is everyone.
    """

    pattern: Ints
    codes: Ints
    basic: Ints
    factors: Ints

    @property
    def n_groups(self) -> int:
        return self.factors.shape[1]

    @property
    def n_patterns(self) -> int:
        return self.codes.shape[1]

    def only(self, groups: Ints | list[int]) -> Self:
        return replace(self, factors=self.factors[:, groups])

    def of_rows(self, rows: slice | Ints | Bools) -> Self:
        """For some of the rows, with only the patterns that they have."""
        own = self.pattern[rows]
        pattern, example = distinct_rows([own], len(own))
        return replace(self, pattern=pattern, codes=self.codes[:, own[example]])

    def twice(self) -> Self:
        """For the rows repeated: these groups within the first copy, and then within the second."""
        copy = np.repeat([0, 1], self.n_patterns).astype(self.codes.dtype)
        new_column, new_basic = len(self.codes), self.basic.shape[1]
        return type(self)(
            np.concatenate([self.pattern, self.pattern + self.n_patterns]),
            np.vstack([np.tile(self.codes, 2), copy]),
            np.hstack([self.basic, [[new_column] * 2, [0, 1]]]),
            np.vstack([np.tile(self.factors, 2), np.repeat([0, 1], self.n_groups) + new_basic]),
        )

    def indicator(self, patterns: Ints | slice) -> Bools:
        """(groups, patterns): whether each of these patterns is in each group."""
        if self.n_groups * self.n_patterns <= BLOCK:
            return self._whole_indicator[:, patterns]
        return self._indicator(patterns)

    @cached_property
    def _whole_indicator(self) -> Bools:
        return self._indicator(slice(None))

    def _indicator(self, patterns: Ints | slice) -> Bools:
        needed, factors = np.unique(self.factors, return_inverse=True)
        column, code = self.basic[:, needed]
        basic = self.codes[:, patterns][column] == code[:, None].astype(self.codes.dtype)
        inside = basic[factors[0]]
        for factor in factors[1:]:
            inside &= basic[factor]
        return inside

    def blocks(self, length: int) -> Iterator[slice]:
        step = max(BLOCK // self.n_groups, 1024)
        return (slice(start, start + step) for start in range(0, length, step))

    def rows_of(self, group: int) -> Bools:
        return self.only([group]).indicator(slice(None))[0].take(self.pattern)

    def sum_patterns(self, values: Floats | Ints) -> Floats:
        """Turn (..., patterns) into (..., groups), summing over each group's patterns."""
        total = np.zeros((*values.shape[:-1], self.n_groups))
        for block in self.blocks(self.n_patterns):
            total += values[..., block] @ self.indicator(block).astype(float).T
        return total

    def sum_groups(self, values: Floats) -> Floats:
        """Turn (groups,) into (patterns,), summing over the groups that each pattern is in."""
        return np.concatenate([values @ self.indicator(b) for b in self.blocks(self.n_patterns)])

    def sizes(self) -> Ints:
        return self.sum_patterns(np.bincount(self.pattern)).astype(int)

    def sparse_indicator(self) -> sparse.csr_array:
        """(patterns, groups)."""
        blocks = [sparse.csr_array(self.indicator(b).T) for b in self.blocks(self.n_patterns)]
        return sparse.vstack(blocks, format="csr")

    def gram(self, patterns: Ints, weight: Floats) -> Floats:
        """(groups, groups): Σ weight · c(pattern) c(pattern)ᵀ, for weight ≥ 0."""
        total = np.zeros((self.n_groups, self.n_groups))
        for block in self.blocks(len(patterns)):
            # One array times its own transpose, in single precision, is a quarter of the work.
            root = self.indicator(patterns[block]) * np.sqrt(weight[block]).astype(np.float32)
            total += root @ root.T
        return total
