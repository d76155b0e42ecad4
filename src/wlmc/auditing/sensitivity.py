"""Would the verdict change if an assumed prior, rate or share were a little off?"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, TableLike
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.result import Audit, plain_fields
from wlmc.errors import InputError, choices
from wlmc.rows import Rows, checked_labels
from wlmc.supervision import Supervision
from wlmc.text import decimal, printable

DEFAULT_DOUBT = 0.05
#: The errors tried in each direction, before the search closes in on the nearest change of verdict.
ERRORS = (0.005, 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8)
PRECISION = 2e-4


@dataclass(frozen=True, repr=False, eq=False)
class Sensitivity:
    """The result of `wlmc.sensitivity`. Printing it gives a summary in plain words.

    Attributes
    ----------
    parameter, stated : the assumption that was varied, and the value that you gave it.
    miscalibrated : the verdict at the stated value.
    tipping_value : the nearest value found that overturns it, in or out of the range, or None.
    curve : one row per value: ``value``, ``mc``, ``mc_low``, ``mc_high``, ``p_value``,
        ``miscalibrated``, and whether the data have ``contradicted`` that value.
    groups : one row per group: its ``ece_min`` and ``ece_max`` over the range, the widest limits
        ``ece_low`` and ``ece_high``, and whether it is ``significant`` "always", "sometimes" or
        "never".
    notes : what the data say of the assumption itself.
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
        return float(self.curve["mc"].min()), float(self.curve["mc"].max())

    @property
    def tipping_error(self) -> float | None:
        """The smallest error in the assumption that would overturn the verdict."""
        return None if self.tipping_value is None else abs(self.tipping_value - self.stated)

    @property
    def summary(self) -> list[str]:
        values, counts = self.curve["value"], self.groups["significant"].value_counts()
        least, most = (decimal(min(mc, 1), 4) for mc in self.mc_range)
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
        """Plain values for JSON, as in `Audit.to_dict`."""
        return plain_fields(self) | {"mc_range": self.mc_range, "tipping_error": self.tipping_error}

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.summary))


def sensitivity(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    parameter: str | None = None,
    between: tuple[float, float] | None = None,
    points: int = 9,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    **audit_options: Any,
) -> Sensitivity:
    """Repeat the audit over a range of one assumption, with the others as stated.

    Parameters
    ----------
    scores, labels, groups, sample_weight, clusters, strata, audit_options : as for `wlmc.audit`.
    parameter : a key of ``labels.assumptions``, such as ``"prior"`` or ``"shares[0]"``. The first
        by default. A rate that differs by row is shifted as a whole, and named by its mean.
    between : the lowest and highest value to try. By default the stated one ± 0.05.
    points : how many values to try.
    """
    assumptions = checked_labels(labels).assumptions
    if not assumptions:
        raise InputError("labels", "assume no prior, rate or share, so there is nothing to vary")
    name = next(iter(assumptions)) if parameter is None else parameter
    if name not in assumptions:
        raise InputError("parameter", f"{name!r} is not assumed here. {choices(name, assumptions)}")
    rows = Rows.checked(scores, labels, groups, sample_weight, clusters, strata)
    auditor, labels = Auditor(rows.scores, rows.groups, **audit_options), rows.labels
    stated, as_stated = assumptions[name], auditor.audit(labels)

    @cache
    def audit_at(value: float) -> Audit | None:
        try:
            return as_stated if value == stated else auditor.audit(labels.assuming(name, value))
        except InputError:
            return None

    if between is not None:
        if np.shape(between) != (2,):
            raise InputError("between", "must be (lowest, highest)")
        for end in between:
            labels.assuming(name, inputs.fraction("between", end, closed=True))
    low, high = between or (stated - DEFAULT_DOUBT, stated + DEFAULT_DOUBT)
    values = np.linspace(low, high, inputs.whole_number("points", points, least=2)).round(10)
    audits = {v: result for v in sorted(values.tolist()) if (result := audit_at(v)) is not None}
    audits = audits or {stated: as_stated}

    def support(value: float) -> float:
        """How firmly the stated verdict stands at a value. Below 0 it is overturned."""
        result = audit_at(round(value, 10))
        if result is None:
            return math.inf
        return result.evidence - 1 if as_stated.miscalibrated else 1 - result.evidence

    tipping = nearest_overturn(support, stated, list(audits))
    notes = (*as_stated.warnings, *labels.remarks(auditor.scores))
    tables = curve_of(audits), groups_of(audits)
    return Sensitivity(name, stated, as_stated.miscalibrated, tipping, *tables, notes)


def nearest_overturn(
    support: Callable[[float], float], stated: float, also: list[float]
) -> float | None:
    tried = sorted({stated, *also, *(stated + sign * e for e in ERRORS for sign in (-1, 1))})
    by_distance = sorted(tried, key=lambda value: abs(value - stated))
    found = [
        next((v for v in by_distance if sign * (v - stated) > 0 and support(v) < 0), None)
        for sign in (-1, 1)
    ]
    overturning = [value for value in found if value is not None]
    if not overturning:
        # With many rows, the values that clear a model can all lie between two that were tried.
        weakest = int(np.argmin([support(value) for value in tried]))
        low, high = tried[max(weakest - 1, 0)], tried[min(weakest + 1, len(tried) - 1)]
        middle = tried[weakest]
        while high - low > PRECISION and support(middle) >= 0:
            probe = (middle + (low if middle - low > high - middle else high)) / 2
            if support(probe) < support(middle):
                middle, probe = probe, middle
            low, high = (probe, high) if probe < middle else (low, probe)
        overturning = [middle] if support(middle) < 0 else []
    edges = [edge_between(support, stated, value) for value in overturning]
    return min(edges, key=lambda value: abs(value - stated), default=None)


def edge_between(support: Callable[[float], float], stands: float, falls: float) -> float:
    while abs(stands - falls) > PRECISION:
        middle = (stands + falls) / 2
        stands, falls = (stands, middle) if support(middle) < 0 else (middle, falls)
    return falls


def curve_of(audits: dict[float, Audit]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "value": value,
            "mc": result.mc,
            "mc_low": result.mc_interval[0],
            "mc_high": result.mc_interval[1],
            "p_value": result.p_value,
            "miscalibrated": result.miscalibrated,
            "contradicted": bool(result.contradictions),
        }
        for value, result in audits.items()
    )


def groups_of(audits: dict[float, Audit]) -> pd.DataFrame:
    by_group = pd.concat([result.groups for result in audits.values()]).groupby(level=0)
    table = by_group.agg(
        group=("group", "first"),
        ece_min=("ece", "min"),
        ece_max=("ece", "max"),
        ece_low=("ece_low", "min"),
        ece_high=("ece_high", "max"),
    )
    share = by_group["significant"].mean()
    words = np.select([share == 1, share > 0], ["always", "sometimes"], "never")
    return table.assign(significant=words)
