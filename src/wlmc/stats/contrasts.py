"""Statistics that are linear in the cells' sums. The gradient of any other statistic is one too."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Self

import numpy as np

from wlmc.inputs.arrays import Floats


@dataclass(frozen=True)
class Contrast:
    """Some statistics of each group. Each is Σ p · residual + q · mass, over the group's cells.

    So a row with the residual r and the mass b has the *term* p·r + q·b.

    Attributes
    ----------
    residual, mass : (groups, statistics, columns) p and q. The first axis has length 1 if all the
        groups have the same coefficients. A ``mass`` of None stands for 0.

    Examples
    --------
    A cell's positives are its residual, plus its mean score times its mass:

    >>> whole, mean_score = np.ones((1, 2)), np.array([[0.25, 0.75]])
    >>> Contrast.over(whole, residual=1.0, mass=mean_score).mass
    array([[[0.25, 0.75]]])
    """

    residual: Floats
    mass: Floats | None = None

    @classmethod
    def over(
        cls, parts: Floats, residual: Floats | float = 1.0, mass: Floats | float | None = None
    ) -> Self:
        """One statistic for each row of ``parts``, which says which columns it sums over.

        ``parts`` are (statistics, columns). The coefficients broadcast to (groups, columns).
        """

        def in_parts(coefficient: Floats | float) -> Floats:
            return parts * np.atleast_2d(coefficient)[:, None]

        return cls(in_parts(residual), None if mass is None else in_parts(mass))

    @classmethod
    def of_mass(cls, parts: Floats, factor: Floats | float = 1.0) -> Self:
        """Each part's Σ mass · factor, with the ``parts`` as in `over`."""
        return cls.over(parts, residual=0.0, mass=factor)

    @classmethod
    def of_classes(cls, of_negatives: Floats, of_positives: Floats, score: Floats) -> Self:
        """From the coefficients c₀ and c₁ of each cell's negatives and positives.

        With f the cells' mean ``score``, the positives are residual + f · mass. So p = c₁ − c₀, and
        q = c₀ + f·p.
        """
        of_residual = of_positives - of_negatives
        return cls(of_residual, of_negatives + score[:, None] * of_residual)

    def by_class(self, score: Floats) -> tuple[Floats, Floats]:
        """c₀ and c₁: the inverse of `of_classes`."""
        of_negatives = self._mass_or_zero - score[:, None] * self.residual
        return of_negatives, of_negatives + self.residual

    def side_by_side(self) -> Floats:
        """(groups, statistics, 2 × columns) p, followed by q."""
        return np.concatenate(np.broadcast_arrays(self.residual, self._mass_or_zero), axis=-1)

    def times(self, factor: Floats) -> Self:
        """Each statistic times its factor, of (groups, statistics)."""
        factor = factor[..., None]
        mass = None if self.mass is None else self.mass * factor
        return type(self)(self.residual * factor, mass)

    def of_statistics(self, chosen: list[int]) -> Self:
        """Only the statistics at these positions."""
        mass = None if self.mass is None else self.mass[:, chosen]
        return type(self)(self.residual[:, chosen], mass)

    def summed(self, factor: Floats) -> Self:
        """One statistic: the sum of them all, each times its factor of (groups, statistics)."""
        mass = None if self.mass is None else factor[:, None] @ self.mass
        return type(self)(factor[:, None] @ self.residual, mass)

    def less(self, times: Floats, other: Self) -> Self:
        """This contrast less a multiple of the other. ``times`` is (groups, statistics)."""
        factor = times[..., None]
        residual = self.residual - factor * other.residual
        mass = self._mass_or_zero - factor * other._mass_or_zero
        return type(self)(residual, mass)

    def of(self, residual: Floats, mass: Floats) -> Floats:
        """Apply it to two arrays of (groups, columns, n), which gives (groups, statistics, n)."""
        from_residual = self.residual @ residual
        return from_residual if self.mass is None else from_residual + self.mass @ mass

    def moment(self, sums: Sequence[Floats | None]) -> Floats:
        """(groups, statistics) Σ pⁿ⁻ᵏ qᵏ · sums[k], over the columns and over k from 0 to n.

        If sums[k] is each cell's C(n, k) Σ rⁿ⁻ᵏ bᵏ, this is the sum of the n-th powers of the rows'
        terms. None stands for 0.
        """
        power = len(sums) - 1
        total: Floats | float = 0.0
        for k, by_cell in enumerate(sums):
            if by_cell is None or (k > 0 and self.mass is None):
                continue
            factors = [self.residual] * (power - k) + [self._mass_or_zero] * k
            total = total + np.vecdot(reduce(mul, factors), by_cell[:, None])
        return np.asarray(total)

    @property
    def _mass_or_zero(self) -> Floats | float:
        return 0.0 if self.mass is None else self.mass
