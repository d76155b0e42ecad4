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
from wlmc.inputs import distributions
from wlmc.io import engines
from wlmc.io.formats import delimited
from wlmc.simulation.agreement import GROUPS, REGIMES, assert_same_audit, both_audits, table
from wlmc.stats import sufficient

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
MADE_BEFORE = wlmc.Clean([0, 1])
ENGINES = {
    "duckdb": lambda rows: duckdb.from_arrow(pa.table(rows)),
    "polars": lambda rows: pl.from_pandas(rows).lazy(),
}


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(engines, "BATCH_ROWS", 2_500)
    monkeypatch.setattr(distributions, "MOST_NUMBERS", 100)


@pytest.mark.parametrize(("engine", "weight"), [("duckdb", None), ("polars", "w")])
@pytest.mark.parametrize("regime", REGIMES)
def test_an_engine_gives_the_audit_of_the_rows_in_any_order(engine, regime, weight):
    shuffled = table().sample(frac=1, random_state=0, ignore_index=True)
    assert_same_audit(*both_audits(ENGINES[engine](shuffled), regime, weight))


UNLABELED = {
    "scattered": np.arange(6_000) % 7 < 3,
    "the first batch": np.arange(6_000) < 2_600,
    "the last batch": np.arange(6_000) > 4_900,
}


@pytest.mark.parametrize("where", UNLABELED)
@pytest.mark.parametrize("regime", [name for name in REGIMES if "gold" not in name])
def test_rows_of_no_weight_need_no_label_in_any_batch(regime, where):
    rows, label = table().copy(), REGIMES[regime][0]
    rows["w"] = rows["w"].mask(UNLABELED[where], 0)
    rows[label] = rows[label].convert_dtypes().mask(UNLABELED[where])
    assert_same_audit(*both_audits(ENGINES["duckdb"](rows), regime, "w", rows))


@pytest.mark.parametrize("where", UNLABELED)
@pytest.mark.parametrize("names", [["no", "yes"], ["a", "b", "c"]])
def test_rows_of_no_weight_need_no_class_in_any_batch(names, where):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.dirichlet(np.ones(len(names)), 6_000), columns=names)
    rows["y"] = pd.Series(rng.choice(names, 6_000)).mask(UNLABELED[where])
    rows["w"] = 1.0 - UNLABELED[where]
    expected = wlmc.audit(rows[names], wlmc.Clean(rows["y"]), sample_weight=rows["w"], draws=200)
    source = ENGINES["duckdb"](rows)
    found = wlmc.audit_table(source, score=names, label="y", sample_weight="w", draws=200)
    assert (found.brier, found.mc) == pytest.approx((expected.brier, expected.mc))


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("regime", REGIMES)
def test_pooled_rows_give_the_estimates_that_single_rows_do(regime, weight, monkeypatch):
    rows, (label, supervision) = table(), REGIMES[regime]
    given = rows["p"], supervision(rows[label]), rows[GROUPS]
    pooled = wlmc.audit(*given, sample_weight=weight and rows[weight], draws=200)
    accumulator = sufficient.SufficientStatistics
    monkeypatch.setattr(accumulator, "of", lambda rows, basis, _: accumulator.by_row(rows, basis))
    by_row = wlmc.audit(*given, sample_weight=weight and rows[weight], draws=200)
    estimates = ["rows", "mass", "gap", "gap_standard_error", "ece", "slope"]
    pd.testing.assert_frame_equal(pooled.groups[estimates], by_row.groups[estimates], rtol=1e-9)
    assert pooled.evidence == pytest.approx(by_row.evidence, rel=0.05, abs=0.01)
    assert (pooled.brier, pooled.accuracy) == pytest.approx((by_row.brier, by_row.accuracy))


@pytest.mark.parametrize("regime", ["pu", "gold"])
@pytest.mark.parametrize("kind", ["csv", "parquet", "folder"])
def test_a_file_in_batches_gives_the_audit_of_its_rows(kind, regime, tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK", 200_000)
    monkeypatch.setattr("wlmc.io.reading.GATHERED_ROWS", 1)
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
        patch.setattr(distributions, "FEW_ROWS", 20)
        patch.setattr(engines, "BATCH_ROWS", 130)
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
        ({"clusters": [1, 2]}, "clusters: must name columns"),
        ({"strata": "site"}, "strata: .* needs the rows in memory"),
        ({"witnesses": wlmc.Smooth()}, "Smooth needs the rows"),
        ({"witnesses": wlmc.QuantileBins()}, "QuantileBins needs the rows"),
        ({"label": ["y", "said"], "supervision": wlmc.Annotators}, "Annotators needs the rows"),
        (
            {"supervision": lambda y: wlmc.Pcomp(y.index % 2, pair=y.index // 2, prior=0.3)},
            "Pcomp needs",
        ),
        (
            {"supervision": lambda y: wlmc.PU(y, design="one-sample", label_frequency=0.5 + y / 4)},
            "a rate that differs by row needs the rows",
        ),
        ({"groups": ["sight"]}, "has no column 'sight'. Did you mean 'site'"),
        ({"score": "answer"}, "column 'answer': must be numbers"),
        ({"supervision": lambda _: MADE_BEFORE}, "must make its labels from the columns"),
        ({"level": 2}, "level"),
    ],
)
def test_what_cannot_be_summed_is_refused_by_the_first_batch(options, message):
    def source():
        yield table()
        raise AssertionError("More was read.")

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
    ],
)
@pytest.mark.parametrize("engine", ENGINES)
def test_one_bad_row_is_named(engine, change, options, message):
    rows = table().assign(id=table().index.astype(str))
    rows.loc[4321, list(change)] = list(change.values())
    with pytest.raises(wlmc.InputError, match=message):
        wlmc.audit_table(ENGINES[engine](rows), **{"score": "p", "label": "y"} | options)


