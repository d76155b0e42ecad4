"""The benchmarks' own machinery. Their figures are measured elsewhere."""

import re
import subprocess
import sys
from functools import partial

import pandas as pd
import pytest
from support import ROOT

from benchmarks import output, validity
from benchmarks.speed import measuring, tables, targets
from benchmarks.speed.__main__ import figure, merged
from benchmarks.speed.measuring import Line

on_linux = pytest.mark.skipif(
    sys.platform != "linux", reason="Peak memory is read as Linux has it."
)


@pytest.fixture
def evidence(tmp_path, monkeypatch):
    (tmp_path / "page.md").write_text(
        "a\n<!-- one -->\nold\n<!-- end -->\n<!-- two -->\n<!-- end -->\n"
    )
    (tmp_path / "measured.csv").write_text("page,table,commit,CPU minutes,command\n")
    monkeypatch.setattr(output, "EVIDENCE", tmp_path)
    monkeypatch.setattr(output, "MEASURED", tmp_path / "measured.csv")
    monkeypatch.setattr(sys, "orig_argv", ["python3", "-m", "gold", "--data", str(tmp_path)])
    return tmp_path


def test_each_table_is_recorded_with_the_last_commit_that_measured_it(evidence, monkeypatch):
    for name, commit in (("one", "aaaaaaa"), ("two", "0012e34"), ("one", "ccccccc")):
        monkeypatch.setattr(output, "COMMIT", commit)
        output.publish(name, pd.DataFrame({name: [commit]}))
    measured = pd.read_csv(evidence / "measured.csv", dtype=str).set_index("table")
    assert measured["commit"].to_dict() == {"one": "ccccccc", "two": "0012e34"}
    assert set(measured["command"]) == {"python -m gold --data PATH"}
    cells = re.findall(r"^\| (\w+) \|$|old", (evidence / "page.md").read_text(), re.M)
    assert cells == ["one", "ccccccc", "two", "0012e34"]


def test_a_table_without_a_marker_is_not_lost_in_silence(evidence):
    with pytest.raises(LookupError, match="three"):
        output.publish("three", pd.DataFrame({"a": [1]}))


def test_changed_code_marks_the_commit_and_changed_results_do_not(tmp_path):
    git = partial(subprocess.run, cwd=tmp_path, check=True, capture_output=True)
    git(["git", "init"])
    git(["git", "-c", "user.name=a", "-c", "user.email=a@b", "commit", "--allow-empty", "-m", "a"])
    (tmp_path / "benchmarks/results").mkdir(parents=True)
    (tmp_path / "benchmarks/results/speed.csv").touch()
    clean = output.commit_of(tmp_path)
    (tmp_path / "benchmarks/power.py").touch()
    assert re.fullmatch("[0-9a-f]+", clean)
    assert output.commit_of(tmp_path) == f"{clean}+changes"


def test_make_runs_every_benchmark():
    makefile = (ROOT / "Makefile").read_text("utf-8").replace("\\\n", "")
    listed = re.findall(r"^BENCHMARKS = (.*)", makefile, re.M)[0].split()
    programs = [
        path.relative_to(ROOT / "benchmarks").parts[0].removesuffix(".py")
        for path in ROOT.glob("benchmarks/**/*.py")
        if "def main()" in path.read_text("utf-8")
    ]
    assert sorted(listed) == sorted(programs)


def test_cells_of_the_grid_that_are_not_run_again_keep_their_verdicts():
    every = validity.cases_of("plain", seed=0)
    kept = validity.recorded(output.RESULTS / "validity_plain.csv", every, chosen=[0])
    assert list(kept.index) == list(range(1, len(every)))
    assert validity.by_entry_point(kept)["beyond the limits"].sum() == 0


def test_a_task_that_is_timed_again_replaces_only_its_own_lines():
    def lines(name, seconds, *sizes):
        return [Line(name, size, seconds, 1, "floor", 1, 1) for size in sizes]

    raw = pd.DataFrame(columns=["part", *Line._fields])
    raw = merged(raw, "commands", lines("audit", 1, 10))
    raw = merged(raw, "python", lines("audit", 2, 10, 20) + lines("fit", 3, 10))
    raw = merged(raw, "python", lines("audit", 4, 10))
    kept = raw[["part", "name", "seconds"]].to_numpy().tolist()
    assert kept == [["python", "audit", 4], ["python", "fit", 3], ["commands", "audit", 1]]


@pytest.mark.parametrize(
    ("name", "ours", "theirs", "met"),
    [
        ("evaluate", (1, 1), (7.1, 1), True),
        ("evaluate", (1, 1), (6.9, 100), False),
        ("wlmc audit", (4.9, 100), (1, 1), True),
        ("wlmc audit", (5.1, 1), (1, 1), False),
        ("wlmc audit, memory", (4, 110), (1, 100), True),
        ("wlmc audit, memory", (1, 130), (1, 100), False),
    ],
)
def test_a_target_is_judged_by_its_own_ratio(name, ours, theirs, met):
    verdict = targets.TARGETS[name].verdict(Line(name, 1, *ours, "", *theirs))
    assert (verdict["met"] == "yes") == met


def test_a_figure_keeps_three_digits():
    assert [figure(x) for x in (1.234e-4, 0.5, 100, 12_345)] == ["0.000123", "0.5", "100", "12,300"]


@on_linux
def test_a_commands_peak_is_its_own_and_a_failure_is_no_time():
    idle = measuring.of_command("-S", "-c", "pass", enough=0)
    full = measuring.of_command("-S", "-c", "b'x' * 100 * 2**20", enough=0)
    assert idle.peak_mb < measuring.peak_mb() / 2
    assert full.peak_mb - idle.peak_mb == pytest.approx(100, abs=10)
    with pytest.raises(ChildProcessError, match="ZeroDivisionError"):
        measuring.of_command("-S", "-c", "1 / 0")


def test_a_file_of_several_parts_keeps_each_clusters_rows_together(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MILLION", 400)
    table = pd.read_parquet(tables.Files(tmp_path, most_rows=1_000).of(tables.clustered, 5_000))
    assert len(table) == table["p"].nunique() == 1_000
    assert table["household"].is_monotonic_increasing
