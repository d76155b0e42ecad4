import numpy as np
import pandas as pd
import pytest

from wlmc.pipeline.reporting import claims, formats
from wlmc.pipeline.reporting.results import AXES, REGIME


def runs_with(ratio, row_noise):
    """Seeds that agree exactly, so that only the test rows can make a verdict uncertain."""
    rng, rows = np.random.default_rng(0), []
    for method, mc in (("none", 0.01), ("wlmc", 0.01 * ratio)):
        names = dict.fromkeys(AXES, "x") | {"method": method}
        values = {
            "oracle_mc": mc,
            "oracle_resampled": mc * np.exp(row_noise * rng.normal(size=100)),
        }
        titles = {f"{axis}_title": name for axis, name in names.items()}
        rows += [names | titles | values | {"seed": seed} for seed in range(5)]
    return pd.DataFrame(rows)


@pytest.mark.parametrize(
    ("ratio", "row_noise", "verdict"),
    [(0.8, 0.01, "holds"), (1.2, 0.01, "fails"), (0.8, 0.3, "undecided"), (1, 0, "undecided")],
)
def test_a_verdict_follows_from_the_results_and_their_noise(ratio, row_noise, verdict):
    (test,) = claims.lower_mc(runs_with(ratio, row_noise), "wlmc", "none", [REGIME])
    assert (test.estimate, test.verdict) == (pytest.approx(ratio), verdict)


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
