"""The outcome model for two classes: a logistic regression that is shrunk towards the score.

Let z be the score's logit less z₀, the logit of the mean score, clipped to ±4. Then

    logit m = z₀ + z + xᵀθ,

where x holds seven blocks of terms: 1; z; the signals' consensus; a centred indicator of each
group; each signal's main terms; its detail; and its main terms times z. Each block has a Gaussian
prior around 0 with a tuned variance, so where the labels show nothing, m is the score. The choice
of terms is our own.

`CovariateEncoding` turns rows into covariates, and `OutcomeTerms` turns those into x. Only checked
rows ever get their x. For all the others, `OutcomeTables` looks the same sum up by level.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from wlmc.inputs.arrays import CHUNK, Bools, Floats, Ints, chunks
from wlmc.inputs.design import effective_weights
from wlmc.inputs.groups import Membership
from wlmc.models.outcome.base import OutcomeRegression
from wlmc.models.outcome.signals import Signal
from wlmc.models.regression.logistic import LogisticLikelihood, fit_with_tuned_prior

#: z is clipped to this, so that a signal can overrule a score near 0 or 1, and so that such scores
#: do not decide the slope. It is a judgement.
MOST_CENTRED_LOGIT = 4.0
#: The mean score is kept this far from 0 and 1, only so that z₀ is finite.
MEAN_SCORE_MARGIN = 1e-6
#: Only so many of the largest groups get a term, since a few gold labels cannot tell of more. It is
#: a judgement.
MOST_GROUP_TERMS = 100
#: A signal falls with the score only if its sum of products with z is below minus this. A sum that
#: is nearer to 0 is rounding error, whose sign would depend on the order of the rows.
TREND_TOLERANCE = 1e-6
#: The blocks of terms. Those of one block share a prior variance.
INTERCEPT, SLOPE, CONSENSUS, GROUPS, MAIN, DETAIL, WITH_SCORE = range(7)


@dataclass(frozen=True)
class Covariates:
    """What the outcome model is told of some rows.

    Attributes
    ----------
    centred_logit : (rows,) z.
    membership : their groups.
    levels : (signals, rows) each signal's level.
    """

    centred_logit: Floats
    membership: Membership
    levels: Ints

    def __getitem__(self, rows: Ints) -> Self:
        membership = self.membership.of_rows(rows)
        return type(self)(self.centred_logit[rows], membership, self.levels[:, rows])


@dataclass(frozen=True)
class CovariateEncoding:
    """How rows become covariates. ``centre`` is z₀, the logit of the mean score."""

    signals: list[Signal]
    centre: float

    @classmethod
    def of(cls, signals: list[Signal], mean_score: float) -> Self:
        centre = logit(np.clip(mean_score, MEAN_SCORE_MARGIN, 1 - MEAN_SCORE_MARGIN))
        # The last digits of a mean depend on the order of the rows, so they are rounded away.
        return cls(signals, float(centre.round(6)))

    def covariates(self, scores: Floats, membership: Membership, cheap: pd.DataFrame) -> Covariates:
        with np.errstate(divide="ignore"):
            centred_logit = np.log(scores / (1 - scores)) - self.centre
        centred_logit = centred_logit.clip(-MOST_CENTRED_LOGIT, MOST_CENTRED_LOGIT)
        return Covariates(centred_logit, membership, self.levels(cheap, len(scores)))

    def levels(self, cheap: pd.DataFrame, rows: int) -> Ints:
        """(signals, rows)."""
        by_signal = [signal.levels(cheap[signal.name]) for signal in self.signals]
        return np.array(by_signal, np.uint8).reshape(-1, rows)


@dataclass(frozen=True)
class OutcomeTables:
    """A fitted model, as logit m = intercept + slope · z, where a row looks up parts of both.

    Attributes
    ----------
    group_intercepts : (groups,) what each group adds to the intercept. Everyone's is the constant.
    slope : the constant part of the slope.
    level_intercepts, level_slopes : for each signal, (levels,) what each level adds to the two.
    """

    group_intercepts: Floats
    slope: float
    level_intercepts: list[Floats]
    level_slopes: list[Floats]

    def predict(self, covariates: Covariates) -> Floats:
        """(rows,) m."""
        logits = self.logits(covariates)
        return np.asarray(expit(logits, out=logits))

    def logits(self, covariates: Covariates) -> Floats:
        membership = covariates.membership
        pattern_intercepts = membership.sum_groups(self.group_intercepts)
        logits = np.empty(len(covariates.centred_logit))
        for rows in chunks(len(logits)):
            intercept = pattern_intercepts.take(membership.pattern[rows])
            slope: Floats | float = self.slope
            for position, level in enumerate(covariates.levels[:, rows]):
                intercept = intercept + self.level_intercepts[position].take(level)
                slope = slope + self.level_slopes[position].take(level)
            logits[rows] = intercept + slope * covariates.centred_logit[rows]
        return logits


@dataclass(frozen=True)
class OutcomeTerms:
    """The terms x. They depend on a few totals over all the rows, and on no label.

    Attributes
    ----------
    group_shares : (groups,) each group's share of the rows.
    logit_totals : for each signal, (levels,) the sum of z over the rows of each level. They show
        whether the signal rises or falls with the score.
    """

    encoding: CovariateEncoding
    group_shares: Floats
    logit_totals: list[Floats]

    @cached_property
    def largest_groups(self) -> Ints:
        """The groups that get a term. Everyone comes first, and has the intercept instead."""
        return np.argsort(-self.group_shares, kind="stable")[1 : MOST_GROUP_TERMS + 1]

    @cached_property
    def consensus_parts(self) -> list[Floats]:
        """For each signal, (levels,) what it adds to the consensus.

        The consensus is the mean of the numeric signals, each standardised and turned to rise with
        the score. Several judges mostly say one thing, and one term learns that from fewer labels.
        With fewer than two numeric signals it is 0.
        """
        signals = self.encoding.signals
        n_numeric = sum(signal.values is not None for signal in signals)
        parts: list[Floats] = []
        for signal, logit_total in zip(signals, self.logit_totals, strict=True):
            if signal.values is None or n_numeric < 2:
                parts.append(np.zeros(len(signal.names)))
                continue
            standardised = signal.main[:, 0]
            sign = -1 if standardised @ logit_total < -TREND_TOLERANCE else 1
            parts.append(standardised * sign / n_numeric)
        return parts

    def matrix(self, covariates: Covariates) -> tuple[Floats, Ints]:
        """x for these rows, as (rows, terms), and (terms,) each term's block."""
        z = covariates.centred_logit[:, None]
        consensus = np.zeros_like(z)
        for part, level in zip(self.consensus_parts, covariates.levels, strict=True):
            consensus = consensus + part[level, None]
        membership = covariates.membership.only(np.append(0, self.largest_groups))
        in_group = membership.indicator(membership.pattern)[1:].T

        by_block = [
            (INTERCEPT, np.ones_like(z)),
            (SLOPE, z),
            (CONSENSUS, consensus),
            (GROUPS, in_group - self.group_shares[self.largest_groups]),
        ]
        for signal, level in zip(self.encoding.signals, covariates.levels, strict=True):
            main = signal.main[level]
            by_block += [(MAIN, main), (DETAIL, signal.detail[level]), (WITH_SCORE, main * z)]
        blocks = np.concatenate([np.full(terms.shape[1], block) for block, terms in by_block])
        return np.hstack([terms for _, terms in by_block]), blocks

    def tables(self, coefficients: Floats) -> OutcomeTables:
        """z₀ + z + xᵀθ as tables. The coefficients θ are in the order of `matrix`."""
        intercept, slope, consensus = coefficients[:3]
        group_terms, remaining = np.split(coefficients[3:], [len(self.largest_groups)])
        group_intercepts = np.zeros(len(self.group_shares))
        group_intercepts[self.largest_groups] = group_terms
        # The groups' indicators were centred, which adds a constant.
        centring = self.group_shares @ group_intercepts
        group_intercepts[0] = self.encoding.centre + intercept - centring

        level_intercepts: list[Floats] = []
        level_slopes: list[Floats] = []
        for signal, part in zip(self.encoding.signals, self.consensus_parts, strict=True):
            widths = [signal.main.shape[1], signal.detail.shape[1], signal.main.shape[1]]
            main, detail, with_score, remaining = np.split(remaining, np.cumsum(widths))
            level_intercepts.append(signal.main @ main + signal.detail @ detail + consensus * part)
            level_slopes.append(signal.main @ with_score)
        return OutcomeTables(group_intercepts, 1 + slope, level_intercepts, level_slopes)


