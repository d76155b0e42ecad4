"""`evaluate`, and the passes over the groups."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from wlmc import inputs
from wlmc.arrays import Bools, ColumnLike, Floats, TableLike
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.settings import Settings
from wlmc.errors import AssumptionWarning, InputError
from wlmc.evaluation import tables
from wlmc.evaluation.cells import Cells, Labeled
from wlmc.evaluation.metrics import METRICS
from wlmc.evaluation.result import Evaluation
from wlmc.groups import Grouped
from wlmc.labels import Supervision
from wlmc.regression.threads import one_thread
from wlmc.rows import Rows
from wlmc.stats.limits import two_sided

#: The most passes over the rows. There is one for each group, and for each pair of scores.
MAX_PASSES = 500
#: Work that takes longer than this many seconds shows its progress on a terminal.
PATIENCE = 2


def evaluate(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    threshold: float = 0.5,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    **audit_options: Any,
) -> Evaluation:
    """Estimate each group's precision, recall, AUC and other metrics, from any kind of label.

    Parameters
    ----------
    scores : column
        In [0, 1], or `Logits`. Neither they nor the threshold may have been fitted on these rows.
    labels : Supervision
        What is known of each row, such as `Clean`, `Gold` or `PU`.
    groups : table, optional
        The group columns, as in `audit`. They may give up to 500 groups.
    threshold : float
        A row is flagged if its score is at least this. It lies strictly between 0 and 1.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    lonely_strata : str
        As in `audit`.
    **audit_options : any
        The other arguments of `audit`, such as ``depth`` or ``level``.

    Returns
    -------
    Evaluation
        The metrics with their intervals, each group's difference from the rest, and the curves.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.evaluate([0.2, 0.4, 0.6, 0.9] * 50, wlmc.Clean([0, 1, 1, 1] * 50))
    >>> result.table[["metric", "estimate", "low", "high"]].head(2).round(2).values.tolist()
    [['precision', 1.0, 0.96, 1.0], ['recall', 0.67, 0.59, 0.74]]
    """
    threshold, settings = inputs.fraction("threshold", threshold), Settings.checked(**audit_options)
    rows = Rows.checked(scores, labels, groups, sample_weight, clusters, strata, lonely_strata)
    rows.binary("evaluate")
    grouped = Grouped.of(rows.groups, settings.depth, settings.min_size)
    check_passes(len(grouped.names))
    labels = rows.labels.given(rows.scores, grouped)
    audit = audit_rows(Rows(rows.scores, labels, rows.groups), settings)
    table, curves = Evaluator.of(labels, grouped, threshold, settings.level).tables(rows.scores)
    if audit.contradictions:
        table = table.assign(supported=False, note=tables.CONTRADICTED, significant=False)
        curves = curves.assign(supported=False)
    result = Evaluation(threshold, settings.level, table, curves, audit)
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


def check_passes(groups: int, pairs: int = 1) -> None:
    if groups * pairs > MAX_PASSES:
        in_pairs = f", in each of {pairs} pairs of scores" if pairs > 1 else ""
        raise InputError(
            "groups",
            f"there are {groups:,} groups to evaluate{in_pairs}, and the limit is {MAX_PASSES} in "
            "all. Use fewer columns, fewer values or a lower depth",
        )


@dataclass(frozen=True)
class Evaluator:
    """The labels and groups of some rows, by which any scores of them can be evaluated."""

    labeled: Labeled
    grouped: Grouped
    threshold: float
    level: float

    @classmethod
    def of(cls, labels: Supervision, grouped: Grouped, threshold: float, level: float) -> Self:
        """The labels must have learned all that they will from the scores and groups."""
        return cls(Labeled.of(labels), grouped, threshold, level)

    @one_thread()
    def tables(self, scores: Floats, with_curves: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`Evaluation.table` and `Evaluation.curves`."""
        alone, at_once = self._criticals(max(len(self.grouped.names) - 1, 1))
        everyone, metrics, curves = self.labeled.side(scores), [], []
        for name, inside in self._groups():
            group, rest = everyone.among(inside), everyone.among(~inside)
            thresholds = tables.curve_thresholds(group, self.threshold)
            cells = Cells.apart(self.labeled, group, rest, thresholds)
            found = tables.against_the_rest(cells, self.threshold, alone, at_once)
            metrics.append({"group": name} | found)
            if with_curves:
                curves.append({"group": name} | tables.curves(cells, thresholds, alone))
        return stacked(metrics), stacked(curves)

    @one_thread()
    def differences(self, scores: Mapping[str, Floats]) -> pd.DataFrame:
        """`Comparison.metrics`."""
        sides = {name: self.labeled.side(column) for name, column in scores.items()}
        pairs, metrics = list(combinations(sides, 2)), []
        alone, at_once = self._criticals(len(pairs) * len(self.grouped.names))
        for first, second in pairs:
            for name, inside in self._groups():
                in_group = sides[first].among(inside), sides[second].among(inside)
                cells = Cells.paired(self.labeled, *in_group, np.array([self.threshold]))
                found = tables.between_scores(cells, self.threshold, alone, at_once)
                metrics.append({"first": first, "second": second, "group": name} | found)
        return stacked(metrics)

    def _criticals(self, comparisons: int) -> tuple[float, float]:
        """For one interval, and for every metric of so many comparisons at once."""
        return two_sided(self.level), two_sided(self.level, comparisons * len(METRICS))

    def _groups(self) -> Iterator[tuple[str, Bools]]:
        shown = {"unit": "group", "delay": PATIENCE, "leave": False, "disable": None}
        for number, name in enumerate(tqdm(self.grouped.names, "Evaluating", **shown)):
            yield name, self.grouped.membership.rows_of(number)


def stacked(parts: list[dict[str, Any]]) -> pd.DataFrame:
    """Each part holds columns of one length, or a single value for all of its rows."""
    rows = [np.broadcast_arrays(*part.values()) for part in parts]
    columns = map(np.concatenate, zip(*rows, strict=True))
    return pd.DataFrame(dict(zip(parts[0], columns, strict=True)) if parts else {})
