"""Sums of positives and negatives that carry their gradients, so that a metric is its formula."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.stats.marginals import per_mass


@dataclass(frozen=True)
class Total:
    """Some statistics of the entries' positives and negatives.

    Attributes
    ----------
    value : (statistics,).
    gradient : (2, statistics, entries) in each entry's positives, and in its negatives.
    """

    value: Floats
    gradient: Floats

    @classmethod
    def together(cls, totals: Sequence[Self]) -> Self:
        values, gradients = zip(*((total.value, total.gradient) for total in totals), strict=True)
        return cls(np.concatenate(values), np.concatenate(gradients, axis=1))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.value + other.value, self.gradient + other.gradient)

    def __sub__(self, other: Self) -> Self:
        return self + other * -1

    def __mul__(self, factor: Floats | float) -> Self:
        """By a constant, or by one for each statistic."""
        return type(self)(self.value * factor, self.gradient * np.reshape(factor, (-1, 1)))

    def __truediv__(self, other: Self) -> "Quotient":
        return Quotient(self, other)


@dataclass(frozen=True)
class Quotient:
    """What every metric is. It is kept undivided, since weak labels blur its denominator too."""

    numerator: Total
    denominator: Total

    @classmethod
    def together(cls, quotients: Sequence[Self]) -> Self:
        return cls(
            Total.together([quotient.numerator for quotient in quotients]),
            Total.together([quotient.denominator for quotient in quotients]),
        )

    @property
    def estimate(self) -> Floats:
        """NaN where the denominator is not positive."""
        return per_mass(self.numerator.value, self.denominator.value)

    @property
    def error(self) -> Total:
        """Its value is 0, and its gradient is the quotient's times the denominator."""
        return self.numerator - self.denominator * np.nan_to_num(self.estimate)

    def __sub__(self, other: Self) -> Self:
        """To first order. It takes the smaller denominator, which is the more doubtful."""
        mine, theirs = self.denominator.value, other.denominator.value
        is_smaller = (mine <= theirs).astype(float)
        smaller = self.denominator * is_smaller + other.denominator * (1 - is_smaller)
        shares = (np.nan_to_num(per_mass(smaller.value, size)) for size in (mine, theirs))
        error = self.error * next(shares) - other.error * next(shares)
        return type(self)(error + smaller * np.nan_to_num(self.estimate - other.estimate), smaller)


@dataclass(frozen=True)
class Scored:
    """Entries with a score each, which are rows or cells. One whose score is NaN does not count.

    ``positives`` and ``negatives`` are the shares of the population that each stands for. With
    weak labels they are unbiased, and can be negative.
    """

    scores: Floats
    positives: Floats
    negatives: Floats

    def total(self, if_positive: Floats | float, if_negative: Floats | float) -> Total:
        """Of a value that depends on the label. Each broadcasts to (statistics, entries)."""
        counts = ~np.isnan(self.scores[None])
        gradient = np.stack(np.broadcast_arrays(if_positive * counts, if_negative * counts))
        return Total(gradient[0] @ self.positives + gradient[1] @ self.negatives, gradient)


@dataclass(frozen=True)
class Confusion:
    """The confusion matrix at each of some thresholds."""

    threshold: Floats
    true_positives: Total
    false_positives: Total
    false_negatives: Total
    true_negatives: Total

    @classmethod
    def of(cls, scored: Scored, threshold: Floats, flagged: Floats) -> Self:
        """``flagged`` is (thresholds, entries), of 0 and 1."""
        return cls(
            threshold,
            scored.total(flagged, 0),
            scored.total(0, flagged),
            scored.total(1 - flagged, 0),
            scored.total(0, 1 - flagged),
        )

    @property
    def everyone(self) -> Total:
        flagged = self.true_positives + self.false_positives
        return flagged + self.false_negatives + self.true_negatives

    def possible(self) -> Self:
        """The nearest with no negative entry, and with as many flagged and not."""

        def within(positives: Total, negatives: Total) -> tuple[Total, Total]:
            both = (positives.value + negatives.value).clip(0)
            kept = positives.value.clip(0, both)
            return replace(positives, value=kept), replace(negatives, value=both - kept)

        flagged = within(self.true_positives, self.false_positives)
        others = within(self.false_negatives, self.true_negatives)
        return type(self)(self.threshold, *flagged, *others)
