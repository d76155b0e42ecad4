"""Learn the annotators' rates: Dawid and Skene's model, with a share of positives for each bin.

The parameters are logits, in this order: each annotator's departure from the common rate of
saying 1 for a negative, the same for a positive, those two common rates, and the bins' shares.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, log_expit, logit

from wlmc.arrays import Floats, Ints
from wlmc.groups.membership import distinct_rows
from wlmc.labels.design import scaled_rows, totals_by

#: A prior variance, in logits, that only keeps a rate or a share off 0 and 1.
VAGUE = 9.0
#: From this many annotators on, their rates are shrunk together by as much as the data suggest.
CROWD, LEAST_VARIANCE, TUNINGS = 10, 0.02, 6
#: Where the search starts: annotators who are right four times in five.
START = 0.8


@dataclass(frozen=True)
class Votes:
    """Sparse arrays of (rows, annotators): who voted, and who said 1."""

    cast: sparse.csr_array
    yes: sparse.csr_array

    @classmethod
    def of(cls, voter: Ints, vote: Ints, annotators: int) -> Self:
        """From two arrays of (rows, columns), in which a gap's vote is −1."""
        row, column = np.nonzero(vote >= 0)
        where, shape = (row, voter[row, column]), (len(vote), annotators)
        cast = sparse.csr_array((np.ones(len(row)), where), shape)
        return cls(cast, sparse.csr_array((vote[row, column].astype(float), where), shape))

    def less(self, rate: Floats) -> sparse.csr_array:
        """Each vote less its annotator's rate."""
        return self.yes - self.cast @ sparse.diags_array(rate)


def rates_of(parameters: Floats, annotators: int) -> Floats:
    """(2, annotators) the logit of saying 1, for a negative and for a positive."""
    own, common = np.split(parameters[: 2 * annotators + 2], [2 * annotators])
    return np.asarray(own.reshape(2, annotators) + common[:, None])


def logit_variances(covariance: Floats, annotators: int) -> Floats:
    """(2, annotators) of `rates_of`, for parameters with this covariance."""
    own, common = np.arange(2 * annotators), np.repeat(2 * annotators + np.arange(2), annotators)
    variance = covariance[own, own] + 2 * covariance[own, common] + covariance[common, common]
    return variance.clip(0).reshape(2, annotators)


def with_common(by_class: list[sparse.csr_array], rest: sparse.csr_array) -> sparse.csr_array:
    """Derivatives in each annotator's two logits, as derivatives in all the parameters."""
    common = sparse.csr_array(np.column_stack([own.sum(axis=1) for own in by_class]))
    return sparse.hstack([*by_class, common, rest], format="csr")


