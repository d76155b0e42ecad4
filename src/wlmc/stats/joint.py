"""Margins for a sum of statistics over the classes.

A row is in every class's sums, so the classes' errors are far from independent. Each row's
linearised terms are therefore added over the classes first, and the variance is that of the total
of those. All else that `Margins` needs is gathered from the classes' cells, in `ClassErrors`.

References
----------
Woodruff (1971), A simple method for approximating the variance of a complicated estimate, JASA
66(334).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from wlmc.inputs.arrays import Bools, Floats
from wlmc.inputs.design import Design
from wlmc.labels import Supervision
from wlmc.stats.allowance import Allowance
from wlmc.stats.contrasts import Contrast
from wlmc.stats.limits import Intervals
from wlmc.stats.margins import Margins, cumulant_ratio, raised_towards_expected
from wlmc.stats.sums import Sums
from wlmc.stats.unseen import UnseenEffect


@dataclass(frozen=True)
class ClassErrors:
    """What the cells of some classes say of the error of their sum. Add them to join the classes.

    Attributes
    ----------
    slopes : (groups, statistics, parameters) the sum's gradient J in θ, which the classes share.
    expected : (groups, statistics) the sum of their `Intervals.expected_variance`.
    unseen : that of the class in which one label counts for most.
    allowance : the sum of the classes' sizes, with the greatest stretch.
    """

    slopes: Floats
    expected: Floats
    unseen: UnseenEffect
    allowance: Allowance

    @classmethod
    def of(
        cls,
        intervals: Intervals,
        gradient: Contrast,
        unseen: UnseenEffect,
        is_shared: Bools | bool,
        allowance: Allowance,
    ) -> Self:
        """Those of one class.

        ``is_shared`` says, by statistic, whether the classes' denominators are one and the same.
        A label that changes then takes from one class and gives to another, so it can move the sum
        by the effects of both sides together.
        """
        both_sides = UnseenEffect(
            size=unseen.size.sum(axis=1, keepdims=True),
            damping=unseen.damping.sum(axis=1, keepdims=True),
        )
        return cls(
            slopes=gradient.of(*intervals.sums.slopes),
            expected=intervals.expected_variance(gradient),
            unseen=chosen_effect(is_shared, both_sides, unseen),
            allowance=allowance,
        )

    def of_everyone(self) -> Self:
        """With only the first group."""
        return type(self)(
            slopes=self.slopes[:1],
            expected=self.expected[:1],
            unseen=UnseenEffect(self.unseen.size[..., :1, :], self.unseen.damping[..., :1, :]),
            allowance=Allowance(self.allowance.size[:, :1], self.allowance.stretch[:, :1]),
        )

    def __add__(self, other: Self) -> Self:
        is_larger = self.unseen.size >= other.unseen.size
        return type(self)(
            slopes=self.slopes + other.slopes,
            expected=self.expected + other.expected,
            unseen=chosen_effect(is_larger, self.unseen, other.unseen),
            allowance=self.allowance.plus(other.allowance),
        )


def chosen_effect(where: Bools | bool, one: UnseenEffect, other: UnseenEffect) -> UnseenEffect:
    """The one where this is true, and elsewhere the other."""
    size, damping = np.where(where, one, other)
    return UnseenEffect(size, damping)


@dataclass(frozen=True)
class Joint:
    """Variances and margins from each row's term t, summed over the classes.

    Attributes
    ----------
    sums : any one class's, which say how the rows were drawn.
    influence : (rows, parameters) each row's influence φ on θ̂.
    design : that of the rows themselves, which the sums may have pooled.
    """

    sums: Sums
    influence: sparse.csr_array
    design: Design

    @classmethod
    def of(cls, sums: Sums, labels: Supervision) -> Self:
        """``labels`` are that class's, for every row."""
        model = labels.weighted_model()
        design = labels.drawn.with_pairs(model.sampling().pair)
        return cls(sums, model.parameters(model.weights()).influence, design)

    def variance(self, terms: Floats, slopes: Floats) -> Floats:
        """(groups, statistics) V, as in `wlmc.stats.sums`. Terms are (groups, statistics, rows)."""
        return self.whole_variance(self._variance_from_rows(terms, slopes), slopes)

    def margins(self, terms: Floats, errors: ClassErrors) -> Margins:
        """As `Intervals.linear` gives for one class."""
        return self.margins_from(self.moments(terms, errors.slopes), errors)

    def moments(self, terms: Floats, slopes: Floats) -> Floats:
        """(3, groups, statistics) all that needs the rows: their variance, Σt² and Σt³."""
        from_rows = self._variance_from_rows(terms, slopes)
        squares = np.einsum("gsr,gsr->gs", terms, terms)
        return np.array([from_rows, squares, np.einsum("gsr,gsr,gsr->gs", terms, terms, terms)])

    def margins_from(self, moments: Floats, errors: ClassErrors) -> Margins:
        support = self.sums.support
        from_rows, squares, cubes = moments
        variance = self.whole_variance(from_rows, errors.slopes)
        skew = cumulant_ratio(squares, cubes, from_rows)
        return Margins(
            variance=raised_towards_expected(variance, errors.expected),
            skew=skew * support.noise_inflation,
            unseen=errors.unseen,
            freedom=support.freedom,
            allowance=errors.allowance,
        )

    def _variance_from_rows(self, terms: Floats, slopes: Floats) -> Floats:
        """The design's variance of Σ (t + J · φ)."""
        # Estimates from other data come last among the parameters, and no row has a part in them.
        own_slopes = slopes.reshape(-1, slopes.shape[-1])[:, : self.influence.shape[1]]
        by_row = terms.reshape(-1, terms.shape[-1]).T + self.influence @ own_slopes.T
        return self.design.variance_of_totals(by_row).reshape(terms.shape[:-1])

    def whole_variance(self, from_rows: Floats, slopes: Floats) -> Floats:
        """λ² times the variance from the rows, plus that of estimates from other data."""
        from_outside = slopes**2 @ self.sums.coefficients.parameters.variance
        return np.asarray(from_rows * self.sums.support.noise_inflation**2 + from_outside)
