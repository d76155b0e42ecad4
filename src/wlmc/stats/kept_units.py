"""The covariance of units whose rows could not be pooled, so that each one's totals are kept."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from wlmc.inputs.arrays import Floats, Ints, chunks
from wlmc.inputs.design import small_sample_factor, summing, totals_by
from wlmc.stats.covariance import ClusterCovariance
from wlmc.stats.marginals import divided
from wlmc.stats.sufficient import SufficientStatistics

#: How many entries are placed in their cells at once. A limit of memory: each takes a number for
#: every group that it is in.
ENTRIES_AT_ONCE = 1 << 21
#: How many of the bootstrap's multipliers are held at once. A limit of memory: they take 64 MB.
MULTIPLIERS_AT_ONCE = 1 << 24


@dataclass(frozen=True)
class KeptCovariance(ClusterCovariance):
    """From each unit's totals. It takes strata, any labels, and any number of cells.

    Attributes
    ----------
    residual, mass : (units, cells) each unit's totals, sparse.
    influence : (units, parameters), sparse.
    stratum : (units,).
    outcome_unit : the typical size of an outcome.
    """

    residual: sparse.csr_array
    mass: sparse.csr_array
    influence: sparse.csr_array
    stratum: Ints
    outcome_unit: float

    @classmethod
    def of(
        cls,
        statistics: SufficientStatistics,
        *,
        residual: Floats,
        mass: Floats,
        influence: sparse.csr_array,
        residual_squares: Floats,
        unit: Ints,
        stratum: Ints,
        outcome_unit: float,
    ) -> Self:
        """``residual`` and ``mass`` are the entries', and ``influence`` and ``unit`` the rows'."""
        n_units = len(stratum)
        residuals: list[sparse.csr_array] = []
        masses: list[sparse.csr_array] = []
        for entries in chunks(len(residual), ENTRIES_AT_ONCE):
            by_unit = summing(unit[statistics.kind[entries]], n_units)
            in_cells = statistics.cells.indicator(entries)
            residuals.append(with_values(by_unit, residual[entries]) @ in_cells)
            masses.append(with_values(by_unit, mass[entries]) @ in_cells)
        return cls(
            residual=sum(residuals[1:], residuals[0]),
            mass=sum(masses[1:], masses[0]),
            influence=summing(unit, n_units) @ influence,
            residual_squares=residual_squares,
            stratum=stratum,
            outcome_unit=outcome_unit,
        )

    @cached_property
    def effective_units(self) -> Floats:
        group_of_cell = np.arange(self._n_cells) % self._n_groups
        mass = abs(self.mass) @ summing(group_of_cell, self._n_groups).T
        return divided(mass.sum(axis=0) ** 2, mass.power(2).sum(axis=0))

    def _draws(
        self, cells: Ints, nugget: Floats, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The cells' covariance is factorised only if they are no more than the draws."""
        if len(cells) <= count:
            return super()._draws(cells, nugget, count, rng)
        errors, parameters = self._multiplier_draws(self.residual[:, cells], count, rng)
        errors += np.sqrt(nugget)[:, None] * rng.standard_normal(errors.shape, np.float32)
        return errors, parameters

    def _multiplier_draws(
        self, residual: sparse.csr_array, count: int, rng: np.random.Generator
    ) -> tuple[Floats, Floats]:
        """The multiplier bootstrap: Σ √(n / (n − 1)) (ε − ε̄) · x over the units, with Gaussian ε.

        Centring ε within the strata does what centring the totals x would, and keeps those sparse.
        """
        n_units, n_cells = residual.shape
        rank = self._rank_by_content(residual)
        totals = sparse.hstack([residual, self.influence]).T.tocsr().astype(np.float32)
        errors = np.empty((totals.shape[0], count), np.float32)
        for draws in chunks(count, max(MULTIPLIERS_AT_ONCE // n_units, 1)):
            n_draws = errors[:, draws].shape[1]
            multipliers = rng.standard_normal((n_units, n_draws), np.float32)[rank]
            multipliers -= self._in_strata @ (self._in_strata.T @ multipliers)
            multipliers *= np.sqrt(self._small_sample_factor)[:, None]
            errors[:, draws] = totals @ multipliers
        return errors[:n_cells], errors[n_cells:]

    def _rank_by_content(self, residual: sparse.csr_array) -> Ints:
        """(units,) an order of the units by what they hold, which ignores the order of the rows.

        The cosines are arbitrary numbers that differ by cell, so the fingerprint acts as a hash.
        """
        marked = residual / self.outcome_unit + self.mass.sum(axis=1).mean() * residual.sign()
        fingerprint = (marked @ np.cos(np.arange(residual.shape[1]))).astype(np.float32)
        return np.argsort(np.argsort(fingerprint, kind="stable"))

    @cached_property
    def _stratum_sizes(self) -> Ints:
        return np.bincount(self.stratum)

    @cached_property
    def _small_sample_factor(self) -> Floats:
        """(units,) n / (n − 1) of each one's stratum."""
        return small_sample_factor(self._stratum_sizes)[self.stratum]

    @cached_property
    def _in_strata(self) -> sparse.csr_array:
        """(units, strata) H, with 1 / √n where a unit is in a stratum of n, so HHᵀ gives the means.

        A stratum of one unit has 0, so nothing is taken off that unit.
        """
        sizes, n_units = self._stratum_sizes, len(self.stratum)
        scale = np.where(sizes > 1, 1 / np.sqrt(sizes), 0)
        entries = scale[self.stratum], self.stratum, np.arange(n_units + 1)
        return sparse.csr_array(entries, (n_units, len(sizes)))

    @cached_property
    def _totals(self) -> tuple[sparse.csr_array, sparse.csr_array]:
        """X, which is (totals, units), and XH, which is (totals, strata).

        X holds the units' totals times √(n / (n − 1)). The covariance is XXᵀ − (XH)(XH)ᵀ.
        """
        by_unit = sparse.hstack([self.residual, self.mass, self.influence], format="csr").T.tocsr()
        by_unit.data = by_unit.data * np.sqrt(self._small_sample_factor)[by_unit.indices]
        return by_unit, by_unit @ self._in_strata

    def _covariance(self, first: slice | Ints, second: slice | Ints | None = None) -> Floats:
        def products_in(table: sparse.csr_array) -> Floats:
            left = table[first]
            right = left if second is None else table[second]
            return np.asarray((left @ right.T).toarray())

        by_unit, by_stratum = self._totals
        return products_in(by_unit) - products_in(by_stratum)

    @cached_property
    def _unit_squares(self) -> Floats:
        return totals_by(self.residual.indices, self.residual.data**2, self._n_cells)


def with_values(indicator: sparse.csr_array, values: Floats) -> sparse.csr_array:
    """A matrix of 0 and 1, with each 1 replaced by the value of its column."""
    entries = values[indicator.indices], indicator.indices, indicator.indptr
    return sparse.csr_array(entries, indicator.shape)
