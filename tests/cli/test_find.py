import json
from pathlib import Path

import pandas as pd
import pytest

import wlmc


@pytest.fixture
def search(flags):
    return f"find scores.csv {flags.replace('--groups', '--features')}"


def test_find_agrees_with_the_library(wlmc_command, search):
    printed = json.loads(wlmc_command(f"{search} --json --report found.html").stdout)
    table = pd.read_csv("scores.csv", keep_default_na=False)
    labels = wlmc.PU(table["flagged"], design="one-sample", label_frequency=0.5)
    found = wlmc.find_groups(table["p"], labels, table[["region", "member", "age"]])
    assert printed == found.to_dict() and list(printed["rules"]) == ["region = NA"]
    assert "region = NA</strong>: scores are too high" in Path("found.html").read_text()


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("--features flagged", "--features: 'flagged' holds the labels"),
        ("--features agee", "Did you mean 'age'"),
        ("--categorical p", "not one of --features"),
        ("--level 2", "--level: must lie"),
        ("--max-rows 10", "--max-rows"),
        ("--report found.txt", "end its name in .html"),
    ],
)
def test_find_refuses_bad_flags(wlmc_command, search, more, message):
    assert message in wlmc_command(f"{search} {more}", exits=2).stderr
