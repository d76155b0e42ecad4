"""How one column's values become groups."""

import re
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Floats, Ints
from wlmc.errors import InputError

EVERYONE = "everyone"
MAX_WHOLE_NUMBERS = 20
MAX_VALUES = 1_000
QUANTILES = (0.25, 0.5, 0.75)


def as_text(value: Any) -> str:
    """A category's name. 1, 1.0 and "1" share one, since libraries turn one into another."""
    value = inputs.plain(value)
    return str(int(value)) if isinstance(value, float) and value.is_integer() else str(value)


def natural_order(text: str) -> list[Any]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]{1,30})", text))]


def quantile_edges(values: Floats) -> tuple[float, ...]:
    edges = np.quantile(values, QUANTILES, method="lower")
    # A cut at the largest value would leave nothing above it, so it moves down to the next one.
    edges = np.minimum(edges, values[values < values.max()].max(initial=values.min()))
    return tuple(np.unique(edges[np.isfinite(edges)]).tolist())


def as_numbers(name: str, series: pd.Series) -> Floats:
    numbers = pd.to_numeric(series, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    inputs.refuse_rows(name, np.isnan(numbers) & series.notna().to_numpy(), "needs numbers", series)
    return numbers


@dataclass(frozen=True)
class Column:
    """The groups that one column defines. They never overlap."""

    name: str
    kind: Literal["boolean", "values", "quantiles"]
    values: tuple[str, ...] = ()
    edges: tuple[float, ...] = ()
    has_missing: bool = False

    @classmethod
    def of(cls, name: str, series: pd.Series) -> Self:
        if series.dtype == bool:
            return cls(name, "boolean")
        has_missing = bool(series.hasnans)
        present = series.dropna() if has_missing else series
        kind = pd.api.types.infer_dtype(present)
        if kind == "boolean":
            return cls(name, "boolean", has_missing=has_missing)
        if kind in ("integer", "floating", "mixed-integer-float", "decimal") and len(present):
            numbers = present.to_numpy(dtype=float)
            distinct = pd.unique(numbers)
            if len(distinct) > MAX_WHOLE_NUMBERS or np.any(distinct != np.round(distinct)):
                return cls(name, "quantiles", (), quantile_edges(numbers), has_missing)
        seen = present.unique()
        if len(seen) > MAX_VALUES or len(seen) > max(0.9 * len(series), 50):
            raise InputError(
                f"groups[{name!r}]",
                f"has {len(seen):,} different values in {len(series):,} rows, like an identifier. "
                f"A group column needs values that repeat, and at most {MAX_VALUES:,} of them",
            )
        values = sorted({as_text(value) for value in seen}, key=lambda v: (natural_order(v), v))
        return cls(name, "values", tuple(values), has_missing=has_missing)

    @property
    def group_names(self) -> list[str]:
        if self.kind == "boolean":
            names = [f"{self.name}=True" if self.name == EVERYONE else self.name]
        elif self.kind == "values":
            names = [f"{self.name}={value}" for value in self.values]
        else:
            names = self._range_names()
        return names + [f"{self.name} is missing"] * self.has_missing

    def _range_names(self) -> list[str]:
        if not self.edges:
            return [f"{self.name} is present"]
        edges = [f"{edge:.6g}" for edge in self.edges]
        if len(set(edges)) < len(edges):
            edges = [as_text(edge) for edge in self.edges]
        middle = [f"{low} < {self.name} ≤ {high}" for low, high in pairwise(edges)]
        return [f"{self.name} ≤ {edges[0]}", *middle, f"{self.name} > {edges[-1]}"]

    def codes(self, series: pd.Series) -> Ints:
        """Each row's position in `group_names`; one past the end for a row in none of them."""
        name, nowhere = f"groups[{self.name!r}]", len(self.group_names)
        missing = nowhere - self.has_missing
        if self.kind == "boolean" and series.dtype == bool:
            return (~series.to_numpy()).view(np.uint8) * np.uint8(nowhere)
        if self.kind == "quantiles":
            numbers = as_numbers(name, series)
            codes = np.where(np.isnan(numbers), missing, np.searchsorted(self.edges, numbers))
            return codes.astype(np.uint8)
        found, seen = pd.factorize(series)
        if self.kind == "boolean":
            known = {"True": 0, "1": 0, "False": nowhere, "0": nowhere}
            other = np.array([as_text(value) not in known for value in seen] + [False])
            inputs.refuse_rows(name, other[found], "must be True or False, as in fitting", series)
        else:
            known = {value: position for position, value in enumerate(self.values)}
        lookup = [known.get(as_text(value), nowhere) for value in seen] + [missing]
        return np.array(lookup, dtype=np.min_scalar_type(nowhere))[found]
