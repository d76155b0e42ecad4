"""The tables' columns for a chunk of groups: metrics, their differences, and curves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.chunking import GroupChunk
from wlmc.evaluation.estimates import METRIC_ROUNDING_ERROR, MetricEstimates
from wlmc.evaluation.measuring import LinearisedMetrics
from wlmc.evaluation.metrics import CURVES, FALSE_POSITIVE_RATE, RECALL
from wlmc.evaluation.metrics.summaries import ALL_CLASSES, HITS
from wlmc.evaluation.overall import Overall
from wlmc.inputs.arrays import Ints
from wlmc.stats.margins import Interval

#: A table's columns by name. Each broadcasts to (groups, statistics).
TableColumns = dict[str, Any]


class Criticals(NamedTuple):
    """The critical values for one interval, and for all that are examined at once."""

    alone: float
    at_once: float


def against_the_rest(
    measured: LinearisedMetrics | Overall,
    estimates: MetricEstimates,
    chunk: GroupChunk,
    criticals: Criticals,
) -> TableColumns:
    """Each group's own metrics, and their differences from those of all other rows."""
    own = estimates.of_groups(chunk.own)
    rests = estimates.of_groups(chunk.rests)
    difference = own.less(rests, measured.correlation(chunk.own, chunk.rests))
    return own.columns(own.interval(criticals.alone)) | differences(difference, criticals)


def differences(difference: MetricEstimates, criticals: Criticals) -> TableColumns:
    """A difference's own interval, and whether the one that holds for all at once excludes 0."""

    def interval_at(critical: float) -> Interval:
        # Rounding error must not make equal values differ significantly.
        interval = np.array(difference.interval(critical))
        return Interval(*np.where(np.abs(interval) < METRIC_ROUNDING_ERROR, 0, interval))

    alone = interval_at(criticals.alone)
    at_once = interval_at(criticals.at_once)
    return {
        "difference": alone.estimate,
        "difference_low": alone.low,
        "difference_high": alone.high,
        "significant": (at_once.low > 0) | (at_once.high < 0),
    }


def curves(cells: PooledCells, groups: Ints, critical: float) -> TableColumns:
    """The `CURVES` at each threshold, with limits that hold one at a time."""
    matrix = cells.confusion_at_thresholds()
    measured = LinearisedMetrics.of(cells, 0, CURVES, matrix)
    estimates = measured.estimates([critical]).of_groups(groups)
    by_threshold = (3, len(groups), len(CURVES), len(matrix.threshold))
    estimate, low, high = np.reshape(estimates.interval(critical), by_threshold)
    # A higher threshold cannot flag more of a class, though noise can make it seem to. So these two
    # rates are replaced by the nearest falling curve, and the limits are widened to hold that.
    for metric in RECALL, FALSE_POSITIVE_RATE:
        for rate in estimate[:, CURVES.index(metric)]:
            is_defined = ~np.isnan(rate)
            rate[is_defined] = isotonic_regression(rate[is_defined], increasing=False).x
    low = np.fmin(low, estimate)
    high = np.fmax(high, estimate)
    interval = Interval(*np.reshape([estimate, low, high], (3, len(groups), -1)))
    columns = estimates.columns(interval)
    del columns["note"]
    return {"threshold": np.tile(matrix.threshold, len(CURVES))} | columns


def overall_first(by_class: dict[str, TableColumns]) -> dict[str, TableColumns]:
    """Move the summaries of all classes to the front, and keep the classes in their order."""
    return dict(sorted(by_class.items(), key=lambda item: item[0] != ALL_CLASSES))


def concatenated(parts: list[TableColumns]) -> pd.DataFrame:
    """The `flattened` parts as one, without the rows of `HITS`, which only serve a summary."""
    columns = {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}
    is_kept = columns["metric"] != HITS.name
    return pd.DataFrame({key: column[is_kept] for key, column in columns.items()})


def flattened(groups: Sequence[str], by_class: dict[str, TableColumns]) -> TableColumns:
    """A row for each group, class and statistic, in that order. A binary event has no name."""
    blocks = []
    for name, columns in by_class.items():
        labels: TableColumns = {"class": name} if name else {}
        labels["group"] = np.array(groups, dtype=object)[:, None]
        block = labels | columns
        blocks.append(dict(zip(block, np.broadcast_arrays(*block.values()), strict=True)))
    return {key: np.hstack([block[key] for block in blocks]).ravel() for key in blocks[0]}
