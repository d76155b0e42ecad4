"""Which regime a user's function makes of which columns, found without reading a row."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError, NeedsRowsError
from wlmc.labels import (
    PU,
    UU,
    Clean,
    Contaminated,
    Gold,
    Noisy,
    Pconf,
    Soft,
    Supervision,
)
from wlmc.labels.base import ONLY_ASKING, Requested
from wlmc.randomness import stream
from wlmc.rows import checked_labels

SUMMABLE = (Clean, Soft, Noisy, PU, UU, Pconf, Contaminated, Gold)
#: The values that a function is likeliest to treat specially.
USUAL = (0.0, 1.0, -1.0, 2.0, 0.5, np.nan)
#: Enough random rows of those for any three columns to meet in nearly every combination.
MARKED_ROWS = 2_000


def needs_rows(argument: str, what: str) -> InputError:
    return NeedsRowsError(
        argument,
        f"{what} needs the rows in memory. Load them, or a random sample, and use wlmc.audit",
    )


def not_as_they_stand() -> InputError:
    cause = "must give Soft, Pconf or Gold their columns as they stand, and use no others. "
    return InputError("supervision", cause + "Work out any other column or number first")


def check_summable(regime: type) -> None:
    if regime not in SUMMABLE:
        raise needs_rows("supervision", regime.__name__)


@dataclass(frozen=True)
class Regime:
    """A function from the label columns to a `Supervision`.

    Attributes
    ----------
    label : one column, which the function gets as a series, or several, which it gets as a frame.
    kind : the class that it makes, or None if it must see real values first.
    passed : for each argument that is made of columns as they stand: its own name for each,
        and the table's.
    fixed : the other arguments.
    """

    supervision: Callable[[Any], Supervision]
    label: str | Sequence[str]
    kind: type | None
    passed: Mapping[str, Mapping[str, str]]
    fixed: Mapping[str, Any]

    @classmethod
    def of(cls, supervision: Callable[[Any], Supervision], label: str | Sequence[str]) -> Self:
        if not callable(supervision):
            raise InputError("supervision", "must be a function, such as lambda y: wlmc.Clean(y)")
        regime = cls(supervision, label, None, {}, {})
        marks = marks_for(regime.columns)
        try:
            request = regime.request(marks)
        except Exception:
            return regime  # It wants real values. If it fails on those too, that error is shown.
        if request is None:
            raise InputError(
                "supervision", "must make its labels from the columns that it is given"
            )
        kind, arguments, named = request.args
        check_summable(kind)
        given = inspect.signature(kind).bind(*arguments, **named).arguments
        passed = {name: marked_columns(value, marks) for name, value in given.items()}
        fixed = {name: given[name] for name, columns in passed.items() if columns is None}
        return cls(supervision, label, kind, {k: v for k, v in passed.items() if v}, fixed)

    @property
    def columns(self) -> list[str]:
        return [self.label] if isinstance(self.label, str) else list(self.label)

    def request(self, values: pd.DataFrame) -> Requested | None:
        """The regime that the function sets out to build from these values, if any."""
        asking = ONLY_ASKING.set(True)
        try:
            # A copy, since it may change them in place.
            self.of_values(values.copy())
        except Requested as request:
            return request
        finally:
            ONLY_ASKING.reset(asking)
        return None

    def narrowed(self) -> Self:
        """With only the columns that it passes on. An engine would ignore any use of the others."""
        passed = {name for columns in self.passed.values() for name in columns.values()}
        if passed == set(self.columns):
            return self
        narrow = replace(self, label=[name for name in self.columns if name in passed])
        try:
            narrow.check_passes(marks_for(self.columns))
        except (LookupError, AttributeError, NameError):
            raise not_as_they_stand() from None
        return narrow

    def check_passes(self, values: pd.DataFrame) -> None:
        """That it does with these values what it did with the marks."""
        if (request := self.request(values)) is None or request.args[0] is not self.kind:
            raise not_as_they_stand()
        kind, arguments, named = request.args
        given = inspect.signature(kind).bind(*arguments, **named).arguments
        for argument, value in self.fixed.items():
            if isinstance(value, Real) and given.get(argument) != value:
                raise not_as_they_stand()
        for argument, columns in self.passed.items():
            frame = as_columns(given.get(argument))
            if frame is None or list(frame) != list(columns):
                raise not_as_they_stand()
            if not all(are_equal(frame[own], values[name]) for own, name in columns.items()):
                raise not_as_they_stand()

    def of_values(self, values: pd.DataFrame) -> Supervision:
        labels = self.supervision(
            values[self.label if isinstance(self.label, str) else self.columns]
        )
        return checked_labels(labels)

    def of_kinds(self, kinds: pd.DataFrame) -> Supervision:
        """For the distinct values of the label columns, as if each were a row."""
        labels = self.of_values(kinds)
        check_summable(type(labels))
        if labels.form().kinds() is None:
            raise needs_rows("supervision", "a rate that differs by row")
        repeated = self.of_values(kinds.iloc[[*range(len(kinds)), 0]].reset_index(drop=True))
        if len(labels) != len(kinds) or repeated.assumptions != labels.assumptions:
            cause = "must treat each row by itself. Work out any prior or rate before the call"
            raise InputError("supervision", cause)
        return labels


def marks_for(columns: Sequence[str]) -> pd.DataFrame:
    """Values that tell the columns apart, and that hardly any change leaves as they are."""
    rng, marks = stream(0, "marks"), {}
    for position, name in enumerate(columns):
        odd = [-0.123 - position, 1e6 + position]
        marks[name] = np.append(odd, rng.choice([*USUAL, *odd], MARKED_ROWS))
    return pd.DataFrame(marks)


def as_columns(value: Any) -> pd.DataFrame | None:
    if not isinstance(value, pd.Series | pd.DataFrame | np.ndarray | Mapping):
        return None
    try:
        return inputs.as_frame("supervision", value)
    except (TypeError, ValueError):
        return None


def are_equal(one: pd.Series, other: pd.Series) -> bool:
    """Row by row, whatever their types and however they mark a gap."""
    present = one.notna().to_numpy()
    return np.array_equal(present, other.notna()) and np.array_equal(one[present], other[present])


def marked_columns(value: Any, marks: pd.DataFrame) -> dict[str, str] | None:
    """As in `Regime.passed`, or None if it is anything else."""
    if (frame := as_columns(value)) is None or len(frame) != len(marks):
        return None
    by_first_mark = {mark: name for name, mark in marks.iloc[0].items()}
    found = {}
    for own, column in frame.items():
        name = by_first_mark.get(first) if isinstance(first := column.iloc[0], Real) else None
        if name is None or not are_equal(column, marks[name]):
            return None
        found[own] = name
    return found
