"""The mean squared error of the scores (Brier, 1950)."""

from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Quotient, Scored


def brier(rows: Scored) -> Quotient:
    return rows.total((1 - rows.scores) ** 2, rows.scores**2) / rows.total(1, 1)


BRIER = Metric(brier, "Brier score", has_threshold=False)
