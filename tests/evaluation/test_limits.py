import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest, rankdata
from sklearn.metrics import roc_auc_score
from support import drawn, world

import wlmc
from wlmc.evaluation.evaluator import Evaluator
from wlmc.inputs.groups import Grouped
from wlmc.simulation import designs
from wlmc.simulation.classes import ClassWorld
from wlmc.simulation.coverage import holds
from wlmc.simulation.drawing import REGIMES
from wlmc.simulation.metrics import members_of, true_table


def row_of(result, metric, group="everyone"):
    return result.table.set_index(["group", "metric"]).loc[group, metric]


@pytest.mark.parametrize(("hits", "flagged"), [(0, 20), (6, 20), (20, 20), (47, 50), (300, 900)])
def test_a_share_of_clean_labels_has_nearly_the_exact_limits(hits, flagged):
    scores = np.repeat([0.8, 0.2], [flagged, 1000])
    y = np.append(np.arange(flagged) < hits, np.arange(1000) % 3 == 0)
    found = row_of(wlmc.evaluate(scores, wlmc.Clean(y)), "precision")
    exact = binomtest(hits, flagged).proportion_ci(method="exact")
    assert (found["low"], found["high"]) == pytest.approx(exact, abs=0.6 / flagged)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("share", [1.0, 0.2])
def test_the_audit_and_evaluate_give_the_brier_score_one_interval(classes, share):
    rng = np.random.default_rng(0)
    own = ClassWorld.drawn(2000, classes, rng)
    labels = wlmc.Gold(np.where(rng.random(2000) < share, own.y, np.nan))
    labels = labels if share < 1 else wlmc.Clean(own.y)
    found = wlmc.evaluate(own.truth, labels, {"all": np.full(2000, "x")}).table
    everyone, same_rows = found[found["metric"] == "brier"].groupby("group").head(1).itertuples()
    audited = wlmc.audit(own.truth, labels).brier_interval
    assert (everyone.low, everyone.high) == pytest.approx(audited, rel=1e-9)
    # A group of all the rows gets its interval from evaluate's own, finer sums.
    width = everyone.high - everyone.low
    assert (same_rows.low, same_rows.high) == pytest.approx(
        (everyone.low, everyone.high), abs=0.03 * width
    )


def test_a_group_within_one_band_of_scores_keeps_the_variance_of_its_auc():
    rng = np.random.default_rng(0)
    scores = np.append(rng.uniform(0.5, 0.5001, 150), rng.random(50_000))
    y, inside = rng.random(len(scores)) < scores, np.arange(len(scores)) < 150
    among = row_of(wlmc.evaluate(scores, wlmc.Clean(y), wlmc.Members({"g": inside})), "auc", "g")
    width = 3.92 * np.linalg.norm(placements(scores[inside], y[inside]))
    assert among["high"] - among["low"] == pytest.approx(width, rel=0.1)


def placements(scores, y):
    """DeLong's, centred and scaled so that their sum of squares is the variance."""
    terms, ranks = np.zeros(len(y)), rankdata(scores)
    for rows, sign in ((y, 1), (~y, -1)):
        beaten = (ranks[rows] - rankdata(scores[rows])) / (~rows).sum()
        terms[rows] = sign * (beaten - beaten.mean()) / rows.sum()
    return terms


@pytest.mark.parametrize("noise", [0.02, 1.0])
def test_auc_and_its_paired_difference_have_delongs_width(noise):
    scores, labels, _ = drawn("clean", 8000)
    other = scores ** np.exp(noise * np.random.default_rng(1).normal(size=8000))
    first, second = placements(scores, labels.y), placements(other, labels.y)
    found = row_of(wlmc.evaluate(scores, labels), "auc")
    assert found["high"] - found["low"] == pytest.approx(3.92 * np.linalg.norm(first), rel=0.01)
    paired = wlmc.compare({"a": scores, "b": other}, labels, threshold=0.5).metrics.iloc[-1]
    width = paired["difference_high"] - paired["difference_low"]
    assert width == pytest.approx(3.92 * np.linalg.norm(second - first), rel=0.04)


