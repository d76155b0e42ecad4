"""A prepared data set, as every later stage reads it."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc.arrays import Bools, Ints
from wlmc.randomness import stream


def divide(rows: Ints, unit: Ints, shares: list[float], rng: np.random.Generator) -> list[Ints]:
    """Deal rows into parts of about these shares, keeping the rows of a unit together."""
    units, position, sizes = np.unique(unit[rows], return_inverse=True, return_counts=True)
    order, part = rng.permutation(len(units)), np.empty(len(units), dtype=int)
    ends = np.round(np.cumsum(shares) / sum(shares) * len(rows))
    part[order] = np.searchsorted(ends, sizes[order].cumsum())
    return [rows[part[position] == own] for own in range(len(shares))]


class Prepared:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.about: dict[str, Any] = json.loads((folder / "about.json").read_bytes())

    def clean_labels(self) -> Bools:
        """Only for drawing weak labels, clean training, teachers, the ceiling and the oracle."""
        return np.load(self.folder / "labels.npy")

    @cached_property
    def groups(self) -> pd.DataFrame:
        return pd.DataFrame(np.load(self.folder / "groups.npy"), columns=self.about["groups"])

    def features(self) -> pd.DataFrame:
        return pd.read_parquet(self.folder / "features.parquet")

    def splits(self, seed: int) -> dict[str, Ints]:
        """Each split's rows. The test split is the same for every seed."""
        unit, shares = np.load(self.folder / "units.npy"), dict(self.about["splits"])
        test_share, fixed = shares.pop("test"), stream(self.about["test_seed"], "test split")
        test, rest = divide(np.arange(len(unit)), unit, [test_share, 1 - test_share], fixed)
        others = divide(rest, unit, list(shares.values()), stream(seed, "splits"))
        return dict(zip(shares, others, strict=True)) | {"test": test}
