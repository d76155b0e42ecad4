"""The cells' sums under some assumptions, and the variance of anything that is linear in them.

The rows' weights depend on estimated parameters θ, such as a sample's total weight or an error
rate. To first order, the error of a linear statistic is

    Σⱼ tⱼ + J · (θ̂ − θ),   where θ̂ − θ = Σⱼ φⱼ + ε.

Here tⱼ is the term of the independent unit j, J is the statistic's gradient in θ, φⱼ is the unit's
influence on θ̂, and ε is the error of estimates that were made on other data. So its variance is

    V = λ² (Σt² + 2 J · Σtφ + J · Σφφᵀ · J) + J · Var(ε) · J,

where λ is `Support.noise_inflation`. `wlmc.stats.covariance` gives the three sums over units.

References
----------
Binder (1983), On the variances of asymptotically normal estimators from complex surveys,
International Statistical Review 51, for linearisation with estimated parameters.
"""

from functools import cached_property, partial
from math import comb
from typing import NamedTuple

import numpy as np

from wlmc.inputs.arrays import Floats, Ints, chunks
from wlmc.inputs.design import scaled_rows
from wlmc.labels import Supervision
from wlmc.models.laws import OutcomeLaw
from wlmc.stats.bands import Columns
from wlmc.stats.clusters import ClusterProducts
from wlmc.stats.contrasts import Contrast
from wlmc.stats.covariance import ClusterCovariance, PooledCovariance, RowCovariance
from wlmc.stats.factors import COUNTED, EXCESS, MASS, SCORE, WEIGHT
from wlmc.stats.kept_units import KeptCovariance
from wlmc.stats.marginals import divided
from wlmc.stats.sufficient import SufficientStatistics, Term
from wlmc.stats.terms import Coefficients, Support

#: In a cell's mean score, a row with no mass counts for this share of an ordinary row. Any tiny
#: number would do: it matters only in a cell that has no other rows.
MASSLESS_ROW_SHARE = 1e-9
#: Cells whose draws are worked on at once, so that they stay in the cache.
CELLS_AT_ONCE = 64
#: Groups are ordered by their sums to this many decimals, which the order of the rows cannot move.
ORDERING_DECIMALS = 11


class ParameterTerms(NamedTuple):
    """How statistics depend on θ: J and Σtφ, each as (groups, statistics, parameters)."""

    gradient: Floats
    with_influence: Floats

    def of_groups(self, groups: Ints) -> "ParameterTerms":
        return ParameterTerms(self.gradient[groups], self.with_influence[groups])


