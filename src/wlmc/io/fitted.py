"""Read a group column as a fitted corrector needs it, whatever a batch happens to hold."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from wlmc.groups.columns import Column
from wlmc.groups.values import as_text, identity
from wlmc.inputs import refuse_rows
from wlmc.io import values
from wlmc.io.table import Table
from wlmc.io.values import MISSING, NUMBER


def as_fitted(table: Table, name: str, column: Column) -> pd.Series:
    if column.kind == "quantiles":
        return as_numbers(table, name)
    codes, stored = values.encoded(table, name)
    cells = pd.Series(values.as_strings(name, stored), dtype="string[pyarrow]")
    if all(re.match(NUMBER, identity(value)) for value in column.values):
        cells = cells.where(cells.isin(column.values), among_numbers(cells, table.dialect.decimal))
    # In Python, "a" and "a " can be two values, and so can "" and a gap.
    raw = pd.Series(stored.cast(pa.string()), dtype="string[pyarrow]")
    if column.has_missing and "" in column.values and not table.is_typed(name):
        cause = (
            "is empty, which could be empty text or a gap, and fitting saw both. "
            "Use Parquet or JSON Lines, which tell them apart"
        )
        refuse_rows(name, raw.isin([""]).to_numpy(bool)[codes], cause)
    merged, seen = pd.factorize(raw.where(raw.isin(column.values), cells.mask(cells == "")))
    return pd.Series(pd.Categorical.from_codes(merged[codes], seen, validate=False))


def as_numbers(table: Table, name: str) -> pd.Series:
    if pa.types.is_floating(table.column(name).type):
        return pd.Series(table.column(name).to_numpy())
    codes, cells = values.distinct(table, name)
    found = values.parsed(cells, table.dialect.decimal)
    if (unread := np.isnan(found) & ~cells.str.lower().isin(MISSING).to_numpy(bool)).any():
        cause = f"{cells[unread].iloc[0]!r:.60} is not a number, as it was in fitting"
        refuse_rows(name, unread[codes], cause)
    return pd.Series(found[codes])


def among_numbers(cells: pd.Series, decimal: str) -> pd.Series:
    """A word for a gap is one, a decimal comma is a point, and 1e+10 is written out."""

    def written_out(cell: str) -> str:
        return as_text(float(cell)) if "e" in cell.lower() and re.match(NUMBER, cell) else cell

    cells = cells.mask(cells.str.lower().isin(MISSING), "").str.replace(decimal, ".")
    return cells.map(written_out).astype(cells.dtype)
