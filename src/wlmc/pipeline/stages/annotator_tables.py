"""Gather the annotators experiment's runs, and write its tables."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from wlmc.pipeline.reporting import annotators
from wlmc.pipeline.reporting.formats import write_csv, write_table
from wlmc.pipeline.reporting.results import DATASET, DECIMALS, METHOD


def run(
    annotated: list[Path],
    runs: Path,
    data: Path,
    *,
    models: list[list[str]],
    titles: dict[str, dict[str, str]],
    published: dict[str, Any],
) -> None:
    """``models`` has the data set and the backbone of each file. The tables go beside ``runs``."""
    parts, used = [], {}
    for file, (dataset, backbone) in zip(annotated, models, strict=True):
        of_model = pd.read_parquet(file)
        used[dataset] = of_model.attrs | {"dataset": dataset}
        about = pd.DataFrame({"dataset": dataset, "backbone": backbone}, of_model.index)
        parts.append(about.join(of_model).assign(rows=of_model.attrs["rows"]))
    table = pd.concat(parts, ignore_index=True).round(DECIMALS)
    write_csv(table, runs)
    data.write_text(json.dumps(list(used.values()), indent=1))

    table[DATASET], table[METHOD] = (table[axis].map(titles[axis]) for axis in titles)
    for column in (DATASET, METHOD, "votes", "rates"):  # Keep the sweep's order.
        table[column] = pd.Categorical(table[column], table[column].unique())
    write_table(runs.with_name("table2"), *annotators.beside_published(table, published))
    write_table(runs.with_name("by_panel"), *annotators.by_panel(table))
