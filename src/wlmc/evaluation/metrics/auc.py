"""The area under the ROC curve: how often a positive outscores a negative. A tie counts half."""

from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Quotient, Scored


def auc(cells: Scored) -> Quotient:
    return cells.pairs_in_order()


AUC = Metric(auc, "AUC", "both positives and negatives", has_threshold=False)
