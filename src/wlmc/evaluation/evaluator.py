"""The loop that takes the steps of an evaluation, for each class and each chunk of groups."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from wlmc.errors import InputError
from wlmc.evaluation import tables
from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.chunking import GroupChunk, chunk_size
from wlmc.evaluation.measuring import LinearisedMetrics
from wlmc.evaluation.metrics import METRICS, OF_A_CLASS
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.metrics.summaries import ALL_CLASSES, HITS, SUMMARIES
from wlmc.evaluation.overall import ClassSums, Overall
from wlmc.evaluation.pooling import Decisions, Pooled, WeightedLabels
from wlmc.evaluation.tables import Criticals, TableColumns
from wlmc.inputs.arrays import Floats, chunks
from wlmc.inputs.classes import TOP_LABEL, Classes
from wlmc.inputs.groups import Grouped
from wlmc.inputs.sources import added
from wlmc.labels.events import events_of
from wlmc.labels.learning import learned
from wlmc.labels.rows import Rows
from wlmc.models.regression.threads import one_thread
from wlmc.progress import progress
from wlmc.stats.margins import two_sided

#: The most groups, counted once for each pair of scores. Each takes a pass over the rows for its
#: AUC, so this is a judgement of how long a user will wait.
MAX_EVALUATED_GROUPS = 500
#: Likewise, counted once for each class as well.
MAX_PASSES = 5_000
#: The default, which flags the likelier of two classes.
USUAL_THRESHOLD = 0.5


def check_passes(rows: Rows, grouped: Grouped, pairs: int = 1) -> None:
    """Refuse work that would take too many passes over the rows."""
    groups = len(grouped.names)
    classes = len(class_names(rows))
    in_pairs = f", in each of {pairs} pairs of scores" if pairs > 1 else ""
    advice = "Use fewer columns, fewer values or a lower depth"
    if groups * pairs > MAX_EVALUATED_GROUPS:
        cause = f"there are {groups:,} groups to evaluate{in_pairs}"
        limit = f"the limit is {MAX_EVALUATED_GROUPS} in all"
        raise InputError("groups", f"{cause}, and {limit}. {advice}")
    if groups * pairs * classes > MAX_PASSES:
        cause = f"there are {groups:,} groups of {classes:,} classes to evaluate{in_pairs}"
        raise InputError("groups", f"{cause}, and the limit is {MAX_PASSES:,} in all. {advice}")


def class_names(rows: Rows) -> tuple[str, ...]:
    """The events to evaluate: each class. Two classes are one event, whose name is empty."""
    return tuple(name for name in events_of(rows.labels) if name != TOP_LABEL)


@dataclass(frozen=True)
class Evaluator:
    """The labels and groups of some rows, by which any scores of them can be evaluated.

    Attributes
    ----------
    rows : with two classes, their labels have learned all that they will.
    labeled : each event's labels and weights, by `class_names`.
    threshold : None with several classes, where the decision is the top label.
    """

    rows: Rows
    labeled: dict[str, WeightedLabels]
    grouped: Grouped
    threshold: float | None
    level: float

    @classmethod
    def of(
        cls, rows: Rows, grouped: Grouped, threshold: float | tuple[float, ...], level: float
    ) -> Self:
        """Labels that need a fit, such as an outcome model, are fitted with the rows' scores.

        Of several thresholds, it takes the first.
        """
        if rows.has_several_classes and threshold != USUAL_THRESHOLD:
            cause = "has no meaning for several classes, where the decision is the top label"
            raise InputError("threshold", f"{cause}. The curves have each class's thresholds")
        if ALL_CLASSES in class_names(rows):
            raise InputError("scores", f"no class can be named {ALL_CLASSES!r}")
        labeled = {}
        for name in class_names(rows):
            event = rows.event(name)
            labeled[name] = WeightedLabels.of(learned(event.labels, event.scores, grouped))
        if rows.has_several_classes:
            return cls(rows, labeled, grouped, None, level)
        first = threshold[0] if isinstance(threshold, tuple) else threshold
        return cls(replace(rows, labels=labeled[""].labels), labeled, grouped, first, level)

    @property
    def metrics(self) -> list[Metric]:
        """The metrics that are measured for each event."""
        return [*OF_A_CLASS, HITS] if self.threshold is None else METRICS

    def tables(self, scores: Floats, with_curves: bool = True) -> tuple[pd.DataFrame, pd.DataFrame]:
        """`Evaluation.table` and `Evaluation.curves` of any scores."""
        pooled = self.pooled(scores)
        # Every group but everyone is compared with its rest.
        table = self.table(pooled, self.metrics, self.criticals(len(self.grouped.names) - 1))
        return table, self.curves(pooled) if with_curves else pd.DataFrame()

    @one_thread()
    def pooled(self, scores: Floats) -> dict[str, Pooled]:
        """Each event's sums, by `class_names`."""
        members = self.grouped.membership
        return {
            name: Pooled.alone(self.labeled[name], members, decisions, self.threshold)
            for name, decisions in self.decisions(scores).items()
        }

    @one_thread()
    def table(
        self, pooled: dict[str, Pooled], metrics: list[Metric], criticals: Criticals
    ) -> pd.DataFrame:
        """These metrics' rows of `Evaluation.table`. With `HITS`, the summaries' rows too."""
        chunk_tables = [
            tables.flattened(names, self._against_the_rest(by_class, chunk, metrics, criticals))
            for chunk, names, by_class in self.in_chunks(pooled, with_rests=True)
        ]
        return tables.concatenated(chunk_tables)

    @one_thread()
    def curves(self, pooled: dict[str, Pooled]) -> pd.DataFrame:
        """`Evaluation.curves`."""
        critical = two_sided(self.level)
        chunk_tables = []
        for chunk, names, by_class in self.in_chunks(pooled, with_rests=False):
            columns = {name: tables.curves(cells, chunk.own, critical) for name, cells in by_class}
            chunk_tables.append(tables.flattened(names, columns))
        return tables.concatenated(chunk_tables)

    def _against_the_rest(
        self,
        by_class: Iterator[tuple[str, PooledCells]],
        chunk: GroupChunk,
        metrics: list[Metric],
        criticals: Criticals,
    ) -> dict[str, TableColumns]:
        """One chunk's columns for each event and, with several classes, for all together."""
        columns = {}
        totals = None
        for name, cells in by_class:
            matrix = cells.confusion(0, self.threshold)
            measured = LinearisedMetrics.of(cells, 0, metrics, matrix)
            estimates = measured.estimates(criticals)
            columns[name] = tables.against_the_rest(measured, estimates, chunk, criticals)
            if HITS in metrics:
                totals = added(totals, ClassSums.of(measured, estimates))
        if totals is not None:
            overall = Overall(totals, cells)
            estimates = overall.estimates(criticals)
            columns[ALL_CLASSES] = tables.against_the_rest(overall, estimates, chunk, criticals)
        return tables.overall_first(columns)

    def decisions(self, scores: Floats) -> dict[str, Decisions]:
        """Which rows these scores flag, by `class_names`."""
        if self.rows.are_amounts:
            return {"": Decisions(scores, np.zeros(len(scores), dtype=bool))}
        if self.threshold is None:
            top = Classes(tuple(self.labeled)).top_labels(scores)
            return {name: Decisions(scores[:, k], top == k) for k, name in enumerate(self.labeled)}
        # A float32 that was widened before it came here is still meant to reach the threshold.
        scores = np.where(scores == np.float32(self.threshold), self.threshold, scores)
        return {"": Decisions(scores, scores >= self.threshold, self.threshold)}

    def criticals(self, comparisons: int, thresholds: int = 1) -> Criticals:
        """For one interval, and by Bonferroni for every metric of so many comparisons."""
        metrics = sum(thresholds if metric.has_threshold else 1 for metric in METRICS)
        if self.threshold is None:
            metrics = len(SUMMARIES) + len(self.labeled) * len(OF_A_CLASS)
        examined = max(comparisons, 1) * metrics
        return Criticals(two_sided(self.level), two_sided(self.level, examined))

    def in_chunks(
        self, pooled: dict[str, Pooled], with_rests: bool
    ) -> Iterator[tuple[GroupChunk, list[str], Iterator[tuple[str, PooledCells]]]]:
        """Yield a few groups at a time, with their names and each event's cells.

        The cells are made as they are asked for, so that those of many classes need not be held.
        """
        names = self.grouped.names
        members = self.grouped.membership
        with progress("Evaluating", total=len(names), unit="groups") as bar:
            for groups in chunks(len(names), chunk_size(pooled.values())):
                chunk = GroupChunk(np.arange(len(names))[groups], with_rests)
                cells = (
                    (name, PooledCells.of(each, members, chunk)) for name, each in pooled.items()
                )
                yield chunk, names[groups], cells
                bar.update(len(chunk.groups))
