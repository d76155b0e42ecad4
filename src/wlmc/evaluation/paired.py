"""Two scores of the same rows. A difference is the second's value less the first's.

Both scores are pooled in one set of columns. So a difference is a single function of one set of
sums, and the noise that the scores share cancels in its variance.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from wlmc.auditing.tables import stacked, with_limits
from wlmc.evaluation import tables
from wlmc.evaluation.calibration_errors import ece_difference
from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.chunking import GroupChunk
from wlmc.evaluation.estimates import MetricEstimates
from wlmc.evaluation.evaluator import Evaluator
from wlmc.evaluation.measuring import LinearisedMetrics
from wlmc.evaluation.metrics import BRIER
from wlmc.evaluation.metrics.summaries import ALL_CLASSES
from wlmc.evaluation.overall import SUMMARY_BOUNDS, ClassSums, Overall, SummedEstimates
from wlmc.evaluation.pooling import Pooled
from wlmc.evaluation.squared_errors import squared_error_difference
from wlmc.inputs.arrays import Floats
from wlmc.inputs.sources import added
from wlmc.models.regression.threads import one_thread
from wlmc.stats.amount_bins import AmountBins
from wlmc.stats.bands import has_fixed_steps
from wlmc.stats.margins import Interval, two_sided
from wlmc.stats.witnesses import Bins, Witnesses


@dataclass(frozen=True)
class Paired:
    """One pair's parts of a `Comparison`. ``brier`` is everyone's difference with its limits."""

    brier: tuple[float, float, float]
    groups: pd.DataFrame
    metrics: pd.DataFrame


class PairedEstimates(NamedTuple):
    """Each score's estimates as (groups, statistics), and their difference, in a chunk's groups."""

    first: Floats
    second: Floats
    difference: MetricEstimates

    def of_groups(self, chunk: GroupChunk) -> Self:
        own = chunk.own
        return type(self)(self.first[own], self.second[own], self.difference.of_groups(own))

    def brier(self, critical: float) -> Interval:
        """(groups,) the difference in Brier score."""
        position = [metric.name for metric in self.difference.metrics].index(BRIER.name)
        return Interval(*np.array(self.difference.interval(critical))[..., position])

    def columns(self, criticals: tables.Criticals) -> tables.TableColumns:
        estimates = {
            "metric": [metric.name for metric in self.difference.metrics],
            "first_estimate": self.first,
            "second_estimate": self.second,
        }
        return estimates | tables.differences(self.difference, criticals)


@dataclass(frozen=True)
class Pairing:
    """What all pairs of scores share. Bonferroni's inequality gives the critical values.

    Attributes
    ----------
    metric_criticals : for one row of `Comparison.metrics`, and for all its rows at once.
    pair_critical : for everyone's Brier differences, in all pairs at once.
    group_critical : for all rows of `Comparison.groups` at once.
    with_metrics : whether to compare more than the Brier score and the ECE.
    """

    evaluator: Evaluator
    witnesses: Witnesses
    metric_criticals: tables.Criticals
    pair_critical: float
    group_critical: float
    with_metrics: bool

    @classmethod
    def of(cls, evaluator: Evaluator, witnesses: Witnesses, pairs: int, with_metrics: bool) -> Self:
        comparisons = pairs * len(evaluator.grouped.names)
        return cls(
            evaluator=evaluator,
            witnesses=witnesses,
            metric_criticals=evaluator.criticals(comparisons),
            pair_critical=two_sided(evaluator.level, pairs),
            group_critical=two_sided(evaluator.level, comparisons * len(evaluator.labeled)),
            with_metrics=with_metrics,
        )

    @property
    def criticals(self) -> list[float]:
        """Each distinct critical value, once."""
        criticals = [*self.metric_criticals, self.pair_critical, self.group_critical]
        return list(dict.fromkeys(criticals))

    @one_thread()
    def compared(self, first: Floats, second: Floats) -> Paired:
        """Compare one pair of scores, in every group and class."""
        pooled, bins = self._pooled(first, second)
        if self.evaluator.rows.are_amounts:
            return self._of_amounts(pooled, bins[""])
        metric_tables: list[tables.TableColumns] = []
        group_tables: dict[str, list[pd.DataFrame]] = {name: [] for name in pooled}
        for chunk, names, by_class in self.evaluator.in_chunks(pooled, with_rests=False):
            columns = {}
            for name, cells, estimates in self._estimates(by_class, chunk):
                columns[name] = estimates.columns(self.metric_criticals)
                if name != ALL_CLASSES:
                    brier = estimates.brier(self.group_critical)
                    table = self._group_table(names, cells, chunk, bins[name], brier)
                    group_tables[name].append(table)
            if not metric_tables:
                # Everyone is the first group of the first chunk, and the last estimates of a chunk
                # are those of its only event, or of all classes together.
                everyones_brier = np.array(estimates.brier(self.pair_critical))[:, 0]
            metric_tables.append(tables.flattened(names, tables.overall_first(columns)))
        groups = {name: pd.concat(parts, ignore_index=True) for name, parts in group_tables.items()}
        return Paired(
            brier=tuple(everyones_brier.tolist()),
            groups=stacked(groups),
            metrics=tables.concatenated(metric_tables),
        )

    def _of_amounts(self, pooled: dict[str, Pooled], bins: Bins) -> Paired:
        """Amounts make no decisions, so they have no metrics but the mean squared error."""
        everyones, group_tables = [], []
        for chunk, names, by_class in self.evaluator.in_chunks(pooled, with_rests=False):
            [(_, cells)] = by_class
            difference = squared_error_difference(cells)
            everyones.append(np.array(difference.interval(self.pair_critical))[:, 0, 0])
            in_groups = np.array(difference.interval(self.group_critical))[:, chunk.own, 0]
            group_tables.append(self._group_table(names, cells, chunk, bins, Interval(*in_groups)))
        groups = pd.concat(group_tables, ignore_index=True)
        return Paired(tuple(everyones[0].tolist()), groups, metrics=pd.DataFrame())

    def _pooled(self, first: Floats, second: Floats) -> tuple[dict[str, Pooled], dict[str, Bins]]:
        """By class: the two scores' pooled sums, and the bins of their ECEs."""
        members = self.evaluator.grouped.membership
        first_decisions = self.evaluator.decisions(first)
        second_decisions = self.evaluator.decisions(second)
        pooled = {}
        bins = {}
        for name, labeled in self.evaluator.labeled.items():
            one = first_decisions[name]
            other = second_decisions[name]
            bins[name] = self._shared_bins(one.scores, other.scores, labeled.weights.total)
            pooled[name] = Pooled.paired(labeled, members, one, other, bins[name])
        return pooled, bins

    def _shared_bins(self, first: Floats, second: Floats, mass: Floats) -> Bins:
        """The witnesses, fitted to both scores, if they are bins. Otherwise the default bins."""
        witnesses = self.witnesses
        if self.evaluator.rows.are_amounts or not has_fixed_steps(witnesses):
            both = np.concatenate([first, second]), np.tile(mass, 2)
            if self.evaluator.rows.are_amounts:
                return AmountBins.of(witnesses, *both)
            witnesses = witnesses.fitted(*both)
        return witnesses if isinstance(witnesses, Bins) else Bins()

    def _estimates(
        self, by_class: Iterator[tuple[str, PooledCells]], chunk: GroupChunk
    ) -> Iterator[tuple[str, PooledCells, PairedEstimates]]:
        """Each class's name, cells and estimates. With several classes, their summaries follow."""
        threshold = self.evaluator.threshold
        metrics = self.evaluator.metrics if self.with_metrics else [BRIER]
        totals = None
        for name, cells in by_class:
            first = LinearisedMetrics.of(cells, 0, metrics, cells.confusion(0, threshold))
            second = LinearisedMetrics.of(cells, 1, metrics, cells.confusion(1, threshold))
            linearised = second - first
            difference = linearised.estimates(self.criticals)
            estimates = PairedEstimates(first.estimate, second.estimate, difference)
            yield name, cells, estimates.of_groups(chunk)
            if threshold is None:
                difference_sums = ClassSums.of(linearised, difference)
                shares = difference_sums, SummedEstimates.of(first), SummedEstimates.of(second)
                totals = added(totals, shares)
        if totals is not None:
            difference_sums, first_sums, second_sums = totals
            overall = Overall(difference_sums, cells)
            estimates = self._summaries(overall, first_sums.estimate, second_sums.estimate)
            yield ALL_CLASSES, cells, estimates.of_groups(chunk)

    def _summaries(self, overall: Overall, first: Floats, second: Floats) -> PairedEstimates:
        """The limits are those of the summed differences, around the difference of the sums."""
        difference = overall.estimates(self.criticals, SUMMARY_BOUNDS - SUMMARY_BOUNDS[::-1])
        difference = replace(difference, raw=second - first, estimate=second - first)
        return PairedEstimates(first, second, difference)

    def _group_table(
        self,
        names: list[str],
        cells: PooledCells,
        chunk: GroupChunk,
        bins: Bins,
        brier: Interval,
    ) -> pd.DataFrame:
        """One class's rows of `Comparison.groups`, for the groups of one chunk."""
        rows = cells.sums.by_group(cells.sums.rows).round().astype(int)[chunk.own]
        ece = Interval(*np.array(ece_difference(cells, bins, self.group_critical))[:, chunk.own])
        columns = with_limits("brier", brier) | with_limits("ece", ece)
        return pd.DataFrame({"group": names, "rows": rows} | columns)
