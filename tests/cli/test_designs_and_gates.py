import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import drawn

import wlmc

CLEAN = "--score p --label y --groups g0 --regime clean"
CONTRADICTED = CLEAN.replace("clean", "noisy --false-positive-rate 0.4 --false-negative-rate 0")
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
    assert (
        "contradict"
        in wlmc_command(f"audit survey.csv {CONTRADICTED} --pass-below 1", exits=4).stderr
    )
    wlmc_command(f"{audit} nan", exits=2)


@pytest.mark.parametrize(
    ("name", "family"),
    [("quantiles", wlmc.QuantileBins), ("thresholds", wlmc.Thresholds), ("smooth", wlmc.Smooth)],
)
def test_the_witnesses_can_be_chosen(name, family, survey, wlmc_command):
    line = f"audit survey.csv {CLEAN} --witnesses {name} --bins 4 --json"
    expected = wlmc.audit(survey["p"], wlmc.Clean(survey["y"]), survey[["g0"]], witnesses=family(4))
    assert json.loads(wlmc_command(line).stdout)["mc"] == pytest.approx(expected.mc)


def test_neither_gate_passes_or_fails_contradicted_data(survey, wlmc_command):
    for limit in (0, 1):
        line = f"audit survey.csv {CONTRADICTED} --fail-above {limit}"
        assert "contradict" in wlmc_command(line, exits=4).stderr


def test_contradicted_data_are_fitted_only_on_request(survey, wlmc_command):
    line = f"fit survey.csv {CONTRADICTED} --method platt --output m.json"
    assert "--despite-contradictions" in wlmc_command(line, exits=4).stderr
    assert not Path("m.json").exists()
    assert "Warning" in wlmc_command(f"{line} --despite-contradictions").stderr
    assert Path("m.json").exists()


def test_a_row_of_no_weight_needs_no_label(survey, wlmc_command):
    survey["w"] *= survey.index % 10 > 0
    survey.to_csv("survey.csv", index=False)
    survey.assign(y=(survey["y"] * 1).where(survey["w"] > 0)).to_csv("gaps.csv", index=False)
    found, expected = (wlmc_command(f"audit {n}.csv {CLEAN} {DRAWN}") for n in ("gaps", "survey"))
    assert found.stdout == expected.stdout
    assert "row 2: a value is missing" in wlmc_command(f"audit gaps.csv {CLEAN}", exits=2).stderr


def test_compare_gives_the_audits_warnings(survey, wlmc_command):
    survey.assign(q=survey["p"] ** 2, w=np.where(survey.index, 1, 10**4)).to_csv("t.csv")
    audit = wlmc_command(f"audit t.csv {CLEAN} --weight w --json").stdout
    line = "compare t.csv --scores p,q --label y --regime clean --weight w"
    assert json.loads(audit)["warnings"][0] in wlmc_command(line).output


def test_a_check_on_the_fitted_rows_is_noticed(survey, wlmc_command):
    wlmc_command(f"fit survey.csv {CLEAN} --method platt --output m.json")
    survey.sample(frac=1, random_state=0).to_csv("same.csv", index=False)
    survey.assign(p=survey["p"] ** 1.01).to_csv("other.csv", index=False)
    assert "was fitted on" in wlmc_command("apply m.json same.csv --output o.csv").stderr
    assert not wlmc_command("apply m.json other.csv --output o.csv").stderr


def test_a_stratum_of_one_cluster_can_be_centred(survey, wlmc_command):
    survey.loc[:3, "region"] = 9
    survey.to_csv("survey.csv", index=False)
    drawn = {"sample_weight": survey["w"], "clusters": survey["person"], "strata": survey["region"]}
    expected = wlmc.audit(survey["p"], wlmc.Clean(survey["y"]), **drawn, lonely_strata="centre")
    line = f"survey.csv --score p {DRAWN} --lonely-strata centre"
    assert wlmc_command(f"audit {line} --label y --regime clean").stdout.strip() == repr(expected)
    wlmc_command(f"fit {line} --label y --regime clean --method platt --output m.json")
    printed = wlmc_command(f"choose {line} --budget 200 --output o.csv").stdout
    plan = wlmc.choose_rows(survey["p"], budget=200, **drawn, lonely_strata="centre")
    assert plan.attrs["forecast"] in printed and f"{DRAWN} --lonely-strata centre" in printed
    np.testing.assert_allclose(pd.read_csv("o.csv")["chance"], plan["chance"])
