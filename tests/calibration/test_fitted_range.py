"""Scores beyond those that a corrector was fitted on."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.special import expit, logit, rel_entr

import wlmc
from wlmc.calibration.loading import CORRECTORS
from wlmc.cli.main import main

ROWS = 6000
FADING = [wlmc.Multicalibrator, partial(wlmc.Multicalibrator, monotone=True), wlmc.HistogramBinning]
RATES = {"flatter": lambda p: 0.09 + 0.2 * p, "steeper": lambda p: 7 * p**2}


def approved(rate="flatter"):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.02, 0.25, ROWS)
    return scores, wlmc.Clean(rng.random(ROWS) < RATES[rate](scores))


def check_fade(predict, scores):
    """At both ends: no jump, a rise all the way, and at last no change."""
    for beyond in (np.linspace(0, scores.min(), 2000), np.linspace(scores.max(), 1, 2000)):
        steps = np.diff(predict(beyond))
        assert steps.min() > 0 and steps.max() < 0.005
    assert predict(np.array([1e-6, 0.9, 1])).tolist() == [1e-6, 0.9, 1]


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize("corrector", FADING)
def test_the_change_fades_to_none_in_order_and_so_after_saving(corrector, rate, tmp_path):
    scores, labels = approved(rate)
    corrector().fit(scores, labels).save(tmp_path / "model.json")
    model = wlmc.load(tmp_path / "model.json")
    assert abs(model.predict(scores.max()) - scores.max()) > 0.05
    check_fade(model.predict, scores)
    assert model.predict(0.3) == pytest.approx(model.predict([0.3])[0])


def test_a_change_by_features_fades_too():
    rng, (scores, _) = np.random.default_rng(1), approved()
    x = rng.normal(size=ROWS)
    labels = wlmc.Clean(rng.random(ROWS) < expit(logit(scores) + x))
    model = wlmc.Multicalibrator().fit(scores, labels, features={"x": x})
    assert model.predict(0.2, features={"x": 1}) > 0.3
    for value in (-1.0, 1.0):
        check_fade(lambda p, v=value: model.predict(p, features={"x": np.full(len(p), v)}), scores)


def test_rows_of_no_weight_do_not_widen_the_range():
    scores, labels = approved()
    given = np.append(scores, 0.95), wlmc.Clean(np.append(labels.y, True))
    model = wlmc.Multicalibrator().fit(*given, sample_weight=np.append(np.ones(ROWS), 0))
    check_fade(model.predict, scores)


def test_a_class_that_never_scored_high_is_left_alone_there():
    def table(risk, split):
        return np.column_stack([(1 - risk) * split, risk, (1 - risk) * (1 - split)])

    rng, (risk, labels) = np.random.default_rng(1), approved()
    split = rng.random(ROWS)
    classes = np.where(labels.y, 1, 2 * (rng.random(ROWS) > split))
    model = wlmc.Multicalibrator().fit(table(risk, split), wlmc.Clean(classes))
    new = table(np.linspace(0.24, 0.9, 1000), 0.7)
    with pytest.warns(wlmc.AssumptionWarning, match="of 1,000 rows lie beyond"):
        after = model.predict(new)
    assert after[0, 1] < 0.18 and np.array_equal(after[-1], new[-1])
    assert np.abs(np.diff(after, axis=0)).max() < 0.005


@pytest.mark.parametrize("stretch", [0.5, 3, 10])
def test_ordinary_scores_past_the_fitted_extremes_are_still_corrected(stretch):
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 1.2, 100_000)
    scores, y = expit(stretch * logits), rng.random(len(logits)) < expit(logits)
    model = wlmc.Multicalibrator().fit(scores[:1000], wlmc.Clean(y[:1000]))
    beyond = (scores < scores[:1000].min()) | (scores > scores[:1000].max())
    eta, at_the_ends = expit(logits[beyond]), scores.clip(scores[:1000].min(), scores[:1000].max())
    faded, held = (
        np.mean(rel_entr(eta, after) + rel_entr(1 - eta, 1 - after))
        for after in (model.predict(scores[beyond]), model.predict(at_the_ends[beyond]))
    )
    assert faded < held + 0.01
    with warnings.catch_warnings(action="error"):
        model.predict(scores[:10_000])


@pytest.mark.parametrize("corrector", [wlmc.PlattScaling, wlmc.TemperatureScaling])
def test_a_published_method_goes_on_as_published(corrector):
    model = corrector().fit(*approved())
    with pytest.warns(wlmc.AssumptionWarning, match="any change is a guess"):
        after = model.predict(0.9)
    assert after == pytest.approx(expit(model.slope_ * logit(0.9) + model.intercept_))


@pytest.mark.parametrize("corrector", CORRECTORS.values())
def test_a_tables_rows_beyond_the_range_are_counted_once(corrector, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, table = corrector().fit(*approved()), pd.DataFrame({"p": [0.1, 0.2, 0.26, 0.6, 0.9]})
    model.save("model.json")
    table.to_csv("new.csv", index=False)
    for source in (table, "new.csv"):
        with pytest.warns(wlmc.AssumptionWarning, match=r"3 of 5 .* \(0.02 to 0.25\)") as caught:
            model.predict_table(source, score="p")
        assert len(caught) == 1
    result = CliRunner().invoke(main, "apply model.json new.csv --score p --output out.csv")
    assert "Rows beyond the fitted range of scores: 3." in result.output
