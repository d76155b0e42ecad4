"""From votes and learned rates to weights, and to checks of the model.

Annotator j says 1 with chance aⱼ for a negative and bⱼ for a positive. So (vote − aⱼ) / dⱼ, with
d = b − a, is unbiased for the label. A row's votes are averaged by their precisions cⱼdⱼ.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit

from wlmc.arrays import Bools, Floats, Ints
from wlmc.labels.annotators.rates import (
    CROWD,
    Learned,
    Model,
    logit_variances,
    rates_of,
    with_common,
)
from wlmc.labels.design import Design, effective_weights, scaled_rows, summing
from wlmc.labels.linearisation import Likelihood, Parameters, Probe, Sampling, Weights
from wlmc.labels.observation import BinaryChannel, ObservationModel, label_extremes, one_sample

#: A row is left out if its votes have less than this share of the median row's precision. Its
#: estimate would be mostly noise, and would drown the others.
LEAST_PRECISION = 0.05
#: About how fast the log of an annotator's say changes with one of their rates.
LUCK = 3.5


@dataclass(frozen=True)
class Voted(ObservationModel):
    model: Model
    learned: Learned
    names: list[str]

    @property
    def sample(self) -> Ints:
        return one_sample(len(self.model.bin))

    @cached_property
    def rates(self) -> Floats:
        return np.asarray(expit(rates_of(self.learned.parameters, len(self.names))))

    @cached_property
    def say(self) -> Floats:
        """(annotators,) c: each one's d over the mean variance of a vote."""
        a, b = self.rates
        return np.asarray((b - a) / (self.rates * (1 - self.rates)).mean(axis=0))

    @cached_property
    def precision(self) -> Floats:
        """(rows,) Σ cd."""
        return np.asarray(self.model.votes.cast @ (self.say * np.diff(self.rates, axis=0)[0]))

    @cached_property
    def usable(self) -> Bools:
        return self.precision > LEAST_PRECISION * np.median(self.precision[self.precision > 0])

    @cached_property
    def _weighted(self) -> BinaryChannel:
        """The label estimates as soft labels, with no weight on the rows that are left out."""
        said = self.model.votes.less(self.rates[0]) @ self.say
        estimates = np.divide(said, self.precision, out=np.zeros_like(said), where=self.usable)
        weight = self.sample_weight
        if not self.usable.all():
            weight = self.usable * (1.0 if weight is None else weight)
        return BinaryChannel(estimates, 0.0, 1.0, sample_weight=weight)

    @property
    def estimates(self) -> Floats:
        return np.asarray(self._weighted.observed, dtype=float)

    @property
    def relative(self) -> Floats:
        return self._weighted.relative

    def weights(self) -> Weights:
        return self._weighted.weights()

    def likelihood(self) -> Likelihood:
        return self._weighted.likelihood()

    def sampling(self) -> Sampling:
        # The ends of an ordinary row's estimate. A few with poor votes lie beyond them.
        ends = np.append(np.quantile(self.estimates[self.usable], [0.01, 0.99]), [0, 1])
        extremes = label_extremes(ends, self._weighted.sizes[0])
        return Sampling(self.sample, extremes, (np.inf,))

    def _estimate_slopes(self) -> list[sparse.csr_array]:
        """(rows, annotators) the derivatives of a row's estimate in a, and in b."""
        part = self.usable / np.where(self.usable, self.precision, 1)
        says = self.model.votes.cast @ sparse.diags_array(self.say)
        return [scaled_rows(part * own, says) for own in (self.estimates - 1, -self.estimates)]

    @cached_property
    def _influence(self) -> sparse.csr_array:
        weight = effective_weights(self.sample_weight, len(self.sample))
        return scaled_rows(weight, self.model.scores(self.learned.parameters))

    def rate_covariance(self, design: Design) -> Floats:
        """Of the learned parameters, with the design's clusters as the units."""
        influence, learned = self._influence, self.learned
        if design.cluster is not None:
            influence = summing(design.cluster, design.cluster.max() + 1) @ influence
        scatter = (influence.T @ influence).toarray() + np.diag(1 / learned.prior_variance)
        return np.asarray(learned.covariance @ scatter @ learned.covariance)

    @property
    def doubt(self) -> float:
        """The standard error of the mean a or the mean b, over the distance between them."""
        count, weight = len(self.names), self.model.votes.cast.sum(axis=0) * self.say
        slopes = np.zeros((2, len(self.learned.parameters)))
        for position, rate in enumerate(self.rates):
            own = weight * rate * (1 - rate)
            slopes[position, position * count : (position + 1) * count] = own
            slopes[position, 2 * count + position] = own.sum()
        variances = (slopes @ self.learned.covariance @ slopes.T).diagonal()
        return float(np.sqrt(variances.max()) / (weight @ np.diff(self.rates, axis=0)[0]))

    def _of_rates(self, slopes: list[sparse.csr_array]) -> Parameters:
        """For terms that have these derivatives in a and b, and are averaged over the rows."""
        in_logits = [
            scaled_rows(self._weighted.share, own) @ sparse.diags_array(rate * (1 - rate))
            for own, rate in zip(slopes, self.rates, strict=True)
        ]
        positive = with_common(in_logits, sparse.csr_array((len(self.sample), self.model.bins)))
        total, learned = sparse.csr_array(positive.shape), self.learned
        # The error is covariance · (Σ scores − prior precision · the true parameters).
        outside = 1 / learned.prior_variance
        of_rates = Parameters(positive, total, self._influence, outside, learned.covariance)
        drift = positive @ self._bias()
        nothing = sparse.csr_array(drift.shape)
        return Parameters.together([Parameters(drift, nothing, nothing, np.ones(2)), of_rates])

    def _bias(self) -> sparse.csr_array:
        """(parameters, 2) the likely size of a bias in all the a, and in all the b.

        Those who look good by luck get more say. The bias that this leaves shrinks with each
        annotator's own votes, and not with the rows, so in a crowd it counts as an error.
        """
        count = len(self.names)
        variances = logit_variances(self.learned.covariance, count)
        sizes = LUCK * self.rates * (1 - self.rates) * variances
        where = np.arange(2 * count), np.repeat([0, 1], count)
        return sparse.csr_array((sizes.ravel(), where), (len(self.learned.parameters), 2))

    def parameters(self, weights: Weights) -> Parameters:
        rates = self._of_rates(self._estimate_slopes())
        return Parameters.together([self._weighted.parameters(weights), rates])

    def probes(self) -> Iterator[Probe]:
        """Terms whose mean is 0 in every cell if the model holds, whatever the true labels are."""
        yield self._agreement()
        # A crowd's members have too few votes each. And of two, either says what the other does.
        count = len(self.names)
        if count < CROWD:
            yield from map(self._dissent, range(count if count > 2 else 1))

    def _probe(self, failure: str, terms: Floats, slopes: list[sparse.csr_array]) -> Probe:
        share = self._weighted.share
        return Probe(failure, Weights(terms * share, 0 * share), self._of_rates(slopes))

    def _agreement(self) -> Probe:
        """Σ cⱼcₖ (voteⱼ − aⱼ)(voteₖ − bₖ) over pairs. Given the label, one factor has mean 0."""
        votes, says = self.model.votes, sparse.diags_array(self.say / np.abs(self.say).max())
        over_a, over_b = (votes.less(rate) @ says for rate in self.rates)
        terms = over_a.sum(axis=1) * over_b.sum(axis=1) - over_a.multiply(over_b).sum(axis=1)
        slopes = [
            (other - scaled_rows(other.sum(axis=1), votes.cast)) @ says
            for other in (over_b, over_a)
        ]
        failure = "The annotators agree more or less often than independent errors would allow"
        return self._probe(failure, terms, slopes)

    def _dissent(self, annotator: int) -> Probe:
        """A vote less what the row's estimate leads one to expect of it."""
        (a, b), votes = self.rates[:, annotator], self.model.votes
        own = sparse.diags_array((np.arange(len(self.names)) == annotator).astype(float))
        cast = votes.cast @ own
        voted, estimates = cast.sum(axis=1), self.estimates
        terms = (votes.yes @ own).sum(axis=1) - voted * (a + (b - a) * estimates)
        direct = [scaled_rows(estimates - 1, cast), scaled_rows(-estimates, cast)]
        slopes = [
            first - scaled_rows((b - a) * voted, second)
            for first, second in zip(direct, self._estimate_slopes(), strict=True)
        ]
        failure = f"The error rates of {self.names[annotator]!r} are not the same for all rows"
        return self._probe(failure, terms, slopes)

    def moved(self, errors: Floats) -> Learned:
        step = self.learned.covariance @ errors
        return replace(self.learned, parameters=self.learned.parameters + step)
