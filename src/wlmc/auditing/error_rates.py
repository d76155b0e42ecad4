"""Do a cheap label's errors depend on the score or the group? Stated rates assume not."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from wlmc import inputs
from wlmc.arrays import Bools, ColumnLike, Floats, TableLike
from wlmc.auditing.deviations import Spread
from wlmc.auditing.result import plain_fields
from wlmc.errors import InputError
from wlmc.groups import EVERYONE, find_groups
from wlmc.labels import Gold
from wlmc.labels.design import Design, effective_count, totals_by
from wlmc.rows import Rows
from wlmc.text import printable

KINDS = ("false_positive_rate", "false_negative_rate")
SCORE = "the score"
SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class ErrorCheck:
    """The result of `check_errors`. It prints in plain words, and as HTML in a notebook.

    Attributes
    ----------
    uneven : bool
        Whether some rate depends on the score or a group, at the chosen ``level``.
    p_value : float
        Of the hypothesis that none does. It accounts for all that were tried.
    rates : DataFrame
        A row for each cheap label, kind of error and part of the rows: ``label``, ``kind``,
        ``part``, ``rows`` (the gold rows that could show such an error), their ``rate``, the rate
        ``elsewhere``, and a ``p_value``. The part "the score" is its upper half, though the test
        is of a trend over all scores.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> scores, truth = np.linspace(0, 1, 400), np.arange(400) % 2
    >>> result = wlmc.check_errors(scores, wlmc.Gold(truth, cheap=np.where(scores > 0.7, 1, truth)))
    >>> result.rates.nsmallest(1, "p_value")[["kind", "part"]].values.tolist()
    [['false_positive_rate', 'the score']]
    """

    uneven: bool
    p_value: float
    level: float
    rates: pd.DataFrame

    def to_dict(self) -> dict[str, Any]:
        """Give the result as plain values, for JSON.

        Returns
        -------
        dict
            The attributes, as in `Audit.to_dict`.
        """
        return plain_fields(self)

    @property
    def summary(self) -> list[str]:
        """The result in plain words, line by line."""
        if not self.uneven:
            return [
                f"The cheap labels' errors were not found to depend on the score or group (p = "
                f"{self.p_value:.2g}). A few gold labels can miss a dependence that would still "
                "mislead an audit of many rows, so Gold is safer than stated rates."
            ]
        lines = [
            f"The cheap labels' errors depend on the score or group (p = {self.p_value:.2g}). "
            "Stated rates would mislead: use Gold."
        ]
        clear = self.rates[self.rates["p_value"] <= 1 - self.level].nsmallest(SHOWN, "p_value")
        for row in clear.itertuples():
            here, there = (
                ("at high scores", "at low ones")
                if row.part == SCORE
                else (f"in {row.part}", "elsewhere")
            )
            kind = row.kind.replace("_", " ")
            lines.append(
                f"  {row.label}: the {kind} is {row.rate:.2f} {here}, "
                f"and {row.elsewhere:.2f} {there}"
            )
        return lines

    def _repr_html_(self) -> str:
        from wlmc.report.notebook import as_html  # The report is built on this module.

        return as_html("error_check", self)

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.summary))


def check_errors(
    scores: ColumnLike,
    labels: Gold,
    groups: TableLike | None = None,
    *,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    level: float = 0.95,
) -> ErrorCheck:
    """Test on gold rows what `Noisy`, `PU` and their like assume: that errors are even.

    Parameters
    ----------
    scores : column
        The model's scores, in [0, 1].
    labels : Gold
        Each of its cheap columns that holds only 0 and 1 is tested.
    groups : table, optional
        The group columns, as in `audit`.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    level : float
        The confidence of the verdict.

    Returns
    -------
    ErrorCheck
        The verdict, and the error rates in each group.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> scores, truth = np.linspace(0, 1, 400), np.arange(400) % 2
    >>> judge = np.where(scores > 0.7, 1, truth)
    >>> wlmc.check_errors(scores, wlmc.Gold(truth, cheap=judge)).uneven
    True
    """
    if not isinstance(labels, Gold):
        raise InputError("labels", "must be wlmc.Gold(y, cheap=...), since errors need true labels")
    rows = Rows.checked(scores, labels, groups, sample_weight, clusters, strata)
    level, drawn = inputs.fraction("level", level), rows.labels.drawn
    weight = labels.checked / labels.chance * (1 if drawn.weight is None else drawn.weight)
    family, members = find_groups(rows.groups)
    found = []
    for name, said, present in labels.cheap_labels():
        for kind, truth in zip(KINDS, (False, True), strict=True):
            own = np.flatnonzero((weight > 0) & present & (labels.y == truth))
            if not len(own):
                continue
            ranks = pd.Series(rows.scores[own]).rank(pct=True).to_numpy()
            parts = [SCORE, *family.names], [ranks, *members.indicator(members.pattern[own])]
            for part, values in zip(*parts, strict=True):
                about = {"label": name, "kind": kind, "part": part}
                if part == EVERYONE or np.ptp(values * 1.0) > 0:
                    found.append(
                        about | dependence(said[own] != truth, values, weight[own], drawn[own])
                    )
    if not found:
        raise InputError("cheap", "has no column of 0s and 1s whose errors could be checked")
    table = pd.DataFrame(found)
    table["p_value"] = (table["p_value"] * table["p_value"].count()).clip(upper=1)
    p_value = float(table["p_value"].fillna(1).min())
    return ErrorCheck(p_value <= 1 - level, p_value, level, table)


def dependence(
    wrong: Bools, values: Floats | Bools, weight: Floats, drawn: Design
) -> dict[str, float]:
    """The rates above and below the mean value, and a test of the errors' covariance with it."""
    rate, centred = np.average(wrong, weights=weight), values - np.average(values, weights=weight)
    if np.ptp(values * 1.0) == 0:
        return {"rows": len(wrong), "rate": rate, "elsewhere": np.nan, "p_value": np.nan}
    leverage, spread, upper = weight * centred, rate * (1 - rate), centred > 0
    terms = leverage * (wrong - rate)
    # With even errors each row's variance is known. Clusters can only raise it.
    variance = np.max([spread * leverage @ leverage, drawn.standard_error(terms) ** 2, 1e-300])
    skew = np.abs((1 - 2 * rate) * (leverage**3).sum()) / (leverage @ leverage)
    units = weight if drawn.cluster is None else totals_by(drawn.cluster, weight)
    z = Spread(variance, skew / 3, max(effective_count(units) - 1, 1)).z(np.abs(terms.sum()))
    here, there = (np.average(wrong[own], weights=weight[own]) for own in (upper, ~upper))
    return {
        "rows": int(upper.sum()),
        "rate": here,
        "elsewhere": there,
        "p_value": float(2 * ndtr(-z)),
    }
