"""Corrected scores come back in the engine that the table is in."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import wlmc
from wlmc.simulation.agreement import GROUPS, table

ENGINES = {
    "duckdb": lambda rows: duckdb.from_arrow(pa.table(rows)),
    "polars": lambda rows: pl.from_pandas(rows).lazy(),
}


@pytest.fixture(scope="module")
def model():
    return wlmc.Multicalibrator().fit(table()["p"], wlmc.Clean(table()["y"]), table()[GROUPS])


@pytest.mark.parametrize("source", [*ENGINES.values(), pd.DataFrame, pl.from_pandas, pa.table])
def test_predictions_come_back_in_the_same_kind_of_table(source, model):
    given = source(table())
    found = model.predict_table(given, score="p")
    assert type(found) is type(given)
    found = pa.table(found.collect() if isinstance(found, pl.LazyFrame) else found).to_pandas()
    assert model.changed_ and list(found) == [*table(), "calibrated"]
    expected = model.predict(table()["p"], table()[GROUPS])
    np.testing.assert_allclose(found["calibrated"], expected, rtol=0, atol=1e-12)
    np.testing.assert_array_equal(found["rating"], table()["rating"])


@pytest.mark.parametrize("source", [*ENGINES.values(), pd.DataFrame, pa.table])
def test_each_class_gets_a_column(source):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.dirichlet([1, 1, 1], 300), columns=["p_a", "p_b", "p_c"])
    model = wlmc.TemperatureScaling().fit(rows, wlmc.Clean(rng.integers(3, size=300)))
    found = model.predict_table(source(rows), score=["p_c", "p_a", "p_b"], column="new")
    found = pa.table(found.collect() if isinstance(found, pl.LazyFrame) else found).to_pandas()
    assert model.changed_ and list(found) == [*rows, "new_c", "new_a", "new_b"]
    np.testing.assert_allclose(found[["new_a", "new_b", "new_c"]], model.predict(rows), atol=1e-12)


def test_duckdb_gets_its_other_columns_back_as_they_were():
    model = wlmc.PlattScaling().fit(table()["p"], wlmc.Clean(table()["y"]))
    source = duckdb.sql(
        """select 0.3::double as p, 1234567890123456.789::decimal(20, 3) as "a ""b",
        'nan'::double as n, [1, null] as list, date '2024-02-01' as day, 9007199254740993 as id,
        'x' as word, null::int as gap
        union all select 0.6, null, null, null, null, null, null, null"""
    )
    found = model.predict_table(source, score="p")
    assert found.types[:-1] == source.types
    assert repr([row[:-1] for row in found.fetchall()]) == repr(source.fetchall())


def test_predictions_for_a_path(model, tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    expected = model.predict(table()["p"], table()[GROUPS])
    with pytest.warns(wlmc.AssumptionWarning, match="rows that the corrector was fitted on"):
        held = model.predict_table(tmp_path / "t.csv", score="p")
        written = model.predict_table(tmp_path / "t.csv", score="p", output=tmp_path / "o.parquet")
    for found in (held, pd.read_parquet(written)):
        np.testing.assert_allclose(found["calibrated"], expected, rtol=0, atol=1e-12)
    with pytest.raises(wlmc.InputError, match="would overwrite"):
        model.predict_table(tmp_path / "t.csv", score="p", output=tmp_path / "t.csv")
    with pytest.raises(wlmc.InputError, match="already has 'calibrated'"):
        model.predict_table(held, score="p")
