"""Statistics that are linear in the cells' sums. The gradient of any other statistic is one too."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats


@dataclass(frozen=True)
class Contrast:
    """Statistic k of group g is the sum over columns c of ``residual[g, k, c]`` times the cell's
    residual, and ``mass[g, k, c]`` times its mass. The first axis may have length 1."""

    residual: Floats
    mass: Floats | None = None

    @classmethod
    def over(
        cls, parts: Floats, residual: Floats | float = 1.0, mass: Floats | float | None = None
    ) -> Self:
        """``parts`` are (statistics, columns), and the coefficients broadcast to the cells."""

        def in_parts(coefficient: Floats | float) -> Floats:
            return parts * np.atleast_2d(coefficient)[:, None]

        return cls(in_parts(residual), None if mass is None else in_parts(mass))

    def less(self, times: Floats, other: Self) -> Self:
        """Less a multiple of the other. ``times`` is (groups, statistics)."""
        factor = times[..., None]
        mass, others = (0.0 if part is None else part for part in (self.mass, other.mass))
        return type(self)(self.residual - factor * other.residual, mass - factor * others)

    def of(self, residual: Floats, mass: Floats) -> Floats:
        """Turn two arrays of (groups, columns, n) into one of (groups, statistics, n)."""
        found = self.residual @ residual
        return found if self.mass is None else found + self.mass @ mass
