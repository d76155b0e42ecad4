"""The limits where little or nothing was seen, and what a design or a wrong rate does to them."""

import numpy as np
import pytest
from scipy.special import expit
from support import drawn, world

import wlmc
from wlmc.inputs.design import Design
from wlmc.simulation import designs
from wlmc.simulation.drawing import REGIMES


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


@pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
def test_pooled_rates_accuse_a_perfect_predictor_and_the_right_rates_do_not():
    missed = np.where(world("none").groups["g4"], 0.5, 0.2)

    def accused(told, seed):
        given = drawn("noisy", 20_000, "none", seed, false_negative_rate=missed, told=told)
        return wlmc.audit(*given, draws=200).miscalibrated

    assert all(accused("pooled_rates", seed) for seed in range(6))
    assert sum(accused("own_rates", seed) for seed in range(6)) <= 1


def test_the_bound_is_hoeffdings():
    result = wlmc.audit([0.5] * 1000, wlmc.Clean([0, 1] * 500))
    assert result.finite_sample_bound == pytest.approx(np.sqrt(4 / 1000 / 2 * np.log(20 / 0.05)))


def test_pconf_has_no_bound_without_a_least_confidence():
    assert wlmc.audit([0.5] * 9, wlmc.Pconf([0.5] * 9, prior=0.5)).finite_sample_bound is None


def test_seeing_no_positive_does_not_give_an_interval_of_no_width():
    """The exact limit for no positive in 100 is 0.036."""
    low, high = wlmc.audit([0.0] * 100, wlmc.Clean([0] * 100)).mc_interval
    assert low == 0 and 0.03 < high < 0.045


@pytest.mark.parametrize("clusters", [None, np.arange(3)])
def test_a_mean_score_from_a_few_positives_does_not_cut_a_gaps_interval(clusters):
    labels = wlmc.Pconf([0.0001, 0.002, 0.002], prior=0.001)
    everyone = wlmc.audit([0.0005] * 3, labels, clusters=clusters).groups.iloc[0]
    assert everyone["gap_low"] < -everyone["mean_score"]


@pytest.mark.parametrize("is_reversed", [False, True])
def test_a_gap_is_covered_where_the_true_rate_is_at_the_end_of_its_range(is_reversed):
    """No row is positive. The scores' true mean is 0.1, and half of the samples' are lower."""
    rng, held = np.random.default_rng(0), []
    for _ in range(40):
        scores = np.abs(is_reversed - rng.beta(1, 9, 150))
        everyone = wlmc.audit(scores, wlmc.Clean([is_reversed] * 150), draws=200).groups.iloc[0]
        low, high = everyone[["gap_low_alone", "gap_high_alone"]]
        held.append(low <= (0.1 if is_reversed else -0.1) <= high and high - low < 0.08)
        if is_reversed:
            held[-1] &= everyone["observed_over_expected_high"] >= 1 / 0.9
    assert sum(held) >= 36


def test_nearly_equal_weights_give_nearly_the_limits_of_none():
    rng = np.random.default_rng(0)
    scores = rng.beta(2, 4, 300)
    given = scores, wlmc.Clean(rng.random(300) < scores), {"few": np.arange(300) < 60}
    plain = wlmc.audit(*given, draws=200)
    weighted = wlmc.audit(*given, sample_weight=rng.uniform(1, 1.01, 300), draws=200)
    for name in ("cells", "bands"):
        tables = getattr(plain, name), getattr(weighted, name)
        plain_width, width = (table["high"] - table["low"] for table in tables)
        assert width.tolist() == pytest.approx(plain_width.tolist(), rel=0.05)


