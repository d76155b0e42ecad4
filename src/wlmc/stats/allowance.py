"""How far errors that vary could have moved any statistic of the cells' sums.

A `Bias` adds an *amount* t to each cell, between two limits that the variation Γ sets. A linear
statistic then moves by Σ slope · t, which is greatest with each t at a limit. If the amounts
average out, what one cell gains another must lose, in the group or outside it. The greatest move
is then a linear programme, which a sort solves. So everyone's gap has no allowance, and a large
group's has less than a small one's.

This is our own construction. docs/methods/variation.md gives each regime's `Bias`.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from wlmc.inputs.arrays import Floats
from wlmc.labels import Bias
from wlmc.labels.variation import LEAST_GAIN, most_favourable
from wlmc.stats.contrasts import Contrast
from wlmc.stats.marginals import NO_MASS, divided
from wlmc.stats.sums import Sums

#: A sum below this share of its terms' sizes has cancelled, and is taken as 0. It lies well above
#: the rounding error of double precision.
CANCELLED_SHARE = 1e-9
#: `least_true` keeps at least this share of what cannot be explained. Any tiny number would do: it
#: only keeps the sign.
LEAST_UNEXPLAINED_SHARE = 1e-9
#: The steps of Newton's method that find a ratio's extreme. A judgement: each step costs a sort,
#: and a third adds next to nothing.
RATIO_STEPS = 2


class Allowance(NamedTuple):
    """Each is (2, groups, statistics), for a truth below the estimate and for one above it.

    Attributes
    ----------
    size : how far it could lie there, were there no noise.
    stretch : what the noise is multiplied by there. If half of the positives could have been
        missed, so could half of any that noise hides.
    """

    size: Floats
    stretch: Floats

    def plus(self, other: "Allowance") -> "Allowance":
        """For the sum of two statistics: the sizes add, and the greater stretch holds."""
        return Allowance(self.size + other.size, np.maximum(self.stretch, other.stretch))


NO_ALLOWANCE = Allowance(size=np.zeros((2, 1, 1)), stretch=np.ones((2, 1, 1)))


@dataclass(frozen=True)
class CellBias:
    """A `Bias` in the cells of some sums.

    Rows with the true masses x₀ of negatives and x₁ of positives have an amount that is limited by
    l₀x₀ + l₁x₁, with one pair (l₀, l₁) for the least and one for the most. The true masses are
    unknown, so an interval takes them from the estimates, and the test from the scores.

    Attributes
    ----------
    amounts : (2, groups, columns) the least and the most.
    """

    bias: Bias
    amounts: Floats
    sums: Sums

    @classmethod
    def as_estimated(cls, sums: Sums, bias: Bias) -> Self:
        """Whatever the true rates are: Σ l₀(b − a) + l₁a, with the `Bias.estimated_limits`."""
        amounts = [
            sums.weighted_positives(of_positives - of_negatives) + sums.weighted_mass(of_negatives)
            for of_negatives, of_positives in bias.estimated_limits
        ]
        return cls(bias, np.stack(amounts), sums)

    @classmethod
    def if_right(cls, sums: Sums, bias: Bias) -> Self:
        """If the scores are the true rates, which leaves no label's noise in the limits.

        A true mass is then split between the classes as 1 − f to f. That mass is the estimated one
        if the bias only moves rows between the classes. Otherwise it must be solved for.
        """
        mass_per_amount = bias.direction.sum()
        if mass_per_amount == 0:
            amounts = [limit_with_right_mass(sums, limits) for limits in bias.limits]
        else:
            amounts = [
                limit_with_biased_mass(sums, limits, mass_per_amount) for limits in bias.limits
            ]
        return cls(bias, np.stack(amounts), sums)

    def slopes(self, contrast: Contrast) -> Floats:
        """(groups, statistics, columns + 1) each statistic's derivatives in the amounts.

        The last column is for the rows outside the group, and is 0.
        """
        of_negatives, of_positives = contrast.by_class(self.sums.mean_score)
        slopes = self.bias.direction[0] * of_negatives + self.bias.direction[1] * of_positives
        return np.concatenate([slopes, np.zeros_like(slopes[..., :1])], axis=-1)

    def worst_amounts(self, slopes: Floats) -> Floats:
        """The allowed amounts that make Σ slope · t greatest, in the shape of the `slopes`."""
        least, most = self._limits
        amounts = np.where(slopes > 0, most, least) * (slopes != 0)
        if self.bias.averages_out:
            # The bands and the outside divide everyone between them. Other columns overlap those.
            in_partition = np.append(self.sums.columns.whole[0], 1) > 0
            averaging_out = most_favourable(slopes, least * in_partition, most * in_partition)
            amounts = np.where(in_partition, averaging_out, amounts)
        # What rounding leaves of an amount would count as raised, and so stretch the noise.
        rounding = NO_MASS * np.abs(self.sums.mass).sum(axis=1)[:, None, None]
        return np.where(np.abs(amounts) > rounding, amounts, 0)

    def stretch(self, slopes: Floats, amounts: Floats) -> Floats:
        """(groups, statistics) the statistic's noise at those amounts, over that with none.

        At a limit, the labels show a change in the truth multiplied by that limit's gain. So a
        slope s becomes s′ = μ + (s − μ) / gain, and the stretch is √(Σ n·s′² / Σ n·s²) over cells
        of n rows. Here μ is the Lagrange multiplier of Σt = 0, which is the least slope whose
        amount is raised. It is 0 if the amounts need not average out.
        """
        is_raised = amounts > 0
        multiplier = 0.0
        if self.bias.averages_out:
            raised_slopes = np.where(is_raised, slopes, slopes.max(axis=-1, keepdims=True))
            multiplier = raised_slopes.min(axis=-1, keepdims=True)
        gain_at_least, gain_at_most = self._least_gains
        gain = np.where(is_raised, gain_at_most, gain_at_least)
        at_limit = multiplier + (slopes - multiplier) / gain
        rows = self._rows
        return np.sqrt(divided(np.vecdot(at_limit**2, rows), np.vecdot(slopes**2, rows), 1.0))

    @cached_property
    def _limits(self) -> tuple[Floats, Floats]:
        """The least and the most amounts. Noise can put one on the wrong side of 0."""
        least, most = self.amounts
        return self._with_outside(least.clip(max=0)), self._with_outside(most.clip(0))

    @cached_property
    def _least_gains(self) -> Floats:
        return np.asarray(self.bias.gains.min(axis=1))

    @cached_property
    def _rows(self) -> Floats:
        return self._with_outside(self.sums.rows)

    def _with_outside(self, cells: Floats) -> Floats:
        """(groups, 1, columns + 1) with the rest of everyone's total: that outside each group."""
        totals = self.sums.by_group(cells)
        outside = np.where(np.abs(totals[0]) > np.abs(totals), totals[0] - totals, 0)
        return np.column_stack([cells, outside])[:, None]


