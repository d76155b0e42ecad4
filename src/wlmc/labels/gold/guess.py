"""Guess each row's label from its score, groups and cheap signals.

Any guess leaves the estimates unbiased, if it has not seen the row's own label. A good one makes
them precise. This one is a logistic regression that starts from the score, and is shrunk to it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit, logit

from wlmc.arrays import Bools, Floats, Ints, chunks
from wlmc.groups import Membership
from wlmc.labels.design import effective_weights, totals_by
from wlmc.labels.gold.signals import Signal
from wlmc.randomness import stream
from wlmc.regression.logistic import fit_logistic

FOLDS = 10
#: Logits this far from that of the mean score are all alike to the guess.
REACH = 4.0
#: Only the largest groups get a term, since a few gold labels cannot tell of more.
MOST_GROUPS = 100
#: The blocks of terms. Those of one block share a prior variance.
INTERCEPT, SLOPE, CONSENSUS, GROUPS, MAIN, DETAIL, WITH_SCORE = range(7)
#: A sum of logits that is smaller than this is rounding error.
TRACE = 1e-6


def middle_of(mean_score: float) -> float:
    return float(logit(np.clip(mean_score, 1e-6, 1 - 1e-6)).round(6))


def centred_logits(scores: Floats, middle: float) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray((np.log(scores / (1 - scores)) - middle).clip(-REACH, REACH))


@dataclass(frozen=True)
class Guess:
    """logit m = shift + stretch · the centred logit. Each is a constant, plus what is looked up.

    Attributes
    ----------
    of_groups : (groups,) what each adds to the shift. Everyone's is the constant.
    shifts, stretches : for each signal, (levels,) what each adds.
    """

    of_groups: Floats
    stretch: float
    shifts: list[Floats]
    stretches: list[Floats]


@dataclass(frozen=True)
class Predictors:
    """All that is known of some rows, and a few facts of all the rows.

    Attributes
    ----------
    centred, levels : (rows,) the score's logit about the ``middle``, and (rows, signals).
    shares : (groups,) of all the rows.
    leanings : for each signal, (levels,) the sum of the centred logits of all the rows.
    """

    centred: Floats
    membership: Membership
    signals: list[Signal]
    levels: Ints
    middle: float
    shares: Floats
    leanings: list[Floats]

    @classmethod
    def of(
        cls, scores: Floats, membership: Membership, signals: list[Signal], levels: Ints
    ) -> Self:
        """Of all the rows."""
        middle = middle_of(float(scores.mean()))
        centred = centred_logits(scores, middle)
        pairs = zip(signals, levels.T, strict=True)
        leanings = [totals_by(level, centred, len(signal.names)) for signal, level in pairs]
        shares = membership.sizes() / len(scores)
        return cls(centred, membership, signals, levels, middle, shares, leanings)

    @cached_property
    def largest(self) -> Ints:
        """The groups that get a term."""
        return np.argsort(-self.shares, kind="stable")[1 : MOST_GROUPS + 1]

    @cached_property
    def votes(self) -> list[Floats]:
        """By level, each signal's part in their consensus, turned to rise with the score.

        Several judges mostly say one thing, and one term for it is learned from fewer labels.
        """
        numeric = sum(signal.values is not None for signal in self.signals)
        found: list[Floats] = [np.zeros(len(signal.names)) for signal in self.signals]
        for vote, signal, leaning in zip(found, self.signals, self.leanings, strict=True):
            if signal.values is not None and numeric > 1:
                falls = signal.main[:, 0] @ leaning < -TRACE
                vote[:] = signal.main[:, 0] * (-1 if falls else 1) / numeric
        return found

    def terms(self, rows: Ints) -> tuple[Floats, Ints]:
        """(rows, terms), and each term's block."""
        members, z = self.membership.only(np.append(0, self.largest)), self.centred[rows, None]
        inside = members.indicator(members.pattern[rows])[1:].T
        said = (
            vote[level, None] for vote, level in zip(self.votes, self.levels[rows].T, strict=True)
        )
        parts = [(INTERCEPT, np.ones_like(z)), (SLOPE, z), (CONSENSUS, sum(said, 0 * z))]
        parts.append((GROUPS, inside - self.shares[self.largest]))
        for signal, level in zip(self.signals, self.levels[rows].T, strict=True):
            main = signal.main[level]
            parts += [(MAIN, main), (DETAIL, signal.detail[level]), (WITH_SCORE, main * z)]
        blocks = np.repeat([block for block, _ in parts], [part.shape[1] for _, part in parts])
        return np.hstack([part for _, part in parts]), blocks

    def as_guess(self, coefficients: Floats) -> Guess:
        """`terms` times the coefficients, as tables in which to look up any row."""
        sizes = [3, len(self.largest)]
        for signal in self.signals:
            sizes += [signal.main.shape[1], signal.detail.shape[1], signal.main.shape[1]]
        first, of_largest, *rest = np.split(coefficients, np.cumsum(sizes)[:-1])
        intercept, slope, consensus = first
        of_groups = np.zeros(len(self.shares))
        of_groups[self.largest] = of_largest
        of_groups[0] = self.middle + intercept - self.shares @ of_groups
        shifts, stretches = list[Floats](), list[Floats]()
        for position, (signal, vote) in enumerate(zip(self.signals, self.votes, strict=True)):
            main, detail, with_score = rest[3 * position : 3 * position + 3]
            shifts.append(signal.main @ main + signal.detail @ detail + consensus * vote)
            stretches.append(signal.main @ with_score)
        return Guess(of_groups, 1 + slope, shifts, stretches)

    def guesses(self, guess: Guess) -> Floats:
        """(rows,)."""
        by_pattern, found = self.membership.sum_groups(guess.of_groups), np.empty(len(self.centred))
        for rows in chunks(len(found)):
            shift, stretch = by_pattern.take(self.membership.pattern[rows]), guess.stretch
            tables = zip(self.levels[rows].T, guess.shifts, guess.stretches, strict=True)
            for level, shifts, stretches in tables:
                shift, stretch = shift + shifts.take(level), stretch + stretches.take(level)
            found[rows] = expit(shift + stretch * self.centred[rows])
        return found


