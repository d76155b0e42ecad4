"""Scores that are logits, percentages, or probabilities but for rounding."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import wlmc

CLEAN = "--label y --regime clean"


@pytest.fixture
def rows(wlmc_command):
    rng = np.random.default_rng(0)
    logits = rng.normal(-1, 1.3, 3000)
    right = expit(logits + 0.8)
    table = pd.DataFrame({"z": logits, "p": expit(logits), "calibrated": right})
    table = table.assign(percent=100 * table["p"], y=(rng.random(3000) < right) * 1)
    table.to_csv("t.csv", index=False)
    return table


@pytest.mark.parametrize(("name", "flag"), [("z", "--logits"), ("percent", "--percent")])
def test_corrected_scores_are_compared_as_probabilities(name, flag, rows, wlmc_command):
    found = wlmc_command(f"compare t.csv --scores {name},calibrated {flag} {CLEAN}")
    expected = wlmc.compare(
        {name: rows["p"], "calibrated": rows["calibrated"]}, wlmc.Clean(rows["y"])
    )
    assert found.stdout.strip() == repr(expected) and found.stdout.startswith(
        "calibrated is better"
    )
    assert "'calibrated' lies in [0, 1]" in found.stderr
    refusal = wlmc_command(f"audit t.csv --score calibrated {flag} {CLEAN}", exits=2).stderr
    assert f"{flag}: every score in 'calibrated' lies in [0, 1]" in refusal


def test_percentages_of_a_rare_outcome_are_not_taken_for_probabilities(rows, wlmc_command):
    rare = pd.DataFrame({"a": 2 * rows["p"], "b": rows["p"], "c": rows["p"] / 80})
    rare.assign(y=(rows.index % 150 == 0) * 1).to_csv("t.csv", index=False)
    notes = wlmc_command(f"compare t.csv --scores a,b,c --percent {CLEAN}").stderr
    assert "'c' lies" in notes and "'b'" not in notes


def test_probabilities_in_a_column_that_held_logits_are_refused(rows, wlmc_command):
    wlmc_command(f"fit t.csv --score z --logits {CLEAN} --method platt --output m.json")
    rows[["p"]].set_axis(["z"], axis=1).to_csv("new.csv", index=False)
    assert "fitted on logits" in wlmc_command("apply m.json new.csv --output o.csv", 2).stderr


def test_a_score_that_rounding_took_past_its_limit_is_at_the_limit(rows, wlmc_command):
    exact, rounded = rows["p"].copy(), rows["p"].copy()
    exact[:4], rounded[:4] = [1, 1, 0, 0], [np.nextafter(1, 2), 1.0000001, -1e-17, -1e-17]
    expected = repr(wlmc.audit(exact, wlmc.Clean(rows["y"])))
    assert repr(wlmc.audit(rounded, wlmc.Clean(rows["y"]))) == expected
    rows.assign(p=rounded).to_csv("t.csv", index=False)
    assert wlmc_command(f"audit t.csv --score p {CLEAN}").stdout.strip() == expected


def test_scores_a_little_above_one_are_not_called_percentages(rows, wlmc_command):
    rows.assign(p=1.3 * rows["p"]).to_csv("t.csv", index=False)
    message = wlmc_command(f"audit t.csv --score p {CLEAN}", exits=2).stderr
    assert "must lie in [0, 1]" in message and "--percent" not in message
