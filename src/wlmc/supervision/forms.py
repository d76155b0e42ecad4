"""The forms to which every regime reduces. docs/statistics.md derives them."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logit

from wlmc.arrays import Bools, Floats, Ints
from wlmc.supervision.base import Likelihood, Sampling, Weights


def uniform(rows: int) -> Floats:
    return np.full(rows, 1 / rows)


def one_sample(rows: int) -> Ints:
    return np.zeros(rows, dtype=np.int8)


def one_hot(codes: Ints, size: int) -> Floats:
    return (codes == np.arange(size)[:, None]).astype(float)


def both_outcomes(probability: Floats | float) -> Floats:
    first = np.atleast_1d(probability)
    return np.stack([first, 1 - first])


def squared_range(row_range: Floats, pair: Ints | None) -> float:
    unit_range = row_range if pair is None else np.bincount(pair, row_range)
    return float(unit_range @ unit_range)


@dataclass(frozen=True)
class BinaryChannel:
    """One sample, whose observation has mean ``if_positive`` given Y=1 and ``if_negative`` else."""

    observed: Floats | Bools
    if_negative: Floats | float
    if_positive: Floats | float
    pair: Ints | None = None

    def weights(self) -> Weights:
        rows = len(self.observed)
        contrast = self.if_positive - self.if_negative
        return Weights((self.observed - self.if_negative) / (contrast * rows), uniform(rows))

    def sampling(self) -> Sampling:
        rows = len(self.observed)
        jump = float(1 / np.min(np.abs(self.if_positive - self.if_negative))) / rows
        rows_per_unit = 1 if self.pair is None else 2
        squared = rows * rows_per_unit * (jump + 1 / rows) ** 2
        return Sampling(one_sample(rows), jump, (squared,), self.pair)

    def likelihood(self) -> Likelihood:
        outcome = both_outcomes(self.observed.astype(float))
        return Likelihood(outcome, both_outcomes(self.if_positive), both_outcomes(self.if_negative))


class EstimatedChannel(BinaryChannel):
    """Flagged positives, whose label frequency was worked out from these rows and a prior."""

    def sampling(self) -> Sampling:
        flagged = self.observed.astype(np.int8)
        known = super().sampling()
        # The estimate is a mean over the flagged rows less a mean over all: two sums to bound.
        ranges = (flagged.sum() * known.jump**2, 1 / len(flagged))
        splits = () if flagged.all() else ((0, 1),)
        return replace(known, sample=1 - flagged, squared_ranges=ranges, chance_splits=splits)


@dataclass(frozen=True)
class Channel:
    """One sample, which shows k with probability ``matrix[k]`` = (given Y=1, given Y=0)."""

    observed: Ints
    matrix: Floats

    def _label_estimates(self) -> Floats:
        """A value for each outcome whose mean is Y. Fixed before the data, so exactly unbiased."""
        scaled = self.matrix / self.matrix.sum(axis=1, keepdims=True)
        return np.linalg.solve(self.matrix.T @ scaled, scaled.T)[0]

    def weights(self) -> Weights:
        rows = len(self.observed)
        return Weights(self._label_estimates()[self.observed] / rows, uniform(rows))

    def sampling(self) -> Sampling:
        rows = len(self.observed)
        jump = float(np.ptp(self._label_estimates())) / rows
        return Sampling(one_sample(rows), jump, (rows * (jump + 1 / rows) ** 2,))

    def likelihood(self) -> Likelihood:
        outcome = one_hot(self.observed, len(self.matrix))
        return Likelihood(outcome, self.matrix[:, :1], self.matrix[:, 1:])


@dataclass(frozen=True)
class Mixtures:
    """Several samples, each a mixture of the two classes with a known share of positives."""

    component: Ints
    shares: Floats
    prior: float
    pair: Ints | None = None
    #: False when each pair spans the components, so that they are one sample of pairs.
    independent: bool = True

    def _sizes(self) -> Ints:
        return np.bincount(self.component, minlength=len(self.shares))

    def _component_weights(self) -> tuple[Floats, Floats]:
        contamination = np.column_stack([self.shares, 1 - self.shares])
        gram = contamination.T @ (self._sizes()[:, None] * contamination)
        positives, negatives = np.linalg.solve(gram, contamination.T)
        positive = self.prior * positives
        return positive, positive + (1 - self.prior) * negatives

    def weights(self) -> Weights:
        positive, total = self._component_weights()
        return Weights(positive[self.component], total[self.component])

    def sampling(self) -> Sampling:
        positive, total = self._component_weights()
        term_range = np.ptp([np.zeros_like(total), positive, positive - total], axis=0)
        squared = squared_range(term_range[self.component], self.pair)
        sample = self.component if self.independent else one_sample(len(self.component))
        return Sampling(sample, float(term_range.max()), (squared,), self.pair)

    def likelihood(self) -> Likelihood:
        sizes = self._sizes()
        positives, negatives = sizes * self.shares, sizes * (1 - self.shares)
        return Likelihood(
            one_hot(self.component, len(sizes)),
            positives[:, None] / positives.sum(),
            negatives[:, None] / negatives.sum(),
            offset=logit(positives.sum() / sizes.sum()) - logit(self.prior),
        )


@dataclass(frozen=True)
class WeightedPositives:
    """One sample of positives, each standing for 1 / confidence rows of the population."""

    confidence: Floats
    prior: float
    min_confidence: float | None

    def weights(self) -> Weights:
        positive = self.prior * uniform(len(self.confidence))
        return Weights(positive, positive / self.confidence)

    def sampling(self) -> Sampling:
        rows = len(self.confidence)
        jump = self.prior / rows
        squared = rows * (jump / self.min_confidence) ** 2 if self.min_confidence else np.inf
        return Sampling(one_sample(rows), jump, (squared,))

    def likelihood(self) -> Likelihood:
        soft_labels = BinaryChannel(self.confidence, 0.0, 1.0).likelihood()
        return replace(soft_labels, weight=self.prior / self.confidence)
