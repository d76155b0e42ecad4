"""Keep a frozen head's scores with the results, in the form that a stored backbone reads."""

from pathlib import Path

import pandas as pd


def run(scores: Path, kept: Path) -> None:
    """Seeds that share a train split share their scores, which are kept once."""
    by_seed = pd.read_parquet(scores)
    is_shared = all(by_seed[seed].equals(by_seed.iloc[:, 0]) for seed in by_seed)
    (by_seed.iloc[:, :1] if is_shared else by_seed).to_parquet(kept)
