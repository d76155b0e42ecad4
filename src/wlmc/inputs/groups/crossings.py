"""Sums over groups through small contingency tables, for rows that seldom share a pattern.

A table of all the columns would then be nearly empty. But a few columns at a time have few
*levels*, or combinations of codes. So each such *crossing* of columns gets its own table, which one
pass fills. What two groups share needs a table of two crossings.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
from scipy import sparse

from wlmc.inputs.arrays import Floats, Ints

#: Columns are crossed until they have this many levels. A table of two crossings and 20 bands then
#: stays in the cache.
MOST_LEVELS = 64


def runs_of(
    columns_by_group: list[list[int]], radices: list[int], most_levels: int
) -> list[tuple[slice, list[int]]]:
    """The groups and the columns of each crossing, which takes in groups while it stays small.

    ``radices`` are how many codes each column has.
    """

    def levels(columns: set[int]) -> int:
        return math.prod(radices[column] for column in columns)

    starts = [0]
    crossed: list[set[int]] = [set()]
    for group, own in enumerate(map(set, columns_by_group)):
        if own <= crossed[-1]:
            continue
        if levels(crossed[-1] | own) > max(most_levels, levels(crossed[-1]), levels(own)):
            starts.append(group)
            crossed.append(set())
        crossed[-1] |= own
    ends = pairwise([*starts, len(columns_by_group)])
    return [(slice(*run), sorted(each)) for run, each in zip(ends, crossed, strict=True)]


@dataclass(frozen=True)
class Crossing:
    """Some columns, and a run of groups that they alone define.

    Attributes
    ----------
    level : (rows,) each one's combination of codes in those columns. Some may share a level.
    inside : (groups, levels) 1 where a level is in a group.
    """

    groups: slice
    level: Ints
    inside: sparse.csr_array

    @property
    def n_levels(self) -> int:
        return int(self.inside.shape[1])


@dataclass(frozen=True)
class CrossTables:
    """Sums by group and by ``part``: each row's in some partition, such as its band."""

    crossings: Sequence[Crossing]
    part: Ints
    n_parts: int

    def sums(self, values: Floats | None) -> Floats:
        """(groups, parts) the sum of a value for each row. With none, it counts the rows."""
        by_level = self._by_level(values)
        pairs = zip(self.crossings, by_level, strict=True)
        return np.vstack([crossing.inside @ table for crossing, table in pairs])

    def overlaps(self, values: Floats) -> Floats:
        """(parts, groups, groups) the same over the rows in both groups, in single precision."""
        n_groups = self.crossings[-1].groups.stop
        blocks = np.empty((self.n_parts, n_groups, n_groups), np.float32)

        def fill(first: Crossing, second: Crossing, by_level: Floats) -> None:
            """From (the first's levels, parts, the second's groups)."""
            shared = first.inside @ by_level.reshape(first.n_levels, -1)
            shared = shared.reshape(len(shared), self.n_parts, -1)
            blocks[:, first.groups, second.groups] = shared.transpose(1, 0, 2)
            if first is not second:
                blocks[:, second.groups, first.groups] = shared.transpose(1, 2, 0)

        for crossing, table in zip(self.crossings, self._by_level(values), strict=True):
            inside = crossing.inside.toarray().T
            fill(crossing, crossing, table.astype(np.float32)[..., None] * inside[:, None])
        for i, j in combinations(range(len(self.crossings)), 2):
            first, second = self.crossings[i], self.crossings[j]
            size = first.n_levels * self.n_parts
            place = np.multiply(second.level, size, dtype=np.intp)
            place += self._places[i]
            of_both = np.bincount(place, values, second.n_levels * size).reshape(-1, size)
            fill(first, second, (second.inside @ of_both).T)
        return blocks

    def _by_level(self, values: Floats | None) -> list[Floats]:
        """Each crossing's table of (levels, parts)."""
        return [
            np.bincount(place, values, crossing.n_levels * self.n_parts)
            .astype(float, copy=False)
            .reshape(-1, self.n_parts)
            for crossing, place in zip(self.crossings, self._places, strict=True)
        ]

    @cached_property
    def _places(self) -> list[Ints]:
        """Each row's flat index in each table of `_by_level`."""
        places = [np.multiply(each.level, self.n_parts, dtype=np.intp) for each in self.crossings]
        return [np.add(place, self.part, out=place, casting="unsafe") for place in places]
