"""Read a column in the same way in every batch, although each batch shows only part of it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.errors import InputError
from wlmc.files import values
from wlmc.files.reading import TableFile
from wlmc.files.table import Table

#: From a batch to a column.
Reader = Callable[[Table], Any]


def telling(file: TableFile, name: str) -> Table:
    """The first batch in which the column is not all gaps."""
    if not values.is_all_missing(file.head, name):
        return file.head
    found = (table for table in file.batches([name]) if not values.is_all_missing(table, name))
    return next(found, file.head)


def numbers_or_names(file: TableFile, name: str) -> Reader:
    first = telling(file, name)
    with first.naming_rows():
        is_numeric = values.numbers_or_names(first, name).dtype == float
    return partial(numbers_as_before if is_numeric else values.names, name=name)


def numbers_as_before(table: Table, name: str) -> pd.Series | Floats:
    if (found := values.numbers_or_names(table, name)).dtype == float:
        return found
    if values.is_all_missing(table, name):
        return np.full(len(found), np.nan)
    first, last = table.row_numbers[[0, -1]]
    raise InputError(
        f"column {name!r}",
        f"has text or codes such as 007 between rows {first} and {last}, and numbers before. "
        "Correct it, or add it to --categorical",
    )


def signal(file: TableFile, name: str, positive: str | None) -> Reader:
    """As `values.signal`."""
    is_flag, meaning_yes = values.written_as_flag(first := telling(file, name), name, positive)
    # Ones and zeros are read as numbers, since a later batch may hold a two.
    if is_flag and (meaning_yes or values.numbers_or_names(first, name).dtype != float):
        return partial(values.flags_with_gaps, name=name, positive=meaning_yes, seen=set())
    return numbers_or_names(file, name)
