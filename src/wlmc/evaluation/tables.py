"""One group's rows of the tables: its metrics, their differences, and its curves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import isotonic_regression

from wlmc.arrays import Floats
from wlmc.evaluation.cells import BANDS, Cells, Side, quantiles
from wlmc.evaluation.estimates import ROUNDING, Estimates, Measured
from wlmc.evaluation.metrics import CURVES, FALSE_POSITIVE_RATE, METRICS, OF_A_CLASS, RECALL
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.metrics.summaries import ALL_CLASSES, HITS
from wlmc.evaluation.overall import BOUNDS, ClassSums, Overall
from wlmc.stats.limits import Interval

#: Curves have a point at these thresholds, and at every second edge of the group's bands.
ROUND_THRESHOLDS = np.arange(1, 20) / 20

Columns = dict[str, Any]


class Criticals(NamedTuple):
    """For one interval, and for all that are examined at once."""

    alone: float
    at_once: float


@dataclass(frozen=True)
class TwoSides:
    """The difference is the second's value less the first's."""

    first: Estimates
    second: Estimates
    difference: Estimates

    def against_the_rest(self, criticals: Criticals) -> Columns:
        """The second side is the group."""
        group = self.second.columns(self.second.interval(criticals.alone))
        return group | self._differences(criticals)

    def between_scores(self, criticals: Criticals) -> Columns:
        named = {"metric": [metric.name for metric in self.first.metrics]}
        estimates = {"first_estimate": self.first.estimate, "second_estimate": self.second.estimate}
        return named | estimates | self._differences(criticals)

    def _differences(self, criticals: Criticals) -> Columns:
        found = np.array([self.difference.interval(critical) for critical in criticals])
        interval, (_, low, high) = np.where(np.abs(found) < ROUNDING, 0, found)
        names = "difference", "difference_low", "difference_high"
        return dict(zip(names, interval, strict=True)) | {"significant": (low > 0) | (high < 0)}


def measured(
    cells: Cells, metrics: list[Metric], threshold: float | None = None
) -> tuple[Measured, Measured, Measured]:
    """As in `TwoSides`."""
    first, second = (Measured.of(cells, i, metrics, cells.decided(i, threshold)) for i in (0, 1))
    return first, second, second - first


def of_a_group(
    classes: Iterable[tuple[str, Cells]],
    threshold: float | None,
    columns: Callable[[TwoSides, Criticals], Columns],
    criticals: Criticals,
) -> list[Columns]:
    """With no threshold there are several classes. Those of all together then come first."""
    if threshold is not None:
        [(_, cells)] = classes
        return [columns(TwoSides(*measured(cells, METRICS, threshold)), criticals)]
    rows, totals = [], list[ClassSums]()
    for name, cells in classes:
        sides = measured(cells, [*OF_A_CLASS, HITS])
        rows.append({"class": name} | columns(TwoSides(*sides), criticals))
        added = [ClassSums.of(side, criticals) for side in sides]
        totals = list(map(ClassSums.__add__, totals, added)) if totals else added
    first, second, difference = (
        Overall.of(total, side, criticals) for total, side in zip(totals, sides, strict=True)
    )
    estimate, bounds = second.estimate - first.estimate, BOUNDS - BOUNDS[::-1]
    difference = replace(difference, raw=estimate, estimate=estimate, bounds=bounds)
    return [{"class": ALL_CLASSES} | columns(TwoSides(first, second, difference), criticals), *rows]


def curve_thresholds(group: Side, threshold: float | None) -> Floats:
    found = np.append(quantiles(group.rising, BANDS)[1::2], [*ROUND_THRESHOLDS, threshold or 0])
    return np.unique(found[(found > 0) & (found < 1)])


def curves(cells: Cells, thresholds: Floats, critical: float) -> Columns:
    """Of the second side."""
    found = Measured.of(cells, 1, CURVES, cells.confusion(1, thresholds))
    estimate, low, high = np.reshape(found.interval(critical), (3, len(CURVES), -1))
    # A higher threshold cannot flag more of a class, though noise can make it seem to.
    for rate in estimate[CURVES.index(RECALL)], estimate[CURVES.index(FALSE_POSITIVE_RATE)]:
        known = ~np.isnan(rate)
        rate[known] = isotonic_regression(rate[known], increasing=False).x
    interval = Interval(*map(np.ravel, (estimate, np.fmin(low, estimate), np.fmax(high, estimate))))
    columns = found.columns(interval)
    del columns["note"]
    return {"threshold": np.tile(thresholds, len(CURVES))} | columns
