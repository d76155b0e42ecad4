"""What comes with ``X`` and ``y``: the groups, the regime's per-row arguments and the design."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import TableLike
from wlmc.errors import InputError, choices

#: The regimes' arguments that can have a value for each row.
PER_ROW = (
    "false_positive_rate",
    "false_negative_rate",
    "label_frequency",
    "pair",
    "cheap",
    "chance",
    "workers",
)
#: The sampling design.
DRAWN = ("sample_weight", "clusters", "strata")
# scikit-learn keeps the name `groups` for the metadata of its splitters.
GROUPS = "sensitive_features"
#: All of these are requested by default.
OURS = (GROUPS, *PER_ROW, *DRAWN)


def refuse_unknown(names: Iterable[str], known: Sequence[str] = OURS) -> None:
    for name in names:
        if name == "groups" and name not in known:
            cause = f"give the groups to correct as {GROUPS}, and dependent rows as clusters"
            raise InputError(name, cause)
        if name not in known:
            raise InputError(name, f"is not an argument here. {choices(name, known)}")


def with_length(values: Any) -> Any:
    """scikit-learn accepts any object that has ``__array__``."""
    is_opaque = hasattr(values, "__array__") and not hasattr(values, "__len__")
    return np.asarray(values) if is_opaque else values


def row_count(values: Any) -> int | None:
    """None for a value that is not a collection of rows. A sparse matrix has no ``len``."""
    if hasattr(values, "shape"):
        return int(values.shape[0]) if values.shape else None
    return len(values) if isinstance(values, list | tuple) else None


def check_same_rows(X: Any, columns: Mapping[str, Any]) -> None:
    """Refuse a column whose length, or pandas index, is not that of ``X``."""
    rows = X if isinstance(X, pd.DataFrame | pd.Series) else range(row_count(X) or 0)
    if len(rows):
        inputs.check_aligned({"X": rows, **columns})


def drawn_from(metadata: Mapping[str, Any]) -> dict[str, Any]:
    return {name: metadata.get(name) for name in DRAWN}


def groups_from(X: Any, columns: Sequence[Any] | None, given: TableLike | None) -> TableLike | None:
    if columns is None:
        return given
    if given is not None:
        raise InputError(GROUPS, "was given as well as groups. Use one of them")
    frame = inputs.as_frame("X", X)
    names = [columns] if isinstance(columns, str) else [str(column) for column in columns]
    for name in names:
        if name not in frame.columns:
            raise InputError("groups", f"X has no column {name!r}. {choices(name, frame.columns)}")
    return frame[names]
