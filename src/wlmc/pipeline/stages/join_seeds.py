"""Put a fine-tuned model's scores for each seed side by side."""

from pathlib import Path

import pandas as pd


def run(seeds: list[Path], scores: Path) -> None:
    pd.concat(map(pd.read_parquet, seeds), axis=1).to_parquet(scores)
