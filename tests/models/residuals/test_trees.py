import numpy as np
import pytest

from wlmc.models.likelihood import Likelihood, both_outcomes
from wlmc.models.residuals import trees
from wlmc.models.residuals.likelihood import RowLikelihood
from wlmc.models.residuals.trees import Trees

ROWS = 3_000
FOLD = np.arange(ROWS) % 3
TABLE = np.random.default_rng(0).normal(size=(ROWS, 2))
Y = np.random.default_rng(1).random(ROWS) < np.where(TABLE[:, 0] > 0, 0.8, 0.3)


def clean(y, logits):
    labels = Likelihood(both_outcomes(1.0 * y), both_outcomes(1.0), both_outcomes(0.0))
    return RowLikelihood.of(labels, logits)


def grown(y):
    return Trees.cross_fitted(TABLE, [], clean(y, np.zeros(ROWS)), FOLD)


def test_each_row_is_predicted_by_the_saved_model_that_left_out_its_fold():
    fitted, out_of_fold = grown(Y)
    for number, model in enumerate(fitted.models):
        rows = number == FOLD
        assert Trees([model]).predict(TABLE[rows]) == pytest.approx(out_of_fold[rows])
    assert out_of_fold[TABLE[:, 0] > 0].mean() == pytest.approx(np.log(4), abs=0.25)


def test_a_folds_labels_do_not_shape_its_model(monkeypatch):
    monkeypatch.setattr(trees, "MOST_BOOSTING_ROUNDS", 3)
    _, before = grown(Y)
    _, after = grown(Y ^ ((FOLD == 0) & (np.arange(ROWS) < 600)))
    assert np.array_equal(before[FOLD == 0], after[FOLD == 0])
    assert not np.array_equal(before[FOLD == 1], after[FOLD == 1])


def test_threads_grow_the_same_trees_and_print_nothing(monkeypatch, capfd):
    monkeypatch.setattr(trees, "ROWS_FOR_LONG_STEPS", ROWS)
    monkeypatch.setattr("wlmc.models.regression.threads.LEAST_THREADED_ROWS", 0)
    monkeypatch.setitem(trees.TREE_SETTINGS, "min_data_in_leaf", 500)  # Of which LightGBM warns.
    found = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        found.append(grown(Y)[0].models)
    assert found[0] == found[1]
    assert capfd.readouterr() == ("", "")


def test_single_precision_keeps_the_slope_of_scores_that_are_surely_wrong():
    logits = np.array([-25.0, -3, 3, 25])
    fit = clean(logits < 0, logits).in_single_precision().unchanged()
    assert fit.score == pytest.approx(-np.sign(logits) / (1 + np.exp(-np.abs(logits))), rel=1e-5)
    assert fit.log_likelihood == pytest.approx(-np.log1p(np.exp(np.abs(logits))), rel=1e-5)
