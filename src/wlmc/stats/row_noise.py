"""The noise in the cells' sums when the rows are independent. Its size is that of the cells."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats, Ints
from wlmc.stats.contrasts import Contrast
from wlmc.stats.gaussian import joint_draws
from wlmc.stats.marginals import Cells
from wlmc.stats.terms import Terms


@dataclass(frozen=True)
class RowNoise:
    """Sums of products of each row's residual r, mass b and influence u.

    Attributes
    ----------
    rr, rb, bb, rrr : (groups, columns).
    ru, bu : (parameters, groups, columns).
    uu : (parameters, parameters).
    overlaps : (columns, groups, groups) Σr² over the rows that two groups share. A row is in one
        column, so these blocks are the whole covariance. Empty if no draws are wanted.
    """

    rr: Floats
    rb: Floats
    bb: Floats
    rrr: Floats
    ru: Floats
    bu: Floats
    uu: Floats
    overlaps: Floats

    @classmethod
    def of(
        cls, terms: Terms, cells: Cells, r: Floats, sum_r: Floats, sum_b: Floats, for_draws: bool
    ) -> Self:
        b, u, squared = terms.weights.total, terms.parameters.influence, r * r
        return cls(
            rr=cells.sums(squared),
            rb=cells.sums_of_product(b, r, sum_r),
            bb=cells.sums_of_product(b, b, sum_b),
            rrr=cells.sums(squared * r),
            ru=cells.sums_by_column(u, r, sum_r),
            bu=cells.sums_by_column(u, b, sum_b),
            uu=np.array([[u.data @ u.data]]) if u.shape[1] == 1 else (u.T @ u).toarray(),
            overlaps=cells.overlaps(squared) if for_draws else np.zeros(0),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(**{name: own + vars(other)[name] for name, own in vars(self).items()})

    @property
    def clumping(self) -> Floats:
        return np.ones(len(self.rr))

    def products(self, first: Contrast, second: Contrast) -> Floats:
        """(groups, statistics) Σ over rows of one statistic's term times the other's."""
        mixed = first.residual * second.mass + first.mass * second.residual
        by_cell = first.residual * second.residual * self.rr + first.mass * second.mass * self.bb
        return np.asarray((by_cell + mixed * self.rb) @ first.columns)

    def powers(self, contrast: Contrast) -> tuple[Floats, Floats]:
        """(groups, statistics) Σ over units of the square and of the cube of a residual term."""
        squares, cubes = contrast.residual**2 * self.rr, contrast.residual**3 * self.rrr
        return squares @ contrast.columns, cubes @ contrast.columns

    def draws(self, order: Ints, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        """(columns × groups, draws) with the groups in this order, and (parameters, draws)."""
        blocks = [block.take(order, axis=0).take(order, axis=1) for block in self.overlaps]
        cross = self.ru[:, order].T.reshape(-1, len(self.uu))
        return joint_draws(blocks, cross, self.uu, count, rng)
