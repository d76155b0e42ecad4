"""The files of Stata, SAS and SPSS: their value labels, missing codes and dates."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest


@pytest.fixture
def rows(wlmc_command):
    rng = np.random.default_rng(0)
    scores = rng.uniform(0.2, 0.6, 600)
    return pd.DataFrame({"p": scores, "y": (rng.random(600) < scores) * 1, "g": np.arange(600) % 4})


@pytest.fixture
def audit(wlmc_command):
    line = "audit {} --score p --label y --regime clean --json {}"
    return lambda name, more="": json.loads(wlmc_command(line.format(name, more)).stdout)


@pytest.fixture
def copied(wlmc_command):
    def copy(source):
        wlmc_command(f"choose {source} --score p --budget 30 --output o.csv")
        return pd.read_csv("o.csv", dtype=str, keep_default_na=False)

    return copy


def sizes(found):
    return {group["group"]: group["rows"] for group in found["groups"][1:]}


def test_two_codes_with_one_label_are_two_groups(rows, audit):
    labels = {0: "North", 2: "Other", 3: "Other"}
    pyreadstat.write_dta(rows, "t.dta", variable_value_labels={"g": labels})
    expected = dict.fromkeys(["g=1", "g=North", "g=Other (2)", "g=Other (3)"], 150)
    assert sizes(audit("t.dta", "--groups g")) == expected


def test_a_measurement_with_a_labelled_top_is_cut_at_its_quartiles(rows, audit):
    rows["g"] = np.minimum(18 + rows.index % 70, 85)
    rows.to_csv("t.csv", index=False)
    pyreadstat.write_dta(rows, "t.dta", variable_value_labels={"g": {85: "85 or over"}})
    assert audit("t.dta", "--groups g") == audit("t.csv", "--groups g")


@pytest.mark.parametrize(
    ("codes", "labels", "flag"),
    [
        ((0, 1), ("Well", "Ill"), ""),
        ((0, 1), ("Well", "Ill"), "--positive 1"),
        ((0, 1), ("Well", "Ill"), "--positive ill"),
        ((2, 1), ("No", "Yes"), ""),
        ((1, 0), ("No", "Yes"), ""),
        ((1, 2), ("No", "Yes"), "--positive 2"),
    ],
)
def test_a_labelled_outcome_is_read_by_its_labels_or_its_codes(codes, labels, flag, rows, audit):
    rows.to_csv("t.csv", index=False)
    named = {"y": dict(zip(codes, labels, strict=True))}
    pyreadstat.write_sav(
        rows.assign(y=np.take(codes, rows["y"])), "t.sav", variable_value_labels=named
    )
    assert audit("t.sav", flag) | {"positive_class": None} == audit("t.csv")


def test_declared_missing_codes_are_gaps_in_an_audit_and_stay_in_a_copy(rows, audit, copied):
    rows["income"] = np.where(rows["g"] == 0, -9, 1000.5 + rows.index)
    labels = {"g": {0: "low", 1: "high", 2: "unsure", 3: "declined"}}
    missing = {"g": [{"lo": 2, "hi": 3}], "income": [-9]}
    pyreadstat.write_sav(rows, "t.sav", variable_value_labels=labels, missing_ranges=missing)
    found = sizes(audit("t.sav", "--groups g,income"))
    assert (found["g is missing"], found["income is missing"], len(found)) == (300, 150, 8)
    copy = copied("t.sav")
    assert copy["g"][:4].tolist() == list(labels["g"].values())
    assert copy["income"][:2].astype(float).tolist() == [-9, 1001.5]


def test_statas_lettered_gaps_are_gaps_in_an_audit_and_stay_in_a_copy(rows, audit, copied):
    rows["x"] = ["a" if row % 4 == 0 else row + 0.5 for row in rows.index]
    pyreadstat.write_dta(rows, "t.dta", missing_user_values={"x": ["a"]})
    found = sizes(audit("t.dta", "--groups x"))
    assert (found["x is missing"], len(found)) == (150, 5)
    assert copied("t.dta")["x"][:2].tolist() == [".a", "1.5"]


def test_a_date_or_a_time_that_python_cannot_hold_stays_its_number(rows, audit, copied):
    dates = rows.assign(near=22000.0, far=99999999.0)
    pyreadstat.write_dta(dates, "t.dta", variable_format={"near": "%td", "far": "%td"})
    assert audit("t.dta")["rows"] == 600
    assert copied("t.dta").loc[0, ["near", "far"]].tolist() == ["2020-03-26", "99999999.0"]
    times = rows.assign(clock=2 * 3600.0, waited=50 * 3600.0)
    pyreadstat.write_sav(times, "t.sav", variable_format={"clock": "TIME8", "waited": "TIME8"})
    assert copied("t.sav").loc[0, ["clock", "waited"]].tolist() == ["02:00:00", "180000.0"]


@pytest.mark.parametrize("encoding", ["utf-8", "UTF8", "latin-1"])
def test_an_encoding_is_used_however_it_is_spelled(encoding, rows, audit):
    town = "Nîmes".encode(encoding)
    rows.assign(town="~" * len(town)).to_stata("t.dta", write_index=False, version=117)
    Path("t.dta").write_bytes(Path("t.dta").read_bytes().replace(b"~" * len(town), town))
    assert sizes(audit("t.dta", f"--groups town --encoding {encoding}")) == {"town=Nîmes": 600}


def test_a_transport_files_tables_are_kept_apart(rows, audit, wlmc_command):
    pyreadstat.write_xport(rows, "a.xpt", file_format_version=5, table_name="CHECK")
    pyreadstat.write_xport(rows[:100], "b.xpt", file_format_version=5, table_name="TRAIN")
    # A library's header has three records of 80 bytes.
    Path("t.xpt").write_bytes(Path("a.xpt").read_bytes() + Path("b.xpt").read_bytes()[240:])
    line = "audit t.xpt --score p --label y --regime clean"
    assert "'CHECK', 'TRAIN'" in wlmc_command(line, exits=2).stderr
    assert audit("t.xpt", "--sheet CHECK") == audit("a.xpt")
    assert audit("t.xpt", "--sheet TRAIN") == audit("b.xpt")


def test_statas_floats_are_the_numbers_that_were_typed(rows, audit, copied):
    rows = rows.assign(p=rows["p"].round(1), dose=np.take([0.1, 0.2, 0.3, 0.6], rows["g"]))
    rows.to_csv("t.csv", index=False)
    rows.astype({"p": "float32", "dose": "float32"}).to_stata("t.dta", write_index=False)
    assert audit("t.dta", "--groups dose") == audit("t.csv", "--groups dose")
    assert copied("t.dta")["dose"][:4].tolist() == ["0.1", "0.2", "0.3", "0.6"]


def test_a_date_is_read_however_it_is_shown(rows, copied):
    cases = {
        "%tdnn/dd/CCYY": (24166, "2026-03-01"),
        "%-td": (-1, "1959-12-31"),
        "%dD/N/Y": (24166, "2026-03-01"),
        "%tcCCYY-NN-DD_HH:MM:SS": (24166.5 * 864e5, "2026-03-01 12:00:00"),
        "%tchh:MM_am": (0.25 * 864e5, "06:00:00"),
        "%tw": (66 * 52 + 9, "2026-03-05"),
        "%tmMon_CCYY": (66 * 12 + 2, "2026-03-01"),
        "%tq": (-1, "1959-10-01"),
        "%th": (66 * 2 + 1, "2026-07-01"),
    }
    formats = {f"d{number}": shown for number, shown in enumerate(cases)}
    dates = rows.assign(**{name: float(cases[shown][0]) for name, shown in formats.items()})
    dates.loc[1, list(formats)] = np.nan
    pyreadstat.write_dta(dates, "t.dta", variable_format=formats)
    found = copied("t.dta")[list(formats)]
    assert found.loc[0].tolist() == [expected for _, expected in cases.values()]
    assert set(found.loc[1]) == {""}
    pyreadstat.write_xport(rows.assign(d=24166.0), "t.xpt", variable_format={"d": "MONYY7"})
    assert copied("t.xpt")["d"][0] == "2026-03-01"
