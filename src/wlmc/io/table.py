"""A table as it stands in its file."""

import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.errors import InputError, choices
from wlmc.inputs.arrays import Bools, Ints

NO_ROWS = np.empty(0, dtype=int)


@dataclass(frozen=True)
class Dialect:
    """What the user says of how a file is written. The file itself shows what is left out."""

    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    skip_rows: int = 0
    sheet: str | None = None


class Codebook(NamedTuple):
    """Of a statistics package's column: each value label's code, and the cells that mean a gap."""

    codes: Mapping[str, str]
    missing: pa.Array


@dataclass(frozen=True)
class Header:
    """What is known of a file's columns. Messages call the file ``path``.

    ``types`` has the columns whose type the file states. The others' text may stand for anything.
    """

    path: Path
    names: Sequence[str]
    decimal: str = "."
    types: Mapping[str, pa.DataType] = field(default_factory=dict)
    codebooks: Mapping[str, Codebook] = field(default_factory=dict)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for name in self.names:
            found[name.strip()].append(name)
        return dict(found)

    def matching(self, name: str) -> list[str]:
        """Spaces and letter case count only where they tell two columns apart."""
        exact = self._by_name.get(name.strip())
        return exact or [header for header in self.names if loosely(header) == loosely(name)]

    def listed(self, given: Iterable[str]) -> list[str]:
        """The names in lists such as ``a,b,x_*``. A column's name may itself hold either mark."""
        found: list[str] = []
        for text in given:
            for name in [text] if self.matching(text) else text.split(","):
                is_pattern = "*" in name and not self.matching(name)
                found += [each for each in self.names if is_pattern and fits(each, name)] or [name]
        return list(dict.fromkeys(filter(None, map(str.strip, found))))

    def find(self, name: str) -> str:
        """The file's own spelling of a column's name."""
        found = self.matching(name)
        if len(found) > 1:
            raise InputError(str(self.path), f"has {len(found)} columns named {name!r}: rename one")
        if not found:
            advice = choices(name, map(str.strip, self.names))
            if len(self.names) == 1 and not self.types:
                advice += ". If it has several columns, give --delimiter"
            raise InputError(str(self.path), f"has no column {name!r}. {advice}")
        return found[0]

    def type_of(self, name: str) -> pa.DataType | None:
        return self.types.get(self.find(name))


@dataclass(frozen=True)
class Table:
    """Some columns of a file, for all its rows or for a batch of them.

    Attributes
    ----------
    blank : the positions of the blank rows. A copy keeps them, and all else ignores them.
    row_numbers : of the other rows, as a spreadsheet would number them.
    """

    header: Header
    cells: pa.Table
    blank: Ints
    row_numbers: Ints

    @classmethod
    def of_records(cls, header: Header, cells: pa.Table, before: int = 0) -> Self:
        """For a format that has no blank rows. ``before`` counts the rows of earlier batches."""
        end = before + len(cells) + 1
        numbers: Any = np.arange(before + 1, end, dtype=np.int32 if end < 2**31 else np.int64)
        return cls(header, cells, NO_ROWS, numbers)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(len(part.cells) for part in parts[:-1])])
        blank = [part.blank + start for part, start in zip(parts, starts, strict=True)]
        cells = pa.concat_tables(part.cells for part in parts)
        numbers = np.concatenate([part.row_numbers for part in parts])
        return cls(parts[0].header, cells, np.concatenate(blank), numbers)

    def __len__(self) -> int:
        return len(self.row_numbers)

    @cached_property
    def filled(self) -> Ints:
        """The positions of the rows that are not blank."""
        positions = np.arange(len(self.cells))
        return np.delete(positions, self.blank) if len(self.blank) else positions

    @cached_property
    def encodings(self) -> dict[str, tuple[Ints, pa.Array]]:
        """What `values.encoded` has found, by the column's name."""
        return {}

    def column(self, name: str) -> pa.ChunkedArray:
        """A code that the file declares to be missing is a gap."""
        name = self.header.find(name)
        column = self.cells[name]
        if codebook := self.header.codebooks.get(name):
            column = pc.if_else(pc.is_in(column, codebook.missing), None, column)
        return column if len(self) == len(column) else column.take(self.filled)

    def select(self, names: Sequence[str] | None) -> Self:
        """The columns of these exact names, or all for None."""
        return self if names is None else replace(self, cells=self.cells.select(names))

    def only(self, kept: Bools | Ints) -> Self:
        if kept.dtype == bool and kept.all() and not len(self.blank):
            return self
        cells = self.cells.take(self.filled[kept])
        return type(self)(self.header, cells, NO_ROWS, self.row_numbers[kept])

    def naming_rows(self) -> AbstractContextManager[None]:
        """For errors that give a column's name and a position: give the file's row instead."""
        return locating(
            lambda error: None if error.row is None else f"column {error.argument!r}",
            self.row_numbers,
        )


@contextmanager
def locating(
    place_of: Callable[[InputError], str | None], row_numbers: Ints | None = None
) -> Iterator[None]:
    """Give an error its place as the user knows it, if it has one. Its cause is never changed."""
    try:
        yield
    except InputError as error:
        if (place := place_of(error)) is None:
            raise
        if error.row is not None and row_numbers is not None:
            place += f", row {np.asarray(row_numbers)[error.row]}"
        raise type(error)(place, error.cause) from None


def fits(name: str, wanted: str) -> bool:
    """A star stands for any text."""
    name, wanted = loosely(name), loosely(wanted)
    return name == wanted or ("*" in wanted and fnmatchcase(name, wanted))


def loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).replace("_", " ").casefold().split())
