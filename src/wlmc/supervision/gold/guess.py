"""Guess each row's label from its score, groups and cheap signals.

Any guess leaves the estimates unbiased, if it has not seen the row's own label. A good one makes
them precise. This one is a logistic regression that starts from the score, and is shrunk to it.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit

from wlmc.arrays import Bools, Floats, Ints
from wlmc.groups import Membership
from wlmc.randomness import stream
from wlmc.shrinkage import Posterior, Quadratic
from wlmc.supervision.gold.signals import Signal

FOLDS = 10
#: Logits this far from that of the mean score are all alike to the guess.
REACH = 4.0
#: Only the largest groups get a term, since a few gold labels cannot tell of more.
MOST_GROUPS = 100
MAX_STEPS, LONGEST_STEP, SETTLED = 12, 3.0, 0.1
#: The blocks of terms. Those of one block share a prior variance.
INTERCEPT, SLOPE, CONSENSUS, GROUPS, MAIN, DETAIL, WITH_SCORE = range(7)
#: A signal can be all but proof, so its terms may be large.
MOST_VARIANCE = 9.0


@dataclass(frozen=True)
class Predictors:
    """All that is known of every row. ``levels`` is (rows, signals)."""

    scores: Floats
    membership: Membership
    signals: list[Signal]
    levels: Ints

    @cached_property
    def middle(self) -> float:
        return float(logit(np.clip(self.scores.mean(), 1e-6, 1 - 1e-6)).round(6))

    @cached_property
    def centred(self) -> Floats:
        """(rows,) the score's logit, about the middle."""
        # Single precision is several times faster, and ample for a guess.
        scores = self.scores.astype(np.float32)
        with np.errstate(divide="ignore"):
            logits = np.log(scores / (1 - scores))
        return np.asarray((logits - self.middle).clip(-REACH, REACH))

    @cached_property
    def groups(self) -> tuple[Membership, Floats]:
        """Those that get a term, and their shares of the rows."""
        share = self.membership.sizes() / len(self.scores)
        largest = np.argsort(-share, kind="stable")[1 : MOST_GROUPS + 1]
        return self.membership.only(np.append(0, largest)), share[largest]

    @cached_property
    def votes(self) -> list[Floats]:
        """By level, each signal's part in their consensus, turned to rise with the score.

        Several judges mostly say one thing, and one term for it is learned from fewer labels.
        """
        numeric = sum(signal.values is not None for signal in self.signals)
        found: list[Floats] = [np.zeros(len(signal.names)) for signal in self.signals]
        for vote, signal, level in zip(found, self.signals, self.levels.T, strict=True):
            if signal.values is not None and numeric > 1:
                covariance = signal.main[:, 0] @ np.bincount(level, self.centred, len(vote))
                vote[:] = signal.main[:, 0] * (-1 if covariance < 0 else 1) / numeric
        return found

    def terms(self, rows: Ints) -> tuple[Floats, Ints]:
        """(rows, terms), and each term's block."""
        (members, share), z = self.groups, self.centred[rows, None].astype(float)
        inside = members.indicator(members.pattern[rows])[1:].T
        said = (
            vote[level, None] for vote, level in zip(self.votes, self.levels[rows].T, strict=True)
        )
        parts = [(INTERCEPT, np.ones_like(z)), (SLOPE, z), (CONSENSUS, sum(said, 0 * z))]
        parts.append((GROUPS, inside - share))
        for signal, level in zip(self.signals, self.levels[rows].T, strict=True):
            main = signal.main[level]
            parts += [(MAIN, main), (DETAIL, signal.detail[level]), (WITH_SCORE, main * z)]
        blocks = np.repeat([block for block, _ in parts], [part.shape[1] for _, part in parts])
        return np.hstack([part for _, part in parts]), blocks

    def guesses(self, coefficients: Floats) -> Floats:
        """For all rows. It is `terms` times the coefficients, by looking up each row's levels."""
        members, share = self.groups
        sizes = [3, len(share)]
        for signal in self.signals:
            sizes += [signal.main.shape[1], signal.detail.shape[1], signal.main.shape[1]]
        first, of_groups, *rest = np.split(coefficients, np.cumsum(sizes)[:-1])
        intercept, slope, consensus = first
        by_pattern = members.sum_groups(np.append(intercept - share @ of_groups, of_groups))
        shift = (self.middle + by_pattern).astype(np.float32)[members.pattern]
        stretch = np.full(len(shift), 1 + slope, dtype=np.float32)
        for position, signal in enumerate(self.signals):
            main, detail, with_score = rest[3 * position : 3 * position + 3]
            level = self.levels[:, position]
            by_level = (
                signal.main @ main + signal.detail @ detail + consensus * self.votes[position]
            )
            shift += by_level.astype(np.float32)[level]
            stretch += (signal.main @ with_score).astype(np.float32)[level]
        return np.asarray(expit(shift + stretch * self.centred), dtype=float)


def fitted(terms: Floats, blocks: Ints, offset: Floats, y: Bools, weight: Floats) -> Floats:
    """The coefficients, by Newton's method, with the priors tuned at each step."""
    coefficients, posterior = np.zeros(terms.shape[1]), None
    for _ in range(MAX_STEPS):
        chance = expit(offset + terms @ coefficients)
        information = (terms.T * (weight * chance * (1 - chance))) @ terms
        pull = terms.T @ (weight * (y - chance)) + information @ coefficients
        quadratic = Quadratic(information, pull, blocks)
        posterior = Posterior.tuned(quadratic, most=MOST_VARIANCE, near=posterior)
        step = posterior.mean - coefficients
        length = float(np.abs(terms @ step).max(initial=0))
        coefficients += step * LONGEST_STEP / max(length, LONGEST_STEP)
        if length < SETTLED:
            break
    return coefficients


def folds_of(terms: Floats, y: Bools, cluster: Ints | None) -> Ints:
    """At random, with clusters kept whole, and the same for any order of the rows."""
    content = np.sqrt(np.abs(terms) + 1).sum(axis=1) + terms[:, 1] + np.pi * y
    unit = np.arange(len(y)) if cluster is None else np.unique(cluster, return_inverse=True)[1]
    by_content = np.argsort(np.bincount(unit, content).round(8), kind="stable")
    return np.asarray(np.argsort(stream(0, "gold folds").permutation(by_content))[unit] % FOLDS)


def cross_fitted(
    predictors: Predictors, rows: Ints, y: Bools, weight: Floats, cluster: Ints | None
) -> Floats:
    """A guess for every row, from the labels of these ``rows``.

    A labeled row gets that of a model which has not seen its fold. The others get the models' mean.
    """
    terms, blocks = predictors.terms(rows)
    offset, fold = predictors.middle + predictors.centred[rows], folds_of(terms, y, cluster)
    models = np.array(
        [
            fitted(terms[seen], blocks, offset[seen], y[seen], weight[seen])
            for seen in (fold != own for own in range(fold.max() + 1))
        ]
    )
    guess = predictors.guesses(models.mean(axis=0))
    guess[rows] = expit(offset + (terms * models[fold]).sum(axis=1))
    return guess
