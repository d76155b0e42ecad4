import datetime
import json
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import wlmc
from wlmc.io.formats.sparse_sheets import is_too_sparse
from wlmc.io.formats.workbook import has_merged_rows
from wlmc.io.reading import read_table
from wlmc.io.table import Dialect


@pytest.fixture
def audit(wlmc_command, flags):
    return lambda name, more="": wlmc_command(f"audit {name} {flags} --json {more}").stdout


@pytest.fixture
def copied(wlmc_command):
    """The cells of the workbook that `wlmc apply` writes, as a formula's result would be read."""
    wlmc.HistogramBinning().fit([0.5] * 4, wlmc.Clean([0, 0, 0, 1])).save("m.json")

    def copy(source):
        wlmc_command(f"apply m.json {source} --score p --output o.xlsx")
        cells = [cell for row in openpyxl.load_workbook("o.xlsx").active for cell in row]
        assert "f" not in {cell.data_type for cell in cells}
        return CalamineWorkbook.from_path("o.xlsx").get_sheet_by_index(0).to_python()

    return copy


def test_merged_cells_give_each_row_their_value(table, audit):
    table = table.sort_values(["region", "member"], ignore_index=True)
    table.to_csv("scores.csv", index=False)
    table.set_index(["region", "member", table.index]).to_excel("t.xlsx")
    assert openpyxl.load_workbook("t.xlsx").active.merged_cells
    assert audit("t.xlsx") == audit("scores.csv")


def ods_row(*texts, spanned=1):
    cell = '<table:table-cell office:value-type="string"{}><text:p>{}</text:p></table:table-cell>'
    span = f' table:number-rows-spanned="{spanned}"'
    cells = (cell.format(span * (text == "north"), text) for text in texts)
    return f"<table:table-row>{''.join(cells)}</table:table-row>"


