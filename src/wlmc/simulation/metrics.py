"""Do the intervals of `evaluate` hold? Its metrics by their definitions, from known labels."""

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from wlmc.arrays import Bools, Floats
from wlmc.evaluation.metrics import METRICS, OF_A_CLASS


def true_metrics(
    scores: Floats, eta: Floats, threshold: float, flagged: Bools | None = None
) -> dict[str, float]:
    """Of a population whose rows have these chances of being positive. NaN where undefined."""
    flagged = scores >= threshold if flagged is None else flagged
    tie = rankdata(scores, "dense").astype(int)
    positives, negatives = np.bincount(tie, eta), np.bincount(tie, 1 - eta)
    hits, false_alarms, rows = eta @ flagged, (1 - eta) @ flagged, np.float64(len(eta))
    with np.errstate(invalid="ignore"):
        in_order = positives @ (negatives.cumsum() - negatives / 2)
        return {
            "precision": hits / flagged.sum(),
            "recall": hits / positives.sum(),
            "false_positive_rate": false_alarms / negatives.sum(),
            "accuracy": (hits + negatives.sum() - false_alarms) / rows,
            "f1": 2 * hits / (flagged.sum() + positives.sum()),
            "net_benefit": (hits - false_alarms * threshold / (1 - threshold)) / rows,
            "prevalence": positives.sum() / rows,
            "brier": (eta @ (1 - scores) ** 2 + (1 - eta) @ scores**2) / rows,
            "auc": in_order / (positives.sum() * negatives.sum()),
        }


def true_of_classes(scores: Floats, truth: Floats) -> Floats:
    """For several classes, whose true chances are ``truth``, in the order of one group's rows."""
    top = scores.argmax(axis=1)
    each = pd.DataFrame(
        true_metrics(scores[:, k], truth[:, k], np.nan, top == k) for k in range(truth.shape[1])
    )
    overall = [truth[np.arange(len(top)), top].mean(), each["brier"].sum()]
    macro = each[["precision", "recall", "f1", "auc"]].mean()
    of_each = each[[metric.name for metric in OF_A_CLASS]].to_numpy()
    return np.concatenate([overall, macro, of_each.ravel()])


def members_of(groups: pd.DataFrame) -> Bools:
    """(groups, rows) for true/false columns, with everyone first."""
    return np.vstack([np.ones(len(groups), dtype=bool), groups.to_numpy(bool).T])


def true_table(scores: Floats, eta: Floats, members: Bools, threshold: float) -> Floats:
    """The `true_metrics` of these groups, in the order of the rows of `Evaluation.table`."""
    if scores.ndim == 2:
        return np.concatenate([true_of_classes(scores[rows], eta[rows]) for rows in members])
    found = [true_metrics(scores[rows], eta[rows], threshold) for rows in members]
    return np.array([of_group[metric.name] for of_group in found for metric in METRICS])
