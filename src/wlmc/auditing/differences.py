"""Paired differences between two scores of the same rows: the second's value less the first's."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from wlmc.arrays import Floats
from wlmc.auditing.deviations import Spread, least_variance
from wlmc.auditing.inference import Inference
from wlmc.auditing.intervals import Interval, mass_margin
from wlmc.auditing.null import Null, largest_standardised, upper_quantile
from wlmc.auditing.ratios import ratio
from wlmc.groups import Membership
from wlmc.labels import Weights
from wlmc.stats import Columns, Contrast, Sums, Terms
from wlmc.stats.marginals import NO_MASS, per_mass
from wlmc.stats.witnesses import Bins, Witnesses

#: A cell this many standard errors from 0 is taken to have the sign that it shows.
SURE = 3.0


def brier_difference(
    terms: Terms,
    members: Membership,
    first: Floats,
    second: Floats,
    level: float,
    draws: int,
    rng: np.random.Generator,
) -> tuple[tuple[float, float, float], Interval]:
    """Everyone's, with limits for it alone, and each group's, with limits for all at once.

    It is Σ 2a(f₁ − f₂) + b(f₂² − f₁²).
    """
    on_positive, on_total = 2 * (first - second), second**2 - first**2
    own, slopes = terms.weights, terms.parameters
    weights = Weights(on_positive * own.positive + on_total * own.total, own.total)
    positive = sparse.diags_array(on_positive) @ slopes.positive
    positive += sparse.diags_array(on_total) @ slopes.total
    # One label counts by how far the scores differ, on the rows where they differ most.
    squares = on_positive**2
    reach = np.sqrt(squares @ squares / squares.sum()) if squares.any() else 1e-9
    terms = terms.of_sum(
        weights, replace(slopes, positive=positive), reach * terms.support.sampling.jump
    )

    sums = Sums.of(terms, members, Columns.of_bins(Bins(1)))
    inference = Inference(sums, level, Null.drawn(sums, draws, rng))
    value = float(inference.totals.value[0, 0])
    margin = float(inference.totals.spread.margin(ndtri((1 + level) / 2))[0, 0])
    overall = np.clip([value, value - margin, value + margin], -1, 1).tolist()
    return tuple(overall), Interval(*np.clip(ratio(inference, 1.0)[0], -1, 1))


def side_by_side(
    terms: Terms, members: Membership, first: Floats, second: Floats
) -> tuple[Terms, Membership]:
    """Each row twice, in one unit. The first score's groups are followed by the second's."""
    rows = len(first)
    twice = np.tile(np.arange(rows), 2)
    unit, stratum = terms.unit, terms.stratum
    if unit is None:
        unit, stratum = np.arange(rows), np.zeros(rows, dtype=int)
    doubled = terms[twice]
    parameters = replace(doubled.parameters, influence=doubled.parameters.influence / 2)
    scores = np.concatenate([first, second])
    both = replace(doubled, scores=scores, parameters=parameters, unit=unit[twice], stratum=stratum)
    return both, members.twice()


def ece_difference(
    terms: Terms,
    members: Membership,
    first: Floats,
    second: Floats,
    witnesses: Witnesses,
    level: float,
    draws: int,
    rng: np.random.Generator,
) -> Interval:
    """Each group's, with limits that hold for all at once.

    A cell whose sign is sure errs linearly, and such errors largely cancel between the scores. Any
    other can be overstated by its whole error, so that much is allowed for.
    """
    terms, members = side_by_side(terms, members, first, second)
    bins = witnesses.fitted(terms.scores, terms.weights.total)
    sums = Sums.of(terms, members, Columns.of_bins(bins if isinstance(bins, Bins) else Bins()))
    moment, errors = sums.residual, sums.draw_errors(draws, rng)
    spread = Spread.of(sums, Contrast(sums.columns.binned))
    linear = errors * np.sign(moment, dtype=np.float32)[..., None]
    unsure = spread.z(np.abs(moment)) < SURE
    at_most = np.where(unsure[..., None], np.abs(errors), linear)
    (linear_1, linear_2), (most_1, most_2) = (
        np.split(own.sum(axis=1), 2) for own in (linear, at_most)
    )

    # How far the estimate could lie above the truth, and below it: (groups, 2, draws).
    overshoot = np.stack([most_2 - linear_1, most_1 - linear_2], axis=1)
    mean, deviation = overshoot.mean(axis=2), overshoot.std(axis=2)
    total = Spread.of(sums, Contrast(sums.columns.whole))
    floor = np.maximum(*np.split(least_variance(sums, Contrast(sums.columns.whole)), 2))
    largest = largest_standardised(overshoot - mean[..., None], deviation, floor)
    critical = max(upper_quantile(largest, level), ndtri((1 + level) / 2))
    skew = np.maximum(*np.split(total.skew, 2))
    margin = mean + Spread(np.maximum(deviation**2, floor), skew, total.freedom).margin(critical)

    summed_1, summed_2 = np.split(np.abs(moment).sum(axis=1), 2)
    difference, mass = summed_2 - summed_1, np.split(sums.by_group(sums.mass), 2)[0]
    doubt = np.split(mass_margin(sums, level), 2)[0]
    masses = np.maximum([mass - doubt, mass + doubt], NO_MASS)
    low, high = (difference - margin[:, 0]) / masses, (difference + margin[:, 1]) / masses
    return Interval(
        *np.clip([per_mass(difference, mass), low.min(axis=0), high.max(axis=0)], -1, 1)
    )
