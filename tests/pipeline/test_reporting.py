import re
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import stats

from wlmc.pipeline.figures import correction, forest, heatmaps
from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.figures.methods import method_styles
from wlmc.pipeline.reporting import claims, formats, heads, intervals, latex
from wlmc.pipeline.reporting.questions import GROUP_BLIND
from wlmc.pipeline.reporting.results import AXES, RESAMPLED

LOWERS, HARMLESS = "wlmc lowers MC without clean labels", "wlmc does a sound model no harm"
AGREE = "Weak estimates agree with the oracle"


def runs_with(ratio, row_noise, backbone="x", p_value=0.001, head="", before=0.01):
    """Seeds that agree exactly, so that only the test rows can make a verdict uncertain."""
    rng, rows = np.random.default_rng(list(backbone.encode())), []
    for method, value in (("none", before), ("wlmc", before * ratio)):
        names = dict.fromkeys(AXES, "x") | {"method": method, "backbone": backbone}
        values = {"oracle_p_value": p_value, "labels": "weak", "head": head}
        values |= {"weak_mc": value, "weak_mc_high": 1.0, "oracle_mc_high": 1.0}
        values |= {"weak_p_value": 0.5, "breaks_assumption": False}
        for measure, resampled in RESAMPLED.items():
            values |= {measure: value, resampled: value * np.exp(row_noise * rng.normal(size=100))}
        titles = {f"{axis}_title": name for axis, name in names.items()}
        rows += [names | titles | values | {"seed": seed} for seed in range(5)]
    return pd.DataFrame(rows)


def judged(claim, *runs):
    titles = {name: name for name in ("wlmc", *GROUP_BLIND)}
    tests = claims.judge(pd.concat(runs, ignore_index=True), None, titles)
    return tests[tests["claim"] == claim].set_index("model")


@pytest.mark.parametrize(
    ("ratio", "row_noise", "verdict"),
    [(0.8, 0.01, "holds"), (1.2, 0.01, "fails"), (0.8, 0.3, "undecided"), (1, 0, "undecided")],
)
def test_a_verdict_follows_from_the_results_and_their_noise(ratio, row_noise, verdict):
    test = judged(LOWERS, runs_with(ratio, row_noise)).loc["pooled"]
    assert (test.estimate, test.verdict) == (pytest.approx(ratio), verdict)


def test_a_pooled_effect_holds_beside_its_exception_and_a_chance_failure_is_none():
    helped = [runs_with(0.8, 0.07, f"helped {number}") for number in range(12)]
    tests = judged(
        LOWERS, *helped, runs_with(1.1, 0.01, "harmed"), runs_with(1.06, 0.018, "unlucky")
    )
    assert tests.loc["pooled", ["count", "verdict"]].tolist() == [14, "holds"]
    assert tests.index[tests["verdict"] == "fails"].tolist() == ["x · harmed"]
    assert tests.loc["x · unlucky", "low"] > 1  # Alone, it would have failed.


def test_mc_is_judged_on_models_with_a_fault_and_harm_on_all_sound_ones():
    models = [("helped", 0.1, 0.001), ("harmed", 1.5, 0.001), ("kept", 1.02, 0.6), ("hurt", 2, 0.6)]
    runs = [runs_with(ratio, 0.01, name, p_value) for name, ratio, p_value in models]
    lowers, harmless = (judged(c, *runs).drop("pooled")["verdict"] for c in (LOWERS, HARMLESS))
    assert lowers.to_dict() == {"x · helped": "holds", "x · harmed": "fails"}
    assert sorted(harmless.index[harmless == "fails"]) == ["x · harmed", "x · hurt"]


def test_broken_models_and_broken_assumptions_are_pooled_apart():
    misled = runs_with(3, 0.01).assign(regime_title="wrong", breaks_assumption=True)
    runs = (runs_with(0.1, 0.01, "broken", before=0.2), runs_with(1.2, 0.01), misled)
    found = judged(LOWERS, *runs).loc["pooled"].set_index(["breaks_assumption", "condition"])
    expected = {(False, "broken"): 0.1, (False, "sound"): 1.2, (True, "sound"): 3}
    assert found["estimate"].round(2).to_dict() == expected


