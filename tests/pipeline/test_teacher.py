"""Pconf's teacher, and the semi-synthetic population that its fit gives."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import wlmc
from wlmc.pipeline.artefacts import read_splits, write_by_seed
from wlmc.pipeline.models.teacher import chances, teachers_terms
from wlmc.pipeline.reporting import known_truth
from wlmc.pipeline.reporting.results import AXES
from wlmc.pipeline.stages import teach

ROWS = 40_000


@pytest.fixture
def taught(tmp_path):
    """The scores are right, and know a signal that the reference does not."""
    rng = np.random.default_rng(0)
    shared, own = rng.normal(size=(2, ROWS))
    scores, splits = (
        expit(shared + own - 0.5),
        np.resize(["train", "calibration", "validation", "test"], ROWS),
    )
    names = ("scores", "reference", "labels", "splits", "groups", "confidence")
    files = {name: tmp_path / f"{name}.parquet" for name in names}
    for name, column in (("scores", scores), ("reference", expit(shared)), ("splits", splits)):
        write_by_seed(files[name], {0: column})
    pd.DataFrame({"g": shared > 1}).to_parquet(files["groups"])

    def confidences(labels, sees_score=True):
        pd.DataFrame({"label": labels, "unit": range(ROWS)}).to_parquet(files["labels"])
        teach.run(**files, sees_score=sees_score, knots=6, folds=5)
        return pd.read_parquet(files["confidence"])["seed0"].to_numpy()

    return scores, rng.random(ROWS) < scores, splits, confidences


@pytest.mark.parametrize(("sees_score", "low", "high"), [(True, 0, 0.02), (False, 0.08, 1)])
def test_only_a_teacher_that_sees_the_score_lets_pconf_pass_right_scores(
    sees_score, low, high, taught
):
    scores, labels, splits, confidences = taught
    positives = labels & (splits == "test")
    pconf = wlmc.Pconf(confidences(labels, sees_score)[positives], prior=labels.mean())
    assert low < wlmc.audit(scores[positives], pconf).ece < high


def test_no_confidence_depends_on_its_own_label_or_on_a_test_or_train_label(taught):
    _, labels, splits, confidences = taught
    before = confidences(labels)
    assert np.array_equal(np.isnan(before), splits == "train")
    unseen = np.isin(splits, ["train", "test"])
    assert np.array_equal(confidences(labels ^ unseen), before, equal_nan=True)
    after = confidences(labels ^ (np.arange(ROWS) == 1))
    assert after[1] == before[1] and after[3] != before[3]


@pytest.mark.parametrize("values", [[0.3], [0.0, 1.0], [0.0, 0.0, 0.0, 0.2, 1.0]])
def test_a_teacher_takes_scores_that_tie(values):
    rng = np.random.default_rng(0)
    scores = rng.choice(values, 5000)
    eta = 0.2 + 0.5 * scores
    terms = teachers_terms(scores, np.full(5000, 0.5), pd.DataFrame(index=range(5000)), knots=6)
    found = chances(terms, np.arange(5000), rng.random(5000) < eta)
    np.testing.assert_allclose(found, eta, atol=0.04)


def test_weak_training_has_confidences_from_a_reference_that_did_not_see_the_row(plan):
    reference = "dataset.adult.reference=tree backbone.tree.model.max_depth=null"
    sweep = plan(f"experiment=smoke regime=pconf training=weak backbone=linear {reference}")
    (job,) = sweep.of("train_weakly")
    job.run()
    view = pd.read_pickle(job.input.views)[0]["train"]
    assert np.isin(view.rows, read_splits(job.input.splits)[0]["train"]).all()
    # A full tree would give each of its own positives a confidence of 1.
    assert 0.4 < view.labels.confidence.mean() < 0.8


def test_on_a_known_truth_intervals_hold_and_more_rows_leave_less_mc(plan):
    few = "dataset=adult backbone=naive_bayes method=wlmc sweep.seeds=[0] dataset.adult.rows=5000"
    sweep = plan(
        f"experiment=known_truth {few} known_truth.calibration_rows.by_dataset.adult=[300,30000]"
    )
    assert not sweep.of("correct") and sweep.make("provenance")
    (made,) = sweep.make("truth_tables")
    coverage = pd.read_csv(made.coverage).query("dataset == 'All'")
    assert coverage["audits"].tolist() == [20] * 3 and coverage["coverage"].min() >= 0.9
    assert coverage["above_zero"].min() >= 0.5  # The uncorrected half is grossly wrong.
    mc = (
        pd.read_csv(made.by_rows[0])
        .set_index(["method", "calibration_rows", "regime"])
        .sort_index()["true_mc"]
    )
    assert mc["Uncorrected"].nunique() == 1
    assert (mc["WLMC", 30000] < mc["WLMC", 300] / 2).all()
    assert Path(sweep.make("truth_figure")[0].picture).exists()


def test_an_interval_that_misses_or_is_missing_does_not_hold_the_truth():
    limits = {"weak_mc_lows": [0, 0.03, 0, np.nan], "weak_mc_highs": [0.04, 0.05, 0.01, np.nan]}
    runs = pd.DataFrame([{f"{axis}_title": "x" for axis in AXES} | limits | {"true_mc": 0.02}])
    _, numbers, _ = known_truth.coverage(runs)
    assert numbers[["audits", "coverage"]].to_numpy().tolist() == [[4, 0.25]] * 2
