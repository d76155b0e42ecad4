"""The ways in which scores may be wrong, each as a score statistic, and the prior weight of each.

A *direction* is a fault of one shape x in one group c: there, logit η = logit f + δ·x(f), for some
unknown size δ. The score statistic for δ = 0 is

    S = Σᵢ cᵢ x(fᵢ) v(fᵢ) (aᵢ − bᵢ fᵢ),

where v is the `efficient_weights`. Both x and v are taken at the mean score of the row's band, so S
is a linear combination of the bands' summed residuals. Each group has these families of directions:

    family       x · v                                it sees scores that are
    gap          1                                    too high or too low on average
    offset       v                                    shifted in the logit
    slope        v · (logit f − the group's mean)     too extreme or too timid about their mean
    temperature  v · logit f                          too extreme or too timid about ½
    ranges       v within each of five ranges         shifted in a part of their range
    cells        each witness w(f)                    wrong in one bin
    bands        1 within each band                   wrong in one band

For amounts, the link of their law takes the logit's place.

The prior weights only share out the power. The null is drawn through the same weights, so any
choice of them gives a valid test. The families and their weights are our own construction.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from wlmc.inputs.arrays import Floats
from wlmc.stats import Contrast, Sums
from wlmc.stats.law import Law
from wlmc.stats.marginals import divided


class FamilyPrior(NamedTuple):
    """The prior weight of a family: for everyone, and for all the other groups together."""

    everyone: float
    other_groups: float


#: They were set on the five kinds of fault of benchmarks/power.py.
FAMILY_PRIORS = {
    "gap": FamilyPrior(0.05, 0.08),
    "offset": FamilyPrior(0.11, 0.34),
    "slope": FamilyPrior(0.06, 0.04),
    "temperature": FamilyPrior(0.03, 0.0),
    "ranges": FamilyPrior(0.03, 0.08),
    "cells": FamilyPrior(0.01, 0.01),
    "bands": FamilyPrior(0.005, 0.005),
}
#: The prior weight of small offsets in all groups at once. It is what the families leave of 1.
HETEROGENEITY_PRIOR = 0.15
#: With clusters, everyone's gap gains the weight of this number over the degrees of freedom, since
#: few clusters can resolve little else. A judgement: at 30, it gains as much as all the rest have.
FEW_CLUSTERS = 30
#: A direction that expects n labels has n / (n + this) of the weight of one with many. With so few
#: it can show only a gross fault, for which any weight will do. The number is a judgement.
HALF_WEIGHT_LABELS = 3
#: Where each of the "ranges" starts and ends, as shares of everyone's information, from the lowest
#: score up: both outer quarters, and three overlapping halves. A judgement.
RANGE_LIMITS = np.array([(0, 0.25), (0, 0.5), (0.25, 0.75), (0.5, 1), (0.75, 1)])
#: The "slope" and "temperature" cut logits off at this size. A judgement: further out, one label
#: would outweigh all the others.
LARGEST_LOGIT = 3.0


@dataclass(frozen=True)
class Directions:
    """Every direction of every group. Group 0 is everyone.

    Attributes
    ----------
    contrast : the coefficients x · v, as (groups, directions, columns).
    weights : (groups, directions) the prior weights. With ``heterogeneity_weight`` they sum to 1.
    heterogeneity_weight : the prior weight of the deviate of `Heterogeneity`.
    families : where each family lies along the axis of directions.
    information : (groups,) Σ |b| v f(1 − f), which is proportional to the Fisher information about
        the group's offset.
    """

    contrast: Contrast
    weights: Floats
    heterogeneity_weight: float
    families: dict[str, slice]
    information: Floats

    @classmethod
    def of(cls, sums: Sums, law: Law) -> Self:
        score = sums.outcome_law.away_from_ends(sums.mean_score)
        efficient = efficient_weights(sums, score)
        per_link = sums.outcome_law.mean_per_link(score)
        information = sums.absolute_mass * sums.columns.whole * efficient * per_link
        group_information = information.sum(axis=1)

        coefficients = coefficients_by_family(sums, score, efficient, information)
        contrast = Contrast(np.concatenate(list(coefficients.values()), axis=1))
        families = family_slices(coefficients)

        weights = prior_weights(sums, families, expected_labels=law.labels(contrast.residual))
        # Heterogeneity needs at least two groups with rows, beside everyone.
        has_groups = np.count_nonzero(group_information) > 2
        heterogeneity_weight = HETEROGENEITY_PRIOR if has_groups else 0.0
        total = weights.sum() + heterogeneity_weight
        return cls(
            contrast=contrast,
            weights=weights / total,
            heterogeneity_weight=heterogeneity_weight / total,
            families=families,
            information=group_information,
        )


def efficient_weights(sums: Sums, score: Floats) -> Floats:
    """(groups, columns) v, the weight that gives a sum of residuals most power against an offset.

    It is what a unit shift of the logit adds to a row's mean residual, over that residual's
    variance. Take the residual a − bf to be its lowest value r₋ or its highest r₊, with a mean
    of 0. Then its variance is −r₋r₊, the row's mean total weight is b̄ = (r₊b₋ − r₋b₊) / (r₊ − r₋),
    and

        v = b̄ f(1 − f) / (−r₋r₊),

    scaled so that the largest is 1. For clean labels v = 1. For noisy ones it falls towards scores
    of 0 and 1, where the labels' noise is all that there is. The derivation is our own.
    For amounts, their law gives both parts.
    """
    if sums.labels.are_amounts:
        weight = sums.outcome_law.mean_per_link(score) / sums.outcome_law.variance(score)
        return np.asarray(weight / weight.max())
    residuals, masses = sums.support.sampling.extreme_rows(score)
    lowest, highest = residuals
    mass_if_lowest, mass_if_highest = masses
    mass = highest * mass_if_lowest - lowest * mass_if_highest
    weight = divided(mass * score * (1 - score), -lowest * highest * (highest - lowest)).clip(0)
    # Labels whose extremes do not follow the score have no such law, and all count alike.
    return divided(weight, weight.max(), 1.0)


def coefficients_by_family(
    sums: Sums, score: Floats, efficient: Floats, information: Floats
) -> dict[str, Floats]:
    """Each family's x · v, as (groups, directions, columns). The arrays are (groups, columns)."""
    columns = sums.columns
    logits = sums.outcome_law.link(score)
    total = information.sum(axis=1, keepdims=True)
    mean_logit = divided((information * logits).sum(axis=1, keepdims=True), total)
    # Rounding makes the slope exactly 0 in a group with one band, which then has no such direction.
    centred_logits = (logits - mean_logit).clip(-LARGEST_LOGIT, LARGEST_LOGIT).round(9)

    # A band is in a range if its middle is, by everyone's cumulative information.
    middle = divided(information[0].cumsum() - information[0] / 2, total[0])
    starts, ends = RANGE_LIMITS[:, :1], RANGE_LIMITS[:, 1:]
    ranges = columns.whole * (middle >= starts) * (middle <= ends)

    def over(parts: Floats, factor: Floats | float) -> Floats:
        """A direction for each of the (parts, columns), with this factor in each cell."""
        return parts * np.broadcast_to(factor, score.shape)[:, None]

    return {
        "gap": over(columns.whole, 1.0),
        "offset": over(columns.whole, efficient),
        "slope": over(columns.whole, efficient * centred_logits),
        "temperature": over(columns.whole, efficient * logits.clip(-LARGEST_LOGIT, LARGEST_LOGIT)),
        "ranges": over(ranges, efficient),
        "cells": over(columns.tested, 1.0),
        "bands": over(columns.bands, 1.0),
    }


def family_slices(coefficients: dict[str, Floats]) -> dict[str, slice]:
    """Where each family lies once their directions are laid end to end."""
    families = {}
    start = 0
    for name, of_family in coefficients.items():
        end = start + of_family.shape[1]
        families[name] = slice(start, end)
        start = end
    return families


def prior_weights(sums: Sums, families: dict[str, slice], expected_labels: Floats) -> Floats:
    """(groups, directions) each family's weight, shared out among its directions.

    A direction that expects n labels gets a share in proportion to n / (n + `HALF_WEIGHT_LABELS`).
    So the shares are nearly equal, and an empty cell gets none.
    """
    shares = expected_labels / (expected_labels + HALF_WEIGHT_LABELS)

    def shared_out(weight: float, among: Floats) -> Floats:
        return weight * divided(among, among.sum())

    weights = []
    for name, family in families.items():
        everyone, other_groups = FAMILY_PRIORS[name]
        if name == "gap" and sums.support.design.has_clusters:
            everyone += FEW_CLUSTERS / sums.support.freedom
        first_row = shared_out(everyone, shares[:1, family])
        other_rows = shared_out(other_groups, shares[1:, family])
        weights.append(np.vstack([first_row, other_rows]))
    return np.hstack(weights)
