"""One round of the search for intersections and score ranges where a fault remains.

A condition is a group, a score at or above a cut, or the opposite of either. A product is an
intersection of conditions, and its term is 1 on its rows. With several classes, a product is one
class in one group. A round has two stages.

1. Screening: a score test ranks all the candidates, and gives a shortlist.
2. Selection: they join one at a time, while each raises the log marginal likelihood by more than
   its `search_penalty`.

References
----------
Rao (1948), Large sample tests of statistical hypotheses concerning several parameters with
applications to problems of estimation, for the score test.
Chen and Chen (2008), Extended Bayesian information criteria for model selection with large model
spaces, Biometrika 95(3), for a penalty that grows with the log of the number of candidates.
"""

from collections.abc import Sequence

import numpy as np

from wlmc.calibration.multicalibrator.fitting import Fit
from wlmc.calibration.multicalibrator.likelihood import TINY_DIVISOR, Objective, Point
from wlmc.calibration.multicalibrator.model_matrix import (
    GROUP_OFFSETS,
    GROUP_SLOPES,
    ModelMatrix,
    Product,
)
from wlmc.calibration.multicalibrator.softmax import SoftmaxObjective
from wlmc.calibration.multicalibrator.stack import Stack, as_table
from wlmc.inputs.arrays import Floats
from wlmc.models.regression.shrinkage import PICKED_VARIANCE, Posterior, Quadratic
from wlmc.models.regression.threads import in_threads

#: How many pairs, and how many longer products, go on to selection. This and the next three are
#: judgements: more would miss fewer faults, and take longer.
SHORTLIST_SIZE = 24
#: The screen gives this many times as many, since it holds a product once for each order of it.
SCREEN_SURPLUS = 4
#: The conditions of this many of the best pairs are also tried alone.
PAIRS_SPLIT = 4
#: How many products may join before the fit is renewed.
MOST_PER_ROUND = 6
#: Candidates are compared to this many decimals, so that the order of summation breaks no tie.
COMPARED_DECIMALS = 3
#: The share of the log of the number of candidates that a product must earn. At 1, all products of
#: one length would together be as likely as adding none. Less is a judgement in favour of power.
PENALTY_SHARE = 0.8


def next_products(
    objective: Objective, fit: Fit, chosen: list[Product]
) -> tuple[list[Product], Point] | None:
    """The products that join those ``chosen``, or None if none does.

    With them comes the point to refit from, at which their coefficients are 0.
    """
    candidates = shortlist(objective, fit, chosen)
    if not candidates:
        return None
    n_fitted = len(fit.point.coefficients)
    padded = np.pad(fit.point.coefficients, (0, len(candidates)))
    with_all = objective.at(padded, chosen + candidates, fit.point.rows)
    penalties = np.array([search_penalty(objective.matrix, product) for product in candidates])
    if objective.has_heavy_tails:
        penalties *= excess_dispersion(objective, candidates, with_all, fit.dispersion)
    selected = select(with_all.quadratic(fit.dispersion), penalties, fit.posterior)
    if not selected:
        return None
    terms = [*range(n_fitted), *(n_fitted + position for position in selected)]
    return [candidates[position] for position in selected], with_all.of_terms(terms)


def excess_dispersion(
    objective: Objective, candidates: list[Product], point: Point, dispersion: float
) -> Floats:
    """Sⱼⱼ / φHⱼⱼ for the ``point``'s last terms, or 1 if that is less: how much noisier they are.

    A candidate that rests on one outlier has about twice its own gain here, and so cannot earn a
    penalty that is multiplied by it.
    """
    last = slice(-len(candidates), None)
    if point.scatter is None:
        squares = point.rows.score**2
        scatter = [squares @ inside for inside in objective.matrix.intersections(candidates)]
    else:
        scatter = point.scatter.diagonal()[last].tolist()
    expected = np.maximum(dispersion * point.information.diagonal()[last], TINY_DIVISOR)
    return np.asarray(np.maximum(scatter / expected, 1))


def search_penalty(matrix: ModelMatrix, product: Product) -> float:
    """0.8 log(nᵏ / k!): the log evidence that is charged for picking k of the n conditions."""
    factors = matrix.n_conditions / np.arange(1, len(product) + 1)
    log_candidates = np.log(factors).clip(0).sum()
    return float(PENALTY_SHARE * log_candidates)


def shortlist(objective: Objective, fit: Fit, chosen: Sequence[Product]) -> list[Product]:
    """The candidates for selection, without those that are ``chosen`` already.

    With two classes they are the best pairs of conditions, the best extensions of those and of the
    chosen products by one more condition, and the single conditions of the very best pairs.
    """
    matrix = objective.matrix
    if isinstance(objective, SoftmaxObjective):
        pairs = screen_groups_by_classes(objective, fit) if matrix.n_groups else []
        return [product for product in pairs if product not in chosen]
    if not matrix.n_conditions:
        return []
    pairs = screen_extensions(matrix, fit, parents=None)[:SHORTLIST_SIZE]
    extended = screen_extensions(matrix, fit, parents=[*pairs, *chosen])
    longer = [product for product in extended if product not in pairs][:SHORTLIST_SIZE]
    singles = {(condition,) for pair in pairs[:PAIRS_SPLIT] for condition in pair}
    distinct = dict.fromkeys([*sorted(singles), *pairs, *longer])
    return [product for product in distinct if product not in chosen]


