"""Hold rows out, the same ones whatever their order."""

import numpy as np

from wlmc.arrays import Bools, Ints
from wlmc.correction.base import Rows
from wlmc.errors import InputError
from wlmc.groups import Groups
from wlmc.randomness import stream


def ranks_by_content(rows: Rows) -> Ints:
    """Rank rows by what they hold. Rows that nothing tells apart share a rank."""
    weights, membership = rows.labels.weights(), Groups.of(rows.groups).assign(rows.groups)
    # Groups are told apart by size before name, so that renaming them moves no row.
    marks = np.sqrt(membership.sizes() + np.pi)
    by_size = np.concatenate(
        [marks @ membership.indicator(block) for block in membership.blocks(membership.n_patterns)]
    )
    pattern = membership.pattern
    keys = np.stack(
        [pattern, by_size.round(6)[pattern], weights.total, weights.positive, rows.scores]
    )
    order = np.lexsort(keys)
    ranks = np.empty(len(order), dtype=int)
    ranks[order] = np.cumsum(np.diff(keys[:, order], prepend=np.nan).any(axis=0))
    return ranks


def held_out(rows: Rows, fraction: float, seed: int, purpose: str = "hold-out") -> Bools:
    """Choose ``fraction`` of each sample's units, so that a pair is never divided."""
    sampling, ranks = rows.labels.sampling(), ranks_by_content(rows)
    unit = np.arange(len(ranks)) if sampling.pair is None else sampling.pair
    lowest, sample = np.full((2, unit.max() + 1), len(ranks))
    np.minimum.at(lowest, unit, ranks)
    sample[unit] = sampling.sample
    order = np.lexsort([np.bincount(unit, ranks), lowest])
    shuffled = stream(seed, purpose).permutation(order)
    chosen = np.zeros(len(order), dtype=bool)
    for own in np.unique(sample):
        members = shuffled[sample[shuffled] == own]
        if len(members) < 2:
            raise InputError("labels", "a sample is too small to hold any of its rows out")
        chosen[members[: np.clip(round(fraction * len(members)), 1, len(members) - 1)]] = True
    return chosen[unit]
