"""Ratios of groups' rates: each over its reference's, and a column's lowest over its highest.

The second is fairlearn's ``ratio()``. Its limits are our own construction. It is the least of the
ratios Rᵢⱼ of all ordered pairs of groups, and noise biases the least of many estimates downwards.

- The lower limit is the least of the pairs' own. It holds if that of the truly least pair does, so
  it needs no correction for their number.
- The upper limit is the least of the pairs' that hold all at once, by Bonferroni's inequality. So
  where all groups have one rate, it is 1 as often as the level says.
"""

from dataclasses import dataclass
from functools import cached_property
from math import comb

import numpy as np
import pandas as pd

from wlmc.evaluation import tables
from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.chunking import chunk_size
from wlmc.evaluation.estimates import METRIC_ROUNDING_ERROR, WIDEST_SUPPORTED_SHARE, MetricEstimates
from wlmc.evaluation.measuring import LinearisedMetrics
from wlmc.evaluation.metrics import FALSE_POSITIVE_RATE, RATES, RECALL
from wlmc.evaluation.partitions import Partition, chunk_of, packed
from wlmc.evaluation.pooling import Pooled
from wlmc.evaluation.tables import Criticals, TableColumns
from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.groups import Membership
from wlmc.models.regression.threads import one_thread
from wlmc.results.metric_tables import EQUALIZED_ODDS
from wlmc.stats.margins import Interval, two_sided

#: Among more groups than this, only the correlations with the reference are worked out, and any
#: other is taken at its worst. It is a limit of time: with clusters, each pair takes a pass.
MOST_CORRELATED_GROUPS = 30
#: For each row of `Evaluation.parity`, the positions in `RATES` of those whose least ratio it is.
PARITIES = {rate.name: [position] for position, rate in enumerate(RATES)} | {
    EQUALIZED_ODDS: [RATES.index(RECALL), RATES.index(FALSE_POSITIVE_RATE)]
}


