"""The area under the ROC curve: how often a positive outscores a negative. A tie counts half.

References
----------
DeLong, DeLong and Clarke-Pearson (1988), whose placement values are the gradient.
"""

import numpy as np

from wlmc.arrays import Floats
from wlmc.evaluation.metrics.base import Metric
from wlmc.evaluation.totals import Quotient, Scored, Total


def auc(rows: Scored) -> Quotient:
    tie = np.cumsum(np.diff(rows.scores, prepend=rows.scores[:1]) > 0)

    def below(amounts: Floats) -> Floats:
        at_score = np.bincount(tie, amounts)
        return np.asarray(at_score.cumsum() - at_score / 2)[tie]

    positives, negatives = rows.positives.sum(), rows.negatives.sum()
    in_order = rows.total(below(rows.negatives), positives - below(rows.positives))
    pairs = rows.total(negatives, positives)
    # Those count each pair from both of its ends. A weak label also makes its row partly positive
    # and partly negative, and that row's pair with itself would bias the estimate.
    with_itself = rows.positives @ rows.negatives
    return Total((in_order.value - with_itself) / 2, in_order.gradient) / Total(
        pairs.value / 2 - with_itself, pairs.gradient
    )


AUC = Metric(auc, "AUC", "both positives and negatives", has_threshold=False)