@pytest.mark.parametrize(("margin", "share"), [(0.008, 1), (0.007, 0), (np.nan, 0)])
def test_estimates_agree_within_both_margins_and_never_without_one(margin, share):
    runs = runs_with(1, 0.01).assign(weak_mc=0.02, weak_mc_high=0.02 + margin)
    test = judged(AGREE, runs.assign(oracle_mc_high=0.017)).loc["pooled"]
    assert test.estimate == share and test.high - test.low > 0.1  # Five seeds are no certainty.


def test_holms_adjustment_is_the_textbooks():
    adjusted = intervals.holm(np.array([0.01, 0.04, 0.03, 0.005, 0.6]))
    assert adjusted == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6])


@pytest.mark.parametrize("sizes", [(3, 3, 2, 1), (2, 2)])
@pytest.mark.parametrize("dataset_spread", [0, 0.5])
def test_a_pooled_interval_covers_the_mean_over_data_sets_and_models(sizes, dataset_spread):
    rng, seeds, held, widths = np.random.default_rng(0), pd.Series(range(10)), [], []
    for _ in range(200):
        means = [rng.normal(rng.normal(0, dataset_spread), 1, size) for size in sizes]
        effects = [
            [intervals.mean_effect(seeds, rng.normal(m, 1, 10)) for m in own] for own in means
        ]
        _, low, high = intervals.pooled(effects).interval
        held.append(low < 0 < high)
        widths.append(high - low)
    # No wider than half again what Student's interval would be, if the models were independent.
    count = sum(sizes)
    students = 2 * stats.t.ppf(0.975, count - 1) * np.sqrt((1.1 + dataset_spread**2) / count)
    assert np.mean(held) >= 0.9 and np.mean(widths) < 1.5 * students


def test_the_forest_plot_draws_each_pooled_interval_and_each_model():
    tests = judged(LOWERS, runs_with(0.5, 0.01, "a"), runs_with(0.6, 0.01, "b")).reset_index()
    forest.pooled_effects(figure := Figure(), tests)
    models, interval, here, _, threshold = (line.get_xdata() for line in figure.axes[0].lines)
    assert models == pytest.approx([0.5, 0.6]) and threshold == [1, 1]
    assert interval == pytest.approx(tests.loc[0, ["low", "high"]].tolist())
    assert here == pytest.approx(tests.loc[0, ["low_here", "high_here"]].tolist())


@pytest.mark.parametrize(
    ("ratios", "verdict"), [((0.2, 0.9), "holds here"), ((1.1, 4), "fails here")]
)
def test_models_that_differ_decide_a_claim_only_for_themselves(ratios, verdict):
    test = judged(LOWERS, *(runs_with(r, 0.01, str(r)) for r in ratios)).loc["pooled"]
    assert test.verdict == verdict and test.low < 1 < test.high


def test_the_interval_for_these_models_covers_their_mean_although_they_share_their_noise():
    rng, seeds, held = np.random.default_rng(0), pd.Series(range(10)), []
    for shared in rng.normal(size=(400, 10)):
        effects = [intervals.mean_effect(seeds, rng.normal(m + shared, 0.5)) for m in (-3, 1, 2)]
        _, low, high = intervals.averaged(effects).interval
        held.append(low < 0 < high)
    assert 0.92 < np.mean(held) < 0.98


def test_a_method_keeps_its_colour_whatever_else_is_in_the_sweep():
    def colours(*methods):
        runs = pd.DataFrame({"method": methods, "method_title": methods})
        return {name: look["color"] for name, look in method_styles(runs).items()}

    many = colours("none", "wlmc", "platt", "temperature", "mine")
    assert len(set(many.values())) == 5
    assert colours("mine", "temperature").items() < many.items()


@pytest.mark.parametrize("draw", [heatmaps.improvement, partial(heatmaps.selected, by="mc")])
def test_the_long_names_of_swept_regimes_do_not_overlap(draw, tmp_path):
    names = [f"Uneven noise, extra_missed=0.{step}, told=pooled_rates" for step in range(6)]
    runs = runs_with(0.5, 0.01).assign(validation_weak_mc=1)
    runs = pd.concat([runs.assign(regime=name, regime_title=name) for name in names])
    with canvas(tmp_path / "figure", "A title") as figure:
        draw(figure, runs.reset_index(drop=True))
    ax = figure.axes[0]
    headings = (ax.child_axes[0] if ax.child_axes else ax).get_xticklabels()
    assert [heading.get_text().replace("\n", " ") for heading in headings] == names
    boxes = [heading.get_window_extent() for heading in headings]
    assert all(left.x1 < right.x0 for left, right in pairwise(boxes))


