"""Point estimates alone. The oracle's and the weak ones are this same code with other weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.groups import Membership
from wlmc.labels import Weights
from wlmc.stats.marginals import Cells
from wlmc.stats.witnesses import Bins, Witnesses


@dataclass(frozen=True)
class Estimates:
    """Each cell's moment and mass, as (groups, witnesses) arrays. Group 0 is everyone.

    ``tested`` are the witnesses that were asked for, which give MC. ``binned`` partition the
    scores, and give the ECEs: the same ones if those do, and otherwise the default bins.
    """

    tested: slice
    binned: slice
    moment: Floats
    mass: Floats

    @classmethod
    def of(
        cls, scores: Floats, weights: Weights, membership: Membership, witnesses: Witnesses
    ) -> Self:
        witnesses = witnesses.fitted(scores, weights.total)
        basis = witnesses.at(scores)
        tested = binned = slice(0, basis.size)
        if not witnesses.partitions_scores:
            basis, binned = basis.followed_by(Bins().at(scores)), slice(basis.size, None)
        cells = Cells(membership, basis)
        return cls(tested, binned, cells.sums(weights.residual(scores)), cells.sums(weights.total))

    def by_group(self, cell_values: Floats) -> Floats:
        """Sum (..., groups, witnesses) over the bins."""
        return cell_values[..., self.binned].sum(axis=-1)

    @property
    def mc(self) -> float:
        return float(np.abs(self.moment[:, self.tested]).max())

    @property
    def ece(self) -> float:
        return float(self.by_group(np.abs(self.moment))[0])
