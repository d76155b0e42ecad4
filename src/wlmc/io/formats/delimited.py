"""CSV and its kin, by Arrow's reader. Every cell is read as text."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from wlmc.errors import InputError
from wlmc.inputs.arrays import chunks
from wlmc.io import packing
from wlmc.io.formats import grid
from wlmc.io.formats.base import Extended, Format, InputFile, python_rows
from wlmc.io.table import Dialect, Header, Table

DELIMITERS = ",;\t|"
BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
#: The bytes in a batch, which is also the most that one row may have.
BLOCK = 1 << 22


class Top(NamedTuple):
    """A file's first rows, as one delimiter divides them. The header is ``lines[start:end]``."""

    delimiter: str
    expected_found: int
    start: int
    end: int
    names: list[str]
    rows: list[list[str]]


class Delimited(Format):
    is_text = True

    def __init__(self, source: InputFile) -> None:
        self.source, self.path, self.encoding = source, source.path, encoding_of(source)
        if not self.encoding.startswith("utf-8"):
            self._recode()
        with pa.input_stream(self.path) as stream:
            text = stream.read(BLOCK).decode("utf-8-sig", errors="replace")
            self.is_long = bool(stream.read(1))
        lines = list(io.StringIO(text, newline=""))
        if self.is_long and not packing.is_packed(self.path):
            self.likely_rows = len(lines) * self.path.stat().st_size // BLOCK
        tops = (top_of(lines, mark, source) for mark in source.dialect.delimiter or DELIMITERS)
        self.top = top = max(tops, key=lambda top: (top.expected_found, -top.start, len(top.names)))
        if not top.names:
            raise source.error("is empty")
        if {"\0", "\N{REPLACEMENT CHARACTER}"} & set("".join(lines[: top.end])):
            raise self._wrong_encoding()
        self.preamble, last_line = "".join(lines[: top.start]), lines[top.end - 1]
        self.line_end = last_line[len(last_line.rstrip("\r\n")) :] or "\n"
        names = with_unnamed_column(top.names, top.rows)
        self.header = Header(source.name, names, grid.decimal_mark(names, top.rows, source))
        self.score_at = grid.score_position(names, source)

    def _recode(self) -> None:
        """Arrow would recode by calling Python from its own threads, which can abort at exit."""
        self.path = self.source.scratch / "recoded"
        with (
            io.TextIOWrapper(pa.input_stream(self.source.path), self.encoding, newline="") as text,
            self.path.open("w", encoding="utf-8", newline="") as recoded,
        ):
            try:
                shutil.copyfileobj(text, recoded)
            except UnicodeError:
                raise self._wrong_encoding() from None

    def _wrong_encoding(self) -> InputError:
        return self.source.error(
            f"is not {self.encoding} text. Name its encoding, as in --encoding cp1252 (Excel's "
            "CSV). If it is not text at all, give it a name that ends as its format's do"
        )

    def batches(self, names: Sequence[str] | None) -> Iterator[Table]:
        skipped, first = list[int](), self.top.end + 1
        for cells in self._parsed(skipped):
            numbers = np.arange(first, first + len(cells) + len(skipped))
            if skipped:
                numbers = numbers[np.isin(numbers, skipped, invert=True)][: len(cells)]
            first = int(numbers[-1]) + 1
            skipped[:] = [number for number in skipped if number >= first]
            for row in rows_of_several_lines(cells):
                self._check_quotes([column[row] for column in cells.columns], numbers[row])
            blank = grid.blank_rows(cells)
            table = Table(self.header, cells, blank, np.delete(numbers, blank)).select(names)
            try:
                table.cells.validate(full=True)  # Only the columns in use need be UTF-8.
            except pa.ArrowInvalid:
                raise self._wrong_encoding() from None
            yield table

    def _check_quotes(self, cells: list[pa.Scalar], number: int) -> None:
        """CSV takes all between two stray quotes as one cell, and all after an unclosed one.

        Such a cell differs from a text of several lines in that each line has a row's cells, with a
        number in the place of the score.
        """
        mark = self.top.delimiter
        joined = mark.join(cell.as_buffer().to_pybytes().decode(errors="replace") for cell in cells)
        lines = [line.split(mark) for line in re.split("[\r\n]+", joined) if line.strip()]
        are_rows = (
            len(line) >= len(cells)
            and (self.score_at is None or grid.SCORE.fullmatch(line[self.score_at]))
            for line in lines
        )
        if len(lines) > 1 and all(are_rows):
            raise self.source.error(
                f"row {number} opens a quote that takes in the next {len(lines) - 1:,} lines, "
                "which read as rows. Remove that quote, and any that closes it"
            )

    def _parsed(self, skipped: list[int]) -> Iterator[pa.Table]:
        """The rows under the header. The numbers of lines of spaces are added to ``skipped``."""
        ragged, delimiter = [], self.top.delimiter

        def skip_if_blank(row: pyarrow.csv.InvalidRow) -> str:
            # DOS ends a file with the character 1A.
            if row.text.strip(f" \t\x1a{delimiter}"):
                ragged.append(row)
                return "error"
            skipped.append(row.number)
            return "skip"

        positions = [str(position) for position in range(len(self.header.names))]
        # On one thread Arrow can number a ragged row.
        reading = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=BLOCK, skip_rows=self.top.end, column_names=positions
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=skip_if_blank,
        )
        as_text = dict.fromkeys(positions, pa.string())
        converting = pyarrow.csv.ConvertOptions(column_types=as_text, check_utf8=False)
        try:
            with pyarrow.csv.open_csv(self.path, reading, parsing, converting) as reader:
                for batch in filter(len, reader):
                    yield pa.table(batch).rename_columns(self.header.names)
        except pa.ArrowInvalid:
            if ragged:
                raise self.source.error(
                    f"row {ragged[0].number} has {ragged[0].actual_columns} cells, and the header "
                    f"has {len(self.top.names)}. Correct that row, or give --skip-rows or "
                    "--delimiter if the header was misread"
                ) from None
            # All cells are text, so Arrow can only have found no row, or one that fills a block.
            if self.top.rows or self.is_long:
                cause = f"a row is over {BLOCK >> 20} MB long, which is the limit"
                raise self.source.error(f"{cause}. Look for a quote that is never closed") from None

    @classmethod
    def dialect_of_copy(cls, original: Format, suffix: str) -> Dialect:
        """The original's, unless the copy's name asks for another delimiter."""
        decimal = original.header.decimal
        by_suffix = {".tsv": "\t", ".csv": ";" if decimal == "," else ","}
        if not isinstance(original, Delimited):
            return Dialect(by_suffix.get(suffix, by_suffix[".csv"]), decimal)
        delimiter = original.top.delimiter
        if suffix not in map(str.lower, original.source.name.suffixes):
            delimiter = by_suffix.get(suffix, delimiter)
        skip_rows = original.top.start if delimiter == original.top.delimiter else 0
        return Dialect(delimiter, decimal, original.encoding, skip_rows)

    @classmethod
    def write(
        cls, batches: Iterable[Extended], stream: IO[bytes], original: Format, dialect: Dialect
    ) -> None:
        preamble, line_end = "", "\n"
        if isinstance(original, Delimited):
            preamble, line_end = original.preamble if dialect.skip_rows else "", original.line_end
        text = codecs.getwriter(dialect.encoding or "utf-8")(stream)
        # The csv module quotes only the line breaks in its terminator, so it is given both.
        lines = SimpleNamespace(write=lambda line: text.write(line[:-2] + line_end))
        writer = csv.writer(lines, delimiter=dialect.delimiter or ",", lineterminator="\r\n")
        for number, batch in enumerate(batches):
            if number == 0:
                text.write(preamble)
                writer.writerow(batch.cells.column_names)
            cells = with_numbers_as_text(batch, dialect.decimal or ".")
            for part in (cells[rows] for rows in chunks(len(cells))):
                if (plain := without_quotes(part, dialect)) is None:
                    writer.writerows(python_rows(part))
                else:
                    text.write(plain.replace("\n", line_end))


