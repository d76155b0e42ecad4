"""One group's rows of the tables: its metrics, their differences, and its curves."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import isotonic_regression

from wlmc.arrays import Floats
from wlmc.evaluation.cells import BANDS, Cells, Side, quantiles
from wlmc.evaluation.limits import SIDES, ScoreTest
from wlmc.evaluation.metrics import CURVES, FALSE_POSITIVE_RATE, METRICS, RECALL
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Quotient
from wlmc.stats.limits import Interval

#: Curves have a point at these thresholds, and at every second edge of the group's bands.
ROUND_THRESHOLDS = np.arange(1, 20) / 20
#: An interval that spans more than this share of what is possible supports no estimate.
TOO_WIDE = 0.75
#: Estimates that differ by less than this have only been rounded.
ROUNDING = 1e-9

TOO_NOISY = "the labels are too few to tell"
ONE_CLUSTER = "the group is nearly all in one cluster"
CONTRADICTED = "the data contradict the assumptions"
MOVED = "noise made it impossible, so it is the nearest possible value"


@dataclass(frozen=True)
class Measured:
    """Some metrics of one side, or their differences, each at its thresholds in turn.

    Attributes
    ----------
    quotient : from the sums as they are, which the limits need.
    estimate : from the nearest sums that are possible.
    bounds : (2, statistics) the least and the greatest possible value.
    """

    cells: Cells
    metrics: list[Metric]
    quotient: Quotient
    estimate: Floats
    bounds: Floats
    clusters: float

    @classmethod
    def of(cls, cells: Cells, side: int, metrics: list[Metric], thresholds: Floats) -> Self:
        matrix, without = (
            cells.confusion(side, thresholds),
            [m for m in metrics if not m.has_threshold],
        )
        raw = dict(zip(without, cells.of_rows(side, without), strict=True)) if without else {}
        possible, nearest = dict(raw), matrix.possible()
        for metric in metrics:
            if metric.has_threshold:
                raw[metric], possible[metric] = metric.formula(matrix), metric.formula(nearest)
        least = np.concatenate([metric.least(thresholds) for metric in metrics])
        return cls(
            cells,
            [metric for metric in metrics for _ in thresholds],
            Quotient.together([raw[metric] for metric in metrics]),
            np.concatenate([possible[metric].estimate for metric in metrics]).clip(least, 1),
            np.stack([least, np.ones_like(least)]),
            cells.clusters(side),
        )

    def __sub__(self, other: Self) -> Self:
        return type(self)(
            self.cells,
            self.metrics,
            self.quotient - other.quotient,
            self.estimate - other.estimate,
            self.bounds - other.bounds[::-1],
            min(self.clusters, other.clusters),
        )

    def intervals(self, *criticals: float) -> list[Interval]:
        """One for each critical value. That of an undefined estimate is all that is possible."""
        is_share = np.array([metric.is_share for metric in self.metrics])
        test = ScoreTest.of(self.cells, self.quotient, is_share, self.clusters)
        raw, found = self.quotient.estimate, []
        for critical in criticals:
            furthest = (raw + SIDES * test.furthest(critical)).clip(*self.bounds)
            least, most = np.where(np.isnan(furthest), self.bounds, furthest)
            # Around an impossible value, limits could close up on the edge of what is possible.
            low, high = raw.clip(least, most) + SIDES * test.margins(critical)
            low, high = np.fmax(low, least), np.fmin(high, most)
            limits = np.fmin(low, self.estimate), np.fmax(high, self.estimate)
            found.append(Interval(self.estimate, *limits))
        return found

    def columns(self, interval: Interval) -> dict[str, Any]:
        """The interval, with whether the data support its estimate and anything else to know."""
        is_undefined = np.isnan(interval.estimate)
        is_wide = interval.high - interval.low > TOO_WIDE * np.ptp(self.bounds, axis=0)
        is_moved = ~(np.abs(self.quotient.estimate - interval.estimate) < ROUNDING)
        notes = np.select(
            [is_undefined, is_wide & (self.clusters < 2), is_wide, is_moved],
            [[f"it needs {m.needs}" for m in self.metrics], ONE_CLUSTER, TOO_NOISY, MOVED],
            "",
        )
        names = [metric.name for metric in self.metrics]
        return {"metric": names, **interval._asdict(), "supported": ~is_wide, "note": notes}


def differences(difference: Measured, alone: float, at_once: float) -> dict[str, Any]:
    """With limits at the first critical value, and a test at the second."""
    found = np.array(difference.intervals(alone, at_once))
    interval, (_, low, high) = np.where(np.abs(found) < ROUNDING, 0, found)
    names = "difference", "difference_low", "difference_high"
    return dict(zip(names, interval, strict=True)) | {"significant": (low > 0) | (high < 0)}


def against_the_rest(
    cells: Cells, threshold: float, alone: float, at_once: float
) -> dict[str, Any]:
    group, rest = (Measured.of(cells, side, METRICS, np.array([threshold])) for side in (0, 1))
    return group.columns(*group.intervals(alone)) | differences(group - rest, alone, at_once)


def between_scores(cells: Cells, threshold: float, alone: float, at_once: float) -> dict[str, Any]:
    first, second = (Measured.of(cells, side, METRICS, np.array([threshold])) for side in (0, 1))
    named = {"metric": [metric.name for metric in METRICS]}
    estimates = {"first_estimate": first.estimate, "second_estimate": second.estimate}
    return named | estimates | differences(second - first, alone, at_once)


def curve_thresholds(group: Side, threshold: float) -> Floats:
    found = np.concatenate([quantiles(group.rising, BANDS)[1::2], ROUND_THRESHOLDS, [threshold]])
    return np.unique(found[(found > 0) & (found < 1)])


def curves(cells: Cells, thresholds: Floats, critical: float) -> dict[str, Any]:
    measured = Measured.of(cells, 0, CURVES, thresholds)
    (interval,) = measured.intervals(critical)
    estimate, low, high = np.reshape(interval, (3, len(CURVES), -1))
    # A higher threshold cannot flag more of a class, though noise can make it seem to.
    for rate in estimate[CURVES.index(RECALL)], estimate[CURVES.index(FALSE_POSITIVE_RATE)]:
        known = ~np.isnan(rate)
        rate[known] = isotonic_regression(rate[known], increasing=False).x
    interval = Interval(*map(np.ravel, (estimate, np.fmin(low, estimate), np.fmax(high, estimate))))
    columns = measured.columns(interval)
    del columns["note"]
    return {"threshold": np.tile(thresholds, len(CURVES))} | columns
