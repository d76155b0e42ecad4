import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics
from support import drawn

import wlmc
from wlmc.evaluation.cells import PooledCells
from wlmc.evaluation.chunking import GroupChunk
from wlmc.evaluation.measuring import LinearisedMetrics
from wlmc.evaluation.metrics import METRICS
from wlmc.evaluation.pooling import Decisions, Pooled, WeightedLabels
from wlmc.evaluation.ranking import Ranking
from wlmc.inputs.design import Design
from wlmc.inputs.groups import Grouped
from wlmc.labels import Weights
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


def test_a_gradient_is_that_of_its_value():
    """With a column for each of 30 scores, and a small step in each row's weight."""
    rng = np.random.default_rng(0)
    scores, labels = rng.integers(30, size=2000) / 30, wlmc.Soft(rng.random(2000))
    everyone = Grouped.of_everyone(2000).membership

    def measured(weight):
        labeled = WeightedLabels.of(labels.drawn_by(Design(weight)))
        pooled = Pooled.alone(labeled, everyone, Decisions(scores, scores >= 0.3), 0.3)
        cells = PooledCells.of(pooled, everyone, GroupChunk(np.array([0]), with_rests=False))
        found = LinearisedMetrics.of(cells, 0, METRICS, cells.confusion(0, 0.3))
        return found, np.stack([cells.sums.mass - cells.sums.positives, cells.sums.positives])[:, 1]

    before, classes = measured(np.ones(2000))
    after, moved = measured(1 + 1e-5 * scores**2 * labels.weights().positive * 2000)
    gradient = before.quotient.error.gradient[:, 1] / before.ratio.denominator[1, :, None]
    # AUC's leaves out each row's pair with itself, which is one pair in 2,000.
    slope = np.einsum("ksc,kc->s", gradient, moved - classes)
    assert after.raw[1] - before.raw[1] == pytest.approx(slope, rel=0.01)


def test_auc_from_noisy_labels_pairs_no_row_with_itself():
    """Averaged over every way to flip four labels, its numerator and denominator are exact."""
    scores, truth, rate = np.array([0.1, 0.4, 0.6, 0.9]), np.array([0, 1, 0, 1]), 0.2
    means = np.zeros(2)
    for flips in np.ndindex(2, 2, 2, 2):
        outcome = ((truth ^ flips) - rate) / (1 - 2 * rate)
        weights, rows = Weights(outcome, np.ones(4)), np.arange(4)
        found, _ = Ranking.of(scores, weights, rows >= 0, rows, scores).pairs_among(rows)
        chance = np.prod(np.where(flips, rate, 1 - rate))
        means += chance * np.array([found.in_order, found.every])
    assert means == pytest.approx([3, 4])
