"""Statistics that are linear in the cells' sums."""

from dataclasses import dataclass

import numpy as np

from wlmc.arrays import Floats


@dataclass(frozen=True)
class Contrast:
    """For group g, statistic k is Σ (``residual`` · R + ``mass`` · B)[g, c] over its columns c.

    R is a cell's moment, and B its mass.

    Attributes
    ----------
    columns : (columns, statistics) 1 where a column is part of a statistic, and 0 elsewhere.
    residual, mass : the coefficients, which broadcast to (groups, columns).
    """

    columns: Floats
    residual: Floats | float = 1.0
    mass: Floats | float = 0.0

    def of(self, residual: Floats, mass: Floats) -> Floats:
        """Turn two arrays of (..., groups, columns) into one of (..., groups, statistics)."""
        return np.asarray((self.residual * residual + self.mass * mass) @ self.columns)
