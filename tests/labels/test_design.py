"""Weights, clusters and strata."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, drawn, world

import wlmc
from wlmc.calibration.holdout import held_out
from wlmc.calibration.loading import CORRECTORS
from wlmc.labels.rows import Rows
from wlmc.simulation import designs
from wlmc.simulation.drawing import REGIMES

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def test_gaps_and_standard_errors_are_those_of_rs_survey_package():
    """From svyby(~gap, ~sex, svydesign(~psu, strata=~stratum, weights=…, nest=TRUE), svymean)."""
    table = pd.read_csv(ROOT / "data/bundled/nhanes/diabetes.csv.gz").dropna(
        subset="fasting_weight"
    )
    result = wlmc.audit(
        table["age"] / 400,
        wlmc.Clean(table["diagnosed"]),
        table[["sex"]],
        sample_weight=table["fasting_weight"],
        clusters=table["psu"],
        strata=table["stratum"],
    )
    found = result.groups[["gap", "gap_standard_error"]][1:]
    np.testing.assert_allclose(
        found, [[-0.0355858625, 0.00335801305], [-0.0248997957, 0.00361452768]], rtol=1e-6
    )
    assert (result.clusters, result.strata) == (301, 148)
    assert result.finite_sample_bound is None


SITES = 40


def gaps_by_site(sample, regime, rng):
    """One audit's table, for sites that share no unit, and so give nearly independent intervals.

    Units go to sites at random, so every site has the true gap of the whole population. The scores
    are far too low, since an interval reaches 0 unless the test rules that out.
    """
    own = world("none")
    view = sample(own, REGIMES[regime], 24_000, rng)
    cluster = view.labels.drawn.cluster
    unit = np.arange(len(view.rows)) if cluster is None else cluster
    site = rng.permutation(unit.max() + 1)[unit] % SITES
    sites = {"site": [f"s{number}" for number in site]}
    result = wlmc.audit(own.eta[view.rows] / 4, view.labels, sites, draws=100)
    return result.groups[1:]


@pytest.mark.parametrize(
    "sample",
    [designs.weighted, designs.repeated, partial(designs.few_clusters, count=30 * SITES)],
    ids=["weights", "copies in clusters", "30 clusters a site"],
)
def test_95_percent_intervals_cover_and_standard_errors_match_the_spread(sample):
    """Of 1,200 intervals, the share that covers has a standard error of 0.6 points at 95%, and 0.9
    at 90%. So a floor of 93% lies three standard errors from each."""
    rng = np.random.default_rng(0)
    regimes = ["clean", "noisy", "pu_one_sample"]
    gaps = pd.concat([gaps_by_site(sample, regime, rng) for regime in regimes for _ in range(10)])
    true_gap = 0.75 * world("none").eta.mean()
    covers = (gaps["gap_low_alone"] <= true_gap) & (true_gap <= gaps["gap_high_alone"])
    assert len(covers) == 1200
    squared_error = ((gaps["gap"] - true_gap) ** 2).mean()
    variance = (gaps["gap_standard_error"] ** 2).mean()
    assert 0.93 <= covers.mean() <= 0.98
    assert np.sqrt(variance / squared_error) == pytest.approx(1, abs=0.08)


@given(st.sampled_from(list(REGIMES)), st.integers(0, 1000), st.sampled_from([1e-200, 7, 1e200]))
def test_whole_weights_estimate_what_copies_do_on_any_scale(regime, seed, scale):
    scores, labels, groups = drawn(regime, 300, seed=seed)
    pair = labels.weighted_model().sampling().pair
    pair = np.arange(len(scores)) if pair is None else pair
    copies = np.random.default_rng(seed).integers(0, 4, len(pair))[pair]
    rows = np.repeat(np.arange(len(scores)), copies)
    copied = labels[rows]
    if hasattr(labels, "pair"):
        copied.pair = 4 * pair[rows] + np.arange(len(rows)) - np.searchsorted(rows, rows)
    expected = wlmc.audit(scores[rows], copied, groups.iloc[rows], draws=200)
    found = wlmc.audit(scores, labels, groups, sample_weight=copies * scale, draws=200)
    np.testing.assert_allclose(found.cells["moment"], expected.cells["moment"], atol=1e-12)
    assert found.brier == pytest.approx(expected.brier)


def test_rows_of_no_weight_might_as_well_be_absent():
    scores, labels, groups = drawn("noisy", 3000)
    kept = scores < 0.6
    found = wlmc.audit(scores, labels, groups, sample_weight=kept)
    expected = wlmc.audit(scores[kept], labels[kept], groups[kept])
    pd.testing.assert_frame_equal(found.groups, expected.groups, rtol=1e-4)


def test_copies_within_clusters_add_no_evidence():
    scores, labels, groups = drawn("clean", 2000)
    rows = np.repeat(np.arange(2000), 5)
    once = wlmc.audit(scores, labels, groups)
    copied = wlmc.audit(scores[rows], labels[rows], groups.iloc[rows], clusters=rows)
    np.testing.assert_allclose(*(a.groups["gap_standard_error"] for a in (copied, once)), rtol=1e-3)
    np.testing.assert_allclose(copied.groups["ece_high"], once.groups["ece_high"], rtol=0.1)
    assert copied.evidence == pytest.approx(once.evidence, rel=0.03)


def test_few_clusters_and_unequal_weights_widen_the_intervals():
    rows, rng = drawn("clean", 6000, "none"), np.random.default_rng(0)
    plain = wlmc.audit(*rows)
    assert wlmc.audit(*rows, clusters=np.arange(6000) % 4).mc_margin > 1.5 * plain.mc_margin
    weight = rng.lognormal(0, 1, 6000)
    weighted = wlmc.audit(*rows, sample_weight=weight)
    assert weighted.mc_margin > 1.4 * plain.mc_margin
    assert weighted.effective_rows == pytest.approx(weight.sum() ** 2 / (weight @ weight))


def test_a_group_that_is_one_cluster_is_not_measured():
    scores, labels, _ = drawn("clean", 6000, "none")
    site = np.arange(6000) % 40
    scores = np.where(site == 0, scores / 2, scores)
    groups = wlmc.Members({"first": site == 0})
    first = wlmc.audit(scores, labels, groups, clusters=site).groups.iloc[1]
    assert not first["significant"] and first["gap_low"] < 0 < first["gap_high"]


def test_a_stratified_regime_takes_weights():
    parts = {"a": wlmc.Clean([1, 0, 0, 0]), "b": wlmc.Clean([1, 0])}
    labels = wlmc.Stratified(list("aaaabb"), parts, masses={"a": 0.5, "b": 0.5})
    result = wlmc.audit([0.0] * 6, labels, sample_weight=[3, 1, 1, 1, 10, 90])
    assert result.groups["gap"][0] == pytest.approx(0.5 * 0.5 + 0.5 * 0.1)


def test_sensitivity_uses_the_design():
    scores, labels, _ = drawn("pu", 3000)
    design = {"sample_weight": 1 + 5 * scores, "clusters": np.arange(len(scores)) % 50}
    curve = wlmc.sensitivity(scores, labels, points=3, draws=200, **design).curve
    expected = wlmc.audit(scores, labels, draws=200, **design)
    assert curve["mc_high"][1] == pytest.approx(expected.mc_interval[1])


@pytest.mark.parametrize("kind", CORRECTORS)
@pytest.mark.parametrize("regime", ["clean", "pu_one_sample", "uu"])
def test_every_corrector_learns_the_population_and_not_the_sample(kind, regime):
    own = world("none")
    view = designs.weighted(own, REGIMES[regime], 30_000, np.random.default_rng(0))
    labels, weight = view.labels.drawn_by(type(view.labels.drawn)()), view.labels.drawn.weight
    rows = own.eta[view.rows], labels, own.groups.iloc[view.rows]
    weighted, ignoring = (
        own.excess_brier(
            CORRECTORS[kind]()
            .fit(*rows, sample_weight=w, despite_contradictions=w is None)
            .predict(own.eta, own.groups)
        )
        for w in (weight, None)
    )
    assert weighted < 0.002
    assert regime == "uu" or ignoring > 2 * weighted


@pytest.mark.parametrize("sample", [designs.repeated, designs.few_clusters])
def test_multicalibrator_counts_clusters_and_not_rows(sample):
    own, rng, added = world("none"), np.random.default_rng(0), []
    for _ in range(8):
        view = sample(own, REGIMES["clean"], 6000, rng)
        rows = own.eta[view.rows], wlmc.Clean(view.labels.y), own.groups.iloc[view.rows]
        fits = (
            wlmc.Multicalibrator().fit(*rows, clusters=c, despite_contradictions=c is None)
            for c in (view.labels.drawn.cluster, None)
        )
        added.append([own.excess_brier(fit.predict(own.eta, own.groups)) for fit in fits])
    told, not_told = np.mean(added, axis=0)
    assert told < min(0.0003, not_told / 3)


def test_a_hold_out_keeps_clusters_whole_and_spreads_over_the_strata():
    cluster = np.arange(2000) // 10
    rows = Rows.checked(*drawn("clean", 2000), clusters=cluster % 10, strata=cluster // 10)
    held = held_out(rows, 0.3, 0)
    assert not set(cluster[held]) & set(cluster[~held])
    assert np.bincount(cluster // 10, held).tolist() == [30] * 20


SCORES, Y = [0.2, 0.5, 0.9, 0.4], wlmc.Clean([0, 1, 1, 0])
PAIRS = wlmc.Sconf([0.5] * 4, pair=[0, 0, 1, 1], prior=0.3)


@pytest.mark.parametrize("call", [wlmc.audit, wlmc.PlattScaling().fit])
@pytest.mark.parametrize(
    ("labels", "design", "message"),
    [
        (Y, {"sample_weight": [1, -1, 1, 1]}, "sample_weight: must not be negative.*position 1"),
        (Y, {"sample_weight": [1, 1, None, 1]}, "sample_weight: a value is missing"),
        (Y, {"sample_weight": [1, 1, np.inf, 1]}, "must be finite"),
        (Y, {"sample_weight": [0] * 4}, "every weight is 0"),
        (Y, {"sample_weight": [1, 2]}, "sample_weight: has length 2"),
        (Y, {"clusters": "user"}, "clusters: needs one value per row"),
        (Y, {"clusters": ["a", None, "b", "b"]}, "clusters: a value is missing"),
        (Y, {"clusters": [7] * 4}, "all rows are in one cluster"),
        (Y, {"clusters": [1, 2, 1, 1], "strata": list("nnss")}, "stratum 's' has only one cluster"),
        (Y, {"strata": list("nnns")}, "stratum 's' has only one row"),
        (
            wlmc.UU([0, 0, 1, 1], shares=(0.8, 0.2), prior=0.3),
            {"sample_weight": [0, 0, 1, 1]},
            "samples",
        ),
        (PAIRS, {"sample_weight": [1, 2, 1, 1]}, "the same on both rows of a pair"),
        (PAIRS, {"strata": list("nsns")}, "must be in one stratum"),
        (PAIRS, {"clusters": list("abbc")}, "one cluster, once the rows of each pair"),
    ],
)
def test_a_bad_design_is_refused_by_its_cause(call, labels, design, message):
    with pytest.raises(wlmc.InputError, match=message):
        call(SCORES, labels, **design)


def test_a_lonely_cluster_can_be_centred_on_the_overall_mean():
    """As R's survey package does with survey.lonely.psu = "adjust"."""
    y, cluster = np.array([1, 1, 0, 1, 0, 0, 1, 1, 1, 1]), np.repeat(np.arange(5), 2)
    design = {"clusters": cluster, "strata": cluster // 2, "lonely_strata": "centre"}
    result = wlmc.audit(np.full(10, 0.5), wlmc.Clean(y), **design)
    totals = np.bincount(cluster, y - y.mean()) / 10
    expected = (totals[0] - totals[1]) ** 2 + (totals[2] - totals[3]) ** 2 + totals[4] ** 2
    assert result.groups["gap_standard_error"][0] == pytest.approx(np.sqrt(expected))


@pytest.mark.parametrize("regime", [wlmc.Clean, wlmc.Soft])
def test_a_label_may_be_missing_only_where_its_row_has_no_weight(regime):
    scores, labels, _ = drawn("clean", 500)
    weight = np.arange(500) % 3
    gaps = regime(np.where(weight > 0, labels.y, np.nan))
    found, expected = (wlmc.audit(scores, y, sample_weight=weight).mc for y in (gaps, labels))
    assert found == pytest.approx(expected)
    with pytest.raises(wlmc.InputError, match=r"a value is missing.* \(at position 3\)"):
        wlmc.audit(scores, gaps, sample_weight=weight + (np.arange(500) == 3))


@pytest.mark.parametrize("weight", [None, [1, 0, 1]])
def test_labels_that_are_all_missing_are_refused_for_that(weight):
    gaps = [None] * 3
    for labels in (
        wlmc.Clean(gaps),
        wlmc.Soft(gaps),
        wlmc.Pconf(gaps, prior=0.3),
        wlmc.PU(gaps, design="two-sample", prior=0.3),
        wlmc.UU(gaps, shares=(0.8, 0.2), prior=0.3),
    ):
        with pytest.raises(wlmc.InputError, match="a value is missing"):
            wlmc.audit([0.1, 0.2, 0.3], labels, sample_weight=weight)


def test_validation_rows_need_their_own_weights():
    ones, mixed = wlmc.Clean([1] * 100), wlmc.Clean([0, 1] * 50)
    fitting = {"scores": [0.5] * 100, "labels": ones, "sample_weight": [1, 2] * 50}
    with pytest.raises(wlmc.InputError, match="validation: needs weights"):
        wlmc.WLMC().fit(**fitting, validation=([0.5] * 100, mixed, None))
    validation = [0.5] * 100, mixed, None, {"sample_weight": [1, 9] * 50}
    assert wlmc.WLMC().fit(**fitting, validation=validation).steps_


def test_slopes_allow_for_all_groups_where_clusters_move_the_gaps_together():
    """The 20 gaps are then nearly one statistic, and the 20 slopes are still independent."""
    rng = np.random.default_rng(0)
    cluster, site = np.repeat(np.arange(200), 200), rng.integers(20, size=40_000)
    scores = rng.uniform(0.3, 0.7, 40_000)
    y = rng.random(40_000) < scores + rng.choice([-0.25, 0.25], 200)[cluster]
    sites = {"site": [f"s{number}" for number in site]}
    clustered, independent = (
        wlmc.audit(scores, wlmc.Clean(y), sites, clusters=given).groups[1:]
        for given in (cluster, None)
    )
    width = "slope_high - slope_low"
    # At the gaps' critical value, the ratio would be 0.89.
    assert np.mean(clustered.eval(width) / independent.eval(width)) > 0.95
