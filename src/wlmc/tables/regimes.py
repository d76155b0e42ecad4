"""Which regime a user's function makes of which columns, found without reading a row."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.rows import checked_labels
from wlmc.supervision import (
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
from wlmc.supervision.base import ONLY_ASKING, Requested

SUMMABLE = (Clean, Soft, Noisy, PU, UU, Pconf, Contaminated, Gold)


def needs_rows(argument: str, what: str) -> InputError:
    return InputError(
        argument,
        f"{what} needs the rows in memory. Load them, or a random sample, and use wlmc.audit",
    )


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
        # No function that changes a column's values leaves all of these marks as they are.
        marks = {n: [-0.123 - i, np.nan, 1e6 + i, 0.5] for i, n in enumerate(regime.columns)}
        asking = ONLY_ASKING.set(True)
        try:
            regime.of_values(pd.DataFrame(marks))
        except Requested as request:
            kind, arguments, named = request.args
        except Exception:
            return regime  # It wants real values. If it fails on those too, that error is shown.
        else:
            raise InputError(
                "supervision", "must make its labels from the columns that it is given"
            )
        finally:
            ONLY_ASKING.reset(asking)
        check_summable(kind)
        given = inspect.signature(kind).bind(*arguments, **named).arguments
        passed = {name: marked_columns(value, marks) for name, value in given.items()}
        fixed = {name: given[name] for name, columns in passed.items() if columns is None}
        return cls(supervision, label, kind, {k: v for k, v in passed.items() if v}, fixed)

    @property
    def columns(self) -> list[str]:
        return [self.label] if isinstance(self.label, str) else list(self.label)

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


def marked_columns(value: Any, marks: Mapping[str, list[float]]) -> dict[str, str] | None:
    """As in `Regime.passed`, or None if it is anything else."""
    if not isinstance(value, pd.Series | pd.DataFrame | np.ndarray | Mapping):
        return None
    try:
        frame = inputs.as_frame("supervision", value).astype(float)
    except (TypeError, ValueError):
        return None
    found = {
        own: name
        for own in frame.columns
        for name, mark in marks.items()
        if np.array_equal(frame[own], mark, equal_nan=True)
    }
    return found if len(found) == frame.shape[1] else None
