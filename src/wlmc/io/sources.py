"""A file as a source of batches, for `audit_table`."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from wlmc.io import values
from wlmc.io.columns import DistinctCells, Reader, stored_numbers
from wlmc.io.reading import table_file
from wlmc.io.table import Dialect, Table


@contextmanager
def file_batches(
    path: str | os.PathLike[str],
    names: Sequence[str],
    numbers: Sequence[str],
    identifiers: Sequence[str] = (),
) -> Iterator[Callable[[], Iterator[pa.Table]]]:
    """Yields a function that reads the columns ``names`` in batches, once for each call.

    The columns ``numbers``, of which the scores are the first, are read as numbers. Any other has
    the type that the file states, or else is booleans, numbers or names, as all its cells suggest.
    But ``identifiers`` are then names, since numbers would make one of 007 and 7.
    """
    with table_file(Path(path), Dialect(), [*numbers, *names]) as file:
        untyped = [n for n in names if n not in numbers and file.header.type_of(n) is None]
        inferred = [name for name in untyped if name not in identifiers]
        profile = DistinctCells(file.header, file.batches, inferred)
        readers: dict[str, Reader] = {name: partial(Table.column, name=name) for name in names}
        readers |= {name: partial(values.identifiers, name=name) for name in untyped}
        readers |= {name: profile.natural(name) for name in inferred}
        readers |= {name: partial(stored_numbers, name=name) for name in numbers}

        def batches() -> Iterator[pa.Table]:
            for table in filter(len, file.batches(names)):
                with table.naming_rows():
                    columns = {name: as_arrow(read(table)) for name, read in readers.items()}
                yield pa.table(columns)

        yield batches


def as_arrow(column: Any) -> pa.Array | pa.ChunkedArray:
    return column if isinstance(column, pa.ChunkedArray) else pa.array(column)
