"""Joining batches, reading them ahead, and finding a column's distinct cells across them."""

import datetime as dt
import threading
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from wlmc.io import values
from wlmc.io.batching import gathered, read_ahead
from wlmc.io.columns import DistinctCells
from wlmc.io.reading import table_file
from wlmc.io.table import Dialect, Header, Table


def as_table(column, before=0):
    header = Header(Path("t"), ["x"], types={"x": column.type})
    return Table.of_records(header, pa.table({"x": column}), before)


def test_runs_are_full_but_for_the_last():
    assert list(gathered([1, 2, 1, 9, 1], lambda size: size / 4)) == [[1, 2, 1], [9], [1]]


def test_reading_ahead_keeps_the_order_and_an_errors_place():
    def batches():
        yield from range(5)
        raise ValueError("damaged")

    ahead = read_ahead(batches())
    assert [next(ahead) for _ in range(5)] == [0, 1, 2, 3, 4]
    with pytest.raises(ValueError, match="damaged"):
        next(ahead)


@pytest.mark.parametrize(("used", "read"), [(1, 1), (3, 4)])
def test_reading_stops_one_batch_ahead_and_leaves_no_thread(used, read):
    threads, batches = set(threading.enumerate()), iter(range(100))
    ahead = read_ahead(batches)
    assert [next(ahead) for _ in range(used)] == list(range(used))
    ahead.close()
    assert next(batches) == read
    assert set(threading.enumerate()) <= threads


def test_joined_batches_keep_their_blank_rows_and_their_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr("wlmc.io.formats.delimited.BLOCK", 100)
    monkeypatch.setattr("wlmc.io.reading.GATHERED_ROWS", 70)
    rows = range(2, 300)
    lines = [f"{row},a" if row % 7 else "," for row in rows]
    (tmp_path / "t.csv").write_text("\n".join(["row,other", *lines]))
    with table_file(tmp_path / "t.csv", Dialect(), ["row"]) as file:
        batches = list(file.batches(["row"]))
    assert 2 < len(batches) <= 5
    expected = [row for row in rows if row % 7]
    assert np.concatenate([batch.row_numbers for batch in batches]).tolist() == expected
    assert np.concatenate([values.numbers(batch, "row") for batch in batches]).tolist() == expected


CELLS = [
    pa.array([3, 0, 255]),
    pa.array([1, 0, 256]),
    pa.array([1, 0, -255]),
    pa.array([1, 0, None], pa.int8()),
    pa.array([True, True, False]),
    pa.array([True, False, None]),
    pa.array([0.5, 1.0, float("nan")]),
    pa.array([Decimal(1), Decimal(2), Decimal(3)]),
    pa.array([dt.datetime(2020, 1, day) for day in (3, 1, 2)]),
    pa.array([dt.timedelta(days) for days in (3, 1, 2)]),
    pa.array(["b", "a", ""]),
    pa.DictionaryArray.from_arrays([3, 0, 1], ["a", "b", "unused", "c"]),
    pa.DictionaryArray.from_arrays([1, 0, None], ["a", "b"]),
    pa.nulls(3),
]


@pytest.mark.parametrize("cells", CELLS, ids=lambda cells: str(cells.type))
def test_a_cell_that_comes_late_is_found_in_its_place(cells):
    early = np.tile([0, 1], 40_000)
    column = cells.take(np.append(early, [2, 0]))
    texts = [str(cell) for cell in cells.to_pylist()]

    codes, stored = values.encoded(as_table(column), "x")
    assert [str(cell) for cell in stored.to_pylist()] == list(dict.fromkeys(texts))
    assert [str(cell) for cell in stored.take(codes[-4:]).to_pylist()] == [*texts, texts[0]]

    starts = range(0, len(column), 30_000)
    batches = [as_table(column[start : start + 30_000], start) for start in starts]
    sample = DistinctCells(batches[0].header, lambda _: batches, ["x"]).samples["x"]
    first_rows = [[1, 2, len(early) + 1][texts.index(text)] for text in dict.fromkeys(texts)]
    assert sample.row_numbers.tolist() == first_rows


def test_a_gap_fits_after_a_dictionary_that_fills_its_type():
    places = pa.array([127, None, 0], pa.int8())
    column = pa.DictionaryArray.from_arrays(places, list(map(str, range(128))))
    codes, stored = values.encoded(as_table(column), "x")
    assert stored.take(codes).to_pylist() == ["127", None, "0"]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_long_file_is_known_to_be_so_before_it_is_read(name, tmp_path, monkeypatch):
    monkeypatch.setattr("wlmc.io.formats.delimited.BLOCK", 1000)
    rows = pd.DataFrame({"x": np.arange(1000, 6000)})
    (rows.to_csv if name == "t.csv" else rows.to_parquet)(tmp_path / name, index=False)
    with table_file(tmp_path / name, Dialect(), ["x"]) as file:
        assert file.may_have_at_most(5000) and not file.may_have_at_most(2500)
