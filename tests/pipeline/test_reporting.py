import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from wlmc.pipeline.figures import heatmaps
from wlmc.pipeline.reporting import claims, formats, heads
from wlmc.pipeline.reporting.results import AXES, DATASET, REGIME, RESAMPLED


def runs_with(ratio, row_noise, backbone="x", p_value=0.001, head=""):
    """Seeds that agree exactly, so that only the test rows can make a verdict uncertain."""
    rng, rows = np.random.default_rng(0), []
    for method, value in (("none", 0.01), ("wlmc", 0.01 * ratio)):
        names = dict.fromkeys(AXES, "x") | {"method": method, "backbone": backbone}
        values = {"oracle_p_value": p_value, "labels": "weak", "head": head, "weak_mc_high": 1}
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
        for claim in claims.judge(runs, None)
        if claim.statement.startswith("WLMC")
    }
    assert found["works"] == {"x · helped": "holds", "x · harmed": "fails"}
    assert found["does"] == {"x · kept": "holds", "x · hurt": "fails"}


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
    assert [claim.verdict for claim in claims.judge(None, curve)][:3] == [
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
