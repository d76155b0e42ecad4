"""How a column's values are spread, in a bounded number of entries. Chosen quantiles are exact."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd

from wlmc.arrays import Bools, Floats, Ints
from wlmc.inputs import BEYOND_FLOATS
from wlmc.tables.engines import ROWS, Engine, Query, as_number, total

#: Numbers are first put in buckets of this many to a factor of e, and then a bucket in this many.
BUCKETS = 4_096
#: A bucket of at most this many rows is split into its distinct values.
FEW_ROWS = 1 << 16
#: So are all of them, if there are this few: the column may have that few values.
FEW_BUCKETS = 50
#: No finite number's logarithm reaches this.
BEYOND = 1_000.0

#: From the buckets' counts, in order, to the positions of those that must hold one value each.
Wanted = Callable[[Ints], Ints]


@dataclass(frozen=True)
class Spread:
    """A column's distinct values, or for numbers, rising ranges of them.

    Attributes
    ----------
    entries : ``low``, ``high`` and `ROWS`, and for numbers their ``sum``.
    missing : how many rows have no value.
    """

    column: nw.Expr
    is_numeric: bool
    entries: pd.DataFrame
    missing: int

    @staticmethod
    def query(engine: Engine, name: str, most: int, refusal: Exception) -> Query:
        """``most`` limits the distinct values of a column that is not numbers."""
        column = engine.column(name)
        if not engine.schema[name].is_numeric():
            return Query({"low": column}, most=most, refusal=refusal, about=[name])
        number = engine.numbers(name)
        size = ((number.abs() + 1).log().clip(0, BEYOND) * BUCKETS).floor()
        bucket = (size * (1 - 2 * as_number(number < 0))).cast(nw.Float64)
        return replace(in_buckets(column, bucket), about=[name])

    @classmethod
    def of(cls, engine: Engine, name: str, answer: pd.DataFrame) -> Self:
        is_numeric, present = engine.schema[name].is_numeric(), answer["low"].notna()
        entries, missing = answer[present], int(answer[ROWS][~present].sum())
        if is_numeric:
            entries = entries.infer_objects().sort_values("low")
        else:
            entries = entries.assign(high=entries["low"])
        return cls(engine.column(name), is_numeric, entries.reset_index(drop=True), missing)

    @property
    def is_beyond_floats(self) -> bool:
        """Whether floats could take two of its whole numbers for one."""
        return self.is_numeric and bool((self.entries["high"].abs() >= BEYOND_FLOATS).any())

    @property
    def counts(self) -> Ints:
        """How many rows each of the `values` stands for."""
        return np.append(self.entries[ROWS], [self.missing] * bool(self.missing)).astype(int)

    @property
    def values(self) -> pd.Series:
        """One for each entry, which for a range is its mean. Then a gap, if there are any."""
        found = self.entries["low"].infer_objects()
        if self.is_numeric and (wide := found < self.entries["high"]).any():
            mean = (self.entries["sum"] / self.entries[ROWS]).clip(found, self.entries["high"])
            found = found.astype(float).mask(wide, mean)
        elif self.missing and self.is_beyond_floats:
            found = found.astype(object)
        return found.reindex(range(len(self.counts)))

    def unresolved(self, wanted: Wanted) -> Ints:
        if not self.is_numeric:
            return np.zeros(0, dtype=int)
        wide = np.flatnonzero(self.entries["low"] < self.entries["high"])
        if len(self.entries) <= FEW_BUCKETS:
            return wide
        return np.intersect1d(wide, wanted(self.entries[ROWS].to_numpy()))

    def splitting(self, position: int) -> Query:
        low, high, rows = (self.entries[name][position].item() for name in ("low", "high", ROWS))
        width, number = (float(high) - float(low)) / BUCKETS, self.column.cast(nw.Float64)
        is_narrow = width <= np.spacing(abs(float(high)))
        key = self.column if rows <= FEW_ROWS or is_narrow else ((number - low) / width).floor()
        return replace(in_buckets(self.column, key), where=self.column.is_between(low, high))

    def split(self, parts: Mapping[int, pd.DataFrame]) -> Self:
        entries = pd.concat([self.entries.drop(list(parts)), *parts.values()])
        return replace(self, entries=entries.sort_values("low", ignore_index=True))

    def lookup(self, results: Ints | Floats | Bools) -> nw.Expr:
        """Each row's result, given one for each of the `values`."""
        own = results[: len(self.entries)].astype(float)
        if self.is_numeric:
            changes, highs = np.flatnonzero(np.diff(own)), self.entries["high"].tolist()
            start = float(own[0]) if len(own) else 0.0
            terms = [
                as_number(self.column > highs[i]) * float(own[i + 1] - own[i]) for i in changes
            ]
        else:
            # The commonest result needs no test.
            start = float(pd.Series(own).mode()[0]) if len(own) else 0.0
            terms = [
                as_number(self.column.is_in(self.entries["low"][own == result].tolist()))
                * float(result - start)
                for result in np.unique(own[own != start])
            ]
        gap = float(results[-1]) - start if self.missing else 0.0
        return total([*terms, as_number(self.column.is_null()) * gap], start)


def in_buckets(column: nw.Expr, key: nw.Expr) -> Query:
    return Query(
        {"bucket": key}, {"sum": column.cast(nw.Float64)}, {"low": column}, {"high": column}
    )


def resolved(engine: Engine, spreads: Mapping[Any, tuple[Spread, Wanted]]) -> dict[Any, Spread]:
    """Split buckets until each wanted one holds one value. That seldom takes a second pass."""
    found = {key: spread for key, (spread, _) in spreads.items()}
    while queries := {
        (key, position): spread.splitting(position)
        for key, spread in found.items()
        for position in spread.unresolved(spreads[key][1]).tolist()
    }:
        answers = engine.answers(queries)
        for key in dict.fromkeys(key for key, _ in answers):
            found[key] = found[key].split({i: a for (own, i), a in answers.items() if own == key})
    return found
