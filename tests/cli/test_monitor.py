import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wlmc
from wlmc.simulation.streams import Scenario, Stream

RUN = "monitor log.csv --score score --label label --groups site,age --state m.json"
CLEAN = f"{RUN} --regime clean --time day"


def log(**scenario):
    scenario = Scenario(batches=6, **scenario)
    stream = Stream.drawn(scenario, np.random.default_rng(0), shift=1.5, site="b", onset=3)
    weeks = pd.to_timedelta(7 * stream.table["time"] + stream.table.index % 7, "D")
    return stream, stream.table.assign(day=pd.Timestamp("2024-01-01") + weeks)


def test_the_loop_of_a_scheduler(wlmc_command):
    stream, table = log()
    table.query("time < 3").to_csv("log.csv", index=False)
    assert "No alarm after 3 batches" in wlmc_command(f"{CLEAN} --period week").output
    table.assign(better=table["score"]).to_csv("log.csv", index=False)
    shown = wlmc_command(f"{CLEAN} --report m.html", exits=3).output
    assert "site=b: scores are too low" in shown and "since about batch 2024-01-22" in shown
    assert "site=b" in Path("m.html").read_text("utf-8")
    again = json.loads(wlmc_command(f"{CLEAN} --json", exits=3).output)
    expected = wlmc.Monitor().update(**stream.arguments()).evidence
    assert (again["counted"], again["evidence"]) == ([], pytest.approx(expected))

    before = Path("m.json").read_bytes()
    for other in ("--score better", "--tolerance 0.01", "--groups time", "--weight time"):
        refused = wlmc_command(f"{CLEAN} {other}", exits=2).output
        assert f"Error: {other.split()[0]}: is" in refused and "restart" in refused
    assert "not a corrector" in wlmc_command("apply m.json log.csv --output x.csv", exits=2).output
    assert Path("m.json").read_bytes() == before
    assert "since the restart" in wlmc_command(f"{CLEAN} --score better --restart").output


def test_missing_labels_wait_and_say_so_in_the_exit_code(wlmc_command):
    log(lost=0.01)[1].to_csv("log.csv", index=False)
    assert "has missing labels" in wlmc_command(f"{CLEAN} --period week", exits=4).output
    shown = wlmc_command(f"{CLEAN} --restart --delay 1 --as-of 2024-01-29").output
    assert "No alarm after 3 batches" in shown and "must wait" in shown


def test_gold_labels_and_a_design_give_what_the_library_does(wlmc_command):
    stream, table = log(regime="chosen gold", weighted=True, clustered=True)
    table.to_csv("log.csv", index=False)
    flags = "--regime gold --cheap judge --chance chance --weight weight --cluster cluster"
    found = json.loads(wlmc_command(f"{RUN} {flags} --time time --json").output)
    assert found["evidence"] == pytest.approx(wlmc.Monitor().update(**stream.arguments()).evidence)
