import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from wlmc.pipeline.figures import correction, heatmaps
from wlmc.pipeline.figures.methods import method_styles
from wlmc.pipeline.reporting import claims, formats, heads
from wlmc.pipeline.reporting.results import AXES, DATASET, REGIME, RESAMPLED


def runs_with(ratio, row_noise, backbone="x", p_value=0.001, head=""):
    """Seeds that agree exactly, so that only the test rows can make a verdict uncertain."""
    rng, rows = np.random.default_rng(0), []
    for method, value in (("none", 0.01), ("wlmc", 0.01 * ratio)):
        names = dict.fromkeys(AXES, "x") | {"method": method, "backbone": backbone}
        values = {"oracle_p_value": p_value, "labels": "weak", "head": head}
        values |= {"weak_mc_low": 0.0, "weak_mc_high": 1.0}
        for measure, resampled in RESAMPLED.items():
            values |= {measure: value, resampled: value * np.exp(row_noise * rng.normal(size=100))}
        titles = {f"{axis}_title": name for axis, name in names.items()}
        rows += [names | titles | values | {"seed": seed} for seed in range(5)]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("ratio", "row_noise", "verdict"),
    [(0.8, 0.01, "holds"), (1.2, 0.01, "fails"), (0.8, 0.3, "undecided"), (1, 0, "undecided")],
)
def test_a_verdict_follows_from_the_results_and_their_noise(ratio, row_noise, verdict):
    (test,) = claims.lower_mc(runs_with(ratio, row_noise), "wlmc", "none", [DATASET, REGIME])
    assert (test.estimate, test.verdict) == (pytest.approx(ratio), verdict)


def test_each_model_is_judged_alone_and_a_sound_one_only_for_harm():
    models = [("helped", 0.1, 0.001), ("harmed", 1.5, 0.001), ("kept", 1.02, 0.6), ("hurt", 2, 0.6)]
    runs = pd.concat([runs_with(r, 0.01, name, p) for name, r, p in models], ignore_index=True)
    runs = pd.concat([runs, runs.assign(regime="y", regime_title="y")], ignore_index=True)
    found = {
        claim.statement.split()[1]: {test.case: test.verdict for test in claim.tests}
        for claim in claims.judge(runs, None, {})
        if claim.statement.startswith("WLMC")
    }
    assert found["works"] == {"x · helped": "holds", "x · harmed": "fails"}
    assert found["does"] == {"x · kept": "holds", "x · hurt": "fails"}


@pytest.mark.parametrize(("high", "share", "verdict"), [(1, 1, "holds"), (np.nan, 0, "fails")])
def test_a_missing_interval_does_not_cover(high, share, verdict):
    *_, test = claims.tracking(runs_with(0.5, 0.01).assign(weak_mc_high=high))
    assert (test.estimate, test.verdict) == (share, verdict)
    assert ("10 missing" in test.case) == (verdict == "fails")


def test_a_broken_model_does_not_carry_the_sound_ones():
    broken = runs_with(0.1, 0.01, "broken")
    broken[["oracle_mc", "oracle_resampled"]] *= 20
    runs = pd.concat([broken, runs_with(1.2, 0.01, "sound")], ignore_index=True)
    (claim,) = (c for c in claims.judge(runs, None, {}) if c.statement.startswith("WLMC lowers"))
    found = {test.case: round(test.estimate, 2) for test in claim.tests}
    assert found == {"x · broken": 0.1, "x · sound": 1.2}


def test_a_method_keeps_its_colour_whatever_else_is_in_the_sweep():
    def colours(*methods):
        runs = pd.DataFrame({"method": methods, "method_title": methods})
        return {name: look["color"] for name, look in method_styles(runs).items()}

    many = colours("none", "wlmc", "platt", "temperature", "mine")
    assert len(set(many.values())) == 5
    assert colours("mine", "temperature").items() < many.items()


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
    assert [claim.verdict for claim in claims.judge(None, curve, {})][:3] == [
        "not run",
        verdict,
        "not run",
    ]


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