def limit_with_right_mass(sums: Sums, limits: Floats) -> Floats:
    """(groups, columns) Σ b (l₀(1 − f) + l₁f), for ``limits`` (l₀, l₁) of shape (2, kinds)."""
    of_negatives, of_positives = limits
    return sums.weighted_predicted(of_positives - of_negatives) + sums.weighted_mass(of_negatives)


def limit_with_biased_mass(sums: Sums, limits: Floats, mass_per_amount: float) -> Floats:
    """(groups, columns) the same limit, where an amount t also adds ``mass_per_amount`` · t to Σb.

    With l = l₀(1 − f) + l₁f at the cell's mean score, a true mass x has t = l·x. It is estimated as
    x (1 + l · mass_per_amount), so t = l·Σb / (1 + l · mass_per_amount). The sum is over the kinds
    that have this bias at all, and they all take the limits of the kind whose limits are widest.
    """
    has_bias = limits.any(axis=0)
    estimated_mass = sums.weighted_mass(has_bias.astype(float))
    widest = np.abs(limits).sum(axis=0).argmax()
    of_negatives, of_positives = limits[:, widest]
    per_true_mass = of_negatives * (1 - sums.mean_score) + of_positives * sums.mean_score
    gain = (1 + per_true_mass * mass_per_amount).clip(LEAST_GAIN)
    return np.asarray(estimated_mass * per_true_mass / gain)


