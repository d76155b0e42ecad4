"""For the tests that run the command: a table, its flags, and a runner."""

import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import drawn

from wlmc.cli.main import main


@pytest.fixture
def table():
    scores, labels, groups = drawn("pu_one_sample", 2000, "none")
    return pd.DataFrame(
        {
            "p": (scores ** np.where(groups["g0"], 0.3, 1)).round(4),
            "flagged": labels.labeled.astype(int),
            "region": np.where(groups["g0"], "NA", np.where(groups["g1"], "Zürich", "None")),
            "member": groups["g2"],
            "age": (20 + 50 * np.random.default_rng(0).random(2000)).round(1),
        }
    )


@pytest.fixture
def flags():
    regime = "--regime pu --design one-sample --label-frequency 0.5"
    return f"--score p --label flagged --groups region,member,age {regime}"


@pytest.fixture
def wlmc_command(tmp_path, monkeypatch, table):
    """Runs the command in a folder that holds scores.csv, and checks its exit code."""
    monkeypatch.chdir(tmp_path)
    table.to_csv("scores.csv", index=False)

    def run(line, exits=0):
        result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
        assert result.exit_code == exits, result.output
        return result

    return run
