"""Draw a study's figure."""

from pathlib import Path

import pandas as pd
from hydra.utils import get_method

from wlmc.pipeline.figures.canvas import canvas


def run(simulation: Path, picture: Path, *, title: str, figure: str) -> None:
    with canvas(picture, f"{title} (synthetic population)") as blank:
        get_method(figure)(blank, pd.read_parquet(simulation))