def folds_of(terms: Floats, y: Bools, cluster: Ints | None) -> Ints:
    """At random, with clusters kept whole, and the same for any order of the rows."""
    content = np.sqrt(np.abs(terms) + 1).sum(axis=1) + terms[:, 1] + np.pi * y
    unit = np.arange(len(y)) if cluster is None else np.unique(cluster, return_inverse=True)[1]
    by_content = np.argsort(np.bincount(unit, content).round(8), kind="stable")
    return np.asarray(np.argsort(stream(0, "gold folds").permutation(by_content))[unit] % FOLDS)


def cross_fitted(
    predictors: Predictors,
    rows: Ints,
    y: Bools,
    weight: Floats | None,
    cluster: Ints | None,
    ties: Sequence[Floats],
) -> tuple[Guess, Floats]:
    """The mean of the models, and for these labeled ``rows``, the guess of one that saw none of
    their fold. ``ties`` order the rows that have the same terms, whatever order they came in.
    """
    members = predictors.membership
    order = np.lexsort(
        [*members.codes[:, members.pattern[rows]], *predictors.levels[rows].T, *ties]
    )
    rows, y, weight = rows[order], y[order], effective_weights(weight, len(rows))[order]
    terms, blocks = predictors.terms(rows)
    offset = predictors.middle + predictors.centred[rows]
    fold = folds_of(terms, y, None if cluster is None else cluster[order])
    models = np.array(
        [
            fit_logistic(terms[seen], blocks, offset[seen], y[seen], weight[seen])
            for seen in (fold != own for own in range(fold.max() + 1))
        ]
    )
    unseen = expit(offset + (terms * models[fold]).sum(axis=1))
    return predictors.as_guess(models.mean(axis=0)), unseen[np.argsort(order)]
