"""A sweep's estimates, as tables and figures read them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

AXES = ("dataset", "backbone", "regime", "method")
#: The axes as a reader sees them: titles, with any varied settings.
DATASET, BACKBONE, REGIME, METHOD = (f"{axis}_title" for axis in AXES)
#: These measures also have their values in each resample of the test rows.
RESAMPLED = {
    "oracle_mc": "oracle_resampled",
    "oracle_ece": "ece_resampled",
    "brier": "brier_resampled",
    "weak_mc": "weak_resampled",
}
#: Numbers are rounded to this many decimals, so that the last bits of a sum change no table.
DECIMALS = 6
#: Columns that hold a list in each row.
LISTS = ("group_eces", "group_mcs", *RESAMPLED.values())
#: What describes a base model, or a teacher.
OF_A_MODEL = (
    *("accuracy", "oracle_ece", "worst_group_ece"),
    *("oracle_mc", "oracle_noise_floor", "brier", "auc"),
)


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
