"""The audit as a function of one assumption, and the nearest value that overturns its verdict."""

import math
from collections.abc import Callable

import numpy as np

from wlmc.auditing.evidence import Evidence
from wlmc.auditing.inference import Inference
from wlmc.errors import InputError
from wlmc.labels import Supervision
from wlmc.stats import Sums
from wlmc.stats.columns import has_fixed_steps

#: The errors tried in each direction, before the search closes in on the nearest change of verdict.
ERRORS = (0.005, 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8)
PRECISION = 2e-4
#: With more groups, the draws would take most of the time, so one set of them serves all values.
FEW_GROUPS = 40


class Varied:
    """Inferences at any value of one assumption. None where the regime does not allow the value."""

    def __init__(self, evidence: Evidence, name: str, as_stated: Inference) -> None:
        self.evidence, self.name, self.as_stated = evidence, name, as_stated
        self.stated = evidence.labels.assumptions[name]
        many = len(evidence.family.terms) > FEW_GROUPS
        self.carries = many and has_fixed_steps(evidence.settings.witnesses)
        self._null, self._known = as_stated.null, dict[float, Inference | None]()

    def labels(self, value: float) -> Supervision:
        return self.evidence.labels.assuming(self.name, value)

    def at(self, value: float) -> Inference | None:
        if value == self.stated:
            return self.as_stated
        if value not in self._known:
            try:
                sums = self.evidence.sums(self.labels(value), for_draws=not self.carries)
            except InputError:
                return None
            self._known[value] = self._inferred(sums)
        return self._known[value]

    def _inferred(self, sums: Sums) -> Inference:
        settings = self.evidence.settings
        null = self._null.carried_to(sums) if self.carries else settings.null(sums)
        return Inference(sums, settings.level, null)

    def support(self, value: float) -> float:
        """How firmly the stated verdict stands at a value. Below 0 it is overturned."""
        if (inference := self.at(round(value, 10))) is None:
            return math.inf
        return (inference.evidence - 1) * (1 if self.as_stated.evidence > 1 else -1)

    def tipping_value(self, also: list[float]) -> float | None:
        """``also`` are values to try beside its own."""
        found = nearest_overturn(self.support, self.stated, also)
        if found is None or not self.carries:
            return found
        # Draws that are made near the answer move it to where an audit would put it.
        self._null, self._known = self.evidence.inference(self.labels(found)).null, {}
        return edge_near(self.support, self.stated, found)


def nearest_overturn(
    support: Callable[[float], float], stated: float, also: list[float]
) -> float | None:
    tried = sorted({stated, *also, *(stated + sign * e for e in ERRORS for sign in (-1, 1))})
    by_distance = sorted(tried, key=lambda value: abs(value - stated))
    overturning: list[tuple[float, float]] = []
    # On each side, the furthest value so far at which the verdict stands.
    stands = {-1.0: stated, 1.0: stated}
    for value in by_distance[1:]:
        side = math.copysign(1, value - stated)
        if overturning and abs(stands[side] - stated) >= abs(overturning[0][1] - stated):
            continue
        if support(value) < 0:
            overturning.append((stands[side], value))
        stands[side] = value
    if not overturning:
        overturning = [(stated, value) for value in weakest_between(support, tried)]
    edges = [edge_between(support, *ends) for ends in overturning]
    return min(edges, key=lambda value: abs(value - stated), default=None)


def weakest_between(support: Callable[[float], float], tried: list[float]) -> list[float]:
    """With many rows, the values that clear a model can all lie between two that were tried."""
    weakest = int(np.argmin([support(value) for value in tried]))
    low, high = tried[max(weakest - 1, 0)], tried[min(weakest + 1, len(tried) - 1)]
    middle = tried[weakest]
    while high - low > PRECISION and support(middle) >= 0:
        probe = (middle + (low if middle - low > high - middle else high)) / 2
        if support(probe) < support(middle):
            middle, probe = probe, middle
        low, high = (probe, high) if probe < middle else (low, probe)
    return [middle] if support(middle) < 0 else []


def edge_between(support: Callable[[float], float], stands: float, falls: float) -> float:
    while abs(stands - falls) > PRECISION:
        middle = (stands + falls) / 2
        stands, falls = (stands, middle) if support(middle) < 0 else (middle, falls)
    return falls


def edge_near(support: Callable[[float], float], stated: float, guess: float) -> float | None:
    """By steps that double: towards the stated value if the verdict falls here, or else away."""
    falls = support(guess) < 0
    step = math.copysign(PRECISION, stated - guess if falls else guess - stated)
    while abs(step) < ERRORS[-1]:
        other = stated if falls and abs(step) > abs(stated - guess) else guess + step
        if (support(other) < 0) != falls:
            return edge_between(support, *((other, guess) if falls else (guess, other)))
        guess, step = other, 2 * step
    return None