@one_thread()
def rates_and_parity(
    pooled: dict[str, Pooled],
    members: Membership,
    partitions: list[Partition],
    level: float,
    thresholds: int,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """`Evaluation.rates` and `Evaluation.parity`, at one of so many ``thresholds``."""
    ratios = max(members.n_groups - 1, 1) * len(RATES) * len(pooled) * thresholds
    criticals = Criticals(two_sided(level), two_sided(level, ratios))
    rates = []
    parities = []
    for pack in packed(partitions, chunk_size(pooled.values())):
        chunk, sides = chunk_of(pack)
        rate_columns: list[dict[str, TableColumns]] = [{} for _ in pack]
        parity_columns: list[dict[str, TableColumns]] = [{} for _ in pack]
        for name, each in pooled.items():
            cells = PooledCells.of(each, members, chunk)
            # No rate has the threshold's value in its formula.
            measured = LinearisedMetrics.of(cells, 0, RATES, cells.confusion(0, threshold=None))
            for k, partition in enumerate(pack):
                of_sides = PartitionRates(partition, measured, sides[k])
                rate_columns[k][name] = of_sides.against_the_reference(criticals)
                parity_columns[k][name] = of_sides.parity(level)
        for k, partition in enumerate(pack):
            rates.append(
                tables.flattened(partition.sides[: len(partition.groups)], rate_columns[k])
            )
            parities.append(tables.flattened([partition.name], parity_columns[k]))
    # The first partition is everyone, who has nobody to be compared with.
    rates[0]["reference"][:] = ""
    parity = tables.concatenated(parities)[len(PARITIES) * len(pooled) :].reset_index(drop=True)
    return tables.concatenated(rates), parity.rename(columns={"group": "column"})


@dataclass(frozen=True)
class PartitionRates:
    """The `RATES` of one partition's sides, which ``measured`` holds at the positions ``sides``."""

    partition: Partition
    measured: LinearisedMetrics
    sides: Ints

    def against_the_reference(self, criticals: Criticals) -> TableColumns:
        """Each group's own rates, and their ratios to the reference's, whose own are NaN."""
        groups = np.arange(len(self.partition.groups))
        references = np.full_like(groups, self.partition.reference)
        estimates = self._estimates(criticals)
        alone, at_once = (self._ratios(estimates, groups, references, each) for each in criticals)
        is_compared = (groups != references)[:, None] & self._has_rows[self.partition.reference]
        ratio, low, high = np.where(is_compared, alone, np.nan)
        distance_from_one = np.maximum(at_once.low - 1, 1 - at_once.high)
        own = estimates.of_groups(groups)
        return own.columns(own.interval(criticals.alone)) | {
            "reference": self.partition.sides[self.partition.reference],
            "ratio": ratio,
            "ratio_low": low,
            "ratio_high": high,
            "significant": is_compared & (distance_from_one > METRIC_ROUNDING_ERROR),
        }

    def parity(self, level: float) -> TableColumns:
        """For each of `PARITIES`, the least ratio of any two sides that have rows."""
        both_have_rows = np.outer(self._has_rows, self._has_rows)
        first, second = np.nonzero(both_have_rows & ~np.eye(len(both_have_rows), dtype=bool))
        pairs = max(comb(int(self._has_rows.sum()), 2), 1)
        # By the number of rates that a row takes the least of.
        at_once = {len(each): two_sided(level, pairs * len(each)) for each in PARITIES.values()}
        estimates = self._estimates([two_sided(level), *at_once.values()])
        ratios = {each: self._ratios(estimates, first, second, each) for each in estimates.limits}
        alone = ratios[two_sided(level)]

        rows = []
        for name, rates in PARITIES.items():
            estimate = alone.estimate[:, rates]
            row = {"metric": name, "estimate": np.nan, "low": 0.0, "high": 1.0}
            row |= {"lowest": "", "highest": ""}
            if not np.isnan(estimate).all():
                least_pair = np.nanargmin(estimate) // len(rates)
                row["estimate"] = np.nanmin(estimate)
                row["low"] = alone.low[:, rates].min()
                row["high"] = ratios[at_once[len(rates)]].high[:, rates].min(initial=1)
                row["lowest"] = self.partition.sides[first[least_pair]]
                row["highest"] = self.partition.sides[second[least_pair]]
            rows.append(row)
        columns = {key: np.array([row[key] for row in rows]) for key in rows[0]}
        return columns | {"supported": columns["high"] - columns["low"] <= WIDEST_SUPPORTED_SHARE}

    def _estimates(self, criticals: Criticals | list[float]) -> MetricEstimates:
        return self.measured.estimates(list(dict.fromkeys(criticals))).of_groups(self.sides)

    def _ratios(
        self, estimates: MetricEstimates, first: Ints, second: Ints, critical: float
    ) -> Interval:
        """(pairs, rates) the first sides' rates over the second sides'."""
        correlation = self._correlations[first, second]
        return estimates.of_groups(first).over(estimates.of_groups(second), correlation, critical)

    @cached_property
    def _has_rows(self) -> Bools:
        sums = self.measured.cells.sums
        return np.asarray(sums.by_group(sums.rows)[self.sides] > 0)

    @cached_property
    def _correlations(self) -> Floats:
        """(sides, sides, rates). A correlation of −1 gives a ratio its widest limits."""
        count = len(self.partition.sides)
        first, second = np.triu_indices(count, k=1)
        if count > MOST_CORRELATED_GROUPS:
            has_reference = (first == self.partition.reference) | (
                second == self.partition.reference
            )
            first = first[has_reference]
            second = second[has_reference]
        correlations = np.full((count, count, len(RATES)), -1.0)
        correlations[first, second] = self.measured.correlation(
            self.sides[first], self.sides[second]
        )
        correlations[second, first] = correlations[first, second]
        return correlations