def write_ods(rows):
    with zipfile.ZipFile("t.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="May">{rows}</table:table>')


def test_an_ods_file_is_refused_for_a_value_in_the_far_corner_but_not_for_formatting(wlmc_command):
    blank = '<table:table-cell table:number-columns-repeated="1024"/>'
    rows = ods_row("p", "y") + (ods_row("0.5", "1") + ods_row("0.5", "0")) * 20
    rows += f'<table:table-row table:number-rows-repeated="1048000">{blank}</table:table-row>'
    line = "audit t.ods --score p --label y --regime clean"
    write_ods(rows)
    assert "From 40 rows" in wlmc_command(line).stdout
    write_ods(rows + ods_row(*" " * 30))
    assert "stray cell" in wlmc_command(line, exits=2).stderr


@pytest.mark.parametrize("last_row", [1000, 1_048_575])
def test_an_xlsb_file_shows_how_far_its_cells_lie_apart(last_row, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsb", "w") as book:
        dimension = b"\x94\x01\x10" + struct.pack("<4I", 0, last_row, 0, 29)
        book.writestr("xl/worksheets/sheet1.bin", b"\x81\x01\x00" + dimension)
    assert is_too_sparse(tmp_path / "t.xlsb") == (last_row > 1000)


@pytest.mark.parametrize("spanned", [1, 2])
def test_an_ods_file_is_refused_if_an_empty_cell_may_be_merged(spanned, wlmc_command):
    pair = ods_row("0.5", "1", "north", spanned=spanned) + ods_row("0.5", "0")
    write_ods(ods_row("p", "y", "site") + pair * 20)
    line = "audit t.ods --score p --label y --regime clean"
    assert "From 40 rows" in wlmc_command(line).stdout
    if spanned == 1:
        assert "site is missing" in wlmc_command(f"{line} --groups site --json").stdout
    else:
        assert "empty cells in 'site'" in wlmc_command(f"{line} --groups site", exits=2).stderr


@pytest.mark.parametrize("last_row", [10, 11])
def test_an_xlsb_file_shows_whether_rows_are_merged(last_row, tmp_path):
    with zipfile.ZipFile(tmp_path / "t.xlsb", "w") as book:
        merged = b"\xb0\x01\x10" + struct.pack("<4I", 10, last_row, 0, 3)
        book.writestr("xl/worksheets/sheet1.bin", merged)
    assert has_merged_rows(tmp_path / "t.xlsb") == (last_row == 11)


def test_the_sheet_and_the_header_are_those_that_name_the_columns(table, audit):
    with pd.ExcelWriter("t.xlsx") as book:
        pd.DataFrame({"column": table.columns}).to_excel(book, sheet_name="Notes")
        pd.DataFrame([["Scores"]]).to_excel(book, sheet_name="May", index=False, header=False)
        table.to_excel(book, sheet_name="May", index=False, startrow=2)
    assert audit("t.xlsx") == audit("scores.csv")


def test_two_sheets_with_the_columns_need_a_choice(table, audit, wlmc_command, flags):
    with pd.ExcelWriter("t.xlsx") as book:
        table[:50].to_excel(book, sheet_name="April", index=False)
        table.to_excel(book, sheet_name="May", index=False)
    assert "--sheet" in wlmc_command(f"audit t.xlsx {flags}", exits=2).stderr
    assert audit("t.xlsx", "--sheet May") == audit("scores.csv")


def test_text_stays_text_and_numbers_keep_every_digit(copied):
    texts = [
        "00501",
        "=1+1",
        "#N/A",
        "1.10",
        "1e3",
        "12345678901234567891",
        "1-2",
        " a\x1b",
        "_x0041_",
    ]
    numbers = [42, -1.5, 0.1 + 0.2]
    pd.DataFrame({"p": 0.5, "=x": [*texts, *numbers]}).to_csv("t.csv", index=False)
    expected = [[0.5, cell, 0.25] for cell in (*texts, *numbers)]
    assert copied("t.csv") == [["p", "=x", "calibrated"], *expected]


@pytest.mark.parametrize("source", ["t.xlsx", "t.parquet"])
def test_cells_that_have_types_keep_them(source, copied):
    row = {
        "p": 0.5,
        "code": "12",
        "n": 12,
        "sum": "=1+1",
        "day": datetime.date(2024, 2, 1),
        "b": True,
    }
    pd.DataFrame([row]).to_parquet("t.parquet")
    book = openpyxl.Workbook()
    book.active.append(list(row))
    book.active.append(list(row.values()))
    book.active["D2"].data_type = "s"
    book.save("t.xlsx")
    assert copied(source) == [[*row, "calibrated"], [*row.values(), 0.25]]


@pytest.mark.parametrize(
    ("limit", "message"), [("Workbook.most_rows", "over 5 rows"), ("MAX_CHARACTERS", "cell of")]
)
def test_what_a_workbook_cannot_hold_is_refused(limit, message, copied, wlmc_command, monkeypatch):
    monkeypatch.setattr(f"wlmc.io.formats.workbook.{limit}", 5)
    assert message in wlmc_command("apply m.json scores.csv --score p --output o.xlsx", 2).stderr
    assert not Path("o.xlsx").exists()


def test_rows_can_be_chosen_labelled_and_audited_in_a_workbook(table, wlmc_command):
    printed = wlmc_command("choose scores.csv --score p --budget 100 --output o.xlsx").stdout
    book = openpyxl.load_workbook("o.xlsx")
    for *_, chosen, _, checked in book.active.iter_rows(min_row=2):
        checked.value = int(np.cos(checked.row) > 0) if chosen.value else None
    book.save("o.xlsx")
    found = json.loads(wlmc_command(printed.split("wlmc ")[-1] + " --json").stdout)
    assert (found["rows"], found["gold_labels"]) == (2000, 100)


def test_durations_and_long_numbers_stay_what_they_are(copied):
    row = [0.5, datetime.timedelta(hours=36), 2.5e15, 1e23]
    book = openpyxl.Workbook()
    book.active.append(["p", "stay", "amount", "more"])
    book.active.append(row)
    book.save("t.xlsx")
    assert copied("t.xlsx")[1] == [*row, 0.25]


def test_a_stray_cell_in_the_far_corner_takes_no_room(table, audit, wlmc_command, flags):
    table = table.sort_values(["region", "member"], ignore_index=True)
    table.to_csv("scores.csv", index=False)
    table.set_index(["region", "member", table.index]).to_excel("t.xlsx", startrow=5, startcol=2)
    book = openpyxl.load_workbook("t.xlsx")
    book.active["AD1048576"] = " "
    book.save("t.xlsx")
    assert len(read_table(Path("t.xlsx"), Dialect(), ["p"]).cells) == len(table) + 1
    assert audit("t.xlsx", "--skip-rows 5") == audit("scores.csv")
    book.active["AD1048576"] = "x"
    book.save("t.xlsx")
    assert "row 1048576" in wlmc_command(f"audit t.xlsx {flags}", exits=2).stderr
