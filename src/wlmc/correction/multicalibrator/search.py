"""Find the intersections and score ranges where a fault remains."""

from collections.abc import Sequence

import numpy as np

from wlmc.arrays import Floats
from wlmc.correction.multicalibrator.design import (
    GROUP_OFFSETS,
    GROUP_SLOPES,
    Design,
    Product,
    intersect,
)
from wlmc.correction.multicalibrator.fitting import Fit
from wlmc.shrinkage import LEAST, PICKED_VARIANCE, Posterior, Quadratic

#: How many products of each order get an exact test.
SHORTLIST = 24
MOST_PER_ROUND = 6
#: The share of the log of the number of candidates that a product must earn.
PRICE = 0.8


def price(design: Design, product: Product) -> float:
    """In log evidence, for having been picked from so many."""
    ways = np.log(design.n_conditions / np.arange(1, len(product) + 1)).clip(0).sum()
    return float(PRICE * ways)


def extensions(design: Design, fit: Fit, parents: Sequence[Product]) -> list[Product]:
    """The most promising products of a parent and one condition. Two matrix products test all."""
    score, variance = np.zeros((2, len(parents), design.n_conditions))
    for rows in design.slices():
        conditions = design.conditions(rows)
        inside, factors = intersect(conditions, parents), conditions.T.astype(np.float32)
        score += (inside * fit.point.row_score[rows]) @ factors
        variance += (inside * fit.point.row_information[rows]) @ factors
    promise = score**2 / (variance + fit.dispersion / PICKED_VARIANCE)
    best = np.argsort(-promise.round(3), axis=None, kind="stable")[: 4 * SHORTLIST]
    pairs = zip(*np.unravel_index(best, promise.shape), strict=True)
    products = (tuple(sorted({*parents[parent], int(factor)})) for parent, factor in pairs)
    return list(dict.fromkeys(products))


def shortlist(design: Design, fit: Fit, chosen: Sequence[Product]) -> list[Product]:
    if not design.n_conditions:
        return []
    pairs = extensions(design, fit, [(i,) for i in range(design.n_conditions)])[:SHORTLIST]
    deeper = [p for p in extensions(design, fit, [*pairs, *chosen]) if p not in pairs]
    singles = {(condition,) for pair in pairs[:4] for condition in pair}
    found = dict.fromkeys([*sorted(singles), *pairs, *deeper[:SHORTLIST]])
    return [product for product in found if product not in chosen]


def gains(quadratic: Quadratic, kept: list[int], posterior: Posterior) -> Floats:
    """Each term's log evidence, were it to join the kept ones with their priors as they are."""
    shared = quadratic.information[:, kept]
    score = quadratic.pull - shared @ posterior.mean
    left = quadratic.information.diagonal() - ((shared @ posterior.covariance) * shared).sum(axis=1)
    left = left.clip(0) * PICKED_VARIANCE
    return np.asarray(PICKED_VARIANCE * score**2 / (1 + left) - np.log1p(left)) / 2


def select(quadratic: Quadratic, prices: Floats) -> list[int]:
    """Which candidates, the quadratic's last terms, are worth their prices. Greedy."""
    first = len(quadratic.pull) - len(prices)
    kept, costs = list(range(first)), np.concatenate([np.full(first, np.inf), prices])
    current = Posterior.tuned(quadratic.of_terms(kept))
    for _ in range(min(MOST_PER_ROUND, len(prices))):
        # A product may be better in place of the groups' own terms than on top of them.
        own = quadratic.of_terms(kept)
        of_groups = np.isin(own.block, (GROUP_OFFSETS, GROUP_SLOPES))
        without = Posterior.of(own, np.where(of_groups, LEAST, current.prior_variance))
        best = {
            int((gains(quadratic, kept, p) - costs).round(3).argmax()) for p in (current, without)
        }
        trials = {term: Posterior.tuned(quadratic.of_terms([*kept, term])) for term in sorted(best)}
        term = max(trials, key=lambda term: trials[term].log_evidence - costs[term])
        if trials[term].log_evidence - costs[term] <= current.log_evidence:
            break
        kept.append(term)
        current, costs[term] = trials[term], np.inf
    return [term - first for term in kept[first:]]
