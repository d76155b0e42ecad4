"""Add corrected scores to a table, a part at a time.

No expression could match a corrector to the last digit, so each engine is handed the corrector's
own function, by the means that it has for that.
"""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from wlmc import inputs
from wlmc.arrays import Floats
from wlmc.errors import InputError
from wlmc.files import formats, values
from wlmc.files.reading import table_file
from wlmc.files.table import Dialect, Table
from wlmc.files.writing import extended, write_table
from wlmc.groups.columns import Column
from wlmc.tables.engines import Frame
from wlmc.tables.paths import natural


@dataclass(frozen=True)
class Scorer:
    """A corrector's ``predict``, with the names of the columns that it reads and writes."""

    predict: Callable[[Any, pd.DataFrame], Floats]
    groups: Sequence[Column]
    score: str
    column: str
    logits: bool

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.score, *(column.name for column in self.groups)]))

    def __call__(self, part: Any) -> Floats:
        """For a part of the table, in memory."""
        if not len(part):
            return np.zeros(0)
        frame = inputs.as_frame("source", part)
        scores = inputs.Logits(frame[self.score]) if self.logits else frame[self.score]
        return self.predict(scores, frame[[column.name for column in self.groups]])

    def of_batch(self, table: Table) -> Floats:
        """For a batch of a file."""
        with table.naming_rows():
            if not len(table.filled):
                return np.zeros(0)
            found = {own.name: values.as_fitted(table, own.name, own) for own in self.groups}
            scores = values.numbers(table, self.score)
            scores = scores if self.logits else inputs.probabilities(self.score, scores)
            return self(pd.DataFrame(found | {self.score: scores}))


def with_predictions(source: Any, scorer: Scorer, output: str | os.PathLike[str] | None) -> Any:
    if isinstance(source, str | os.PathLike):
        return of_file(Path(source), scorer, None if output is None else Path(output))
    if output is not None:
        raise InputError("output", "is only for a source that is a path. Let the engine write it")
    Frame(scorer.names, source).numbers(scorer.score)  # These fail now, and not in some worker.
    frame = nw.from_native(source)
    if scorer.column in frame.collect_schema():
        raise taken(scorer.column)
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
        if output is not None:
            batches = (
                extended(own, {scorer.column: scorer.of_batch(own)}) for own in file.batches()
            )
            write_table(batches, output)
            return output
        table = file.whole(reason="a result with no output")
        if table.is_text:
            found = pd.DataFrame({n: natural(file, n)(table) for n in table.cells.column_names})
        else:
            found = table.cells.to_pandas()
        return found.assign(**{scorer.column: scorer.of_batch(table)})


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
    given += [column(name).alias(alias) for alias, name in read.items()]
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