def coverage(regime, relabel=lambda labels, rng: labels, repeats=40):
    """Over all the metrics of everyone and a group, and over the group's differences."""
    population, held, rng = world(), [], np.random.default_rng(0)
    members = members_of(population.groups[["g5"]])
    true, of_rest = (
        true_table(population.scores, population.eta, m, 0.4) for m in (members, ~members)
    )
    for seed in range(repeats):
        scores, labels, groups = drawn(regime, 2000, seed=seed)
        grouped = Grouped.of(groups[["g5"]])
        evaluator = Evaluator.of(wlmc.Rows(scores, relabel(labels, rng), groups), grouped, 0.4, 0.8)
        table, _ = evaluator.tables(scores, with_curves=False)
        differences = holds(table["difference_low"], true - of_rest, table["difference_high"])
        held.append([holds(table["low"], true, table["high"]).mean(), differences[9:].mean()])
    return np.mean(held, axis=0)


def few_checked(labels, rng):
    return wlmc.Gold(np.where(rng.random(2000) < 0.15, labels.y, np.nan), rng.random(2000) < 0.5)


@pytest.mark.parametrize("case", [("noisy",), ("pu",), ("uu",), ("clean", few_checked)])
def test_intervals_of_80_percent_cover_about_that_often(case):
    assert coverage(*case) == pytest.approx([0.81, 0.81], abs=0.09)


def test_and_not_if_noisy_labels_are_taken_as_clean():
    assert coverage("noisy", lambda labels, _: wlmc.Clean(labels.y), repeats=10)[0] < 0.5


def test_copies_in_a_cluster_add_nothing():
    scores, labels, _ = drawn("clean", 600)
    rows = np.repeat(np.arange(600), 5)
    once = wlmc.evaluate(scores, labels).table[["low", "high"]].to_numpy()
    copied = wlmc.evaluate(scores[rows], labels[rows], clusters=rows).table[["low", "high"]]
    assert copied.to_numpy() == pytest.approx(once, abs=0.002)


def test_a_group_in_one_cluster_has_no_interval():
    scores, labels, _ = drawn("clean", 2000)
    site = np.arange(2000) % 20
    groups = wlmc.Members({"a": site == 0, "b": site < 10})
    table = wlmc.evaluate(scores, labels, groups, clusters=site).table
    by_group = table.set_index("group")
    assert not by_group["supported"]["a"].any() and by_group["supported"]["b"].all()
    assert "one cluster" in by_group["note"]["a"].iloc[0] and not table["significant"].any()


def test_an_estimated_rate_widens_the_limits():
    scores, labels, _ = drawn("pu_one_sample", 8000)
    widths = []
    for frequency in (0.5, wlmc.Estimated(0.5, standard_error=0.04)):
        flagged = wlmc.PU(labels.labeled, design="one-sample", label_frequency=frequency)
        table = wlmc.evaluate(scores, flagged).table.set_index("metric")
        widths.append(table["high"] - table["low"])
    # The frequency cancels in recall.
    assert (widths[1] / widths[0])["prevalence"] > 2 > 1.2 > (widths[1] / widths[0])["recall"]


def test_a_few_flagged_rows_can_do_only_so_much_good():
    scores, labels, _ = drawn("clean", 5000)
    threshold = np.sort(scores)[-5]
    gold = wlmc.Gold(np.where(np.arange(5000) % 100 == 0, labels.y, np.nan))
    assert row_of(wlmc.evaluate(scores, gold, threshold=threshold), "net_benefit")["high"] < 0.01


def test_gold_is_no_surer_than_a_true_label_on_every_row_would_be():
    scores, labels, groups = drawn("clean", 2000)
    rng = np.random.default_rng(0)
    checked, judge = rng.random(2000) < 0.05, labels.y ^ (rng.random(2000) < 0.1)
    result = wlmc.evaluate(
        scores, wlmc.Gold(np.where(checked, labels.y, np.nan), judge), groups[["g7"]]
    )
    found, flagged = row_of(result, "precision", "g7"), np.sum(groups["g7"] & (scores >= 0.5))
    wilson = binomtest(round(found["estimate"] * flagged), flagged).proportion_ci(method="wilson")
    assert found["low"] < wilson.low + 0.03 and not found["significant"]


