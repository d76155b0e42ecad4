"""The command's time and memory on large files, beside pandas and the library. Start-up counts."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from benchmarks.output import publish
from benchmarks.timing import Cost, row

WLMC = [sys.executable, "-m", "wlmc"]
FLAGS = ["--score", "p", "--label", "y", "--groups", "sex,region,age", "--regime", "clean"]
BY_HAND = (
    "import sys, pandas, wlmc; t = pandas.read_csv(sys.argv[1]); "
    "wlmc.audit(t.p, wlmc.Clean(t.y), t[['sex', 'region', 'age']])"
)


def write_sample(path: Path, millions: int) -> Path:
    """A million rows at a time: a child process's peak memory would include this one's."""
    rng, rows = np.random.default_rng(0), 1_000_000
    with path.open("wb") as file:
        for part in range(millions):
            scores = rng.random(rows).round(6)
            table = {
                "p": scores,
                "y": (rng.random(rows) < scores**1.1).astype(int),
                "sex": pa.array(["female", "male"]).take(rng.integers(2, size=rows)),
                "region": pa.array(["north", "south", "east", "west"]).take(
                    rng.integers(4, size=rows)
                ),
                "age": rng.integers(18, 90, rows),
            }
            options = pyarrow.csv.WriteOptions(include_header=part == 0, quoting_style="none")
            pyarrow.csv.write_csv(pa.table(table), file, options)
    return path


def command(*arguments: object, repeats: int = 1) -> Cost:
    costs = []
    for _ in range(repeats):
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise ChildProcessError(arguments)
        costs.append(Cost(time.perf_counter() - started, usage.ru_maxrss / 1024))
    return min(costs)


def main() -> None:
    table = [row("wlmc --help", command(*WLMC, "--help", repeats=3)) | {"peak MB": ""}]
    with tempfile.TemporaryDirectory() as folder:
        small, large = (write_sample(Path(folder, f"{m}.csv"), m) for m in (1, 10))
        model, output = Path(folder, "model.json"), Path(folder, "corrected.csv")
        by_hand = command(sys.executable, "-c", BY_HAND, small, repeats=2)
        ours = command(*WLMC, "audit", small, *FLAGS, repeats=2)
        table += [
            row("wlmc audit, 1M rows", ours, "read_csv and wlmc.audit", by_hand),
            row("wlmc fit, 1M rows", command(*WLMC, "fit", small, *FLAGS, "--output", model)),
            row("wlmc audit, 10M rows", command(*WLMC, "audit", large, *FLAGS)),
            row("wlmc apply, 10M rows", command(*WLMC, "apply", model, large, "--output", output)),
        ]
    publish("command_line", pd.DataFrame(table))


if __name__ == "__main__":
    main()
