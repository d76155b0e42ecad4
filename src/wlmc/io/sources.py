"""A file as an engine, whose batches are read one after another."""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from wlmc.io import steady, values
from wlmc.io.reading import TableFile, table_file
from wlmc.io.steady import Reader, Steady
from wlmc.io.table import Dialect, Table


def engine_of(
    file: TableFile,
    names: Collection[str],
    readers: Mapping[str, Reader],
    finish: Callable[[], None] = lambda: None,
) -> Any:
    """The ``readers`` make the engine's columns from the file's ``names``.

    ``finish`` makes the checks that can be made only when all rows have been read.
    """

    from wlmc.tables.engines import Batches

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


def natural_engine(columns: Steady, names: Collection[str], numbers: Collection[str]) -> Any:
    """Each column is as it is stored, or from text, is numbers, booleans or text."""

    def reader(name: str) -> Reader:
        if name in numbers:
            return partial(values.numbers, name=name)
        if columns.file.head.is_typed(name):
            return partial(Table.column, name=name)
        return columns.reader(name, steady.natural)

    return engine_of(columns.file, names, {name: reader(name) for name in names})


@contextmanager
def file_batches(
    path: Path | str, names: Collection[str], numbers: Collection[str]
) -> Iterator[Callable[[], Iterator[pa.Table]]]:
    """Yields a function that reads the columns ``names`` in batches, once for each call."""
    with table_file(Path(path), Dialect()) as file:
        columns, readers = Steady(file), dict[str, Reader]()
        for name in names:
            if name in numbers:
                readers[name] = partial(values.numbers, name=name)
            elif file.head.is_typed(name):
                readers[name] = partial(Table.column, name=name)
            else:
                columns.settle(name, file.head)
                readers[name] = columns.reader(name, steady.natural)

        def batches() -> Iterator[pa.Table]:
            for table in filter(lambda table: len(table.filled), file.batches(names)):
                with table.naming_rows():
                    cells = {name: as_arrow(read(table)) for name, read in readers.items()}
                yield pa.table(cells)

        yield batches
