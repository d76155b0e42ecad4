"""Errors that vary by row, and the bias that they can give to the estimates of the two classes.

A stated rate is an average. Each row's odds may lie anywhere from 1/Γ to Γ times the stated ones,
where Γ is the regime's ``variation``. That bound has the form of Tan's marginal sensitivity model.
Its use for labels' errors is our own. docs/methods/variation.md gives each regime's `Bias`.

References
----------
Tan (2006), A distributional approach for causal inference using propensity scores, Journal of the
American Statistical Association 101(476).
"""

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from wlmc.errors import InputError
from wlmc.inputs import plain
from wlmc.inputs.arrays import Floats
from wlmc.inputs.classes import Target

#: The default Γ. It is a judgement between false alarms and power. On real tables, most groups'
#: odds of an error lie within it of everyone's, and ``benchmarks.variation`` measures its price.
USUAL_VARIATION = 2.0
#: The largest Γ. It is a judgement: beyond it, labels say next to nothing of any group.
MOST_VARIATION = 100.0
#: The usual `Bias.direction`: negatives are counted as positives, and their total stays right.
MISCOUNTED = np.array([-1.0, 1.0])
#: The `Bias.direction` in which only the count of the negatives is wrong.
OF_NEGATIVES = np.array([1.0, 0.0])
#: The floor of `Bias.gains`. At 0 or less the labels would set no limit on the truth. Any small
#: number would do: this one keeps the limits finite, and makes them far wider than [0, 1].
LEAST_GAIN = 1e-3


def checked_variation(value: Any) -> float:
    value = plain(value)
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not 1 <= float(value) <= MOST_VARIATION:
        cause = f"must be a number from 1, for errors that are exactly even, to {MOST_VARIATION:g}"
        raise InputError("variation", f"{cause}, but got {value!r:.60}")
    return float(value)


@dataclass(frozen=True)
class Bias:
    """One way in which the allowed errors can move the estimates.

    Rows that truly hold the masses x = (negatives, positives) are estimated, on average, to hold
    x + t · direction, for some amount t between ``limits[0] · x`` and ``limits[1] · x``.

    Attributes
    ----------
    direction : (2,) for the negatives and the positives.
    limits : (2, 2, rows) the least and the most, for each class. The last axis may have length 1.
    averages_out : whether the amounts sum to 0 over everyone, as they do about a stated average.
    """

    direction: Floats
    limits: Floats
    averages_out: bool

    @property
    def gains(self) -> Floats:
        """(2, rows) 1 + r · direction, at each limit r.

        A true change along the direction shows in the estimates multiplied by this.
        """
        return np.asarray(1 + self.direction @ self.limits).clip(LEAST_GAIN)

    @property
    def estimated_limits(self) -> Floats:
        """`limits`, for each unit of the estimated masses x̂.

        At a limit r, t = r · x and x̂ = x + t · direction, so t = r · x̂ / (1 + r · direction).
        """
        return self.limits / self.gains[:, None]


def odds_range(chance: Floats | float, variation: float) -> Floats:
    """(2, ...) the chances whose odds are 1/Γ and Γ times those of p: g·p / (1 − p + g·p)."""
    stated = np.clip(chance, 0, 1)
    return np.stack([stated * g / (1 - stated + stated * g) for g in (1 / variation, variation)])


def most_favourable(values: Floats, least: Floats, most: Floats) -> Floats:
    """The amounts t between their limits that sum to 0, and make Σ values · t greatest.

    This linear programme is a continuous knapsack, along the last axis. Each amount starts at its
    least, which is at most 0. They are then raised, highest value first, until they sum to 0.
    """
    values, room = np.broadcast_arrays(values, most - least)
    # Values that differ only by rounding keep their order, so that of the rows decides nothing.
    order = np.argsort(-values.astype(np.float32), axis=-1, kind="stable")
    # Flat positions, which are several times faster to follow than those along an axis.
    order += np.arange(0, order.size, order.shape[-1]).reshape(*order.shape[:-1], 1)
    room = room.ravel().take(order)
    shortfall = -least.sum(axis=-1, keepdims=True)
    taken_by_higher = room.cumsum(axis=-1) - room
    left_over = shortfall - taken_by_higher
    added = np.empty(order.size)
    added[order] = np.minimum(np.maximum(left_over, 0), room)
    return np.asarray(least + added.reshape(order.shape))


def shifts_of_mean(values: Floats, chances: Floats, variation: float) -> Floats:
    """(2, classes) the least and the most of Σₖ valuesₖ (p′ₖ − pₖ), for each class.

    ``chances`` are (answers, classes), and hold pₖ, the stated chance of answer k. The chances p′
    sum to 1, and the odds of each are within a factor Γ of the stated ones.
    """
    least, most = odds_range(chances.T, variation) - chances.T
    lowest = most_favourable(-values, least, most) @ values
    highest = most_favourable(values, least, most) @ values
    return np.stack([lowest, highest])


def limits_for(target: Target, classes: int, shifts_for: Callable[[int], Floats]) -> Floats:
    """`Bias.limits`, given ``shifts_for(c)``: the `shifts_of_mean` if class c is the positive one.
    The negatives are any mixture of the other classes, so they get the widest limits of those.
    """

    def limits_if(positive: int) -> Floats:
        shifts = shifts_for(positive)
        least, most = np.delete(shifts, positive, axis=1)
        return np.column_stack([[least.min(), most.max()], shifts[:, positive]])

    if isinstance(target, int):
        return limits_if(target)[..., None]
    table = np.stack([limits_if(positive) for positive in range(classes)], axis=-1)
    if target.ndim == 1:
        return np.take(table, target.astype(int), axis=-1)
    # Where top labels tie, a row's target is partly one class and partly another.
    return np.stack([table[0].min(axis=-1), table[1].max(axis=-1)])[..., None]
