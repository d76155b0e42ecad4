"""Put a fine-tuned model's scores for each seed side by side."""

from pathlib import Path

import pandas as pd

from wlmc.pipeline.artefacts import write_by_seed


def run(networks: list[Path], scores: Path, *, seeds: list[int]) -> None:
    """``networks`` has a file for each seed, or a single one where all share a train split."""
    columns = [pd.read_parquet(file).squeeze("columns") for file in networks]
    if len(columns) == 1:
        columns *= len(seeds)
    write_by_seed(scores, dict(zip(seeds, columns, strict=True)))
