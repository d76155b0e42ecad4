"""Turn users' columns and numbers into checked arrays."""

from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, softmax

from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, ColumnLike, Floats, TableLike

#: From here up, neighbouring whole numbers are one float.
BEYOND_FLOATS = 2**53
#: How far past 0 or 1 rounding can take a probability: some classifiers add 10⁻⁵ to each.
ROUNDING = 1e-4
#: How far past 0 or 1 a linear model's scores may stray, for their size. Logits go further.
OVERSHOOT = 0.5
IF_AMOUNTS = ". If they predict an amount, such as a cost or a rating, give wlmc.Amounts(scores)"
IF_SEVERAL_LABELS = ". If a row can have several of these labels at once, audit each by itself"
IS_BINARY = ". This kind of label is binary"


class Logits:
    """Scores that are logits, log(p / (1 − p)), to give wherever scores go.

    Corrected scores come back as probabilities.

    Parameters
    ----------
    values : column or table
        Any numbers. A table has a column for each class, and goes through a softmax.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit(wlmc.Logits([0.0, 0.0]), wlmc.Clean([0, 1]))
    >>> result.groups["mean_score"].tolist()
    [0.5]
    """

    def __init__(self, values: ColumnLike) -> None:
        self.index = check_aligned({"logits": values})
        self.probabilities: pd.Series | pd.DataFrame
        if is_table(values):
            frame = as_frame("logits", values)
            logits = np.array([numbers(f"logits[{name!r}]", frame[name]) for name in frame])
            refuse_rows(
                "logits", ~np.isfinite(logits.max(axis=0)), "a row's largest must be finite"
            )
            chances = softmax(logits, axis=0).T
            self.probabilities = pd.DataFrame(chances, self.index, frame.columns, copy=False)
        else:
            self.probabilities = pd.Series(expit(numbers("logits", values)), self.index)

    def __len__(self) -> int:
        return len(self.probabilities)


def is_table(values: Any) -> bool:
    """Whether there are several columns."""
    if isinstance(values, Logits):
        return is_table(values.probabilities)
    if isinstance(values, Mapping):
        return len(values) > 1
    if isinstance(values, list | tuple):
        return len(values) > 0 and np.size(values[0]) > 1
    shape: tuple[int, ...] = getattr(values, "shape", (0,))
    return len(shape) == 2 and shape[1] > 1


def as_series(name: str, values: ColumnLike) -> pd.Series:
    if isinstance(values, Logits):
        values = values.probabilities
    if nw.dependencies.is_into_dataframe(values) and np.shape(values)[1] == 1:
        values = as_frame(name, values).iloc[:, 0]
    if not isinstance(values, pd.Series) and hasattr(values, "to_pandas"):
        # Each library's own conversion keeps the gaps in its categories and its dates.
        values = with_exact_integers(values.to_pandas(), values)
    if not isinstance(values, pd.Series):
        if isinstance(values, list | tuple) and len(values) and np.shape(values[0]) == (1,):
            values = np.asarray(values)
        if isinstance(values, np.ndarray) and values.shape[1:] == (1,):
            values = np.ravel(values)
        if np.ndim(values) != 1:
            raise InputError(name, f"needs one value per row, but has shape {np.shape(values)}")
        if np.ma.isMaskedArray(values):
            values = values.tolist()
        series = pd.Series(values, copy=False)
        values = with_exact_integers(series, values) if isinstance(values, list | tuple) else series
    if len(values) == 0:
        raise InputError(name, "is empty")
    return values


def as_frame(name: str, table: TableLike, unnamed: str = "group") -> pd.DataFrame:
    """A pandas frame whose column names are distinct strings."""
    if isinstance(table, Logits):
        table = table.probabilities
    if isinstance(table, Mapping):
        check_aligned({f"{name}[{key!r}]": column for key, column in table.items()})
        table = pd.DataFrame(
            {key: as_series(f"{name}[{key!r}]", column).array for key, column in table.items()}
        )
    elif not isinstance(table, pd.DataFrame):
        if nw.dependencies.is_into_dataframe(table):
            table = to_pandas(table)
        elif np.ndim(table) == 2:
            table = pd.DataFrame(table, copy=False).infer_objects()
        else:
            column = as_series(name, table)
            table = column.to_frame(column.name or unnamed)
    table = table.rename(columns=str)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise InputError(name, f"has more than one column named {repeated!r}")
    return table


