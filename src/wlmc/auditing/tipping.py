"""Search for the nearest value of an assumption that overturns a verdict.

``support`` says how firmly the verdict stands at a value, and is below 0 where it is overturned.
"""

import math
from collections.abc import Callable

import numpy as np

#: The errors tried in each direction, before the search closes in on the nearest change of verdict.
ERRORS = (0.005, 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4, 0.8)
#: The search stops when it has the value to within this.
PRECISION = 2e-4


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
