"""Write a table back with more columns, a batch at a time, and every other cell as it was."""

import codecs
import csv
import io
import json
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wlmc.arrays import Floats, Ints
from wlmc.atomic import whole_file
from wlmc.errors import InputError
from wlmc.io import formats
from wlmc.io.table import Table

#: Rows that pass through Python objects at once.
ROWS_AT_ONCE = 20_000
JSON = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


class Extended(NamedTuple):
    """A batch, its cells with the new columns, and where those stand."""

    table: Table
    cells: pa.Table
    added: list[int]


def extended(table: Table, columns: Mapping[str, Floats | Ints]) -> Extended:
    """A column takes the place of one that has its name. A blank row gets empty cells."""
    cells, blank = table.cells, np.ones(len(table.cells), dtype=bool)
    blank[table.filled], added = False, []
    for name, values in columns.items():
        filled = np.zeros(len(cells), dtype=values.dtype)
        filled[table.filled] = values
        column = pa.array(filled, mask=blank | np.isnan(filled))
        if taken := table.matching(name):
            cells = cells.set_column(taken[0], cells.column_names[taken[0]], column)
        else:
            cells = cells.append_column(name, column)
        added.append(taken[0] if taken else cells.num_columns - 1)
    return Extended(table, cells, added)


def write_table(batches: Iterable[Extended], path: Path) -> None:
    """The name of ``path`` gives the format. The file appears whole or not at all."""
    batches, suffix = iter(batches), formats.format_of(path)
    first = next(batches)
    with ExitStack() as stack:
        draft = None if path == formats.STANDARD else stack.enter_context(whole_file(path))
        write: Callable[[Extended], None]
        with naming_failure(str(path)):
            if draft is not None and suffix in (*formats.PARQUET, *formats.FEATHER):
                write = columnar_writer(stack, draft, first)
            else:
                stream = stack.enter_context(formats.packing(draft)) if draft else sys.stdout.buffer
                write = text_writer(stream, first, suffix)
        write = naming_failure(str(path))(write)
        # One batch is written while the next is made.
        writer = stack.enter_context(ThreadPoolExecutor(1))
        writing = writer.submit(write, first)
        for batch in batches:
            writing.result()
            writing = writer.submit(write, batch)
        writing.result()


@contextmanager
def naming_failure(what: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OverflowError, ValueError) as error:
        raise InputError(what, f"cannot be written in this format: {error}") from None


def check_distinct_names(batch: Extended) -> None:
    for name, count in Counter(batch.cells.column_names).items():
        if count > 1:
            cause = f"has {count} columns named {name!r}, which only CSV can hold: rename one"
            raise InputError(str(batch.table.path), cause)


def columnar_writer(stack: ExitStack, path: Path, first: Extended) -> Callable[[Extended], None]:
    from pyarrow import parquet  # Slow to import.

    check_distinct_names(first)
    schema = first.cells.schema
    if formats.format_of(path) in formats.PARQUET:
        writer = parquet.ParquetWriter(path, schema)
    else:
        # A Feather file has one dictionary for a column, and each batch brings its own.
        plain = [own.with_type(getattr(own.type, "value_type", own.type)) for own in schema]
        fields = zip(schema, plain, strict=True)
        schema = pa.schema(new if pa.types.is_dictionary(old.type) else old for old, new in fields)
        writer = pa.ipc.new_file(path, schema, options=pa.ipc.IpcWriteOptions(compression="lz4"))
    stack.enter_context(writer)
    return lambda batch: writer.write_table(batch.cells.cast(schema))


def text_writer(stream: IO[bytes], first: Extended, suffix: str) -> Callable[[Extended], None]:
    for field in first.cells.schema:
        if holds_bytes(field.type):
            cause = "holds bytes, which a text file cannot. Write Parquet or Feather"
            raise InputError(f"column {field.name!r}", cause)
    if suffix not in formats.JSON_LINES:
        return Delimited(stream, first, suffix).write
    check_distinct_names(first)
    lines = new_json_lines if first.table.json_lines is None else extended_json_lines
    return lambda batch: stream.writelines(lines(batch))


def holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return holds_bytes(kind.value_type)
    inner = (kind.field(position).type for position in range(kind.num_fields))
    is_binary = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return is_binary or pa.types.is_fixed_size_binary(kind) or any(map(holds_bytes, inner))


def python_rows(cells: pa.Table) -> Iterator[Iterable[tuple[Any, ...]]]:
    for part in cells.to_batches(ROWS_AT_ONCE):
        yield zip(*map(python_cells, part.column_names, part.columns), strict=True)


