"""Which rows are in which groups, without an array of rows × groups.

Every statistic needs Σᵢ c(xᵢ) vᵢ for each group c. Rows are first summed by pattern, which takes
one pass, and the patterns are then summed by group, in whichever of three ways is cheapest: a
sparse product, a table of marginal totals, or a dense product in blocks. All give the same sums,
so the constants here only affect the speed. Rows that seldom share a pattern go by `crossings`.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc.inputs.arrays import Bools, Floats, Ints, chunks, looked_up, renumbered
from wlmc.inputs.groups.crossings import MOST_LEVELS, Crossing, runs_of
from wlmc.inputs.groups.margins import MarginalTotals

#: Entries in a block of groups × patterns: small enough for the cache, large enough for BLAS.
ENTRIES_IN_BLOCK = 1 << 20
#: Groups are kept sparse if a row can be in at most this share of them.
SPARSE_SHARE = 0.05
#: The most places in a table of `MarginalTotals`: 2 MB for each sum.
MOST_MARGINAL_PLACES = 1 << 18
#: One of those places takes about as long as this many entries of a dense product.
PLACE_COST = 4
#: As measured, in nanoseconds for each row: a table of two crossings, and what each of G groups and
#: each of their G² pairs costs in a dense product.
TABLE_COST, GROUP_COST, PAIR_COST = 3, 1, 1 / 60


def distinct_rows(codes: list[Ints], rows: int) -> tuple[Ints, Ints]:
    """Number the distinct combinations of codes. Return each row's number, and a row for each."""
    # A row's codes are the digits of one number, which is renumbered before it could overflow.
    key = np.zeros(rows, dtype=np.int64)
    size = 1
    for column in codes:
        radix = int(column.max()) + 1
        if size * radix >= 2**62:
            key, seen = pd.factorize(key, sort=True)
            size = len(seen)
        key *= radix
        key += column
        size *= radix
    pattern, used = renumbered(key, size)
    example = np.empty(len(used), dtype=np.int64)
    example[pattern] = np.arange(rows)
    return pattern.astype(np.intp), example


