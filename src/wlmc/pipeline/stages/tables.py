"""Write a sweep's tables."""

from pathlib import Path
from typing import Any

from wlmc.pipeline.reporting import tables
from wlmc.pipeline.reporting.formats import write_csv, write_table
from wlmc.pipeline.reporting.results import LISTS, load_data, load_runs


def run(
    results: Path,
    data: Path,
    runs: Path,
    *,
    published: dict[str, Any],
    published_corrected: dict[str, Any],
    taught: list[str],
) -> None:
    """The tables go beside ``runs``. The ``taught`` regimes need a teacher."""
    folder, table = runs.parent, load_runs(results)
    titles = [name for name in table if name.endswith("_title")]
    write_csv(table.drop(columns=[*LISTS, *titles]), runs)
    write_table(folder / "data", *tables.data_used(load_data(data)))
    write_table(folder / "base_models", *tables.base_models(table, published))
    write_table(folder / "summary", *tables.summary(table))
    if taught:
        write_table(folder / "teachers", *tables.teachers(table[table["regime"].isin(taught)]))
    if any(published_corrected.values()):
        write_table(folder / "clean_labels", *tables.clean_labels(table, published_corrected))
    for name, of_dataset in table.groupby("dataset"):
        write_table(folder / f"table_{name}", *tables.of_dataset(of_dataset))
