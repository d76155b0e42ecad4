"""Read CSV and its kin, in batches whose cells are all text."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wlmc.arrays import Ints
from wlmc.errors import InputError
from wlmc.io.formats import unpacked
from wlmc.io.table import Dialect, Table, filled_rows

DELIMITERS = ",;\t|"
BYTE_ORDER_MARK = "\ufeff"
#: The bytes in a batch, which is also the most that one row may have.
BLOCK = 1 << 22
#: A quoted cell that reads as this many whole rows is surely a mistake. Fewer get a warning.
SURELY_ROWS = 3


@dataclass(frozen=True)
class Heading:
    """All that stands above the first row, which is ``lines`` lines."""

    names: list[str]
    lines: int
    dialect: Dialect
    preamble: str
    line_end: str


def text_batches(path: Path, name: Path, dialect: Dialect) -> Iterator[tuple[Table, float]]:
    """Each batch, with the share of the file that has been read. Messages use the ``name``."""
    with path.open("rb") as raw, unpacked(raw, path) as stream:
        heading = read_heading(stream, name, dialect)
    # The numbers of blank lines that have too few cells, and of the next row.
    skipped, first = list[int](), heading.lines + 1
    with path.open("rb") as raw, unpacked(raw, path) as stream:
        for cells in arrow_batches(stream, name, heading, skipped):
            numbers = np.arange(first, first + len(cells) + len(skipped))
            numbers = numbers[np.isin(numbers, skipped, invert=True)] if skipped else numbers
            numbers, filled = numbers[: len(cells)], filled_rows(cells)
            first = int(numbers[-1]) + 1
            skipped[:] = [number for number in skipped if number >= first]
            layout = heading.dialect, heading.preamble, heading.line_end
            table = Table(name, cells, filled, numbers[filled], *layout)
            doubts = tuple(stray_quotes(table, numbers))
            yield replace(table, doubts=doubts), raw.tell() / path.stat().st_size


def read_heading(stream: IO[bytes], name: Path, dialect: Dialect) -> Heading:
    text = io.TextIOWrapper(stream, dialect.encoding, newline="")
    lines, above = iter(lambda: text.readline(BLOCK), ""), list[str]()
    for line in lines:
        is_blank = not line.strip(f' \r\n"{DELIMITERS}{BYTE_ORDER_MARK}')
        if len(above) >= dialect.skip_rows and not is_blank:
            break
        above.append(line)
    else:
        raise InputError(str(name), "is empty")
    if "\0" in line:
        raise UnicodeError
    first = line.removeprefix(BYTE_ORDER_MARK)
    delimiter = dialect.delimiter or max(DELIMITERS, key=lambda own: count_cells(first, own))
    reader = csv.reader(chain([first], lines), delimiter=delimiter)
    names, preamble = next(reader), "".join(above) + line.removesuffix(first)
    line_end = line[len(line.rstrip("\r\n")) :] or "\n"
    dialect = replace(dialect, delimiter=delimiter)
    return Heading(names, len(above) + reader.line_num, dialect, preamble, line_end)


def count_cells(line: str, delimiter: str) -> int:
    return len(next(csv.reader([line], delimiter=delimiter)))


def arrow_batches(
    stream: IO[bytes], name: Path, heading: Heading, skipped: list[int]
) -> Iterator[pa.Table]:
    """The rows under the header. The numbers of blank lines that it skips join ``skipped``."""
    ragged, dialect, rows = [], heading.dialect, heading.lines

    def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
        if row.text.strip(f" \t\x1a{dialect.delimiter}"):
            ragged.append(row)
            return "error"
        skipped.append(row.number)
        return "skip"

    positions = [str(position) for position in range(len(heading.names))]
    # On one thread Arrow can number a ragged row.
    options = {"use_threads": False, "column_names": positions, "encoding": dialect.encoding}
    try:
        with pyarrow.csv.open_csv(
            stream,
            pyarrow.csv.ReadOptions(skip_rows=heading.lines, block_size=BLOCK, **options),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip_if_blank,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(positions, pa.string())),
        ) as reader:
            for batch in filter(len, reader):
                rows += len(batch)
                yield pa.Table.from_batches([batch]).rename_columns(heading.names)
    except pa.ArrowInvalid as error:
        if ragged:
            raise InputError(
                str(name),
                f"row {ragged[0].number} has {ragged[0].actual_columns} cells, and the header has "
                f"{len(positions)}. Correct that row, or give --skip-rows for a title above the "
                "header, or --delimiter if it was guessed wrongly",
            ) from None
        if "straddl" in str(error):
            cause = f"a row after row {rows} is over {BLOCK >> 20} MB long, which is the limit"
            raise InputError(str(name), f"{cause}. Look for a quote that is never closed") from None
        if "Empty CSV" not in str(error):
            raise


def stray_quotes(table: Table, numbers: Ints) -> Iterator[str]:
    """Refuse, or warn of, quoted cells that read as rows of the table.

    Arrow takes all between two stray quotes as one cell, and all after an unclosed one.
    """
    delimiter, width = str(table.dialect.delimiter), table.cells.num_columns
    for position, column in enumerate(table.cells.columns if width > 1 else ()):
        # Looking through the bytes is far faster than looking through the cells.
        content = b"".join(chunk.buffers()[2] or b"" for chunk in column.chunks)
        if b"\n" not in content and b"\r" not in content:
            continue
        for row in pc.indices_nonzero(pc.match_substring_regex(column, "[\r\n]")).to_pylist():
            first, *others = re.split("\r\n?|\n", column[row].as_py())
            are_rows = [line.count(delimiter) >= width - 1 for line in others if line.strip()]
            is_last = row == len(column) - 1 and position == width - 1
            if is_last and are_rows and all(are_rows):
                cause = f"row {numbers[row]} seems to open a quote that is never closed"
                raise InputError(str(table.path), cause)
            # Its first and last lines would complete the two rows that hold the quotes.
            ends = first.count(delimiter), others[-1].count(delimiter)
            between = are_rows[: -1 if others[-1].strip() else None]
            if ends == (width - 1 - position, position) and all(between):
                cause = (
                    f"row {numbers[row]} opens a quote that takes in the next {len(others):,} "
                    "lines, which read as rows. If they are, remove both quotes"
                )
                if len(between) >= SURELY_ROWS:
                    raise InputError(str(table.path), cause)
                yield cause
