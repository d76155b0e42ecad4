"""Different assumptions in each part of the population."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc import inputs
from wlmc.arrays import ColumnLike, Floats, Ints
from wlmc.errors import InputError
from wlmc.labels.base import Supervision
from wlmc.labels.estimated import Estimated, Stated, plain_value
from wlmc.labels.forms import Form
from wlmc.labels.mixtures import check_filled, positions
from wlmc.labels.pieces import Likelihood, Parameters, Sampling, Weights


@dataclass(frozen=True)
class Strata(Form):
    """Each stratum's form, its rows and its share of the population."""

    forms: Sequence[Form]
    stratum: Ints
    masses: Sequence[float]

    @property
    def parts(self) -> Iterator[tuple[Form, Ints, float]]:
        for position, (form, mass) in enumerate(zip(self.forms, self.masses, strict=True)):
            rows = np.flatnonzero(self.stratum == position)
            weight = None if self.sample_weight is None else self.sample_weight[rows]
            yield replace(form, sample_weight=weight), rows, mass

    @property
    def size(self) -> int:
        return len(self.stratum)

    @property
    def sample(self) -> Ints:
        return self.sampling().sample

    @property
    def relative(self) -> Floats:
        relative = np.empty(self.size)
        for form, rows, _ in self.parts:
            relative[rows] = form.relative
        return relative

    def weights(self) -> Weights:
        positive, total = np.empty((2, self.size))
        for form, rows, mass in self.parts:
            own = form.weights().times(mass)
            positive[rows], total[rows] = own.positive, own.total
        return Weights(positive, total)

    def parameters(self, weights: Weights) -> Parameters:
        found = []
        for form, rows, mass in self.parts:
            own, shape = form.parameters(form.weights()), (self.size, len(rows))
            place = sparse.csr_array((np.ones(len(rows)), (rows, np.arange(len(rows)))), shape)
            slopes = mass * place @ own.positive, mass * place @ own.total
            found.append(Parameters(*slopes, place @ own.influence, own.variance, own.mixing))
        return Parameters.together(found)

    def sampling(self) -> Sampling:
        sample, unit = np.empty((2, self.size), dtype=int)
        samples = units = 0
        extremes, squared_ranges = [], np.zeros(2)
        for form, rows, mass in self.parts:
            own = form.sampling()
            sample[rows] = own.sample.astype(int) + samples
            unit[rows] = (np.arange(len(rows)) if own.pair is None else own.pair) + units
            samples, units = sample[rows].max() + 1, unit[rows].max() + 1
            extremes.append(mass * np.stack([own.extremes.positive, own.extremes.total]))
            squared_ranges[: len(own.squared_ranges)] += mass**2 * np.array(own.squared_ranges)
        pair = unit if units < self.size else None
        ranges = tuple(squared_ranges[squared_ranges > 0])
        # Strata are sampled at different rates, and a calibrated score may be wrong within one.
        return Sampling(sample, Weights(*np.hstack(extremes)), ranges, pair, countable=False)

    def likelihood(self) -> Likelihood:
        parts = list(self.parts)
        laws = [form.likelihood() for form, _, _ in parts]
        outcome, if_positive, if_negative = np.zeros(
            (3, max(len(law.outcome) for law in laws), self.size)
        )
        offset, weight = np.empty((2, self.size))
        for law, (form, rows, mass) in zip(laws, parts, strict=True):
            own = slice(len(law.outcome))
            outcome[own, rows] = law.outcome
            if_positive[own, rows], if_negative[own, rows] = law.if_positive, law.if_negative
            offset[rows], weight[rows] = (
                law.offset,
                law.weight * mass * self.size / form.sizes.sum(),
            )
        return Likelihood(outcome, if_positive, if_negative, offset, weight)


