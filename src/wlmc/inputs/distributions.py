"""A column's values and their counts, in bounded memory, with chosen quantiles exact.

A long column of numbers is kept as a histogram. Its counts show which bucket holds a wanted
quantile. Another pass splits that bucket, and so on until it holds one value. So a table that is
read in batches is cut at the very values that it would be in memory.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.errors import NeedsRowsError
from wlmc.inputs.arrays import Floats, Ints, as_bytes, chunks, renumbered
from wlmc.inputs.groups.columns import NUMERIC, has_numpy_type
from wlmc.inputs.sources import Source

#: A column of numbers with more distinct values than this becomes a histogram.
MOST_NUMBERS = 4_096
#: The most distinct values of any other column.
MOST_TEXTS = 100_000
#: A first bucket is the numbers that agree in all but the last 44 of a float's 52 bits of fraction.
#: So each doubling of size has 2⁸ buckets, whatever the column's scale.
DROPPED_BITS = 44
#: A bucket with at most this many rows is split into its distinct values, in under 3 MB.
FEW_ROWS = 1 << 16
#: A larger one is split into this many parts of equal width.
PARTS = 4_096

#: From the counts of rising values to the positions of those that must be exact.
Wanted = Callable[[Ints], Ints]


@dataclass(frozen=True)
class Histogram:
    """Buckets in rising order, with the least, the greatest and the sum of the numbers in each."""

    key: Floats
    count: Floats
    total: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, key: Floats, numbers: Floats) -> Self:
        return cls.merged(key, None, numbers, numbers, numbers)

    @classmethod
    def by_leading_bits(cls, numbers: Floats, count: Ints) -> Self:
        """The first buckets. ``count`` is how many rows each number stands for."""
        leading = (numbers.view(np.uint64) >> DROPPED_BITS).view(np.int64)
        bucket, used = renumbered(leading, 2 ** (64 - DROPPED_BITS))
        keys = (used << DROPPED_BITS).view(float) + 0.0  # −0 and 0 share a bucket.
        in_order_of_bits = cls.pooled(bucket, keys, count, numbers * count, numbers, numbers)
        return cls.merged(*in_order_of_bits.arrays)

    @classmethod
    def merged(cls, key: Floats, count: Any, total: Floats, low: Floats, high: Floats) -> Self:
        """Entries that share a key become one bucket."""
        bucket, keys = pd.factorize(key, sort=True)
        return cls.pooled(bucket, keys, count, total, low, high)

    @classmethod
    def pooled(
        cls, bucket: Ints, keys: Floats, count: Any, total: Floats, low: Floats, high: Floats
    ) -> Self:
        """``bucket`` is each entry's position among the ``keys``."""
        bucket = bucket.astype(np.intp, copy=False)
        lowest, highest = np.full(len(keys), np.inf), np.full(len(keys), -np.inf)
        np.minimum.at(lowest, bucket, low)
        np.maximum.at(highest, bucket, high)
        counts, totals = (
            np.bincount(bucket, part, len(keys)).astype(float) for part in (count, total)
        )
        return cls(keys, counts, totals, lowest, highest)

    def __add__(self, other: Self) -> Self:
        return self.merged(*concatenated([self, other]))

    @property
    def arrays(self) -> tuple[Floats, ...]:
        return self.key, self.count, self.total, self.low, self.high

    def unresolved(self, wanted: Wanted) -> list[int]:
        """The wanted buckets that hold more than one value."""
        wide = np.flatnonzero(self.low < self.high)
        return np.intersect1d(wide, wanted(self.count.astype(int))).tolist()

    def parts_of(self, bucket: int, numbers: Floats) -> "Histogram":
        """A finer histogram of those of these numbers that lie in one bucket."""
        low, high = self.low[bucket], self.high[bucket]
        inside = numbers[(numbers >= low) & (numbers <= high)]
        width = (high - low) / PARTS
        if self.count[bucket] <= FEW_ROWS or width <= np.spacing(abs(high)):
            return Histogram.of(inside, inside)
        return Histogram.of(np.floor((inside - low) / width), inside)

    def split(self, parts: Mapping[int, "Histogram"]) -> Self:
        """With these buckets replaced by their parts."""
        kept = Histogram(*(np.delete(field, list(parts)) for field in self.arrays))
        _, count, total, low, high = concatenated([kept, *parts.values()])
        # The parts' keys come from several scales, but no two buckets share their least number.
        return self.merged(low, count, total, low, high)


def concatenated(histograms: list[Histogram]) -> list[Floats]:
    """Each of the five `Histogram.arrays`, over all the buckets of these."""
    by_field = zip(*(histogram.arrays for histogram in histograms), strict=True)
    return [np.concatenate(field) for field in by_field]


