import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import drawn

import wlmc
from wlmc.calibration.loading import CORRECTORS
from wlmc.simulation.drawing import REGIMES

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def test_a_contradiction_is_the_headline_and_no_finding_follows():
    scores, labels, groups = drawn("noisy", 10_000, "none")
    result = wlmc.audit(scores, labels.assuming("false_positive_rate", 0.4), groups)
    assert result.status == result.to_dict()["status"] == "assumptions contradicted"
    assert repr(result).startswith("The data contradict the assumptions")
    assert "percentage points" not in repr(result) and "Brier" not in repr(result)
    assert result.within(1) is None


def test_more_flags_than_the_prior_allows_is_a_contradiction():
    labels = wlmc.PU([1, 0] * 500, design="one-sample", prior=0.3)
    assert "50.0% of the population are flagged" in wlmc.audit([0.3] * 1000, labels).verdict


@pytest.mark.parametrize("kind", CORRECTORS)
def test_fit_warns_as_the_audit_does(kind):
    scores, labels, groups = drawn("pu", 10_000, "none")
    with pytest.warns(wlmc.AssumptionWarning, match="fewer than zero negatives"):
        CORRECTORS[kind]().fit(scores, labels.assuming("prior", 0.8), groups)
    assert CORRECTORS[kind]().fit(scores, labels, groups).warnings_ == ()


def test_no_fault_found_says_what_could_have_been_missed():
    result = wlmc.audit(*drawn("clean", 5000, "none"))
    everyone, worst = map(float, re.findall(r"up to ([\d.]+) percentage", result.verdict))
    assert everyone == pytest.approx(100 * result.groups["ece_high"][0], abs=0.05)
    assert worst == pytest.approx(100 * result.groups["ece_high"].max(), abs=0.05)
    assert "those of g7" in result.verdict


def test_an_impossible_estimate_is_not_shown():
    labels = wlmc.Noisy([0, 1] * 10, false_positive_rate=0.2, false_negative_rate=0.2)
    result = wlmc.audit([0.05, 0.95] * 10, labels)
    assert result.brier < 0 and result.accuracy > 1 and not result.contradictions
    assert "Brier score: too noisy to estimate" in repr(result)
    assert result.to_dict()["brier"] is result.to_dict()["accuracy"] is None


@pytest.mark.parametrize("seed", range(5))
def test_reversed_scores_are_caught_on_thirty_rows(seed):
    rng = np.random.default_rng(seed)
    eta = rng.beta(0.5, 0.5, 30)
    result = wlmc.audit(1 - eta, wlmc.Clean(rng.random(30) < eta))
    assert result.miscalibrated and result.groups["ece_low"][0] > 0.05
    assert "try 1 - score" in repr(result)


@pytest.mark.parametrize("regime", ["clean", "pu", "uu", "pconf"])
def test_only_reversed_scores_get_the_hint(regime):
    scores, labels, _ = drawn(regime, 3000)
    assert wlmc.audit(1 - scores, labels).looks_reversed
    assert not wlmc.audit(scores**4, labels).looks_reversed


@given(st.sampled_from(list(REGIMES)), st.integers(0, 1000), st.sampled_from([40, 150, 1000]))
def test_no_interval_claims_a_fault_that_the_verdict_denies(regime, seed, size):
    result = wlmc.audit(*drawn(regime, size, seed=seed), draws=200)
    cleared, cells = result.groups[~result.groups["significant"]], result.cells
    assert (cleared[["ece_low", "error_low"]] == 0).all(axis=None)
    assert (cleared["gap_low"] <= 0).all() and (cleared["gap_high"] >= 0).all()
    assert not ((cleared["slope_low"] > 1) | (cleared["slope_high"] < 1)).any()
    assert cells["significant"].equals((cells["low"] > 0) | (cells["high"] < 0))
    assert result.miscalibrated or result.mc_interval[0] == 0


def test_a_matrix_is_stated_as_an_assumption_and_can_be_varied():
    scores, labels, _ = drawn("contaminated", 5000, "none")
    assert "matrix[0][positive] = 0.6" in repr(wlmc.audit(scores, labels))
    varied = labels.assuming("matrix[0][positive]", 0.2)
    np.testing.assert_allclose(list(varied.matrix.values()), [[0.2, 0.1], [0.5, 0.3], [0.3, 0.6]])
    assert labels.matrix[0] == (0.6, 0.1)
    assert wlmc.sensitivity(scores, labels, draws=200).tipping_error < 0.2


def test_a_rate_below_zero_gives_no_size_of_a_fault():
    """12% are recorded as 1, and the false positives alone were counted at about 30%."""
    said, rate = np.arange(20_000) % 100 < 12, wlmc.Estimated.from_counts(30, 100)
    labels = wlmc.Noisy(said, false_positive_rate=rate, false_negative_rate=0.2)
    result = wlmc.audit(np.full(20_000, 0.12), labels)
    assert result.miscalibrated and result.ece > 0.4 and result.brier_interval[1] > 0.1
    assert "off by at least" in repr(result) and f"{result.ece:.2f}" not in repr(result)
    assert "share of positives is outside 0 to 1" in result.warnings[0]
