import json
import re

import numpy as np
import pandas as pd
import pytest
from support import drawn

import wlmc

CLEAN = "--score p --label y --groups g0 --regime clean"
DRAWN = "--weight w --cluster person --stratum region"


@pytest.fixture
def survey(wlmc_command):
    scores, labels, groups = drawn("clean", 20_000, "none")
    rows = np.arange(20_000)
    table = pd.DataFrame({"p": scores, "y": labels.y, "g0": groups["g0"].astype(str)})
    table = table.assign(w=1 + 3 * labels.y, person=rows // 4, region=rows // 5000)
    table.to_csv("survey.csv", index=False)
    return table


def test_the_design_reaches_the_audit_and_the_fit(survey, wlmc_command):
    rows = survey["p"], wlmc.Clean(survey["y"]), survey[["g0"]]
    drawn = {"sample_weight": survey["w"], "clusters": survey["person"], "strata": survey["region"]}
    found = json.loads(wlmc_command(f"audit survey.csv {CLEAN} {DRAWN} --json").stdout)
    assert found["mc_interval"] == pytest.approx(wlmc.audit(*rows, **drawn).mc_interval)
    assert (found["clusters"], found["strata"]) == (5000, 4)
    wlmc_command(f"fit survey.csv {CLEAN} {DRAWN} --monotone --output m.json --report r.html")
    expected = wlmc.Multicalibrator(monotone=True).fit(*rows, **drawn).predict(rows[0], rows[2])
    np.testing.assert_allclose(wlmc.load("m.json").predict(rows[0], rows[2]), expected)
    assert expected.mean() > survey["p"].mean() + 0.1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"w": -2}, "column 'w', row 5: must not be negative"),
        ({"w": None}, "column 'w', row 5: a value is missing"),
        ({"person": None}, "column 'person', row 5: a value is missing"),
        ({"region": 9}, "column 'region', row 5: stratum '9' has only one cluster"),
    ],
)
def test_a_bad_design_is_named_by_column_and_row(change, message, survey, wlmc_command):
    survey = survey.astype(object)
    survey.loc[3, list(change)] = list(change.values())
    survey.to_csv("bad.csv", index=False)
    assert re.search(message, wlmc_command(f"audit bad.csv {CLEAN} {DRAWN}", exits=2).stderr)


def test_the_strict_gate_has_three_answers(survey, wlmc_command):
    audit = f"audit survey.csv {CLEAN} --pass-below"
    assert "Passed" in wlmc_command(f"{audit} 0.06").stderr
    assert "Cannot tell" in wlmc_command(f"{audit} 0.01", exits=4).stderr
    assert "Failed" in wlmc_command(f"{audit} 0.06 --weight w", exits=3).stderr
    wrong = "--regime noisy --false-positive-rate 0.4 --false-negative-rate 0"
    assert "contradict" in wlmc_command(f"{audit} 1 {wrong}", exits=4).stderr
    wlmc_command(f"{audit} nan", exits=2)


@pytest.mark.parametrize(
    ("name", "family"),
    [("quantiles", wlmc.QuantileBins), ("thresholds", wlmc.Thresholds), ("smooth", wlmc.Smooth)],
)
def test_the_witnesses_can_be_chosen(name, family, survey, wlmc_command):
    line = f"audit survey.csv {CLEAN} --witnesses {name} --bins 4 --json"
    expected = wlmc.audit(survey["p"], wlmc.Clean(survey["y"]), survey[["g0"]], witnesses=family(4))
    assert json.loads(wlmc_command(line).stdout)["mc"] == pytest.approx(expected.mc)
