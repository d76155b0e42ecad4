"""A table in a file, a folder or a pipe, which can be read in batches or whole."""

import codecs
import csv
import lzma
import shutil
import sys
import tempfile
import warnings
import zipfile
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa
from tqdm import tqdm

from wlmc.errors import InputError
from wlmc.io import formats, typed
from wlmc.io.delimited import text_batches
from wlmc.io.table import Dialect, Table

#: Of a table that must be held whole: the most rows, and the most bytes for each of those rows.
MAX_ROWS, BYTES_A_ROW = 20_000_000, 200
DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error)
COLUMNAR = (*formats.PARQUET, *formats.FEATHER)
TYPED = (*COLUMNAR, *formats.JSON_LINES, *formats.WORKBOOKS, *formats.STATISTICAL)


class TooLong(InputError):
    """A table is over the limit for holding it whole."""


@contextmanager
def table_file(
    path: Path, dialect: Dialect, warn: Callable[[str], None] = warnings.warn
) -> Iterator["TableFile"]:
    """A pipe can be read only once, so it is first copied to a private folder. ``-`` is one."""
    try:
        codecs.lookup(dialect.encoding)
    except LookupError:
        raise InputError("--encoding", f"{dialect.encoding!r} is not an encoding") from None
    is_standard = path == formats.STANDARD
    if not is_standard and (path.is_file() or path.is_dir()):
        yield TableFile(path, path, dialect, warn)
        return
    with tempfile.TemporaryDirectory(prefix="wlmc-") as folder:
        copy = Path(folder, "table" + "".join(path.suffixes))
        with nullcontext(sys.stdin.buffer) if is_standard else path.open("rb") as pipe:
            try:
                with copy.open("wb") as kept:
                    shutil.copyfileobj(pipe, kept)
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(copy)) from None
        yield TableFile(copy, Path("standard input") if is_standard else path, dialect, warn)


def read_table(path: Path, dialect: Dialect) -> Table:
    with table_file(path, dialect) as file:
        return file.whole()


class TableFile:
    """``name`` is what messages call it, and ``warn`` is told each doubt once."""

    def __init__(
        self, path: Path, name: Path, dialect: Dialect, warn: Callable[[str], None]
    ) -> None:
        self.path, self.name, self.dialect, self.warn = path, name, dialect, warn
        self._has_warned = False

    @cached_property
    def head(self) -> Table:
        """The first batch that has any rows, with all the columns."""
        with closing(self._batches(None)) as batches:
            for table, _ in batches:
                if len(table.filled):
                    return table
        raise InputError(str(self.name), "has no rows under its header")

    def batches(self, names: Iterable[str] | None = None) -> Iterator[Table]:
        """With only these columns, as a user would name them. A terminal shows the progress."""
        positions = None if names is None else sorted({self.head.position(n) for n in names})
        headers = self.head.cells.column_names
        wanted = None if positions is None else [headers[position] for position in positions]
        shown = {"bar_format": "{l_bar}{bar}| {elapsed}<{remaining}", "delay": 1, "leave": False}
        with tqdm(desc="Reading", total=1, disable=None, **shown) as bar:
            for table, share in self._batches(wanted):
                if table.doubts and not self._has_warned:
                    self._has_warned = True
                    self.warn(f"{self.name}: {table.doubts[0]}")
                if positions is not None and table.cells.num_columns > len(positions):
                    table = replace(table, cells=table.cells.select(positions))
                yield table
                bar.update(min(share, 1) - bar.n)

    def whole(
        self, names: Iterable[str] | None = None, most_rows: int = MAX_ROWS, reason: str = "this"
    ) -> Table:
        """Raises `TooLong` as soon as it is clear that the table is."""
        parts, rows, size, most_bytes = [], 0, 0, BYTES_A_ROW * max(most_rows, MAX_ROWS)
        for table in self.batches(names):
            parts.append(table)
            rows, size = rows + len(table.cells), size + table.cells.nbytes
            if rows > most_rows or size > most_bytes:
                raise TooLong(
                    str(self.name),
                    f"must be held in memory for {reason}, and is over the limit of {most_rows:,} "
                    f"rows or {most_bytes / 1e9:.0f} GB. Use a random sample, or raise --max-rows",
                )
        return joined(parts)

    def _batches(self, columns: Sequence[str] | None) -> Generator[tuple[Table, float], None, None]:
        with self._naming_damage():
            suffix = formats.format_within(self.path)
            if suffix in formats.FOREIGN:
                cause = f"is a {suffix} file, which cannot be read. Save it as CSV or Parquet"
                if suffix == ".json":
                    cause += ", or if it has a record on each line, end its name in .jsonl"
                raise InputError(str(self.name), cause)
            if suffix not in TYPED:
                yield from text_batches(self.path, self.name, self.dialect)
            elif suffix in COLUMNAR and not formats.is_packed(self.path):
                yield from typed.columnar_batches(self.path, self.name, columns)
            else:
                yield self._read_whole, 1.0

    @cached_property
    def _read_whole(self) -> Table:
        return typed.whole_table(self.path, self.name, self.dialect)

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except InputError:
            raise
        except (pa.ArrowException, *DAMAGE) as error:
            cause = f"cannot be read: {error}"
            if isinstance(error, UnicodeError) or "invalid UTF8" in str(error):
                cause = (
                    f"is not {self.dialect.encoding} text. Name its encoding, as in --encoding "
                    "cp1252 (Excel's CSV) or --encoding utf-16 (its Unicode text). If it is not "
                    "text at all, give it a name that ends as its format's do"
                )
            raise InputError(str(self.name), cause) from None


def joined(parts: list[Table]) -> Table:
    starts = np.cumsum([0, *(len(part.cells) for part in parts)])
    return replace(
        parts[0],
        cells=pa.concat_tables(part.cells for part in parts),
        filled=np.concatenate([p.filled + start for p, start in zip(parts, starts, strict=False)]),
        row_numbers=np.concatenate([part.row_numbers for part in parts]),
    )
