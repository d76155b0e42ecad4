"""An engine's sums give what the rows in memory give."""

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import wlmc
from benchmarks.agreement import GROUPS, REGIMES, assert_same_audit, both_audits, table
from wlmc.auditing import auditor
from wlmc.groups import Grouped, membership
from wlmc.io.formats import delimited, feather
from wlmc.tables import atoms, spread

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
MADE_BEFORE = wlmc.Clean([0, 1])
ENGINES = {
    "duckdb": lambda rows: duckdb.from_arrow(pa.table(rows)),
    "polars": lambda rows: pl.from_pandas(rows).lazy(),
}


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("regime", REGIMES)
@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_gives_the_audit_of_the_rows_in_any_order(engine, regime, weight):
    shuffled = table().sample(frac=1, random_state=0, ignore_index=True)
    assert_same_audit(*both_audits(ENGINES[engine](shuffled), regime, weight))


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("regime", REGIMES)
def test_a_digest_gives_the_audit_that_summing_each_row_does(regime, weight, monkeypatch):
    rows, (label, supervision) = table(), REGIMES[regime]
    given = rows["p"], supervision(rows[label]), rows[GROUPS]
    digested = wlmc.audit(*given, sample_weight=weight and rows[weight], draws=200)
    monkeypatch.setattr(auditor, "FEW_KINDS", 0)
    by_row = wlmc.audit(*given, sample_weight=weight and rows[weight], draws=200)
    pd.testing.assert_frame_equal(digested.groups, by_row.groups, rtol=2e-3, atol=1e-5)
    assert repr(digested) == repr(by_row)
    assert (digested.brier, digested.accuracy) == pytest.approx((by_row.brier, by_row.accuracy))


@pytest.mark.parametrize("regime", ["pu", "gold"])
@pytest.mark.parametrize("kind", ["csv", "parquet", "folder"])
def test_a_file_in_batches_gives_the_audit_of_its_rows(kind, regime, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 200_000)
    monkeypatch.setattr(feather, "BATCH_ROWS", 2_500)
    path = tmp_path / f"t.{kind}"
    if kind == "csv":
        table().to_csv(path, index=False)
    else:
        table().to_parquet(path, partition_cols=["children"] if kind == "folder" else None)
    assert_same_audit(*both_audits(path, regime, "w"))


@pytest.mark.parametrize("source", [pd.DataFrame, pl.from_pandas, pa.table])
def test_eager_tables_intersections_and_thresholds(source):
    rows = table().astype({"site": "category"})
    options = {"depth": 2, "min_size": 100, "witnesses": wlmc.Thresholds(7)}
    assert_same_audit(*both_audits(source(rows), "gold", rows=rows, **options))


def test_crowded_rare_scores_get_the_same_bands():
    rows = table().assign(p=0.004 + table()["eta"] / 1000)
    found, expected = both_audits(ENGINES["duckdb"](rows), "clean", rows=rows)
    assert len(found.bands["bin"].unique()) > 15
    assert_same_audit(found, expected)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(allow_nan=True) | st.integers(-30, 30).map(float), min_size=1, max_size=60),
    st.sampled_from([1, 1e-12]),
)
def test_any_numbers_are_cut_where_they_are_in_memory(values, scale):
    column = np.resize(np.array(values) * scale, 300) + np.arange(300) // 100 * scale
    rows = table()[:300].assign(x=column)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(spread, "FEW_ROWS", 20)
        found, expected = both_audits(pl.from_pandas(rows).lazy(), "clean", None, rows, ["x"])
    pd.testing.assert_frame_equal(
        found.groups[["group", "rows"]], expected.groups[["group", "rows"]]
    )


