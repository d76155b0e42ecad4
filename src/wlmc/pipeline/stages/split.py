"""Name each row's split, for each seed."""

from pathlib import Path

import numpy as np
import pandas as pd

from wlmc.pipeline.artefacts import write_by_seed
from wlmc.pipeline.datasets.splitting import split_rows


def run(
    labels: Path,
    output: Path,
    *,
    splits: dict[str, float],
    test_seed: int,
    rotate_test: bool,
    seeds: list[int],
) -> None:
    units = pd.read_parquet(labels, columns=["unit"])["unit"].to_numpy()
    names = {seed: np.empty(len(units), dtype=object) for seed in seeds}
    for seed in seeds:
        for split, rows in split_rows(units, splits, test_seed, seed, rotate_test).items():
            names[seed][rows] = split
    write_by_seed(output, names)