def test_an_answer_as_long_as_the_table_is_refused(monkeypatch):
    monkeypatch.setattr(sufficient, "MOST_ENTRIES", 100)
    with pytest.raises(wlmc.NeedsRowsError, match="Audit fewer of these columns"):
        wlmc.audit_table(table(), score="p", label="y", groups=GROUPS)
    with pytest.raises(wlmc.InputError, match="has no rows"):
        wlmc.audit_table(ENGINES["duckdb"](table()[:0]), score="p", label="y")


def test_a_missing_logit_is_refused():
    rows = pa.table({"z": pa.array([0.5, None, -1.0]), "y": [0, 1, 1]})
    with pytest.raises(wlmc.InputError, match="column 'z': a value is missing"):
        wlmc.audit_table(rows, score="z", label="y", logits=True)


def test_a_categorical_label_is_read_by_its_values():
    rows = table().astype({"y": "category"})
    assert_same_audit(*both_audits(rows, "clean"))


def in_place(y):
    y[y == 0] = 1
    return wlmc.Gold(y)


BY_ROW = {
    "a label": ("even", lambda y: wlmc.Gold(y.replace({0: 1}))),
    "in place": ("even", in_place),
    "late soft labels": ("eta", lambda y: wlmc.Soft(y.mask(y.between(0.55, 0.75), 0.3))),
    "by a flag": (["even", "said"], lambda t: wlmc.Gold(t.even.mask(t.said == 1), t.said)),
    "a signal": (["even", "rating"], lambda t: wlmc.Gold(t.even, t.rating > 0.5, chance=0.05)),
    "a subclass": ("y", type("Mine", (wlmc.Clean,), {})),
}


@pytest.mark.parametrize("change", BY_ROW)
def test_the_function_runs_on_the_real_rows(change):
    label, supervision = BY_ROW[change]
    rows = table().sort_values("eta", ignore_index=True)
    found = wlmc.audit_table(rows, score="p", label=label, supervision=supervision, draws=200)
    assert_same_audit(found, wlmc.audit(rows["p"], supervision(rows[label].copy()), draws=200))


ACROSS_ROWS = {
    "a prior": ("flagged", lambda y: wlmc.PU(y, design="one-sample", prior=0.1 + y.mean() / 2)),
    "a chance": ("even", lambda y: wlmc.Gold(y, chance=0.01 + y.notna().mean() / 2)),
    "a median": ("eta", lambda y: wlmc.Clean(y > y.median())),
    "a maximum": ("eta", lambda y: wlmc.Soft(y / y.max())),
    "a neighbour": ("y", lambda y: wlmc.Clean(y.shift(fill_value=0))),
    "a signal's mean": (
        ["even", "rating"],
        lambda t: wlmc.Gold(t.even, t.rating - t.rating.mean()),
    ),
}


@pytest.mark.parametrize("order", ["w", "eta"])
@pytest.mark.parametrize("change", ACROSS_ROWS)
def test_a_function_that_looks_across_rows_is_refused(change, order):
    label, supervision = ACROSS_ROWS[change]
    with pytest.raises(wlmc.InputError, match="must treat each row by itself"):
        wlmc.audit_table(
            table().sort_values(order), score="p", label=label, supervision=supervision
        )


@pytest.mark.parametrize("regime", ["pu", "uu", "gold"])
def test_batches_that_are_no_sample_by_themselves_add_up(regime):
    rows = table().sort_values(["checked", "flagged", "answer", "site"], ignore_index=True)
    assert_same_audit(*both_audits(rows, regime, "w"))


def test_a_sensitivity_needs_no_further_pass():
    passes = []

    def batches():
        passes.append(1)
        return [table()[:4000], table()[4000:]]

    found, expected = both_audits(batches, "pu")
    read, curves = len(passes), [audit.sensitivity(points=3).curve for audit in (found, expected)]
    pd.testing.assert_frame_equal(*curves, rtol=1e-4)
    assert len(passes) == read


def test_a_table_that_changes_between_passes_is_refused():
    table, lengths = pd.DataFrame({"p": 0.5, "y": [0, 1] * 200}), iter(range(100, 400, 10))
    with pytest.raises(wlmc.InputError, match="rows in one pass and"):
        wlmc.audit_table(lambda: [table[: next(lengths)]], score="p", label="y")
