"""How one column's values become groups."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Floats, Ints, as_bytes, distinct_codes, looked_up, lower_quantiles
from wlmc.inputs.groups import dates, values
from wlmc.inputs.groups.members import MemberColumn
from wlmc.inputs.groups.values import as_text, natural_order

EVERYONE = "everyone"
#: Whole numbers with up to this many values are read as codes, each with its own group. It is a
#: judgement: ratings and months stay whole, and ages in years are cut.
MAX_WHOLE_NUMBERS = 20
#: A stated limit on one column's groups. A column with more is most often an identifier.
MAX_VALUES = 1_000
#: Other numbers are cut into quarters.
QUANTILES = (0.25, 0.5, 0.75)
#: What pandas infers of a column that holds numbers.
NUMERIC = ("integer", "floating", "mixed-integer-float", "decimal")
#: How many of a column's groups a warning lists.
SHOWN = 8


def quantile_edges(numbers: Floats, counts: Ints | None) -> tuple[float, ...]:
    edges = lower_quantiles(numbers, QUANTILES, counts)
    # A cut at the largest value would leave nothing above it, so it moves down to the next one.
    edges = np.minimum(edges, numbers[numbers < numbers.max()].max(initial=numbers.min()))
    return tuple(np.unique(edges[np.isfinite(edges)]).tolist())


def is_single(series: pd.Series) -> bool:
    """Whether it holds floats of single precision."""
    dtype = series.dtype
    dtype = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return bool(getattr(dtype, "numpy_dtype", dtype) == np.float32)


def is_true_or_false(series: pd.Series) -> bool:
    return series.dtype == bool or pd.api.types.infer_dtype(series.dropna()) == "boolean"


def single_readings(number: float) -> tuple[float, float]:
    """The nearest float32, exactly and as a file writes it: 0.10000000149 and 0.1."""
    with np.errstate(over="ignore"):
        single = np.float32(number)
    return float(single), float(str(single))


def above_both_readings(edge: float) -> float:
    """So that a float32 which ties with an edge is below it, from memory and from a file."""
    readings = single_readings(edge)
    return max(readings) if edge in readings else edge


def as_numbers(name: str, series: pd.Series) -> Floats:
    if series.dtype == float:
        return np.asarray(series)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    numbers = pd.to_numeric(series, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    inputs.refuse_rows(name, np.isnan(numbers) & series.notna().to_numpy(), "needs numbers", series)
    return numbers


def has_numpy_type(series: pd.Series) -> bool:
    return isinstance(series.dtype, np.dtype)


def factorised(series: pd.Series) -> tuple[Ints, Any]:
    """Each row's position among some distinct values, or −1 where it is missing."""
    if series.dtype == bool:
        return series.to_numpy().view(np.int8), np.array([False, True])
    if isinstance(series.dtype, pd.CategoricalDtype):
        return series.array.codes, series.cat.categories.to_numpy()
    if has_numpy_type(series) and (small := as_bytes(series.to_numpy())) is not None:
        return small, np.arange(int(small.max()) + 1).astype(series.dtype)
    codes, seen = pd.factorize(series)
    return codes, seen.to_numpy()


def distinct_values(series: pd.Series) -> tuple[Any, bool]:
    """Those that occur, and whether any is missing."""
    codes, seen = factorised(series)
    used = distinct_codes(codes, len(seen))
    return seen[used[used >= 0]], bool(used[0] < 0)


def with_text_as_categories(frame: pd.DataFrame, each: Callable[..., Any] = map) -> pd.DataFrame:
    """The same groups, for a caller that reads them twice. Text is then hashed only once.

    ``each`` maps a function over the columns of text, and may do so on several threads.
    """
    names = [name for name, dtype in frame.dtypes.items() if dtype.kind in "OU"]
    texts = [frame[name] for name in names if pd.api.types.infer_dtype(frame[name]) == "string"]
    frame = frame.copy(deep=False)
    for text, (codes, seen) in zip(texts, each(pd.factorize, texts), strict=True):
        frame[text.name] = pd.Categorical.from_codes(codes, seen, validate=False)
    return frame


def check_single_values(name: str, series: pd.Series) -> None:
    """Lists and records cannot name a group."""
    if series.dtype != object or not len(series):
        return
    if not pd.api.types.is_hashable(first := series.iloc[series.notna().to_numpy().argmax()]):
        cause = f"holds a {type(first).__name__} in each row, and not single values"
        raise InputError(f"groups[{name!r}]", cause)


def too_many_values(name: str, found: str) -> InputError:
    return InputError(
        f"groups[{name!r}]",
        f"has {found}, like an identifier. "
        f"A group column needs values that repeat, and at most {MAX_VALUES:,} of them",
    )


