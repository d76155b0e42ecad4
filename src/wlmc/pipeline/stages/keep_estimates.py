"""Keep the aggregate estimates of a data set whose labels may not be bundled."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting.results import REDRAWN
from wlmc.pipeline.stages.provenance import git


def run(estimates: list[Path], kept: list[Path], *, root: str) -> None:
    commit = git(root, "rev-parse", "--short=7", "HEAD") or "unknown"
    for file, copy in zip(estimates, kept, strict=True):
        runs = pd.read_parquet(file)
        runs.attrs["source"] = f"{REDRAWN} at commit {commit}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        runs.to_parquet(copy, index=False, compression="zstd")
