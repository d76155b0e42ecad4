"""Draw Figure 1."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.figures.estimation import weak_against_oracle
from wlmc.pipeline.reporting.results import load_runs


def run(results: Path, curve: Path, picture: Path) -> None:
    with canvas(picture, "Figure 1. Weak estimates of MC") as blank:
        weak_against_oracle(blank, load_runs(results), pd.read_parquet(curve))
