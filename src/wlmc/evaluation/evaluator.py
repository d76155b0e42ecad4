"""`evaluate`, and the passes over the groups."""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd
from tqdm import tqdm

from wlmc import inputs
from wlmc.arrays import Bools, ColumnLike, Floats, TableLike
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.settings import Settings
from wlmc.classes import TOP_LABEL, Classes
from wlmc.errors import AssumptionWarning, InputError
from wlmc.evaluation import tables
from wlmc.evaluation.cells import Cells, Labeled, Side
from wlmc.evaluation.metrics import METRICS, OF_A_CLASS
from wlmc.evaluation.metrics.summaries import ALL_CLASSES, HITS, SUMMARIES
from wlmc.evaluation.result import Evaluation
from wlmc.evaluation.tables import Columns, Criticals, TwoSides
from wlmc.groups import Grouped
from wlmc.labels import Supervision
from wlmc.regression.threads import one_thread
from wlmc.rows import Rows
from wlmc.stats.limits import two_sided

#: The most groups, counted once for each pair of scores. Each class of each takes a pass.
MAX_GROUPS, MAX_PASSES = 500, 5_000
USUAL_THRESHOLD = 0.5
CONTRADICTED = "the data contradict the assumptions"
#: Work that takes longer than this many seconds shows its progress on a terminal.
PATIENCE = 2