def encoding_of(source: InputFile) -> str:
    with pa.input_stream(source.path) as stream:
        start = stream.read(len(codecs.BOM_UTF8))
    marked = [name for mark, name in BYTE_ORDER_MARKS.items() if start.startswith(mark)]
    encoding = source.dialect.encoding or "utf-8"
    return marked[0] if marked and encoding == "utf-8" else encoding


def top_of(lines: list[str], delimiter: str, source: InputFile) -> Top:
    skipped = source.dialect.skip_rows
    reader, rows, ends = csv.reader(lines[skipped:], delimiter=delimiter), [], [skipped]
    with suppress(csv.Error):  # A very long cell ends the search early.
        for row in islice(reader, grid.TOP_ROWS):
            rows.append(row)
            ends.append(skipped + reader.line_num)
    header, found = grid.find_header(rows, source)
    if header == len(rows):
        return Top(delimiter, 0, len(lines), len(lines), [], [])
    below = [row for row in rows[header + 1 :] if "".join(row).strip()]
    return Top(delimiter, found, ends[header], ends[header + 1], rows[header], below)


def with_unnamed_column(names: list[str], rows: list[list[str]]) -> list[str]:
    """Rows may have a cell more than the header: an empty last one, or R's names of rows."""
    if rows and all(len(row) == len(names) + 1 for row in rows):
        if not any(row[-1] for row in rows):
            return [*names, ""]
        if len({row[0] for row in rows}) == len(rows):
            return ["", *names]
    return names


def rows_of_several_lines(cells: pa.Table) -> list[int]:
    rows = set[int]()
    for column in cells.columns:
        # Looking through the bytes is far faster than looking through the cells.
        content = b"".join(chunk.buffers()[2] or b"" for chunk in column.chunks)
        if b"\n" in content or b"\r" in content:
            has_break = pc.match_substring_regex(column.cast(pa.binary()), "[\r\n]")
            rows.update(pc.indices_nonzero(has_break).to_pylist())
    return sorted(rows)


def with_numbers_as_text(batch: Extended, decimal: str) -> pa.Table:
    columns: list[Any] = batch.cells.columns
    for position, column in enumerate(columns):
        if pa.types.is_floating(column.type) and decimal != ".":
            columns[position] = pc.replace_substring(column.cast(pa.string()), ".", decimal)
        elif position in batch.added:
            columns[position] = column.cast(pa.string())
    return pa.table(columns, batch.cells.column_names)


def without_quotes(cells: pa.Table, dialect: Dialect) -> str | None:
    """By Arrow, which is far faster, but quotes all text or none. None if that will not do."""
    if not all(map(pa.types.is_string, cells.schema.types)):
        return None
    written = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=dialect.delimiter, quoting_style="none"
    )
    try:
        pyarrow.csv.write_csv(cells, written, options)
    except pa.ArrowInvalid:
        return None
    return str(written.getvalue(), "utf-8")
