"""What all formats share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

import pyarrow as pa

from wlmc.errors import InputError
from wlmc.io.table import Dialect, Header, Table

#: The rows that pass through Python objects at once.
PYTHON_ROWS = 20_000


@dataclass(frozen=True)
class InputFile:
    """A file to read.

    Attributes
    ----------
    path, name : where its bytes are, and what messages call it.
    expected : the columns that the user named, the scores first. They show which row is the header.
    scratch : a private folder, which lasts as long as the file is open.
    """

    path: Path
    name: Path
    dialect: Dialect
    expected: Sequence[str]
    scratch: Path

    def error(self, cause: str) -> InputError:
        return InputError(str(self.name), cause)


class Extended(NamedTuple):
    """A batch that was read, its cells with the new columns, and the positions of those."""

    table: Table
    cells: pa.Table
    added: list[int]


class Format(ABC):
    """An open file of one format. Its constructor reads the `header`."""

    #: The ends of the names that it reads, and of those that it writes.
    suffixes: ClassVar[tuple[str, ...]] = ()
    written_suffixes: ClassVar[tuple[str, ...]] = ()
    #: Whether a copy may be compressed as a whole, as in .csv.gz.
    is_text: ClassVar[bool] = False
    #: Whether all of a file is parsed at once, so that its size has a limit.
    is_read_whole: ClassVar[bool] = False
    #: The most rows that a copy can have, with its header.
    most_rows: ClassVar[int | None] = None

    header: Header
    #: How many rows the file states, or its start suggests.
    likely_rows: int | None = None

    @abstractmethod
    def __init__(self, source: InputFile) -> None: ...

    @abstractmethod
    def batches(self, names: Sequence[str] | None) -> Iterator[Table]:
        """With the columns of these exact names, or with all for None."""

    @classmethod
    def dialect_of_copy(cls, original: "Format", suffix: str) -> Dialect:
        """How `write` writes a copy of the ``original``, under a name with this suffix."""
        return Dialect(decimal=original.header.decimal)

    @classmethod
    def write(
        cls, batches: Iterable[Extended], stream: IO[bytes], original: "Format", dialect: Dialect
    ) -> None:
        """Write a copy of the ``original``, which may be of another format."""
        raise NotImplementedError


def check_distinct_names(header: Header) -> None:
    for name, count in Counter(header.names).items():
        if count > 1:
            cause = f"has {count} columns named {name!r}, which this format cannot hold: rename one"
            raise InputError(str(header.path), cause)


def python_rows(cells: pa.Table) -> Iterator[tuple[Any, ...]]:
    """For the formats whose libraries write Python's values."""
    for part in cells.to_batches(PYTHON_ROWS):
        yield from zip(*map(python_values, part.column_names, part.columns), strict=True)


def python_values(name: str, column: pa.Array) -> list[Any]:
    if holds_bytes(column.type):
        cause = "holds bytes, which this format cannot. Write Parquet or Feather"
        raise InputError(f"column {name!r}", cause)
    if pa.types.is_float32(column.type):
        # As a Python float, its 0.1 would be 0.10000000149011612.
        column = column.cast(pa.string()).cast(pa.float64())
    try:
        return list(column.to_pylist())
    except (OverflowError, ValueError) as error:
        raise InputError(f"column {name!r}", f"cannot be written in this format: {error}") from None


def holds_bytes(kind: pa.DataType) -> bool:
    if pa.types.is_dictionary(kind):
        return holds_bytes(kind.value_type)
    inner = (kind.field(position).type for position in range(kind.num_fields))
    is_binary = kind in (pa.binary(), pa.large_binary(), pa.binary_view())
    return is_binary or pa.types.is_fixed_size_binary(kind) or any(map(holds_bytes, inner))