def evaluate(
    scores: ColumnLike | TableLike,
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
    scores : column or table
        In [0, 1], or `Logits`. Neither they nor the threshold may have been fitted on these rows.
        A table has a column for each class.
    labels : Supervision
        What is known of each row, such as `Clean`, `Gold` or `PU`.
    groups : table, optional
        The group columns, as in `audit`. They may give up to 500 groups.
    threshold : float
        A row is flagged if its score is at least this. It lies strictly between 0 and 1.
        With three or more classes it is not used: a row is flagged as its top label.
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
    grouped = Grouped.of(rows.groups, settings.depth, settings.min_size)
    check_passes(rows, grouped)
    evaluator = Evaluator.of(rows, grouped, threshold, settings.level)
    audit = audit_rows(evaluator.rows, settings)
    table, curves = evaluator.tables(rows.scores)
    if audit.contradictions:
        table = table.assign(supported=False, note=CONTRADICTED, significant=False)
        curves = curves.assign(supported=False)
    result = Evaluation(evaluator.threshold, settings.level, table, curves, audit)
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


def check_passes(rows: Rows, grouped: Grouped, pairs: int = 1) -> None:
    groups, classes = len(grouped.names), len(class_names(rows))
    each = f", in each of {pairs} pairs of scores" * (pairs > 1)
    advice = "Use fewer columns, fewer values or a lower depth"
    if groups * pairs > MAX_GROUPS:
        cause = f"there are {groups:,} groups to evaluate{each}, and the limit is {MAX_GROUPS}"
        raise InputError("groups", f"{cause} in all. {advice}")
    if groups * pairs * classes > MAX_PASSES:
        cause = f"there are {groups:,} groups of {classes:,} classes to evaluate{each}"
        raise InputError("groups", f"{cause}, and the limit is {MAX_PASSES:,} in all. {advice}")


def class_names(rows: Rows) -> tuple[str, ...]:
    """The events to evaluate: each class, or of two classes, the one with no name."""
    return tuple(name for name in rows.labels.events if name != TOP_LABEL)


@dataclass(frozen=True)
class Evaluator:
    """The labels and groups of some rows, by which any scores of them can be evaluated.

    Attributes
    ----------
    rows : with two classes, their labels have learned all that they will.
    labeled : by `class_names`.
    threshold : None with several classes, where the decision is the top label.
    """

    rows: Rows
    labeled: dict[str, Labeled]
    grouped: Grouped
    threshold: float | None
    level: float

    @classmethod
    def of(cls, rows: Rows, grouped: Grouped, threshold: float, level: float) -> Self:
        """Labels that learn do so from the rows' own scores."""
        if rows.has_several_classes and threshold != USUAL_THRESHOLD:
            cause = "has no meaning for several classes, where the decision is the top label"
            raise InputError("threshold", f"{cause}. The curves have each class's thresholds")
        if rows.classes is not None:
            rows.classes.check_positive_is_second()
        if ALL_CLASSES in class_names(rows):
            raise InputError("scores", f"no class can be named {ALL_CLASSES!r}")
        events = ((name, rows.event(name)) for name in class_names(rows))
        labeled = {name: Labeled.of(of.labels.given(of.scores, grouped)) for name, of in events}
        if rows.has_several_classes:
            return cls(rows, labeled, grouped, None, level)
        return cls(replace(rows, labels=labeled[""].labels), labeled, grouped, threshold, level)

    @one_thread()
    def tables(self, scores: Floats, with_curves: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`Evaluation.table` and `Evaluation.curves`."""
        criticals = self._criticals(max(len(self.grouped.names) - 1, 1))
        sides, curves = self._sides(scores), []

        def cells_of(group: str, inside: Bools, event: str) -> Cells:
            rest, members = sides[event].among(~inside), sides[event].among(inside)
            thresholds = tables.curve_thresholds(members, self.threshold)
            cells = Cells.apart(self.labeled[event], rest, members, thresholds)
            if with_curves:
                named = {} if self.threshold is not None else {"class": event}
                found = tables.curves(cells, thresholds, criticals.alone)
                curves.append(named | {"group": group} | found)
            return cells

        return self._table(cells_of, TwoSides.against_the_rest, criticals), from_parts(curves)

    @one_thread()
    def differences(self, scores: Mapping[str, Floats]) -> pd.DataFrame:
        """`Comparison.metrics`."""
        sides = {name: self._sides(column) for name, column in scores.items()}
        pairs = list(combinations(sides, 2))
        criticals = self._criticals(len(pairs) * len(self.grouped.names))

        def of_pair(pair: tuple[str, str]) -> pd.DataFrame:
            def cells_of(group: str, inside: Bools, event: str) -> Cells:
                first, second = (sides[name][event].among(inside) for name in pair)
                return Cells.paired(self.labeled[event], first, second)

            return self._table(cells_of, TwoSides.between_scores, criticals)

        return by_pair({pair: of_pair(pair) for pair in pairs})

    def _sides(self, scores: Floats) -> dict[str, Side]:
        if self.threshold is None:
            top = Classes(tuple(self.labeled)).top_labels(scores)
            events = enumerate(self.labeled.items())
            return {name: labeled.side(scores[:, k], top == k) for k, (name, labeled) in events}
        # A float32 that was widened before it came here is still meant to reach the threshold.
        scores = np.where(scores == np.float32(self.threshold), self.threshold, scores)
        return {"": self.labeled[""].side(scores, scores >= self.threshold)}

    def _criticals(self, comparisons: int) -> Criticals:
        """For every metric of so many comparisons."""
        metrics = len(METRICS)
        if self.threshold is None:
            metrics = len(SUMMARIES) + len(self.labeled) * len(OF_A_CLASS)
        return Criticals(two_sided(self.level), two_sided(self.level, comparisons * metrics))

    def _table(
        self,
        cells_of: Callable[[str, Bools, str], Cells],
        columns: Callable[[TwoSides, Criticals], Columns],
        criticals: Criticals,
    ) -> pd.DataFrame:
        """``cells_of`` takes a group's name and rows, and an event."""
        shown = {"unit": "pass", "delay": PATIENCE, "leave": False, "disable": None}
        parts, names = [], self.grouped.names
        with tqdm(desc="Evaluating", total=len(names) * len(self.labeled), **shown) as bar:

            def passes(number: int) -> Iterator[tuple[str, Cells]]:
                inside = self.grouped.membership.rows_of(number)
                for event in self.labeled:
                    yield event, cells_of(names[number], inside, event)
                    bar.update()

            for number, name in enumerate(names):
                found = tables.of_a_group(passes(number), self.threshold, columns, criticals)
                parts += [{"group": name} | part for part in found]
        table = from_parts(parts)
        if self.threshold is None:
            table.insert(0, "class", table.pop("class"))
        return table[table["metric"] != HITS.name].reset_index(drop=True)


def by_pair(parts: dict[tuple[str, str], pd.DataFrame]) -> pd.DataFrame:
    names = ["first", "second"]
    return pd.concat(parts, names=names).reset_index(names).reset_index(drop=True)


def from_parts(parts: list[Columns]) -> pd.DataFrame:
    """Each part holds columns of one length, or a single value for all of its rows."""
    rows = [np.broadcast_arrays(*part.values()) for part in parts]
    columns = map(np.concatenate, zip(*rows, strict=True))
    return pd.DataFrame(dict(zip(parts[0], columns, strict=True)) if parts else {})