def patterns_of(codes: list[Ints], rows: int) -> tuple[Ints, Ints]:
    """Each row's number as in `distinct_rows`, and each number's codes as (columns, patterns)."""
    if not codes:
        return np.zeros(rows, dtype=np.uint8), np.zeros((0, 1), dtype=np.uint8)
    radices = [int(column.max()) + 1 for column in codes]
    size = math.prod(radices)
    if size >= 2**62:
        pattern, example = distinct_rows(codes, rows)
        return pattern, np.stack([column[example] for column in codes])
    # The codes are the digits of one number, as narrow as can be, and are read back from it.
    key = np.zeros(rows, dtype=np.min_scalar_type(max(size - 1, *radices)))
    for part in chunks(rows):
        digits = key[part]
        for column, radix in zip(codes, radices, strict=True):
            digits *= radix
            np.add(digits, column[part], out=digits, dtype=key.dtype, casting="unsafe")
    pattern, used = renumbered(key, size)
    by_pattern = np.empty(
        (len(codes), len(used)), np.result_type(*{column.dtype for column in codes})
    )
    rest = used.astype(key.dtype)
    for digit, radix in zip(by_pattern[::-1], radices[::-1], strict=True):
        quotient = rest // radix
        digit[:] = rest - quotient * radix
        rest = quotient
    return pattern, by_pattern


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
        """For the same rows, and only these groups."""
        return replace(self, factors=self.factors[:, groups])

    def of_rows(self, rows: slice | Ints | Bools) -> Self:
        """For some of the rows, with only the patterns that they have."""
        chosen = self.pattern[rows]
        pattern, example = distinct_rows([chosen], len(chosen))
        return replace(self, pattern=pattern, codes=self.codes[:, chosen[example]])

    def for_entries(self, pattern: Ints) -> Self:
        """For other entries, which have these of its patterns."""
        return replace(self, pattern=pattern)

    def __add__(self, other: Self) -> Self:
        """For its rows and then the other's, which are in the same groups."""
        codes = np.hstack([self.codes, other.codes])
        number, example = distinct_rows(list(codes), codes.shape[1])
        pattern = [number[self.pattern], number[self.n_patterns :][other.pattern]]
        return replace(self, pattern=np.concatenate(pattern), codes=codes[:, example])

    def indicator(self, patterns: Ints | slice) -> Bools:
        """(groups, patterns): whether each of these patterns is in each group."""
        if self.n_groups * self.n_patterns <= ENTRIES_IN_BLOCK:
            whole = self._whole_indicator
            return whole[:, patterns] if isinstance(patterns, slice) else whole.take(patterns, 1)
        return self._indicator(patterns)

    @cached_property
    def _whole_indicator(self) -> Bools:
        return self._indicator(slice(None))

    @cached_property
    def _whole_in_floats(self) -> Floats:
        return self._whole_indicator.astype(float)

    def _indicator(self, patterns: Ints | slice) -> Bools:
        needed, factors = np.unique(self.factors, return_inverse=True)
        column, code = self.basic[:, needed]
        basic = self.codes[:, patterns][column] == code[:, None].astype(self.codes.dtype)
        inside = basic[factors[0]]
        for factor in factors[1:]:
            inside &= basic[factor]
        return inside

    def blocks(self, length: int) -> Iterator[slice]:
        return chunks(length, max(ENTRIES_IN_BLOCK // self.n_groups, 1024))

    @cached_property
    def _by_columns(self) -> list[tuple[Ints, Ints]]:
        """Each choice of columns, with the groups that it defines. Those never overlap."""
        by_choice = defaultdict(list)
        for group, columns in enumerate(self.basic[0, self.factors].T.tolist()):
            by_choice[tuple(columns)].append(group)
        return [(np.array(columns), np.array(groups)) for columns, groups in by_choice.items()]

    @property
    def most_groups_per_row(self) -> int:
        return len(self._by_columns)

    @cached_property
    def is_sparse(self) -> bool:
        return self.most_groups_per_row <= SPARSE_SHARE * self.n_groups

    @cached_property
    def sparse_indicator(self) -> sparse.csr_array:
        """(patterns, groups)."""
        if not self.is_sparse:
            blocks = [sparse.csr_array(self.indicator(b).T) for b in self.blocks(self.n_patterns)]
            return sparse.vstack(blocks, format="csr")
        found = self._group_by_choice.T
        inside = found < self.n_groups
        ends = np.cumsum(inside.ravel())[found.shape[1] - 1 :: found.shape[1]]
        entries = np.ones(ends[-1], dtype=bool), found[inside], np.append(0, ends)
        return sparse.csr_array(entries, (self.n_patterns, self.n_groups))

    @cached_property
    def _group_by_choice(self) -> Ints:
        """(choices of columns, patterns) each one's group, or one past the last if it has none."""
        found = np.empty((len(self._by_columns), self.n_patterns), dtype=np.int32)
        for group_of_pattern, (columns, groups) in zip(found, self._by_columns, strict=True):
            # Number the codes of the groups and of the patterns alike, and match the numbers.
            codes = np.hstack([self.basic[1, self.factors[:, groups]], self.codes[columns]])
            number, _ = patterns_of(list(codes), codes.shape[1])
            group_of_number = np.full(int(number.max()) + 1, self.n_groups, dtype=np.int32)
            group_of_number[number[: len(groups)]] = groups
            group_of_pattern[:] = looked_up(group_of_number, number[len(groups) :])
        return found

    def _runs(self, most_levels: int) -> list[tuple[slice, list[int]]]:
        radices = [int(column.max()) + 1 for column in self.codes]
        return runs_of(self.basic[0, self.factors].T.tolist(), radices, most_levels)

    @cached_property
    def n_crossings(self) -> int:
        return len(self._runs(MOST_LEVELS))

    @cached_property
    def crossings(self) -> list[Crossing]:
        return self.crossed(MOST_LEVELS)

    def crossed(self, most_levels: int) -> list[Crossing]:
        """Crossings of few columns. Together they hold every group once, in order."""
        found = []
        for groups, columns in self._runs(most_levels):
            level, by_level = patterns_of([self.codes[i] for i in columns], self.n_patterns)
            codes = np.zeros((len(self.codes), by_level.shape[1]), self.codes.dtype)
            codes[columns] = by_level
            inside = replace(self, codes=codes, factors=self.factors[:, groups])._whole_indicator
            if inside.shape[1] > max(most_levels, len(inside)):
                # Combinations that are too small to be groups need only one level between them.
                merged, example = distinct_rows(list(inside), inside.shape[1])
                level, inside = looked_up(merged, level), inside[:, example]
            of_rows = looked_up(level, self.pattern)
            found.append(Crossing(groups, of_rows, sparse.csr_array(inside, dtype=np.float32)))
        return found

    @property
    def overlaps_by_crossings(self) -> bool:
        """Whether tables of two crossings are faster than `overlaps`."""
        tables = math.comb(self.n_crossings + 1, 2)
        dense_cost = GROUP_COST * self.n_groups + PAIR_COST * self.n_groups**2
        return TABLE_COST * tables <= dense_cost and (self.is_sparse or self._margins is None)

    @cached_property
    def _margins(self) -> MarginalTotals | None:
        """None unless it is the faster way to the groups' sums."""
        column, code = self.basic
        last = np.zeros(len(self.codes), dtype=int)
        np.maximum.at(last, column, code + 1)
        size = math.prod((last[1:] + 1).tolist())
        is_slower = PLACE_COST * size * len(last) > self.n_groups * self.n_patterns
        if size > MOST_MARGINAL_PLACES or is_slower:
            return None
        groups = np.repeat(last[:, None], self.n_groups, axis=1)
        groups[column[self.factors], np.arange(self.n_groups)] = code[self.factors]
        # Everyone's column needs no axis.
        return MarginalTotals(tuple(last[1:] + 1), self.codes[1:], groups[1:])

    def rows_of(self, group: int) -> Bools:
        """(rows,) whether each is in this group."""
        if self.n_groups * self.n_patterns <= ENTRIES_IN_BLOCK:
            return np.asarray(self._whole_indicator[group].take(self.pattern))
        return self.only([group]).indicator(slice(None))[0].take(self.pattern)

    def sum_patterns(self, values: Floats | Ints) -> Floats:
        """Turn (..., patterns) into (..., groups), summing over each group's patterns."""
        flat = values.reshape(-1, self.n_patterns)
        shape = (*values.shape[:-1], self.n_groups)
        if self.is_sparse:
            return np.asarray(flat.astype(float, copy=False) @ self.sparse_indicator).reshape(shape)
        if self._margins is not None:
            return self._margins.sums(flat.astype(float, copy=False)).reshape(shape)
        if self.n_groups * self.n_patterns <= ENTRIES_IN_BLOCK:
            return np.asarray(values @ self._whole_in_floats.T)
        total = np.zeros(shape)
        for block in self.blocks(self.n_patterns):
            total += values[..., block] @ self.indicator(block).astype(float).T
        return total

    def sum_groups(self, values: Floats) -> Floats:
        """Turn (groups,) into (patterns,), summing over the groups that each pattern is in."""
        return np.concatenate([values @ self.indicator(b) for b in self.blocks(self.n_patterns)])

    def totals(self, values: Floats | None = None) -> Floats:
        """(groups,) the sum of one value for each row. With none, it counts the rows."""
        return self.sum_patterns(np.bincount(self.pattern, values, self.n_patterns))

    def sizes(self) -> Ints:
        return self.totals().astype(int)

    def overlaps(self, values: Floats) -> Floats:
        """Turn (sums, patterns) ≥ 0 into (sums, groups, groups), over what two groups share."""
        if self._margins is not None:
            return self._margins.overlaps(values)
        blocks = np.empty((len(values), self.n_groups, self.n_groups), dtype=np.float32)
        for block, weight in zip(blocks, values, strict=True):
            patterns = np.flatnonzero(weight > 0)
            block[:] = self._gram(patterns, weight[patterns])
        return blocks

    def _gram(self, patterns: Ints, weight: Floats) -> Floats:
        """(groups, groups): Σ weight · c(pattern) c(pattern)ᵀ."""
        total = np.zeros((self.n_groups, self.n_groups))
        for block in self.blocks(len(patterns)):
            # One array times its own transpose, in single precision, is a quarter of the work.
            root = self.indicator(patterns[block]) * np.sqrt(weight[block]).astype(np.float32)
            total += root @ root.T
        return total