def test_figure_4_names_every_seeds_choice():
    runs, figure = runs_with(0.5, 0.01), Figure()
    prefers_wlmc = (runs["method"] == "wlmc") == (runs["seed"] < 3)
    heatmaps.selected(figure, runs.assign(validation_weak_mc=1 - prefers_wlmc), "mc")
    assert figure.axes[1].texts[0].get_text() == "−0.30\n3 × wlmc\n2 × none"


@pytest.mark.parametrize("mcs", [(0.002, 0.002), (0.0016, 0.0066), (0.005, 0.006), (0.001, 0.2)])
def test_figure_6_has_a_few_round_ticks_however_alike_the_groups_are(mcs):
    runs, figure = runs_with(0.5, 0.01), Figure()
    correction.group_mc_scatter(figure, runs.assign(group_mcs=[mcs] * len(runs)))
    low, high = figure.axes[0].get_xlim()
    ticks = [tick for tick in figure.axes[0].get_xticks() if low <= tick <= high]
    assert 2 <= len(ticks) <= 5 and {f"{tick:e}"[:3] for tick in ticks} <= {"1.0", "3.0"}


def test_the_heads_are_said_to_be_helped_or_harmed_only_beyond_noise():
    cases = [(0.5, 0.01, "a", "fixed_epochs"), (1.2, 0.01, "b", "tuned"), (1.2, 0.3, "c", "tuned")]
    runs = pd.concat([runs_with(r, noise, name, head=head) for r, noise, name, head in cases])
    fixed, tuned, _ = (table["wlmc"].str.split(" ±").str[0] for _, table in heads.outcomes(runs))
    assert [*fixed, *tuned] == ["helped -0.50", "HARMED +0.20", "unclear +0.20"]


def test_a_heatmap_shows_points_and_colours_only_clear_changes():
    figure = Figure()
    heatmaps.improvement(figure, pd.concat([runs_with(0.5, 0.01, "a"), runs_with(1.2, 0.3, "b")]))
    for ax in figure.axes[:2]:
        assert [text.get_text() for text in ax.texts] == ["−0.50", "+0.20"]
        assert ax.images[0].get_array().mask.ravel().tolist() == [False, True]


@pytest.mark.parametrize(("failures", "verdict"), [(0, "holds"), (9, "undecided"), (40, "fails")])
def test_the_bounds_verdict_follows_from_its_failures(failures, verdict):
    curve = pd.DataFrame({"regime": ["x"], "bound": 0.1, "failures": failures, "repeats": 200})
    tests = claims.judge(None, curve, {})
    assert tests["verdict"].tolist() == [verdict]


def test_names_stay_text_in_every_format(tmp_path):
    table = pd.DataFrame({"group": ["=SUM(A1)", "a|<b>$5_%", "-0.5"], "value": [-1.5, 2, 3]})
    formats.write_table(tmp_path / "t", "100%", table, table)
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == [
        "'=SUM(A1),-1.5",
        "a|<b>$5_%,2.0",
        "-0.5,3.0",
    ]
    assert r"| a\|&lt;b>\$5\_% |" in (tmp_path / "t.md").read_text()
    assert r"a\textbar{}$<$b$>$\$5\_\% & 2.0" in (tmp_path / "t.tex").read_text()


@pytest.mark.parametrize(("columns", "is_sideways"), [(3, False), (6, False), (11, True)])
def test_a_latex_table_is_as_wide_as_the_page_and_turns_if_it_must(columns, is_sideways):
    table = pd.DataFrame([["12.34 ± 0.56"] * columns]).add_prefix("oracle ")
    text = latex.latex(table, "A caption")
    shares = [float(share) for share in re.findall(r"p\{([\d.]+)", text)]
    assert len(shares) == columns and 0.98 <= sum(shares) <= 1
    assert (r"\begin{landscape}" in text) == is_sideways
