"""Apply a corrector to a table of any kind.

No expression could match a corrector to the last digit, so each engine is handed the corrector's
own function, by the means that it has for that.
"""

import os
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from wlmc.errors import InputError
from wlmc.io.engines import check_columns, quoted, unsupported
from wlmc.io.predicting import AppliedCorrector, FilePredictor, Predictor
from wlmc.io.reading import table_file
from wlmc.io.scores import as_names
from wlmc.io.table import Dialect
from wlmc.io.writing import check_apart, writable_format
from wlmc.progress import progress

#: DuckDB's types of whole numbers that a float cannot always hold.
LONG_WHOLE = re.compile(r"U?(BIG|HUGE)INT|DECIMAL\(\d+,0\)")


def with_predictions(
    source: Any,
    corrector: AppliedCorrector,
    score: str | Sequence[str],
    column: str,
    logits: bool,
    output: str | os.PathLike[str] | None,
) -> Any:
    scale = "logit" if logits else None
    predictor_for = partial(Predictor, corrector, as_names(score), scale, column)
    if isinstance(source, str | os.PathLike):
        return of_file(Path(source), predictor_for, None if output is None else Path(output))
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
    check_schema(schema, predictor := predictor_for(schema), frame.implementation)
    with progress("Correcting"):
        return engine(source, predictor)


def check_schema(schema: nw.Schema, predictor: Predictor, engine: nw.Implementation) -> None:
    """So that a mistake fails now, and not in some worker."""
    check_columns(predictor.names, schema)
    for name in predictor.scores.names:
        if not ((kind := schema[name]).is_numeric() or kind in (nw.Boolean, nw.Object)):
            raise InputError(f"column {name!r}", f"must be numbers, but is {kind}")
    spelling = str.lower if engine.is_duckdb() or engine.is_spark_like() else str
    taken = set(map(spelling, map(str, schema)))
    for name in filter(lambda name: spelling(name) in taken, predictor.added):
        raise InputError("column", f"the table already has {name!r}. Choose another name")


def of_file(
    path: Path, predictor_for: Callable[[Collection[str]], Predictor], output: Path | None
) -> Path | pd.DataFrame:
    if output is not None:
        writable_format("output", output)
        check_apart("output", output, path)
    with progress("Correcting"), table_file(path, Dialect(), predictor_for(()).names) as file:
        applied = FilePredictor(file, predictor_for(file.header.names), renamed={})
        if output is None:
            return applied.frame()
        applied.write(output)
        return output


def in_memory(table: Any, predictor: Predictor) -> Any:
    frame = nw.from_native(table, eager_only=True)
    columns = {name: frame.get_column(name).to_native() for name in predictor.names}
    found = predictor(columns) if len(frame) else predictor.nothing()
    backend = nw.get_native_namespace(frame)
    added = (nw.new_series(name, found[name].to_numpy(), backend=backend) for name in found)
    return frame.with_columns(*added).to_native()


def on_polars(table: Any, predictor: Predictor) -> Any:
    import polars as pl

    def corrected(rows: Any) -> Any:
        return pl.from_pandas(predictor(rows.struct.unnest())).to_struct()

    read, added = pl.struct(pl.selectors.by_name(predictor.names)), predictor.added
    kind = pl.Struct(dict.fromkeys(added, pl.Float64))
    found = read.map_batches(corrected, kind, is_elementwise=True)
    return table.with_columns(found.alias(added[0])).unnest(pl.selectors.by_name(added[0]))


def on_dask(table: Any, predictor: Predictor) -> Any:
    from dask.dataframe.utils import make_meta

    def corrected(part: pd.DataFrame) -> pd.DataFrame:
        found = predictor(part[predictor.names])
        return part.assign(**{name: found[name].to_numpy() for name in found})

    # One map over whole rows: Dask's head() would cut a second branch at other rows.
    return table.map_partitions(corrected, meta=corrected(make_meta(table)))


def on_spark(table: Any, predictor: Predictor) -> Any:
    from pyspark.sql import types

    names = table.columns
    added = [f"added_{position}" for position in range(len(predictor.added))]

    def corrected(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            found = predictor(pa.table(batch).rename_columns(names).select(predictor.names))
            columns = [*batch.columns, *map(pa.array, found.to_numpy().T)]
            yield pa.record_batch(columns, [*batch.schema.names, *added])

    # Spark reads a dot in a name as a path into a struct, so the columns travel under plain names.
    plain = table.toDF(*(f"column_{position}" for position in range(len(names))))
    fields = (types.StructField(name, types.DoubleType()) for name in added)
    schema = types.StructType([*plain.schema, *fields])
    return plain.mapInArrow(corrected, schema).toDF(*names, *predictor.added)


def on_duckdb(table: Any, predictor: Predictor) -> Any:
    from duckdb import SQLExpression

    identifier = partial(quoted, mark='"')

    def column(name: str) -> Any:
        return SQLExpression(identifier(name))

    kinds = dict(zip(table.columns, table.types, strict=True))
    carried = {f"carried_{i}": name for i, name in enumerate(kinds)}
    read = {f"read_{i}": name for i, name in enumerate(predictor.names)}
    added = {f"added_{i}": name for i, name in enumerate(predictor.added)}

    def corrected(part: pd.DataFrame) -> pd.DataFrame:
        found = predictor(part[list(read)].rename(columns=read))
        # They come back as text too, since DuckDB 1.4 corrupts the first of some floats.
        texts = found.map(float.__repr__).astype(object).set_axis(list(added), axis=1)
        return pd.concat([part[list(carried)], texts], axis=1)

    # DuckDB's map goes through pandas, which would change some types. As text they lose nothing.
    # A mark before each text lets a gap be empty, since a part with only gaps would have no type.
    given = [
        SQLExpression(f"coalesce('=' || {identifier(name)}::varchar, '')").alias(alias)
        for alias, name in carried.items()
    ]
    # Whole numbers with gaps would become floats, which merges long identifiers.
    by_value = [group.name for group in predictor.corrector.columns_ if group.kind == "values"]
    as_text = [name for name in by_value if LONG_WHOLE.fullmatch(str(kinds[name]))]
    given += [
        (column(name).cast(str) if name in as_text else column(name)).alias(alias)
        for alias, name in read.items()
    ]
    schema = dict.fromkeys([*carried, *added], str)
    found = table.select(*given).map(corrected, schema=schema)
    restored = (
        SQLExpression(f"substring(nullif({alias}, ''), 2)").cast(kinds[name]).alias(name)
        for alias, name in carried.items()
    )
    numbers = (column(alias).cast(float).alias(name) for alias, name in added.items())
    return found.select(*restored, *numbers)


LAZY_ENGINES = {
    nw.Implementation.POLARS: on_polars,
    nw.Implementation.PYSPARK: on_spark,
    nw.Implementation.PYSPARK_CONNECT: on_spark,
    nw.Implementation.DUCKDB: on_duckdb,
}
