"""From scikit-learn's ``y`` to labels, and the two classes that it names."""

import warnings
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import column_or_1d

from wlmc import inputs
from wlmc.calibration.scikit.metadata import Regime, per_row_arguments, with_length
from wlmc.errors import AssumptionWarning, InputError
from wlmc.labels import Supervision
from wlmc.rows import checked_labels

#: In the words of scikit-learn, whose checks look for them.
ONLY_BINARY = "Only binary classification is supported."
#: The pairs of classes in which everyone takes the second as the positive one.
PLAIN_PAIRS = ([0, 1], [-1, 1])


def checked_target(y: Any) -> Any:
    """A column, or a table, for a regime that observes several things of a row."""
    if y is None:
        raise InputError("y", "this estimator requires y to be passed, but the target y is None")
    y = with_length(y)
    if np.shape(y)[1:] != (1,):
        return y
    column = column_or_1d(y, warn=True)
    return pd.Series(column, y.index) if isinstance(y, pd.DataFrame) else column


def labels_to_fit(
    supervision: Regime, y: Any, metadata: Mapping[str, Any]
) -> tuple[Supervision, np.ndarray]:
    """The labels, and the classes: those that ``y`` names, or else 0 and 1."""
    regime = with_per_row_arguments(supervision, metadata)
    if (labels := as_it_stands(regime, y)) is not None:
        is_boolean = np.ndim(y) == 1 and pd.api.types.is_bool_dtype(inputs.as_series("y", y))
        return labels, np.array([0, 1], dtype=bool if is_boolean else int)
    classes = classes_of(y)
    labels = checked_labels(regime(encoded(y, classes)))
    if labels.assumptions and classes.tolist() not in PLAIN_PAIRS:
        warnings.warn(
            f"The error rates are read with {inputs.plain(classes[1])!r} as the positive class, "
            "since it sorts last. If it is not, give y as 0 and 1.",
            AssumptionWarning,
            stacklevel=3,
        )
    return labels, classes


def labels_to_score(
    supervision: Regime, y: Any, metadata: Mapping[str, Any], classes: np.ndarray
) -> Supervision:
    """The labels, for an estimator with these classes. ``y`` need not hold both."""
    regime = with_per_row_arguments(supervision, metadata)
    labels = as_it_stands(regime, y)
    if labels is not None and classes.tolist() not in PLAIN_PAIRS and np.ndim(y) == 1:
        # Of the classes 1 and 2, rows that are all 1 look like positives, and are negatives.
        present = inputs.as_series("y", y).dropna()
        if (present.isin(classes) & present.isin([0, 1])).all():
            labels = None
    return checked_labels(regime(encoded(y, classes))) if labels is None else labels


def with_per_row_arguments(supervision: Regime, metadata: Mapping[str, Any]) -> Regime:
    given = [name for name in per_row_arguments(supervision) if metadata.get(name) is not None]
    return partial(supervision, **{name: metadata[name] for name in given})


def as_it_stands(regime: Regime, y: Any) -> Supervision | None:
    """The labels, or None if the regime wants the class of each row, as 0 or 1, and lacks it."""
    try:
        return checked_labels(regime(y)).for_classes(None)
    except InputError as error:
        # A regime that observes the class, rightly or not, calls its first argument y.
        if error.argument != "y" or np.ndim(y) != 1:
            raise
        if inputs.as_series("y", y).dropna().isin([0, 1]).all():
            raise
        return None


def classes_of(y: Any) -> np.ndarray:
    present = inputs.as_series("y", y).dropna().infer_objects().to_numpy()
    kind = type_of_target(present, input_name="y")
    if kind not in ("binary", "multiclass"):
        raise InputError("y", f"Unknown label type: {kind}. It must hold two classes")
    classes = np.unique(present)
    if len(classes) == 1:
        raise InputError("y", f"has only one class, {inputs.plain(classes[0])!r}")
    if len(classes) > 2:
        raise InputError("y", f"has {len(classes)} classes. {ONLY_BINARY}")
    return classes


def encoded(y: Any, classes: np.ndarray) -> pd.Series | np.ndarray:
    """1 for the second class and 0 for the first. Gaps stay, for `Gold`."""
    column = inputs.as_series("y", y)
    missing = column.isna().to_numpy()
    unknown = ~missing & ~column.isin(classes).to_numpy()
    inputs.refuse_rows("y", unknown, f"must be one of {classes.tolist()}", column)
    values = np.where(missing, np.nan, column.isin(classes[1:]))
    return pd.Series(values, y.index) if isinstance(y, pd.Series) else values
