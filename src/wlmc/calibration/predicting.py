"""How `predict` takes scores and gives them back: as a table of classes, or as one row."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.arrays import Floats, Ints, TableLike
from wlmc.classes import Classes
from wlmc.errors import InputError
from wlmc.groups.family import OneRow
from wlmc.rows import classes_of


@dataclass(frozen=True)
class Layout:
    """The columns that were given, and where each fitted class stands among them.

    Both are None for one column. With two classes, a corrector sees only the second's scores.
    """

    columns: Any = None
    order: Ints | None = None

    @classmethod
    def of(cls, scores: Any, fitted: tuple[str, ...] | None) -> Self:
        wanted, given = Classes(fitted) if fitted else Classes.numbered(2), classes_of(scores)
        if given is None:
            if len(wanted) > 2:
                cause = f"needs a column for each of the {len(wanted):,} classes that were fitted"
                raise InputError("scores", cause)
            return cls()
        names = given.names if given.is_named else None
        columns = scores.columns if isinstance(scores, pd.DataFrame) else names
        return cls(columns, wanted.order_of("scores", given))

    def as_fitted(self, scores: Floats) -> Floats:
        if self.order is None or np.all(np.diff(self.order) > 0):
            return scores
        return 1 - scores if scores.ndim == 1 else scores[:, self.order]

    def as_given(self, scores: Floats, index: pd.Index) -> Floats | pd.DataFrame:
        if self.order is None:
            return scores
        table = np.column_stack([1 - scores, scores]) if scores.ndim == 1 else scores
        if np.any(np.diff(self.order) < 0):
            table = table[:, np.argsort(self.order)]
        if self.columns is None:
            return table
        return pd.DataFrame(table, index, self.columns, copy=False)


def is_one_row(scores: Any) -> bool:
    """A number, or a dict with a number for each class."""
    if isinstance(scores, Mapping):
        return len(scores) > 1 and all(isinstance(value, Real) for value in scores.values())
    return isinstance(scores, Real)


def quick_row(corrector: Any, score: Any, groups: Any) -> Any:
    """What ``correct`` can take in place of a frame. None if the row needs a table's checks."""
    values = {} if groups is None else groups
    # A float32 is no float here, and takes the way that reads it as its decimal.
    is_binary = isinstance(score, float | int) and len(corrector.classes_ or ()) <= 2
    # wlmc's own correctors only hand their frame to `Groups.assign`. Yours may do anything with it.
    if is_binary and corrector._is_built_in() and isinstance(values, Mapping) and 0 <= score <= 1:
        return OneRow.of(corrector.group_columns_, values)
    return None


def as_table(row: Any) -> TableLike:
    """A row's values as columns of one value each. A table stays as it is."""
    if not isinstance(row, Mapping | pd.Series):
        return [row] if isinstance(row, Real) else row
    is_column = pd.api.types.is_list_like
    return {name: value if is_column(value) else [value] for name, value in row.items()} or None


def as_row(table: Floats | pd.DataFrame, like: Any) -> Any:
    """The way back from `as_table`."""
    [row] = np.asarray(table).tolist()
    return dict(zip(like, row, strict=True)) if isinstance(like, Mapping) else row
