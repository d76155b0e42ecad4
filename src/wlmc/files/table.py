"""A table as it stands in its file."""

import bz2
import gzip
import lzma
import unicodedata
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from wlmc.arrays import Ints
from wlmc.errors import InputError, choices

COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
WORKBOOKS = (".xls", ".xlsx", ".ods")
TITLE_ROWS_SEARCHED = 20


def format_of(path: Path) -> str:
    """The suffix under any compression."""
    packed = path.suffix.lower() in (*COMPRESSED, ".zip")
    return (Path(path.stem) if packed else path).suffix.lower()


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq")


@contextmanager
def opened(path: Path, writing: bool = False) -> Iterator[IO[bytes]]:
    """The file's bytes, through the compression that its name gives."""
    if path.suffix.lower() != ".zip":
        with COMPRESSED.get(path.suffix.lower(), open)(path, "wb" if writing else "rb") as stream:
            yield stream
        return
    with zipfile.ZipFile(path, "w" if writing else "r", zipfile.ZIP_DEFLATED) as archive:
        names = [n for n in archive.namelist() if not n.endswith("/") and "__MACOSX" not in n]
        if not writing and len(names) != 1:
            raise InputError(str(path), f"must hold one table, but holds {len(names)} files")
        member = (
            archive.open(path.stem, "w", force_zip64=True) if writing else archive.open(names[0])
        )
        with member:
            yield member


@dataclass(frozen=True)
class Dialect:
    """How a text file is written. With no delimiter, the header shows which it is."""

    delimiter: str | None = None
    decimal: str = "."
    encoding: str = "utf-8"
    skip_rows: int = 0


@dataclass(frozen=True)
class Table:
    """A file's cells. Those of a text file are all text.

    Attributes
    ----------
    filled : the positions of the rows that are not blank. Columns are given for these alone.
    row_numbers : of those rows, as a spreadsheet would number them.
    preamble : the lines above the header, a byte-order mark included.
    """

    path: Path
    cells: pa.Table
    filled: Ints
    row_numbers: Ints
    dialect: Dialect = field(default_factory=Dialect)
    preamble: str = ""
    line_end: str = "\n"

    def matching(self, name: str) -> list[int]:
        headers = self.cells.column_names
        exact = [i for i, header in enumerate(headers) if header.strip() == name.strip()]
        return exact or [i for i, header in enumerate(headers) if loosely(header) == loosely(name)]

    def column(self, name: str) -> pa.ChunkedArray:
        """Found whatever the spaces and the letter case of its header."""
        found = self.matching(name)
        if len(found) > 1:
            raise InputError(str(self.path), f"has {len(found)} columns named {name!r}: rename one")
        if not found:
            raise InputError(str(self.path), f"has no column {name!r}. {self._advice(name)}")
        column = self.cells.column(found[0])
        return column if len(self.filled) == len(column) else column.take(self.filled)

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
