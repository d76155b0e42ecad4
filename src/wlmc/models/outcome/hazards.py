"""Cox's regression, for the time until something happens: an event, or the end of follow-up.

A row with the terms x has the relative risk r = exp(offset + xᵀθ). It passes the times up to t with
the chance exp(−r·A(t)), where each stratum has its own baseline A, which rises by a step a at each
time when something happened. Let the rows that it happened to have the weight d and the risk
D = Σwr, and all the rows still at risk have the risk S. Then

    a = −log(1 − D/S) · d/D.

With equal risks this is Kaplan and Meier's estimate, ties included. With no ties it is the exact
maximum of the likelihood. Using one formula for both is our own approximation.

References
----------
Cox (1972), Regression models and life-tables, JRSS B 34(2). Kaplan and Meier (1958), Nonparametric
estimation from incomplete observations, JASA 53(282). Prentice and Gloeckler (1978), Regression
analysis of grouped survival data, Biometrics 34(1), for the likelihood with ties.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import exprel

from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.design import totals_by
from wlmc.models.regression.logistic import LinearLikelihood

#: Where it happens to all the rows at risk, a step would be infinite. They keep this chance
#: instead. Any tiny number would do.
LEAST_PASSING_CHANCE = 1e-9
#: A log relative risk is clipped to this, only so that no sum loses its smaller terms.
MOST_LOG_RISK = 8.0
#: A stratum and a time are one number, in which the time has the lower so many bits.
TIME_BITS = 40


@dataclass(frozen=True)
class FollowUp:
    """How long each row was at risk, and whether it then ``happened``. All are (rows,).

    A ``time`` is a whole number from 0, of which only the order matters. A row is at risk at its
    own time.
    """

    time: Ints
    happened: Bools
    stratum: Ints
    weight: Floats

    def __getitem__(self, rows: Ints) -> Self:
        return type(self)(
            self.time[rows], self.happened[rows], self.stratum[rows], self.weight[rows]
        )

    @cached_property
    def _step_keys(self) -> Ints:
        """(steps,) each stratum's times at which it happened, in order."""
        keys = key_of(self.stratum, self.time)[self.happened & (self.weight > 0)]
        # With the counts numpy sorts. Without, it hashes, which is ten times slower here.
        return np.unique(keys, return_counts=True)[0]

    @cached_property
    def _steps_before_stratum(self) -> Ints:
        return self._steps_by_stratum(-1).take(self.stratum)

    @cached_property
    def _steps_until_own_time(self) -> Ints:
        """(rows,) how many steps lie in earlier strata, or in the row's own up to its time."""
        keys = key_of(self.stratum, self.time)
        order = np.argsort(keys)  # A search for rising keys stays in the cache.
        steps = np.empty_like(order)
        steps[order] = np.searchsorted(self._step_keys, keys[order], side="right")
        return steps

    @cached_property
    def _strata(self) -> Ints:
        return np.arange(int(self.stratum.max()) + 1)

    def _steps_by_stratum(self, time: int) -> Ints:
        """(strata,) how many steps lie in earlier strata, or in this one up to the time."""
        return np.searchsorted(self._step_keys, key_of(self._strata, time), side="right")

    def baseline(self, risk: Floats) -> Floats:
        """(steps + 1,) the running sum of the steps a, from 0, one stratum after another."""
        places = len(self._step_keys) + 1
        first, last = self._steps_before_stratum, self._steps_until_own_time
        weighted = self.weight * risk
        # A row joins the risk set before its stratum's first step, and leaves after its own last.
        joining = totals_by(first, weighted, places) - totals_by(last, weighted, places)
        at_risk = joining.cumsum()[:-1]
        happened_weight = totals_by(last, self.weight * self.happened, places)[1:]
        happened_risk = totals_by(last, weighted * self.happened, places)[1:]
        passing = 1 - happened_risk / np.maximum(at_risk, happened_risk)
        steps = -np.log(passing.clip(LEAST_PASSING_CHANCE)) * happened_weight / happened_risk
        return np.append(0, steps.cumsum())

    def cumulative(self, baseline: Floats, time: int | None = None) -> Floats:
        """(rows,) A in each row's stratum, with any step at this time. By default, at its own."""
        if time is None:
            return baseline[self._steps_until_own_time] - baseline[self._steps_before_stratum]
        by_stratum = baseline[self._steps_by_stratum(time)] - baseline[self._steps_by_stratum(-1)]
        return by_stratum.take(self.stratum)

    def own_step(self, baseline: Floats) -> Floats:
        """(rows,) a at the time when it happened to the row, or 0 if it did not."""
        return np.diff(baseline, prepend=0)[self._steps_until_own_time] * self.happened


def key_of(stratum: Ints, time: Ints | int) -> Ints:
    """A number that sorts by the stratum, and then by the time."""
    return (stratum.astype(np.int64) << TIME_BITS) + time


def relative_risk(log_risk: Floats) -> Floats:
    return np.exp(log_risk.clip(-MOST_LOG_RISK, MOST_LOG_RISK))


@dataclass(frozen=True)
class HazardLikelihood(LinearLikelihood):
    """The data of Cox's regression. The baseline is estimated anew at each θ."""

    offset: Floats
    follow_up: FollowUp

    def row_derivatives(self, coefficients: Floats) -> tuple[Floats, Floats]:
        """The score w (δ·h / (eʰ − 1) − H) in the log risk, and about its information.

        Here δ is whether it happened, h = r·a is the hazard at that time, and H is the sum of the
        hazards that the row passed. The information w (H + δ·(1 − e⁻ʰ)) takes the baseline as
        known, which only makes Newton's steps a little short.
        """
        rows = self.follow_up
        risk = relative_risk(self.offset + self.terms @ coefficients)
        baseline = rows.baseline(risk)
        last = risk * rows.own_step(baseline)
        passed = (risk * rows.cumulative(baseline) - last).clip(0)
        score = rows.happened / exprel(last) - passed
        return rows.weight * score, rows.weight * (passed - np.expm1(-last))


@dataclass(frozen=True)
class Hazard:
    """A fitted model of some rows: each one's relative ``risk``, and the ``baseline``."""

    follow_up: FollowUp
    risk: Floats
    baseline: Floats

    def until(self, time: int | None = None) -> Floats:
        """(rows,) r·A(t): minus the log of the chance of passing all times up to t, or its own."""
        return self.risk * self.follow_up.cumulative(self.baseline, time)
