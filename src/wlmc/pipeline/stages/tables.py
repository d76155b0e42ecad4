"""Write a sweep's tables."""

from pathlib import Path
from typing import Any

from wlmc.pipeline.reporting import tables
from wlmc.pipeline.reporting.formats import write_csv, write_table
from wlmc.pipeline.reporting.results import LISTS, load_data, load_runs


def run(results: Path, data: Path, runs: Path, *, published: dict[str, Any]) -> None:
    """The tables go beside ``runs``."""
    folder, table = runs.parent, load_runs(results)
    titles = [name for name in table if name.endswith("_title")]
    write_csv(table.drop(columns=[*LISTS, *titles]), runs)
    write_table(folder / "data", *tables.data_used(load_data(data)))
    write_table(folder / "base_models", *tables.base_models(table, published))
    write_table(folder / "summary", *tables.summary(table))
    for name, of_dataset in table.groupby("dataset"):
        write_table(folder / f"table_{name}", *tables.of_dataset(of_dataset))
