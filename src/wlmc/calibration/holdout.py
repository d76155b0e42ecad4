"""Hold rows out, or deal them into folds: the same ones whatever their order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.classes import TOP_LABEL
from wlmc.inputs.design import renumbered
from wlmc.inputs.groups import Groups
from wlmc.inputs.randomness import stream
from wlmc.labels.rows import Rows


def lexical_order(keys: Sequence[Floats | Ints]) -> Ints:
    """`numpy.lexsort`, in which the last key decides. Only its ties are sorted by the others."""
    order = np.argsort(keys[-1])
    is_repeat = np.diff(keys[-1][order]) == 0
    is_tied = np.append(is_repeat, False) | np.append(False, is_repeat)
    tied = np.sort(order[is_tied])
    order[is_tied] = tied[np.lexsort([key[tied] for key in keys])]
    return order


def ranks_by_content(rows: Rows) -> Ints:
    """Rank rows by what they hold. Rows that nothing tells apart share a rank."""
    weights = rows.labels.weights()
    membership = Groups.of(rows.groups).assign(rows.groups)
    # Groups are told apart by size before name, so that renaming them moves no row. Each pattern
    # of groups gets the sum of an irrational function of their sizes, which seldom ties.
    group_keys = np.sqrt(membership.sizes() + np.pi)
    blocks = membership.blocks(membership.n_patterns)
    by_size = np.concatenate([group_keys @ membership.indicator(block) for block in blocks])
    pattern = membership.pattern
    keys = [pattern, by_size.round(6)[pattern], weights.total, weights.positive, rows.scores]
    order = lexical_order(keys)
    ranks = np.empty(len(order), dtype=int)
    differs_from_previous = np.any([np.diff(key[order], prepend=np.nan) for key in keys], axis=0)
    ranks[order] = np.cumsum(differs_from_previous)
    return ranks


def hold_out(rows: Rows, fraction: float = 0.3, random_state: int = 0) -> tuple[Rows, Rows]:
    """Divide rows in two, to fit a corrector on one part and judge it on the other.

    Each sample and stratum gives its share, and no cluster or pair is divided. The order of the
    rows does not matter.

    Parameters
    ----------
    rows : Rows
        As ``Rows.checked`` gives them.
    fraction : float
        The share to hold out.
    random_state : int
        The seed.

    Returns
    -------
    tuple of Rows
        Those that are kept, and those that are held out.

    Examples
    --------
    >>> import wlmc
    >>> rows = wlmc.Rows.checked([0.2, 0.9] * 5, wlmc.Clean([0, 1] * 5), None)
    >>> [len(part.scores) for part in wlmc.hold_out(rows)]
    [7, 3]
    """
    # A corrector's own hold-out, within the rows that are kept, is another draw.
    held = held_out(rows, inputs.fraction("fraction", fraction), random_state, "report")
    return rows[~held], rows[held]


@dataclass(frozen=True)
class ShuffledUnits:
    """The rows' units in a random order. A unit is a row, or a cluster or a pair.

    The units are sorted by their content before the shuffle, so the rows' order plays no part.

    Attributes
    ----------
    unit : (rows,) each row's unit.
    order : (units,) the units, shuffled.
    sample, stratum : (units,) each unit's. With two phases, those with gold labels are sample 0.
    weightless : the sample of the units with no weight, which stand in for no others.
    unlabeled : the sample of the units with no gold label, if there are two phases.
    """

    unit: Ints
    order: Ints
    sample: Ints
    stratum: Ints
    weightless: int
    unlabeled: int | None

    @classmethod
    def of(cls, rows: Rows, seed: int, purpose: str) -> Self:
        rows = rows.event(TOP_LABEL)
        model = rows.labels.weighted_model()
        sampling = model.sampling()
        ranks = ranks_by_content(rows)
        unit, stratum = rows.labels.drawn.with_pairs(sampling.pair).units(len(ranks))
        n_units = len(stratum)
        labeled = sampling.labeled
        row_sample = sampling.sample if labeled is None else (~labeled).astype(int)
        weightless = int(row_sample.max()) + 1
        row_sample = np.where(model.relative > 0, row_sample, weightless)
        least_rank = least_in_each_unit(ranks, unit, n_units)
        by_content = lexical_order([np.bincount(unit, ranks), least_rank])
        return cls(
            unit=unit,
            order=stream(seed, purpose).permutation(by_content),
            sample=least_in_each_unit(row_sample, unit, n_units),
            stratum=stratum,
            weightless=weightless,
            unlabeled=None if labeled is None else 1,
        )

    def by_sample(self) -> Iterator[Ints]:
        """Each sample's units, shuffled. It refuses a sample that cannot be divided."""
        for sample in np.unique(self.sample[self.sample < self.weightless]):
            members = self.order[self.sample[self.order] == sample]
            if len(members) >= 2:
                yield members
            elif sample != self.unlabeled:  # Gold labels need no unlabeled rows.
                raise InputError("labels", "a sample is too small to hold any of its rows out")


def held_out(rows: Rows, fraction: float, seed: int, purpose: str = "hold-out") -> Bools:
    """(rows,) whether each is among ``fraction`` of its sample's units, even over the strata."""
    units = ShuffledUnits.of(rows, seed, purpose)
    chosen = np.zeros(len(units.order), dtype=bool)
    for members in units.by_sample():
        count = np.clip(round(fraction * len(members)), 1, len(members) - 1)
        chosen[systematic_sample(members, units.stratum[members], count)] = True
    return chosen[units.unit]


def balanced_folds(rows: Rows, count: int) -> Ints:
    """(rows,) each one's fold. The units are dealt in turn, by sample and then by stratum.

    So no fold takes all of a small sample, or more than its share of the gold labels. There are
    fewer folds than ``count`` only if there are fewer units.
    """
    units = ShuffledUnits.of(rows, 0, "cross-fitting")
    dealt = np.concatenate(
        [members[in_strata(units.stratum[members])] for members in units.by_sample()]
    )
    fold = np.zeros(len(units.order), dtype=int)
    fold[dealt] = np.arange(len(dealt)) % count
    return fold[units.unit]


def in_strata(stratum: Ints) -> Ints:
    """The positions that bring each stratum's units together, and keep their order."""
    return np.argsort(renumbered(stratum), kind="stable")


def least_in_each_unit(values: Ints, unit: Ints, n_units: int) -> Ints:
    """(units,) the least of its rows' values, which are at most the number of rows."""
    least = np.full(n_units, len(values) + 1)
    np.minimum.at(least, unit, values)
    return least


def systematic_sample(shuffled: Ints, stratum: Ints, count: int) -> Ints:
    """``count`` of these units, with each stratum's share as near as whole units allow."""
    if stratum.max() == 0:
        return shuffled[:count]
    by_stratum = shuffled[in_strata(stratum)]
    evenly_spaced = (np.arange(count) + 0.5) * len(shuffled) / count
    return by_stratum[evenly_spaced.astype(int)]
