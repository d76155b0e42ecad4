"""What the rest of the package knows of a regime: its weights, its sampling and its likelihood."""

import copy
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd

from wlmc.arrays import Floats, Ints
from wlmc.errors import InputError, choices


@dataclass(frozen=True)
class Weights:
    """Two signed weights per row.

    For any g, ``positive @ g(x)`` is unbiased for E[g(X) Y] and ``total @ g(x)`` for E[g(X)].
    """

    positive: Floats
    total: Floats

    @property
    def negative(self) -> Floats:
        return self.total - self.positive

    def residual(self, scores: Floats) -> Floats:
        """Each row's part in the estimate of E[g(X) (Y − f(X))]."""
        return self.positive - self.total * scores


@dataclass(frozen=True)
class Sampling:
    """How the rows were drawn, which decides the variance and how they may be split.

    Attributes
    ----------
    sample : the independent sample that each row is from, numbered from 0.
    jump : the most that one row's label could move an estimate, seen in these data or not.
    squared_ranges : Σρ² over units, where ρ is the range of a unit's term, for each sum of
        independent terms in the estimate. Infinite when the terms have no known bound.
    pair : rows that share a number are one unit. None when every row is its own.
    chance_splits : pairs of samples that are one sample, divided by a random label.
    """

    sample: Ints
    jump: float
    squared_ranges: tuple[float, ...]
    pair: Ints | None = None
    chance_splits: tuple[tuple[int, int], ...] = ()

    @property
    def rows_per_unit(self) -> int:
        """The most rows in a unit, which bounds how far pairing can raise a variance."""
        return 1 if self.pair is None else 2

    def units_per_sample(self) -> Floats:
        share = None if self.pair is None else 1 / np.bincount(self.pair)[self.pair]
        return np.bincount(self.sample, share).astype(float)


@dataclass(frozen=True)
class Likelihood:
    """The law of what was observed, given p = P(Y=1 | x).

    With logit q = logit p + offset, outcome k has probability
    ``if_positive[k] * q + if_negative[k] * (1 − q)``. The first three arrays have one row per
    outcome, and all broadcast over the data's rows.
    """

    outcome: Floats
    if_positive: Floats
    if_negative: Floats
    offset: Floats | float = 0.0
    weight: Floats | float = 1.0


class Form(Protocol):
    """The mathematics that several regimes share."""

    def weights(self) -> Weights: ...
    def sampling(self) -> Sampling: ...
    def likelihood(self) -> Likelihood: ...


class Supervision(ABC):
    """Observations, one per row, together with the assumptions that tie them to the labels.

    A subclass keeps per-row data in numpy arrays and all else in other types, which is how
    ``labels[rows]`` knows what to subset.
    """

    #: The pandas index of the inputs, if they had one.
    index: pd.Index | None = None
    #: P(Y=1), in the regimes that state it.
    prior: float | None = None
    #: The attributes that the user assumed rather than observed.
    assumed: tuple[str, ...] = ()

    @abstractmethod
    def form(self) -> Form:
        """Reduce the regime to a form. Raises if the assumptions or the rows do not allow it."""

    def weights(self) -> Weights:
        return self.form().weights()

    def sampling(self) -> Sampling:
        return self.form().sampling()

    def likelihood(self) -> Likelihood:
        return self.form().likelihood()

    @property
    def assumptions(self) -> dict[str, float]:
        """Each assumed number by name. A rate that differs by row is given by its mean."""
        found: dict[str, float] = {}
        for name in self.assumed:
            value = getattr(self, name)
            if isinstance(value, dict):
                found |= {f"{name}[{key}]": entry for key, entry in value.items()}
            elif value is not None:
                found[name] = float(np.mean(value))
        return found

    def remarks(self, scores: Floats) -> tuple[str, ...]:
        """What these scores say of the assumptions, in the regimes where they say anything."""
        return ()

    def assuming(self, name: str, value: float) -> Self:
        """The same observations, with one of the `assumptions` changed."""
        if name not in self.assumptions:
            cause = f"{name!r} is not assumed here. {choices(name, self.assumptions)}"
            raise InputError("parameter", cause)
        changed = copy.copy(self)
        changed._assume(name, value)
        changed.form()
        return changed

    def _assume(self, name: str, value: float) -> None:
        attribute = name.partition("[")[0]
        old = getattr(self, attribute)
        new: Any = value
        if isinstance(old, dict):
            new = {key: value if f"{attribute}[{key}]" == name else old[key] for key in old}
        elif isinstance(old, np.ndarray):
            new = np.round(old + (value - old.mean()), 12)
        setattr(self, attribute, new)

    def __len__(self) -> int:
        return next(len(value) for value in vars(self).values() if isinstance(value, np.ndarray))

    def __getitem__(self, rows: Any) -> Self:
        """The rows at these positions: a slice, a mask or a list of integers."""
        if not isinstance(rows, slice):
            rows = np.atleast_1d(rows)
            rows = rows if rows.size else rows.astype(int)
        part = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, np.ndarray | pd.Index):
                setattr(part, name, value[rows])
        return part

    def __repr__(self) -> str:
        assumed = "".join(f", {name}={value:.4g}" for name, value in self.assumptions.items())
        return f"{type(self).__name__}({len(self):,} rows{assumed})"
