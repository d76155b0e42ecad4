"""Would the verdict change if an assumed prior, rate or share were a little off?"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.auditing.contradictions import contradictions
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.inference import Inference, Null
from wlmc.auditing.metrics.calibration_error import ece, mc, mc_interval
from wlmc.auditing.tipping import edge_near, nearest_overturn
from wlmc.auditing.wording import plain_fields
from wlmc.errors import InputError, choices
from wlmc.labels import Supervision
from wlmc.report.notebook import as_html
from wlmc.text import decimal, printable

#: By default an assumption is varied this far each way, in so many values.
DEFAULT_DOUBT, DEFAULT_POINTS = 0.05, 9


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity:
    """The result of `sensitivity`. It prints in plain words, and as HTML in a notebook.

    Attributes
    ----------
    parameter, stated : str, float
        The assumption that was varied, and the value that you gave it.
    miscalibrated : bool
        The verdict at the stated value.
    tipping_value : float or None
        The nearest value found that overturns it, in or out of the range.
    curve : DataFrame
        A row for each value: ``value``, ``mc``, ``mc_low``, ``mc_high``, ``p_value``,
        ``miscalibrated``, and whether the data have ``contradicted`` that value.
    groups : DataFrame
        A row for each group: its ``ece_min`` and ``ece_max`` over the range, the widest limits
        ``ece_low`` and ``ece_high``, and whether it is ``significant`` "always", "sometimes" or
        "never".
    notes : tuple of str
        What the data say of the assumption itself.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.PU([1, 0, 0, 0, 0] * 100, design="one-sample", label_frequency=0.5)
    >>> result = wlmc.sensitivity([0.1] * 500, labels, between=(0.4, 0.8), points=3)
    >>> result.curve["mc"].round(2).tolist()
    [0.4, 0.23, 0.15]
    """

    parameter: str
    stated: float
    miscalibrated: bool
    tipping_value: float | None
    curve: pd.DataFrame
    groups: pd.DataFrame
    notes: tuple[str, ...]

    @property
    def mc_range(self) -> tuple[float, float]:
        """The least and the greatest MC over the values that were tried."""
        return float(self.curve["mc"].min()), float(self.curve["mc"].max())

    @property
    def tipping_error(self) -> float | None:
        """The smallest error in the assumption that would overturn the verdict."""
        return None if self.tipping_value is None else abs(self.tipping_value - self.stated)

    @property
    def summary(self) -> list[str]:
        values, counts = self.curve["value"], self.groups["significant"].value_counts()
        least, most = (decimal(min(value, 1), 4) for value in self.mc_range)
        verdict = "a fault" if self.miscalibrated else "no fault"
        tipping = "No other value was found that overturns that."
        if self.tipping_value is not None:
            tipping = (
                f"A true value of {self.tipping_value:.3f}, an error of {self.tipping_error:.3f}, "
                "would overturn that."
            )
        return [
            f"With {self.parameter} = {self.stated:.4g} the audit finds {verdict}. {tipping}",
            f"From {values.min():.3g} to {values.max():.3g}, MC runs from {least} "
            f"to {most}. Groups at fault throughout: {counts.get('always', 0)}. "
            f"At some values only: {counts.get('sometimes', 0)}.",
            *self.notes,
        ]

    def to_dict(self) -> dict[str, Any]:
        """Give the result as plain values, for JSON.

        Returns
        -------
        dict
            The attributes, as in `Audit.to_dict`.
        """
        return plain_fields(self) | {"mc_range": self.mc_range, "tipping_error": self.tipping_error}

    def _repr_html_(self) -> str:
        return as_html("sensitivity", self)

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.summary))


def checked_range(
    labels: Supervision, parameter: str | None, between: Sequence[float] | None, points: int
) -> tuple[str, list[float]]:
    """The assumption to vary, and its values."""
    if not (assumptions := labels.assumptions):
        raise InputError("labels", "assume no prior, rate or share, so there is nothing to vary")
    name = next(iter(assumptions)) if parameter is None else parameter
    if name not in assumptions:
        raise InputError("parameter", f"{name!r} is not assumed here. {choices(name, assumptions)}")
    low, high = assumptions[name] - DEFAULT_DOUBT, assumptions[name] + DEFAULT_DOUBT
    if between is not None:
        if np.shape(between) != (2,):
            raise InputError("between", "must be (lowest, highest)")
        low, high = (inputs.fraction("between", end, closed=True) for end in between)
        for end in (low, high):
            labels.assuming(name, end)
    points = inputs.whole_number("points", points, least=2)
    return name, sorted(np.linspace(low, high, points).round(10).tolist())


@dataclass(frozen=True)
class Varied:
    """An audit's evidence and its null, which serve for any value of an assumption.

    ``remarks`` gives what the rows themselves say of the assumptions.
    """

    evidence: Evidence
    null: Null
    remarks: Callable[[], tuple[str, ...]]

    def __call__(
        self,
        parameter: str | None,
        between: Sequence[float] | None,
        points: int,
        notes: tuple[str, ...],
    ) -> Sensitivity:
        name, values = checked_range(self.evidence.labels, parameter, between, points)
        stated = self.evidence.labels.assumptions[name]
        as_stated = Inference(self.evidence.sums(), self.evidence.settings, self.null)
        found = {value: at for value in values if (at := self.at(name, value, self.null))}
        found = found or {stated: as_stated}
        return Sensitivity(
            name,
            stated,
            as_stated.miscalibrated,
            self.tipping_value(name, as_stated, found),
            pd.DataFrame(self.point(value, inference) for value, inference in found.items()),
            groups_of(self.evidence.family.names, list(found.values())),
            (*notes, *self.remarks()),
        )

    def at(self, name: str, value: float, null: Null | None) -> Inference | None:
        """None where the regime does not allow the value."""
        try:
            sums = self.evidence.sums(self.evidence.labels.assuming(name, value))
        except InputError:
            return None
        return Inference(sums, self.evidence.settings, null)

    def tipping_value(
        self, name: str, as_stated: Inference, known: dict[float, Inference]
    ) -> float | None:
        stated, sign = self.evidence.labels.assumptions[name], 1 if as_stated.miscalibrated else -1

        def support_by(null: Null, known: dict[float, Inference]) -> Callable[[float], float]:
            @cache
            def support(value: float) -> float:
                """How firmly the stated verdict stands. Below 0 it is overturned."""
                inference = known.get(value) or self.at(name, round(value, 10), null)
                return math.inf if inference is None else sign * (inference.evidence - 1)

            return support

        found = nearest_overturn(
            support_by(self.null, known | {stated: as_stated}), stated, list(known)
        )
        if found is None or (near := self.at(name, found, None)) is None:
            return found
        # Draws that are made near the answer move it to where an audit would put it.
        return edge_near(support_by(near.null, {stated: as_stated}), stated, found)

    def point(self, value: float, inference: Inference) -> dict[str, Any]:
        low, high = mc_interval(inference)
        return {
            "value": value,
            "mc": mc(inference),
            "mc_low": low,
            "mc_high": high,
            "p_value": inference.p_value,
            "miscalibrated": inference.miscalibrated,
            "contradicted": bool(contradictions(self.evidence, inference.sums, inference.law)),
        }


def groups_of(names: list[str], inferences: list[Inference]) -> pd.DataFrame:
    eces = np.array([ece(at, at.null.critical["gap"]) for at in inferences])
    (estimate, low, high), named = eces.swapaxes(0, 1), np.array([at.named for at in inferences])
    return pd.DataFrame(
        {
            "group": names,
            # These two pass over the values at which a group's ECE is undefined.
            "ece_min": np.fmin.reduce(estimate),
            "ece_max": np.fmax.reduce(estimate),
            "ece_low": np.fmin.reduce(low * named),
            "ece_high": np.fmax.reduce(high),
            "significant": np.select(
                [named.all(axis=0), named.any(axis=0)], ["always", "sometimes"], "never"
            ),
        }
    )
