"""Dask and Spark, in this process's threads and one local JVM. They need the extra `engines`."""

import os
import sys

import numpy as np
import pytest

import wlmc
from wlmc.simulation.agreement import GROUPS, assert_same_audit, both_audits, table

dd = pytest.importorskip("dask.dataframe")
sql = pytest.importorskip("pyspark.sql")


@pytest.fixture(scope="module")
def spark():
    os.environ |= {"SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    builder = sql.SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    with builder.getOrCreate() as session:
        yield session


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rows")
    for part in range(3):
        table()[2000 * part : 2000 * (part + 1)].to_parquet(folder / f"{part}.parquet", index=False)
    return folder


@pytest.fixture(params=["dask", "spark"])
def source(request, folder):
    if request.param == "dask":
        return dd.read_parquet(folder)
    return request.getfixturevalue("spark").read.parquet(str(folder)).repartition(3)


@pytest.fixture(scope="module")
def model():
    return wlmc.Multicalibrator().fit(table()["p"], wlmc.Clean(table()["y"]), table()[GROUPS])


def assert_corrected(rows, model):
    assert model.changed_ and len(rows)
    expected = model.predict(rows["p"], rows[GROUPS])
    np.testing.assert_allclose(rows["calibrated"], expected, rtol=0, atol=1e-12)


@pytest.mark.parametrize("regime", ["pu", "gold"])
def test_an_audit_is_that_of_the_rows_in_memory(source, regime):
    assert_same_audit(*both_audits(source, regime, "w"))


def test_clusters_are_gathered_from_every_partition(source):
    """Rows with equal scores stand in for clusters, and lie all over the table."""
    rows, labels = table(), {"label": "even", "supervision": wlmc.Gold, "draws": 200}
    found = wlmc.audit_table(source, score="eta", groups="site", clusters="p", **labels)
    given = rows["eta"], wlmc.Gold(rows["even"]), rows["site"]
    assert_same_audit(found, wlmc.audit(*given, clusters=rows["p"], draws=200))
    with pytest.raises(wlmc.InputError, match="clusters: a value is missing"):
        wlmc.audit_table(source, score="eta", label="y", clusters="site")


@pytest.mark.parametrize("later_type", ["int32", "float64", "category"])
def test_dasks_partitions_may_give_a_cluster_in_two_types(later_type):
    rows = table()[["p", "y"]].assign(person=np.arange(6_000) % 500)
    parts = [rows[:3_000], rows[3_000:].astype({"person": later_type})]
    source = dd.from_map(lambda part: parts[part], [0, 1], meta=rows[:0], enforce_metadata=False)
    assert wlmc.audit_table(source, score="p", label="y", clusters="person").clusters == 500


def test_predictions_are_those_in_memory(source, model):
    found = model.predict_table(source, score="p")
    rows = found.compute() if isinstance(found, dd.DataFrame) else found.toPandas()
    assert list(rows) == [*table(), "calibrated"] and len(rows) == len(table())
    assert_corrected(rows, model)


def test_dasks_first_partition_may_be_empty():
    source = dd.from_pandas(table().reset_index(), npartitions=3)
    late = source[source["index"] >= 2000]
    assert_same_audit(*both_audits(late, "clean", rows=table()[2000:]))
    with pytest.raises(wlmc.InputError, match="has no rows"):
        wlmc.audit_table(source[source["index"] < 0], score="p", label="y")


@pytest.mark.parametrize("ordering", ["set_index", "sort_values"])
def test_the_ends_of_a_sorted_dask_table_have_their_own_predictions(ordering, model):
    source = getattr(dd.from_pandas(table(), npartitions=3), ordering)("eta")
    found = model.predict_table(source, score="p")
    assert_corrected(found.head(), model)
    assert_corrected(found.tail(), model)