def test_a_cell_allows_for_heavy_rows_that_a_shifted_group_may_have_there():
    """Rows are kept by their true risk, of 0.1 or 0.8. One group's scores are all 0.8."""
    rng, held = np.random.default_rng(0), []
    for _ in range(20):
        is_risky, is_member = rng.random((2, 10_000)) < [[0.1], [0.02]]
        risk, chance = np.where(is_risky, 0.8, 0.1), np.where(is_risky, 1, 1 / 200)
        y, kept = rng.random((2, 10_000)) < [risk, chance]
        given = np.where(is_member, 0.8, risk)[kept], wlmc.Clean(y[kept]), {"in": is_member[kept]}
        cells = wlmc.audit(*given, sample_weight=1 / chance[kept], draws=200).cells
        cell = cells.query("group == 'in=True' and bin == 8").iloc[0]
        held.append(cell["low"] <= 0.02 * 0.9 * (0.1 - 0.8) <= cell["high"])
    assert sum(held) >= 19


def review_queue(seed, shift=0.0):
    """Every row with a score of 0.1 or more, and one in a hundred of the rest."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-6, 2, 20_000)
    scores, y = expit(logits), rng.random(20_000) < expit(logits + shift)
    chance = np.where(scores >= 0.1, 1, 0.01)
    kept = rng.random(20_000) < chance
    return scores[kept], wlmc.Clean(y[kept]), 1 / chance[kept]


def test_weights_that_follow_the_score_accuse_only_wrong_scores():
    def accused(seed, shift):
        scores, labels, weight = review_queue(seed, shift)
        return wlmc.audit(scores, labels, sample_weight=weight, draws=300).miscalibrated

    assert sum(accused(seed, 0) for seed in range(40)) <= 5
    assert sum(accused(seed, 1) for seed in range(10)) >= 9


def test_recall_allows_for_a_heavy_positive_that_went_unseen():
    widths = []
    for scores, labels, weight in map(review_queue, range(20)):
        if not labels.y[weight > 1].any():
            table = wlmc.evaluate(scores, labels, threshold=0.1, sample_weight=weight).table
            found = table.set_index("metric")
            assert found.loc["recall", "estimate"] == 1 and found.loc["recall", "low"] < 0.427
            widths.append(found.loc["precision", "high"] - found.loc["precision", "low"])
    # The flagged rows are all light, so heavy ones widen the precision only from right beside them.
    assert np.median(widths) < 0.1


def test_thinned_negatives_leave_the_positives_their_own_weight():
    rng = np.random.default_rng(0)
    scores = expit(rng.normal(-6, 1, 400_000))
    y = rng.random(len(scores)) < 0.7 * scores
    kept = y | (rng.random(len(scores)) < 0.01)
    result = wlmc.audit(scores[kept], wlmc.Clean(y[kept]), sample_weight=np.where(y, 1, 100)[kept])
    everyone = result.groups.iloc[0]
    assert result.miscalibrated and 0.6 < everyone["observed_over_expected_low"] < 0.7
    assert 0.7 < everyone["observed_over_expected_high"] < 0.8


def test_noise_does_not_inflate_a_groups_error():
    rng, errors, eces = np.random.default_rng(0), [], []
    for _ in range(20):
        scores = rng.uniform(0.1, 0.9, 300)
        y = rng.random(300) < 0.5 + 0.7 * (scores - 0.5)
        everyone = wlmc.audit(scores, wlmc.Clean(y), draws=200).groups.iloc[0]
        errors.append(everyone["error"])
        eces.append(everyone["ece"])
    # The true error is 0.3 times the mean distance from a half.
    assert np.mean(errors) == pytest.approx(0.06, rel=0.25) and np.mean(eces) > 0.08


def test_a_lone_gross_fault_keeps_its_size_among_many_groups():
    rng = np.random.default_rng(0)
    site, scores = rng.integers(20, size=20_000), rng.uniform(0.2, 0.6, 20_000)
    y = rng.random(20_000) < scores + 0.2 * (site == 0)
    worst = wlmc.audit(scores, wlmc.Clean(y), {"site": site}).faults.iloc[0]
    assert worst["group"] == "site=0" and worst["error"] == pytest.approx(0.2, abs=0.03)
