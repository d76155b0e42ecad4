"""What all regimes share."""

import copy
from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.design import Design
from wlmc.errors import InputError, choices
from wlmc.supervision.forms import Form
from wlmc.supervision.pieces import Likelihood, Sampling, Weights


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
    #: How the rows were drawn.
    drawn = Design()

    @abstractmethod
    def form(self) -> Form:
        """Reduce the regime to a form. Raises if the assumptions or the rows do not allow it."""

    def drawn_by(self, design: Design) -> Self:
        """The same observations, from rows that were drawn by this design."""
        changed = copy.copy(self)
        changed.drawn = design
        return changed

    def weighted_form(self) -> Form:
        return replace(self.form(), sample_weight=self.drawn.weight)

    def weights(self) -> Weights:
        return self.weighted_form().weights()

    def sampling(self) -> Sampling:
        return self.weighted_form().sampling()

    def likelihood(self) -> Likelihood:
        return self.weighted_form().likelihood()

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

    def contradictions(self) -> tuple[str, ...]:
        """How the observations, without any score, refute the assumptions."""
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
            if isinstance(value, np.ndarray | pd.Index | Design):
                setattr(part, name, value[rows])
        return part

    def __repr__(self) -> str:
        assumed = "".join(f", {name}={value:.4g}" for name, value in self.assumptions.items())
        return f"{type(self).__name__}({len(self):,} rows{assumed})"
