"""With two columns of scores, the command gives what the positive one alone would."""

import json

import numpy as np
import pandas as pd
import pytest

from wlmc.cli.commands import audit as audit_command

#: Ways to name the same class, each with its labels' words.
SAME_CLASS = {
    "p_yes,p_no": "word",
    "p_no,p_yes --positive yes": "word",
    "fraud,legit --positive fraud": "name",
    "legit,fraud --positive FRAUD": "name",
}


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    p = rng.beta(2, 5, 1200).round(3)
    y = rng.random(1200) < p**0.8
    scores = {"p_yes": p, "p_no": 1 - p, "fraud": p, "legit": 1 - p, "1": p, "0": 1 - p}
    return pd.DataFrame(scores).assign(
        y=y * 1,
        word=np.where(y, "Yes", "No"),
        name=np.where(y, "fraud", "legit"),
        checked=pd.Series(y).where(rng.random(1200) < 0.3),
        vote=(y ^ (rng.random(1200) < 0.1)) * 1,
        site=rng.choice(["a", "b"], 1200),
        new_no=1 - p**0.8,
        new_yes=p**0.8,
    )


@pytest.fixture
def run(wlmc_command):
    def printed(command, line):
        return json.loads(wlmc_command(f"{command} scores.csv {line} --json").stdout)

    return printed


def gaps(result):
    return [group["gap"] for group in result["groups"]]


@pytest.mark.parametrize(
    "regime",
    [
        "clean --label y",
        "clean --label {}",
        "noisy --label {} --false-positive-rate 0.05 --false-negative-rate 0.2",
        "pu --label y --design one-sample --label-frequency 0.9",
        "gold --label checked --cheap vote",
        "soft --label new_yes",
    ],
)
def test_every_regime_takes_two_columns_whole_and_in_batches(regime, run, monkeypatch):
    expected = run("audit", f"--score p_yes --groups site --regime {regime.format('y')}")
    for short in (10_000, 100):
        monkeypatch.setattr(audit_command, "SHORT", short)
        for score, words in SAME_CLASS.items():
            found = run("audit", f"--score {score} --groups site --regime {regime.format(words)}")
            assert gaps(found) == pytest.approx(gaps(expected))


@pytest.mark.parametrize(
    ("one", "two"),
    [
        ("noisy --confusion .9:.1,.3:.7", "noisy --confusion .7:.3,.1:.9"),
        ("uu --shares 0=.1,1=.7 --prior .3", "uu --shares 0=.1:.9,1=.7:.3 --prior .3,.7"),
    ],
)
@pytest.mark.parametrize("score", ["p_yes,p_no", "fraud,legit --positive fraud", "1,0"])
def test_shares_follow_the_columns_as_they_were_given(score, one, two, run):
    found = run("audit", f"--score {score} --label y --regime {two}")
    expected = run("audit", f"--score p_yes --label y --regime {one}")
    assert gaps(found) == pytest.approx(gaps(expected))


@pytest.mark.parametrize(
    ("score", "step"),
    [
        ("p_yes,p_no --label word --positive yes", 1),
        ("p_no,p_yes --label word --positive no", -1),
        ("0,1 --label y --positive 0", -1),
    ],
)
def test_the_metrics_are_those_of_the_class_that_is_named(score, step, run, table):
    p, y = table[["p_no", "p_yes"][::step][1]], table["y"] == [0, 1][::step][1]
    found = run("evaluate", f"--score {score} --regime clean --threshold 0.4005")["table"]
    [precision] = [row["estimate"] for row in found if row["metric"] == "precision"]
    assert precision == pytest.approx(y[p >= 0.4005].mean())


def test_each_compared_model_has_an_order_of_its_own(run):
    clean = "--label y --regime clean"
    [found] = run("compare", f"--score p_yes,p_no --score new_no,new_yes {clean}")["brier"]
    [expected] = run("compare", f"--scores p_yes,new_yes {clean}")["brier"]
    assert found["difference"] == pytest.approx(expected["difference"])


def test_rows_are_chosen_alike(wlmc_command):
    chances = []
    for score in ("p_yes", *SAME_CLASS):
        flags = "--label true --cheap vote --budget 99 --output o.csv"
        wlmc_command(f"choose scores.csv --score {score} {flags}")
        chances.append(pd.read_csv("o.csv")["chance"].tolist())
    assert chances[1:] == chances[:1] * len(SAME_CLASS)


@pytest.mark.parametrize(
    ("flags", "name", "column", "others"),
    [
        ("p_yes,p_no --label y", "p_yes", "calibrated_yes", "p_no,p_yes"),
        ("fraud,legit --label y --positive fraud", "fraud", "calibrated_fraud", "legit,fraud"),
        ("fraud,legit --label name", "legit", "calibrated_fraud", "legit,fraud"),
        ("1,0 --label y --positive 0", "0", "calibrated_1", "0,1"),
        ("p_yes --label name --positive fraud", "fraud", "calibrated", "fraud"),
    ],
)
def test_a_fit_names_its_class_and_inverts_nothing(
    flags, name, column, others, wlmc_command, table
):
    line = f"fit scores.csv --score {flags} --regime clean --method platt --output m.json"
    assert f"The positive class is {name!r}." in wlmc_command(line).stdout
    assert json.loads(wlmc_command(f"{line} --json").stdout)["positive_class"] == name
    for score in ("", f"--score {others}"):
        done = wlmc_command(f"apply m.json scores.csv {score} --output o.csv")
        assert f"The positive class is {name!r}." in done.stdout and "fitted on" in done.stderr
        assert pd.read_csv("o.csv")[column].mean() == pytest.approx(table["y"].mean(), abs=1e-3)


@pytest.mark.parametrize(
    "command", ["audit", "evaluate", "find --features site", "monitor --state state.json"]
)
@pytest.mark.parametrize("score", ["fraud,legit", "p_yes"])
def test_every_command_names_the_class(command, score, wlmc_command):
    flags = f"--score {score} --label name --positive fraud --regime clean"
    alarm = "--tolerance 0.2" if "monitor" in command else ""
    printed = wlmc_command(f"{command} scores.csv {flags} {alarm}").stdout
    assert "The positive class is 'fraud'." in printed


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("fraud,legit --label y --regime clean", "--score: the names 'fraud' and 'legit' do not"),
        ("fraud,legit --label checked --regime gold", "name that class with --positive"),
        ("fraud,legit --label y --regime pu --design one-sample --prior 0.3", "--score: the names"),
        ("fraud,legit --label y --regime clean --positive frad", "Did you mean 'fraud'"),
        ("p_yes,p_no --label name --regime clean", "matches neither 'p_no' nor 'p_yes'"),
        ("p_yes,p_no --label y --regime clean --positive no", "matches neither"),
    ],
)
def test_what_stays_ambiguous_is_refused(flags, message, wlmc_command):
    assert message in wlmc_command(f"audit scores.csv --score {flags}", exits=2).stderr
