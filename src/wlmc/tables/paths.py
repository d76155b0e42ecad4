"""A file as an engine, whose batches are read one after another."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa

from wlmc.files import steady, values
from wlmc.files.reading import TableFile, table_file
from wlmc.files.steady import Reader
from wlmc.files.table import Dialect, Table
from wlmc.tables.engines import Batches


def engine_of(
    file: TableFile,
    names: Collection[str],
    readers: Mapping[str, Reader],
    finish: Callable[[], None] = lambda: None,
) -> Batches:
    """The ``readers`` make the engine's columns from the file's ``names``.

    ``finish`` makes the checks that can be made only when all rows have been read.
    """

    def typed(table: Table) -> pa.Table:
        with table.naming_rows():
            return pa.table({key: as_arrow(read(table)) for key, read in readers.items()})

    def batches() -> Iterator[pa.Table]:
        yield from (typed(table) for table in file.batches(names) if len(table.filled))
        finish()

    return Batches(typed(file.head), batches)


def as_arrow(column: object) -> pa.Array | pa.ChunkedArray:
    found = column if isinstance(column, pa.ChunkedArray) else pa.array(column, from_pandas=True)
    # Categories would have another type in a batch that has more of them, or none.
    return found.cast(pa.string()) if pa.types.is_dictionary(found.type) else found


@contextmanager
def engine_at(path: Path, names: Collection[str], numbers: Collection[str]) -> Iterator[Batches]:
    with table_file(path, Dialect()) as file:
        readers = {
            name: partial(values.numbers, name=name) if name in numbers else natural(file, name)
            for name in names
        }
        yield engine_of(file, names, readers)


def natural(file: TableFile, name: str) -> Reader:
    """A column as it is stored, or from text, as numbers, booleans or text."""
    if not file.head.is_text:
        return lambda table: table.column(name)
    cells = values.distinct(steady.telling(file, name), name)[1].str.lower()
    if cells.isin(("true", "false", "")).all() and (cells != "").any():
        return lambda table: pd.Series(values.flags_with_gaps(table, name)).astype("boolean")
    return steady.numbers_or_names(file, name)