def test_logits_and_names_that_engines_read_as_patterns():
    rows = table()[3:].assign(p=lambda t: logit(t["p"].clip(0.001, 0.999)))
    rows = rows.rename(columns={"p": "a.b", "site": "Rows"})
    expected = wlmc.audit(wlmc.Logits(rows["a.b"]), wlmc.Clean(rows["y"]), rows["Rows"])
    for engine in ENGINES.values():
        source = engine(rows.reset_index(drop=True))
        found = wlmc.audit_table(source, score="a.b", label="y", groups="Rows", logits=True)
        np.testing.assert_allclose(found.groups["gap"], expected.groups["gap"], atol=1e-9)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"clusters": "site"}, "clusters: a design with clusters needs the rows in memory"),
        ({"strata": "site"}, "strata: .* needs the rows in memory"),
        ({"witnesses": wlmc.Smooth()}, "Smooth needs the rows"),
        ({"witnesses": wlmc.QuantileBins()}, "QuantileBins needs the rows"),
        ({"label": ["y", "said"], "supervision": wlmc.Annotators}, "Annotators needs the rows"),
        (
            {"label": ["y", "w"], "supervision": lambda t: wlmc.SD(t.y, pair=t.w, prior=0.3)},
            "SD needs the rows",
        ),
        (
            {"label": ["y", "w"], "supervision": lambda t: wlmc.Gold(t.y, t.w > 1)},
            "must give Gold its cheap as it stands",
        ),
        ({"groups": ["sight"]}, "has no column 'sight'. Did you mean 'site'"),
        ({"score": "site"}, "column 'site': must be numbers"),
        ({"supervision": lambda _: MADE_BEFORE}, "must make its labels from the columns"),
        ({"level": 2}, "level"),
    ],
)
def test_what_cannot_be_summed_is_refused_before_any_row_is_read(options, message):
    def never(_):
        raise AssertionError("A row was read.")

    source = pl.from_pandas(table()).lazy()
    source = source.map_batches(never, schema=source.collect_schema())
    with pytest.raises(wlmc.InputError, match=message):
        wlmc.audit_table(source, **{"score": "p", "label": "y"} | options)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"p": np.nan}, {}, "column 'p': a value is missing"),
        ({"p": 1.5}, {}, r"column 'p': must lie in \[0, 1\], but found 1.5"),
        ({"y": 2}, {}, "column 'y': must be 0 or 1, but found 2"),
        ({"w": -1}, {"sample_weight": "w"}, "column 'w': must not be negative"),
        ({"eta": 0}, {"label": "eta", "supervision": REGIMES["pconf"][1]}, "column 'eta': is 0"),
        ({"even": 3}, {"label": "even", "supervision": wlmc.Gold}, "must be 0, 1 or missing"),
        ({}, {"groups": "id"}, "like an identifier"),
        ({}, {"label": "eta", "supervision": lambda r: wlmc.Soft(r.clip(0, 0.9))}, "as they stand"),
        (
            {},
            {"supervision": lambda y: wlmc.PU(y, design="one-sample", prior=y.mean())},
            "must treat each row by itself",
        ),
    ],
)
@pytest.mark.parametrize("engine", ENGINES)
def test_one_bad_row_is_named(engine, change, options, message):
    rows = table().assign(id=table().index.astype(str))
    rows.loc[4321, list(change)] = list(change.values())
    with pytest.raises(wlmc.InputError, match=message):
        wlmc.audit_table(ENGINES[engine](rows), **{"score": "p", "label": "y"} | options)


def test_an_answer_as_long_as_the_table_is_refused(monkeypatch):
    monkeypatch.setattr(atoms, "MAX_ATOMS", 100)
    with pytest.raises(wlmc.InputError, match="Audit fewer of these columns"):
        wlmc.audit_table(table(), score="p", label="y", groups=GROUPS)
    with pytest.raises(wlmc.InputError, match="has no rows"):
        wlmc.audit_table(ENGINES["duckdb"](table()[:0]), score="p", label="y")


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
    held = model.predict_table(tmp_path / "t.csv", score="p")
    written = model.predict_table(tmp_path / "t.csv", score="p", output=tmp_path / "o.parquet")
    for found in (held, pd.read_parquet(written)):
        np.testing.assert_allclose(found["calibrated"], expected, rtol=0, atol=1e-12)
    with pytest.raises(wlmc.InputError, match="would overwrite"):
        model.predict_table(tmp_path / "t.csv", score="p", output=tmp_path / "t.csv")
    with pytest.raises(wlmc.InputError, match="already has 'calibrated'"):
        model.predict_table(held, score="p")


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(1, 9), min_size=1, max_size=4), st.integers(1, 2), st.integers(0, 99))
def test_every_way_to_sum_over_groups_gives_the_same(sizes, depth, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({f"g{i}": rng.integers(size, size=300) for i, size in enumerate(sizes)})
    members = Grouped.of(frame.assign(flag=rng.random(300) < 0.5), depth).membership
    inside, values = members.indicator(slice(None)) * 1.0, rng.random((2, members.n_patterns))
    for sparse, cube_cost in ((1.0, 0), (0.0, 0), (0.0, np.inf)):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(membership, "SPARSE", sparse)
            patch.setattr(membership, "CUBE_COST", cube_cost)
            own = members.only(list(range(members.n_groups)))
            np.testing.assert_allclose(own.sum_patterns(values), values @ inside.T)
            shared = (inside * values[:, None]) @ inside.T
            np.testing.assert_allclose(own.overlaps(values), shared, rtol=1e-4)
