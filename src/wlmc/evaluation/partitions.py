"""Which groups are set beside each other in a ratio, and which of them is the reference."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wlmc.errors import InputError, choices
from wlmc.evaluation.chunking import GroupChunk
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.groups import Grouped

#: Groups' shares are compared to this many decimals, which the order of the rows cannot move.
SHARE_DECIMALS = 10


@dataclass(frozen=True)
class Partition:
    """Groups that share no row: those of one column, or of one intersection of columns.

    A group that has no such fellows, as in `Members`, is set beside all other rows.

    Attributes
    ----------
    name : that of the columns, or of a group of `Members`.
    groups : their positions among all groups.
    sides : the names of the groups and, after a lone one, of its rest.
    reference : the position among the ``sides`` of that by which the others are divided.
    """

    name: str
    groups: Ints
    sides: list[str]
    reference: int

    @property
    def is_lone(self) -> bool:
        return len(self.groups) == 1


def packed(partitions: list[Partition], size: int) -> list[list[Partition]]:
    """The partitions in their order, a few at a time: as many as have ``size`` groups, or one."""
    packs: list[list[Partition]] = []
    room = 0
    for partition in partitions:
        if len(partition.groups) > room:
            packs.append([])
            room = size
        packs[-1].append(partition)
        room -= len(partition.groups)
    return packs


def chunk_of(pack: list[Partition]) -> tuple[GroupChunk, list[Ints]]:
    """The chunk that holds these partitions, and the positions of each one's sides in it."""
    counts = [len(each.groups) for each in pack]
    groups = np.concatenate([each.groups for each in pack])
    chunk = GroupChunk(groups, with_rests=np.repeat([each.is_lone for each in pack], counts))
    own = np.split(chunk.own, np.cumsum(counts)[:-1])
    return chunk, [np.append(each, chunk.rests[chunk.with_a_rest == each[0]]) for each in own]


def partitions_of(grouped: Grouped, mass: Floats, references: list[str]) -> list[Partition]:
    """Those of all the groups, in their order. ``mass`` is each row's share of the population.

    The reference is the group that the user named, or else the largest. Its rates play no part,
    since to pick the highest would bias every ratio. Of intersections, it is the largest among
    those that lie in the most named groups.
    """
    names = grouped.names
    terms = grouped.family.terms
    basic_names = grouped.family.basic_names
    shares = grouped.membership.totals(mass).round(SHARE_DECIMALS)

    def claim_to_be_reference(group: int) -> tuple[bool, int, float]:
        named_factors = sum(basic_names[factor] in references for factor in terms[group])
        return names[group] in references, named_factors, shares[group]

    partitions = []
    for name, groups in fellows(grouped):
        sides = [names[group] for group in groups]
        if len(groups) == 1:
            partitions.append(Partition(name, np.array(groups), [*sides, "the rest"], 1))
            continue
        named = [side for side in sides if side in references]
        if len(named) > 1:
            cause = f"has both {named[0]!r} and {named[1]!r}. Give one for each column"
            raise InputError("reference", cause)
        reference = groups.index(max(groups, key=claim_to_be_reference))
        partitions.append(Partition(name, np.array(groups), sides, reference))
    check_references(references, partitions)
    return partitions


def fellows(grouped: Grouped) -> list[tuple[str, list[int]]]:
    """The groups that the same columns define, with those columns' names. Everyone is first."""
    family = grouped.family
    column_of_basic = ["", *(each.name for each in family.columns for _ in each.group_names)]
    by_columns = defaultdict(list)
    for group, term in enumerate(family.terms[1:], start=1):
        by_columns[tuple(column_of_basic[factor] for factor in term)].append(group)

    names = grouped.names
    sizes = grouped.membership.sizes()
    found = [("", [0])]
    for columns, groups in by_columns.items():
        # A column of `Members` has no group for its false rows, though it may have one for gaps.
        if len(columns) == 1 and sizes[groups].sum() < sizes[0]:
            found += [(names[group], [group]) for group in groups]
        else:
            found.append((" & ".join(columns), groups))
    return found


def check_references(references: list[str], partitions: list[Partition]) -> None:
    """Refuse a name that is not that of a group with fellows."""
    known = [side for each in partitions if len(each.groups) > 1 for side in each.sides]
    for name in references:
        if name not in known:
            cause = f"{name!r} is not one of the several groups of a column"
            hint = choices(name, known) if known else "No column has several"
            raise InputError("reference", f"{cause}. {hint}")


def checked_references(reference: str | Iterable[str] | None) -> list[str]:
    if reference is None:
        return []
    is_list = isinstance(reference, Iterable) and not isinstance(reference, str)
    names = list(reference) if is_list else [reference]
    if isinstance(reference, dict) or not all(isinstance(name, str) for name in names):
        cause = f"must name groups, as in 'sex=male', but got {reference!r:.60}"
        raise InputError("reference", cause)
    return [str(name) for name in names]
