"""Quick versions of benchmarks/error_bars.py. So few repeats cannot tell 95% from 93%, but they do
catch a regime that is broken."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import world

import wlmc
from wlmc.labels.design import Design
from wlmc.simulation import coverage, designs
from wlmc.simulation.coverage import COVERAGES, SETTINGS, Setting, shares, trials
from wlmc.simulation.drawing import REGIMES


def simulated(regime, setting, repeats, others=("faulty", "")):
    return shares(pd.DataFrame(trials(regime, setting, repeats, list(others), draws=300)))


@pytest.mark.parametrize("regime", REGIMES)
def test_error_bars_hold_in_each_regime(regime):
    found = simulated(regime, Setting(rows=2000), 40)
    if found["accused"] > 15:
        # So few repeats can pass that by luck. Ten times as many must then come near 5%.
        found = simulated(regime, Setting(rows=2000), 400, ["faulty", *[""] * 9])
        assert found["accused"] <= 7.5
    assert found["bound_failed"] == 0 and min(found[name] for name in COVERAGES) >= 80


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("regime", ["clean", "pu", "pconf", "pcomp"])
def test_error_bars_hold_in_each_design(regime, setting):
    found = simulated(regime, SETTINGS[setting], 12, ["faulty"])
    assert found["accused"] <= 25 and min(found[name] for name in COVERAGES) >= 75


@pytest.mark.parametrize(
    "spoil", [lambda limit, estimate: np.nan * limit, lambda _, estimate: estimate]
)
def test_missing_or_collapsed_intervals_do_not_count_as_covering(spoil, monkeypatch):
    def spoiled(*arguments, **options):
        result = wlmc.audit(*arguments, **options)
        groups, cells = result.groups.copy(), result.cells.copy()
        for name in groups.filter(regex="_(low|high)"):
            groups[name] = spoil(groups[name], groups[name.split("_low")[0].split("_high")[0]])
        cells["low"] = cells["high"] = spoil(cells["low"], cells["moment"])
        mc = spoil(result.mc, result.mc)
        return replace(result, groups=groups, cells=cells, mc_interval=(mc, mc))

    monkeypatch.setattr(coverage, "audit", spoiled)
    found = simulated("clean", Setting(rows=2000), 6)
    assert max(found[name] for name in COVERAGES) < 40


@pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
@pytest.mark.parametrize("sample", [designs.weighted, designs.repeated, designs.few_clusters])
def test_those_designs_do_fool_an_audit_that_ignores_them(sample):
    perfect, rng, accused = world("none"), np.random.default_rng(0), []
    for _ in range(10):
        view = sample(perfect, REGIMES["clean"], 8000, rng)
        rows = (
            perfect.eta[view.rows],
            view.labels.drawn_by(Design()),
            perfect.groups.iloc[view.rows],
        )
        accused.append(wlmc.audit(*rows, draws=200).miscalibrated)
    assert np.mean(accused) >= 0.4


def test_pooled_rates_accuse_a_perfect_predictor_and_the_right_rates_do_not():
    pooled, right = (
        simulated(f"noisy by group, {told} rates", Setting(rows=20_000), 10)["accused"]
        for told in ("pooled", "own")
    )
    assert pooled == 100 and right <= 20


def test_the_bound_is_hoeffdings():
    result = wlmc.audit([0.5] * 1000, wlmc.Clean([0, 1] * 500))
    assert result.finite_sample_bound == pytest.approx(np.sqrt(4 / 1000 / 2 * np.log(20 / 0.05)))


def test_pconf_has_no_bound_without_a_least_confidence():
    assert wlmc.audit([0.5] * 9, wlmc.Pconf([0.5] * 9, prior=0.5)).finite_sample_bound is None


def test_seeing_no_positive_does_not_give_an_interval_of_no_width():
    """The exact limit for no positive in 100 is 0.036."""
    low, high = wlmc.audit([0.0] * 100, wlmc.Clean([0] * 100)).mc_interval
    assert low == 0 and 0.03 < high < 0.045


def test_a_mean_score_from_a_few_positives_does_not_cut_a_gaps_interval():
    found = simulated("pconf", SETTINGS["base rate 0.1%"], 30, ["faulty"])
    assert found["groups_covered"] >= 93