def to_pandas(table: Any) -> pd.DataFrame:
    """From another library's table."""
    source = nw.from_native(table, eager_only=True)
    frame = source.to_pandas()
    for name, dtype in source.schema.items():
        if dtype.is_integer() and name in frame and frame[name].dtype == float:
            frame[name] = with_exact_integers(frame[name], source[name].to_native())
    return frame


def with_exact_integers(series: pd.Series, source: Any) -> pd.Series:
    """pandas makes floats of integers that have gaps, which would merge long identifiers."""
    if series.dtype != float or not series.hasnans or not series.abs().max() >= BEYOND_FLOATS:
        return series
    cells = source.to_pylist() if hasattr(source, "to_pylist") else list(source)
    exact = pd.Series(cells, series.index, dtype=object, name=series.name)
    return exact if pd.api.types.infer_dtype(exact.dropna()) == "integer" else series


def refuse_rows(name: str, bad: Bools, cause: str, values: Any = None, advice: str = "") -> None:
    """Raise for the first bad row, if there is one, showing its value."""
    if bad.any():
        row = int(np.argmax(bad))
        found = "" if values is None else f", but found {plain(np.asarray(values)[row])!r}"
        raise InputError(name, cause + found + advice, row)


def plain(value: Any) -> Any:
    """A numpy scalar as the Python value that a user would have typed."""
    return value.item() if isinstance(value, np.generic) else value


def complete(name: str, values: ColumnLike) -> pd.Series:
    series = as_series(name, values)
    refuse_rows(name, series.isna().to_numpy(), "a value is missing")
    return series


def numbers(name: str, values: ColumnLike) -> Floats:
    series = complete(name, values)
    if not pd.api.types.is_numeric_dtype(series):
        cells = series.to_numpy(dtype=object)
        is_number = np.array([isinstance(cell, Real | Decimal | np.bool_) for cell in cells])
        refuse_rows(name, ~is_number, "must be numbers", cells)
    # A result may read it long after, when the caller has reused the array.
    return series.to_numpy(dtype=float, copy=True)


def decimals(name: str, values: ColumnLike) -> Floats:
    """`numbers`, with a narrow float as the short decimal that it stands for, if there is one.

    The float32 that prints as 0.7 is just below 0.7, and would fall in the bin below that edge.
    """
    series = as_series(name, values)
    exact, stored = numbers(name, series), getattr(series.dtype, "numpy_dtype", series.dtype)
    if stored not in (np.float16, np.float32):
        return exact
    short = exact.round(np.finfo(stored).precision)
    return np.where(short.astype(stored) == exact, short, exact)


def probabilities(name: str, values: ColumnLike, if_logits: str = "", advice: str = "") -> Floats:
    """A refusal gives the ``advice``, or else that for the scale which the values seem to have.

    ``if_logits`` is given for a model's scores, which alone may also be amounts.
    """
    series = as_series(name, values)
    if series.dtype == float and (array := series.to_numpy()).min() >= 0 and array.max() <= 1:
        return array.copy()  # A NaN fails both tests, so there is no row to look for.
    array = decimals(name, series)
    # Written this way round so that a NaN inside an Arrow column is refused too.
    inside = (array >= -ROUNDING) & (array <= 1 + ROUNDING)
    if not inside.all():
        by_scale = {
            "logit": if_logits,
            "percent": ". If they are percentages, divide them by 100",
            "probability": ". If they stray only a little past 0 or 1, clip them to that range",
        }
        if not advice:
            advice = by_scale.get(likely_scale(array), "")
            advice += IF_AMOUNTS if if_logits and may_be_amounts(array) else ""
        refuse_rows(name, ~inside, "must lie in [0, 1]", array, advice)
    return array.clip(0, 1)


def likely_scale(scores: Floats) -> str:
    """For advice on scores that leave [0, 1]. Empty if they look like no scale."""
    lowest, highest = scores.min(), scores.max()
    if lowest >= -OVERSHOOT * highest and highest <= 1 + OVERSHOOT:
        return "probability"
    if len(scores) > 2 and np.count_nonzero((scores < 0) | (scores > 1)) == 1:
        return ""  # That is a mistake in one row.
    if lowest < -ROUNDING:
        return "logit"
    return "percent" if 2 < highest <= 100 else ""


def may_be_amounts(scores: Floats) -> bool:
    """For scores that leave [0, 1]: whether they do so by more than a slip would."""
    outside = int(np.count_nonzero((scores < 0) | (scores > 1)))
    return likely_scale(scores) != "probability" and (outside > 1 or len(scores) <= 2)


