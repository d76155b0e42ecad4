"""A table as it stands in its file."""

import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.arrays import Bools, Ints
from wlmc.errors import InputError, choices

TITLE_ROWS_SEARCHED = 20


@dataclass(frozen=True)
class Dialect:
    """How a text file is written. With no delimiter, the header shows which it is."""

    delimiter: str | None = None
    decimal: str = "."
    encoding: str = "utf-8"
    skip_rows: int = 0
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    """A file's cells, or a batch of them. Those of a text file are all text.

    Attributes
    ----------
    filled : the positions of the rows that are not blank. Columns are given for these alone.
    row_numbers : of those rows, as a spreadsheet would number them.
    preamble : the lines above the header, a byte-order mark included.
    doubts : what may have been misread.
    typed : the columns whose type the file states. The others' text may stand for anything.
    json_lines : the file itself, if it is JSON Lines and these are all of its rows.
    """

    path: Path
    cells: pa.Table
    filled: Ints
    row_numbers: Ints
    dialect: Dialect = field(default_factory=Dialect)
    preamble: str = ""
    line_end: str = "\n"
    doubts: tuple[str, ...] = ()
    typed: frozenset[str] = frozenset()
    json_lines: bytes | None = field(default=None, repr=False)

    def is_typed(self, name: str) -> bool:
        return self.cells.column_names[self.position(name)] in self.typed

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Give the file's own row number, where an error gives a column and a position in it."""
        try:
            yield
        except InputError as error:
            if error.row is None:
                raise
            name = error.argument.removeprefix("groups[").removesuffix("]")
            name = name if error.argument.startswith("groups[") else repr(error.argument)
            place = f"column {name}, row {self.row_numbers[error.row]}"
            raise InputError(place, error.cause) from None

    def matching(self, name: str) -> list[int]:
        headers = self.cells.column_names
        exact = [i for i, header in enumerate(headers) if header.strip() == name.strip()]
        return exact or [i for i, header in enumerate(headers) if loosely(header) == loosely(name)]

    def position(self, name: str) -> int:
        """Found whatever the spaces and the letter case of its header."""
        found = self.matching(name)
        if len(found) > 1:
            raise InputError(str(self.path), f"has {len(found)} columns named {name!r}: rename one")
        if not found:
            raise InputError(str(self.path), f"has no column {name!r}. {self._advice(name)}")
        return found[0]

    def column(self, name: str) -> pa.ChunkedArray:
        column = self.cells.column(self.position(name))
        return column if len(self.filled) == len(column) else column.take(self.filled)

    def only(self, kept: Bools) -> Self:
        """Some of the rows that are not blank."""
        cells, numbers = self.cells.take(self.filled[kept]), self.row_numbers[kept]
        filled = np.arange(len(cells))
        return replace(self, cells=cells, filled=filled, row_numbers=numbers, json_lines=None)

    def _advice(self, name: str) -> str:
        top = self.cells.take(self.filled[:TITLE_ROWS_SEARCHED])
        for number, *cells in zip(self.row_numbers, *(c.to_pylist() for c in top), strict=False):
            if loosely(name) in (loosely(str(cell)) for cell in cells):
                return f"The header seems to be in row {number}: add --skip-rows {number - 1}"
        hint = choices(name, (header.strip() for header in self.cells.column_names))
        if self.cells.num_columns == 1:
            hint += ". If it has several columns, give --delimiter, or --skip-rows for a title"
        return hint


def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").casefold().split())


def filled_rows(cells: pa.Table) -> Ints:
    """The positions of the rows of text that are not blank."""
    blank = np.arange(len(cells))
    for column in cells.columns:
        column = column if len(blank) == len(column) else column.take(blank)
        is_blank = pc.or_(pc.equal(pc.binary_length(column), 0), pc.utf8_is_space(column))
        blank = blank[is_blank.to_numpy().astype(bool)]
    return np.delete(np.arange(len(cells)), blank)
