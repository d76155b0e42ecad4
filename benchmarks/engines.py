"""Each engine's audit and predictions against those in memory, on this machine's loopback only."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

import wlmc
from benchmarks.output import publish
from wlmc.simulation.agreement import GROUPS, REGIMES, assert_same_audit, both_audits, table

LOOPBACK = "127.0.0.1"
#: The rows are written in this many files, which the engines take as their partitions.
PARTITIONS = (2, 7)
#: What an engine runs on, and how it reads a folder of Parquet files.
Running = Iterator[tuple[str, Callable[[Path], Any]]]


@contextmanager
def on_duckdb() -> Running:
    import duckdb

    yield "its own threads", lambda folder: duckdb.read_parquet(str(folder / "*.parquet"))


@contextmanager
def on_polars() -> Running:
    import polars

    yield "its own threads", polars.scan_parquet


@contextmanager
def on_dask() -> Running:
    import dask.dataframe
    from dask.distributed import Client

    workers = {"n_workers": 2, "threads_per_worker": 1}
    with Client(host=LOOPBACK, dashboard_address=None, **workers) as client:
        processes = set(client.run(os.getpid).values()) - {os.getpid()}
        yield f"{len(processes)} worker processes", dask.dataframe.read_parquet


@contextmanager
def on_spark() -> Running:
    import pyspark
    from pyspark.sql import SparkSession

    os.environ |= {"SPARK_LOCAL_IP": LOOPBACK, "SPARK_LOCAL_HOSTNAME": "localhost"}
    os.environ |= {"SPARK_HOME": pyspark.__path__[0], "PYSPARK_PYTHON": sys.executable}
    settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false"}
    settings |= {"spark.sql.shuffle.partitions": "3", "spark.sql.files.minPartitionNum": "7"}
    # Unlike local[2], this starts two executors, each in a Java process of its own.
    with (
        SparkSession.builder.master("local-cluster[2,1,1024]")
        .config(map=settings)
        .getOrCreate() as spark
    ):
        spark.sparkContext.setLogLevel("ERROR")
        parents = spark.sparkContext.parallelize(range(64), 64).map(lambda _: os.getppid())
        yield (
            f"{len(set(parents.collect()))} executor processes",
            lambda f: spark.read.parquet(str(f)),
        )


ENGINES = {"DuckDB": on_duckdb, "Polars": on_polars, "Dask": on_dask, "Spark": on_spark}


def written(folder: Path, partitions: int) -> Path:
    folder.mkdir()
    rows = table().sample(frac=1, random_state=partitions)
    for part in range(partitions):
        rows[part::partitions].to_parquet(folder / f"{part}.parquet", index=False)
    return folder


def agreement(engine: str, folders: list[Path]) -> dict[str, object]:
    differences = []
    with ENGINES[engine]() as (runs_on, read):
        # Each regime meets both partitionings: one with weights, and one without.
        for regime, (folder, weight) in product(REGIMES, zip(folders, [None, "w"], strict=True)):
            found, expected = both_audits(read(folder), regime, weight)
            assert_same_audit(found, expected)
            pairs = (found.groups[["gap", "ece"]], expected.groups[["gap", "ece"]])
            differences.append(float(np.nanmax(np.abs(pairs[0] - pairs[1]))))
        model = wlmc.Multicalibrator().fit(table()["p"], wlmc.Clean(table()["y"]), table()[GROUPS])
        scored = nw.from_native(model.predict_table(read(folders[1]), score="p"))
        scored = scored.collect(backend="pandas").to_native()
    error = np.abs(scored["calibrated"] - model.predict(scored["p"], scored[GROUPS])).max()
    assert len(scored) == len(table())
    return {
        "engine": engine,
        "on": runs_on,
        "audits with the same summary": len(differences),
        "largest difference in a gap or ECE": f"{max(differences):.0e}",
        "in a prediction": f"{error:.0e}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("engines", nargs="*", default=list(ENGINES), help="All four by default.")
    with tempfile.TemporaryDirectory() as scratch:
        folders = [written(Path(scratch, str(count)), count) for count in PARTITIONS]
        found = [agreement(engine, folders) for engine in parser.parse_args().engines]
    publish("engines", pd.DataFrame(found))


if __name__ == "__main__":
    main()