def test_rows_outside_a_group_do_not_skew_its_paired_limits_in_clusters():
    population, rng = world(), np.random.default_rng(0)
    view = designs.few_clusters(population, REGIMES["clean"], 5000, rng)
    first, inside = population.scores[view.rows], population.groups["g0"].to_numpy()[view.rows]
    both, limits = (
        pd.DataFrame({"a": first, "b": first**1.2}),
        ["difference_low", "difference_high"],
    )
    among = wlmc.compare(both, view.labels, wlmc.Members({"g0": inside}), threshold=0.5).metrics[9:]
    alone = wlmc.compare(both[inside], view.labels[inside], threshold=0.5).metrics
    assert among[limits].to_numpy() == pytest.approx(alone[limits].to_numpy(), abs=0.001)


def queue(seed, threshold, rows=4000):
    """Everyone's metrics from every row with a score of 0.8 or more, and 1 in 300 of the rest."""
    rng = np.random.default_rng(seed)
    scores = rng.random(rows)
    chance = np.where(scores >= 0.8, 1, 1 / 300)
    kept = rng.random(rows) < chance
    scores, y = scores[kept], rng.random(kept.sum()) < scores[kept]
    options = {"threshold": threshold, "sample_weight": 1 / chance[kept], "draws": 200}
    return wlmc.evaluate(scores, wlmc.Clean(y), **options).table.set_index("metric")


@pytest.mark.filterwarnings("ignore:One row stands for")
def test_heavy_rows_may_have_gone_unseen_on_the_light_side_of_a_threshold():
    # One sample in four has no heavy row from 0.7 to 0.8, where a third of the flagged rows lie.
    found = pd.DataFrame([queue(seed, 0.7).loc["precision"] for seed in range(40)])
    assert ((found["low"] <= 0.85) & (found["high"] >= 0.85)).sum() >= 37


@pytest.mark.filterwarnings("ignore:One row stands for")
def test_light_rows_that_reach_the_threshold_leave_no_room_for_heavy_ones():
    found = pd.DataFrame([queue(seed, 0.8).loc["precision"] for seed in range(10)])
    # 800 rows alone give a width of 0.042, and one heavy row among them would add about 0.25.
    assert (found["high"] - found["low"]).max() < 0.08


def test_the_limits_of_a_share_of_one_do_not_depend_on_the_order_of_the_rows():
    """Its rows' terms are all 0, so their sums of powers hold only rounding error."""
    rng = np.random.default_rng(0)
    scores = rng.random(500)
    y, site = rng.random(500) < scores, rng.integers(20, size=500)
    weight, cluster = rng.exponential(size=500), rng.permutation(500) // 4

    def limits(rows):
        design = {"sample_weight": weight[rows], "clusters": cluster[rows]}
        given = scores[rows], wlmc.Clean(y[rows]), {"site": site[rows]}
        return wlmc.evaluate(*given, **design, draws=99).curves[["low", "high"]]

    np.testing.assert_allclose(limits(rng.permutation(500)), limits(slice(None)), atol=1e-6)


def test_a_group_with_a_tiny_share_of_the_population_has_its_auc():
    rng = np.random.default_rng(0)
    scores, is_small = rng.random(1_000), np.arange(1_000) < 200
    y, weights = rng.random(1_000) < scores, np.where(is_small, 1e-7, 1)
    table = wlmc.evaluate(scores, wlmc.Clean(y), {"small": is_small}, sample_weight=weights).table
    auc = table.set_index(["group", "metric"]).loc["small=True", "auc"]
    assert auc["estimate"] == pytest.approx(roc_auc_score(y[is_small], scores[is_small]))
    assert 0 < auc["low"] < auc["estimate"] < auc["high"] < 1
