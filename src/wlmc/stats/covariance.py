"""The covariance of the units' terms: each one's residual, mass and influence on the parameters.

The units are independent rows, or clusters within strata. Each class here gives the same three
sums over units, from which `wlmc.stats.sums` makes a variance:

- `products`: Σt₁t₂, where t is a unit's term in a statistic.
- `with_influence`: Σrφ and Σbφ for each cell, where φ is the unit's influence on θ̂.
- `of_influence`: Σφφᵀ.

Each also draws Gaussian errors that have those covariances.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import small_sample_factor
from wlmc.stats.clusters import ClusterProducts
from wlmc.stats.contrasts import Contrast
from wlmc.stats.gaussian import JITTER, joint_draws
from wlmc.stats.marginals import divided
from wlmc.stats.terms import Coefficients

#: Centring cancels digits, which can leave a variance just below 0. So this share of its uncentred
#: squares is added before it is factorised. It lies well above double precision's rounding error.
CENTRING_ERROR = 1e-10


@dataclass(frozen=True)
class RowCovariance:
    """Sums of products over independent rows.

    They are not centred. Each sample's total weight is a parameter, and its influence does that.

    Attributes
    ----------
    residual_squares, products_with_mass, mass_squares : (groups, columns) Σr², Σrb and Σb².
    with_influence : (groups, columns, parameters) Σrφ, and Σbφ.
    of_influence : (parameters, parameters) Σφφᵀ.
    overlaps : gives (columns, groups, groups), Σr² over the rows that two groups share. A row is in
        one column, so these blocks are the whole covariance of the residuals.
    """

    residual_squares: Floats
    products_with_mass: Floats
    mass_squares: Floats
    with_influence: tuple[Floats, Floats]
    of_influence: Floats
    overlaps: Callable[[], Floats]

    @property
    def design_effect(self) -> Floats:
        """(groups,) that of clusters, which is 1 here."""
        return np.ones(len(self.residual_squares))

    @property
    def jitter(self) -> Floats:
        """(groups, columns) what `draws` adds to each variance, and centring does not remove."""
        return JITTER * self.residual_squares

    def products(self, first: Contrast, second: Contrast) -> Floats:
        """(groups, statistics) Σt₁t₂ = Σ (p₁r + q₁b)(p₂r + q₂b) over the rows."""
        expansion = [
            (first.residual, second.residual, self.residual_squares),
            (first.residual, second.mass, self.products_with_mass),
            (first.mass, second.residual, self.products_with_mass),
            (first.mass, second.mass, self.mass_squares),
        ]
        terms = [
            (one * other) @ sums[..., None]
            for one, other, sums in expansion
            if one is not None and other is not None
        ]
        return sum(terms[1:], terms[0])[..., 0]

    def products_apart(self, contrast: Contrast, groups: Ints, others: Ints) -> float:
        """Σt₁t₂ between pairs of groups that share no row, which is 0."""
        return 0.0

    def draws(
        self, order: Ints, nugget: Floats, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Draws of the cells' Σr, and of Σφ.

        They are (columns × groups, draws), with the groups in this order, and (parameters, draws).
        ``nugget`` is a further variance of each cell, as (groups, columns).
        """
        blocks = [block.take(order, axis=0).take(order, axis=1) for block in self.overlaps()]
        residual_with_influence, _ = self.with_influence
        cross = residual_with_influence[order].swapaxes(0, 1).reshape(-1, len(self.of_influence))
        return joint_draws(blocks, nugget[order].T.ravel(), cross, self.of_influence, count, rng)


