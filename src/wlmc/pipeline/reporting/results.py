"""A sweep's estimates, as tables and figures read them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from wlmc.pipeline.naming import label_of

AXES = ("dataset", "backbone", "regime", "method")
#: The axes as a reader sees them: titles, with any varied settings.
DATASET, BACKBONE, REGIME, METHOD = (f"{axis}_title" for axis in AXES)
#: These measures also have their values in each resample of the test rows.
RESAMPLED = {
    "oracle_mc": "oracle_resampled",
    "oracle_ece": "ece_resampled",
    "brier": "brier_resampled",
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
#: A base model is broken if its oracle MC is this or more, about ten times a good model's. A mean
#: over models is carried by such ones, so they are given apart from the sound ones.
BROKEN = 0.05
#: How a data set's source begins if its estimates were not computed again.
REDRAWN = "estimates kept"


def in_order(runs: pd.DataFrame) -> pd.DataFrame:
    """Titles become categories, so that they keep the sweep's order."""
    titles = {title: runs[title].astype(str) for title in (DATASET, BACKBONE, REGIME, METHOD)}
    return runs.assign(**{t: pd.Categorical(text, text.unique()) for t, text in titles.items()})


def load_runs(file: Path) -> pd.DataFrame:
    """One row for each run."""
    return in_order(pd.read_parquet(file))


def load_curves(files: list[Path], labels: list[str]) -> pd.DataFrame:
    """Tables of the convergence study, with each one's varied settings after its regimes."""
    tables = zip(map(pd.read_parquet, files), labels, strict=True)
    return pd.concat(table.assign(regime=table["regime"] + label) for table, label in tables)


def load_data(file: Path) -> list[dict[str, Any]]:
    return list(json.loads(file.read_bytes()))


def beside(runs: pd.DataFrame, method: str = "none") -> pd.DataFrame:
    """Each run, with the same cell's values for another method in the columns ``*_before``."""
    cell = [DATASET, BACKBONE, REGIME, "seed"]
    other = runs[runs["method"] == method].drop(columns=list(AXES))
    return runs.merge(other, on=cell, suffixes=("", "_before"))


def models_in(runs: pd.DataFrame) -> list[str]:
    """The columns that tell its base models apart."""
    return [DATASET, BACKBONE] if runs[DATASET].nunique() > 1 else [BACKBONE]


def before_correcting(runs: pd.DataFrame, values: pd.Series) -> pd.Series:
    """For each run, the mean of these values over the seeds of its uncorrected model."""
    uncorrected = values.astype(float).where(runs["method"] == "none")
    cell = [runs[axis] for axis in (DATASET, BACKBONE, REGIME)]
    return uncorrected.groupby(cell, observed=True).transform("mean")


def with_condition(runs: pd.DataFrame) -> pd.DataFrame:
    is_broken = before_correcting(runs, runs["oracle_mc"]) >= BROKEN
    return runs.assign(condition=is_broken.map({True: "broken", False: "sound"}))


def agree(runs: pd.DataFrame) -> pd.Series:
    """Whether weak less oracle MC is within both estimates' 95% margins, added in quadrature.

    The oracle's MC is an estimate too. A missing interval is NaN, and so agrees with nothing.
    """
    weak, oracle = (runs[f"{kind}_mc_high"] - runs[f"{kind}_mc"] for kind in ("weak", "oracle"))
    return (runs["weak_mc"] - runs["oracle_mc"]).abs() <= (weak**2 + oracle**2) ** 0.5


def along(runs: pd.DataFrame, key: str) -> pd.DataFrame:
    """The cells that a varied setting touches, with that setting taken out of their titles."""
    cell = [runs[axis] for axis in (DATASET, BACKBONE, REGIME)]
    runs = runs[(runs[key] != "").groupby(cell, observed=True).transform("any")].copy()
    labels = [label_of({key: value}) for value in runs[key]]
    for axis in (BACKBONE, REGIME, METHOD):
        # The comma that is added keeps the value 0.1 from matching the start of 0.15.
        pairs = zip(runs[axis], labels, strict=True)
        runs[axis] = [f"{title},".replace(f"{label},", ",", 1)[:-1] for title, label in pairs]
    return in_order(runs)