class Sums:
    """Sums over the cells. Each is (groups, columns), and is worked out when first asked for.

    Parameters
    ----------
    statistics, columns : the accumulator's moments, and what its columns are.
    labels : those of the statistics, under any assumptions. By default, under their own.
    coefficients : by default, those that the labels give.
    """

    def __init__(
        self,
        statistics: SufficientStatistics,
        columns: Columns,
        labels: Supervision | None = None,
        coefficients: Coefficients | None = None,
    ) -> None:
        self.statistics = statistics
        self.columns = columns
        self.labels = statistics.labels if labels is None else labels
        self.coefficients = coefficients or Coefficients.of(statistics, self.labels)

    @cached_property
    def support(self) -> Support:
        return Support.of(self.statistics, self.labels, self.coefficients)

    @property
    def outcome_law(self) -> OutcomeLaw:
        return self.labels.outcome_law

    def total(self, *terms: Term) -> Floats:
        """The sum of these terms over each cell."""
        return self.statistics.total(*terms)

    def terms(self, residuals: int, masses: int = 0) -> tuple[Term, ...]:
        """The terms of Σ rᵖ bᵠ, with p ``residuals`` and q ``masses``.

        As r = d (A − B·e) and b = d·B·z, the binomial theorem gives, for k from 0 to p,
        C(p, k) (−1)ᵏ Aᵖ⁻ᵏ Bᵏ⁺ᵠ · Σ dᵖ⁺ᵠ eᵏ zᵠ.
        """
        positive, total = self.coefficients.positive, self.coefficients.total
        terms = []
        for k in range(residuals + 1):
            multiple = comb(residuals, k) * (-1) ** k
            coefficient = multiple * positive ** (residuals - k) * total ** (k + masses)
            factors = [WEIGHT] * (residuals + masses) + [EXCESS] * k + [MASS] * masses
            terms.append((coefficient, *factors))
        return tuple(terms)

    @cached_property
    def residual(self) -> Floats:
        """Σ(a − bf), which estimates each cell's moment R(c, w)."""
        return self.total(*self.terms(1))

    @cached_property
    def mass(self) -> Floats:
        """Σb, which estimates each cell's share of the population."""
        return self.total((self.coefficients.total, WEIGHT, MASS))

    @cached_property
    def predicted(self) -> Floats:
        """Σbf, the mass of positives that the scores predict."""
        return self.total((self.coefficients.total, WEIGHT, MASS, SCORE))

    @property
    def positives(self) -> Floats:
        """Σa, the estimated mass of positives."""
        return self.residual + self.predicted

    @property
    def classes(self) -> Floats:
        """(2, groups, columns) the estimated masses of negatives and of positives."""
        return np.stack([self.mass - self.positives, self.positives])

    def weighted_mass(self, factor: Floats) -> Floats:
        """Σ factor · b, with a factor for each kind."""
        return self.total((factor * self.coefficients.total, WEIGHT, MASS))

    def weighted_predicted(self, factor: Floats) -> Floats:
        """Σ factor · bf, with a factor for each kind."""
        return self.total((factor * self.coefficients.total, WEIGHT, MASS, SCORE))

    def weighted_positives(self, factor: Floats) -> Floats:
        """Σ factor · a, with a factor for each kind."""
        residual = [(factor * coefficient, *moment) for coefficient, *moment in self.terms(1)]
        return self.total(*residual, (factor * self.coefficients.total, WEIGHT, MASS, SCORE))

    @cached_property
    def squared_error(self) -> Floats:
        """Each cell's part of the Brier score: Σ a(1 − 2f) + bf², which is Σ a − 2rf − bf²."""
        positive, total = self.coefficients.positive, self.coefficients.total
        return self.positives + self.total(
            (-2 * positive, WEIGHT, SCORE),
            (2 * total, WEIGHT, EXCESS, SCORE),
            (-total, WEIGHT, MASS, SCORE, SCORE),
        )

    @cached_property
    def rows(self) -> Floats:
        """How many rows have any weight."""
        return self.total(((self.coefficients.relative > 0).astype(float), COUNTED))

    @cached_property
    def absolute_mass(self) -> Floats:
        """Σ|b|, which is above 0 in any cell with rows, even where weights are signed."""
        return self.total((self._absolute_coefficient, WEIGHT, MASS))

    @cached_property
    def _absolute_coefficient(self) -> Floats:
        """(kinds,) |B|, with a trace added if any kind has no mass or a negative one."""
        total = self.coefficients.total
        if total.min() > 0:
            return total
        return np.abs(total) + MASSLESS_ROW_SHARE * self.coefficients.relative / self.support.rows

    @cached_property
    def mean_score(self) -> Floats:
        """Σ|b|f / Σ|b|. An empty cell takes everyone's, or else the middle of its band."""
        scores = self.total((self._absolute_coefficient, WEIGHT, MASS, SCORE))
        everyones = divided(scores[0], self.absolute_mass[0], self.columns.middles)
        return self.outcome_law.clipped(divided(scores, self.absolute_mass, everyones))

    @cached_property
    def slopes(self) -> tuple[Floats, Floats]:
        """(groups, columns, parameters) the derivatives in θ of `residual`, and of `mass`."""
        parameters, totals = self.coefficients.parameters, self.statistics.totals
        residual = totals((parameters.positive, WEIGHT), (-parameters.total, WEIGHT, EXCESS))
        mass = totals((parameters.total, WEIGHT, MASS))
        if parameters.mixing is None:
            return residual, mass
        return residual @ parameters.mixing, mass @ parameters.mixing

    @cached_property
    def noise(self) -> RowCovariance | ClusterCovariance:
        """The covariances of the units' own terms and their influences on the parameters."""
        design = self.support.design
        residual_squares = self.total(*self.terms(2)).clip(0)
        if self.statistics.clusters is not None:
            return self._pooled_covariance(residual_squares, self.statistics.clusters)
        has_units = design.cluster is not None or design.stratum is not None
        # A row that is in several columns joins them, as a cluster does.
        if has_units or self.statistics.has_rows_in_several_columns:
            return self._kept_covariance(residual_squares)
        return self._row_covariance(residual_squares)

    def _pooled_covariance(
        self, residual_squares: Floats, clusters: ClusterProducts
    ) -> PooledCovariance:
        coefficients = self.coefficients
        influence = self.statistics.by_kind(WEIGHT) @ coefficients.parameters.influence
        grand_totals = np.concatenate([self.residual.T.ravel(), self.mass.T.ravel(), influence])
        absolute_mass = self.total((np.abs(coefficients.total), WEIGHT, MASS)).sum(axis=1)
        return PooledCovariance(
            residual_squares, clusters, coefficients, grand_totals, absolute_mass
        )

    def _kept_covariance(self, residual_squares: Floats) -> KeptCovariance:
        statistics = self.statistics
        unit, stratum = self.support.design.units(statistics.n_kinds)
        return KeptCovariance.of(
            statistics,
            residual=statistics.by_entry(*self.terms(1)),
            mass=statistics.by_entry((self.coefficients.total, WEIGHT)),
            influence=self.coefficients.parameters.influence,
            residual_squares=residual_squares,
            unit=unit,
            stratum=stratum,
            outcome_unit=self.outcome_law.unit,
        )

    def _row_covariance(self, residual_squares: Floats) -> RowCovariance:
        statistics = self.statistics
        # A row's φ is d times its kind's influence, so each product with it has one more d.
        influence = self.coefficients.parameters.influence
        times_positive = scaled_rows(self.coefficients.positive, influence)
        times_total = scaled_rows(self.coefficients.total, influence)
        residual_with_influence = statistics.totals(
            (times_positive, WEIGHT, WEIGHT), (-times_total, WEIGHT, WEIGHT, EXCESS)
        )
        mass_with_influence = statistics.totals((times_total, WEIGHT, WEIGHT, MASS))
        influence_squares = influence.T @ scaled_rows(statistics.by_kind(WEIGHT, WEIGHT), influence)

        return RowCovariance(
            residual_squares=residual_squares,
            products_with_mass=self.total(*self.terms(1, 1)),
            mass_squares=self.total(*self.terms(0, 2)),
            with_influence=(residual_with_influence, mass_with_influence),
            of_influence=influence_squares.toarray(),
            overlaps=partial(overlaps, statistics, self.terms(2)),
        )

    @cached_property
    def clusters(self) -> Floats:
        """(groups,) how many equal clusters hold each group. Infinite if there are no clusters."""
        if not self.support.design.has_clusters or isinstance(self.noise, RowCovariance):
            return np.full(len(self.mass), np.inf)
        return self.noise.effective_units

    def by_group(self, cell_values: Floats) -> Floats:
        """Turn (groups, columns) into (groups,), summing over the bands."""
        return cell_values @ self.columns.whole[0]

    def value(self, contrast: Contrast) -> Floats:
        """(groups, statistics) the contrast's estimates."""
        return contrast.of(self.residual[..., None], self.mass[..., None])[..., 0]

    def variance(self, contrast: Contrast) -> Floats:
        """(groups, statistics) V, as the module's docstring defines it."""
        return self.covariance(contrast, contrast).clip(0)

    def variance_from_outside(self, contrast: Contrast) -> Floats:
        """J · Var(ε) · J: the part of V that is from estimates which were made on other data."""
        return np.asarray(contrast.of(*self.slopes) ** 2 @ self.coefficients.parameters.variance)

    def covariance(self, first: Contrast, second: Contrast) -> Floats:
        """(groups, statistics) between each statistic of one contrast and that of another."""
        first_terms = self._parameter_terms(first)
        second_terms = first_terms if second is first else self._parameter_terms(second)
        return self._covariance(self.noise.products(first, second), first_terms, second_terms)

    def covariance_apart(self, contrast: Contrast, groups: Ints, others: Ints) -> Floats:
        """(pairs, statistics) of the same statistic in pairs of groups that share no row."""
        terms = self._parameter_terms(contrast)
        products = self.noise.products_apart(contrast, groups, others)
        return self._covariance(products, terms.of_groups(groups), terms.of_groups(others))

    def _parameter_terms(self, contrast: Contrast) -> ParameterTerms:
        return ParameterTerms(contrast.of(*self.slopes), contrast.of(*self.noise.with_influence))

    def _covariance(
        self, products: Floats | float, first: ParameterTerms, second: ParameterTerms
    ) -> Floats:
        """λ² (Σt₁t₂ + J₁ · Σt₂φ + J₁ · Σφφᵀ · J₂ + J₂ · Σt₁φ) + J₁ · Var(ε) · J₂.

        ``products`` is Σt₁t₂.
        """
        second_with_parameters = second.with_influence + second.gradient @ self.noise.of_influence
        by_parameter = (
            first.gradient * second_with_parameters + second.gradient * first.with_influence
        )
        from_rows = products + by_parameter.sum(axis=-1)
        from_outside = (first.gradient * second.gradient) @ self.coefficients.parameters.variance
        return np.asarray(self.support.noise_inflation**2 * from_rows + from_outside)

    def draw_errors(self, count: int, rng: np.random.Generator, nugget: Floats) -> Floats:
        """(groups, columns, draws) Gaussian errors in `residual`, with its covariance.

        Each is λ Σt + J · (λ Σφ + ε). ``nugget`` is a further variance of each cell, which it
        shares with no other.
        """
        # Groups are taken in an order that ignores their names, so renaming changes no draw.
        contents = np.hstack([self.residual / self.outcome_law.unit, self.mass])
        order = np.lexsort(contents.round(ORDERING_DECIMALS).T)
        inflation = self.support.noise_inflation
        errors, parameter_errors = self.noise.draws(order, nugget / inflation**2, count, rng)
        if inflation > 1:
            errors = inflation * errors
            parameter_errors = inflation * parameter_errors
        outside_deviation = np.sqrt(self.coefficients.parameters.variance)[:, None]
        outside_errors = outside_deviation * rng.standard_normal(parameter_errors.shape)
        parameter_errors = (parameter_errors + outside_errors).astype(np.float32)

        # The errors' rows run through the groups within each column.
        slopes = self.slopes[0][order].swapaxes(0, 1).reshape(len(errors), -1).astype(np.float32)
        for cells in chunks(len(errors), CELLS_AT_ONCE):
            errors[cells] += np.dot(slopes[cells], parameter_errors)
        by_group = errors.reshape(-1, len(order), count).swapaxes(0, 1)
        return by_group[np.argsort(order)]


def overlaps(statistics: SufficientStatistics, squares: tuple[Term, ...]) -> Floats:
    """`RowCovariance.overlaps`, from the terms of r². Unlike a closure, this can be pickled."""
    return statistics.cells.overlaps(statistics.by_entry(*squares).clip(0))
