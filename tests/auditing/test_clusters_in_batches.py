"""Clusters whose rows lie together are audited in batches as they are in memory."""

from decimal import Decimal
from functools import cache
from itertools import pairwise

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy.special import softmax

import wlmc
from wlmc.auditing import evidence
from wlmc.io import clusters, engines
from wlmc.simulation.agreement import REGIMES, assert_same_audit, table

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
GROUPS = ["site", "member"]
ROWS = 1_500


@cache
def people():
    """Clusters of 1 to 7 rows, and one of 400. Each has a common error in its scores."""
    rng = np.random.default_rng(1)
    sizes = np.insert(rng.integers(1, 8, ROWS), 60, 400)
    person = np.repeat(rng.permutation(len(sizes)), sizes)[:ROWS]
    shift = rng.normal(0, 0.1, len(sizes))[person]
    return table()[:ROWS].assign(person=person, p=lambda t: (t["p"] + shift).clip(0, 1))


def cut(rows, *edges):
    return lambda: (rows[start:end] for start, end in pairwise([0, *edges, len(rows)]))


def in_memory(rows, regime="clean", weight=None, groups=GROUPS, **options):
    label, supervision = REGIMES[regime]
    drawn = {"sample_weight": weight and rows[weight], "clusters": rows["person"]}
    options = {"draws": 200} | options
    return wlmc.audit(rows["p"], supervision(rows[label]), rows[groups], **drawn, **options)


def in_batches(source, regime="clean", weight=None, groups=GROUPS):
    label, supervision = REGIMES[regime]
    named = {"score": "p", "label": label, "groups": groups, "supervision": supervision}
    return wlmc.audit_table(source, **named, sample_weight=weight, clusters="person", draws=200)


def assert_same(found, expected):
    assert_same_audit(found, expected)
    assert (found.clusters, found.warnings) == (expected.clusters, expected.warnings)


@pytest.mark.parametrize("regime", sorted(set(REGIMES) - {"clean, from words", "gold alone"}))
def test_every_kind_of_label(regime):
    # Sorted so, the first batch lacks some kinds of label. The second lies inside one cluster.
    rows = people()
    first_flag = rows.groupby("person")["flagged"].transform("max")
    rows = rows.iloc[np.argsort(first_flag.to_numpy(), kind="stable")].reset_index(drop=True)
    start = rows.index[rows["person"] == rows["person"].mode()[0]][0]
    found = in_batches(cut(rows, 300, start + 50, start + 200), regime, "w")
    assert_same(found, in_memory(rows, regime, "w"))


@pytest.mark.parametrize("regime", ["clean", "pu", "uu", "pconf", "gold"])
def test_pooled_clusters_give_what_each_clusters_own_totals_give(regime, monkeypatch):
    pooled = in_memory(people(), regime, draws=300)
    monkeypatch.setattr(evidence, "MOST_PRODUCTS", 0)
    assert_same(pooled, in_memory(people(), regime, draws=300))


@pytest.mark.parametrize("weight", [None, "w"])
@pytest.mark.parametrize("regime", ["clean", "noisy", "gold"])
def test_a_rare_outcome_and_few_true_labels(regime, weight, monkeypatch):
    """The later batches have no positive, and no true label."""
    rng = np.random.default_rng(3)
    is_early = np.arange(ROWS) < 500
    y = is_early & (rng.random(ROWS) < 0.03)
    rows = people().assign(p=people()["p"] / 30, y=y * 1, said=y ^ (rng.random(ROWS) < 0.1))
    rows = rows.assign(checked=rows["y"].where(is_early & (rng.random(ROWS) < 0.1)), chance=1 / 30)
    found = in_batches(cut(rows, 500, 1_100), regime, weight)
    monkeypatch.setattr(evidence, "MOST_PRODUCTS", 0)
    assert_same(found, in_memory(rows, regime, weight))


@settings(max_examples=6, deadline=None, phases=[Phase.generate], derandomize=True)
@given(st.lists(st.integers(1, 699), max_size=6), st.sampled_from(["clean", "pu"]))
def test_batches_of_any_sizes(edges, regime):
    rows = people()[:700]
    assert_same(in_batches(cut(rows, *sorted(edges)), regime), in_memory(rows, regime))


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.lists(st.integers(-2, 5), min_size=1, max_size=12), st.integers(1, 5), st.booleans())
def test_a_cluster_is_in_one_batch_or_is_refused(names, size, are_sorted):
    rows = pd.DataFrame({"name": sorted(names) if are_sorted else names}).reset_index()
    lie_together = (rows["name"].diff() != 0).sum() == len(set(names))
    try:
        batches = list(clusters.whole_clusters(cut(rows, *range(size, len(rows), size))(), "name"))
    except wlmc.NeedsRowsError:
        assert not lie_together
        return
    assert sum(batch["name"].nunique() for batch in batches) == len(set(names))
    assert sorted(pd.concat(batches)["index"]) == list(range(len(rows)))
    longest = rows["name"].value_counts().max()
    assert max(map(len, batches)) <= size + longest


