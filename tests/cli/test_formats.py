"""Other formats than CSV, pipes, and the command as a process."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy.special import logit

import wlmc

WLMC = [sys.executable, "-m", "wlmc"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs signals, modes or /dev.")


def zipped(table, name):
    table.to_stata("inner.dta", write_index=False, version=118)
    with zipfile.ZipFile(name, "w") as archive:
        archive.write("inner.dta")


def under_a_blank_row(table, name):
    with pd.ExcelWriter(name) as book:
        pd.DataFrame().to_excel(book, sheet_name="Empty")
        table.to_excel(book, index=False, startrow=1, startcol=1)


WRITERS = {
    "t.dta": lambda t, name: t.to_stata(name, write_index=False, version=118),
    "old.dta": lambda t, name: t.to_stata(name, write_index=False, version=114),
    "labelled.dta": lambda t, name: t.astype({"region": "category"}).to_stata(
        name, version=118, value_labels={"flagged": {0: "No", 1: "Yes"}}
    ),
    "t.xpt": pyreadstat.write_xport,
    "t.sav": pyreadstat.write_sav,
    "t.feather": pd.DataFrame.to_feather,
    "t.jsonl": lambda t, name: t.to_json(name, orient="records", lines=True),
    "t.ndjson.gz": lambda t, name: t.to_json(name, orient="records", lines=True),
    "t.xlsx": lambda t, name: t.to_excel(name, index=False),
    "spaced.XLSX": lambda t, name: (under_a_blank_row(t, "s.xlsx"), Path("s.xlsx").rename(name)),
    "t.zip": zipped,
    "folder": lambda t, name: t.to_parquet(name, partition_cols=["member"]),
}


@pytest.fixture
def audit(wlmc_command, flags):
    return lambda name, more="": wlmc_command(f"audit {name} {flags} {more}").stdout


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_result_of_the_csv(name, table, audit):
    table = table.assign(member=table["member"] * 1, age=table["age"].mask(table.index < 9))
    table.to_csv("scores.csv", index=False)
    WRITERS[name](table, name)
    assert audit(name) == audit("scores.csv")


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.xlsx", "t.dta"])
def test_dates_have_one_name_in_every_format(name, table, audit):
    table = table.assign(
        region=pd.to_datetime("2024-01-01") + pd.to_timedelta(table.index % 3, "D")
    )
    table = table.assign(member=table["member"] * 1)
    table.to_csv("scores.csv", index=False)
    dated = table.astype({"region": str}) if name == "t.jsonl" else table
    WRITERS.get(name, pd.DataFrame.to_parquet)(dated, name)
    assert audit(name, "--json") == audit("scores.csv", "--json")


def test_a_column_that_only_some_files_of_a_folder_have_is_not_dropped(table, wlmc_command, flags):
    Path("folder").mkdir()
    table.to_parquet("folder/1.parquet")
    table.assign(note="new").to_parquet("folder/2.parquet")
    wlmc_command(f"fit scores.csv {flags} --method platt --output m.json")
    message = wlmc_command("apply m.json folder --output o.csv", exits=2).stderr
    assert "only some of its files have the column 'note'" in message


def test_a_workbook_with_several_sheets_or_a_title_names_the_flag(
    table, audit, wlmc_command, flags
):
    with pd.ExcelWriter("t.xlsx") as book:
        table[:50].to_excel(book, sheet_name="April", index=False)
        pd.DataFrame([["Scores"]]).to_excel(book, sheet_name="May", index=False, header=False)
        table.to_excel(book, sheet_name="May", index=False, startrow=2)
    assert "--sheet" in wlmc_command(f"audit t.xlsx {flags}", exits=2).stderr
    assert "--skip-rows 2" in wlmc_command(f"audit t.xlsx {flags} --sheet May", exits=2).stderr
    assert audit("t.xlsx", "--sheet May --skip-rows 2") == audit("scores.csv")


@pytest.mark.parametrize(
    "suffix", ["dta", "sas7bdat", "xpt", "sav", "feather", "jsonl", "ods", "rds"]
)
@pytest.mark.parametrize("content", [b"", b"p,flagged\n0.5,1\n" * 50, b"[" * 100_000])
def test_a_damaged_file_is_refused_by_name(suffix, content, wlmc_command, flags):
    Path(f"t.{suffix}").write_bytes(content)
    message = wlmc_command(f"audit t.{suffix} {flags}", exits=2).stderr
    assert f"t.{suffix}" in message and "--encoding" not in message


@pytest.mark.parametrize(("place", "value", "message"), [(6, 1, "encrypted"), (8, 9, "Deflate64")])
def test_a_zip_that_cannot_be_opened_says_why(place, value, message, table, wlmc_command, flags):
    table.to_csv("t.csv.zip", index=False)
    content = bytearray(Path("t.csv.zip").read_bytes())
    # The flags or the method, in the member's own header and in the directory.
    content[place] = content[content.rindex(b"PK\x01\x02") + place + 2] = value
    Path("t.csv.zip").write_bytes(content)
    assert message in wlmc_command(f"audit t.csv.zip {flags}", exits=2).stderr


@pytest.mark.parametrize("name", ["o.dta", "o.json", "o.xlsx", "o.sav.gz", "o.csv.zst", "o.pq.gz"])
def test_an_output_that_cannot_be_written_is_refused(name, wlmc_command):
    assert "--output" in wlmc_command(f"apply scores.csv scores.csv --output {name}", 2).stderr
    assert not Path(name).exists()


@pytest.mark.parametrize("column", [0, 2, 5])
def test_stray_quotes_swallow_no_rows_in_silence(column, table, wlmc_command, flags):
    table.insert(column, "note", "ok")

    def with_ditto_marks(*rows):
        lines = table.to_csv(index=False).splitlines()
        lines = [line.replace("ok", '"') if i in rows else line for i, line in enumerate(lines)]
        Path("q.csv").write_text("\n".join(lines), encoding="utf-8")
        return f"audit q.csv {flags}"

    message = wlmc_command(with_ditto_marks(100, 1500), exits=2).stderr
    assert "row 101 opens a quote that takes in the next 1,400 lines" in message
    assert (
        "Warning: q.csv: row 101 opens a quote" in wlmc_command(with_ditto_marks(100, 101)).stderr
    )


def test_text_of_several_lines_is_no_stray_quote(table, wlmc_command, flags, audit):
    table.assign(note='Well, yes,\n\nbut "no", and\nso, on, and, so, on.\n').to_csv(
        "t.csv", index=False
    )
    result = wlmc_command(f"audit t.csv {flags}")
    assert (result.stdout, result.stderr) == (audit("scores.csv"), "")


def test_logits_are_read_when_said_and_remembered(table, audit, wlmc_command, flags):
    table["p"] += 1e-6  # A score on the edge of a bin could be rounded to either side.
    table.to_csv("scores.csv", index=False)
    table.assign(p=logit(table["p"])).to_csv("t.csv", index=False)
    assert "add --logits" in wlmc_command(f"audit t.csv {flags}", exits=2).stderr
    assert audit("t.csv", "--logits") == audit("scores.csv")
    wlmc_command(f"fit t.csv {flags} --logits --method platt --output m.json")
    wlmc_command("apply m.json t.csv --output o.csv")
    expected = wlmc.load("m.json").predict(table["p"])
    np.testing.assert_allclose(pd.read_csv("o.csv")["calibrated"], expected)


@pytest.mark.parametrize("values", [("true", "false"), ("1.0", "2.0"), ("007", "7"), (" a", "b ")])
def test_a_corrector_from_python_reads_a_file_as_it_read_the_values(values, table, wlmc_command):
    groups = {"g": np.where(table["region"] == "NA", *values)}
    model = wlmc.Multicalibrator().fit(table["p"], wlmc.Clean(table["flagged"]), groups)
    model.metadata_ = {"score": 0.91, "percent": True, "categorical": None}
    model.save("m.json")
    table.assign(**groups).to_csv("t.csv", index=False)
    assert "--score" in wlmc_command("apply m.json t.csv --output o.csv", exits=2).stderr
    assert not wlmc_command("apply m.json t.csv --score p --output o.csv").stderr
    expected = model.predict(table["p"], groups)
    np.testing.assert_allclose(pd.read_csv("o.csv")["calibrated"], expected)


def test_how_scores_are_read_is_under_the_checksum(wlmc_command, flags):
    wlmc_command(f"fit scores.csv {flags} --method platt --output m.json")
    wlmc_command("apply m.json scores.csv --output before.csv")
    saved = json.loads(Path("m.json").read_text())
    saved["metadata"] |= {"percent": True, "score": "age"}
    Path("m.json").write_text(json.dumps(saved))
    wlmc_command("apply m.json scores.csv --output after.csv")
    assert Path("after.csv").read_bytes() == Path("before.csv").read_bytes()
    saved["corrector"]["fitted_on"]["scale"] = "percent"
    Path("m.json").write_text(json.dumps(saved))
    assert "damaged" in wlmc_command("apply m.json scores.csv --output o.csv", exits=2).stderr


def test_a_version_1_file_keeps_its_column_and_its_scale(wlmc_command, table):
    saved = json.loads((Path(__file__).parents[1] / "calibration/saved/v1/platt.json").read_text())
    saved["metadata"] = {"score": "p", "categorical": [], "percent": True}
    Path("m.json").write_text(json.dumps(saved))
    table.assign(p=100 * table["p"]).to_csv("t.csv", index=False)
    wlmc_command("apply m.json t.csv --output o.csv")
    expected = wlmc.load("m.json").predict(table["p"])
    np.testing.assert_allclose(pd.read_csv("o.csv")["calibrated"], expected)


def test_names_in_any_script_are_printed_as_they_are(table, audit):
    for name in ("می\u200cخواهم", "東京\u3000都"):
        table.replace("NA", name).to_csv("t.csv", index=False)
        assert f"region={name}" in audit("t.csv")


@posix_only
def test_a_private_file_stays_private_when_it_is_replaced(wlmc_command, flags):
    for name in ("m.json", "o.csv"):
        Path(name).touch(0o600)
    wlmc_command(f"fit scores.csv {flags} --method platt --output m.json")
    wlmc_command("apply m.json scores.csv --output o.csv")
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in ("m.json", "o.csv")} == {0o600}


@posix_only
def test_pipes_lose_no_row_and_a_legacy_code_page_no_line(wlmc_command, flags, audit):
    content, legacy = Path("scores.csv").read_bytes(), os.environ | {"PYTHONIOENCODING": "cp1252"}

    def piped(line, **options):
        done = subprocess.run([*WLMC, *line.split()], input=content, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    expected = audit("scores.csv", "--depth 2")
    printed = piped(f"audit /dev/stdin {flags} --depth 2", env=legacy).decode("cp1252")
    assert "≤" in expected and printed == expected.replace("≤", "<=")
    wlmc_command(f"fit scores.csv {flags} --output m.json")
    wlmc_command("apply m.json scores.csv --output o.csv")
    assert piped("apply m.json - --output -") == Path("o.csv").read_bytes()


@posix_only
def test_a_command_that_is_told_to_stop_leaves_no_copy_of_the_rows(wlmc_command, flags):
    Path("scratch").mkdir()
    line, scratch = [*WLMC, "audit", "-", *flags.split()], {"TMPDIR": os.path.realpath("scratch")}
    with subprocess.Popen(line, stdin=subprocess.PIPE, env=os.environ | scratch) as process:
        while not any(Path("scratch").glob("*/table")):
            assert process.poll() is None
            time.sleep(0.02)
        process.terminate()
        assert process.wait() == 128 + signal.SIGTERM
    assert not any(Path("scratch").iterdir())
