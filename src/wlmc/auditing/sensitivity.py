"""Would the verdict change if an assumed prior, rate or share were a little off?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, TableLike
from wlmc.auditing import ratios
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.inference import Inference
from wlmc.auditing.intervals import group_errors, mc_margin
from wlmc.auditing.result import plain_fields
from wlmc.auditing.varying import Varied
from wlmc.errors import InputError, choices
from wlmc.labels import Supervision
from wlmc.rows import Rows, checked_labels
from wlmc.text import decimal, printable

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
        """Give the result as plain values, for JSON.

        Returns
        -------
        dict
            The attributes, as in `Audit.to_dict`.
        """
        return plain_fields(self) | {"mc_range": self.mc_range, "tipping_error": self.tipping_error}

    def _repr_html_(self) -> str:
        from wlmc.report.notebook import as_html  # The report is built on this module.

        return as_html("sensitivity", self)

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.summary))


def sensitivity(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    parameter: str | None = None,
    between: Sequence[float] | None = None,
    points: int = DEFAULT_POINTS,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    **audit_options: Any,
) -> Sensitivity:
    """Repeat the audit over a range of one assumption, with the others as stated.

    Parameters
    ----------
    scores : column
        The model's scores, in [0, 1].
    labels : Supervision
        Labels that assume a prior, share or rate.
    groups : table, optional
        The group columns, as in `audit`.
    parameter : str, optional
        A key of ``labels.assumptions``, such as ``"prior"`` or ``"shares[0]"``. The first by
        default. A rate that differs by row is shifted as a whole, and named by its mean.
    between : (float, float), optional
        The lowest and highest value to try. By default the stated one ± 0.05.
    points : int
        How many values to try.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    **audit_options : any
        The other arguments of `audit`, such as ``depth`` or ``level``.

    Returns
    -------
    Sensitivity
        MC at each value, and the nearest value that would overturn the verdict.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.PU([1, 0, 0, 0, 0] * 100, design="one-sample", label_frequency=0.5)
    >>> result = wlmc.sensitivity([0.1] * 500, labels)
    >>> result.parameter, result.miscalibrated, result.tipping_value
    ('label_frequency', True, None)
    """
    assumptions = checked_labels(labels).assumptions
    if not assumptions:
        raise InputError("labels", "assume no prior, rate or share, so there is nothing to vary")
    name = next(iter(assumptions)) if parameter is None else parameter
    if name not in assumptions:
        raise InputError("parameter", f"{name!r} is not assumed here. {choices(name, assumptions)}")
    points = inputs.whole_number("points", points, least=2)
    if between is not None:
        if np.shape(between) != (2,):
            raise InputError("between", "must be (lowest, highest)")
        between = [inputs.fraction("between", end, closed=True) for end in between]
        for end in between:
            labels.assuming(name, end)
    rows = Rows.checked(scores, labels, groups, sample_weight, clusters, strata)
    evidence = Auditor(rows.scores, rows.groups, **audit_options).evidence(rows.labels)
    as_stated, remarks = evidence.inference(evidence.labels), rows.labels.remarks(rows.scores)
    notes = (*evidence.audit(as_stated).warnings, *remarks)
    return sensitivity_to(name, evidence, as_stated, notes, between, points)


def sensitivity_to(
    name: str,
    evidence: Evidence,
    as_stated: Inference,
    notes: tuple[str, ...],
    between: Sequence[float] | None = None,
    points: int = DEFAULT_POINTS,
) -> Sensitivity:
    varied = Varied(evidence, name, as_stated)
    low, high = between or (varied.stated - DEFAULT_DOUBT, varied.stated + DEFAULT_DOUBT)
    values = sorted(np.linspace(low, high, points).round(10).tolist())
    found = {value: own for value in values if (own := varied.at(value)) is not None}
    found = found or {varied.stated: as_stated}
    curve = pd.DataFrame(point_of(varied, value, own) for value, own in found.items())
    groups = groups_of(evidence.family.names, list(found.values()))
    tipping = varied.tipping_value(list(found))
    return Sensitivity(name, varied.stated, as_stated.evidence > 1, tipping, curve, groups, notes)


def point_of(varied: Varied, value: float, inference: Inference) -> dict[str, Any]:
    low, high = inference.mc_interval(mc_margin(inference))
    return {
        "value": value,
        "mc": inference.mc,
        "mc_low": low,
        "mc_high": high,
        "p_value": inference.group_p_values.min(),
        "miscalibrated": inference.evidence > 1,
        "contradicted": bool(varied.evidence.contradictions(varied.labels(value), inference.sums)),
    }


def groups_of(names: list[str], inferences: list[Inference]) -> pd.DataFrame:
    eces = np.array([group_errors(own, ratios.gaps(own)[0])[0] for own in inferences])
    estimate, low, high = eces.swapaxes(0, 1)
    share = np.mean([own.group_z > own.critical for own in inferences], axis=0)
    return pd.DataFrame(
        {
            "group": names,
            # These two pass over the values at which a group's ECE is undefined.
            "ece_min": np.fmin.reduce(estimate),
            "ece_max": np.fmax.reduce(estimate),
            "ece_low": np.fmin.reduce(low),
            "ece_high": np.fmax.reduce(high),
            "significant": np.select([share == 1, share > 0], ["always", "sometimes"], "never"),
        }
    )
