"""Write a sweep's tables."""

from pathlib import Path
from typing import Any

from wlmc.pipeline.reporting import tables
from wlmc.pipeline.reporting.formats import write_csv, write_table
from wlmc.pipeline.reporting.results import LISTS, load_data, load_runs


def run(output: Path, *, results: Path, published: dict[str, Any]) -> None:
    runs = load_runs(results)
    titles = [name for name in runs if name.endswith("_title")]
    write_csv(runs.drop(columns=[*LISTS, *titles]), output / "runs.csv")
    write_table(output / "data", *tables.data_used(load_data(results)))
    write_table(output / "base_models", *tables.base_models(runs, published))
    write_table(output / "summary", *tables.summary(runs))
    for name, own in runs.groupby("dataset"):
        write_table(output / f"table_{name}", *tables.of_dataset(own))
