"""JSON arrays, and records whose keys differ."""

import json
from pathlib import Path

import pytest

from wlmc.io.reading import read_table
from wlmc.io.table import Dialect


def test_an_array_of_records_is_read_as_the_same_rows_in_csv(table, wlmc_command, flags):
    table.to_json("t.json", orient="records", indent=2)
    expected = wlmc_command(f"audit scores.csv {flags}").stdout
    assert wlmc_command(f"audit t.json {flags}").stdout == expected


@pytest.mark.parametrize(
    ("layout", "message"),
    [({"orient": "records", "lines": True}, "in .jsonl"), ({}, "one object for each row")],
)
def test_other_json_is_refused(layout, message, table, wlmc_command, flags):
    table.to_json("t.json", **layout)
    assert message in wlmc_command(f"audit t.json {flags}", exits=2).stderr


def test_an_array_that_is_named_as_lines_is_told_its_name(table, wlmc_command, flags):
    table.to_json("t.jsonl", orient="records")
    assert "end the name in .json" in wlmc_command(f"audit t.jsonl {flags}", exits=2).stderr


def test_an_absent_key_is_a_gap(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"a": 1}\n{"b": "x"}\n{"a": 3, "b": null}\n')
    cells = read_table(tmp_path / "t.jsonl", Dialect()).cells
    assert cells.to_pydict() == {"a": [1, None, 3], "b": [None, "x", None]}


def test_keys_that_are_not_in_use_take_no_room(wlmc_command, monkeypatch):
    monkeypatch.setattr("wlmc.io.formats.records.MOST_ABSENT", 1000)
    records = ({"p": 0.5, "y": row % 2, f"key{row}": 1} for row in range(200))
    Path("t.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert "200 rows" in wlmc_command("audit t.jsonl --score p --label y --regime clean").stdout
    line = "choose t.jsonl --score p --budget 30 --output o.csv"
    assert "over 1,000 empty cells" in wlmc_command(line, exits=2).stderr
