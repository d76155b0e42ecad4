"""Read a column in batches as it would be read whole, although each shows only part of it.

Its first cells choose how. If later ones cast doubt on that choice, the column's distinct cells
are gathered to settle it, and the work starts again.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from wlmc.errors import InputError
from wlmc.io import values
from wlmc.io.reading import TableFile, joined
from wlmc.io.table import Table

#: From a batch to a column.
Reader = Callable[[Table], Any]
#: From a batch and a column's name to that column.
Reading = Callable[[Table, str], Any]
#: From some of a column's cells, and its name, to the way to read it.
Choice = Callable[[Table, str], Reading]
Result = TypeVar("Result")
#: More distinct cells than this are not gathered. No group or signal may have so many texts.
ENOUGH_CELLS = 200_000


class Unsettled(Exception):
    """Its arguments are a column's name, and a batch that casts doubt on how it is being read."""


def steadily(file: TableFile, work: Callable[["Steady"], Result]) -> Result:
    """``work`` makes its readers and uses them. It is called again for each column in doubt."""
    steady = Steady(file)
    while True:
        try:
            return work(steady)
        except Unsettled as doubt:
            name, batch = doubt.args
        steady.settle(name, batch)


class Steady:
    """Makes the readers of a file's columns."""

    def __init__(self, file: TableFile) -> None:
        self.file, self._settled = file, dict[str, Table]()

    def reader(self, name: str, choose: Choice) -> Reader:
        if name not in self._settled:
            return Provisional(name, choose, self._telling(name))
        with (cells := self._settled[name]).naming_rows():
            reading = choose(cells, name)
        return lambda table: reading(table, name)

    def settle(self, name: str, doubtful: Table) -> None:
        parts: list[Table] = []
        for table in self.file.batches([name]):
            parts = [distinct_rows(name, *parts, table)]
            if len(parts[0].filled) > ENOUGH_CELLS:
                break
        self._settled[name] = distinct_rows(name, *parts, doubtful)

    def _telling(self, name: str) -> Table:
        """The first batch in which the column is not all gaps."""
        if not values.is_all_missing(head := self.file.head, name):
            return head
        found = (own for own in self.file.batches([name]) if not values.is_all_missing(own, name))
        return next(found, head)


class Provisional:
    """Reads a column as its first cells suggest, and raises `Unsettled` at any doubt."""

    def __init__(self, name: str, choose: Choice, first: Table) -> None:
        self.name, self.choose, self.cells, self.names_seen = name, choose, first, set[str]()
        try:
            self.reading = choose(first, name)
        except InputError:
            raise Unsettled(name, first) from None

    def __call__(self, table: Table) -> Any:
        try:
            found = self.reading(table, self.name)
            if self.reading is not values.names or self._still_names(table, found):
                return found
        except InputError:
            pass
        raise Unsettled(self.name, table)

    def _still_names(self, table: Table, found: pd.Series) -> bool:
        """Any cell can be read as a name, so the choice is made again when new ones appear."""
        if self.names_seen.issuperset(names := found.cat.categories.tolist()):
            return True
        self.names_seen.update(names)
        self.cells = distinct_rows(self.name, self.cells, table)
        return self.choose(self.cells, self.name) is values.names


def distinct_rows(name: str, *tables: Table) -> Table:
    """One column, in the first row that holds each of its cells."""
    table = joined([replace(t, cells=t.cells.select([t.position(name)])) for t in tables])
    return table.only(~pd.Series(values.encoded(table, name)[0]).duplicated().to_numpy())


def numbers_or_names(cells: Table, name: str) -> Reading:
    """As `values.numbers_or_names`."""
    return as_numbers if values.numbers_or_names(cells, name).dtype == float else values.names


def as_numbers(table: Table, name: str) -> Any:
    if (found := values.numbers_or_names(table, name)).dtype == float:
        return found
    if values.is_all_missing(table, name):
        return np.full(len(found), np.nan)
    raise InputError(f"column {name!r}", "has text or codes such as 007 among its numbers")


def signal(positive: str | None) -> Choice:
    """As `values.signal`."""
    with_positive = partial(values.flags_with_gaps, positive=positive, seen=set())

    def choose(cells: Table, name: str) -> Reading:
        is_flag, meaning_yes = values.written_as_flag(cells, name, positive)
        if meaning_yes is not None:
            return with_positive
        # Ones and zeros are read as numbers, since a later batch may hold a two.
        reading = numbers_or_names(cells, name)
        return values.flags_with_gaps if is_flag and reading is values.names else reading

    return choose


def natural(cells: Table, name: str) -> Reading:
    """Booleans, numbers or text, as a library would read them from a text file."""
    words = set(values.distinct(cells, name)[1].str.lower()) - {""}
    return as_booleans if words and words <= {"true", "false"} else numbers_or_names(cells, name)


def as_booleans(table: Table, name: str) -> pd.Series:
    codes, cells = values.distinct(table, name)
    words = cells.str.lower()
    if not words.isin(("true", "false", "")).all():
        raise InputError(f"column {name!r}", "has other text among true and false")
    return pd.Series((words == "true").astype("boolean").mask(words == "").array[codes])
