"""Read CSV, TSV, their compressed forms and Parquet."""

import codecs
import csv
import io
import lzma
import zipfile
import zlib
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wlmc.arrays import Ints
from wlmc.errors import InputError
from wlmc.files.table import WORKBOOKS, Dialect, Table, format_of, is_parquet, opened

DELIMITERS = ",;\t|"
BYTE_ORDER_MARK = "\ufeff"
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error)


def read_table(path: Path, dialect: Dialect) -> Table:
    if format_of(path) in WORKBOOKS:
        raise InputError(str(path), "is a workbook. Save it as CSV first")
    try:
        codecs.lookup(dialect.encoding)
    except LookupError:
        raise InputError("--encoding", f"{dialect.encoding!r} is not an encoding") from None
    try:
        table = read_parquet(path) if is_parquet(path) else read_text(path, dialect)
    except (UnicodeError, pa.ArrowException, *DAMAGE) as error:
        cause = f"cannot be read: {error}"
        if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
            cause = (
                f"is not {dialect.encoding} text. Name its encoding, as in --encoding cp1252 "
                "(Excel's CSV) or --encoding utf-16 (its Unicode text)"
            )
        raise InputError(str(path), cause) from None
    if not len(table.filled):
        raise InputError(str(path), "has no rows under its header")
    return table


def read_parquet(path: Path) -> Table:
    import pyarrow.parquet  # Slow to import.

    cells = pyarrow.parquet.ParquetFile(path).read()
    return Table(path, cells, np.arange(len(cells)), np.arange(len(cells)) + 1)


def read_text(path: Path, dialect: Dialect) -> Table:
    with opened(path) as stream:
        lines = iter(io.TextIOWrapper(stream, dialect.encoding, newline=""))
        above: list[str] = []
        for line in lines:
            if len(above) >= dialect.skip_rows and line.strip(
                f' \r\n"{DELIMITERS}{BYTE_ORDER_MARK}'
            ):
                break
            above.append(line)
        else:
            raise InputError(str(path), "is empty")
        if "\0" in line:
            raise UnicodeError
        first = line.removeprefix(BYTE_ORDER_MARK)
        delimiter = dialect.delimiter or max(DELIMITERS, key=lambda d: count_cells(first, d))
        reader = csv.reader(chain([first], lines), delimiter=delimiter)
        header = next(reader)
    dialect = replace(dialect, delimiter=delimiter)
    cells, numbers = read_rows(path, dialect, len(header), len(above) + reader.line_num)
    filled = filled_rows(cells)
    preamble = "".join(above) + line.removesuffix(first)
    line_end = line[len(line.rstrip("\r\n")) :] or "\n"
    cells = cells.rename_columns(header)
    return Table(path, cells, filled, numbers[filled], dialect, preamble, line_end)


def count_cells(line: str, delimiter: str) -> int:
    return len(next(csv.reader([line], delimiter=delimiter)))


def read_rows(path: Path, dialect: Dialect, width: int, skipped: int) -> tuple[pa.Table, Ints]:
    """The rows under the header, as text, and their numbers."""
    ragged = []

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        ragged.append(row)
        return "error" if row.text.strip(f" \t\x1a{dialect.delimiter}") else "skip"

    names = [str(position) for position in range(width)]
    # On one thread Arrow can number a ragged row.
    options = {"use_threads": False, "column_names": names, "encoding": dialect.encoding}
    try:
        with opened(path) as stream:
            cells = pyarrow.csv.read_csv(
                stream,
                pyarrow.csv.ReadOptions(skip_rows=skipped, block_size=1 << 22, **options),
                pyarrow.csv.ParseOptions(
                    delimiter=dialect.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=skip_if_blank,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
    except pa.ArrowInvalid as error:
        if not ragged or "columns" not in str(error):
            raise
        raise InputError(
            str(path),
            f"row {ragged[-1].number} has {ragged[-1].actual_columns} cells, and the header has "
            f"{width}. Correct that row, or give --skip-rows for a title above the header, or "
            "--delimiter if it was guessed wrongly",
        ) from None
    numbers = np.arange(len(cells) + len(ragged)) + skipped + 1
    numbers = np.delete(numbers, [row.number - skipped - 1 for row in ragged])
    last = cells.column(width - 1)[-1].as_py() if len(cells) else ""
    if last.count(str(dialect.delimiter)) >= width - 1 > 0 and ("\n" in last or "\r" in last):
        # Arrow takes all that follows an unclosed quote as one cell, without complaint.
        raise InputError(str(path), f"row {numbers[-1]} seems to open a quote that is never closed")
    return cells, numbers


def filled_rows(cells: pa.Table) -> Ints:
    blank = np.arange(len(cells))
    for column in cells.columns:
        column = column if len(blank) == len(column) else column.take(blank)
        blank = blank[pc.equal(pc.utf8_trim_whitespace(column), "").to_numpy().astype(bool)]
    return np.delete(np.arange(len(cells)), blank)
