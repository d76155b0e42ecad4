"""The file that `wlmc choose` writes, the command that it prints, and edits to that file."""

import json
from pathlib import Path

import pandas as pd
import pytest

GOLD = "--score p --label checked --regime gold --chance chance"


def labelled(rows):
    return rows.assign(checked=rows["flagged"].where(rows["chosen"].astype(int) == 1))


@pytest.fixture
def drawn(wlmc_command):
    wlmc_command("choose scores.csv --score p --budget 200 --output drawn.csv")
    rows = labelled(pd.read_csv("drawn.csv"))
    rows.to_csv("drawn.csv", index=False)
    return rows


@pytest.mark.parametrize("command", ["audit", "fit --output m.json --json"])
def test_labels_of_rows_that_were_not_chosen_do_not_count(command, drawn, wlmc_command):
    drawn.loc[drawn.index[drawn["chosen"] == 0][:50], "checked"] = 1
    drawn.to_csv("more.csv", index=False)
    found, expected = (wlmc_command(f"{command} {name}.csv {GOLD}") for name in ("more", "drawn"))
    assert found.stdout == expected.stdout
    assert "50 labels in 'checked' are on rows that were not chosen" in found.stderr
    assert not expected.stderr


EDITS = {
    "a chosen row deleted": lambda rows: rows.drop(rows["chosen"].idxmax()),
    "other rows deleted": lambda rows: rows.drop(rows.index[rows["chosen"] == 0][:20]),
    "a row no longer chosen": lambda rows: rows.assign(
        chosen=rows["chosen"].mask(rows.index == rows["chosen"].idxmax(), 0)
    ),
    "all rows twice": lambda rows: pd.concat([rows, rows]),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_draw_that_was_changed_is_refused(edit, drawn, wlmc_command):
    EDITS[edit](drawn).to_csv("t.csv", index=False)
    for command in (f"audit t.csv {GOLD}", f"fit t.csv {GOLD} --output m.json --max-rows 500"):
        assert "but the draw was '200 of 2000'" in wlmc_command(command, exits=2).stderr


def test_a_plan_from_python_is_checked_by_its_chances(drawn, wlmc_command):
    plan = drawn.drop(columns="draw_size").sort_values("p").round(6)
    plan.to_csv("t.csv", index=False)
    wlmc_command(f"audit t.csv {GOLD}")
    EDITS["a chosen row deleted"](plan).to_csv("t.csv", index=False)
    assert "but the draw was about 200" in wlmc_command(f"audit t.csv {GOLD}", exits=2).stderr


@pytest.mark.parametrize(
    ("saved", "flags", "output", "read"),
    [
        ({"sep": ";", "decimal": ","}, "", "o.parquet", None),
        ({"sep": ";", "decimal": ","}, "--decimal ,", "o.xlsx", None),
        ({"sep": ":"}, "--delimiter :", "o.txt", {"sep": ":"}),
        ({"sep": ":"}, "--delimiter :", "o.tsv", {"sep": "\t"}),
        ({"encoding": "cp1252"}, "--encoding cp1252", "o.csv", {"encoding": "cp1252"}),
        ({"encoding": "cp1252"}, "--encoding cp1252 --weight age", "o.jsonl", None),
    ],
)
def test_the_printed_command_reads_the_copy(saved, flags, output, read, table, wlmc_command):
    table.to_csv("t.txt", index=False, **saved)
    Path("t.txt").write_bytes(b"May\n" + Path("t.txt").read_bytes())
    line = f"choose t.txt --score p --groups region,age --budget 100 --skip-rows 1 {flags}"
    printed = wlmc_command(f"{line} --output {output}").stdout.splitlines()[-1]
    if output == "o.parquet":
        labelled(pd.read_parquet(output)).to_parquet(output)
    elif output == "o.xlsx":
        labelled(pd.read_excel(output, engine="openpyxl", keep_default_na=False)).to_excel(
            output, index=False
        )
    elif output == "o.jsonl":
        rows = labelled(pd.read_json(output, lines=True, dtype=False))
        rows.to_json(output, orient="records", lines=True)
    else:
        title = b"May\n" if Path(output).read_bytes().startswith(b"May") else b""
        labelled(
            pd.read_csv(output, skiprows=len(title[:1]), keep_default_na=False, **read)
        ).to_csv(output, index=False, **read)
        Path(output).write_bytes(title + Path(output).read_bytes())
    found = json.loads(wlmc_command(printed.strip().removeprefix("wlmc ") + " --json").stdout)
    assert (found["rows"], found["gold_labels"], len(found["groups"])) == (2000, 100, 8)
