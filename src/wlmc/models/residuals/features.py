"""Raw columns of numbers and categories, with gaps, as arrays that models can learn from.

Each column has two forms. Its values, as floats, serve the trees. Its bins serve the smooth fit,
the search for rules and the check for leaks.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc import inputs
from wlmc.errors import InputError, choices
from wlmc.inputs.arrays import Floats, Ints, TableLike
from wlmc.inputs.groups import dates
from wlmc.inputs.groups.columns import (
    MAX_VALUES,
    MAX_WHOLE_NUMBERS,
    NUMERIC,
    Column,
    as_numbers,
    is_single,
)
from wlmc.models.regression.threads import in_threads

#: A limit on time: the smooth fit costs the square of the columns.
MAX_FEATURES = 1_000
#: A limit on memory: every cell is held as a float of eight bytes, which makes 2 GB.
MAX_FEATURE_CELLS = 250_000_000
#: Numbers are cut into about this many bins, so that a rule's edge is within 1% of the rows.
FEATURE_BINS = 128
#: Up to so many words among many numbers look like marks for a gap, such as "?" and "refused". The
#: number is a judgement.
STRAY_WORDS = 3
#: The significant digits that tell any two doubles apart.
DOUBLE_DIGITS = 17


def checked_features(features: TableLike, **same_rows: Any) -> pd.DataFrame:
    """`checked_frame`, for features to learn from, which must be within the limits."""
    frame = checked_frame(features, **same_rows)
    check_size(*frame.shape)
    return frame


def checked_frame(features: TableLike, **same_rows: Any) -> pd.DataFrame:
    """The features as a frame, once they are known to have the rows of the other arguments."""
    if is_names_only(features):
        raise InputError("features", "must be a table that holds the columns, and not their names")
    if sparse.issparse(features):
        raise InputError("features", "is sparse. Give the raw columns, or its toarray()")
    frame = inputs.as_frame("features", features, unnamed="feature")
    inputs.check_aligned({**same_rows, "features": features})
    return frame


def is_names_only(features: TableLike) -> bool:
    """Whether a user gave a column's name, or a list of names, in place of the table."""
    if isinstance(features, list | tuple):
        return len(features) > 0 and all(isinstance(entry, str) for entry in features)
    return isinstance(features, str)


def check_size(rows: int, columns: int) -> None:
    if not 0 < columns <= MAX_FEATURES:
        raise InputError("features", f"has {columns:,} columns, and needs 1 to {MAX_FEATURES:,}")
    if rows * columns > MAX_FEATURE_CELLS:
        cause = f"has {rows * columns:,} cells, and the limit is {MAX_FEATURE_CELLS:,}"
        raise InputError("features", f"{cause}. Give a random sample of the rows")


def numbers_of(name: str, series: pd.Series) -> Floats:
    """A column as doubles. A float32 is read as it prints, so 0.1 is not above a cut at 0.1."""
    if is_single(series):
        import pyarrow as pa  # Slow to import.

        single = pa.array(series.to_numpy(np.float32, na_value=np.nan))
        return np.asarray(single.cast(pa.string()).cast(pa.float64()).to_numpy())
    return as_numbers(f"features[{name!r}]", series)


