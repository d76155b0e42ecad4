"""JSON arrays, and records whose keys differ."""

import json
from pathlib import Path

import pytest

from wlmc.io.reading import read_table
from wlmc.io.table import Dialect


@pytest.mark.parametrize("name", ["t.json", "t.jsonl", "t.json.gz"])
@pytest.mark.parametrize("layout", [{}, {"indent": 2}, {"lines": True}])
def test_either_layout_is_read_under_either_name(name, layout, table, wlmc_command, flags):
    table.to_json(name, orient="records", **layout)
    expected = wlmc_command(f"audit scores.csv {flags}").stdout
    assert wlmc_command(f"audit {name} {flags}").stdout == expected


def test_other_json_is_refused(table, wlmc_command, flags):
    table.to_json("t.json")
    assert "one object for each row" in wlmc_command(f"audit t.json {flags}", exits=2).stderr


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
