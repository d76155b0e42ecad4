"""A quick version of benchmarks/error_bars.py, and checks of the Gaussian draws behind it."""

import numpy as np
import pandas as pd
import pytest
from support import drawn, world

import wlmc
from benchmarks.error_bars import COVERAGES, SETTINGS, shares, simulate, trials
from wlmc.auditing.auditor import Auditor
from wlmc.labels.design import Design
from wlmc.pipeline.studies.common import weak_estimates
from wlmc.simulation import designs
from wlmc.simulation.drawing import REGIMES
from wlmc.stats import Contrast, tally


@pytest.mark.parametrize("regime", REGIMES)
def test_error_bars_hold_in_each_regime(regime):
    """So few repeats cannot tell 95% from 93%, but they do catch a regime that is broken."""
    found = simulate(regime, 2000, repeats=60, draws=300)
    assert found["accused"] <= 12
    assert min(found[name] for name in COVERAGES) >= 85
    assert found["bound_failed"] == 0


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("regime", ["clean", "pu", "pconf", "pcomp"])
def test_error_bars_hold_in_each_design(regime, setting):
    found = shares(pd.DataFrame(trials(regime, SETTINGS[setting], 16, ["faulty"], 300)))
    assert found["accused"] <= 20
    assert min(found[name] for name in COVERAGES) >= 80


def test_a_few_heavy_rows_in_a_sparse_bin_raise_no_false_trend():
    found = shares(pd.DataFrame(trials("du", SETTINGS["base rate 0.5%"], 60, [""], 300)))
    assert found["accused"] <= 10


@pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
@pytest.mark.parametrize("sample", [designs.weighted, designs.repeated, designs.few_clusters])
def test_those_designs_do_fool_an_audit_that_ignores_them(sample):
    own, rng, accused = world("none"), np.random.default_rng(0), []
    for _ in range(10):
        view = sample(own, REGIMES["clean"], 8000, rng)
        rows = own.eta[view.rows], view.labels.drawn_by(Design()), own.groups.iloc[view.rows]
        accused.append(wlmc.audit(*rows, draws=200).miscalibrated)
    assert np.mean(accused) >= 0.4


def sums_of(scores, labels, groups):
    evidence = Auditor(scores, groups).evidence(labels)
    return evidence.sums(evidence.labels)


@pytest.mark.parametrize("sample", [designs.simple, designs.weighted, designs.repeated])
@pytest.mark.parametrize(
    ("regime", "options"),
    [("pu", {}), ("pu_one_sample", {"told": "prior"}), ("sconf", {}), ("pcomp", {})],
)
def test_variances_and_draws_have_the_spread_of_repeated_samples(regime, options, sample):
    own, rng = world(), np.random.default_rng(0)
    views = [sample(own, lambda p: REGIMES[regime](p, **options), 4000, rng) for _ in range(300)]
    repeated = np.array([weak_estimates(own, own.scores, view).moment for view in views])
    variances, drawn_variances = [], []
    for view in views[:8]:
        sums = sums_of(own.scores[view.rows], view.labels, own.groups.iloc[view.rows])
        variances.append(sums.variance(Contrast(sums.columns.whole))[:, 0])
        drawn_variances.append(sums.draw_errors(1000, rng).sum(axis=1).var(axis=1))
    # A group's total is the harder test, since it depends on the covariances between its cells.
    spread = np.sqrt(np.mean(variances, axis=0))
    np.testing.assert_allclose(spread[:6], repeated.sum(axis=2).std(axis=0)[:6], rtol=0.17)
    np.testing.assert_allclose(np.sqrt(np.mean(drawn_variances, axis=0)), spread, rtol=0.04)


def test_multipliers_give_the_covariance_that_the_dense_draws_do():
    scores, labels, groups = drawn("pcomp", 3000)
    labels = labels.drawn_by(Design.of(strata=labels.pair % 7))
    sums, rng = sums_of(scores, labels, groups), np.random.default_rng(0)
    few = np.concatenate([sums.draw_errors(50, rng) for _ in range(60)], axis=2)
    expected = sums.variance(Contrast(sums.columns.whole))[:, 0]
    assert sums.residual.size > 50
    np.testing.assert_allclose(few.sum(axis=1).var(axis=1), expected, rtol=0.1)


@pytest.mark.parametrize("regime", ["noisy", "uu", "sd"])
def test_the_sums_of_batches_add_up_to_those_of_all_rows(regime, monkeypatch):
    rows = drawn(regime, 3000)
    weight = np.random.default_rng(0).uniform(1, 3, len(rows[0]))
    whole = wlmc.audit(*rows, sample_weight=weight)
    monkeypatch.setattr(tally, "BATCH", 701)
    batched = wlmc.audit(*rows, sample_weight=weight)
    pd.testing.assert_frame_equal(batched.groups, whole.groups, rtol=1e-4)
    np.testing.assert_allclose(batched.cells["moment"], whole.cells["moment"], atol=1e-14)


def test_pooled_rates_accuse_a_perfect_predictor_and_the_right_rates_do_not():
    assert simulate("noisy by group, pooled rates", 20_000, 10)["accused"] == 100
    assert simulate("noisy by group, own rates", 20_000, 10)["accused"] <= 20


def test_the_bound_is_hoeffdings():
    result = wlmc.audit([0.5] * 1000, wlmc.Clean([0, 1] * 500))
    assert result.finite_sample_bound == pytest.approx(np.sqrt(4 / 1000 / 2 * np.log(20 / 0.05)))


def test_pconf_has_no_bound_without_a_least_confidence():
    assert wlmc.audit([0.5] * 9, wlmc.Pconf([0.5] * 9, prior=0.5)).finite_sample_bound is None


def test_seeing_no_positive_does_not_give_an_interval_of_no_width():
    assert wlmc.audit([0.0] * 100, wlmc.Clean([0] * 100)).mc_interval == pytest.approx((0, 0.03))