@dataclass(frozen=True)
class LogisticOutcomeRegression(OutcomeRegression):
    """The checked rows' x as (rows, terms), each term's block, and each row's z₀ + z and label."""

    #: The usual number. Each fit then has nine tenths of the labels, which are scarce.
    n_folds: ClassVar[int] = 10

    terms: Floats
    blocks: Ints
    offset: Floats
    y: Bools
    weight: Floats
    cluster: Ints | None

    def fit(self, rows: Ints) -> Floats:
        likelihood = LogisticLikelihood(
            self.terms[rows], offset=self.offset[rows], y=self.y[rows], weight=self.weight[rows]
        )
        return fit_with_tuned_prior(likelihood, self.blocks)

    def predict(self, coefficients: Floats, rows: Ints) -> Floats:
        return np.asarray(expit(self.offset[rows] + (self.terms[rows] * coefficients).sum(axis=1)))

    def row_keys(self) -> Floats:
        # Square roots and π make it unlikely that different rows have the same sum.
        z = self.terms[:, SLOPE]
        return np.asarray(summed_roots(self.terms) + z + np.pi * self.y)


def summed_roots(terms: Floats) -> Floats:
    """(rows,) Σ √(|x| + 1), a few rows at a time, so that no copy of the terms is made."""
    pieces = chunks(len(terms), max(CHUNK // terms.shape[1], 1))
    return np.concatenate([np.sqrt(np.abs(terms[rows]) + 1).sum(axis=1) for rows in pieces])


def sorted_by_content(rows: Covariates, tie_breakers: Sequence[Floats | Bools]) -> Ints:
    """An order of the rows that does not depend on that in which they came."""
    group_codes = rows.membership.codes[:, rows.membership.pattern]
    return np.lexsort([*group_codes, *rows.levels, *tie_breakers])


def cross_fit_logistic(
    terms: OutcomeTerms,
    checked: Covariates,
    y: Bools,
    *,
    weight: Floats | None,
    cluster: Ints | None,
    tie_breakers: Sequence[Floats | Bools],
    n_folds: int | None = None,
) -> tuple[OutcomeTables, Floats]:
    """The model for unchecked rows, and (checked rows,) the out-of-fold m of the checked ones.

    That model has the mean of the folds' coefficients. The sampling ``weight`` is scaled to sum to
    the effective number of rows. ``tie_breakers`` are further columns to sort the rows by, so that
    rows with the same terms get the same folds in whatever order they came.
    """
    order = sorted_by_content(checked, tie_breakers)
    matrix, blocks = terms.matrix(checked[order])
    regression = LogisticOutcomeRegression(
        terms=np.ascontiguousarray(matrix),
        blocks=blocks,
        offset=terms.encoding.centre + checked.centred_logit[order],
        y=y[order],
        weight=effective_weights(weight, len(y))[order],
        cluster=None if cluster is None else cluster[order],
    )
    fold_coefficients, out_of_fold = regression.cross_fitted(n_folds)
    return terms.tables(np.mean(fold_coefficients, axis=0)), out_of_fold[np.argsort(order)]