@dataclass(frozen=True)
class Model:
    votes: Votes
    bin: Ints
    bins: int

    def posterior(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Each row's log-likelihood, and its chance of being positive."""
        rates, share = rates_of(parameters, self.votes.cast.shape[1]), parameters[-self.bins :]
        joint = self.votes.yes @ rates.T + self.votes.cast @ log_expit(-rates.T)
        joint += log_expit(np.outer(share, [-1, 1]))[self.bin]
        return np.logaddexp(*joint.T), expit(joint[:, 1] - joint[:, 0])

    def gradient(self, parameters: Floats, positive: Floats, weight: Floats) -> Floats:
        """The weighted sum of `scores`, without building them."""
        rates = expit(rates_of(parameters, self.votes.cast.shape[1]))
        mass = np.stack([weight * (1 - positive), weight * positive])
        own = mass @ self.votes.yes - (mass @ self.votes.cast) * rates
        left = weight * (positive - expit(parameters[-self.bins :])[self.bin])
        return np.concatenate(
            [own.ravel(), own.sum(axis=1), np.bincount(self.bin, left, self.bins)]
        )

    def scores(self, parameters: Floats) -> sparse.csr_array:
        """(rows, parameters) the derivatives of each row's log-likelihood."""
        rates, rows = expit(rates_of(parameters, self.votes.cast.shape[1])), len(self.bin)
        _, positive = self.posterior(parameters)
        classes = zip((1 - positive, positive), rates, strict=True)
        own = [scaled_rows(chance, self.votes.less(rate)) for chance, rate in classes]
        left = positive - expit(parameters[-self.bins :])[self.bin]
        return with_common(
            own, sparse.csr_array((left, self.bin, np.arange(rows + 1)), (rows, self.bins))
        )


@dataclass(frozen=True)
class Learned:
    """The parameters, their prior variances, and the inverse of their information."""

    parameters: Floats
    prior_variance: Floats
    covariance: Floats

    @classmethod
    def of(cls, voter: Ints, vote: Ints, annotators: int, bin: Ints, weight: Floats) -> Self:
        # Rows that agree on everything are fitted as one.
        keys = np.where(vote < 0, 0, 2 * voter.astype(np.int64) + vote + 1)
        same, example = distinct_rows([bin, *keys.T], len(bin))
        votes, bins = Votes.of(voter[example], vote[example], annotators), int(bin.max()) + 1
        model, weight = Model(votes, bin[example], bins), totals_by(same, weight)

        parameters: Floats = np.zeros(2 * annotators + 2 + bins)
        parameters[2 * annotators : -bins] = logit([1 - START, START])
        variance: Floats = np.full(len(parameters), VAGUE)
        is_crowd = annotators >= CROWD
        variance[: 2 * annotators] = 1 if is_crowd else VAGUE
        found = cls.at(model, weight, maximised(model, weight, parameters, variance), variance)
        for _ in range(TUNINGS if is_crowd else 0):
            variance = found.tuned_variance(annotators)
            parameters = maximised(model, weight, found.parameters, variance)
            found = cls.at(model, weight, parameters, variance)
        return found

    @classmethod
    def at(cls, model: Model, weight: Floats, parameters: Floats, variance: Floats) -> Self:
        annotators = model.votes.cast.shape[1]
        negative, positive = expit(rates_of(parameters, annotators))
        if (weight @ model.votes.cast) @ (positive - negative) < 0:
            # The likelihood cannot tell the classes apart. Most votes are taken to beat chance.
            own, common, shares = np.split(parameters, [2 * annotators, 2 * annotators + 2])
            parameters = np.concatenate([np.roll(own, annotators), common[::-1], -shares])
        scores = model.scores(parameters)
        information = (scores.T @ scaled_rows(weight, scores)).toarray()
        return cls(parameters, variance, np.linalg.inv(information + np.diag(1 / variance)))

    def tuned_variance(self, annotators: int) -> Floats:
        """How much annotators differ, by one of MacKay's fixed-point updates."""
        variance, own = self.prior_variance.copy(), slice(2 * annotators)
        determined = (1 - self.covariance.diagonal() / variance)[own].reshape(2, -1).sum(axis=1)
        squares = (self.parameters[own].reshape(2, -1) ** 2).sum(axis=1)
        wanted = squares / np.maximum(determined, 1e-9)
        variance[own] = np.repeat(wanted.clip(LEAST_VARIANCE, VAGUE), annotators)
        return variance


def maximised(model: Model, weight: Floats, first: Floats, variance: Floats) -> Floats:
    from scipy.optimize import minimize  # Slow to import.

    # Each parameter is measured in its own rough standard error, which the optimiser needs.
    votes, in_bins = weight @ model.votes.cast, np.bincount(model.bin, weight, model.bins)
    counts = np.concatenate([votes, votes, [votes.sum()] * 2, in_bins])
    scale = 1 / np.sqrt(counts / 16 + 1 / variance)

    def objective(scaled: Floats) -> tuple[float, Floats]:
        parameters = scale * scaled
        log_likelihood, positive = model.posterior(parameters)
        pull = parameters / variance
        loss = parameters @ pull / 2 - weight @ log_likelihood
        return float(loss), scale * (pull - model.gradient(parameters, positive, weight))

    options = {"ftol": 1e-15, "gtol": 1e-5, "maxiter": 2_000, "maxcor": 30}
    return (
        scale * minimize(objective, first / scale, jac=True, method="L-BFGS-B", options=options).x
    )
