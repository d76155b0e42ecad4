"""Each row's log-likelihood ℓᵢ, as a function of the change δᵢ that is added to its logit.

"Score" here is the likelihood's: the derivative of ℓᵢ in δᵢ. It is not the classifier's score f.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from wlmc.inputs.arrays import Floats, Ints, chunks
from wlmc.inputs.design import totals_by
from wlmc.models.likelihood import Likelihood, both_outcomes

#: Beyond this logit, the slope that leads back would be lost below `LEAST_CHANCE`.
LARGEST_LOGIT = 30
#: An outcome is never taken as less likely than this, which is about a double's rounding error.
LEAST_CHANCE = 1e-15
#: So many rows are evaluated at a time, as their dozen arrays then stay in the processor's cache.
LIKELIHOOD_CHUNK_ROWS = 1 << 14
#: It is added above and below a dispersion's ratio, which draws that towards 1, so that a few soft
#: labels that happen to agree with the scores are not taken as exact. It is a judgement.
PRIOR_ROWS = 1


def with_imputed_labels(likelihood: Likelihood) -> Likelihood:
    """The likelihood of the imputed labels, if there are any. It is no evidence for a change."""
    if likelihood.imputed is None:
        return likelihood
    return replace(likelihood, outcome=both_outcomes(likelihood.imputed), imputed=None)


def log_bayes_factor(score: Floats, information: Floats, variance: Floats | float) -> Floats:
    """[vU²/(1 + vI) − log(1 + vI)] / 2, for one coefficient with the score U and information I.

    It compares the prior N(0, v) with a coefficient of 0. It is the log evidence of
    `wlmc.models.regression.shrinkage`, for one term.
    """
    variance_ratio = information.clip(0) * variance
    return np.asarray(variance * score**2 / (1 + variance_ratio) - np.log1p(variance_ratio)) / 2


def over_outcomes(first: Floats, second: Floats) -> Floats:
    """(rows,) the sum over the outcomes of the product of two arrays of (outcomes, rows)."""
    return np.asarray(np.einsum("kr,kr->r", first, second))


class RowFit(NamedTuple):
    """(rows,) each row's change δᵢ, and there its ℓᵢ, its score Uᵢ and its information Iᵢ."""

    change: Floats
    log_likelihood: Floats
    score: Floats
    information: Floats

    def dispersion(self, unit: Ints | None = None, direction: Floats | float = 1.0) -> float:
        """The variance of the score along a direction x, over that which the likelihood expects.

        φ = (Σ over units of (Σ xᵢUᵢ)² + 1) / (Σ xᵢ²Iᵢ + 1). ``unit`` is each row's independent
        unit, such as its cluster. A log-likelihood over φ is in effective rows.
        """
        unit_scores = self.score.astype(float) * direction
        if unit is not None:
            unit_scores = totals_by(unit, unit_scores)
        expected = np.sum(self.information.astype(float) * np.square(direction))
        return float((unit_scores @ unit_scores + PRIOR_ROWS) / (expected + PRIOR_ROWS))


@dataclass(frozen=True, kw_only=True)
class ChangeLikelihood(ABC):
    """ℓᵢ at the logit offsetᵢ + δᵢ, times the row's weight. Every array has the rows last.

    The ``offset`` includes the logit of the classifier's score.
    """

    offset: Floats
    weight: Floats

    @abstractmethod
    def at(self, change: Floats) -> RowFit:
        """The log-likelihood and its derivatives."""

    @abstractmethod
    def null_law(self, change: Floats) -> tuple[Floats, Floats]:
        """(outcomes, rows) each outcome's chance at δ = 0, and its slope along this change."""

    def in_single_precision(self) -> Self:
        """The same, for a caller that needs only six digits, if this kind is faster so."""
        return self

    def unchanged(self) -> RowFit:
        """The fit at δ = 0."""
        return self.at(np.zeros(len(self.offset)))


@dataclass(frozen=True)
class RowLikelihood(ChangeLikelihood):
    """A `Likelihood` at given logits: Pₖ = baseₖ + contrastₖ · q, where logit q = offset + δ.

    These three arrays are (outcomes, rows).
    """

    outcome: Floats
    base: Floats
    contrast: Floats

    @classmethod
    def of(cls, likelihood: Likelihood, logits: Floats) -> Self:
        outcome, base, contrast = np.broadcast_arrays(
            likelihood.outcome,
            likelihood.if_negative,
            likelihood.if_positive - likelihood.if_negative,
        )
        weight = np.broadcast_to(likelihood.weight, len(logits))
        return cls(outcome, base, contrast, offset=logits + likelihood.offset, weight=weight)

    def in_single_precision(self) -> Self:
        return replace(
            self, **{name: each.astype(np.float32, "C") for name, each in vars(self).items()}
        )

    def at(self, change: Floats) -> RowFit:
        """The log-likelihood and its derivatives, with Fisher's expected information.

        With the weight d, the outcome's indicators oₖ, and Pₖ' = contrastₖ · q(1 − q):
        ℓ = d Σ oₖ log Pₖ, U = d Σ oₖ Pₖ'/Pₖ, and I = d Σ Pₖ'²/Pₖ.
        """
        log_likelihood = np.empty(len(change))
        score = np.empty(len(change), dtype=np.float32)
        information = np.empty(len(change), dtype=np.float32)
        for rows in chunks(len(change), LIKELIHOOD_CHUNK_ROWS):
            outcome = self.outcome[:, rows]
            contrast = self.contrast[:, rows]
            weight = self.weight[rows]
            base = self.base[:, rows]
            logits = np.add(self.offset[rows], change[rows], dtype=self.offset.dtype)
            odds = np.exp(logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT))
            # Neither q nor 1 − q is taken from the other, so both keep their digits near 0.
            not_q = 1 / (1 + odds)
            q = odds * not_q
            q_slope = q * not_q
            chance = np.maximum(base * not_q + (base + contrast) * q, LEAST_CHANCE)
            relative_contrast = contrast / chance
            log_likelihood[rows] = weight * over_outcomes(outcome, np.log(chance))
            score[rows] = weight * q_slope * over_outcomes(outcome, relative_contrast)
            information[rows] = weight * q_slope**2 * over_outcomes(contrast, relative_contrast)
        return RowFit(change, log_likelihood, score, information)

    def null_law(self, change: Floats) -> tuple[Floats, Floats]:
        """(outcomes, rows) Pₖ at δ = 0, and its slope along this change, Pₖ' · change."""
        q = expit(self.offset.clip(-LARGEST_LOGIT, LARGEST_LOGIT))
        return self.base + self.contrast * q, self.contrast * q * (1 - q) * change
