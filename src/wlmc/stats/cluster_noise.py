"""The noise in the cells' sums when clusters are the independent units, within strata."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from wlmc.arrays import Floats, Ints
from wlmc.labels.design import small_sample_factor, summing, totals_by
from wlmc.stats.contrasts import Contrast
from wlmc.stats.gaussian import joint_draws
from wlmc.stats.marginals import Cells
from wlmc.stats.terms import Terms

#: How many multipliers are held at once.
BLOCK = 1 << 24


@dataclass(frozen=True)
class ClusterNoise:
    """Each unit's totals of its rows' residual r, mass b and influence u.

    It answers what `RowNoise` does, with the units centred within their strata.

    Attributes
    ----------
    r, b : (units, columns × groups), sparse.
    u : (units, parameters), sparse.
    rr : (groups, columns) Σr² over single rows.
    stratum : (units,).
    """

    r: sparse.csr_array
    b: sparse.csr_array
    u: sparse.csr_array
    rr: Floats
    stratum: Ints

    @classmethod
    def of(cls, terms: Terms, cells: Cells) -> Self:
        assert terms.unit is not None and terms.stratum is not None
        r, in_units = terms.weights.residual(terms.scores), summing(terms.unit, len(terms.stratum))
        by_row = cells.by_row()
        return cls(
            r=(in_units * r).tocsr() @ by_row,
            b=(in_units * terms.weights.total).tocsr() @ by_row,
            u=in_units @ terms.parameters.influence,
            rr=cells.sums(r * r, power=2),
            stratum=terms.stratum,
        )

    def __add__(self, other: Self) -> Self:
        added = {name: getattr(self, name) + getattr(other, name) for name in ("r", "b", "u", "rr")}
        return replace(self, **added)

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.stratum)

    @cached_property
    def _factor(self) -> Floats:
        return small_sample_factor(self._sizes)[self.stratum]

    @cached_property
    def _scaled(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """r, b and u, one above the other: by unit, and by stratum.

        A covariance is the products of the first, less those of the second, which centre them.
        """
        by_unit = sparse.vstack([own.T.tocsr() for own in (self.r, self.b, self.u)], format="csr")
        by_unit.data = by_unit.data * np.sqrt(self._factor)[by_unit.indices]
        in_strata = summing(self.stratum, len(self._sizes)).T / np.sqrt(self._sizes)
        return by_unit, by_unit @ in_strata.tocsr()

    def _covariance(self, first: slice | Ints, second: slice | Ints | None = None) -> Floats:
        """Between two choices of the totals in `_scaled`, or within one."""
        products = []
        for table in self._scaled:
            own = table[first]
            products.append((own @ (own if second is None else table[second]).T).toarray())
        return np.asarray(products[0] - products[1])

    def _by_group(self, flat: Floats) -> Floats:
        """Turn (..., columns × groups) into (..., groups, columns)."""
        return flat.reshape(*flat.shape[:-1], -1, len(self.rr)).swapaxes(-1, -2)

    @cached_property
    def _with_influence(self) -> list[Floats]:
        cells = self.r.shape[1]
        covariance = self._covariance(slice(None), slice(2 * cells, None)).T
        return np.split(covariance, [cells, 2 * cells], axis=1)

    @property
    def ru(self) -> Floats:
        return self._by_group(self._with_influence[0])

    @property
    def bu(self) -> Floats:
        return self._by_group(self._with_influence[1])

    @property
    def uu(self) -> Floats:
        return self._with_influence[2]

    @cached_property
    def _squares(self) -> Floats:
        """(columns × groups,) Σr² over units."""
        return totals_by(self.r.indices, self.r.data**2, self.r.shape[1])

    @cached_property
    def clumping(self) -> Floats:
        """(groups,) about how many of a group's rows in one band share their fate."""
        together = self._by_group(self._squares).sum(axis=1)
        return np.maximum(together / np.maximum(self.rr.sum(axis=1), 1e-300), 1)

    @cached_property
    def _within_groups(self) -> Floats:
        """(groups, 2 × columns, 2 × columns) the covariance of each group's r and then its b."""
        groups, end = len(self.rr), 2 * self.r.shape[1]
        return np.stack([self._covariance(np.arange(own, end, groups)) for own in range(groups)])

    def products(self, first: Contrast, second: Contrast) -> Floats:
        def coefficients(own: Contrast) -> Floats:
            """(groups, 2 × columns, statistics)."""
            parts = [np.broadcast_to(part, self.rr.shape) for part in (own.residual, own.mass)]
            return np.hstack([part[..., None] * own.columns for part in parts])

        return np.asarray(
            ((self._within_groups @ coefficients(first)) * coefficients(second)).sum(axis=1)
        )

    def powers(self, contrast: Contrast) -> tuple[Floats, Floats]:
        groups, (column, statistic) = np.arange(len(self.rr)), np.nonzero(contrast.columns)
        cell, target = ((i[:, None] * len(groups) + groups).ravel() for i in (column, statistic))
        coefficient = np.broadcast_to(contrast.residual, self.rr.shape).T.ravel()[cell]
        shape = self.r.shape[1], contrast.columns.shape[1] * len(groups)
        totals = self.r @ sparse.csr_array((coefficient, (cell, target)), shape)
        squared = totals.data * totals.data
        squares, cubes = (
            self._by_group(totals_by(totals.indices, power, shape[1]))
            for power in (squared, squared * totals.data)
        )
        return squares, cubes

    def draws(self, order: Ints, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
        cells = (np.arange(self.rr.shape[1])[:, None] * len(order) + order).ravel()
        if len(cells) > count:
            return self._multiplier_draws(self.r[:, cells], count, rng)
        # Centring cancels digits, in proportion to the squares before it.
        covariance = self._covariance(cells) + np.diag(1e-10 * self._squares[cells])
        return joint_draws([covariance], self._with_influence[0].T[cells], self.uu, count, rng)

    def _multiplier_draws(
        self, r: sparse.csr_array, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Give each unit's totals a Gaussian multiplier, which needs no covariance of the cells."""
        units, strata = len(self.stratum), summing(self.stratum, len(self._sizes))
        # Units get their multipliers by what they hold, so that the order of rows changes nothing.
        fingerprint = (r + self.b.sum(axis=1).mean() * r.sign()) @ np.cos(np.arange(r.shape[1]))
        rank = np.argsort(np.argsort(fingerprint.astype(np.float32), kind="stable"))
        totals = sparse.hstack([r, self.u]).T.tocsr().astype(np.float32)
        errors, step = np.empty((totals.shape[0], count), np.float32), max(BLOCK // units, 1)
        for start in range(0, count, step):
            normal = rng.standard_normal((units, min(step, count - start)), np.float32)[rank]
            normal -= (strata @ normal / self._sizes[:, None])[self.stratum]
            normal *= np.sqrt(self._factor)[:, None]
            errors[:, start : start + step] = totals @ normal
        return errors[: r.shape[1]], errors[r.shape[1] :]
