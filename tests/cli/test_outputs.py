"""A command replaces its own untouched output, and nothing else unless it is told to."""

from pathlib import Path

import pandas as pd
import pytest

import wlmc

CHOOSE = "choose scores.csv --score p --budget 100 --output"
CLEAN = "scores.csv --score p --label flagged --regime clean"
FIT = f"fit {CLEAN} --method platt --output"
APPLY = "apply m.json scores.csv --score p --output"


@pytest.fixture(autouse=True)
def model(wlmc_command):
    wlmc.HistogramBinning().fit([0.5] * 4, wlmc.Clean([0, 0, 0, 1])).save("m.json")


@pytest.fixture
def refused(wlmc_command):
    def check(line, name):
        before = Path(name).read_bytes()
        assert "add --overwrite" in wlmc_command(f"{line} {name}", exits=2).stderr
        assert Path(name).read_bytes() == before

    return check


def test_labels_that_were_entered_are_kept_unless_told(wlmc_command, refused):
    wlmc_command(f"{CHOOSE} o.csv")
    rows = pd.read_csv("o.csv")
    rows.assign(checked=rows["flagged"].where(rows["chosen"] == 1)).to_csv("o.csv", index=False)
    refused(CHOOSE, "o.csv")
    wlmc_command(f"{CHOOSE} o.csv --overwrite")
    assert pd.read_csv("o.csv")["checked"].count() == 0


@pytest.mark.parametrize(
    ("line", "name"),
    [
        (CHOOSE, "o.xlsx"),
        (APPLY, "o.csv.gz"),
        (APPLY, "o.parquet"),
        (FIT, "o.json"),
        (f"audit {CLEAN} --report", "o.html"),
    ],
)
def test_an_output_is_replaced_until_it_is_changed(line, name, table, wlmc_command, refused):
    wlmc_command(f"{line} {name}")
    first = Path(name).read_bytes()
    table[:500].to_csv("scores.csv", index=False)
    wlmc_command(f"{line} {name}")
    assert Path(name).read_bytes() != first
    Path(name).write_bytes(Path(name).read_bytes() + b"A note.")
    refused(line, name)


def test_what_another_command_wrote_is_kept(wlmc_command, refused):
    wlmc_command(f"{CHOOSE} o.csv")
    refused(APPLY, "o.csv")
    refused(FIT, "o.csv")
    state = Path(__file__).parents[1] / "monitoring" / "saved"
    Path("state.json").write_bytes(min(state.rglob("*.json")).read_bytes())
    refused(FIT, "state.json")


def test_a_correctors_notes_are_kept(refused):
    model = wlmc.load("m.json")
    model.metadata_ = {"approved": "in May"}
    model.save("m.json")
    refused(FIT, "m.json")


def test_an_input_is_never_replaced(wlmc_command):
    assert "would overwrite" in wlmc_command(f"{APPLY} scores.csv --overwrite", exits=2).stderr
