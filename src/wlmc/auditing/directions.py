"""The ways in which scores may be wrong, each as a score statistic, and the prior weight of each.

If the true logit is the score's plus δ·x, the score statistic for δ is Σ x·v·residual, with v the
efficient weight (Cox, 1958). The weights below only share out the power: the null is drawn through
the same function, so any choice of them is valid.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import logit

from wlmc.arrays import Floats
from wlmc.stats import Contrast, Sums
from wlmc.stats.marginals import divided

#: The prior weight of each family of directions: for everyone, and for all the other groups
#: together. They were set on the five kinds of fault of benchmarks/power.py.
PRIOR = {
    "gap": (0.07, 0.08),
    "offset": (0.12, 0.20),
    "slope": (0.09, 0.07),
    "temperature": (0.05, 0.0),
    "ranges": (0.04, 0.08),
    "cells": (0.015, 0.015),
    "bands": (0.01, 0.01),
}
#: And that of small offsets in all groups at once.
SCATTER = 0.15
#: With this many degrees of freedom, everyone's gap has as much weight again as all the rest. Few
#: clusters cannot resolve much more than that.
FEW_UNITS = 30
#: Ranges of the scores, as shares of everyone's information.
RANGES = np.array([(0, 0.25), (0, 0.5), (0.25, 0.75), (0.5, 1), (0.75, 1)])
#: Scores nearer than this to 0 or 1 are all alike to a slope or an efficient weight.
FURTHEST = 1e-5


@dataclass(frozen=True)
class Directions:
    """All of them as one contrast.

    Attributes
    ----------
    weights : (groups, directions) the prior. With the ``scatter``'s, it sums to 1.
    families : where each of `PRIOR` lies among the directions.
    information : (groups,) about an offset, on any scale.
    """

    contrast: Contrast
    weights: Floats
    scatter: float
    families: dict[str, slice]
    information: Floats

    @classmethod
    def of(cls, sums: Sums) -> Self:
        columns, score = sums.columns, sums.mean_score.clip(FURTHEST, 1 - FURTHEST)
        efficient, logits = efficient_weights(sums, score), logit(score)
        information = sums.absolute_mass * columns.whole * efficient * score * (1 - score)
        total = information.sum(axis=1, keepdims=True)
        centred = logits - divided((information * logits).sum(axis=1, keepdims=True), total)
        middle = divided(information[0].cumsum() - information[0] / 2, total[0])
        ranges = columns.whole * (middle >= RANGES[:, :1]) * (middle <= RANGES[:, 1:])
        by_family = {
            "gap": (columns.whole, 1.0),
            "offset": (columns.whole, efficient),
            "slope": (columns.whole, efficient * centred.round(9)),
            "temperature": (columns.whole, efficient * logits),
            "ranges": (ranges, efficient),
            "cells": (columns.tested, 1.0),
            "bands": (columns.bands, 1.0),
        }
        coefficients, weights, families, start = [], [], {}, 0
        for name, (parts, by_cell) in by_family.items():
            coefficients.append(parts * np.broadcast_to(by_cell, score.shape)[:, None])
            has_rows = (np.abs(coefficients[-1]) @ sums.rows[..., None])[..., 0] > 0
            everyone, others = PRIOR[name]
            if name == "gap":
                everyone += (
                    FEW_UNITS / sums.support.freedom * (sums.support.design.cluster is not None)
                )
            shares = (
                divided(has_rows[:1], has_rows[0].sum()),
                divided(has_rows[1:], has_rows[1:].sum()),
            )
            weights.append(np.vstack([everyone * shares[0], others * shares[1]]))
            families[name], start = slice(start, start + len(parts)), start + len(parts)
        prior, scatter = np.hstack(weights), SCATTER * (np.count_nonzero(total) > 2)
        scale = prior.sum() + scatter
        contrast = Contrast(np.concatenate(coefficients, axis=1))
        return cls(contrast, prior / scale, scatter / scale, families, total[:, 0])


def efficient_weights(sums: Sums, score: Floats) -> Floats:
    """(groups, columns) what a shift of the logit adds to a row's residual, over its variance.

    It is 1 for clean labels. Noisy ones say less at the ends, where their noise is all there is.
    """
    (lowest, highest), (mass_if_low, mass_if_high) = sums.support.sampling.extreme_rows(score)
    mass = highest * mass_if_low - lowest * mass_if_high
    weight = divided(mass * score * (1 - score), -lowest * highest * (highest - lowest)).clip(0)
    # Labels whose extremes do not follow the score have no such law, and count alike.
    return divided(weight, weight.max(), 1.0)
