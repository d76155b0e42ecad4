"""Intervals for statistics of the cells' sums.

`Intervals` works out what `wlmc.stats.margins` needs to solve for the limits: a statistic's
variance V and skew κ, the effect of unseen rows, the allowance for errors that vary, and for a
ratio the terms C and G of its denominator. That module's docstring has the equation.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import comb

import numpy as np

from wlmc.inputs.arrays import Floats
from wlmc.stats.allowance import CellBias, allowance
from wlmc.stats.contrasts import Contrast
from wlmc.stats.factors import INVERSE_INCLUSION, WEIGHT
from wlmc.stats.law import second_phase_moments
from wlmc.stats.marginals import NO_MASS, divided, per_mass
from wlmc.stats.margins import (
    Interval,
    Margins,
    cumulant_ratio,
    raised_towards_expected,
)
from wlmc.stats.sums import Sums
from wlmc.stats.unseen import UnseenEffect, UnseenRows
from wlmc.stats.weighting import typical_weights

#: A coefficient below this, in a statistic whose value is 1, is taken as 0. It lies well above the
#: rounding error of double precision.
ROUNDING = 1e-9


@dataclass(frozen=True)
class Ratio:
    """Estimates ρ̂ = N̂ / D̂ that are ratios of sums, as (groups, statistics).

    Attributes
    ----------
    estimate : ρ̂, which is NaN unless D̂ is above 0.
    denominator : D̂.
    gradient : that of ρ̂ in the cells' sums, which is the contrast (N − ρ̂·D) / D̂.
    variance : the linearised one, as survey packages give it. That of the margins may be larger.
    rows : how many clean, independent rows the denominator is worth.
    margins : what gives the limits.
    """

    estimate: Floats
    denominator: Floats
    gradient: Contrast
    variance: Floats
    rows: Floats
    margins: Margins

    @property
    def standard_error(self) -> Floats:
        return np.where(np.isnan(self.estimate), np.nan, np.sqrt(self.variance))

    def interval(self, critical: float) -> Interval:
        return self.margins.around(self.estimate, critical)


class Intervals:
    """Makes the `Margins` of any statistic of these sums."""

    def __init__(self, sums: Sums) -> None:
        self.sums = sums

    def linear(self, contrast: Contrast, variance: Floats | None = None) -> Margins:
        """The margins of a linear statistic. Give its ``variance`` if that is at hand."""
        if variance is None:
            variance = self.sums.variance(contrast)
        return self._margins(contrast, variance, relative_denominator=None)

    def ratio(self, numerator: Contrast, denominator: Contrast) -> Ratio:
        """The ratio of two linear statistics."""
        denominator_value = self.sums.value(denominator)
        estimate = per_mass(self.sums.value(numerator), denominator_value)
        error = numerator.less(np.nan_to_num(estimate), denominator)
        return self.linearised(estimate, error, denominator, denominator_value)

    def linearised(
        self,
        estimate: Floats,
        error: Contrast,
        denominator: Contrast,
        denominator_value: Floats,
        hidden: Floats | float = 0.0,
    ) -> Ratio:
        """A ratio whose parts need not be linear, from their gradients.

        Parameters
        ----------
        estimate : ρ̂.
        error : the gradient of N − ρ̂·D.
        denominator, denominator_value : the gradient of D, and D̂.
        hidden : the rows' sum of any squared terms of N − ρ̂·D that the cells are too coarse to
            show, as the ranks within a band are for an AUC.
        """
        sums = self.sums
        is_defined = denominator_value > NO_MASS
        inverse = divided(is_defined.astype(float), denominator_value)
        gradient = error.times(inverse)
        relative_denominator = denominator.times(inverse)
        variance = sums.variance(gradient)

        from_counts, from_labels = self._denominator_variances(relative_denominator)
        margins = self._margins(gradient, variance, relative_denominator, hidden * inverse**2)
        margins = replace(
            margins.in_clusters(sums.clusters[:, None]),
            denominator_covariance=sums.covariance(gradient, relative_denominator),
            denominator_variance=np.where(is_defined, from_labels, np.inf),
        )
        # A Poisson count of n rows has the relative variance 1 / n.
        rows = np.where(is_defined, divided(1.0, from_counts + from_labels, np.inf), 0)
        return Ratio(estimate, denominator_value, gradient, variance, rows, margins)

    def _denominator_variances(self, relative_denominator: Contrast) -> tuple[Floats, Floats]:
        """Two parts of the variance of D / D̂: that which clean labels would have too, and G.

        G = max(Var(D / D̂) − the variance with clean labels − 1/K, 0), for K effective clusters.
        Fieller's own interval has the whole variance here. It would be unbounded for a group of a
        few clean rows, although more of them would scale the numerator alike.
        """
        sums = self.sums
        variance = sums.variance(relative_denominator)
        if_clean = self._variance_if_clean(relative_denominator)
        from_clusters = divided(1.0, sums.clusters[:, None])
        # Where the negatives are counted in one sample and the positives in another, more rows of
        # the one do not scale the other, and nothing is taken off.
        negatives_coefficient, _ = relative_denominator.by_class(sums.mean_score)
        counts_negatives = np.abs(negatives_coefficient).max(axis=-1) > ROUNDING
        scales_numerator = sums.support.has_equal_masses | ~counts_negatives
        harmless = np.where(scales_numerator, if_clean + from_clusters, 0)
        return np.where(scales_numerator, if_clean, 0), (variance - harmless).clip(0)

    def without_worst_biases(self, contrast: Contrast) -> Floats:
        """(2, 2, groups, columns) the cells' true negatives and positives, in two cases.

        In the first, errors that vary have added all that they can to the contrast's one statistic.
        In the second they have taken all that they can from it.
        """
        classes = np.stack([self.sums.classes, self.sums.classes])
        for cell_bias in self._biases:
            for case, sign in enumerate((1, -1)):
                amounts = cell_bias.worst_amounts(sign * cell_bias.slopes(contrast))
                in_group = amounts[:, 0, :-1]
                classes[case] -= np.multiply.outer(cell_bias.bias.direction, in_group)
        return classes

    def expected_variance(self, contrast: Contrast) -> Floats:
        """(groups, statistics) what the outcome model expects the gold labels to add to V.

        It is 0 if there is no second phase.
        """
        return contrast.moment([self._expected_squares, None, None])

    @cached_property
    def heaviest_rows(self) -> Floats:
        """(groups, columns) the mass of a unit that the sample missed."""
        first_phase = self._unseen[0]
        masses = (first_phase.mass * first_phase.weight).max(axis=0)
        return np.asarray(masses * self.sums.noise.design_effect[:, None])

    def _margins(
        self,
        contrast: Contrast,
        variance: Floats,
        relative_denominator: Contrast | None,
        hidden: Floats | float = 0.0,
    ) -> Margins:
        """All but a ratio's C and G."""
        sums = self.sums
        inflation = sums.support.noise_inflation
        squares = contrast.moment(self._row_powers[2])
        # Where every row's term is 0, as in a share of 1, only rounding error is left to divide by.
        residual_squares, _, mass_squares = self._row_powers[2]
        uncancelled = contrast.moment([residual_squares, None, mass_squares])
        squares = np.where(squares > ROUNDING * uncancelled, squares, 0)
        cubes = contrast.moment(self._row_powers[3])
        variance_from_rows = (variance - sums.variance_from_outside(contrast)).clip(
            0
        ) / inflation**2
        skew = cumulant_ratio(squares, cubes, variance_from_rows) * inflation

        # An unseen unit holds as many rows as the design effect says: the statistic's own, or its
        # group's if that is larger, as it is where the statistic shows no noise.
        design_effect = sums.noise.design_effect[:, None]
        if sums.support.design.has_clusters:
            design_effect = np.maximum(design_effect, divided(variance_from_rows, squares))
        by_phase = [unseen.effect(contrast, relative_denominator) for unseen in self._unseen]
        size, damping = np.stack(by_phase, axis=1) * design_effect

        seen_variance = variance + hidden * design_effect
        return Margins(
            variance=raised_towards_expected(seen_variance, self.expected_variance(contrast)),
            skew=skew,
            unseen=UnseenEffect(size * inflation, damping),
            freedom=sums.support.freedom,
            allowance=allowance(self._biases, contrast, relative_denominator),
        )

    @cached_property
    def _biases(self) -> list[CellBias]:
        return [CellBias.as_estimated(self.sums, bias) for bias in self.sums.labels.biases()]

    @cached_property
    def _row_powers(self) -> dict[int, list[Floats]]:
        """For p of 2 and 3, the cells' C(p, k) Σ rᵖ⁻ᵏ bᵏ, for k from 0 to p.

        From these, `Contrast.moment` gives the sum of the p-th powers of the rows' terms.
        """
        sums = self.sums
        return {
            p: [comb(p, k) * sums.total(*sums.terms(p - k, k)) for k in range(p + 1)]
            for p in (2, 3)
        }

    @cached_property
    def _unseen(self) -> list[UnseenRows]:
        return UnseenRows.by_phase(self.sums)

    @cached_property
    def _expected_squares(self) -> Floats:
        """(groups, columns) Σ b² m(1 − m)(1 − ξ) / ξ, times the group's design effect.

        In the factor 1 − ξ, the cell's harmonic mean stands in for each row's ξ.
        """
        sums = self.sums
        if not sums.support.has_second_phase:
            return np.zeros_like(sums.mass)
        relative = sums.coefficients.relative
        inclusion = divided(
            sums.total((relative, WEIGHT)), sums.total((relative, WEIGHT, INVERSE_INCLUSION))
        )
        squares, _ = second_phase_moments(sums)
        return np.asarray(squares.sum(axis=0) * (1 - inclusion) * sums.noise.design_effect[:, None])

    @cached_property
    def _clean_squares(self) -> Floats:
        """(2, groups, columns) Σb² over the negatives and the positives, were their labels seen.

        It is each class's mass, times that of a typical unit. Amounts all count as negatives.
        """
        sums = self.sums
        unit_mass = typical_weights(sums) * sums.noise.design_effect[:, None] / sums.support.rows
        classes = np.stack([sums.mass, 0 * sums.mass]) if sums.labels.are_amounts else sums.classes
        return np.asarray(classes * unit_mass)

    def _variance_if_clean(self, contrast: Contrast) -> Floats:
        """(groups, statistics) if the rows had clean labels, and came in a Poisson number."""
        of_negatives, of_positives = contrast.by_class(self.sums.mean_score)
        negatives, positives = self._clean_squares[:, :, None]
        variance = np.vecdot(of_negatives**2, negatives) + np.vecdot(of_positives**2, positives)
        return np.asarray(variance).clip(0)
