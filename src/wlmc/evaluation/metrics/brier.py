"""The mean squared error of the scores (Brier, 1950)."""

from dataclasses import replace

from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Quotient, Scored


def brier(cells: Scored) -> Quotient:
    scores = cells.scores[:, None]
    pooled = cells.total(if_negative=scores**2, if_positive=(1 - scores) ** 2)
    return replace(pooled, value=cells.squared_error) / cells.total(1, 1)


BRIER = Metric(brier, "Brier score", has_threshold=False)
