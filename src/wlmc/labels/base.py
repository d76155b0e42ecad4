"""What all regimes share."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextvars import ContextVar
from dataclasses import replace
from types import MappingProxyType
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy import sparse

from wlmc import inputs
from wlmc.arrays import Floats, Ints
from wlmc.errors import InputError, choices
from wlmc.groups import Grouped
from wlmc.labels.design import Design
from wlmc.labels.estimated import Estimated, plain_value
from wlmc.labels.forms import Form
from wlmc.labels.pieces import Likelihood, Parameters, Sampling, Weights

#: For derivatives in an estimate, by differences.
STEP = 1e-6
#: In one column of rates.
MAX_ESTIMATES = 50
#: While it is set, building any regime raises `Requested`. That tells which regime a function
#: makes, and from what, before a row has been read.
ONLY_ASKING = ContextVar("only_asking", default=False)


class Requested(BaseException):
    """Its arguments are the regime's class, and the positional and named arguments given to it."""


class Supervision(ABC):
    """Observations, one per row, together with the assumptions that tie them to the labels.

    Every kind of label is one of these, and has ``len(labels)`` and ``labels[rows]``. A subclass
    keeps per-row data in numpy arrays and all else in other types, which is how ``labels[rows]``
    knows what to subset.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.PU([1, 0, 0, 0], design="one-sample", prior=0.4)
    >>> labels[:2].assuming("prior", 0.6)
    PU(2 rows, prior=0.6)
    """

    #: Examples of its flags after ``--regime``. A regime with none is not offered by the command.
    usage: ClassVar[tuple[str, ...]] = ()
    #: Whether its rows can be read a batch at a time. Pairs, for one, may lie in two batches.
    streams: ClassVar[bool] = True
    #: Whether it fits a model to the rows' scores and groups.
    learns: ClassVar[bool] = False

    #: The pandas index of the inputs, if they had one.
    index: pd.Index | None = None
    #: P(Y=1), in the regimes that state it.
    prior: float | None = None
    #: The attributes that the user assumed rather than observed.
    assumed: tuple[str, ...] = ()
    #: How the rows were drawn.
    drawn = Design()
    #: The assumptions that are estimates, by name.
    estimates: Mapping[str, Estimated] = MappingProxyType({})

    def __new__(cls, *arguments: Any, **named: Any) -> Self:
        if ONLY_ASKING.get():
            raise Requested(cls, arguments, named)
        return super().__new__(cls)

    @abstractmethod
    def form(self) -> Form:
        """Reduce the regime to a form. Raises if the assumptions or the rows do not allow it."""

    def given(self, scores: Floats, grouped: Grouped) -> Self:
        """With whatever the regime learns from the rows' scores and groups."""
        return self

    def drawn_by(self, design: Design) -> Self:
        """The same observations, from rows that were drawn by this design."""
        changed = copy.copy(self)
        changed.drawn = design
        return changed

    def weighted_form(self) -> Form:
        return replace(self.form(), sample_weight=self.drawn.weight, repeats=self.drawn.repeats)

    def weights(self) -> Weights:
        return self.weighted_form().weights()

    def sampling(self) -> Sampling:
        return self.weighted_form().sampling()

    def pair_numbers(self) -> Ints | None:
        return self.sampling().pair

    def parameters(self, form: Form, weights: Weights) -> Parameters:
        """Those of its `weighted_form`, and then one for each of the `sources`."""
        own, slopes = form.parameters(weights), []
        if not self.sources:
            return own
        for step, nudged in self._nudged():
            moved = nudged.weights()
            slopes.append(
                np.stack([moved.positive - weights.positive, moved.total - weights.total]) / step
            )
        positive, total = (sparse.csr_array(table.T) for table in np.stack(slopes, axis=1))
        variance = np.array([source.spread**2 for source in self.sources])
        stated = Parameters(positive, total, sparse.csr_array(positive.shape), variance)
        return Parameters.together([own, stated])

    def _nudged(self) -> Iterator[tuple[float, Self]]:
        """For each of the `sources`: a small step in it, and these labels after that step."""
        for source, direction in zip(self.sources, np.eye(len(self.sources)), strict=True):
            step = STEP if source.value < 0.5 else -STEP  # Towards a half, to stay inside [0, 1].
            yield step, self.moved(step * direction)

    def doubt_of_scale(self) -> float:
        """The standard error of what one label counts for, as a share of that."""
        if not self.sources:
            return 0.0
        jump = self.sampling().jump
        slopes = [(nudged.sampling().jump / jump - 1) / step for step, nudged in self._nudged()]
        return float(np.linalg.norm(np.multiply(slopes, [own.spread for own in self.sources])))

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

    @property
    def condition(self) -> str:
        """What a verdict from these labels rests on, as a clause. Empty if it is only sampling."""
        if not self.assumptions:
            return ""
        right = "are right to within their errors" if self.estimates else "are right"
        return f"the stated numbers {right} and the labels' errors ignore the score and the groups"

    def remarks(self, scores: Floats) -> tuple[str, ...]:
        """What these scores say of the assumptions, in the regimes where they say anything."""
        return ()

    def contradictions(self) -> tuple[str, ...]:
        """How the observations, without any score, refute the assumptions."""
        return ()

    def cautions(self) -> tuple[str, ...]:
        """What contradicts nothing, but that a reader must know."""
        return ()

    def stated(self, name: str, value: Any) -> Any:
        """An assumption as a plain number, or a plain column. Any estimates in it are noted."""
        if isinstance(value, Estimated):
            self.estimates = {**self.estimates, name: value}
        elif np.ndim(value) == 1 and (series := inputs.as_series(name, value)).dtype == object:
            codes, distinct = pd.factorize(series, use_na_sentinel=False)
            if any(isinstance(own, Estimated) for own in distinct):
                if len(distinct) > MAX_ESTIMATES:
                    raise InputError(
                        name,
                        f"has {len(distinct):,} different estimates, and the limit is "
                        f"{MAX_ESTIMATES}. Rows that share an estimate must share one object",
                    )
                setattr(self, f"_which_{name}", codes)
                plain = [self.stated(f"{name} #{i + 1}", own) for i, own in enumerate(distinct)]
                return np.array(plain, dtype=object)[codes]
        return plain_value(value)

    @property
    def sources(self) -> list[Estimated]:
        """The distinct estimates that have any error."""
        return list(dict.fromkeys(own.source for own in self.estimates.values() if own.spread))

    @property
    def movable(self) -> int:
        """How many of the `parameters`, counted from the last, `moved` can change."""
        return len(self.sources)

    def moved(self, errors: Floats) -> Self:
        """The same observations, with this added to each of those parameters."""
        changed, by_source = copy.copy(self), dict(zip(self.sources, errors, strict=True))
        for name, own in self.estimates.items():
            error = by_source.get(own.source, 0.0)
            changed._move(name, error if own.source is own else -error)
        return changed

    def _move(self, name: str, error: float) -> None:
        if name in self.assumptions:
            self._assume(name, float(np.clip(self.assumptions[name] + error, 0, 1)))
            return
        attribute, _, number = name.partition(" #")
        own = getattr(self, f"_which_{attribute}") == int(number) - 1
        setattr(self, attribute, (getattr(self, attribute) + error * own).clip(0, 1))

    def assuming(self, name: str, value: float) -> Self:
        """Change one of the `assumptions`.

        Returns
        -------
        Supervision
            A copy, with the same observations.
        """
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
