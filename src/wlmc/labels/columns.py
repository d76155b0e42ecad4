"""What was observed of each row: a regime's columns, and how to slice and join them."""

import copy
from collections.abc import Iterator
from typing import Any, ClassVar, NoReturn, Self, TypeAlias

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, ColumnLike
from wlmc.inputs.classes import Target
from wlmc.inputs.design import Design
from wlmc.labels.arguments import arguments_of

Column: TypeAlias = np.ndarray | pd.DataFrame


class Observations:
    """The rows of a `Supervision`: its columns, their gaps, and the design that drew them."""

    #: The attributes that can hold a value for each row, as an array or a frame. One that holds
    #: None, or one number for all rows, is passed over. If a regime does not list them, they are
    #: named like its constructor's columns.
    per_row: ClassVar[tuple[str, ...]] = ()
    #: What the error about a missing observation goes on to say.
    if_gaps: ClassVar[str] = ""
    #: The pandas index of the inputs, if they had one.
    index: pd.Index | None = None
    #: How the rows were drawn.
    drawn = Design()
    #: In an event of several classes, what counts as positive. For the top label it differs by row.
    target: Target | None = None

    #: (rows,) where the observation is missing.
    _gaps: Bools | None = None
    #: The name of the argument that held the observations, for the error about gaps.
    _observed = ""
    #: For each column of rates that holds estimates, the number of each row's estimate.
    _estimate_of_row: pd.DataFrame | None = None

    def _columns(self) -> Iterator[tuple[str, Column]]:
        """The name and the value of each attribute that holds a value for each row."""
        regime: type = type(self)
        names = self.per_row or [each.name for each in arguments_of(regime) if each.per_row]
        for name in (*names, "target", "_gaps", "_estimate_of_row"):
            value = getattr(self, name, None)
            if isinstance(value, Column):
                yield name, value

    def __len__(self) -> int:
        for _, column in self._columns():
            return len(column)
        raise InputError(type(self).__name__, "must list the attributes of its rows in per_row")

    def __getitem__(self, rows: Any) -> Self:
        """The rows at these positions: a slice, a mask or a list of integers."""
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows)
            rows = rows if rows.size else rows.astype(int)
        subset = copy.copy(self)
        for name, column in self._columns():
            taken = column.iloc[rows] if isinstance(column, pd.DataFrame) else column[rows]
            setattr(subset, name, taken)
        subset.index = None if self.index is None else self.index[rows]
        subset.drawn = self.drawn[rows]
        return subset

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        """Each row of labels is labels again, so numpy would never find their shape."""
        raise InputError(type(self).__name__, "is a kind of labels, where a plain column is needed")

    def __add__(self, other: Self) -> Self:
        """Its rows and then the other's, for a regime that `streams`."""
        both = copy.copy(self)
        for name, first in self._columns():
            parts = [first, getattr(other, name)]
            if isinstance(first, pd.DataFrame):
                setattr(both, name, pd.concat(parts, ignore_index=True))
            else:
                setattr(both, name, np.concatenate(parts))
        both.index = None
        both.drawn = self.drawn + other.drawn
        return both

    def drawn_by(self, design: Design) -> Self:
        """The same observations, from rows that were drawn by this design."""
        changed = copy.copy(self)
        changed.drawn = design
        return changed

    def observed_column(self, name: str, values: ColumnLike, filler: Any = 1) -> pd.Series:
        """Read the observations, note their gaps, and fill those with the first value present.

        A gap is allowed in a row of weight 0. The weights come later, so `check_gaps` refuses the
        others then. A batch may have only such rows, and then takes the ``filler``.
        """
        series = inputs.label_column(name, values)
        self._observed = name
        self._gaps = series.isna().to_numpy()
        if not self._gaps.any():
            return series
        if self._gaps.all():
            return pd.Series([filler] * len(series), series.index)
        first_present = series.iloc[self._gaps.argmin()]
        return series.mask(self._gaps, first_present).infer_objects()

    @property
    def missing(self) -> Bools:
        """(rows,) where nothing was observed."""
        return np.zeros(len(self), dtype=bool) if self._gaps is None else self._gaps

    @property
    def is_observed(self) -> bool:
        """Whether any row was. If none was, the filler need not name one of the classes."""
        return not self.missing.all()

    def check_gaps(self) -> None:
        """Refuse a missing observation in any row that has weight."""
        if self._gaps is not None and self._gaps.any():
            counted = True if self.drawn.weight is None else self.drawn.weight > 0
            is_gap = self._gaps & counted
            inputs.refuse_rows(self._observed, is_gap, "a value is missing", advice=self.if_gaps)


def have_same_rows(first: Observations, second: Observations) -> bool:
    """Whether two regimes of the same type hold equal columns, whatever fills their gaps."""
    if not np.array_equal(first.missing, second.missing):
        return False
    first, second = first[~first.missing], second[~second.missing]
    return all(are_equal(column, getattr(second, name)) for name, column in first._columns())


def are_equal(first: Column, second: Column) -> bool:
    """Frames are compared cell by cell, whatever their types and however they mark a gap."""
    if isinstance(first, pd.DataFrame) and isinstance(second, pd.DataFrame):
        first, second = (each.astype(object).where(each.notna(), None) for each in (first, second))
    return np.array_equal(first, second)


def check_declared(labels: Observations) -> None:
    """Refuse a user's regime that keeps rows where ``labels[rows]`` would not reorder them."""
    if labels.per_row:
        return
    declared = dict(labels._columns())
    for name, value in vars(labels).items():
        if isinstance(value, Column) and name not in declared and value.shape[:1] == (len(labels),):
            cause = f"has a value for each row in {name!r}, so list its columns in per_row"
            raise InputError(type(labels).__name__, cause)
