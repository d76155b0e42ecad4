"""Add corrected scores to a table, a part at a time.

No expression could match a corrector to the last digit, so each engine is handed the corrector's
own function, by the means that it has for that.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy.special import expit

from wlmc import inputs
from wlmc.arrays import ColumnLike, Floats
from wlmc.errors import InputError
from wlmc.groups.columns import Column
from wlmc.io import formats, values
from wlmc.io.fitted import as_fitted, as_numbers
from wlmc.io.reading import table_file
from wlmc.io.table import Dialect, Table, loosely
from wlmc.io.writing import extended, naming_failure, write_table

#: DuckDB's types of whole numbers that a float cannot always hold.
LONG_WHOLE = re.compile(r"U?(BIG|HUGE)INT|DECIMAL\(\d+,0\)")


@dataclass(frozen=True)
class Scorer:
    """A corrector's ``predict``, with the names of the columns that it reads and writes.

    ``fitted_on`` is the column of scores that `wlmc fit` read, and its scale.
    """

    predict: Callable[[Any, pd.DataFrame | None], Floats]
    groups: Sequence[Column]
    score: str
    column: str
    logits: bool
    fitted_on: tuple[str, str] | None = None
    percent: bool = False

    def on_fitted_scale(self, columns: Collection[str]) -> Self:
        """The corrector's own column is on the corrector's own scale, as in `wlmc apply`."""
        if self.fitted_on is None or self.logits:
            return self
        name, scale = self.fitted_on
        # The command finds a column whatever the spaces and the letter case of its header.
        are_two = name != self.score and name in columns and self.score in columns
        if are_two or loosely(name) != loosely(self.score):
            return self
        return replace(self, logits=scale == "logit", percent=scale == "percent")

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.score, *(column.name for column in self.groups)]))

    def __call__(self, part: Any) -> Floats:
        """For a part of the table, in memory."""
        if not len(part):
            return np.zeros(0)
        frame = inputs.as_frame("source", part)
        scores = self.probabilities(frame[self.score])
        return self.predict(scores, frame[[column.name for column in self.groups]])

    def of_batch(self, table: Table) -> Floats:
        """For a batch of a file."""
        with table.naming_rows():
            if not len(table.filled):
                return np.zeros(0)
            groups = pd.DataFrame(
                {own.name: as_fitted(table, own.name, own) for own in self.groups}
            )
            # A cell such as 35% is read as a fraction already.
            has_signs = self.percent and values.has_percent_signs(table, self.score)
            reader = replace(self, percent=False) if has_signs else self
            scores = reader.probabilities(values.numbers(table, self.score))
            return self.predict(scores, groups if self.groups else None)

    def probabilities(self, scores: ColumnLike) -> Floats:
        if self.logits:
            return np.asarray(expit(inputs.numbers(self.score, scores)))
        if self.percent:
            scores = (inputs.numbers(self.score, scores) / 100).round(15)
        return inputs.probabilities(self.score, scores)


def with_predictions(source: Any, scorer: Scorer, output: str | os.PathLike[str] | None) -> Any:
    if isinstance(source, str | os.PathLike):
        return of_file(Path(source), scorer, None if output is None else Path(output))
    if output is not None:
        raise InputError("output", "is only for a source that is a path. Let the engine write it")
    frame = nw.from_native(source)
    columns = frame.collect_schema().names()
    spelling = (
        str.lower
        if frame.implementation.is_duckdb() or frame.implementation.is_spark_like()
        else str
    )
    if spelling(scorer.column) in map(spelling, columns):
        raise taken(scorer.column)
    scorer = scorer.on_fitted_scale(columns)
    if isinstance(frame, nw.DataFrame):
        found = scorer(frame.select(scorer.names).to_native())
        backend = nw.get_native_namespace(frame)
        return frame.with_columns(nw.new_series(scorer.column, found, backend=backend)).to_native()
    if (engine := ENGINES.get(frame.implementation)) is None:
        raise InputError("source", f"is a table of {frame.implementation}, which is not supported")
    return engine(source, scorer)


def taken(column: str) -> InputError:
    return InputError("column", f"the table already has {column!r}. Choose another name")


def of_file(path: Path, scorer: Scorer, output: Path | None) -> Path | pd.DataFrame:
    if output is not None:
        formats.check_writable("output", output)
        formats.check_apart("output", output, path)
    with table_file(path, Dialect()) as file:
        if file.head.matching(scorer.column):
            raise taken(scorer.column)
        scorer = scorer.on_fitted_scale(file.head.cells.column_names)
        if output is not None:
            batches = (
                extended(own, {scorer.column: scorer.of_batch(own)}) for own in file.batches()
            )
            write_table(batches, output)
            return output
        table = file.whole(reason="a result with no output")
        corrected = scorer.of_batch(table)
        return as_frame(table, scorer).assign(**{scorer.column: corrected})


def as_frame(table: Table, scorer: Scorer) -> pd.DataFrame:
    """Text stays text, but for the columns that the corrector reads as numbers."""
    headers = table.cells.column_names
    columns = [table.column(header) for header in headers]
    readers = {own.name: as_numbers for own in scorer.groups if own.kind == "quantiles"}
    numbers = {
        table.position(name): read(table, name)
        for name, read in (readers | {scorer.score: values.numbers}).items()
        if not table.is_typed(name)
    }
    for position, (header, column) in enumerate(zip(headers, columns, strict=True)):
        if position in numbers:
            columns[position] = pa.array(numbers[position])
        elif header not in table.typed:
            columns[position] = pc.if_else(pc.equal(column, ""), None, column)
    with naming_failure(str(table.path)):
        return inputs.to_pandas(pa.table(columns, headers, metadata=table.cells.schema.metadata))


def on_polars(table: Any, scorer: Scorer) -> Any:
    import polars as pl

    def corrected(rows: Any) -> Any:
        return pl.Series(scorer(rows.struct.unnest()))

    inputs = pl.struct(pl.selectors.by_name(scorer.names))
    found = inputs.map_batches(corrected, pl.Float64, is_elementwise=True)
    return table.with_columns(found.alias(scorer.column))


def on_dask(table: Any, scorer: Scorer) -> Any:
    def corrected(part: pd.DataFrame) -> pd.Series:
        return pd.Series(scorer(part), part.index)

    found = table[scorer.names].map_partitions(corrected, meta=(scorer.column, float))
    return table.assign(**{scorer.column: found})


def on_spark(table: Any, scorer: Scorer) -> Any:
    from pyspark.sql import types

    def corrected(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            found = scorer(pa.table(batch.select(scorer.names)))
            yield batch.append_column(scorer.column, pa.array(found))

    added = types.StructField(scorer.column, types.DoubleType())
    return table.mapInArrow(corrected, types.StructType([*table.schema.fields, added]))


def on_duckdb(table: Any, scorer: Scorer) -> Any:
    from duckdb import SQLExpression

    def column(name: str) -> Any:
        return SQLExpression('"' + name.replace('"', '""') + '"')

    kinds = dict(zip(table.columns, table.types, strict=True))
    carried = {f"own_{i}": name for i, name in enumerate(kinds)}
    read = {f"read_{i}": name for i, name in enumerate(scorer.names)}

    def corrected(part: pd.DataFrame) -> pd.DataFrame:
        return part[list(carried)].assign(added=scorer(part[list(read)].rename(columns=read)))

    # DuckDB's map goes through pandas, which would change some types. As text they lose nothing.
    given = [column(name).cast(str).alias(alias) for alias, name in carried.items()]
    # Whole numbers with gaps would become floats, which merges long identifiers.
    by_value = [own.name for own in scorer.groups if own.kind == "values"]
    as_text = [name for name in by_value if LONG_WHOLE.fullmatch(str(kinds[name]))]
    given += [
        (column(name).cast(str) if name in as_text else column(name)).alias(alias)
        for alias, name in read.items()
    ]
    found = table.select(*given).map(
        corrected, schema=dict.fromkeys(carried, str) | {"added": float}
    )
    restored = (column(alias).cast(kinds[name]).alias(name) for alias, name in carried.items())
    return found.select(*restored, column("added").alias(scorer.column))


ENGINES = {
    nw.Implementation.POLARS: on_polars,
    nw.Implementation.DASK: on_dask,
    nw.Implementation.PYSPARK: on_spark,
    nw.Implementation.PYSPARK_CONNECT: on_spark,
    nw.Implementation.DUCKDB: on_duckdb,
}
