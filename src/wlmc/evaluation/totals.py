"""Sums of positives and negatives that carry their gradients, so that a metric is its formula.

A cell's positives are Σ aᵢ over its rows, and its negatives are Σ (bᵢ − aᵢ). Arithmetic on a
`Total` is also done on its gradient in those sums, which is all that the delta method needs.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from wlmc.inputs.arrays import Floats
from wlmc.stats import Contrast
from wlmc.stats.marginals import per_mass


@dataclass(frozen=True)
class Total:
    """Some statistics of the cells' negatives and positives.

    Attributes
    ----------
    value : (groups, statistics).
    gradient : (2, groups, statistics, columns) in each cell's negatives, and in its positives.
        Its second axis has length 1 if all the groups have the same.
    """

    value: Floats
    gradient: Floats

    @classmethod
    def concatenated(cls, totals: Sequence[Self]) -> Self:
        """The statistics of all these totals, side by side."""
        values = np.concatenate([total.value for total in totals], axis=1)
        groups = max(total.gradient.shape[1] for total in totals)
        gradients = [
            np.broadcast_to(total.gradient, (2, groups, *total.gradient.shape[2:]))
            for total in totals
        ]
        return cls(values, np.concatenate(gradients, axis=2))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.value + other.value, self.gradient + other.gradient)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.value - other.value, self.gradient - other.gradient)

    def __mul__(self, factor: Floats | float) -> Self:
        """The factor is a constant that broadcasts to (groups, statistics)."""
        return type(self)(self.value * factor, self.gradient * np.asarray(factor)[..., None])

    def __truediv__(self, other: Self) -> "Quotient":
        return Quotient(self, other)

    def contrast(self, score: Floats) -> Contrast:
        """Its gradient in the residuals and masses of cells that have these mean scores."""
        of_negatives, of_positives = self.gradient
        return Contrast.of_classes(of_negatives, of_positives, score)


@dataclass(frozen=True)
class Quotient:
    """A metric N / D. It is kept undivided, since its limits allow for the noise in D too."""

    numerator: Total
    denominator: Total

    @classmethod
    def concatenated(cls, quotients: Sequence[Self]) -> Self:
        return cls(
            Total.concatenated([quotient.numerator for quotient in quotients]),
            Total.concatenated([quotient.denominator for quotient in quotients]),
        )

    @property
    def estimate(self) -> Floats:
        """N / D, or NaN where D is not positive."""
        return per_mass(self.numerator.value, self.denominator.value)

    @cached_property
    def error(self) -> Total:
        """N − estimate · D. Its value is 0, and its gradient is the quotient's times D."""
        return self.numerator - self.denominator * np.nan_to_num(self.estimate)

    def __sub__(self, other: Self) -> Self:
        """The difference of two quotients as one quotient, to first order.

        Its denominator D is the smaller of D₁ and D₂, which is the less certain. With e₁ and e₂
        their `error`, its numerator is e₁ D/D₁ − e₂ D/D₂ + (estimate₁ − estimate₂) D. So it has the
        difference's value and gradient.
        """
        is_smaller = (self.denominator.value <= other.denominator.value).astype(float)
        smaller = self.denominator * is_smaller + other.denominator * (1 - is_smaller)
        own_scale = np.nan_to_num(per_mass(smaller.value, self.denominator.value))
        other_scale = np.nan_to_num(per_mass(smaller.value, other.denominator.value))
        error = self.error * own_scale - other.error * other_scale
        difference = np.nan_to_num(self.estimate - other.estimate)
        return type(self)(error + smaller * difference, smaller)


@dataclass(frozen=True)
class Scored:
    """The cells with one score's values. A metric without a threshold is a formula in these.

    Attributes
    ----------
    negatives, positives : (groups, columns) the shares of the population that each stands for.
        With weak labels they are unbiased, and can be negative.
    scores : (groups, columns) a typical score of each cell.
    squared_error : (groups, 1) Σ aᵢ (1 − fᵢ)² + (bᵢ − aᵢ) fᵢ², from each row's own score.
    pairs_in_order : gives the AUC, which takes a pass over the rows.
    """

    negatives: Floats
    positives: Floats
    scores: Floats
    squared_error: Floats
    pairs_in_order: Callable[[], Quotient]

    def total(self, if_negative: Floats | float, if_positive: Floats | float) -> Total:
        """Σ if_negative · negatives + if_positive · positives, over each group's cells.

        The two values broadcast to (groups, statistics, columns), and are the gradient.
        """
        negatives = self.negatives[:, None]
        positives = self.positives[:, None]
        gradient = np.array(np.broadcast_arrays(if_negative, if_positive, negatives[:1])[:2], float)
        value = np.vecdot(gradient[0], negatives) + np.vecdot(gradient[1], positives)
        return Total(value, gradient)


@dataclass(frozen=True)
class Confusion:
    """The confusion matrix at each of some thresholds, in shares of the population."""

    threshold: Floats
    true_positives: Total
    false_positives: Total
    false_negatives: Total
    true_negatives: Total

    @classmethod
    def of(cls, scored: Scored, threshold: Floats, flagged: Floats) -> Self:
        """``flagged`` is (thresholds, columns), of 0 and 1."""
        return cls(
            threshold,
            true_positives=scored.total(0, flagged),
            false_positives=scored.total(flagged, 0),
            false_negatives=scored.total(0, 1 - flagged),
            true_negatives=scored.total(1 - flagged, 0),
        )

    @property
    def everyone(self) -> Total:
        flagged = self.true_positives + self.false_positives
        return flagged + self.false_negatives + self.true_negatives

    def nearest_possible(self) -> Self:
        """The nearest matrix with no negative entry that flags the same share of the rows.

        Among the flagged rows, and among the others, the positives are clipped to lie between 0
        and all of them. The gradients stay as they were.
        """

        def clipped(positives: Total, negatives: Total) -> tuple[Total, Total]:
            both = (positives.value + negatives.value).clip(0)
            kept = positives.value.clip(0, both)
            return replace(positives, value=kept), replace(negatives, value=both - kept)

        true_positives, false_positives = clipped(self.true_positives, self.false_positives)
        false_negatives, true_negatives = clipped(self.false_negatives, self.true_negatives)
        return type(self)(
            self.threshold, true_positives, false_positives, false_negatives, true_negatives
        )