def label_column(name: str, values: ColumnLike) -> pd.Series:
    """`as_series`, with advice for a table of labels."""
    if is_table(values):
        cause = f"needs one value per row, but has shape {as_frame(name, values).shape}"
        raise InputError(name, f"{cause}. For classes, give each row's class{IF_SEVERAL_LABELS}")
    return as_series(name, values)


def binary(
    name: str, values: ColumnLike, present: Bools | bool = True, advice: str = IS_BINARY
) -> Bools:
    """Whether each value is 1. Rows that are not ``present`` count as 0."""
    series = as_series(name, values)
    if series.dtype == bool:
        return np.array(series)
    if present is not True:
        series = series.astype(object if series.dtype != float else float).where(present, 0)
    array = numbers(name, series.infer_objects())
    allowed = "0 or 1" if present is True else "0, 1 or missing"
    refuse_rows(name, (array != 0) & (array != 1), f"must be {allowed}", array, advice)
    return array == 1


def binary_with_gaps(name: str, values: ColumnLike) -> tuple[Bools, Bools]:
    """Whether each value is 1, and whether it is there at all."""
    present = as_series(name, values).notna().to_numpy()
    return binary(name, values, present), present


def class_labels(name: str, series: pd.Series, or_amounts: bool = False) -> NDArray[Any]:
    """Whether each is 1, if all are 0, 1 or missing. Others stay as they are, to be matched.

    A fraction names no class, and is refused unless the labels may turn out to be amounts.
    """
    if series.dtype == bool:
        return np.array(series)
    if isinstance(series.dtype, pd.CategoricalDtype) or series.dtype == object:
        series = series.astype(object).convert_dtypes()
    if not pd.api.types.is_numeric_dtype(series):
        return series.to_numpy(dtype=object, na_value=None)
    is_whole = isinstance(series.dtype, np.dtype) and series.dtype.kind in "iu"
    array = series.to_numpy() if is_whole else series.to_numpy(dtype=float, na_value=np.nan)
    ones, gaps = array == 1, np.isnan(array)
    if (ones | gaps | (array == 0)).all():
        return ones
    if not or_amounts:
        refuse_fractions(name, array)
    return array if gaps.any() else series.to_numpy()


def refuse_fractions(name: str, labels: NDArray[Any]) -> None:
    """For labels that must be classes. Gaps are passed over."""
    if labels.dtype.kind == "f":
        is_fraction = ~np.isnan(labels) & (labels != labels.round())
        advice = ". Amounts go with Clean or Gold, and wlmc.Amounts(scores)"
        refuse_rows(name, is_fraction, "must be 0 or 1, or name a class", labels, advice)


def fraction(name: str, value: Any, *, closed: bool = False) -> float:
    """One number in (0, 1), or in [0, 1] if ``closed``."""
    value = plain(value)
    if not isinstance(value, Real) or isinstance(value, bool):
        raise InputError(name, f"must be one number, but got {value!r:.60}")
    number = float(value)
    if not (0 <= number <= 1 if closed else 0 < number < 1):
        allowed = "in [0, 1]" if closed else "strictly between 0 and 1"
        raise InputError(name, f"must lie {allowed}, but got {value!r}")
    return number


def rate(name: str, value: float | ColumnLike) -> float | Floats:
    """One probability for all rows, or one for each."""
    if np.ndim(value) == 0:
        return fraction(name, value, closed=True)
    return probabilities(name, value)


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or value < least:
        raise InputError(name, f"must be a whole number of at least {least}, but got {value!r}")
    return int(value)


def check_aligned(named: Mapping[str, Any]) -> pd.Index | None:
    """Refuse inputs that do not describe the same rows. Return the pandas index they share."""
    columns: dict[str, Any] = {}
    for name, values in named.items():
        if isinstance(values, Mapping):
            columns |= {f"{name}[{key!r}]": column for key, column in values.items()}
        elif hasattr(values, "__len__") and getattr(values, "ndim", 1) > 0:
            columns[name] = values
    first = next(iter(columns), "")
    indexed, index = "", None
    for name, values in columns.items():
        if len(values) != len(columns[first]):
            cause = f"has length {len(values)}, but {first} has length {len(columns[first])}"
            raise InputError(name, cause)
        found = getattr(values, "index", None)
        if not isinstance(found, pd.Index):
            continue
        if index is None:
            indexed, index = name, found
        elif not found.equals(index):
            raise InputError(
                name,
                f"its pandas index differs from that of {indexed}, so the rows may not match. "
                "Align them, or reset both indexes to match rows by position",
            )
    return index
