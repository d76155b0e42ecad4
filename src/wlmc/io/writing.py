"""Copy a table with more columns, a batch at a time, and every other cell as it was."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa

from wlmc.errors import InputError
from wlmc.io import packing
from wlmc.io.formats import Delimited, Format, format_of
from wlmc.io.formats.base import Extended
from wlmc.io.reading import STANDARD, TableFile
from wlmc.io.table import Dialect, Table, loosely
from wlmc.progress import hidden


def extended(table: Table, columns: Mapping[str, np.ndarray] | pd.DataFrame) -> Extended:
    """A column takes the place of one that has its name. A blank row gets empty cells."""
    names, cells, added = table.cells.column_names, table.cells, []
    positions = np.full(len(table.cells), -1)
    positions[table.filled] = np.arange(len(table))
    rows = pa.array(positions, mask=positions < 0)
    known = set(map(loosely, names))
    for name, values in columns.items():
        at = names.index(table.header.find(name)) if loosely(name) in known else cells.num_columns
        column = pa.array(values, from_pandas=True).take(rows)
        is_new = at == cells.num_columns
        cells = (
            cells.append_column(name, column) if is_new else cells.set_column(at, names[at], column)
        )
        added.append(at)
    return Extended(table, cells, added)


def write_copy(original: TableFile, batches: Iterable[Extended], path: Path) -> Dialect:
    """Write the file whole or not at all, in the format that its name gives. Returns how."""
    kind = writable_format("output", path)
    if kind.most_rows is not None:
        check_length(original, kind.most_rows, path)
    dialect = kind.dialect_of_copy(original.format, packing.inner_name(path).suffix.lower())
    with standard_output() if path == STANDARD else packing.packing(path) as stream:
        try:
            kind.write(batches, stream, original.format, dialect)
        except (pa.ArrowException, UnicodeError) as error:
            raise InputError(str(path), f"cannot be written in this format: {error}") from None
    return dialect


@contextmanager
def standard_output() -> Iterator[IO[bytes]]:
    """On a terminal, the progress would be mixed with the rows."""
    with hidden() if sys.stdout.isatty() else nullcontext():
        yield sys.stdout.buffer


def check_length(original: TableFile, most_rows: int, path: Path) -> None:
    """A pass that only counts is quick, beside writing up to the limit."""
    rows = 1
    for table in original.batches():
        if (rows := rows + len(table.cells)) > most_rows:
            cause = f"has over {most_rows:,} rows with its header, as no {path.suffix} file may"
            raise InputError(str(original.header.path), f"{cause}. Write CSV")


def writable_format(argument: str, path: Path) -> type[Format]:
    inner = packing.inner_name(path)
    kind, suffix = format_of(inner), inner.suffix.lower()
    if kind is None or (kind is not Delimited and suffix not in kind.written_suffixes):
        names = ".csv, .tsv, .xlsx, .jsonl, .parquet or .feather"
        raise InputError(argument, f"cannot be a {suffix} file. End a table's name in {names}")
    if packing.is_packed(path) and not kind.is_text:
        raise InputError(argument, f"a {suffix} file compresses itself. Leave out {path.suffix}")
    return kind


def check_apart(argument: str, path: Path, other: Path) -> None:
    """Refuse to write over a file that is in use, or into a folder that is being read."""
    if STANDARD in (path, other):
        return
    both_exist = path.exists() and other.exists()
    if path.samefile(other) if both_exist else path.resolve() == other.resolve():
        raise InputError(argument, f"would overwrite {str(other)!r}. Choose another name")
    if other.is_dir() and path.resolve().is_relative_to(other.resolve()):
        raise InputError(argument, f"would become part of {str(other)!r}. Choose another folder")
