"""How much to trust each block of terms, chosen by the marginal likelihood."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import lapack

from wlmc.arrays import Floats, Ints

#: Prior variances, on the scale of logits.
LEAST, FIRST, MOST = 1e-8, 0.1, 4.0
#: How often they are updated: from `FIRST`, and from values that are near.
UPDATES, UPDATES_IF_NEAR = 12, 3
#: An update costs the cube of the terms. With many, they stop once the log evidence has settled.
MANY_TERMS, SETTLED = 200, 0.05
#: The block whose prior variance is not tuned, and that variance. A term that was picked for its
#: effect would otherwise vouch for itself.
PICKED, PICKED_VARIANCE = 8, 0.7


def inverted(precision: Floats) -> tuple[Floats, float]:
    """The inverse and the log determinant, by Cholesky's method unless rounding prevents it."""
    root, failed = lapack.dpotrf(precision, lower=True)
    if failed:
        return np.linalg.inv(precision), float(np.linalg.slogdet(precision)[1])
    lower = lapack.dpotri(root, lower=True)[0]
    return lower + np.tril(lower, -1).T, float(2 * np.log(root.diagonal()).sum())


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
        inverse, log_determinant = inverted(precision)
        covariance = inverse * scale
        mean, complexity = covariance @ quadratic.pull, log_determinant / 2
        evidence = mean @ quadratic.pull / 2 - complexity
        return cls(mean, covariance, prior_variance, float(complexity), float(evidence))

    @property
    def determined(self) -> float:
        """The effective number of coefficients: how many the data, not the priors, decide."""
        return float(np.sum(1 - self.covariance.diagonal() / self.prior_variance))

    @classmethod
    def tuned(cls, quadratic: Quadratic, most: float = MOST, near: Self | None = None) -> Self:
        """With the prior variances that the data favour, by MacKay's fixed-point updates."""
        block = quadratic.block
        variance = np.where(block == PICKED, PICKED_VARIANCE, FIRST)
        if near is not None:
            # From next to nothing, a variance could not grow back in time.
            variance = np.maximum(near.prior_variance, FIRST / 100)
        posterior = cls.of(quadratic, variance)
        for _ in range(UPDATES if near is None else UPDATES_IF_NEAR):
            determined = np.bincount(block, 1 - posterior.covariance.diagonal() / variance)
            wanted = np.bincount(block, posterior.mean**2) / np.maximum(determined, 1e-12)
            variance = np.where(block == PICKED, variance, wanted.clip(LEAST, most)[block])
            before, posterior = posterior, cls.of(quadratic, variance)
            if (
                len(block) > MANY_TERMS
                and abs(posterior.log_evidence - before.log_evidence) < SETTLED
            ):
                break
        return posterior
