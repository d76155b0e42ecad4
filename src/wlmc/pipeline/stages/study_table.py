"""Write a study's table."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting.formats import write_table


def run(output: Path, *, simulation: Path, name: str) -> None:
    table = pd.read_parquet(simulation / "table.parquet")
    shown = table.round(9).map(lambda cell: f"{cell:.3g}" if isinstance(cell, float) else cell)
    shown = shown.replace("nan", "").rename(columns=lambda column: column.replace("_", " "))
    write_table(output / f"study_{name}", table.attrs["caption"], table, shown)