def allowance(
    biases: list[CellBias], contrast: Contrast, relative_denominator: Contrast | None = None
) -> Allowance:
    """That of a linear statistic or, given the contrast D / D̂ of its denominator, of a ratio."""
    if not biases:
        return NO_ALLOWANCE
    slopes = [bias.slopes(contrast) for bias in biases]
    denominator_slopes = None
    if relative_denominator is not None:
        denominator_slopes = [bias.slopes(relative_denominator) for bias in biases]
    # A truth below the estimate means that the bias added to it.
    below = most_added(biases, slopes, denominator_slopes)
    above = most_added(biases, [-each for each in slopes], denominator_slopes)
    size, stretch = np.stack([below, above], axis=1)
    return Allowance(size, stretch)


def most_added(
    biases: list[CellBias], slopes: list[Floats], denominator_slopes: list[Floats] | None
) -> Floats:
    """(2, groups, statistics) the size and the stretch of one side, from each bias's slopes.

    Amounts t add S = (slopes · t) / (1 − denominator's slopes · t) to a ratio. Those that add most
    are the worst for the linear statistic with slopes + S × the denominator's. So S is found by
    solving that problem in turn, from S = 0, which is Newton's method for a fractional programme.
    """
    steps = RATIO_STEPS
    if denominator_slopes is None:
        steps = 1
        denominator_slopes = [np.zeros(1)] * len(biases)

    size: Floats = np.zeros((1, 1))
    for _ in range(steps):
        added = np.zeros(1)
        denominator = np.ones(1)
        stretch = np.ones(1)
        for bias, slope, denominator_slope in zip(biases, slopes, denominator_slopes, strict=True):
            objective = slope + size[..., None] * denominator_slope
            amounts = bias.worst_amounts(objective)
            # Amounts that only cancel, as in everyone's gap, must not stretch the noise.
            has_effect = effect_of(amounts, objective) > 0
            added = added + has_effect * np.vecdot(slope, amounts)
            denominator = denominator - has_effect * (denominator_slope * amounts).sum(axis=-1)
            stretch = np.maximum(stretch, has_effect * bias.stretch(objective, amounts))
        denominator = denominator.clip(LEAST_GAIN)
        size = np.maximum(size, added / denominator)
    return np.stack([size, np.maximum(stretch / denominator, 1)])


def effect_of(amounts: Floats, slopes: Floats) -> Floats:
    """(groups, statistics) Σ slope · t, or 0 where its terms only cancel."""
    effect = np.vecdot(slopes, amounts)
    uncancelled = np.vecdot(np.abs(slopes), np.abs(amounts))
    return np.where(effect > CANCELLED_SHARE * uncancelled, effect, 0)


def linear_sizes(biases: list[CellBias], contrast: Contrast) -> Floats:
    """The `Allowance.size` of a linear statistic. The test needs no costly stretch."""
    sizes = NO_ALLOWANCE.size
    for bias in biases:
        slopes = bias.slopes(contrast)
        sizes = sizes + [effect_of(bias.worst_amounts(side), side) for side in (slopes, -slopes)]
    return sizes


def allowance_if_right(sums: Sums, contrast: Contrast) -> Floats:
    """(2, groups, statistics) the most that errors that vary add to each value, and take from it.

    This is if the scores are right.
    """
    biases = [CellBias.if_right(sums, bias) for bias in sums.labels.biases()]
    return linear_sizes(biases, contrast)


def explained(sums: Sums, contrast: Contrast) -> Floats:
    """(groups, statistics) the nearest to each value that right scores could have as their mean."""
    added, taken = allowance_if_right(sums, contrast)
    return np.asarray(sums.value(contrast).clip(-taken, added))


def least_true(sums: Sums, contrast: Contrast) -> Floats:
    """(groups, statistics) the nearest to 0 that each true value could be, were there no noise.

    It is the value less its allowance as estimated, since wrong scores may have a larger bias than
    right ones. It is held within what is not `explained`, and is 0 only where all is.
    """
    value = sums.value(contrast)
    unexplained = np.abs(value - explained(sums, contrast))
    biases = [CellBias.as_estimated(sums, bias) for bias in sums.labels.biases()]
    below, above = linear_sizes(biases, contrast)
    towards_zero = np.where(value > 0, below, above)
    size = (np.abs(value) - towards_zero).clip(LEAST_UNEXPLAINED_SHARE * unexplained, unexplained)
    return np.asarray(np.sign(value) * size)
