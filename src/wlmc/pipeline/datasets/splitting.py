"""Which split each row is in."""

import numpy as np

from wlmc.arrays import Ints
from wlmc.randomness import stream

SPLITS = ("train", "calibration", "validation", "test")


def divide(rows: Ints, unit: Ints, shares: list[float], rng: np.random.Generator) -> list[Ints]:
    """Deal rows into parts of about these shares, keeping the rows of a unit together."""
    units, position, sizes = np.unique(unit[rows], return_inverse=True, return_counts=True)
    order, part = rng.permutation(len(units)), np.empty(len(units), dtype=int)
    ends = np.round(np.cumsum(shares) / sum(shares) * len(rows))
    part[order] = np.searchsorted(ends, sizes[order].cumsum())
    return [rows[part[position] == own] for own in range(len(shares))]


def split_rows(
    unit: Ints, shares: dict[str, float], test_seed: int, seed: int, rotate_test: bool = False
) -> dict[str, Ints]:
    """Each split's rows. The test split is fixed, unless each seed is to take the next part."""
    rows, share = np.arange(len(unit)), shares["test"]
    turns = int(round(1 / share, 9)) if rotate_test else 1
    parts = [*[share] * turns, max(0, 1 - share * turns)]
    test = divide(rows, unit, parts, stream(test_seed, "test split"))[seed % turns]
    rest, rng = np.setdiff1d(rows, test), stream(seed, "splits")
    others = divide(rest, unit, [shares[name] for name in SPLITS[:-1]], rng)
    return dict(zip(SPLITS, [*others, test], strict=True))
