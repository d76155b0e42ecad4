"""The outcome model for amounts: a linear regression that is shrunk towards the score.

    m = f + xᵀθ + vᵀφ.

The terms x are those of `logistic`, with the standardised link of the score for z. They know a
number only by its level, so v holds the score and each numeric signal as they are. The priors are
tuned by block as there, in units of the root mean square of y − f, so the unit does not matter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import effective_weights
from wlmc.inputs.distributions import as_floats
from wlmc.inputs.groups import Membership
from wlmc.models.laws import OutcomeLaw
from wlmc.models.outcome.base import OutcomeRegression
from wlmc.models.outcome.logistic import (
    WITH_SCORE,
    CovariateEncoding,
    Covariates,
    OutcomeTables,
    OutcomeTerms,
    sorted_by_content,
    summed_roots,
)
from wlmc.models.regression.logistic import LinearLikelihood, fit_with_tuned_prior

#: The block of v.
EXACT_VALUES = WITH_SCORE + 1
#: A value may lie beyond those of the checked rows by so many times their range, and is cut off
#: there. A judgement: a long tail is followed, and a code such as 99999 for "unknown" is not.
FURTHEST_RANGES = 2.0
#: Values whose deviation is below this share of their size differ only by rounding.
NO_DEVIATION = 1e-12


@dataclass(frozen=True)
class AmountCovariates(Covariates):
    """``values`` are (1 + numeric signals, rows): the score, and each signal with NaN for a gap."""

    values: Floats


@dataclass(frozen=True)
class AmountEncoding(CovariateEncoding):
    """The ``law`` gives z, which has the centre 0."""

    law: OutcomeLaw

    def covariates(
        self, scores: Floats, membership: Membership, cheap: pd.DataFrame
    ) -> AmountCovariates:
        numeric = [signal.name for signal in self.signals if signal.values is not None]
        values = np.array([scores, *(as_floats(cheap[name]) for name in numeric)])
        levels = self.levels(cheap, len(scores))
        return AmountCovariates(self.law.link(scores), membership, levels, values)


@dataclass(frozen=True)
class ExactValues:
    """How values become v, by those of the checked rows. Each is (values, 1)."""

    mean: Floats
    per_deviation: Floats
    least: Floats
    most: Floats

    @classmethod
    def of(cls, checked: Floats) -> Self:
        present = np.ma.masked_invalid(checked)
        mean, deviation, least, most = (
            summary(axis=1, keepdims=True).filled(0)
            for summary in (present.mean, present.std, present.min, present.max)
        )
        deviation = np.where(deviation > NO_DEVIATION * np.abs(mean), deviation, np.inf)
        reach = FURTHEST_RANGES * (most - least)
        return cls(mean, 1 / deviation, least - reach, most + reach)

    def __call__(self, values: Floats) -> Floats:
        """(values, rows) v, which is 0 for a gap."""
        return np.nan_to_num((values.clip(self.least, self.most) - self.mean) * self.per_deviation)


@dataclass(frozen=True)
class LinearOutcomes:
    """A fitted model. The ``tables`` hold z + xᵀθ, and no prediction is below ``least``."""

    tables: OutcomeTables
    exact: ExactValues
    value_slopes: Floats
    unit: float
    least: float

    def predict(self, covariates: Covariates) -> Floats:
        """(rows,) m."""
        assert isinstance(covariates, AmountCovariates)
        from_levels = self.tables.logits(covariates) - covariates.centred_logit
        change = from_levels + self.value_slopes @ self.exact(covariates.values)
        return np.maximum(covariates.values[0] + self.unit * change, self.least)


@dataclass(frozen=True)
class GaussianLikelihood(LinearLikelihood):
    """−Σ wᵢ (yᵢ − xᵢᵀθ)² / 2, for the ``precision`` w."""

    y: Floats
    precision: Floats

    def row_derivatives(self, coefficients: Floats) -> tuple[Floats, Floats]:
        return self.precision * (self.y - self.terms @ coefficients), self.precision


@dataclass(frozen=True)
class LinearOutcomeRegression(OutcomeRegression):
    """The checked rows' x and v as (rows, terms), each term's block, and each scaled y − f."""

    #: As for two classes.
    n_folds: ClassVar[int] = 10

    terms: Floats
    blocks: Ints
    residual: Floats
    weight: Floats
    cluster: Ints | None

    def fit(self, rows: Ints) -> Floats:
        """A first fit takes all of y − f for noise. What it leaves is the second fit's noise."""
        likelihood = GaussianLikelihood(self.terms[rows], self.residual[rows], self.weight[rows])
        left = likelihood.y - likelihood.terms @ fit_with_tuned_prior(likelihood, self.blocks)
        # One more row with all its residual left keeps an exact signal's noise above 0.
        noise = (likelihood.precision @ left**2 + 1) / (likelihood.precision.sum() + 1)
        sharper = replace(likelihood, precision=likelihood.precision / noise)
        return fit_with_tuned_prior(sharper, self.blocks)

    def predict(self, coefficients: Floats, rows: Ints) -> Floats:
        return np.asarray((self.terms[rows] * coefficients).sum(axis=1))

    def row_keys(self) -> Floats:
        return np.asarray(summed_roots(self.terms) + np.pi * self.residual)


def cross_fit_linear(
    terms: OutcomeTerms,
    checked: Covariates,
    y: Floats,
    *,
    weight: Floats | None,
    cluster: Ints | None,
    tie_breakers: Sequence[Floats],
) -> tuple[LinearOutcomes, Floats]:
    """As `cross_fit_logistic`, for terms that have an `AmountEncoding`."""
    assert isinstance(checked, AmountCovariates) and isinstance(terms.encoding, AmountEncoding)
    order = sorted_by_content(checked, tie_breakers)
    scores = checked.values[0]
    weight = effective_weights(weight, len(y))
    unit = float(np.sqrt(np.average((y - scores) ** 2, weights=weight))) or terms.encoding.law.unit
    exact = ExactValues.of(checked.values)
    matrix, blocks = terms.matrix(checked)
    regression = LinearOutcomeRegression(
        terms=np.hstack([matrix, exact(checked.values).T])[order],
        blocks=np.append(blocks, [EXACT_VALUES] * len(checked.values)),
        residual=((y - scores) / unit)[order],
        weight=weight[order],
        cluster=None if cluster is None else cluster[order],
    )
    fold_coefficients, out_of_fold = regression.cross_fitted()
    of_levels, of_values = np.split(np.mean(fold_coefficients, axis=0), [len(blocks)])
    least = 0.0 if terms.encoding.law.is_positive else -np.inf
    model = LinearOutcomes(terms.tables(of_levels), exact, of_values, unit, least)
    return model, np.maximum(scores + unit * out_of_fold[np.argsort(order)], least)
