"""Metrics with their intervals: those of one side of some cells, and differences of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.evaluation.cells import Cells
from wlmc.evaluation.limits import SIDES, Errors, Reach, ScoreTest
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.metrics.summaries import Summary
from wlmc.evaluation.totals import Confusion, Quotient
from wlmc.stats.limits import Interval

#: An interval that spans more than this share of what is possible supports no estimate.
TOO_WIDE = 0.75
#: Estimates that differ by less than this have only been rounded.
ROUNDING = 1e-9

TOO_NOISY = "the labels are too few to tell"
ONE_CLUSTER = "the group is nearly all in one cluster"
MOVED = "noise made it impossible, so it is the nearest possible value"


@dataclass(frozen=True)
class Estimates(ABC):
    """Of some statistics.

    Attributes
    ----------
    raw, estimate : from the sums as they are, and from the nearest that are possible.
    bounds : (2, statistics) the least and the greatest possible value.
    clusters : how many they rest on.
    """

    metrics: Sequence[Metric | Summary]
    raw: Floats
    estimate: Floats
    bounds: Floats
    clusters: float

    @abstractmethod
    def limits(self, critical: float) -> Floats:
        """(2, statistics). Those of an undefined estimate are its bounds."""

    def interval(self, critical: float) -> Interval:
        low, high = self.limits(critical)
        return Interval(self.estimate, np.fmin(low, self.estimate), np.fmax(high, self.estimate))

    def columns(self, interval: Interval) -> dict[str, Any]:
        """The interval, with whether the data support its estimate and anything else to know."""
        is_undefined = np.isnan(interval.estimate)
        is_wide = interval.high - interval.low > TOO_WIDE * np.ptp(self.bounds, axis=0)
        is_moved = ~(np.abs(self.raw - interval.estimate) < ROUNDING)
        notes = np.select(
            [is_undefined, is_wide & (self.clusters < 2), is_wide, is_moved],
            [[f"it needs {m.needs}" for m in self.metrics], ONE_CLUSTER, TOO_NOISY, MOVED],
            "",
        )
        names = [metric.name for metric in self.metrics]
        return {"metric": names, **interval._asdict(), "supported": ~is_wide, "note": notes}


@dataclass(frozen=True)
class Measured(Estimates):
    """Quotients of the cells' sums, each at its thresholds in turn."""

    metrics: Sequence[Metric]
    cells: Cells
    quotient: Quotient

    @classmethod
    def of(cls, cells: Cells, side: int, metrics: list[Metric], matrix: Confusion) -> Self:
        without = [metric for metric in metrics if not metric.has_threshold]
        raw = dict(zip(without, cells.of_rows(side, without), strict=True)) if without else {}
        possible, nearest = dict(raw), matrix.possible()
        for metric in metrics:
            if metric.has_threshold:
                raw[metric], possible[metric] = metric.formula(matrix), metric.formula(nearest)
        least = np.concatenate([metric.least(matrix.threshold) for metric in metrics])
        quotient = Quotient.together([raw[metric] for metric in metrics])
        return cls(
            [metric for metric in metrics for _ in matrix.threshold],
            quotient.estimate,
            np.concatenate([possible[metric].estimate for metric in metrics]).clip(least, 1),
            np.stack([least, np.ones_like(least)]),
            cells.clusters(side),
            cells,
            quotient,
        )

    def __sub__(self, other: Self) -> Self:
        return type(self)(
            self.metrics,
            self.raw - other.raw,
            self.estimate - other.estimate,
            self.bounds - other.bounds[::-1],
            min(self.clusters, other.clusters),
            self.cells,
            self.quotient - other.quotient,
        )

    @cached_property
    def errors(self) -> Errors:
        return Errors.of(self.cells, self.quotient.error)

    @cached_property
    def test(self) -> ScoreTest:
        is_share = np.array([metric.is_share for metric in self.metrics])
        return ScoreTest.of(self.cells, self.quotient, self.errors, is_share, self.clusters)

    @cached_property
    def reach(self) -> Reach:
        return Reach.of(self.cells, self.quotient)

    def limits(self, critical: float) -> Floats:
        furthest = self.raw + SIDES * self.reach.furthest(critical, self.test.freedom)
        least, most = np.where(np.isnan(furthest), self.bounds, furthest.clip(*self.bounds))
        # Around an impossible value, limits could close up on the edge of what is possible.
        low, high = self.raw.clip(least, most) + SIDES * self.test.margins(critical)
        return np.stack([np.fmax(low, least), np.fmin(high, most)])
