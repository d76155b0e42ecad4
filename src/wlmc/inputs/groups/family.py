"""The groups that a table defines: everyone, each column's groups, their intersections."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import combinations, product
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError, choices
from wlmc.inputs.arrays import Ints
from wlmc.inputs.groups.columns import EVERYONE, Column, with_text_as_categories
from wlmc.inputs.groups.membership import Membership, patterns_of

#: A stated limit. The test holds a covariance for every two groups, so its memory is their square.
MAX_GROUPS = 2_000
#: The most single rows' memberships that are kept, at a few kilobytes each.
MOST_SERVED = 2_000


def count_groups(sizes: list[int], depth: int) -> int:
    """How many groups columns of these sizes give, found without listing them.

    It is the sum of the coefficients of Π (1 + size · t), up to the power ``depth``.
    """
    by_depth = [1] + [0] * depth
    for size in sizes:
        for level in range(depth, 0, -1):
            by_depth[level] += size * by_depth[level - 1]
    return sum(by_depth)


class OneRow(NamedTuple):
    """A row's code in each column. It stands in for a frame, which takes far longer to make."""

    codes: tuple[int, ...]

    @classmethod
    def of(cls, columns: Sequence[Column], values: Mapping[Any, Any]) -> Self | None:
        """None unless every column has a value that `Column.code` can place."""
        codes = [column.code(values.get(column.name)) for column in columns]
        known = tuple(code for code in codes if code is not None)
        return cls(known) if len(known) == len(codes) else None


@dataclass(frozen=True)
class Groups:
    """Group definitions, learned from one table and applicable to others.

    Each term lists the basic groups that it intersects, numbered as in `basic_names`.
    """

    columns: tuple[Column, ...]
    terms: tuple[tuple[int, ...], ...]

    @classmethod
    def of(cls, frame: pd.DataFrame, depth: int = 1) -> Self:
        return cls.of_columns([Column.of(name, frame[name]) for name in frame.columns], depth)

    @classmethod
    def of_columns(cls, columns: Sequence[Column], depth: int = 1) -> Self:
        """Everyone, and every intersection of groups from up to ``depth`` different columns."""
        depth = min(inputs.whole_number("depth", depth, least=1), len(columns))
        sizes = [len(column.group_names) for column in columns]
        if (count := count_groups(sizes, depth)) > MAX_GROUPS:
            raise InputError(
                "groups",
                f"at depth {depth} these columns give {count:,} groups, and the limit is "
                f"{MAX_GROUPS:,}. Use fewer columns, fewer values or a lower depth",
            )
        ends = (1 + np.cumsum(sizes, dtype=int)).tolist()
        ranges = [range(end - size, end) for end, size in zip(ends, sizes, strict=True)]
        terms = [
            term
            for level in range(1, depth + 1)
            for chosen in combinations(ranges, level)
            for term in product(*chosen)
        ]
        return cls(tuple(columns), ((0,), *terms))

    @property
    def basic_names(self) -> list[str]:
        return [EVERYONE, *(name for column in self.columns for name in column.group_names)]

    @property
    def names(self) -> list[str]:
        basic = self.basic_names
        return [" & ".join(basic[factor] for factor in term) for term in self.terms]

    @property
    def has_intersections(self) -> bool:
        return any(len(term) > 1 for term in self.terms)

    def large_enough(self, sizes: Ints, min_size: int) -> list[int]:
        """The positions of all but the intersections of fewer rows, by the groups' ``sizes``."""
        return [i for i, term in enumerate(self.terms) if len(term) == 1 or sizes[i] >= min_size]

    def only(self, groups: list[int]) -> Self:
        return replace(self, terms=tuple(self.terms[i] for i in groups))

    def assign(self, frame: pd.DataFrame | OneRow) -> Membership:
        """Place a table's rows in these groups. Columns are matched by name."""
        if isinstance(frame, OneRow):
            return self._of_one_row(frame)
        for column in self.columns:
            if column.name not in frame.columns:
                hint = choices(column.name, frame.columns)
                raise InputError("groups", f"lacks the column {column.name!r}. {hint}")
        by_column = [column.codes(frame[column.name]) for column in self.columns]
        pattern, by_pattern = patterns_of(by_column, len(frame))
        # Everyone has the code 0 in a column of its own.
        return Membership(pattern, np.pad(by_pattern, [(1, 0), (0, 0)]), *self._definitions)

    def _of_one_row(self, row: OneRow) -> Membership:
        """Requests repeat a few patterns, and a membership keeps what it has worked out."""
        if (found := self._served.get(row)) is None:
            if len(self._served) >= MOST_SERVED:
                self._served.clear()
            codes = np.array([0, *row.codes])[:, None]
            found = Membership(np.zeros(1, dtype=np.intp), codes, *self._definitions)
            self._served[row] = found
        return found

    @cached_property
    def _served(self) -> dict[OneRow, Membership]:
        return {}

    @cached_property
    def _definitions(self) -> tuple[Ints, Ints]:
        """A membership's ``basic`` and ``factors``."""
        basic = [(0, 0)] + [
            (position, code)
            for position, column in enumerate(self.columns, start=1)
            for code in range(len(column.group_names))
        ]
        depth = max(map(len, self.terms))
        factors = [term + (0,) * (depth - len(term)) for term in self.terms]
        return np.array(basic).T, np.array(factors).T

    def cautions(self) -> tuple[str, ...]:
        return tuple(text for column in self.columns for text in column.cautions())

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        columns = [
            Column(**{**column, "values": tuple(column["values"]), "edges": tuple(column["edges"])})
            for column in saved["columns"]
        ]
        return cls(tuple(columns), tuple(map(tuple, saved["terms"])))


class Grouped(NamedTuple):
    """Some groups, and which of a table's rows are in them."""

    family: Groups
    membership: Membership

    @classmethod
    def of(cls, frame: pd.DataFrame, depth: int = 1, min_size: int = 1) -> "Grouped":
        """A table's groups and members, without the intersections of under ``min_size`` rows."""
        min_size = inputs.whole_number("min_size", min_size, least=1)
        frame = with_text_as_categories(frame)
        family = Groups.of(frame, depth)
        membership = family.assign(frame)
        if family.has_intersections:
            kept = family.large_enough(membership.sizes(), min_size)
            family, membership = family.only(kept), membership.only(kept)
        return cls(family, membership)

    @classmethod
    def of_everyone(cls, rows: int) -> "Grouped":
        return cls.of(pd.DataFrame(index=range(rows)))

    @property
    def names(self) -> list[str]:
        return self.family.names
