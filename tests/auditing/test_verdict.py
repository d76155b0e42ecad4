import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import drawn

import wlmc
from wlmc.calibration.loading import CORRECTORS
from wlmc.simulation.drawing import REGIMES
from wlmc.views.text import between

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def test_a_contradiction_is_the_headline_and_no_finding_follows():
    scores, labels, groups = drawn("noisy", 10_000, "none")
    result = wlmc.audit(scores, labels.assuming("false_positive_rate", 0.4), groups)
    assert result.status == result.to_dict()["status"] == "assumptions contradicted"
    assert result.contradictions[0] in result.summary[0]
    assert "percentage points" not in repr(result) and "Brier" not in repr(result)
    assert result.within(1) is None


def test_more_flags_than_the_prior_allows_is_a_contradiction():
    labels = wlmc.PU([1, 0] * 500, design="one-sample", prior=0.3)
    assert "50.0% of the population are flagged" in wlmc.audit([0.3] * 1000, labels).verdict


@pytest.mark.parametrize("kind", CORRECTORS)
def test_fit_warns_as_the_audit_does(kind):
    scores, labels, groups = drawn("pu", 10_000, "none")
    with pytest.warns(wlmc.AssumptionWarning, match="fewer than zero negatives"):
        CORRECTORS[kind]().fit(
            scores, labels.assuming("prior", 0.8), groups, despite_contradictions=True
        )
    assert CORRECTORS[kind]().fit(scores, labels, groups).warnings_ == ()


def test_no_fault_found_says_what_could_have_been_missed():
    result = wlmc.audit(*drawn("clean", 5000, "none"))
    everyone, worst = map(float, re.findall(r"up to ([\d.]+) percentage", result.verdict))
    assert everyone == pytest.approx(100 * result.groups["ece_high"][0], abs=0.05)
    assert worst == pytest.approx(100 * result.groups["ece_high"].max(), abs=0.05)
    assert result.least_certain["group"] == "g7" and "g7" in result.verdict


def test_an_impossible_estimate_is_not_shown():
    labels = wlmc.Noisy([0, 1] * 10, false_positive_rate=0.2, false_negative_rate=0.2)
    result = wlmc.audit([0.05, 0.95] * 10, labels)
    assert result.brier < 0 and result.accuracy > 1 and not result.contradictions
    assert "too noisy to estimate" in result._repr_html_()
    assert result.to_dict()["brier"] is result.to_dict()["accuracy"] is None


@pytest.mark.parametrize("seed", range(5))
def test_reversed_scores_are_caught_on_thirty_rows(seed):
    rng = np.random.default_rng(seed)
    eta = rng.beta(0.5, 0.5, 30)
    result = wlmc.audit(1 - eta, wlmc.Clean(rng.random(30) < eta))
    assert result.miscalibrated and result.groups["error_low"][0] > 0.05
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
    assert set(result.ranges.query("significant")["group"]) <= set(result.faults["group"])
    assert result.miscalibrated == (result.p_value <= 0.05)
    assert result.groups["significant"].equals(result.groups["p_value"] <= 0.05)
    measured = result.groups.dropna(subset="gap")
    assert (measured["significant"] == (measured["error_low"] > 0)).all()
    for alone in ("", "_alone"):
        low, high = (measured["mean_score"] + measured[f"gap_{s}{alone}"] for s in ("low", "high"))
        # Each interval allows a possible rate. Pconf leaves the mean score itself far from sure.
        assert regime == "pconf" or ((high >= -1e-12) & (low <= 1 + 1e-12)).all()
        if regime in ("clean", "noisy"):
            # Only the mean score's own noise takes a limit past the range of a rate.
            noise = 3 / np.sqrt(measured["rows"])
            assert ((low >= -noise) & (high <= 1 + noise)).all()


def test_a_sure_fault_whose_group_is_not_sure_says_so():
    site = np.arange(8000) % 20
    # Every site is off by 1.7 standard errors, half of them each way.
    y = np.arange(8000) // 20 < 200 + np.where(site % 2, 17, -17)
    result = wlmc.audit(np.full(8000, 0.5), wlmc.Clean(y), {"site": site})
    assert result.miscalibrated and result.faults.empty
    assert result.is_spread and result.suspect["group"] in result.verdict


def test_a_limit_is_no_more_precise_than_its_partner():
    assert between(3.1e-7, 5.4, 1) == "just over 0 to 5.4"
    assert between(0.00021, 0.00054, 1) == "0.00021 to 0.00054"


def test_the_gate_needs_no_correction_for_the_number_of_groups():
    scores, labels, _ = drawn("clean", 20_000, "none")
    half = np.arange(20_000) % 2 == 0
    once, often = (
        wlmc.audit(
            scores, labels, {"half": half} | {f"{i}": scores > i / 100 for i in range(count)}
        )
        for count in (0, 5)
    )
    assert once.groups["error_high_alone"][1] == pytest.approx(often.groups["error_high_alone"][1])
    bound = once.groups["error_high_alone"].max()
    assert bound < once.groups["error_high"].max()
    assert once.within(bound) is True and once.within(0.99 * bound) is None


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
