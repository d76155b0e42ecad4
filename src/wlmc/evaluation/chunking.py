"""Groups are worked on a few at a time, so that memory does not grow with their number."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from wlmc.evaluation.pooling import Pooled
from wlmc.inputs.arrays import Bools, Ints, looked_up
from wlmc.inputs.groups import Membership
from wlmc.inputs.groups.membership import patterns_of

#: The most groups in a chunk. It is a judgement: a larger chunk has less overhead for each group,
#: and larger gradients.
GROUPS_AT_ONCE = 24
#: The most numbers that a chunk's groups may keep by row, which are 32 MiB of doubles.
ROW_VALUES_AT_ONCE = 1 << 22


def chunk_size(pooled: Iterable[Pooled]) -> int:
    """How many groups fit in memory at once. Each takes room for every kind and every pattern."""
    statistics = [each.statistics for each in pooled]
    rows = max(max(each.n_kinds, each.membership.n_patterns) for each in statistics)
    return int(np.clip(ROW_VALUES_AT_ONCE // rows, 1, GROUPS_AT_ONCE))


@dataclass(frozen=True)
class GroupChunk:
    """A few groups that are worked on together.

    Their arrays hold everyone first, and then these ``groups``. Rests follow, which are all the
    rows outside a group. ``with_rests`` says whether each group has one, or whether all have.
    """

    groups: Ints
    with_rests: Bools | bool

    @property
    def own(self) -> Ints:
        """The positions of the groups in those arrays."""
        return 1 + np.arange(len(self.groups))

    @property
    def with_a_rest(self) -> Ints:
        """Those of the groups that have a rest."""
        return self.own[np.full(len(self.groups), self.with_rests)]

    @property
    def rests(self) -> Ints:
        """The positions of their rests."""
        return 1 + len(self.groups) + np.arange(len(self.with_a_rest))

    def membership(self, members: Membership) -> Membership:
        """Narrow the membership of all groups to everyone, these groups and any rests."""
        inside = members.only(np.append(0, self.groups)).indicator(slice(None))
        # Each group becomes a column, whose code is 1 inside it. Everyone has the code 0 in a first
        # column. A group or a rest is then one pair of a column and a code.
        codes = np.vstack([~inside[:1], inside[1:]]).view(np.uint8)
        pairs = [(0, 0)] + [(column, 1) for column in self.own]
        pairs += [(column, 0) for column in self.with_a_rest]
        # Patterns that differ only in other groups become one.
        merged, merged_codes = patterns_of(list(codes), members.n_patterns)
        pattern = looked_up(merged, members.pattern)
        return Membership(pattern, merged_codes, np.transpose(pairs), np.arange(len(pairs))[None])
