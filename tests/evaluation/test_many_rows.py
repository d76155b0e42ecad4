"""What is done to save time or memory changes no estimate, and no limit that a reader could see."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.metrics import roc_auc_score

import wlmc
from wlmc.evaluation import chunking, overall, pooling
from wlmc.evaluation.evaluator import Evaluator
from wlmc.evaluation.metrics import AUC
from wlmc.evaluation.tables import Criticals
from wlmc.inputs.groups import Grouped

ROWS = 30_000
SCORES = {
    "continuous": expit,
    "few values": lambda logits: expit(logits).round(1),
    "mostly zero": lambda logits: np.where(logits < 1, 0, expit(logits)),
}


def awkward_groups(scores, y, rng):
    """Small ones, and those that lie close together in score or hold nearly all of a class."""
    rank = scores.argsort().argsort()
    groups = {
        "third": rng.random(ROWS) < 1 / 3,
        "small": rng.random(ROWS) < 0.002,
        "nearly all": rng.random(ROWS) < 0.999,
        "neighbours": np.abs(rank - 0.9 * ROWS) < 20,
        "high": rank > 0.7 * ROWS,
        "most positives": (y == 1) & (rng.random(ROWS) < 0.99) | (rng.random(ROWS) < 0.1),
    }
    return pd.DataFrame(groups)


def aucs(scores, labels, groups, weight):
    rows = wlmc.Rows.checked(scores, labels, wlmc.Members(groups), sample_weight=weight)
    evaluator = Evaluator.of(rows, Grouped.of(rows.groups), 0.5, 0.95)
    return evaluator.table(evaluator.pooled(rows.scores), [AUC], Criticals(1.96, 3.0))


@pytest.mark.parametrize("scores", SCORES)
@pytest.mark.parametrize("labels", ["clean", "weighted", "noisy", "rare", "nearly perfect"])
def test_steps_give_the_aucs_and_limits_of_single_rows(monkeypatch, scores, labels):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.5, ROWS)
    truth = {"rare": logits - 5, "nearly perfect": 30 * (logits - 1.2)}.get(labels, logits)
    y = (rng.random(ROWS) < expit(truth)).astype(int)
    scores = SCORES[scores](logits)
    weight = rng.lognormal(size=ROWS) * (rng.random(ROWS) < 0.9) if labels == "weighted" else None
    seen = wlmc.Clean(y)
    if labels == "noisy":
        flipped = y ^ (rng.random(ROWS) < 0.1)
        seen = wlmc.Noisy(flipped, false_positive_rate=0.1, false_negative_rate=0.1, variation=1)
    groups = awkward_groups(scores, y, rng)

    in_steps = aucs(scores, seen, groups, weight)
    monkeypatch.setattr(pooling, "LEAST_ROWS_TO_POOL", ROWS + 1)
    by_row = aucs(scores, seen, groups, weight)

    assert not in_steps.equals(by_row)
    for value, limits in ("estimate", ""), ("difference", "difference_"):
        np.testing.assert_allclose(in_steps[value], by_row[value], atol=1e-10)
        limits = [f"{limits}low", f"{limits}high"]
        width = np.diff(by_row[limits])
        assert (np.abs(in_steps[limits] - by_row[limits]).to_numpy() <= 0.005 * width).all()
    if labels != "noisy":
        weight = np.ones(ROWS) if weight is None else weight
        own, rest = (
            roc_auc_score(y[rows], scores[rows], sample_weight=weight[rows])
            for rows in (groups["third"], ~groups["third"])
        )
        third = in_steps.set_index("group").loc["third"]
        assert [third["estimate"], third["difference"]] == pytest.approx([own, own - rest])


@pytest.mark.parametrize("classes", [2, 3])
def test_results_do_not_depend_on_how_many_groups_are_taken_at_once(monkeypatch, classes):
    rng = np.random.default_rng(0)
    scores = softmax(rng.normal(size=(600, classes)), axis=1)
    y = (rng.random((600, 1)) > scores.cumsum(axis=1)).sum(axis=1)
    gaps = pd.array(rng.choice([True, False, None], 600), dtype="boolean")
    groups = wlmc.Members({"a": rng.random(600) < 0.3, "b": rng.integers(3, size=600), "c": gaps})

    def evaluated():
        return wlmc.evaluate(scores, wlmc.Clean(y), groups, clusters=np.arange(600) // 3, draws=99)

    together = evaluated()
    monkeypatch.setattr(chunking, "GROUPS_AT_ONCE", 2)
    monkeypatch.setattr(overall, "ROW_VALUES_AT_ONCE", 1)
    apart = evaluated()
    for name in "table", "rates", "parity", "curves":
        pd.testing.assert_frame_equal(getattr(apart, name), getattr(together, name), atol=1e-9)
