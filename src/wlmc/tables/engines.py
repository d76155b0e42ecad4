"""The one thing that is asked of an engine: group the rows, and sum."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from wlmc import inputs
from wlmc.errors import InputError, choices

ROWS = "rows"
#: Batches' answers are merged once they hold this many more entries than after the last merge.
UNMERGED = 1 << 18
#: The first rows of a table, which show what its values are like.
HEAD = 1_000
Expressions = Mapping[str, nw.Expr]


class TooManyEntries(InputError):
    """An answer would be nearly as long as the table."""


@dataclass(frozen=True)
class Query:
    """For each combination of the keys: how many `ROWS`, and some sums, minima and maxima.

    Attributes
    ----------
    where : the rows that count. None for all.
    steps : columns to be added first, in turn, for the other expressions to use.
    most, refusal : the most entries that may come back, and the error if there are more.
    about : the table's columns to name, if their values turn out to be unusable.
    """

    keys: Expressions = field(default_factory=dict)
    sums: Expressions = field(default_factory=dict)
    lows: Expressions = field(default_factory=dict)
    highs: Expressions = field(default_factory=dict)
    where: nw.Expr | None = None
    steps: tuple[Expressions, ...] = ()
    most: int | None = None
    refusal: Exception | None = None
    about: Sequence[str] = ()

    @contextmanager
    def naming_failure(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (pa.ArrowException, OverflowError, TypeError, ValueError) as error:
            name = f"column {', '.join(map(repr, self.about))}" if self.about else "source"
            cause = f"its values cannot be grouped or summed: {error}"
            raise InputError(name, cause + ". Cast them to text or to floats first") from error

    def on(self, frame: nw.LazyFrame[Any]) -> pa.Table:
        with self.naming_failure():
            return self._grouped(self._selected(frame))

    def _selected(self, frame: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        if self.where is not None:
            frame = frame.filter(self.where)
        for step in self.steps:
            frame = frame.with_columns(**step)
        keys, ones = self.keys or {"all": nw.lit(0)}, {ROWS: nw.lit(1.0, nw.Float64)}
        values = {**keys, **ones, **self.sums, **self.lows, **self.highs}
        # Adding the columns, where selecting them would do, gives a constant the table's length.
        return frame.with_columns(**values).select(*values)

    def merged(self, answers: list[pa.Table]) -> pa.Table:
        """The answer for all the rows, from those for parts of them."""
        with self.naming_failure():
            return self._grouped(nw.from_native(pa.concat_tables(answers)).lazy())

    def as_frame(self, answer: pa.Table) -> pd.DataFrame:
        with self.naming_failure():
            return inputs.to_pandas(answer).astype({ROWS: int})

    def _grouped(self, frame: nw.LazyFrame[Any]) -> pa.Table:
        found = frame.group_by(*(self.keys or ["all"])).agg(
            *(nw.col(name).sum() for name in (ROWS, *self.sums)),
            *(nw.col(name).min() for name in self.lows),
            *(nw.col(name).max() for name in self.highs),
        )
        if self.most is not None:
            found = found.head(self.most + 1)
        table = found.collect(backend="pyarrow").to_native()
        if self.refusal is not None and len(table) > (self.most or 0):
            raise self.refusal
        return table


class Engine(ABC):
    """Some columns of a table. Expressions reach them through `column`."""

    def __init__(self, names: Iterable[str], schema: Mapping[str, Any]) -> None:
        # Engines read dots, stars and carets in a name as patterns, and some ignore its case.
        self._aliases = {name: f"column_{i}" for i, name in enumerate(dict.fromkeys(names))}
        for name in self._aliases:
            if name not in schema:
                raise InputError("source", f"has no column {name!r}. {choices(name, schema)}")
            if schema[name].is_nested():
                raise InputError(f"column {name!r}", f"holds {schema[name]}, and not single values")
        self.schema = {name: schema[name] for name in self._aliases}

    def column(self, name: str) -> nw.Expr:
        """Categories are text, and a NaN is missing."""
        return nw.col(self._aliases[name])

    def numbers(self, name: str) -> nw.Expr:
        if not (self.schema[name].is_numeric() or self.schema[name] == nw.Boolean):
            raise InputError(f"column {name!r}", f"must be numbers, but is {self.schema[name]}")
        return self.column(name).cast(nw.Float64)

    def _plain(self, frame: nw.LazyFrame[Any]) -> nw.LazyFrame[Any]:
        def plain(name: str) -> nw.Expr:
            column, dtype = nw.col(name), self.schema[name]
            if dtype == nw.Categorical or dtype == nw.Enum:
                return column.cast(nw.String)
            is_fractional = dtype.is_float() or dtype.is_decimal()
            return column.cast(nw.Float64).fill_nan(None) if is_fractional else column

        return frame.select(**{alias: plain(name) for name, alias in self._aliases.items()})

    def answers(self, queries: Mapping[Any, Query]) -> dict[Any, pd.DataFrame]:
        found = self._answers(list(queries.values())) if queries else []
        return dict(zip(queries, map(Query.as_frame, queries.values(), found), strict=True))

    def head(self, names: Sequence[str]) -> pd.DataFrame:
        first = self._start().select(self._aliases[name] for name in names).head(HEAD)
        found = inputs.to_pandas(first.collect(backend="pyarrow").to_native())
        return found.reset_index(drop=True).set_axis(names, axis=1)

    @abstractmethod
    def _start(self) -> nw.LazyFrame[Any]:
        """The table, or at least its first rows."""

    @abstractmethod
    def _answers(self, queries: list[Query]) -> list[pa.Table]: ...


class Frame(Engine):
    """A table of DuckDB, Polars, Dask, Spark or any other library that narwhals knows."""

    def __init__(self, names: Iterable[str], table: Any) -> None:
        frame = lazy_frame(table)
        super().__init__(names, frame.collect_schema())
        for name in self.schema:
            if is_pattern(name, frame.implementation):
                cause = f"{frame.implementation} reads this name as a pattern. Rename the column"
                raise InputError(f"column {name!r}", cause)
        self._frame = self._plain(frame)

    def _start(self) -> nw.LazyFrame[Any]:
        return self._frame

    def _answers(self, queries: list[Query]) -> list[pa.Table]:
        return [query.on(self._frame) for query in queries]


class Batches(Engine):
    """Arrow tables, of which one is held at a time. One reading answers all the queries."""

    def __init__(self, first: pa.Table, read: Callable[[], Iterable[pa.Table]]) -> None:
        super().__init__(first.column_names, nw.from_native(first).schema)
        self._first, self._read = first.slice(0, HEAD), read

    def _start(self) -> nw.LazyFrame[Any]:
        return self._plain(nw.from_native(self._first).lazy())

    def _answers(self, queries: list[Query]) -> list[pa.Table]:
        found: list[list[pa.Table]] = [[] for _ in queries]
        for batch in self._read():
            frame = self._plain(nw.from_native(batch).lazy())
            for query, parts in zip(queries, found, strict=True):
                parts.append(query.on(frame))
                if sum(map(len, parts[1:])) > min(UNMERGED, query.most or UNMERGED):
                    parts[:] = [query.merged(parts)]
        return [query.merged(parts) for query, parts in zip(queries, found, strict=True)]


def lazy_frame(table: Any) -> nw.LazyFrame[Any]:
    try:
        return nw.from_native(table).lazy()
    except (TypeError, AttributeError):
        cause = "must be a path, or a table of DuckDB, Polars, Dask, Spark, pandas or Arrow"
        raise InputError("source", f"{cause}, but got a {type(table).__name__}") from None


def is_sql(engine: nw.Implementation) -> bool:
    """Such engines ignore the case of a name, and take * for all the columns."""
    return engine.is_duckdb() or engine.is_spark_like() or engine.is_ibis()


def is_pattern(name: str, engine: nw.Implementation) -> bool:
    if engine.is_polars():
        return name == "*" or (name.startswith("^") and name.endswith("$"))
    return name == "*" and is_sql(engine)


def as_number(condition: nw.Expr) -> nw.Expr:
    """1 where it holds, and 0 where it does not or is unknown."""
    return condition.fill_null(False).cast(nw.Int32)


def total(terms: Iterable[nw.Expr], start: float = 0) -> nw.Expr:
    """Added in halves, which keeps it shallow. Dask's `sum_horizontal` would join on the index."""
    terms = list(terms)
    if len(terms) <= 1:
        return nw.lit(start) if not terms else terms[0] + start if start else terms[0]
    return total(terms[::2], start) + total(terms[1::2])
