"""What `wlmc apply` writes holds the cells that it read, or it says which it cannot write."""

import datetime
import json
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import wlmc


@pytest.fixture
def apply(wlmc_command):
    wlmc.HistogramBinning().fit([0.5] * 4, wlmc.Clean([0, 0, 0, 1])).save("m.json")
    return lambda source, output, exits=0: wlmc_command(
        f"apply m.json {source} --score p --output {output}", exits
    )


def folder_of(*columns):
    Path("folder").mkdir()
    for number, column in enumerate(columns):
        rows = pa.table({"p": [0.5], "y": [number % 2], "x": column})
        pa.parquet.write_table(rows, f"folder/{number}.parquet")


def test_json_lines_get_one_more_key_and_no_other_change(apply):
    lines = [
        '{"p": 0.5, "n": 1, "id": 12345678901234567891, "in": {"a": ["2024-01-01"]}}',
        '{"n":2.50,"p":5e-1,"in":{"b":"\\u00e9"},"late":null}',
    ]
    Path("t.jsonl").write_bytes(f"{lines[0]}\r\n\r\n{lines[1]}".encode())
    apply("t.jsonl", "o.jsonl")
    expected = [line[:-1] + ', "calibrated": 0.25}' for line in lines]
    assert Path("o.jsonl").read_bytes().decode() == "\r\n".join(expected)


def test_a_key_that_choosing_fills_in_is_not_repeated(wlmc_command):
    records = [
        {"p": i / 100, "checked": None} | {"odd": 1} if i % 2 else {"p": 1} for i in range(99)
    ]
    records[0] |= {"odd": 1.5}
    Path("t.jsonl").write_text("\n".join(map(json.dumps, records)))
    wlmc_command("choose t.jsonl --score p --budget 30 --output first.jsonl")
    first = [json.loads(line) for line in Path("first.jsonl").read_text().splitlines()]
    first = [each | {"checked": i % 2} if each["chosen"] else each for i, each in enumerate(first)]
    Path("t.jsonl").write_text("\n".join(map(json.dumps, first)))
    wlmc_command("choose t.jsonl --score p --budget 20 --chance chance --output o.jsonl")
    for line, before in zip(Path("o.jsonl").read_text().splitlines(), first, strict=True):
        assert [key for key, _ in json.loads(line, object_pairs_hook=list)] == list(before)


def test_hashes_in_json_lines_keep_every_digit(apply):
    Path("t.jsonl").write_text('{"p": 0.5, "id": 12345678901234567891, "x": 1e23}\n')
    apply("t.jsonl", "o.csv")
    assert Path("o.csv").read_text() == "p,id,x,calibrated\n0.5,12345678901234567891,1e+23,0.25\n"


def test_two_objects_on_a_line_are_refused(apply):
    Path("t.jsonl").write_text('{"p": 0.5} {"p": 0.5}\n')
    assert "t.jsonl: line 1 is not one JSON object" in apply("t.jsonl", "o.jsonl", 2).stderr


@pytest.mark.parametrize(
    ("column", "output", "message"),
    [
        ([b"a"], "o.csv", "column 'x': holds bytes"),
        ([{"in": [b"a"]}], "o.jsonl", "column 'x': holds bytes"),
        ([float("inf")], "o.jsonl", "column 'x': cannot be written"),
        ([[float("nan")]], "o.jsonl", "column 'x': cannot be written"),
        (pa.array([10**8], pa.date32()), "o.csv", "column 'x': cannot be written"),
        ([{}], "o.parquet", "o.parquet: cannot be written in this format: Cannot write struct"),
    ],
)
def test_a_cell_that_a_format_cannot_hold_is_refused(column, output, message, apply):
    rows = pa.table({"p": [0.5], "x": column})
    with pa.ipc.new_file("t.feather", rows.schema) as file:
        file.write(rows)
    assert message in apply("t.feather", output, exits=2).stderr
    assert not Path(output).exists()


@pytest.mark.parametrize("output", ["o.parquet", "o.feather", "o.jsonl"])
def test_only_csv_can_repeat_a_header(output, apply):
    Path("t.csv").write_text("p,x,x\n0.5,1,2\n")
    assert "has 2 columns named 'x'" in apply("t.csv", output, exits=2).stderr


def test_numbers_are_written_as_they_would_be_typed(apply):
    pd.DataFrame({"p": [0.5], "x": [1e23]}).to_excel("t.xlsx", index=False)
    pd.DataFrame({"p": [0.5], "x": [0.1]}, dtype="float32").to_parquet("t.parquet")
    for source, cell in (("t.xlsx", "1e+23"), ("t.parquet", "0.1")):
        apply(source, "o.csv")
        assert Path("o.csv").read_text() == f"p,x,calibrated\n0.5,{cell},0.25\n"


def test_a_workbooks_error_cell_is_empty(apply):
    pd.DataFrame({"p": [0.5], "x": ["#DIV/0!"]}).to_excel("t.xlsx", index=False, engine="openpyxl")
    apply("t.xlsx", "o.csv")
    assert Path("o.csv").read_text() == "p,x,calibrated\n0.5,,0.25\n"


@pytest.mark.parametrize(
    "columns",
    [
        (pa.array([1], pa.int8()), [1000]),
        ([1], [1.5]),
        (pa.array([0.5], pa.float32()), [0.1]),
        ([None], ["007"]),
        (pa.array(["a"]).dictionary_encode(), ["b"]),
    ],
)
def test_a_folders_column_gets_a_type_that_holds_every_files(columns, apply):
    folder_of(*columns)
    apply("folder", "o.parquet")
    expected = [pa.array(each)[0].as_py() for each in columns]
    assert pa.parquet.read_table("o.parquet")["x"].to_pylist() == expected


@pytest.mark.parametrize("columns", [([7], ["007"]), ([True], [2]), (["a"], [1.5])])
def test_types_that_disagree_are_refused_if_the_column_is_read(columns, apply, wlmc_command):
    folder_of(*columns)
    assert "disagree on the type of the column 'x'" in apply("folder", "o.csv", exits=2).stderr
    assert "From 2 rows" in wlmc_command("audit folder --score p --label y --regime clean").stdout


def test_a_folders_key_keeps_its_zeros(apply):
    pd.DataFrame({"p": 0.5, "zip": ["00501", "10001"]}).to_parquet("folder", partition_cols=["zip"])
    apply("folder", "o.csv")
    assert Path("o.csv").read_text() == "p,zip,calibrated\n0.5,00501,0.25\n0.5,10001,0.25\n"


def test_sparks_far_timestamps_keep_their_year(apply):
    rows = pa.table({"p": [0.5], "until": [datetime.datetime(9999, 12, 31)]})
    pa.parquet.write_table(
        rows, "t.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    apply("t.parquet", "o.parquet")
    assert pa.parquet.read_table("o.parquet")["until"].to_pylist() == rows["until"].to_pylist()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_copy_keeps_the_title_the_encoding_and_the_decimal_mark(encoding, apply):
    Path("t.csv").write_bytes("sep=;\r\nMäy\r\np;x\r\n0,5;1,50\r\n".encode(encoding))
    apply("t.csv", "o.csv")
    expected = "sep=;\r\nMäy\r\np;x;calibrated\r\n0,5;1,50;0,25\r\n"
    assert Path("o.csv").read_bytes() == expected.encode(encoding)
