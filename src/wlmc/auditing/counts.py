"""An exact test that counts labels. It sees what a variance from a few rows cannot.

Each row's residual lies between two known values, so it is a trial that succeeds in part, with a
chance that the score gives. No such sum has longer tails than a binomial count.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import betainc, betaincinv, gammaincinv, ndtr, ndtri

from wlmc.arrays import Floats
from wlmc.stats import Contrast, Sums

#: No chance is taken to be nearer than this to 0 or 1.
CERTAIN = 1e-12


@dataclass(frozen=True)
class Counts:
    """For statistics of one kind, as (groups, statistics) arrays.

    The heaviest unit counts as one trial, and the others as less.

    Attributes
    ----------
    chance : of a success, if the scores are calibrated.
    size : the least that one success adds to a statistic.
    forgiven : how many surprising labels are left out of a count.
    """

    trials: Floats
    successes: Floats
    chance: Floats
    size: float
    forgiven: int

    @classmethod
    def of(cls, sums: Sums, contrast: Contrast, forgiven: int) -> Self:
        """The coefficients must lie in [−1, 1]. Under a negative one, a failure is a success."""
        sampling, heaviest = sums.support.sampling, sums.support.heaviest
        rising, falling = np.maximum(contrast.residual, 0), np.maximum(-contrast.residual, 0)

        def counted(successes: Floats) -> Floats:
            by_cell = rising * successes + falling * (sums.trials - successes)
            return np.asarray(by_cell @ contrast.columns) / heaviest * sampling.countable

        successes, expected = sums.counted
        trials = counted(sums.trials) + counted(np.zeros_like(sums.trials))
        chance = (counted(expected) / np.maximum(trials, CERTAIN)).clip(CERTAIN, 1 - CERTAIN)
        lowest, highest = sampling.residual_limits(np.linspace(0, 1, 101))
        size = heaviest * float((highest - lowest).min())
        return cls(trials, counted(successes).clip(0, trials), chance, size, forgiven)

    @cached_property
    def z(self) -> Floats:
        """The Gaussian deviate that is as rare as the count, in whichever direction it strays."""
        too_many = chance_of_at_least(self.successes - self.forgiven, self.trials, self.chance)
        failures = self.trials - self.successes
        too_few = chance_of_at_least(failures - self.forgiven, self.trials, 1 - self.chance)
        return np.asarray(-ndtri(np.minimum(too_many, too_few).clip(1e-300, 0.5)))

    def excess_limits(self, critical: float) -> tuple[Floats, Floats]:
        """Clopper and Pearson's limits, on the true chance of a success less `chance`."""
        risk, failures = float(ndtr(-critical)), self.trials - self.successes
        low = least_chance(self.successes - self.forgiven, self.trials, risk)
        high = 1 - least_chance(failures - self.forgiven, self.trials, risk)
        return low - self.chance, high - self.chance

    def least_size(self, critical: float, given_trials: bool = False) -> Floats:
        """A lower limit on the statistic's absolute value.

        The number of trials is random too, unless the limit is to be divided by their mass.
        """
        found, sure = np.zeros_like(self.trials), self.z > critical
        own = replace(
            self, trials=self.trials[sure], successes=self.successes[sure], chance=self.chance[sure]
        )
        low, high = own.excess_limits(critical)
        trials = own.trials if given_trials else gammaincinv(own.trials, ndtr(-critical))
        found[sure] = np.maximum(low, -high) * trials
        return self.size * found


def chance_of_at_least(count: Floats, trials: Floats, chance: Floats) -> Floats:
    tail = betainc(count.clip(CERTAIN), trials - count + 1, chance)
    return np.where(count > 0, tail, 1.0)


def least_chance(count: Floats, trials: Floats, risk: float) -> Floats:
    """The chance at which `chance_of_at_least` is the risk."""
    return np.where(count > 0, betaincinv(count.clip(CERTAIN), trials - count + 1, risk), 0.0)
