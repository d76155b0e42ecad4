"""Tables of pandas, Arrow, Polars, DuckDB, Dask and Spark, as sources of pandas frames.

Dask and Spark summarise in their workers, so only summaries come back. Where the rows are in
clusters, no frame splits one: those two engines shuffle, and other tables must be in order.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import narwhals as nw
import pandas as pd
import pyarrow as pa

from wlmc import inputs
from wlmc.errors import InputError, choices
from wlmc.inputs.arrays import chunks
from wlmc.inputs.groups import Members
from wlmc.inputs.sources import Sequential, Source, added, total_of
from wlmc.io.batching import gathered
from wlmc.io.clusters import whole_clusters

#: Rows in a batch: enough that the work for each batch is slight, and tens of megabytes.
BATCH_ROWS = 1 << 20
#: The first rows of a table, which show mistakes before a whole pass is made.
HEAD_ROWS = 10_000


@dataclass(frozen=True)
class EngineTable:
    """Some columns of a user's table. ``head`` reads its first rows, if it has any."""

    source: Source[pd.DataFrame]
    head: Callable[[], pd.DataFrame | None]


def table_of(table: Any, names: list[str], clusters: str | None = None) -> EngineTable:
    """``table`` may also be a function that returns an iterable of tables.

    ``clusters`` is the one of the ``names`` whose equal values must share a frame.
    """

    def sequential(read: Callable[[], Iterable[Any]]) -> EngineTable:
        source = Sequential(lambda: frames(read(), names, clusters))
        return EngineTable(source, lambda: first_rows(read(), names))

    if callable(table):
        return sequential(table)
    # narwhals knows Dask only through a plugin, which a source has no need of.
    if nw.dependencies.is_dask_dataframe(table):
        check_columns(names, table.columns)
        dask = Dask(table[names], clusters)
        return EngineTable(dask, lambda: first_rows(dask.heads(), names))
    try:
        frame = nw.from_native(table)
    except (TypeError, AttributeError):
        frame = None
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise unsupported(table)
    check_columns(names, frame.collect_schema().names())
    if isinstance(frame, nw.DataFrame):
        slices = list(chunks(len(frame), BATCH_ROWS))
        return sequential(lambda: (frame[rows].to_native() for rows in slices))
    if frame.implementation.is_polars():
        import polars as pl

        # A plain name such as "^a$" would be read as a pattern.
        used = table.select(pl.nth([table.collect_schema().names().index(name) for name in names]))
        return sequential(partial(used.collect_batches, chunk_size=BATCH_ROWS))
    if frame.implementation.is_duckdb():
        used = table.select(", ".join(quoted(name, '"') for name in names))
        return sequential(partial(pa.RecordBatchReader.from_stream, used))
    if frame.implementation.is_pyspark() or frame.implementation.is_pyspark_connect():
        # Spark reads a dot as a path into a struct, so the columns travel under plain names.
        used = table.select([quoted(name, "`") for name in names])
        used = used.toDF(*(f"column_{position}" for position in range(len(names))))
        return EngineTable(
            Spark(used, names, clusters),
            lambda: first_rows([used.limit(HEAD_ROWS).toArrow().rename_columns(names)], names),
        )
    raise unsupported(table)


def unsupported(table: Any) -> InputError:
    cause = "must be a path, or a table of DuckDB, Polars, Dask, Spark, pandas or Arrow"
    return InputError("source", f"{cause}, but got a {type(table).__name__}")


def quoted(name: str, mark: str) -> str:
    """A column's name as an SQL identifier, in which dots and stars mean nothing."""
    return mark + name.replace(mark, 2 * mark) + mark


def check_columns(names: Iterable[str], columns: Any) -> None:
    for name in names:
        if name not in columns:
            raise InputError("source", f"has no column {name!r}. {choices(name, columns)}")


def frames(
    batches: Iterable[Any], names: list[str], clusters: str | None = None
) -> Iterator[pd.DataFrame]:
    """These columns of each batch that has rows, cut anew if that splits any of the clusters."""
    as_read = (frame_of(batch, names) for batch in batches if len(batch))
    return as_read if clusters is None else whole_clusters(as_read, clusters)


def frame_of(batch: Any, names: list[str]) -> pd.DataFrame:
    is_arrow = isinstance(batch, pa.Table | pa.RecordBatch)
    check_columns(names, batch.column_names if is_arrow else batch.columns)
    frame = pd.DataFrame({name: column_of(batch, name) for name in names}, copy=False)
    return Members(frame) if isinstance(batch, Members) else frame


def column_of(batch: Any, name: str) -> pd.Series:
    try:
        column = inputs.as_series(f"column {name!r}", batch[name])
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise InputError(f"column {name!r}", f"cannot be read: {error}. Cast it to text") from error
    return column.reset_index(drop=True)


def first_rows(batches: Iterable[Any], names: list[str]) -> pd.DataFrame | None:
    return next(frames((batch[:HEAD_ROWS] for batch in batches), names), None)


@dataclass(frozen=True)
class Dask(Source[pd.DataFrame]):
    table: Any
    clusters: str | None

    def heads(self) -> Iterator[pd.DataFrame]:
        """Of each partition in turn, since a filter may have emptied the first."""
        return (partition.head(HEAD_ROWS).compute() for partition in self.table.to_delayed())

    def total(self, summarise: Callable[[pd.DataFrame], Any]) -> Any:
        import dask.bag

        names, clusters = list(self.table.columns), self.clusters
        table = self.table if clusters is None else self.table.shuffle(clusters, ignore_index=True)

        def of_partition(partition: pd.DataFrame) -> list[Any]:
            return [total_of(map(summarise, frames([partition], names, clusters)))]

        summaries = map(dask.delayed(of_partition), table.to_delayed())
        # A bag would choose processes where no scheduler was set, and a table chooses threads.
        scheduler = dask.base.get_scheduler(collections=[self.table])
        return dask.bag.from_delayed(list(summaries)).fold(added).compute(scheduler=scheduler)


@dataclass(frozen=True)
class Spark(Source[pd.DataFrame]):
    table: Any
    names: list[str]
    clusters: str | None

    def total(self, summarise: Callable[[pd.DataFrame], Any]) -> Any:
        table, names, clusters = self.table, self.names, self.clusters
        if clusters is not None:
            column = table.columns[names.index(clusters)]
            table = table.repartition(column).sortWithinPartitions(column)

        def of_partition(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            # Spark's batches have 10,000 rows, which is too few for the work that each takes.
            runs = gathered(batches, lambda batch: len(batch) / BATCH_ROWS)
            named = (pa.Table.from_batches(run).rename_columns(names) for run in runs)
            yield packed_total(map(summarise, frames(named, names, clusters)))

        def of_summaries(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            yield packed_total(unpacked(cell.as_py()) for batch in batches for cell in batch[0])

        summaries = table.mapInArrow(of_partition, "summary binary")
        if clusters is not None:
            # Their sums take megabytes in each partition, and the driver accepts 1 GB in all.
            summaries = summaries.repartition(1).mapInArrow(of_summaries, "summary binary")
        return total_of(unpacked(row.summary) for row in summaries.collect())


def packed_total(summaries: Iterable[Any]) -> pa.RecordBatch:
    """One row that holds their sum, or else the error, which Spark would wrap in one of its own."""
    try:
        total = total_of(summaries)
    except InputError as error:
        total = error
    return pa.record_batch({"summary": [pickle.dumps(total)]})


def unpacked(packed: bytes) -> Any:
    if isinstance(summary := pickle.loads(packed), InputError):
        raise summary
    return summary
