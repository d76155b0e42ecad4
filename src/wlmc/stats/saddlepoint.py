"""How rare a statistic is if the scores are right, as a Gaussian deviate z.

A statistic is a sum of the trials of `wlmc.stats.law`, with the cumulant generating function K.
Let S be its value, and S₀ its mean under the null: 0, or whatever errors that vary can explain.

1. S moves towards 0 by a continuity correction.
2. The law is tilted by e^(τx), once so that its mean K′(τ) is S, and once so that K′(τ₀) is S₀.
3. The deviance between the two is 2 (τS − K(τ) − τ₀S + K(τ₀)). Its signed root is the leading term
   of the saddlepoint approximation, and is close to Gaussian also for a count of a few.
4. The deviance is divided by a dispersion: the estimated variance over the tilted law's, shrunk
   towards 1. That brings in what the law does not know: clusters, estimated rates, soft labels.
5. The root is read as Student's t, and turned into the equally rare Gaussian deviate.
6. With weights, it is at most the deviate of missing all the heavy rows that would explain S.

The law of amounts is estimated, and its far tails cannot be trusted. So in place of steps 1 to 4,
their variance gains the Cornish-Fisher term of the law's skew, and step 6 always applies.

The shrinking in step 4, and step 6, are our own construction.

References
----------
Daniels (1954), Saddlepoint approximations in statistics, Annals of Mathematical Statistics 25(4).
Dey, Schmidt, Abecasis and Lee (2017), A fast and accurate algorithm to test for binary phenotypes
and its application to PheWAS, AJHG 101(1), for its use in score tests with rare outcomes.
Rao and Scott (1981), The analysis of categorical data from complex sample surveys, JASA 76(374),
for dividing a chi-squared statistic by a design effect.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri_exp

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import totals_by
from wlmc.stats.allowance import explained
from wlmc.stats.contrasts import Contrast
from wlmc.stats.law import Law
from wlmc.stats.marginals import divided
from wlmc.stats.margins import as_gaussian
from wlmc.stats.sums import Sums
from wlmc.stats.unseen import UnseenRows

#: The dispersion is shrunk to 1 as if by this many more labels. A judgement: more would steady a
#: sparse cell's variance, and be slower to follow a real design effect.
PRIOR_LABELS = 2.0
#: A continuity correction, in labels. Yates's is 0.5, and a little under half of that gives about a
#: mid-p value. test_saddlepoint.py compares the result with exact binomial tails.
CONTINUITY_CORRECTION = 0.2
#: Within this many standard errors of 0 the tails play no part, and the plain ratio will do.
#: A judgement that saves the search for most statistics, far below any critical value.
PLAIN_DEVIATE_LIMIT = 0.9
#: The search is over asinh(τ × the standard error), within plus and minus this. That reaches tilts
#: of 11,000 over the standard error, and is finest near 0.
TILT_SEARCH_LIMIT = 10.0
#: The search's bisections, which find that to 10 / 2¹⁶. The deviance is at its maximum in τ there,
#: so its own error is of the second order.
TILT_BISECTIONS = 16


@dataclass(frozen=True)
class Trials:
    """The cells of some statistics, one after another.

    Attributes
    ----------
    statistic : (cells,) the statistic that each belongs to.
    count : (cells,) its number of trials.
    log_chance, value : (outcomes, cells) of one trial. A value is what it adds to the statistic.
    """

    statistic: Ints
    count: Floats
    log_chance: Floats
    value: Floats

    @classmethod
    def of(cls, law: Law, group: Ints, coefficients: Floats) -> Self:
        """For statistics that each have a ``group``, and a row of ``coefficients`` by column."""
        trials = law.counts.sum(axis=0)
        statistic, column = np.nonzero((coefficients != 0) & (trials[group] > 0))
        cell = np.ravel_multi_index((group[statistic], column), trials.shape)

        def in_cells(by_outcome: Floats) -> Floats:
            # Indexing would put the outcomes innermost, where sums over them are ten times slower.
            return by_outcome.reshape(len(by_outcome), -1).take(cell, axis=1)

        count = trials.take(cell)
        with np.errstate(divide="ignore"):
            log_chance = np.log(in_cells(law.counts) / count)
        value = in_cells(law.values) * coefficients[statistic, column]
        return cls(statistic, count, log_chance, value)

    def total(self, by_trial: Floats) -> Floats:
        """(statistics,) the sum over all trials, from (cells,) the amount of one."""
        return totals_by(self.statistic, self.count * by_trial)

    def expected(self, chance: Floats, by_outcome: Floats) -> Floats:
        """(statistics,) the expected sum over all trials, if outcomes have these chances."""
        return self.total((chance * by_outcome).sum(axis=0))

    def tilted(self, tilt: Floats) -> tuple[Floats, Floats]:
        """Each outcome's chance p·e^(τx) / Σ p·e^(τx), and each trial's K(τ) = log Σ p·e^(τx)."""
        exponent = self.log_chance + self.value * tilt[self.statistic]
        largest = exponent.max(axis=0)
        chance = np.exp(exponent - largest)
        total = chance.sum(axis=0)
        return chance / total, largest + np.log(total)

    def tilt_for(self, mean: Floats, standard_error: Floats) -> Floats:
        """(statistics,) the τ at which K′(τ) is this mean, by bisection."""
        position = np.zeros(len(mean))
        step = TILT_SEARCH_LIMIT / 2
        for _ in range(TILT_BISECTIONS):
            chance, _ = self.tilted(np.sinh(position) / standard_error)
            is_too_low = self.expected(chance, self.value) < mean
            position = position + np.where(is_too_low, step, -step)
            step /= 2
        return np.sinh(position) / standard_error

    def deviance(self, observed: Floats, null: Floats, is_centred: bool) -> tuple[Floats, Floats]:
        """2 (τS − K(τ) − τ₀S + K(τ₀)), and the trials' expected sum of squares at τ.

        ``is_centred`` says that the law has a mean of 0 as it is, so that τ₀ = 0 where S₀ = 0.
        """
        standard_error = np.sqrt(self.expected(np.exp(self.log_chance), self.value**2))
        # No tilt gives a mean beyond the law's range.
        lowest = self.total(self.value.min(axis=0))
        highest = self.total(self.value.max(axis=0))
        observed = observed.clip(lowest, highest)

        tilt = self.tilt_for(observed, standard_error)
        chance, cumulants = self.tilted(tilt)
        log_ratio = tilt * observed - self.total(cumulants)
        needs_tilt = (null != 0) | (not is_centred)
        if needs_tilt.any():
            null_tilt = self.tilt_for(null, standard_error) * needs_tilt
            _, null_cumulants = self.tilted(null_tilt)
            log_ratio -= null_tilt * observed - self.total(null_cumulants)
        return 2 * log_ratio.clip(0), self.expected(chance, self.value**2)


def deviates(sums: Sums, law: Law, contrast: Contrast, variance: Floats) -> Floats:
    """(groups, statistics) z for a contrast of the residuals, whose estimated variance V is given.

    With L the size of one label, the plain deviate is (S − S₀) / √(V + 2L²). Where that is not
    small, the steps of the module's docstring replace it. Their dispersion is
    (V + 2L²) / (the tilted law's variance + 2L²).
    """
    value = sums.value(contrast)
    null = explained(sums, contrast)
    label_size = law.label_size(contrast.residual)
    prior_variance = PRIOR_LABELS * label_size**2
    z = divided(value - null, np.sqrt(variance + prior_variance)) * (label_size > 0)

    in_tail = np.abs(z) > PLAIN_DEVIATE_LIMIT
    if not sums.outcome_law.is_known:
        # A sample that lacks the large terms of one side shows too little variance, by about ⅔κS.
        lacking = (-2 / 3 * law.skew(contrast.residual) * value).clip(0)
        z = divided(value, np.sqrt(variance + prior_variance + lacking)) * (label_size > 0)
    elif in_tail.any():
        group, _ = np.nonzero(in_tail)
        coefficients = np.broadcast_to(contrast.residual, (*z.shape, law.counts.shape[-1]))
        trials = Trials.of(law, group, coefficients[in_tail])
        label = label_size[in_tail]
        observed = value[in_tail] - np.sign(value[in_tail]) * CONTINUITY_CORRECTION * label
        deviance, squares = trials.deviance(
            observed, null[in_tail], is_centred=not sums.support.has_second_phase
        )
        # The estimated variance is centred over all the rows, so the law's must be.
        all_trials = sums.by_group(law.counts.sum(axis=0))[0]
        law_variance = squares - observed**2 / all_trials
        # Nor does it hold the part of a label that the continuity correction may have added.
        law_variance = (law_variance - CONTINUITY_CORRECTION * label**2).clip(0)
        prior = prior_variance[in_tail]
        dispersion = (variance[in_tail] + prior) / (law_variance + prior)
        z[in_tail] = np.sign(observed - null[in_tail]) * np.sqrt(deviance / dispersion)

    size = as_gaussian(z, sums.support.freedom)
    if sums.support.has_weights or not sums.outcome_law.is_known:
        size = np.minimum(size, deviate_of_missing_rows(sums, contrast, value - null))
    return np.sign(z) * size


def deviate_of_missing_rows(sums: Sums, contrast: Contrast, value: Floats) -> Floats:
    """−Φ⁻¹(e⁻ᵏ), where k = |value| / u unseen units of the size u would bring the value to 0.

    A sample that expects k such units misses them all with the chance e⁻ᵏ, so the value is no rarer
    than that. The law cannot say so, since it knows only where rows were seen.
    """
    phases = UnseenRows.by_phase(sums) if sums.labels.are_amounts else [UnseenRows.of_rows(sums)]
    sizes = np.max([phase.effect(contrast).size for phase in phases], axis=0)
    down, up = sizes * sums.noise.design_effect[:, None]
    missed = divided(np.abs(value), np.where(value > 0, down, up), np.inf)
    return np.asarray(-ndtri_exp(-missed)).clip(0)
