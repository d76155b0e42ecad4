"""The CPU time and the memory of auditing a Parquet file in batches, beside reading it whole."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
from scipy.special import expit

import wlmc
from benchmarks.output import publish
from benchmarks.timing import cost, row

MILLION, GROUPS = 1_000_000, ["site", "member", "age"]


def write(path: Path, millions: int) -> Callable[[], object]:
    """The same million rows again and again would be noticed as copies, so the scores are drawn."""
    rng = np.random.default_rng(0)
    site = pa.array([f"site {number}" for number in range(10)]).take(rng.integers(10, size=MILLION))
    groups = {
        "site": site,
        "member": rng.random(MILLION) < 0.3,
        "age": rng.integers(18, 90, MILLION),
    }

    def batch() -> pa.Table:
        scores = expit(rng.normal(-1, 1.3, MILLION))
        return pa.table(
            {"p": scores, "y": (rng.random(MILLION) < scores).astype(np.int8), **groups}
        )

    def work() -> None:
        with pyarrow.parquet.ParquetWriter(path, batch().schema) as writer:
            for _ in range(millions):
                writer.write_table(batch())

    return work


def streamed(path: Path) -> Callable[[], object]:
    return lambda: wlmc.audit_table(path, score="p", label="y", groups=GROUPS)


def whole(path: Path) -> Callable[[], object]:
    def work() -> object:
        table = pd.read_parquet(path)
        return wlmc.audit(table["p"], wlmc.Clean(table["y"]), table[GROUPS])

    return work


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        short, long = Path(scratch, "short.parquet"), Path(scratch, "long.parquet")
        for path, millions in ((short, 20), (long, 100)):
            cost(write, path, millions, repeats=1)
        in_batches, at_once = (
            cost(way, short, clock=time.process_time) for way in (streamed, whole)
        )
        longer = cost(streamed, long, repeats=1, clock=time.process_time)
    lines = [
        row("20M rows in batches", in_batches, "read whole and audited", at_once),
        row("100M rows in batches", longer, "20M rows in batches", in_batches),
    ]
    publish("streaming", pd.DataFrame(lines))


if __name__ == "__main__":
    main()
