"""What a saved corrector remembers, and the command as a process."""

import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import wlmc

WLMC = [sys.executable, "-m", "wlmc"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs signals, modes or /dev.")


@pytest.fixture
def audit(wlmc_command, flags):
    return lambda name, more="": wlmc_command(f"audit {name} {flags} {more}").stdout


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
    assert "never saw" not in wlmc_command("apply m.json t.csv --score p --output o.csv").stderr
    expected = model.predict(table["p"], groups)
    np.testing.assert_allclose(pd.read_csv("o.csv")["calibrated"], expected)


def test_how_scores_are_read_is_under_the_checksum(wlmc_command, flags):
    wlmc_command(f"fit scores.csv {flags} --method platt --output m.json")
    wlmc_command("apply m.json scores.csv --output before.csv")
    saved = json.loads(Path("m.json").read_text())
    assert saved["metadata"] == {}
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


@pytest.mark.parametrize(
    ("content", "encoding"),
    [("p,y\n", "utf-8"), ("p,y\nhigh,1\n" + "0.5,1\n" * 10**6, "utf-16")],
    ids=["empty", "long"],
)
def test_a_refusal_ends_with_its_exit_code_and_no_abort(content, encoding, wlmc_command):
    Path("t.csv").write_text(content, encoding=encoding)
    line = [*WLMC, "audit", "t.csv", "--score", "p", "--label", "y", "--regime", "clean"]
    assert subprocess.run(line, capture_output=True).returncode == 2