@dataclass(frozen=True)
class ClusterCovariance(ABC):
    """Sums of products over units that are centred within their strata, as survey packages do.

    With n units in a stratum, the covariance of two totals x and y is the sum over the strata of
    n / (n − 1) · Σ (x − x̄)(y − ȳ). A stratum of one unit adds x·y, which centres it on the overall
    mean of 0. A unit's *totals* are its residual in each cell, then its mass in each, and then its
    influences. Cells are numbered column · groups + group.

    Attributes
    ----------
    residual_squares : (groups, columns) Σr² over single rows.
    """

    residual_squares: Floats

    @abstractmethod
    def _covariance(self, first: slice | Ints, second: slice | Ints | None = None) -> Floats:
        """Between two choices of the totals, or within one."""

    @property
    @abstractmethod
    def _unit_squares(self) -> Floats:
        """(cells,) the sum of the units' squared residuals, not centred."""

    @property
    @abstractmethod
    def effective_units(self) -> Floats:
        """(groups,) Kish's (ΣM)² / ΣM², where M is a unit's absolute mass in the group."""

    @property
    def with_influence(self) -> tuple[Floats, Floats]:
        """(groups, columns, parameters) Σrφ, and Σbφ."""
        of_residual, of_mass, _ = self._with_influence
        return self._by_group(of_residual), self._by_group(of_mass)

    @property
    def of_influence(self) -> Floats:
        """(parameters, parameters) Σφφᵀ."""
        return self._with_influence[2]

    @cached_property
    def design_effect(self) -> Floats:
        """(groups,) that of the clusters within cells, and at least 1.

        It is Σr² over each unit's totals in the group's cells, divided by Σr² over single rows.
        """
        of_units = self._by_group(self._unit_squares).sum(axis=1)
        return divided(of_units, self.residual_squares.sum(axis=1)).clip(1)

    @property
    def jitter(self) -> Floats:
        """Zero. These totals are centred before they are drawn, so what is added is negligible."""
        return np.zeros_like(self.residual_squares)

    def products(self, first: Contrast, second: Contrast) -> Floats:
        """(groups, statistics) Σt₁t₂ over the centred units."""
        first_with_totals = first.side_by_side() @ self._within_groups
        return np.asarray(np.vecdot(first_with_totals, second.side_by_side()))

    def products_apart(self, contrast: Contrast, groups: Ints, others: Ints) -> Floats:
        """(pairs, statistics) Σt₁t₂ between pairs of groups, which may share clusters.

        ``contrast`` has coefficients for every group.
        """
        coefficients = contrast.side_by_side()
        products = []
        for group, other in zip(groups, others, strict=True):
            covariance = self._covariance(self._totals_of(group), self._totals_of(other))
            products.append(np.vecdot(coefficients[group] @ covariance, coefficients[other]))
        return np.array(products)

    def draws(
        self, order: Ints, nugget: Floats, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """As `RowCovariance.draws`."""
        cells = (np.arange(nugget.shape[1])[:, None] * len(order) + order).ravel()
        return self._draws(cells, nugget.T.ravel()[cells], count, rng)

    def _draws(
        self, cells: Ints, nugget: Floats, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """Of these cells, from a factor of their covariance, which is dense."""
        nugget = nugget + CENTRING_ERROR * self._unit_squares[cells]
        cross = self._with_influence[0][cells]
        return joint_draws([self._covariance(cells)], nugget, cross, self.of_influence, count, rng)

    @property
    def _n_groups(self) -> int:
        return len(self.residual_squares)

    @property
    def _n_cells(self) -> int:
        return self.residual_squares.size

    def _totals_of(self, group: int) -> Ints:
        """The totals that hold a group's residuals, and then its masses."""
        return np.arange(group, 2 * self._n_cells, self._n_groups)

    def _by_group(self, by_cell: Floats) -> Floats:
        """Turn (cells, ...) into (groups, columns, ...)."""
        return by_cell.reshape(-1, self._n_groups, *by_cell.shape[1:]).swapaxes(0, 1)

    @cached_property
    def _with_influence(self) -> list[Floats]:
        """The covariances with the influences: of the residuals, the masses and the influences."""
        influences = slice(2 * self._n_cells, None)
        covariance = self._covariance(slice(None), influences)
        return np.split(covariance, [self._n_cells, 2 * self._n_cells])

    @cached_property
    def _within_groups(self) -> Floats:
        """(groups, 2 × columns, 2 × columns) among each group's residuals and then its masses."""
        groups = range(self._n_groups)
        return np.stack([self._covariance(self._totals_of(group)) for group in groups])


@dataclass(frozen=True)
class PooledCovariance(ClusterCovariance):
    """From the accumulator's products over the clusters, which lie in one stratum.

    Attributes
    ----------
    clusters, coefficients : those products, and the assumptions under which to take them.
    grand_totals : the sum of the clusters' totals.
    absolute_mass : (groups,) Σ|b|.
    """

    clusters: ClusterProducts
    coefficients: Coefficients
    grand_totals: Floats
    absolute_mass: Floats

    @cached_property
    def effective_units(self) -> Floats:
        squares = self.clusters.of_group_masses(np.abs(self.coefficients.total))
        return divided(self.absolute_mass**2, squares)

    @cached_property
    def _products(self) -> Floats:
        """(totals, totals) over the clusters, not centred."""
        clusters = self.clusters
        positive, total = self.coefficients.positive, self.coefficients.total
        influence = self.coefficients.parameters.influence.toarray()
        with_influence = clusters.of_cells_and_weights(positive, total, influence)
        return np.block(
            [
                [clusters.of_cells(positive, total), with_influence],
                [with_influence.T, clusters.of_weights(influence)],
            ]
        )

    def _covariance(self, first: slice | Ints, second: slice | Ints | None = None) -> Floats:
        position = np.arange(len(self.grand_totals))
        rows = position[first]
        columns = rows if second is None else position[second]
        count = self.clusters.count
        centred = self._products[np.ix_(rows, columns)]
        centred -= np.outer(self.grand_totals[rows], self.grand_totals[columns] / count)
        return np.asarray(small_sample_factor(count) * centred)

    @property
    def _unit_squares(self) -> Floats:
        return self._products.diagonal()[: self._n_cells].clip(0)