def screen_extensions(
    matrix: ModelMatrix, fit: Fit, parents: Sequence[Product] | None
) -> list[Product]:
    """The best products of a parent and one more condition. With None, any condition is a parent.

    The test needs two sums over each product's rows: of their scores, and of their information.
    Each is one matrix product, of the parents' indicators with the conditions'.
    """
    cuts = range(matrix.n_groups, matrix.n_conditions // 2)
    everyone: Product = ()
    ranges_and_everyone = matrix.intersections([*((cut,) for cut in cuts), everyone])
    in_parents = matrix.intersections(parents or [])
    by_row = (fit.point.rows.score, fit.point.rows.information)

    def sums_of(rows: slice) -> Floats:
        conditions = Stack([matrix.groups(rows), as_table(ranges_and_everyone[:, rows])])
        left = conditions if parents is None else Stack([as_table(in_parents[:, rows])])
        chunk_sums = [left.times(values[rows]).products_with(conditions) for values in by_row]
        return np.array(chunk_sums, dtype=float)

    # The sums are (2, parents, conditions). Those over everyone come last, and give the opposites'.
    sums = np.asarray(sum(in_threads(sums_of, matrix.chunks())))
    sums = with_opposites(sums[..., :-1], sums[..., -1])
    if parents is None:
        parents = [(condition,) for condition in range(matrix.n_conditions)]
        sums = with_opposites(sums[:, :-1].mT, sums[:, -1]).mT
    best = largest_score_tests(score=sums[0], information=sums[1], dispersion=fit.dispersion)
    products = (tuple(sorted({*parents[parent], condition})) for parent, condition in best)
    return list(dict.fromkeys(products))


def with_opposites(sums: Floats, total: Floats) -> Floats:
    """Append, along the last axis, the sums over the rows where each condition does not hold."""
    return np.concatenate([sums, total[..., None] - sums], axis=-1)


def screen_groups_by_classes(objective: SoftmaxObjective, fit: Fit) -> list[Product]:
    """The best products of a group and a class."""
    matrix = objective.matrix
    score = np.zeros((matrix.n_groups, matrix.n_classes))
    information = np.zeros_like(score)
    for rows in matrix.chunks():
        _, q, residual = objective.chunk_at(fit.point.rows.change, rows)
        inside = matrix.groups(rows) * objective.weight[rows]
        score += inside @ residual.T
        information += inside @ (q * (1 - q)).T
    best = largest_score_tests(score, information, fit.dispersion)[:SHORTLIST_SIZE]
    return [(group, matrix.n_groups + position) for group, position in best]


def largest_score_tests(
    score: Floats, information: Floats, dispersion: float
) -> list[tuple[int, int]]:
    """The places in a table of candidates with the largest U² / (H + φ / v), the best first.

    U and H are a candidate's score and information, and v is a product's prior variance, which
    keeps a few rows from coming first by chance.
    """
    statistic = score**2 / (information.clip(0) + dispersion / PICKED_VARIANCE)
    flat = statistic.round(COMPARED_DECIMALS).ravel()
    wanted = min(SCREEN_SURPLUS * SHORTLIST_SIZE, flat.size)
    near_top = np.flatnonzero(flat >= np.partition(flat, -wanted)[-wanted])
    best = near_top[np.argsort(-flat[near_top], kind="stable")[:wanted]]
    return [divmod(place, statistic.shape[1]) for place in best.tolist()]


def select(quadratic: Quadratic, penalties: Floats, fitted: Posterior) -> list[int]:
    """Forward selection. It gives the positions of the candidates that earn their penalties.

    The candidates are the last terms of the ``quadratic``, which stands in for ℓ / φ throughout.
    """
    first = len(quadratic.pull) - len(penalties)
    penalties = penalties.copy()
    kept = list(range(first))
    current = Posterior.retuned(quadratic.of_terms(kept), fitted)
    for _ in range(min(MOST_PER_ROUND, len(penalties))):
        # The priors are tuned anew for each finalist, since it may take over from other terms.
        trials = {
            candidate: Posterior.retuned(quadratic.of_terms([*kept, first + candidate]), current)
            for candidate in finalists(quadratic, penalties, kept, current)
        }
        net_evidence = {
            candidate: trial.log_evidence - penalties[candidate]
            for candidate, trial in trials.items()
        }
        best = max(net_evidence, key=net_evidence.__getitem__)
        if net_evidence[best] <= current.log_evidence:
            break
        kept.append(first + best)
        current = trials[best]
        penalties[best] = np.inf  # It cannot join twice.
    return [term - first for term in kept[first:]]


def finalists(
    quadratic: Quadratic, penalties: Floats, kept: list[int], current: Posterior
) -> list[int]:
    """The best candidate on top of the ``kept`` terms, and the best in place of the groups'."""
    first = len(quadratic.pull) - len(penalties)

    def best_beside(terms: list[int], posterior: Posterior) -> int:
        net_gains = candidate_gains(quadratic, first, terms, posterior) - penalties
        return int(net_gains.round(COMPARED_DECIMALS).argmax())

    stays = ~np.isin(current.block, (GROUP_OFFSETS, GROUP_SLOPES))
    others = np.array(kept)[stays].tolist()
    without_groups = Posterior.of(quadratic.of_terms(others), current.prior_variance[stays])
    return sorted({best_beside(kept, current), best_beside(others, without_groups)})


def candidate_gains(
    quadratic: Quadratic, first: int, kept: list[int], posterior: Posterior
) -> Floats:
    """What each term from ``first`` on would add to the log evidence, with no prior retuned.

    It is ½ (v U² / (1 + v H) − log(1 + v H)), where v is a product's prior variance, and U and H
    are the score and the information that the ``kept`` terms leave unexplained.
    """
    shared = quadratic.information[first:, kept]
    score = quadratic.pull[first:] - shared @ posterior.mean
    explained = posterior.variances_of(shared)
    information = (quadratic.information.diagonal()[first:] - explained).clip(0)
    relative = information * PICKED_VARIANCE
    return np.asarray(PICKED_VARIANCE * score**2 / (1 + relative) - np.log1p(relative)) / 2
