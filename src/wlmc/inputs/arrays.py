"""The array types that the package passes around, and a few ways to go over long arrays."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]

#: One value per row: a list, a numpy array, or a pandas, polars or Arrow column.
ColumnLike: TypeAlias = Any
#: A pandas or polars DataFrame, an Arrow table, a dict of columns, a 2-D array or one column.
TableLike: TypeAlias = Any

#: Rows that stay in the processor's cache, where several steps on them cost about as much as one.
CHUNK = 1 << 16
#: With up to this many possible values for each code, a table of them all is faster than sorting.
MOST_PLACES_PER_CODE = 8


def chunks(rows: int, size: int = CHUNK) -> Iterator[slice]:
    return (slice(start, start + size) for start in range(0, rows, size))


def as_bytes(values: NDArray[Any]) -> Ints | None:
    """None unless all are whole numbers from 0 to 255, which can be counted without hashing."""
    if values.dtype.kind not in "biuf" or not len(values):
        return None
    with np.errstate(invalid="ignore"):
        small = values.astype(np.uint8)
    return small if np.array_equal(small, values) else None


def looked_up(table: NDArray[Any], codes: Ints) -> NDArray[Any]:
    """``table[codes]``, without first making a wide copy of all the codes."""
    is_identity = len(table) <= CHUNK and np.array_equal(table, np.arange(len(table)))
    if is_identity and codes.min(initial=0) >= 0:
        return codes.astype(table.dtype)
    found = np.empty(len(codes), table.dtype)
    for rows in chunks(len(codes)):
        found[rows] = table.take(codes[rows])
    return found


def distinct_codes(codes: Ints, size: int) -> Ints:
    """Those that occur, in order. They lie below ``size``, and can be −1."""
    lowest = min(int(codes.min()), 0)
    seen = np.zeros(size - lowest, dtype=bool)
    for rows in chunks(len(codes)):
        seen[np.subtract(codes[rows], lowest, dtype=np.intp, casting="unsafe")] = True
        if seen.all():
            break
    return np.flatnonzero(seen) + lowest


def renumbered(codes: Ints, size: int) -> tuple[Ints, Ints]:
    """Each code's position among those that occur, and those in order. They lie below ``size``."""
    if size > MOST_PLACES_PER_CODE * len(codes):
        used, number = np.unique(codes, return_inverse=True)
        return number, used
    used = distinct_codes(codes, size)
    number = np.zeros(size, dtype=np.min_scalar_type(len(used)))
    number[used] = np.arange(len(used))
    return looked_up(number, codes), used


def quantile_positions(counts: Ints, shares: Sequence[float] | Floats) -> Ints:
    """Which of some rising values, with these counts, are numpy's "lower" quantiles."""
    ranks = np.floor(np.asarray(shares) * (counts.sum() - 1))
    return np.searchsorted(counts.cumsum(), ranks, side="right")


def lower_quantiles(values: Floats, shares: Sequence[float], counts: Ints | None = None) -> Floats:
    """``counts`` says how many times each value occurs."""
    if counts is None:
        # NumPy sorts with vector instructions, and so sooner than it selects several ranks.
        return np.sort(values)[np.floor(np.asarray(shares) * (len(values) - 1)).astype(int)]
    order = np.argsort(values)
    return values[order[quantile_positions(counts[order], shares)]]
