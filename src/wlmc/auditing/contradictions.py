"""Signs that the stated prior, rates or shares cannot be right."""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from wlmc.arrays import Floats
from wlmc.auditing.estimates import Estimates
from wlmc.auditing.intervals import LEAST_LABELS
from wlmc.supervision import Sampling, Weights

#: The chance of a needless warning of negative mass.
RISK = 0.01
TOTAL_MASS_TOLERANCE = 0.1


def with_tails(cells: Floats) -> Floats:
    """Each bin, and each run of bins that starts at either end."""
    return np.hstack([cells, cells.cumsum(axis=1), cells[:, ::-1].cumsum(axis=1)])


def by_chance(terms: Floats, sampling: Sampling) -> float:
    """How far a sum of these terms could stray: three and a half standard errors."""
    return 3.5 * float(np.sqrt(sampling.rows_per_unit * len(terms)) * terms.std())


def contradictions(
    estimates: Estimates,
    weights: Weights,
    sampling: Sampling,
    prior: float | None,
    names: list[str],
) -> Iterator[str]:
    total = weights.total.sum()
    if abs(total - 1) > max(TOTAL_MASS_TOLERANCE, by_chance(weights.total, sampling)):
        yield (
            f"The rows stand for {total:.0%} of the population, where 100% is expected. The prior "
            "or the confidences are off, or parts of the population have almost no positives."
        )
    if prior is not None:
        implied = weights.positive.sum()
        if abs(implied - prior) > max(by_chance(weights.positive, sampling), 1e-6):
            yield f"The data imply a prior of {implied:.3f}, but {prior:.3f} was stated."
    for kind, weight in (("positives", weights.positive), ("negatives", weights.negative)):
        if weight.min() >= -1e-15:
            continue
        amount, squares = (
            with_tails(estimates.cells.sums(values)[:, estimates.binned])
            for values in (weight, weight**2)
        )
        z = amount / np.sqrt(sampling.rows_per_unit * squares + LEAST_LABELS * sampling.jump**2)
        if z.min() < NormalDist().inv_cdf(RISK / (2 * z.size)):
            yield (
                f"The stated prior, rates or shares imply fewer than zero {kind} among some scores "
                f"of {names[z.min(axis=1).argmin()]!r}, so they cannot be right for those rows."
            )
