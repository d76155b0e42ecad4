"""The test finds faults, and names no group that is right. benchmarks/power.py has the figures."""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import ttest_1samp

import wlmc
from wlmc import example
from wlmc.simulation import faults

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
FLOORS = dict(zip(list(faults.FAULTS)[1:], [0.6, 0.45, 0.4, 0.4, 0.25], strict=True))


def share_accused(regime, fault, repeats):
    rng = np.random.default_rng(0)
    rows = faults.partitions(3000, rng)
    samples = (faults.sample(rows, regime, fault, rng) for _ in range(repeats))
    audits = (wlmc.audit(rows.scores, one.labels, rows.groups, draws=300) for one in samples)
    return np.mean([result.miscalibrated for result in audits])


@pytest.mark.parametrize("fault", FLOORS)
@pytest.mark.parametrize("regime", ["clean", "noisy", "pu"])
def test_each_kind_of_fault_is_found(regime, fault):
    assert share_accused(regime, fault, 25) >= FLOORS[fault]


def test_the_risk_is_spent_and_not_overspent():
    assert 0.015 <= share_accused("clean", "none", 300) <= 0.085


def test_a_right_group_is_seldom_named_beside_a_wrong_one():
    rng, site, named = np.random.default_rng(0), np.arange(3000) % 8, []
    for _ in range(100):
        scores = rng.uniform(0.1, 0.6, 3000)
        labels = wlmc.Clean(rng.random(3000) < scores + 0.3 * (site < 2))
        named.append(wlmc.audit(scores, labels, {"site": site}, draws=300).groups["significant"])
    named = np.array(named)
    assert named[:, 1:3].all() and named[:, 3:].any(axis=1).mean() <= 0.09


@pytest.mark.parametrize("clusters", [7, 30])
def test_with_few_clusters_a_common_fault_is_found_about_as_a_t_test_finds_it(clusters):
    rng, day, found = np.random.default_rng(0), np.repeat(np.arange(clusters), 48), []
    for _ in range(40):
        scores = rng.uniform(0.2, 0.5, len(day))
        y = (
            rng.random(len(day))
            < scores + 0.33 / clusters**0.5 + rng.normal(0, 0.08, clusters)[day]
        )
        groups = {"time": np.arange(len(day)) % 4}
        result = wlmc.audit(scores, wlmc.Clean(y), groups, clusters=day, draws=300)
        found.append(
            [result.miscalibrated, ttest_1samp(np.bincount(day, y - scores), 0).pvalue < 0.05]
        )
    ours, theirs = np.mean(found, axis=0)
    assert ours >= theirs - 0.15 > 0.4


def test_three_hundred_gold_labels_find_the_undiagnosed():
    patients, found = example.tables()[0].sample(5000, random_state=0, ignore_index=True), []
    truth = example.laboratory(patients["id"], np.ones(5000))
    for seed in range(15):
        checked = np.random.default_rng(seed).permutation(5000) < 300
        labels = wlmc.Gold(np.where(checked, truth, np.nan), patients["diagnosed"])
        groups = patients[["sex", "race", "age"]]
        found.append(wlmc.audit(patients["score"], labels, groups, draws=300).miscalibrated)
    assert np.mean(found) >= 0.45


def test_chosen_rows_find_overconfidence():
    rng, found = np.random.default_rng(0), []
    for seed in range(10):
        logits = np.abs(rng.normal(6.5, 3.5, 10_000))
        scores, y = expit(logits), rng.random(10_000) < expit(0.62 * logits - 0.35)
        cheap, groups = y ^ (rng.random(10_000) < 0.05), {"g": rng.integers(10, size=10_000)}
        plan = wlmc.choose_rows(scores, cheap, groups, budget=300, random_state=seed)
        labels = wlmc.Gold(np.where(plan["chosen"], y, np.nan), cheap, plan["chance"])
        found.append(wlmc.audit(scores, labels, groups, draws=300).miscalibrated)
    assert np.mean(found) >= 0.8


def test_a_known_prior_shows_a_shifted_mean_from_a_few_positives():
    rng = np.random.default_rng(0)
    scores = np.append(np.full(10, 0.0015), rng.uniform(0.0005, 0.0019, 10_000))
    labels = wlmc.PU(np.arange(10_010) < 10, design="two-sample", prior=0.001)
    assert wlmc.audit(scores, labels).groups["gap_high"][0] < 0


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", ["all positive", "one negative", "all negative", "soft"])
def test_a_fault_is_found_when_millions_of_rows_are_all_off_by_as_much(case):
    rows = np.arange(3_000_000)
    scores = np.full(len(rows), 0.3)
    labels = {
        "all positive": lambda: wlmc.Clean(rows >= 0),
        "one negative": lambda: wlmc.Clean(rows > 0),
        "all negative": lambda: wlmc.Clean(rows < 0),
        "soft": lambda: wlmc.Soft(scores + 0.4),
    }[case]()
    result = wlmc.audit(scores, labels)
    assert result.miscalibrated and result.p_value < 0.001
