"""Draw a study's figure."""

from pathlib import Path

import pandas as pd
from hydra.utils import get_method

from wlmc.pipeline.figures.canvas import canvas


def run(output: Path, *, simulation: Path, name: str, title: str | None, figure: str) -> None:
    with canvas(output / f"study_{name}", f"{title or name} (synthetic population)") as blank:
        get_method(figure)(blank, pd.read_parquet(simulation / "table.parquet"))
