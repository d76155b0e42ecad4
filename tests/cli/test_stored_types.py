"""A column gives the same result however it is stored."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import wlmc


def on_edges():
    """Each score is 8 points off, in opposite directions, so one bin for both would hide it."""
    y = np.append(np.arange(100) < 68, np.arange(100) < 62)
    return pd.DataFrame({"p": [0.6] * 100 + [0.7] * 100, "y": y})


@pytest.mark.parametrize("dtype", ["float32", "Float32", "float32[pyarrow]", "float16"])
def test_narrow_floats_on_a_bins_edge_stay_in_their_bin(dtype):
    table = on_edges().astype({"p": dtype})
    assert wlmc.audit(table["p"], wlmc.Clean(table["y"])).ece == pytest.approx(0.08)
    both = pd.DataFrame({"0": 1 - table["p"], "1": table["p"]})
    assert wlmc.audit(both, wlmc.Clean(table["y"])).ece == pytest.approx(0.08)


def test_so_they_do_from_a_file_and_an_engine(wlmc_command):
    on_edges().astype({"p": "float32"}).to_parquet("t.parquet")
    for source in ("t.parquet", pl.scan_parquet("t.parquet")):
        assert wlmc.audit_table(source, score="p", label="y").ece == pytest.approx(0.08)
    said = wlmc_command("audit t.parquet --score p --label y --regime clean --json").stdout
    assert json.loads(said)["ece"] == pytest.approx(0.08)

    model = wlmc.HistogramBinning().fit(on_edges()["p"], wlmc.Clean(on_edges()["y"]))
    for found in (
        model.predict_table("t.parquet", score="p"),
        model.predict_table(pl.scan_parquet("t.parquet"), score="p").collect(),
    ):
        assert found["calibrated"][199] == pytest.approx(0.62)
    assert model.predict(np.float32(0.7)) == pytest.approx(0.62)


@pytest.mark.parametrize("file", ["t.csv", "t.parquet"])
def test_a_corrector_learns_from_dates_and_infinities_and_is_applied_to_them(file, wlmc_command):
    rng = np.random.default_rng(0)
    day, p = rng.integers(0, 300, 6000), rng.uniform(0.1, 0.5, 6000)
    ratio = np.where(rng.random(6000) < 0.6, np.inf, rng.normal(size=6000))
    eta = p + 0.25 * (day >= 200) + 0.15 * np.isinf(ratio)
    date = pd.Timestamp("2025-01-01") + pd.to_timedelta(day, unit="D")
    table = pd.DataFrame({"p": p, "y": rng.random(6000) < eta, "date": date, "ratio": ratio})
    table.to_csv("t.csv", index=False)
    table.to_parquet("t.parquet")
    wlmc_command(
        f"fit {file} --score p --label y --regime clean --features date,ratio --output m.json"
    )
    wlmc_command(f"apply m.json {file} --output o.csv")
    applied = pd.read_csv("o.csv")["calibrated"]
    assert np.abs(applied - eta).mean() < 0.05
    in_python = wlmc.load("m.json").predict(p, features=table[["date", "ratio"]])
    np.testing.assert_allclose(applied, in_python, atol=1e-9)
