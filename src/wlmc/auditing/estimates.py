"""Point estimates. The oracle's and the weak ones are this same code with other weights."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.errors import InputError
from wlmc.groups import Membership
from wlmc.moments import Cells
from wlmc.supervision import Weights
from wlmc.witnesses import Bins, Witnesses

MAX_CELLS = 20_000
#: With pairs or overlapping witnesses, the covariance of the cells is one dense matrix.
MAX_COUPLED_CELLS = 4_000


def check_cell_count(cells: int, coupled: bool) -> None:
    limit = MAX_COUPLED_CELLS if coupled else MAX_CELLS
    if cells > limit:
        case = " with pairs or overlapping witnesses" if coupled else ""
        raise InputError(
            "groups",
            f"the groups and witnesses give {cells:,} cells, and the limit{case} is {limit:,}. "
            "Use fewer groups, fewer bins or a lower depth",
        )


@dataclass(frozen=True)
class Estimates:
    """Each cell's moment and mass, as (groups, witnesses) arrays. Group 0 is everyone.

    ``tested`` are the witnesses that were asked for, which give MC. ``binned`` partition the
    scores, and give the ECEs: the same ones if those do, and otherwise the default bins.
    ``predicted`` and ``residual`` are each row's part in E[f] and in E[Y − f].
    """

    cells: Cells
    names: list[str]
    tested: slice
    binned: slice
    predicted: Floats
    residual: Floats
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
        cells, predicted = Cells(membership, basis), weights.total * scores
        residual = weights.positive - predicted
        moment, mass = cells.sums(residual), cells.sums(weights.total)
        return cls(cells, witnesses.names, tested, binned, predicted, residual, moment, mass)

    def by_group(self, cell_values: Floats) -> Floats:
        """Sum (..., groups, witnesses) over the bins."""
        return cell_values[..., self.binned].sum(axis=-1)

    @property
    def mc(self) -> float:
        return float(np.abs(self.moment[:, self.tested]).max())

    @property
    def ece(self) -> float:
        return float(self.by_group(np.abs(self.moment))[0])
