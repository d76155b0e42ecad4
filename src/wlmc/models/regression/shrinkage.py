"""Gaussian priors on blocks of coefficients, with variances that maximise the marginal likelihood.

Near the current fit, a log-likelihood in the coefficients θ is the quadratic hᵀθ − θᵀHθ/2, where
H is the information. Coefficient j has the prior N(0, vⱼ), and those of one block share their vⱼ.
With V = diag(v), the posterior is Gaussian:

    Σ = (H + V⁻¹)⁻¹,   μ = Σh,   log evidence = μᵀh/2 − log det(I + VH)/2.

The log evidence is the log of the marginal likelihood, over the likelihood at θ = 0. MacKay's
fixed-point update raises it, by setting each block's variance to sum(μⱼ²) / sum(γⱼ) over the
block, where γⱼ = 1 − Σⱼⱼ/vⱼ. A block that explains nothing gets a variance near 0, and drops out.

References
----------
MacKay (1992), Bayesian interpolation, Neural Computation 4(3).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.linalg import lapack

from wlmc.inputs.arrays import Floats, Ints

# The values of these constants are judgements. Variances are on the scale of logits.

#: A prior variance that leaves a term as good as absent, and yet keeps V⁻¹ finite.
LEAST_PRIOR_VARIANCE = 1e-8
#: Where tuning starts: a standard deviation of about 0.3, which is a moderate fault.
INITIAL_PRIOR_VARIANCE = 0.1
#: The widest prior unless a caller allows more: a standard deviation of 2.
MOST_PRIOR_VARIANCE = 4.0
#: Tuning that resumes starts from at least this. From less, a block could not grow back in time.
LEAST_RESUMED_VARIANCE = INITIAL_PRIOR_VARIANCE / 100
#: How many updates are made from the initial variance, and from the variances of a nearby fit. Each
#: brings the variances nearer to their optimum, and costs one inversion of a matrix.
FRESH_UPDATES = 12
RESUMED_UPDATES = 3
#: An inversion costs the cube of the terms. With more than this many, most updates treat the terms
#: as independent, which needs none.
MANY_TERMS = 200
#: Those stop once the log evidence gains less than this, which is 5% in the odds.
LEAST_EVIDENCE_GAIN = 0.05
#: The number of the block of terms that a search picked for their effect. Its prior variance is
#: fixed, since a tuned one would mistake the winners of the search for large effects.
PICKED = 8
#: That variance: a standard deviation of about 0.8.
PICKED_VARIANCE = 0.7
#: A floor under sum(γⱼ), which rounding can make 0 or negative in a block that is absent.
LEAST_EFFECTIVE_TERMS = 1e-12


@dataclass(frozen=True)
class Quadratic:
    """The log-likelihood near the current fit, as hᵀθ − θᵀHθ/2 plus a constant.

    Attributes
    ----------
    information : (terms, terms) H.
    pull : (terms,) h, which is the quadratic's gradient at θ = 0.
    block : (terms,) the number of each term's block.
    """

    information: Floats
    pull: Floats
    block: Ints

    @classmethod
    def around(
        cls, coefficients: Floats, gradient: Floats, information: Floats, block: Ints
    ) -> Self:
        """Taylor's expansion at θ₀, where the gradient is g: h = g + Hθ₀."""
        return cls(information, gradient + information @ coefficients, block)

    def of_terms(self, terms: list[int]) -> Self:
        """The same log-likelihood, with every other coefficient held at 0."""
        information = self.information[np.ix_(terms, terms)]
        return type(self)(information, self.pull[terms], self.block[terms])