@pytest.mark.parametrize("kind", ["duckdb", "polars", "csv", "parquet"])
def test_engines_and_files(kind, tmp_path, monkeypatch):
    monkeypatch.setattr(engines, "BATCH_ROWS", 350)
    monkeypatch.setattr("wlmc.io.formats.delimited.BLOCK", 50_000)
    monkeypatch.setattr("wlmc.io.reading.GATHERED_ROWS", 1)
    # As numbers, 7 and 07 would be one name.
    person = people()["person"]
    rows = people().assign(person=np.where(person % 2, "0", "") + (person // 2).astype(str))
    source = tmp_path / f"t.{kind}"
    if kind == "csv":
        rows.to_csv(source, index=False)
    elif kind == "parquet":
        rows.to_parquet(source, row_group_size=350)
    else:
        source = (
            pl.from_pandas(rows).lazy() if kind == "polars" else duckdb.from_arrow(pa.table(rows))
        )
    assert_same(in_batches(source, "noisy"), in_memory(people(), "noisy"))


def test_other_assumptions_need_no_rows():
    found, expected = in_batches(cut(people(), 700), "pu"), in_memory(people(), "pu")
    tables = (result.sensitivity(points=3).curve for result in (found, expected))
    pd.testing.assert_frame_equal(*tables, rtol=1e-3, atol=1e-6)


def test_checks_of_the_labels_count_clusters_and_not_rows():
    """Whole clusters are flagged and checked, which would be far too many for single rows."""
    rows = people()[:1_200].assign(person=np.arange(1_200) // 40)
    rows = rows.assign(member=rows["person"] < 15, flagged=rows["person"] % 5 < 2)
    rows = rows.assign(even=rows["y"].where(rows["person"].isin([0, 3, 5, 8, 11, 20])))
    flagged = {
        "label": "flagged",
        "supervision": lambda y: wlmc.PU(y, design="one-sample", prior=0.3),
    }
    for labels in (flagged, {"label": "even", "supervision": wlmc.Gold}):
        named = {"score": "p", "groups": "member", "draws": 200, **labels}
        as_rows = wlmc.audit_table(rows, **named)
        as_clusters = wlmc.audit_table(cut(rows, 450), clusters="person", **named)
        assert as_rows.contradictions[0] not in as_clusters.contradictions
        assert len(as_clusters.contradictions) < len(as_rows.contradictions)


@pytest.mark.parametrize("regime", ["clean", "complementary", "gold"])
def test_several_classes(regime, monkeypatch):
    rng = np.random.default_rng(2)
    person = np.arange(600) // 5
    scores = softmax(rng.normal(size=(120, 3))[person], axis=1)
    y = rng.integers(3, size=120)[person]
    given = {"clean": y, "complementary": (y + 1) % 3, "gold": np.where(person % 3, np.nan, y)}
    rows = pd.DataFrame(scores, columns=list("abc")).assign(y=given[regime], person=person)
    supervision = getattr(wlmc, regime.capitalize())
    named = {"score": list("abc"), "label": "y", "supervision": supervision, "draws": 200}
    found = wlmc.audit_table(cut(rows, 303), **named, clusters="person")

    def whole():
        return wlmc.audit(rows[list("abc")], supervision(rows["y"]), clusters=person, draws=200)

    expected = whole()
    pd.testing.assert_frame_equal(found.groups, expected.groups, rtol=1e-3, atol=1e-6)
    monkeypatch.setattr(evidence, "MOST_PRODUCTS", 0)
    assert expected.brier_interval == pytest.approx(whole().brier_interval)


def test_each_batch_may_have_its_own_types():
    rows = people().assign(site=people()["children"] * 1.5 + np.arange(ROWS) // 250 * 10)
    types = [np.int16, float, "category", lambda names: names.map(Decimal), "Int64"]

    def batches():
        for part, kind in zip(cut(rows, 301, 402, 903, 1_204)(), types, strict=False):
            names = part["person"]
            names = kind(names) if kind is types[3] else names.astype(kind)
            yield part.assign(person=names, site=part["site"].astype("category"))

    assert_same(in_batches(batches), in_memory(rows.astype({"site": "category"})))


def test_listed_groups_and_batches_that_share_their_memory():
    columns = ["p", "y", "person", "member"]
    rows = wlmc.Members(people()[columns])

    def batches():
        arrays = {name: np.empty(500, rows[name].dtype) for name in columns}
        for part in cut(rows, 500, 1_000)():
            for name in columns:
                arrays[name][:] = part[name]
            yield wlmc.Members(pd.DataFrame(arrays, copy=False))

    assert_same(in_batches(batches, groups=["member"]), in_memory(rows, groups=["member"]))


def test_scores_that_equal_their_labels_leave_no_noise_from_rounding(monkeypatch):
    rows = people().assign(p=people()["y"] * 1.0)
    pooled = in_batches(cut(rows, 700), weight="w")
    monkeypatch.setattr(evidence, "MOST_PRODUCTS", 0)
    assert_same(pooled, in_memory(rows, weight="w"))


def with_last_name(name):
    rows = people().astype({"person": object})
    rows.loc[ROWS - 1, "person"] = name
    return rows


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        (with_last_name(people()["person"][0] * 1.0), wlmc.NeedsRowsError, "do not lie together"),
        (with_last_name(None), wlmc.InputError, "clusters: a value is missing"),
        (with_last_name("007"), wlmc.InputError, "clusters: some names are text"),
        (people().assign(person="ann"), wlmc.InputError, "all rows are in one cluster"),
    ],
)
def test_bad_names_are_refused(rows, error, message):
    with pytest.raises(error, match=message):
        in_batches(cut(rows, 500, 1_000))


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (clusters, "MOST_CLUSTER_ROWS", "has over 100 rows"),
        (evidence, "MOST_PRODUCTS", "groups: .* cells"),
    ],
)
def test_limits_of_memory_are_named(module, limit, message, monkeypatch):
    monkeypatch.setattr(module, limit, 100)
    with pytest.raises(wlmc.NeedsRowsError, match=message):
        in_batches(cut(people(), 500))
    assert in_memory(people()).clusters == people()["person"].nunique()
