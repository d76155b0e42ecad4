"""The risk of one look among several, so that all the looks together keep a stated risk α.

By the look with n labels, the looks may have spent

    α · n / N                      up to the planned total N, and
    α + ½ α (1 − √(N′ / n))        beyond it, where N′ is the first look that reached N.

With no plan, N is the first look, which so has all of α. The looks share their earlier labels, so
their deviates Z₁, Z₂, … have the correlations √(nⱼ / nₖ). The bound cₖ of look k solves

    P(|Z₁| < c₁, …, |Zₖ₋₁| < cₖ₋₁, |Zₖ| ≥ cₖ) = what look k may spend,

and the look is an ordinary test, or interval, with the risk 2Φ(−cₖ). No look needs the later ones.

References
----------
Lan and DeMets (1983), Discrete sequential boundaries for clinical trials, for spending the risk.
Robbins (1970), Statistical methods related to the law of the iterated logarithm, for the bound that
holds at every look.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from wlmc.inputs.arrays import Floats
from wlmc.labels.two_phase.learning import LEAST_GOLD
from wlmc.labels.two_phase.rounds import UNPLANNED_SHARE, Rounds

#: No look has less than this share of α, since a rarer event takes too many draws of the null. What
#: a look overspends, the next ones make up for.
LEAST_SHARE = 1 / 250
#: The law of a look's deviate is held as so many cells. It gives the risks to about three digits.
CELLS = 200
RISK_DIGITS = 3


def level_of_look(rounds: Rounds, level: float) -> float:
    """The level of the latest look, if the planned ones are to have ``level`` together."""
    risk = 1 - level
    if rounds.is_known:
        bound = last_bound(rounds.looks, rounds.total or rounds.budgets[0], risk)
    else:
        bound = min(bound_at_any_look(rounds.labels, UNPLANNED_SHARE * risk), highest_bound(risk))
    return round(1 - float(f"{2 * ndtr(-bound):.{RISK_DIGITS}g}"), 15)


def highest_bound(risk: float) -> float:
    return float(-ndtri(LEAST_SHARE * risk / 2))


def bound_at_any_look(labels: int, risk: float) -> float:
    """√((1 + ρ/n) log((1 + n/ρ) / risk²)), which |Z| ever passes with at most that ``risk``.

    It is the bound of a Gaussian mixture. Any ρ is valid, and this is the fewest labels of a look.
    """
    growth = labels / LEAST_GOLD
    return float(np.sqrt((1 + 1 / growth) * np.log((1 + growth) / risk**2)))


def spent_by(looks: tuple[int, ...], total: int, risk: float) -> Floats:
    """(looks,) the risk that may have been spent by the end of each."""
    labels = np.array(looks, dtype=float)
    planned = np.minimum(labels / total, 1)
    end_of_plan = labels[labels >= total].min(initial=np.inf)
    unplanned = 1 - np.sqrt(np.minimum(end_of_plan / labels, 1))
    return np.asarray(risk * (planned + UNPLANNED_SHARE * unplanned))


@lru_cache(maxsize=256)
def last_bound(looks: tuple[int, ...], total: int, risk: float) -> float:
    """cₖ of the last of these looks, each of which is given by its number of labels."""
    paths = Unstopped(labels=0, deviates=np.zeros(1), chances=np.ones(1))
    for labels, spent in zip(looks, spent_by(looks, total, risk), strict=True):
        already_spent = 1 - paths.chances.sum()
        bound = paths.bound(labels, spent - already_spent, highest_bound(risk))
        paths = paths.after_look(labels, bound)
    return bound


@dataclass(frozen=True)
class Unstopped:
    """The law of Z on the paths that no look has stopped: each cell's middle, and its chance."""

    labels: int
    deviates: Floats
    chances: Floats

    def below(self, labels: int, edges: Floats) -> Floats:
        """(edges,) the chance that a path is unstopped, and below each edge at the next look.

        Given Z = z now, it is then Gaussian with the mean z√s and the variance 1 − s, where s is
        the share of its labels that are already here.
        """
        share = self.labels / labels
        distances = edges[:, None] - np.sqrt(share) * self.deviates
        return np.asarray(ndtr(distances / np.sqrt(1 - share)) @ self.chances)

    def bound(self, labels: int, to_spend: float, highest: float) -> float:
        """The c up to ``highest`` that the next look passes with this chance, on either side."""
        from scipy.optimize import brentq  # Slow to import.

        def overspent(bound: float) -> float:
            return float(2 * self.below(labels, np.array([-bound]))[0] - to_spend)

        if overspent(highest) >= 0:
            return highest
        return float(brentq(overspent, 0, highest)) if overspent(0) > 0 else 0.0

    def after_look(self, labels: int, bound: float) -> Self:
        edges = np.linspace(-bound, bound, CELLS + 1)
        middles = (edges[:-1] + edges[1:]) / 2
        return type(self)(labels, middles, np.diff(self.below(labels, edges)))
