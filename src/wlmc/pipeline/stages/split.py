"""Name each row's split, for each seed."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc.pipeline.artefacts import write_by_seed
from wlmc.pipeline.datasets.splitting import split_rows


def run(labels: Path, output: Path, *, seeds: list[int], **splitting: Any) -> None:
    units = pd.read_parquet(labels, columns=["unit"])["unit"].to_numpy()
    names = {seed: np.empty(len(units), dtype=object) for seed in seeds}
    for seed in seeds:
        for split, rows in split_rows(units, seed, **splitting).items():
            names[seed][rows] = split
    write_by_seed(output, names)