class Stratified(Supervision):
    """A regime of its own, with its own shares and prior, in each stratum of a partition.

    Parameters
    ----------
    stratum : column
        Each row's stratum.
    labels : dict
        For each stratum, the `Supervision` of its rows, in the order in which they appear. It
        cannot be `Gold` or `Annotators`.
    masses : dict
        Each stratum's share of the population. Samples of chosen sizes cannot tell it.

    Examples
    --------
    >>> import wlmc
    >>> north = wlmc.UU([0, 1] * 100, shares=[0.8, 0.2], prior=0.1)
    >>> south = wlmc.UU([0, 1] * 100, shares=[0.7, 0.3], prior=0.3)
    >>> region, halves = ["north"] * 200 + ["south"] * 200, {"north": 0.5, "south": 0.5}
    >>> labels = wlmc.Stratified(region, {"north": north, "south": south}, masses=halves)
    >>> round(wlmc.audit([0.5] * 400, labels).ece, 2)
    0.3
    """

    streams = False

    def __init__(
        self,
        stratum: ColumnLike,
        labels: Mapping[Any, Supervision],
        *,
        masses: Mapping[Any, Stated],
    ) -> None:
        self.index = inputs.check_aligned({"stratum": stratum})
        self.labels, self.masses = dict(labels), {}
        for name, mass in masses.items():
            # The others make way for a mass that moves, so its complement must not move again.
            repeats = isinstance(mass, Estimated) and mass.source in self.sources
            self.masses[name] = (
                plain_value(mass) if repeats else self.stated(f"masses[{name}]", mass)
            )
        for name, own in self.labels.items():
            if own.learns:
                cause = (
                    f"cannot be {type(own).__name__}. Give that all the rows, with sample_weight"
                )
                raise InputError(f"labels[{name!r}]", cause)
            self.estimates = {
                **self.estimates,
                **{f"{name}.{k}": e for k, e in own.estimates.items()},
            }
        self.stratum = positions("stratum", stratum, list(self.labels), "labels")
        if set(self.masses) != set(self.labels):
            raise InputError("masses", f"needs exactly the strata {list(self.labels)}")
        total = sum(inputs.fraction("masses", mass, closed=True) for mass in self.masses.values())
        if not np.isclose(total, 1) or 0 in self.masses.values():
            raise InputError("masses", f"must be above 0 and sum to 1, but sum to {total:.6g}")
        for position, (name, own) in enumerate(self.labels.items()):
            rows = np.flatnonzero(self.stratum == position)
            stratum_rows = rows if self.index is None else pd.Series(index=self.index[rows])
            inputs.check_aligned({f"stratum {name!r}": stratum_rows, f"labels[{name!r}]": own})
        self.form()

    def form(self) -> Form:
        check_filled("stratum", self.stratum, list(self.labels))
        forms = [own.form() for own in self._parts().values()]
        return Strata(forms, self.stratum, [self.masses[name] for name in self.labels])

    def _parts(self) -> dict[Any, Supervision]:
        if self.drawn.is_simple:
            return self.labels
        return {
            name: own.drawn_by(self.drawn[self.stratum == position])
            for position, (name, own) in enumerate(self.labels.items())
        }

    def contradictions(self) -> tuple[str, ...]:
        parts = self._parts().items()
        return tuple(f"In {name!r}: {text}" for name, own in parts for text in own.contradictions())

    @property
    def assumptions(self) -> dict[str, float]:
        return {
            f"{stratum}.{name}": value
            for stratum, own in self.labels.items()
            for name, value in own.assumptions.items()
        }

    def _assume(self, name: str, value: float) -> None:
        self.labels = dict(self.labels)
        for stratum, own in self.labels.items():
            if (inner := name.removeprefix(f"{stratum}.")) in own.assumptions:
                self.labels[stratum] = own.assuming(inner, value)

    def _move(self, name: str, error: float) -> None:
        self.labels = dict(self.labels)
        for stratum, own in self.labels.items():
            if name == f"masses[{stratum}]":
                # The other strata make way, in proportion.
                mass = float(np.clip(self.masses[stratum] + error, 1e-9, 1 - 1e-9))
                rest = (1 - mass) / (1 - self.masses[stratum])
                self.masses = {k: rest * old for k, old in self.masses.items()} | {stratum: mass}
            elif name.startswith(f"{stratum}.") and name[len(f"{stratum}.") :] in own.estimates:
                self.labels[stratum] = copy.copy(own)
                self.labels[stratum]._move(name.removeprefix(f"{stratum}."), error)

    def __getitem__(self, rows: Any) -> Self:
        part = super().__getitem__(rows)
        within: Floats = pd.Series(self.stratum).groupby(self.stratum).cumcount().to_numpy()
        chosen = np.atleast_1d(within[rows])
        part.labels = {
            name: own[chosen[part.stratum == position]]
            for position, (name, own) in enumerate(self.labels.items())
        }
        return part