@dataclass(frozen=True)
class Column:
    """The groups that one column defines. They never overlap.

    The kind "boolean" is one group, the true rows, as in `Members`. Any other true/false column is
    of "values". Only a feature is of "dates".
    """

    name: str
    kind: Literal["boolean", "values", "quantiles", "dates"]
    values: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    has_missing: bool = False

    @classmethod
    def of(cls, name: str, series: pd.Series, counts: Ints | None = None) -> Self:
        """``counts`` says how many rows each entry of the series stands for."""
        check_single_values(name, series)
        if isinstance(series, MemberColumn) and is_true_or_false(series):
            return cls(name, "boolean", has_missing=series.dtype != bool and bool(series.hasnans))
        rows = len(series) if counts is None else int(counts.sum())
        if series.dtype == bool or isinstance(series.dtype, pd.CategoricalDtype):
            return cls.of_values(name, *distinct_values(series), rows)
        has_missing = bool(series.hasnans)
        present = series.dropna() if has_missing else series
        if pd.api.types.infer_dtype(present) in NUMERIC and len(present):
            # The first rows mostly settle it, and save listing the values of all the others.
            if are_few_and_whole(present.iloc[:1_000].to_numpy(dtype=float)):
                seen, _ = distinct_values(present)
                if are_few_and_whole(seen.astype(float)):
                    return cls.of_values(name, seen, has_missing, rows)
            counts = None if counts is None else counts[series.notna().to_numpy()]
            edges = quantile_edges(present.to_numpy(dtype=float), counts)
            edges = tuple(map(above_both_readings, edges)) if is_single(series) else edges
            return cls(name, "quantiles", (), edges, has_missing)
        return cls.of_values(name, present.unique(), has_missing, rows)

    @classmethod
    def of_values(cls, name: str, seen: Any, has_missing: bool, rows: int) -> Self:
        # Where nearly every row has a value of its own, the column is an identifier.
        hardly_repeats = len(seen) > max(0.9 * rows, 50)
        if len(seen) > MAX_VALUES or hardly_repeats:
            raise too_many_values(name, f"{len(seen):,} different values in {rows:,} rows")
        names = sorted({as_text(value) for value in seen}, key=lambda v: (natural_order(v), v))
        return cls(name, "values", tuple(names), has_missing=has_missing)

    @property
    def group_names(self) -> list[str]:
        if self.kind == "boolean":
            names = [f"{self.name}=True" if self.name == EVERYONE else self.name]
        elif self.kind == "values":
            names = [f"{self.name}={value}" for value in self.values]
        else:
            names = self._range_names()
        return [*names, f"{self.name} is missing"] if self.has_missing else names

    def _range_names(self) -> list[str]:
        if not self.edges:
            return [f"{self.name} is present"]
        edges = [f"{edge:.6g}" for edge in self.edges]
        if len(set(edges)) < len(edges):
            edges = [as_text(edge) for edge in self.edges]
        middle = [f"{low} < {self.name} ≤ {high}" for low, high in pairwise(edges)]
        return [f"{self.name} ≤ {edges[0]}", *middle, f"{self.name} > {edges[-1]}"]

    def codes(self, series: pd.Series) -> Ints:
        """Each row's position in `group_names`; one past the end for a row in none of them."""
        name = f"groups[{self.name!r}]"
        nowhere = len(self.group_names)
        missing = nowhere - 1 if self.has_missing else nowhere
        if self.kind == "boolean" and series.dtype == bool:
            outside = (~series.to_numpy()).view(np.uint8)
            return outside * np.uint8(nowhere) if self.has_missing else outside
        if self.kind == "dates":
            return np.isnan(dates.as_days(name, series)) * np.uint8(missing)
        if self.kind == "quantiles":
            numbers = as_numbers(name, series)
            codes = np.isnan(numbers) * np.uint8(missing)
            for edge in map(above_both_readings, self.edges) if is_single(series) else self.edges:
                codes += numbers > edge
            return np.asarray(codes)
        found, seen = factorised(series)
        if self.kind == "boolean":
            known = values.positions(seen, (values.TRUE, values.FALSE))
            other = np.array([position is None for position in known] + [False])
            inputs.refuse_rows(name, other[found], "must be True or False, as in fitting", series)
            known = [0 if position == 0 else None for position in known]
        else:
            known = values.positions(seen, self.values)
        lookup = [nowhere if position is None else position for position in known]
        if found.min(initial=0) < 0:
            lookup.append(missing)
        return looked_up(np.array(lookup, np.min_scalar_type(nowhere)), found)

    def code(self, value: Any) -> int | None:
        """`codes` for one value of a plain type, without pandas. None where it takes more."""
        if self.kind == "quantiles":
            is_number = isinstance(value, int | float | np.integer) and value == value
            return bisect_left(self.edges, float(value)) if is_number else None
        if self.kind == "boolean":
            is_boolean = isinstance(value, bool | np.bool_)
            return (0 if value else 1 + self.has_missing) if is_boolean else None
        is_plain = isinstance(value, str | int | float | np.integer | np.bool_) and value == value
        return self._by_name.get(as_text(value)) if is_plain else None

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.values)}

    def cautions(self) -> Iterator[str]:
        """A warning, if some of its values look like one value that was typed in several ways."""
        if alike := values.lookalikes(self.values):
            shown = "; ".join(" and ".join(map(repr, spellings)) for spellings in alike[:SHOWN])
            yield (
                f"{self.name!r} has values that differ only in case, spacing or spelling: {shown}. "
                "They were kept as separate groups. If they are one, write them alike."
            )

    def unseen(self, series: pd.Series) -> tuple[int, Any]:
        """How many rows are in none of these groups for want of a known value, and one value."""
        if self.kind == "boolean":
            unseen = series.isna().to_numpy() & (not self.has_missing)
        else:
            unseen = self.codes(series) == len(self.group_names)
        count = int(np.count_nonzero(unseen))
        return count, series.iloc[int(unseen.argmax())] if count else None

    def unseen_warning(self, count: int, example: Any) -> str:
        shown = "a missing one" if pd.isna(example) else repr(as_text(example))
        alike = [v for v in self.values if values.likeness(v) == values.likeness(as_text(example))]
        hint = f"Its groups were: {', '.join(self.group_names[:SHOWN])}"
        return (
            f"{count:,} rows have a {self.name!r} that fitting never saw, such as {shown}. "
            "They get no correction for that column. "
            + (f"Did you mean {alike[0]!r}?" if alike else hint)
        )


def are_few_and_whole(numbers: Floats) -> bool:
    distinct = pd.unique(numbers)
    return len(distinct) <= MAX_WHOLE_NUMBERS and bool(np.all(distinct == np.round(distinct)))