@dataclass(frozen=True)
class Distribution:
    """Of one column.

    Attributes
    ----------
    exact, exact_counts : distinct values, a gap among them, and how many rows have each. With no
        counts, ``exact`` is the column itself.
    histogram : of the numbers, if there are too many to keep. Only a gap is then left in ``exact``.
    """

    name: str
    exact: pd.Series
    exact_counts: Ints | None = None
    histogram: Histogram | None = None

    @classmethod
    def of(cls, name: str, column: pd.Series, is_whole: bool) -> Self:
        """A column that is whole in memory is its own distribution."""
        if is_whole:
            return cls(name, column)
        if is_numeric(column) and column.iloc[: 2 * MOST_NUMBERS].nunique() > MOST_NUMBERS:
            return cls(name, column, np.ones(len(column), dtype=int)).bucketed()
        return cls.counted(name, column, None)

    @classmethod
    def counted(cls, name: str, values: pd.Series, counts: Ints | None) -> Self:
        if isinstance(values.dtype, pd.CategoricalDtype):
            # Categories are values to keep, even if they are numbers.
            codes = values.array.codes + 1
            seen = pd.Categorical.from_codes(
                np.arange(-1, codes.max(initial=0)), dtype=values.dtype
            )
        elif has_numpy_type(values) and (codes := as_bytes(values.to_numpy())) is not None:
            seen = np.arange(int(codes.max()) + 1).astype(values.dtype)
        else:
            codes, seen = pd.factorize(values, use_na_sentinel=False)
        sizes = np.zeros(len(seen), dtype=int)
        for rows in chunks(len(codes)):  # `bincount` makes a wide copy of the codes.
            weights = None if counts is None else counts[rows]
            sizes += np.bincount(codes[rows], weights, len(seen)).astype(int)
        # A column of `Members` must stay one.
        found = cls(name, type(values)(seen[sizes > 0]), sizes[sizes > 0])
        if is_numeric(found.exact) and len(found.exact) > MOST_NUMBERS:
            return found.bucketed()
        if len(found.exact) > MOST_TEXTS:
            raise NeedsRowsError(
                name, f"has over {MOST_TEXTS:,} different values, like an identifier"
            )
        return found

    def bucketed(self) -> Self:
        if self.histogram is not None:
            return self
        assert self.exact_counts is not None
        numbers = as_floats(self.exact)
        present = ~np.isnan(numbers)
        numbers, gaps = numbers[present], self.exact_counts[~present]
        histogram = Histogram.by_leading_bits(numbers, self.exact_counts[present])
        gap = self.exact[~present][:1]
        return type(self)(self.name, gap, np.full(len(gap), gaps.sum()), histogram)

    def __add__(self, other: Self) -> Self:
        histogram = None
        if self.histogram is not None or other.histogram is not None:
            self, other = self.bucketed(), other.bucketed()
            histogram = self.histogram + other.histogram  # type: ignore[operator]
        counts = np.concatenate([self.exact_counts, other.exact_counts])
        found = self.counted(self.name, joined(self.exact, other.exact), counts)
        return found if histogram is None else replace(found, histogram=histogram)

    @property
    def values(self) -> pd.Series:
        """A bucket is given by its mean, which is exact where it was wanted so."""
        if (buckets := self.histogram) is None:
            return self.exact
        means = (buckets.total / buckets.count).clip(buckets.low, buckets.high)
        precision = np.float32 if self.exact.dtype == np.float32 else float
        return pd.Series(np.append(means, [np.nan] * len(self.exact)), dtype=precision)

    @property
    def counts(self) -> Ints | None:
        """How many rows each of the `values` stands for. None if one."""
        if self.histogram is None:
            return self.exact_counts
        return np.append(self.histogram.count, self.exact_counts).astype(int)  # type: ignore[arg-type]


def is_numeric(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in NUMERIC


def as_floats(column: pd.Series) -> Floats:
    return np.asarray(column.to_numpy(float, na_value=np.nan))


def joined(first: pd.Series, second: pd.Series) -> pd.Series:
    """One column of two batches, whose types may differ by their categories or by a gap."""
    if first.dtype == second.dtype:
        return pd.concat([first, second], ignore_index=True)
    both = pd.concat([first.astype(object), second.astype(object)], ignore_index=True)
    is_categorical = isinstance(first.dtype, pd.CategoricalDtype)
    return both.astype("category") if is_categorical else both


def resolved(
    source: Source[Any],
    columns: Callable[[Any], Mapping[str, pd.Series]],
    distributions: Mapping[str, Distribution],
    wanted: Wanted,
) -> dict[str, Distribution]:
    """With each wanted bucket split until it holds one value. That seldom takes a second pass."""
    found = dict(distributions)
    while unresolved := unresolved_buckets(found, wanted):

        def parts(batch: Any, unresolved: Any = unresolved) -> dict[str, dict[int, Histogram]]:
            numbers = {name: as_floats(columns(batch)[name]) for name in unresolved}
            return {
                name: {bucket: histogram.parts_of(bucket, numbers[name]) for bucket in buckets}
                for name, (histogram, buckets) in unresolved.items()
            }

        for name, finer in source.total(parts).items():
            found[name] = replace(found[name], histogram=unresolved[name][0].split(finer))
    return found


def unresolved_buckets(
    distributions: Mapping[str, Distribution], wanted: Wanted
) -> dict[str, tuple[Histogram, list[int]]]:
    """For each column that needs another pass: its histogram, and the buckets to split."""
    unresolved = {}
    for name, distribution in distributions.items():
        histogram = distribution.histogram
        if histogram is not None and (buckets := histogram.unresolved(wanted)):
            unresolved[name] = histogram, buckets
    return unresolved