def with_finite_ends(numbers: Floats) -> Floats:
    """The numbers, with any infinity, such as a ratio over 0, put just beyond all the others."""
    finite = numbers[np.isfinite(numbers)]
    low = finite.min() if len(finite) else 0.0
    high = finite.max() if len(finite) else 0.0
    return numbers.clip(low - abs(low) - 1, high + abs(high) + 1)


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least ``low`` and below ``high``."""
    if low <= 0 < high:
        return 0.0
    leading_digit = -math.floor(math.log10(max(abs(low), abs(high))))
    middle = low / 2 + high / 2
    for decimals in range(leading_digit, leading_digit + DOUBLE_DIGITS):
        for near in (middle, low):
            rounded = round(near, decimals)
            if low <= rounded < high:
                return rounded
    return low


def cuts_of(ordered: Floats) -> tuple[float, ...]:
    """Round cuts between all the distinct values if they are few, and else between quantiles.

    The numbers must be in rising order.
    """
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > 0)
    distinct = ordered[starts]
    landmarks = distinct
    if len(distinct) > FEATURE_BINS:
        quantiles = np.unique(ordered[np.linspace(0, len(ordered) - 1, FEATURE_BINS).astype(int)])
        # A value with over two bins' worth of rows is cut off just above itself, and just below.
        counts = np.diff(starts, append=len(ordered))
        crowded = np.flatnonzero(counts > 2 * len(ordered) / FEATURE_BINS)
        neighbours = np.concatenate([crowded - 1, crowded + 1]).clip(0, len(distinct) - 1)
        landmarks = np.union1d(quantiles, distinct[neighbours])
    return tuple(roundest(low, high) for low, high in pairwise(landmarks.tolist()))


@dataclass(frozen=True)
class Feature:
    """The encoding of one column. A date is a number, of days.

    Attributes
    ----------
    column : how it is read. That of a number has no edges.
    cuts : for a number, the upper ends of its bins but the last.
    fill : for a number that had no gap, what stands in for one: its median.
    """

    column: Column
    cuts: tuple[float, ...] = ()
    fill: float | None = None

    @classmethod
    def of(cls, name: str, series: pd.Series) -> Self:
        """The encoding that suits these values: as numbers, as dates, or else as names."""
        has_gaps = bool(series.hasnans)
        present = series.dropna() if has_gaps else series
        is_number = len(present) > 0 and pd.api.types.infer_dtype(present) in NUMERIC
        if is_number or dates.are_dates(present):
            column = Column(name, "quantiles" if is_number else "dates", has_missing=has_gaps)
            numbers = cls(column).values(series)
            ordered = with_finite_ends(np.sort(numbers[~np.isnan(numbers)]))
            middle = ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]
            return cls(column, cuts_of(ordered), fill=None if has_gaps else float(middle.mean()))
        try:
            return cls(Column.of_values(name, present.unique(), has_gaps, len(series)))
        except (InputError, TypeError):
            raise InputError(
                f"features[{name!r}]",
                f"must hold numbers, dates, or at most {MAX_VALUES:,} names that repeat. Leave "
                "out an identifier or free text, and write a date as 2025-01-31",
            ) from None

    @property
    def is_number(self) -> bool:
        return self.column.kind in ("quantiles", "dates")

    def shown(self, cut: float) -> float | str:
        """A cut as a rule states it: a date, or the number itself."""
        return dates.as_date(cut) if self.column.kind == "dates" else cut

    @property
    def n_bins(self) -> int:
        """One bin for each range or name, then one for gaps, and one for names that are new."""
        n_values = len(self.cuts) + 1 if self.is_number else len(self.column.values)
        return n_values + 2

    @property
    def gap_bin(self) -> int:
        return self.n_bins - 2

    @property
    def new_name_bin(self) -> int:
        return self.n_bins - 1

    def values(self, series: pd.Series) -> Floats:
        """(rows,) numbers, with NaN for a gap. For names, each row's bin."""
        if self.column.kind == "dates":
            return dates.as_days(f"features[{self.column.name!r}]", series)
        if self.is_number:
            return numbers_of(self.column.name, series)
        codes = self.column.codes(series).astype(float)
        is_new = codes == len(self.column.group_names)
        codes = np.where(is_new, self.new_name_bin, codes)
        return np.where(series.isna(), self.gap_bin, codes)

    def bins(self, values: Floats) -> Ints:
        """(rows,) the bin of each of the `values`. A range includes its upper end."""
        if not self.is_number:
            return values.astype(np.uint16)
        bins = np.where(np.isnan(values), self.gap_bin, np.searchsorted(self.cuts, values))
        return bins.astype(np.uint16)

    def cautions(self) -> Iterator[str]:
        """Warnings of two spellings of one name, and of numbers or dates taken as names."""
        yield from self.column.cautions()
        names = pd.Series(self.column.values, dtype=object)
        words = names[pd.to_numeric(names, errors="coerce").isna()].tolist()
        n_numbers = len(names) - len(words)
        if n_numbers > MAX_WHOLE_NUMBERS and 0 < len(words) <= STRAY_WORDS:
            yield (
                f"{self.column.name!r} holds numbers, but also {', '.join(map(repr, words))}. So "
                "each value was taken as a name, in no order. If they are amounts, make those gaps."
            )
        like_dates = [w for w in words if dates.ISO.fullmatch(w) or dates.AMBIGUOUS.fullmatch(w)]
        if len(like_dates) > len(names) / 2:
            yield (
                f"{self.column.name!r} holds dates, such as {like_dates[0]!r}, but each was taken "
                "as a name, in no order. Write them all as 2025-01-31, and leave gaps empty."
            )

    def read(self, frame: pd.DataFrame) -> Floats:
        """The `values` of this feature's column in a frame."""
        name = self.column.name
        if name not in frame.columns:
            hint = choices(name, frame.columns)
            raise InputError("features", f"lacks the column {name!r}. {hint}")
        return self.values(frame[name])

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        # JSON gives lists, where a column holds tuples.
        column = {**saved["column"], "values": tuple(saved["column"]["values"]), "edges": ()}
        return cls(Column(**column), tuple(saved["cuts"]), saved["fill"])


@dataclass(frozen=True)
class Encoded:
    """Some rows' features. ``values`` and ``bins`` are (columns, rows)."""

    features: Sequence[Feature]
    values: Floats
    bins: Ints

    @classmethod
    def of(cls, frame: pd.DataFrame, features: Sequence[Feature] | None = None) -> Self:
        """Without ``features``, they are learned from these rows. Columns are matched by name."""
        if features is None:
            features = list(in_threads(lambda named: Feature.of(*named), frame.items(), len(frame)))
        values = np.empty((len(features), len(frame)))
        for column, feature in zip(values, features, strict=True):
            column[:] = feature.read(frame)
            if feature.fill is not None:
                column[np.isnan(column)] = feature.fill
        bins = np.empty(values.shape, np.uint16)
        pieces = zip(features, values, strict=True)
        binned = in_threads(lambda piece: Feature.bins(*piece), pieces, len(frame))
        for position, row_bins in enumerate(binned):
            bins[position] = row_bins
        return cls(features, values, bins)

    def cautions(self) -> list[str]:
        return [text for feature in self.features for text in feature.cautions()]

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(self.features, self.values.take(rows, 1), self.bins.take(rows, 1))