def python_cells(name: str, column: pa.Array) -> list[Any]:
    with naming_failure(f"column {name!r}"):
        if pa.types.is_float32(column.type):
            # As a Python float, its 0.1 would be 0.10000000149011612.
            column = column.cast(pa.string()).cast(pa.float64())
        return list(column.to_pylist())


def as_json(record: dict[str, Any]) -> bytes:
    # JSON has no NaN, which alone differs from itself.
    record = {name: cell if cell == cell else None for name, cell in record.items()}
    try:
        return JSON.encode(record).encode()
    except ValueError:
        for name, cell in record.items():
            with naming_failure(f"column {name!r}"):
                JSON.encode(cell)
        raise


def new_json_lines(batch: Extended) -> Iterator[bytes]:
    cells, names = batch.cells, batch.cells.column_names
    has_blanks = len(batch.table.filled) < len(cells)
    for rows in python_rows(cells.take(batch.table.filled) if has_blanks else cells):
        yield b"".join(as_json(dict(zip(names, row, strict=True))) + b"\n" for row in rows)


def extended_json_lines(batch: Extended) -> Iterator[bytes]:
    """The input's own lines. Arrow's columns would turn 1 into 1.0, and fill in absent keys."""
    table, added = batch.table, batch.cells.select(batch.added)
    content = (table.json_lines or b"").removeprefix(codecs.BOM_UTF8)
    if sum(map(is_one_object, filled_lines(content))) != len(added):
        raise InputError(str(table.path), "must have one object on each line")
    names, replaces = added.column_names, min(batch.added) < table.cells.num_columns
    for line, row in zip(
        filled_lines(content), chain.from_iterable(python_rows(added)), strict=True
    ):
        new, end = dict(zip(names, row, strict=True)), line.rindex(b"}")
        if replaces:
            yield as_json(json.loads(line) | new) + line[end + 1 :]
        else:
            yield line[:end] + b", " + as_json(new)[1:] + line[end + 1 :]


def filled_lines(content: bytes) -> Iterator[bytes]:
    return (line for line in io.BytesIO(content) if not line.isspace())


def is_one_object(line: bytes) -> bool:
    return line.lstrip().startswith(b"{") and line.rstrip().endswith(b"}")


class Delimited:
    """With the input's encoding, line ends and, unless the name says otherwise, delimiter."""

    def __init__(self, stream: IO[bytes], first: Extended, suffix: str) -> None:
        table, self.stream = first.table, stream
        self.dialect, self.line_end = table.dialect, table.line_end
        self.delimiter = table.dialect.delimiter or ","
        if suffix != formats.format_of(table.path):
            # A decimal comma goes with semicolons.
            of_csv = "," if self.dialect.decimal == "." else ";"
            self.delimiter = {".tsv": "\t", ".csv": of_csv}.get(suffix, self.delimiter)
        self.encoder = codecs.getincrementalencoder(table.dialect.encoding)()
        self.emit(table.preamble + self.quoted([first.cells.column_names]))

    def emit(self, text: str) -> None:
        self.stream.write(self.encoder.encode(text))

    def write(self, batch: Extended) -> None:
        cells = batch.cells
        for position in batch.added:
            text = cells.column(position).cast(pa.string())
            if self.dialect.decimal != ".":
                text = pc.replace_substring(text, ".", self.dialect.decimal)
            cells = cells.set_column(position, cells.column_names[position], text)
        if (text := self.unquoted(cells)) is not None:
            return self.emit(text)
        for rows in python_rows(cells):
            self.emit(self.quoted(rows))

    def unquoted(self, cells: pa.Table) -> str | None:
        """By Arrow, which is far faster, but quotes all text or none. None if that will not do."""
        if not all(map(pa.types.is_string, cells.schema.types)):
            return None
        written = pa.BufferOutputStream()
        options = pyarrow.csv.WriteOptions(
            include_header=False, delimiter=self.delimiter, quoting_style="none"
        )
        try:
            pyarrow.csv.write_csv(cells, written, options)
        except pa.ArrowInvalid:
            return None
        return str(written.getvalue(), "utf-8").replace("\n", self.line_end)

    def quoted(self, rows: Iterable[Iterable[Any]]) -> str:
        # The csv module quotes only the line breaks in its terminator, so it is given both.
        lines = LineEnds(self.line_end)
        csv.writer(lines, delimiter=self.delimiter, lineterminator="\r\n").writerows(rows)
        return lines.text.getvalue()


class LineEnds:
    """Ends each row as the input's rows ended."""

    def __init__(self, line_end: str) -> None:
        self.text, self.line_end = io.StringIO(newline=""), line_end

    def write(self, row: str) -> None:
        self.text.write(row[:-2] + self.line_end)
