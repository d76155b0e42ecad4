"""Apply a corrector to a table of any kind.

No expression could match a corrector to the last digit, so each engine is handed the corrector's
own function, by the means that it has for that.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
import pyarrow as pa

from wlmc import inputs
from wlmc.arrays import Floats
from wlmc.errors import InputError
from wlmc.groups.columns import Column
from wlmc.io.predicting import FilePredictor
from wlmc.io.reading import table_file
from wlmc.io.scores import Scores, as_probabilities, scores_for
from wlmc.io.table import Dialect
from wlmc.io.writing import check_apart, writable_format
from wlmc.streaming.engines import check_columns, quoted, unsupported

#: DuckDB's types of whole numbers that a float cannot always hold.
LONG_WHOLE = re.compile(r"U?(BIG|HUGE)INT|DECIMAL\(\d+,0\)")


@dataclass(frozen=True)
class Predictor:
    """A corrector's ``predict``, with the names of the columns that it reads and adds.

    ``fitted_on`` is the column of scores that `wlmc fit` read, and its scale.
    """

    predict: Callable[[Floats, pd.DataFrame], Floats]
    groups: Sequence[Column]
    score: str
    column: str
    logits: bool
    fitted_on: tuple[str, str] | None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.score, *(column.name for column in self.groups)]))

    def scores(self, columns: Collection[str]) -> Scores:
        return scores_for(self.score, "logit" if self.logits else None, self.fitted_on, columns)

    def of_part(self, scale: str, part: Any) -> Floats:
        """For a part of a table, in memory."""
        if not len(part):
            return np.zeros(0)
        frame = inputs.as_frame("source", part)
        scores = as_probabilities(self.score, frame[self.score], scale)
        return self.predict(scores, frame[list(dict.fromkeys(c.name for c in self.groups))])


#: From a part of a table to its corrected scores.
Correct = Callable[[Any], Floats]


def with_predictions(
    source: Any, predictor: Predictor, output: str | os.PathLike[str] | None
) -> Any:
    if isinstance(source, str | os.PathLike):
        return of_file(Path(source), predictor, None if output is None else Path(output))
    if output is not None:
        raise InputError("output", "is only for a source that is a path. Let the engine write it")
    # narwhals knows Dask only through a plugin, so an empty pandas frame stands in for its table.
    is_dask = nw.dependencies.is_dask_dataframe(source)
    described = pd.DataFrame(columns=source.columns).astype(source.dtypes) if is_dask else source
    frame = nw.from_native(described, pass_through=True)
    if isinstance(frame, nw.DataFrame):
        engine = on_dask if is_dask else in_memory
    elif isinstance(frame, nw.LazyFrame) and frame.implementation in LAZY_ENGINES:
        engine = LAZY_ENGINES[frame.implementation]
    else:
        raise unsupported(source)
    schema = frame.collect_schema()
    check_schema(schema, predictor, frame.implementation)
    return engine(source, predictor, partial(predictor.of_part, predictor.scores(schema).scale))


def check_schema(schema: nw.Schema, predictor: Predictor, engine: nw.Implementation) -> None:
    """So that a mistake fails now, and not in some worker."""
    check_columns(predictor.names, schema)
    if not ((kind := schema[predictor.score]).is_numeric() or kind in (nw.Boolean, nw.Object)):
        raise InputError(f"column {predictor.score!r}", f"must be numbers, but is {kind}")
    spelling = str.lower if engine.is_duckdb() or engine.is_spark_like() else str
    if spelling(predictor.column) in map(spelling, map(str, schema)):
        cause = f"the table already has {predictor.column!r}. Choose another name"
        raise InputError("column", cause)


def of_file(path: Path, predictor: Predictor, output: Path | None) -> Path | pd.DataFrame:
    if output is not None:
        writable_format("output", output)
        check_apart("output", output, path)
    with table_file(path, Dialect(), predictor.names) as file:
        scores, groups = predictor.scores(file.header.names), {c: c.name for c in predictor.groups}
        applied = FilePredictor(file, predictor.predict, scores, groups, predictor.column)
        if output is None:
            return applied.frame()
        applied.write(output)
        return output


def in_memory(table: Any, predictor: Predictor, correct: Correct) -> Any:
    frame = nw.from_native(table, eager_only=True)
    columns = {name: frame.get_column(name).to_native() for name in predictor.names}
    found = correct(columns) if len(frame) else np.zeros(0)
    added = nw.new_series(predictor.column, found, backend=nw.get_native_namespace(frame))
    return frame.with_columns(added).to_native()


def on_polars(table: Any, predictor: Predictor, correct: Correct) -> Any:
    import polars as pl

    def corrected(rows: Any) -> Any:
        return pl.Series(correct(rows.struct.unnest()))

    read = pl.struct(pl.selectors.by_name(predictor.names))
    found = read.map_batches(corrected, pl.Float64, is_elementwise=True)
    return table.with_columns(found.alias(predictor.column))


def on_dask(table: Any, predictor: Predictor, correct: Correct) -> Any:
    def corrected(part: pd.DataFrame) -> pd.Series:
        return pd.Series(correct(part), part.index)

    found = table[predictor.names].map_partitions(corrected, meta=(predictor.column, float))
    return table.assign(**{predictor.column: found})


def on_spark(table: Any, predictor: Predictor, correct: Correct) -> Any:
    from pyspark.sql import types

    names = table.columns

    def corrected(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            found = correct(pa.table(batch).rename_columns(names).select(predictor.names))
            yield batch.append_column("added", pa.array(found))

    # Spark reads a dot in a name as a path into a struct, so the columns travel under plain names.
    plain = table.toDF(*(f"column_{position}" for position in range(len(names))))
    schema = types.StructType([*plain.schema, types.StructField("added", types.DoubleType())])
    return plain.mapInArrow(corrected, schema).toDF(*names, predictor.column)


def on_duckdb(table: Any, predictor: Predictor, correct: Correct) -> Any:
    from duckdb import SQLExpression

    identifier = partial(quoted, mark='"')

    def column(name: str) -> Any:
        return SQLExpression(identifier(name))

    kinds = dict(zip(table.columns, table.types, strict=True))
    carried = {f"carried_{i}": name for i, name in enumerate(kinds)}
    read = {f"read_{i}": name for i, name in enumerate(predictor.names)}

    def corrected(part: pd.DataFrame) -> pd.DataFrame:
        scores = correct(part[list(read)].rename(columns=read))
        # They come back as text too, since DuckDB 1.4 corrupts the first of some floats.
        return part[list(carried)].assign(added=pd.Series(map(repr, scores.tolist()), dtype=object))

    # DuckDB's map goes through pandas, which would change some types. As text they lose nothing.
    # A mark before each text lets a gap be empty, since a part with only gaps would have no type.
    given = [
        SQLExpression(f"coalesce('=' || {identifier(name)}::varchar, '')").alias(alias)
        for alias, name in carried.items()
    ]
    # Whole numbers with gaps would become floats, which merges long identifiers.
    by_value = [group.name for group in predictor.groups if group.kind == "values"]
    as_text = [name for name in by_value if LONG_WHOLE.fullmatch(str(kinds[name]))]
    given += [
        (column(name).cast(str) if name in as_text else column(name)).alias(alias)
        for alias, name in read.items()
    ]
    schema = dict.fromkeys([*carried, "added"], str)
    found = table.select(*given).map(corrected, schema=schema)
    restored = (
        SQLExpression(f"substring(nullif({alias}, ''), 2)").cast(kinds[name]).alias(name)
        for alias, name in carried.items()
    )
    return found.select(*restored, column("added").cast(float).alias(predictor.column))


LAZY_ENGINES = {
    nw.Implementation.POLARS: on_polars,
    nw.Implementation.PYSPARK: on_spark,
    nw.Implementation.PYSPARK_CONNECT: on_spark,
    nw.Implementation.DUCKDB: on_duckdb,
}
