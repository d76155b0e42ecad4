"""Write a study's table."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting.formats import write_table


def run(simulation: Path, csv: Path) -> None:
    table = pd.read_parquet(simulation)
    shown = table.round(9).map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else cell)
    shown = shown.replace("nan", "").rename(columns=lambda column: column.replace("_", " "))
    write_table(csv, table.attrs["caption"], table, shown)
