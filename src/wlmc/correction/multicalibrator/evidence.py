"""How much to trust each block of terms, chosen by the marginal likelihood."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from wlmc.arrays import Floats, Ints
from wlmc.correction.multicalibrator.design import PRODUCTS

#: Prior variances, on the scale of logits. A product's is fixed: it joins only for a real fault.
LEAST, FIRST, MOST, PRODUCT_VARIANCE = 1e-8, 0.1, 4.0, 0.7
UPDATES = 12


@dataclass(frozen=True)
class Quadratic:
    """The log-likelihood near the current fit: ``pull @ β − β @ information @ β / 2``."""

    information: Floats
    pull: Floats
    block: Ints

    def of_terms(self, terms: list[int]) -> Self:
        information = self.information[np.ix_(terms, terms)]
        return type(self)(information, self.pull[terms], self.block[terms])


@dataclass(frozen=True)
class Posterior:
    """Of the coefficients, when each has a Gaussian prior around 0, which is no change."""

    mean: Floats
    covariance: Floats
    prior_variance: Floats
    #: What the prior's freedom costs in the log marginal likelihood.
    complexity: float
    log_evidence: float

    @classmethod
    def of(cls, quadratic: Quadratic, prior_variance: Floats) -> Self:
        scale = np.sqrt(np.outer(prior_variance, prior_variance))
        precision = np.eye(len(scale)) + quadratic.information * scale
        covariance = np.linalg.inv(precision) * scale
        mean, complexity = covariance @ quadratic.pull, np.linalg.slogdet(precision)[1] / 2
        evidence = mean @ quadratic.pull / 2 - complexity
        return cls(mean, covariance, prior_variance, float(complexity), float(evidence))

    @property
    def determined(self) -> float:
        """The effective number of coefficients: how many the data, not the priors, decide."""
        return float(np.sum(1 - self.covariance.diagonal() / self.prior_variance))

    @classmethod
    def tuned(cls, quadratic: Quadratic) -> Self:
        """With the prior variances that the data favour, by MacKay's fixed-point updates."""
        block = quadratic.block
        variance = np.where(block == PRODUCTS, PRODUCT_VARIANCE, FIRST)
        for _ in range(UPDATES):
            posterior = cls.of(quadratic, variance)
            determined = np.bincount(block, 1 - posterior.covariance.diagonal() / variance)
            wanted = np.bincount(block, posterior.mean**2) / np.maximum(determined, 1e-12)
            variance = np.where(block == PRODUCTS, variance, wanted.clip(LEAST, MOST)[block])
        return cls.of(quadratic, variance)
