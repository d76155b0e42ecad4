"""A table in a file, a folder or a pipe, which can be read in batches or whole."""

import codecs
import lzma
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from wlmc.errors import InputError
from wlmc.io import packing
from wlmc.io.batching import gathered, read_ahead
from wlmc.io.formats import Delimited, Format, Parquet, format_of, opened
from wlmc.io.formats.base import InputFile
from wlmc.io.table import Dialect, Table
from wlmc.progress import progress

#: In place of a name, standard input or output.
STANDARD = Path("-")
#: Of a table that must be held whole: the most rows, and the most bytes for each of those rows.
MAX_ROWS, BYTES_A_ROW = 20_000_000, 200
#: The most bytes, once unpacked, of a file that is read whole. Parsing takes several times this.
LARGEST_WHOLE = 1 << 30
#: Batches of chosen columns are joined until they have this many rows or bytes. Each costs some
#: milliseconds whatever its length, and a few are in memory at once. A judgement between the two.
GATHERED_ROWS, GATHERED_BYTES = 1_000_000, 1 << 25
#: The most by which a file is taken to seem longer than it is. A judgement, which trades a reading
#: that may be in vain against one in batches that need not be.
MISJUDGED_LENGTH = 1.25
#: What the libraries raise for a damaged file.
DAMAGE = (pa.ArrowException, OSError, EOFError, ValueError)
DAMAGED_PACKING = (zlib.error, lzma.LZMAError, zipfile.BadZipFile)


class TooLong(InputError):
    """A table is over the limit for holding it whole."""


class TableFile:
    """``until_closed`` ends the progress of any reading that an error has left unfinished."""

    def __init__(self, format: Format, path: Path, until_closed: ExitStack) -> None:
        self.format, self.header = format, format.header
        #: The file or folder as it was given. For a pipe, it is a copy of what came through.
        self.path = path
        self._until_closed = until_closed
        self._rows, self._passes = format.likely_rows, 0

    def may_have_at_most(self, rows: int) -> bool:
        """As far as can be told without reading it."""
        return (self._rows or 0) <= MISJUDGED_LENGTH * rows

    def batches(self, names: Iterable[str] | None = None) -> Iterator[Table]:
        """With only these columns, as a user would name them. A terminal shows the progress."""
        found = None if names is None else list(dict.fromkeys(map(self.header.find, names)))
        doing = f"Reading, pass {self._passes + 1}" if self._passes else "Reading"
        job, rows = progress(doing, total=self._rows, unit="rows"), 0
        self._until_closed.push(job)
        with job, naming_damage(self.header.path):
            tables = self.format.batches(found)
            if names is not None:
                # The first stays short, as a caller may want no more than the table's head.
                runs = map(Table.joined, gathered(tables, share_of_batch))
                tables = chain(islice(tables, 1), runs)
            for table in read_ahead(tables):
                yield table
                rows += len(table)
                job.update(len(table))
        self._rows, self._passes = rows, self._passes + 1
        if not rows:
            raise InputError(str(self.header.path), "has no rows under its header")


def share_of_batch(table: Table) -> float:
    return max(len(table.cells) / GATHERED_ROWS, table.cells.nbytes / GATHERED_BYTES)


def whole(batches: Iterable[Table], reason: str, most_rows: int = MAX_ROWS) -> Table:
    """Raises `TooLong` as soon as it is clear that the table is."""
    parts, rows, size, most_bytes = [], 0, 0, BYTES_A_ROW * max(most_rows, MAX_ROWS)
    for table in batches:
        parts.append(table)
        rows, size = rows + len(table.cells), size + table.cells.nbytes
        if rows > most_rows or size > most_bytes:
            raise TooLong(
                str(table.header.path),
                f"must be held in memory for {reason}, and is over the limit of {most_rows:,} "
                f"rows or {most_bytes / 1e9:.0f} GB. Use a random sample, or raise --max-rows",
            )
    return Table.joined(parts)


def read_table(path: Path, dialect: Dialect, expected: Sequence[str] = ()) -> Table:
    with table_file(path, dialect, expected) as file:
        return whole(file.batches(), "this")


@contextmanager
def table_file(path: Path, dialect: Dialect, expected: Sequence[str] = ()) -> Iterator[TableFile]:
    """``expected`` are the columns that the user named, with the scores first."""
    if dialect.encoding is not None:
        try:
            "text".encode(dialect.encoding)  # Some codecs, such as hex, are not for text.
            dialect = replace(dialect, encoding=codecs.lookup(dialect.encoding).name)
        except LookupError:
            raise InputError("--encoding", f"{dialect.encoding!r} is not an encoding") from None
    name = Path("standard input") if path == STANDARD else path
    if path != STANDARD:
        path.stat()  # A missing file is not a damaged one.
    with tempfile.TemporaryDirectory(prefix="wlmc-") as scratch, ExitStack() as until_closed:
        with naming_damage(name), progress("Opening the table"):
            copy, kind = readable(path, Path(scratch))
            source = InputFile(copy, name, dialect, expected, Path(scratch))
            is_stored = path != STANDARD and path.is_file()
            file = TableFile(opened(kind, source), path if is_stored else copy, until_closed)
        yield file


def readable(path: Path, scratch: Path) -> tuple[Path, type[Format]]:
    """A file that can be read many times, and its format. A pipe or a packed file is copied."""
    if path != STANDARD and (path.is_dir() or path.is_file()):
        if path.is_dir() or not packing.is_packed(path):
            return path, known_format(path, path)
        # Arrow unpacks these as it reads, so a long log needs no room on the disk.
        if path.suffix in (".gz", ".bz2") and format_of(packing.inner_name(path)) is Delimited:
            return path, Delimited
    standard = nullcontext((sys.stdin.buffer, path)) if path == STANDARD else None
    with standard or packing.unpacking(path) as (stream, inner):
        kind, copy = known_format(path, inner), scratch / f"table{inner.suffix}"
        with copy.open("wb") as kept:
            while block := stream.read(1 << 20):
                kept.write(block)
                if kind.is_read_whole:
                    check_size(kept.tell(), path)
    return copy, kind


def known_format(path: Path, inner: Path) -> type[Format]:
    if (kind := Parquet if path.is_dir() else format_of(inner)) is None:
        cause = f"is a {inner.suffix} file, which cannot be read. Save it as CSV or Parquet"
        raise InputError(str(path), cause)
    if kind.is_read_whole and path.is_file():
        check_size(path.stat().st_size, path)
    return kind


def check_size(size: int, path: Path) -> None:
    if size > LARGEST_WHOLE:
        cause = f"is over {LARGEST_WHOLE >> 30} GB, the limit for a format that is read whole"
        raise InputError(str(path), f"{cause}. Save it as CSV or Parquet")


@contextmanager
def naming_damage(name: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (*DAMAGE, *DAMAGED_PACKING) as error:
        raise InputError(str(name), f"cannot be read: {error}") from None
