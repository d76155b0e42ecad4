"""The smoke experiment through Snakemake, in a copy of the project."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from support import ROOT

SNAKEMAKE = [sys.executable, "-m", "snakemake", "--config", "hydra=experiment=smoke", "--cores"]


def copy_of_project(folder):
    for name in ("src", "conf", "rules", "profiles", "data/bundled"):
        shutil.copytree(ROOT / name, folder / name)
    shutil.copy(ROOT / "Snakefile", folder)
    return folder


def snakemake(folder, *arguments):
    done = subprocess.run([*SNAKEMAKE, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def planned(folder):
    return set(
        re.findall(r"^(?:local)?rule (\w+):", snakemake(folder, "1", "--dry-run"), re.MULTILINE)
    )


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = copy_of_project(tmp_path_factory.mktemp("project"))
    snakemake(folder, "2")
    return folder


def test_it_writes_every_table_and_figure_and_then_has_nothing_to_do(project):
    runs = pd.read_csv(project / "results/smoke/runs.csv")
    assert len(runs) == len(runs.groupby(["backbone", "regime", "method"])) == 2 * 2 * 8
    mc = runs[runs["backbone"] == "naive_bayes"].groupby("method")["oracle_mc"].mean()
    assert mc["wlmc"] < mc["none"] / 3
    assert len(list((project / "figures/smoke").glob("figure*.p??"))) == 12
    assert "Error against sample size: not run" in (project / "results/smoke/claims.md").read_text(
        "utf-8"
    )
    provenance = json.loads((project / "results/smoke/provenance.json").read_text())
    assert provenance["data"]["adult"]["rows"] == 3000 and "torch" in provenance["packages"]
    assert planned(project) == set()


@pytest.mark.parametrize(
    ("file", "reruns"),
    [
        ("pipeline/figures/canvas.py", {"estimation_figure", "correction_figures"}),
        (
            "correction/boosting.py",
            {"correct", "estimate", "collect", "tables", "claims", "provenance"}
            | {"estimation_figure", "correction_figures"},
        ),
    ],
)
def test_an_edit_reruns_only_what_depends_on_it(file, reruns, project):
    source = project / "src/wlmc" / file
    original = source.read_bytes()
    source.write_bytes(original + b"\nEDITED = True\n")
    try:
        assert planned(project) == reruns | {"all"}
    finally:
        source.write_bytes(original)


def test_a_killed_run_resumes_on_one_core_to_the_same_table(project, tmp_path):
    folder, quiet = copy_of_project(tmp_path), subprocess.DEVNULL
    running = subprocess.Popen([*SNAKEMAKE, "1"], cwd=folder, stderr=quiet, start_new_session=True)
    while running.poll() is None and not list(folder.glob("data/cache/correct/.*.partial")):
        time.sleep(0.02)
    os.killpg(running.pid, signal.SIGKILL)
    assert running.wait() == -signal.SIGKILL
    snakemake(folder, "1", "--until", "tables")
    table = "results/smoke/runs.csv"
    assert (folder / table).read_bytes() == (project / table).read_bytes()
    assert not list(folder.glob("data/cache/*/.*.partial"))
