"""A quick version of benchmarks/error_bars.py, and checks of the Gaussian draws behind it."""

import numpy as np
import pandas as pd
import pytest
from support import world

import wlmc
from benchmarks.error_bars import simulate
from wlmc.auditing.noise import draw_errors
from wlmc.pipeline.studies.common import weak_estimates
from wlmc.simulation.drawing import REGIMES


def test_error_bars_hold_on_average_over_the_regimes():
    table = pd.DataFrame([simulate(regime, 2000, repeats=24) for regime in REGIMES])
    assert table["accused"].mean() <= 6.5
    assert table[["mc_covered", "cells_covered", "eces_covered"]].mean().min() >= 85
    assert table["bound_failed"].mean() <= 5


@pytest.mark.parametrize(
    ("regime", "options"),
    [
        ("pu", {}),
        ("pu_one_sample", {"told": "prior"}),
        ("uu", {}),
        ("sconf", {}),
        ("sd", {}),
        ("pcomp", {}),
    ],
)
def test_the_drawn_errors_have_the_spread_of_repeated_samples(regime, options):
    own, rng = world(), np.random.default_rng(0)
    views = [REGIMES[regime](own.population(4000, rng), **options) for _ in range(400)]
    estimates = [weak_estimates(own, own.scores, view) for view in views]
    repeated = np.array([estimate.moment for estimate in estimates])
    errors = draw_errors(estimates[0], views[0].labels.sampling(), 2000, rng)
    # A group's total is the harder test, since it depends on the covariances between its cells.
    np.testing.assert_allclose(
        errors.sum(axis=2).std(axis=0)[:6], repeated.sum(axis=2).std(axis=0)[:6], rtol=0.15
    )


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
