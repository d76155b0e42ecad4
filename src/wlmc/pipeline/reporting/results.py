"""A sweep's estimates, as tables and figures read them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

AXES = ("dataset", "backbone", "regime", "method")
#: The axes as a reader sees them: titles, with any varied settings.
DATASET, BACKBONE, REGIME, METHOD = (f"{axis}_title" for axis in AXES)
#: Columns that hold a list in each row.
LISTS = ("group_eces", "group_mcs", "oracle_resampled", "weak_resampled")


def load_runs(file: Path) -> pd.DataFrame:
    """One row for each run. Titles are categories, so that they keep the sweep's order."""
    runs = pd.read_parquet(file)
    for title in (DATASET, BACKBONE, REGIME, METHOD):
        runs[title] = pd.Categorical(runs[title], runs[title].unique())
    return runs


def load_data(file: Path) -> list[dict[str, Any]]:
    return list(json.loads(file.read_bytes()))


def beside(runs: pd.DataFrame, method: str = "none") -> pd.DataFrame:
    """Each run, with the same cell's values for another method in the columns ``*_before``."""
    cell = [DATASET, BACKBONE, REGIME, "seed"]
    other = runs[runs["method"] == method].drop(columns=list(AXES))
    return runs.merge(other, on=cell, suffixes=("", "_before"))
