"""The annotators experiment's tables."""

from typing import Any

import numpy as np
import pandas as pd

from wlmc.pipeline.reporting.results import DATASET, METHOD
from wlmc.pipeline.reporting.tables import Table, finished, over_seeds, percent

MEASURES = ["oracle_ece", "worst_group_ece"]
READINGS = (
    'A "naive" fit takes the mean vote as the label, and a "corrected" one learns the rates from '
    "the votes."
)


def published_ece(published: dict[str, Any], dataset: str, method: str, votes: str) -> float:
    entries = published.get(dataset, {}).get("ece", {}).get(method)
    return entries[votes == "corrected"] / 100 if entries else np.nan


def copy_used(published: dict[str, Any], dataset: str, rows: int) -> str:
    theirs = published.get(dataset, {}).get("rows", rows)
    return f"partial copy: {rows:,} of {theirs:,}" if rows < theirs else f"{rows:,}"


def beside_published(runs: pd.DataFrame, published: dict[str, Any]) -> Table:
    by = [DATASET, METHOD, "votes"]
    each_seed = runs.groupby([*by, "seed"], observed=True)[MEASURES].mean().reset_index()
    numbers, shown = over_seeds(each_seed, by, MEASURES)
    about = runs.groupby(by, observed=True)[["dataset", "method", "rows"]].first().reset_index()
    numbers["published_ece"] = [
        published_ece(published, line.dataset, line.method, line.votes)
        for line in about.itertuples()
    ]
    numbers["rows"] = [copy_used(published, line.dataset, line.rows) for line in about.itertuples()]
    shown.insert(1, "published", percent(numbers["published_ece"]))
    shown.insert(2, "difference", percent(numbers["oracle_ece"] - numbers["published_ece"]))
    shown["rows"] = numbers["rows"]
    caption = (
        "In percent, on the test split: the mean over base models, panels of annotators and "
        f"{runs['seed'].nunique()} seeds, ± the standard deviation over seeds. {READINGS} "
        "Published values are from Table 2 of Hanada and Futami (arXiv 2610.19543). Those of a "
        "partial copy rest on other rows, and need not agree."
    )
    return finished(caption, numbers, shown)


def by_panel(runs: pd.DataFrame) -> Table:
    learned = runs[runs["votes"] == "corrected"]
    panels = learned.groupby(["rates", "annotators", METHOD], observed=True)
    numbers = panels["oracle_ece"].mean().unstack().rename(columns=str)
    numbers["fits that warned"] = panels["warned"].mean().unstack().mean(axis=1)
    caption = (
        "Oracle ECE after each corrected fit, and the share of fits that gave a warning, in "
        "percent, as means over data sets, base models and seeds."
    )
    return finished(caption, numbers, numbers.apply(percent))
