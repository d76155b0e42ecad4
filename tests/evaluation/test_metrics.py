from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics
from support import drawn

import wlmc
from wlmc.evaluation.metrics import METRICS
from wlmc.evaluation.totals import Confusion, Scored
from wlmc.simulation.metrics import true_metrics


def by_scikit_learn(scores, y, weight, threshold):
    flagged, weighted = scores >= threshold, {"sample_weight": weight}
    tn, fp, _, tp = sklearn_metrics.confusion_matrix(y, flagged, **weighted).ravel()
    return {
        "precision": sklearn_metrics.precision_score(y, flagged, **weighted),
        "recall": sklearn_metrics.recall_score(y, flagged, **weighted),
        "false_positive_rate": fp / (fp + tn),
        "accuracy": sklearn_metrics.accuracy_score(y, flagged, **weighted),
        "f1": sklearn_metrics.f1_score(y, flagged, **weighted),
        "net_benefit": (tp - fp * threshold / (1 - threshold)) / weight.sum(),
        "prevalence": np.average(y, weights=weight),
        "brier": sklearn_metrics.brier_score_loss(y, scores, **weighted),
        "auc": sklearn_metrics.roc_auc_score(y, scores, **weighted),
    }


@pytest.mark.parametrize("digits", [1, 12])
@pytest.mark.parametrize("design", ["simple", "weights", "clusters"])
def test_with_clean_labels_they_are_scikit_learns(digits, design):
    scores, labels, groups = drawn("clean", 1500)
    # With one digit, scores tie with each other, with the threshold, and with 0 and 1.
    scores, y, inside = scores.round(digits), labels.y, groups["g4"].to_numpy()
    weight = np.ones(1500) if design == "simple" else np.arange(1500) % 4
    clusters = np.arange(1500) // 5 if design == "clusters" else None
    result = wlmc.evaluate(
        scores, labels, groups[["g4"]], threshold=0.3, sample_weight=weight, clusters=clusters
    )
    table = result.table.set_index(["group", "metric"])
    everyone, group, rest = (
        by_scikit_learn(scores[rows], y[rows], weight[rows], 0.3)
        for rows in (slice(None), inside, ~inside)
    )
    assert table["estimate"]["everyone"].to_dict() == pytest.approx(everyone, abs=1e-12)
    assert table["estimate"]["g4"].to_dict() == pytest.approx(group, abs=1e-12)
    differences = {name: group[name] - rest[name] for name in group}
    assert table["difference"]["g4"].to_dict() == pytest.approx(differences, abs=1e-12)
    assert table["difference"]["everyone"].isna().all()

    curves = result.curves.query("group == 'g4'").set_index(["threshold", "metric"])["estimate"]
    at_a_fifth = by_scikit_learn(scores[inside], y[inside], weight[inside], 0.2)
    assert curves[0.2].to_dict() == pytest.approx({n: at_a_fifth[n] for n in curves[0.2].index})


def test_so_are_the_simulations_true_values():
    scores, labels, _ = drawn("clean", 500)
    expected = by_scikit_learn(scores.round(1), labels.y, np.ones(500), 0.3)
    assert true_metrics(scores.round(1), labels.y * 1.0, 0.3) == pytest.approx(expected)


@pytest.mark.parametrize("metric", METRICS, ids=lambda metric: metric.name)
def test_a_gradient_is_that_of_its_value(metric):
    rng = np.random.default_rng(0)
    rows = Scored(np.sort(rng.random(2000).round(2)), *rng.random((2, 2000)) / 2000)

    def quotient(rows):
        matrix = Confusion.of(rows, np.array([0.3]), 1.0 * (rows.scores[None] >= 0.3))
        return metric.formula(matrix if metric.has_threshold else rows)

    step = 1e-8 * rng.random((2, 2000)) * [rows.scores**2, 1 - rows.scores]
    moved = replace(rows, positives=rows.positives + step[0], negatives=rows.negatives + step[1])
    before = quotient(rows)
    slope = (before.error.gradient[:, 0] * step).sum() / before.denominator.value
    # AUC's leaves out each row's pair with itself, which is one pair in 2,000.
    assert quotient(moved).estimate - before.estimate == pytest.approx(slope, rel=0.01)


def test_auc_from_noisy_labels_pairs_no_row_with_itself():
    """Averaged over every way to flip four labels, its numerator and denominator are exact."""
    scores, truth, rate = np.array([0.1, 0.4, 0.6, 0.9]), np.array([0, 1, 0, 1]), 0.2
    means = np.zeros(2)
    for flips in np.ndindex(2, 2, 2, 2):
        outcome = ((truth ^ flips) - rate) / (1 - 2 * rate)
        found = METRICS[-1].formula(Scored(scores, outcome, 1 - outcome))
        chance = np.prod(np.where(flips, rate, 1 - rate))
        means += chance * np.append(found.numerator.value, found.denominator.value)
    assert means == pytest.approx([3, 4])
