"""What delimited text and workbooks share: a grid of text, in which one row is the header."""

import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.arrays import Ints
from wlmc.io.formats.base import Source
from wlmc.io.table import loosely

#: The rows that are searched for the header, and that show the decimal mark.
TOP_ROWS = 100
WITH_DECIMAL_COMMA = re.compile(r"\s*[-−+]?\d*,\d+([eE][-+]?\d+)?\s*%?\s*")


def find_header(rows: Sequence[Sequence[str]], source: Source) -> tuple[int, int]:
    """The position of the first row that names the most expected columns, and how many it names."""
    expected = set(map(loosely, source.expected))
    named = {
        position: len(expected.intersection(map(loosely, row)))
        for position, row in enumerate(rows)
        if "".join(row).strip()
    }
    return max(named.items(), key=lambda pair: pair[1], default=(len(rows), 0))


def decimal_mark(names: Sequence[str], rows: Sequence[Sequence[object]], source: Source) -> str:
    """A score never has thousands, so a comma in one is the file's decimal mark."""
    headers = list(map(loosely, names))
    score = next((name for name in map(loosely, source.expected[:1]) if name in headers), None)
    cells = (row[headers.index(score)] for row in rows if score and len(row) == len(names))
    has_comma = any(WITH_DECIMAL_COMMA.fullmatch(str(cell)) for cell in cells)
    return source.dialect.decimal or ("," if has_comma else ".")


def filled_rows(cells: pa.Table) -> Ints:
    """The positions of the rows that are not blank."""
    blank = np.arange(len(cells))
    for column in cells.columns:
        column = column if len(blank) == len(column) else column.take(blank)
        is_blank = pc.or_(pc.equal(pc.binary_length(column), 0), pc.ascii_is_space(column))
        blank = blank[is_blank.to_numpy().astype(bool)]
    return np.delete(np.arange(len(cells)), blank)