@dataclass(frozen=True)
class Posterior:
    """The Gaussian posterior of the coefficients, under a prior around 0, which is no change.

    Attributes
    ----------
    mean : μ.
    root : (terms, terms) R, for which Σ = S RᵀR S, with S = √V. Tuning needs no more of Σ.
    prior_variance, block : (terms,) v, and the number of each term's block.
    complexity : log det(I + VH)/2, which is what the prior's freedom costs in log evidence.
    log_evidence : μᵀh/2 less the complexity.
    """

    mean: Floats
    root: Floats
    prior_variance: Floats
    block: Ints
    complexity: float
    log_evidence: float

    @classmethod
    def of(cls, quadratic: Quadratic, prior_variance: Floats) -> Self:
        """The posterior under these prior variances.

        It is computed as Σ = S(I + SHS)⁻¹S with S = √V, which is stable as a variance nears 0.
        """
        deviation = np.sqrt(prior_variance)
        precision = quadratic.information * deviation
        precision *= deviation[:, None]
        precision.flat[:: len(precision) + 1] += 1
        root, complexity = inverse_root(precision)
        standardised = root @ (deviation * quadratic.pull)
        mean = deviation * (standardised @ root)
        log_evidence = float(standardised @ standardised / 2 - complexity)
        return cls(mean, root, prior_variance, quadratic.block, complexity, log_evidence)

    @cached_property
    def covariance(self) -> Floats:
        """(terms, terms) Σ."""
        scaled = self.root * np.sqrt(self.prior_variance)
        return np.asarray(scaled.T @ scaled)

    def variances_of(self, combinations: Floats) -> Floats:
        """cᵀΣc, for each row c of (combinations, terms)."""
        standardised = (combinations * np.sqrt(self.prior_variance)) @ self.root.T
        return np.asarray(np.square(standardised).sum(axis=1))

    @property
    def undetermined(self) -> Floats:
        """Σⱼⱼ/vⱼ: the share of each coefficient's prior variance that the data leave."""
        return np.asarray(np.einsum("ij,ij->j", self.root, self.root))

    @property
    def determined(self) -> Floats:
        """γⱼ = 1 − Σⱼⱼ/vⱼ: how far the data, and not the prior, decide each coefficient.

        The sum is the effective number of coefficients.
        """
        return 1 - self.undetermined

    def next_variance(self, most: float) -> Floats:
        """The prior variances after one of MacKay's updates, capped at ``most``."""
        return mackay_update(self.block, self.prior_variance, self.mean, self.determined, most)

    @classmethod
    def tuned(
        cls, quadratic: Quadratic, most: float = MOST_PRIOR_VARIANCE, near: Self | None = None
    ) -> Self:
        """The posterior under the prior variances that the data favour, up to ``most``.

        Tuning resumes from the variances of ``near``, the posterior of a similar fit, if given.
        """
        block = quadratic.block
        variance = np.where(block == PICKED, PICKED_VARIANCE, INITIAL_PRIOR_VARIANCE)
        if len(block) > MANY_TERMS:
            return cls._tuned_term_by_term(quadratic, variance, most, near)
        updates = FRESH_UPDATES
        if near is not None:
            variance = np.maximum(near.prior_variance, LEAST_RESUMED_VARIANCE)
            updates = RESUMED_UPDATES
        posterior = cls.of(quadratic, variance)
        for _ in range(updates):
            posterior = cls.of(quadratic, posterior.next_variance(most))
        return posterior

    @classmethod
    def retuned(cls, quadratic: Quadratic, earlier: Self | None) -> Self:
        """`tuned`, which resumes from an earlier posterior only where a fresh start is costly."""
        is_costly = len(quadratic.block) > MANY_TERMS
        return cls.tuned(quadratic, near=earlier if is_costly else None)

    @classmethod
    def _tuned_term_by_term(
        cls, quadratic: Quadratic, variance: Floats, most: float, near: Self | None
    ) -> Self:
        """Tuning with few inversions, by a scheme of our own.

        Each round proposes the variances that would be best if the terms were independent, and
        checks them by the exact evidence.
        """
        block = quadratic.block
        if near is not None:
            # The other fit may have had other terms, so its variances are carried over by block.
            by_block = np.full(max(block.max(), near.block.max()) + 1, INITIAL_PRIOR_VARIANCE)
            by_block[near.block] = near.prior_variance
            variance = np.where(block == PICKED, variance, by_block[block])
        posterior = cls.of(quadratic, variance)
        for _ in range(FRESH_UPDATES):
            variance, expected_gain = posterior._best_if_independent(most)
            if expected_gain < LEAST_EVIDENCE_GAIN:
                break
            trial = cls.of(quadratic, variance)
            if trial.log_evidence <= posterior.log_evidence:
                # Blocks that stand in for each other can overshoot together. One update cannot.
                trial = cls.of(quadratic, posterior.next_variance(most))
            gain = trial.log_evidence - posterior.log_evidence
            posterior = trial
            if gain < LEAST_EVIDENCE_GAIN:
                break
        return posterior

    def _best_if_independent(self, most: float) -> tuple[Floats, float]:
        """The best prior variances, and their gain in log evidence, if the terms were independent.

        A term's marginal posterior, divided by its prior, is a likelihood in that term alone, with
        Hⱼ = 1/Σⱼⱼ − 1/vⱼ and hⱼ = μⱼ/Σⱼⱼ. The module's formulas then apply with a diagonal H.
        """
        marginal_precision = 1 / (self.undetermined * self.prior_variance)
        information = (marginal_precision - 1 / self.prior_variance).clip(0)
        linear = self.mean * marginal_precision

        def log_evidence(variance: Floats) -> float:
            explained = linear**2 / (information + 1 / variance)
            return float(np.sum(explained - np.log1p(information * variance)) / 2)

        variance = np.maximum(self.prior_variance, LEAST_RESUMED_VARIANCE)
        for _ in range(2 * FRESH_UPDATES):
            precision = information + 1 / variance
            mean = linear / precision
            determined = information / precision
            variance = mackay_update(self.block, variance, mean, determined, most)
        return variance, log_evidence(variance) - log_evidence(self.prior_variance)


def mackay_update(
    block: Ints, variance: Floats, mean: Floats, determined: Floats, most: float
) -> Floats:
    """(terms,) sum(μⱼ²) / sum(γⱼ) over each term's block, up to ``most``, except in `PICKED`."""
    effective_terms = np.maximum(np.bincount(block, determined), LEAST_EFFECTIVE_TERMS)
    by_block = np.bincount(block, mean**2) / effective_terms
    by_block = np.minimum(np.maximum(by_block, LEAST_PRIOR_VARIANCE), most)
    return np.where(block == PICKED, variance, by_block[block])


def inverse_root(precision: Floats) -> tuple[Floats, float]:
    """R with RᵀR = P⁻¹, and ½ log det P, for P = I + SHS. R inverts Cholesky's factor of P."""
    # It is symmetric, and its transpose is laid out as LAPACK wants.
    factor, failed = lapack.dpotrf(precision.T, lower=True)
    if failed:  # Rounding gave H a negative direction, in which it truly holds no information.
        values, vectors = np.linalg.eigh(precision)
        lengths = np.sqrt(values.clip(1))
        return (vectors / lengths).T, float(np.log(lengths).sum())
    half_log_determinant = float(np.log(factor.diagonal()).sum())
    return lapack.dtrtri(factor, lower=True, overwrite_c=True)[0], half_log_determinant
