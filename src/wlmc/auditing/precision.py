"""How precise an audit is: where its error comes from, and so what would reduce it.

References
----------
Hoeffding (1963), Probability inequalities for sums of bounded random variables, for the bound.
"""

import numpy as np

from wlmc.auditing.inference import Inference
from wlmc.auditing.metrics.brier import brier_score
from wlmc.auditing.metrics.gap import gap_ratio
from wlmc.labels import Sampling
from wlmc.results.audit import ROWS
from wlmc.stats import Contrast, Sums


def finite_sample_bound(sampling: Sampling, cells: int, risk: float) -> float | None:
    """With probability 1 − risk, every one of K cells has |R̂ − R| within this.

    If unit i's term lies in a range of width ρᵢ, Hoeffding's inequality and a union bound give

        √(½ Σρᵢ² · log(2K / risk)).

    An estimate that is a difference of several independent sums gets such a bound for each, with an
    equal share of the risk, and they add. It is None if the terms have no known range.
    """
    squared_ranges = np.array(sampling.squared_ranges)
    tails = 2 * cells * len(squared_ranges)
    bound = float(np.sqrt(squared_ranges / 2 * np.log(tails / risk)).sum())
    return bound if np.isfinite(bound) else None


def bound_if_valid(inference: Inference, cells: int) -> float | None:
    """The audit's `finite_sample_bound`, or None where the inequality does not apply.

    It covers no ratio of weighted sums, no unequal clusters, and no bias from errors that vary.
    """
    labels = inference.sums.labels
    if labels.drawn.weight is not None or labels.drawn.has_clusters or labels.varies:
        return None
    return finite_sample_bound(inference.sums.support.sampling, cells, risk=1 - inference.level)


def gold_worth(inference: Inference) -> float | None:
    """How many gold labels alone, drawn at random, would give everyone's gap as precisely.

    With n labels alone the gap has the variance Var(Y − f) / n, where Var(Y − f) is the Brier score
    less the squared gap. So the worth is Var(Y − f) over the gap's actual variance, kept between 1
    and the number of rows. It is None without `Gold`.
    """
    sums = inference.sums
    if sums.support.gold_labels is None:
        return None
    gap = gap_ratio(inference)
    # A signal that has not yet been seen to err is not known to be perfect. So one gross residual,
    # which would move the gap by this much, is added to both variances.
    label_size = inference.law.label_size(sums.columns.whole[None])[0, 0]
    if sums.labels.are_amounts:
        mean_square = sums.mass[0] @ sums.outcome_law.variance(sums.mean_score[0])
        gross_square = label_size**2 * sums.support.gold_labels
    else:
        mean_square = brier_score(inference)
        gross_square = label_size
    residual_variance = max(mean_square - gap.estimate[0, 0] ** 2, 0) + gross_square
    gap_variance = gap.variance[0, 0] + label_size**2
    return float(np.clip(residual_variance / gap_variance, 1, sums.support.rows))


def error_shares(sums: Sums) -> dict[str, float]:
    """The share of the variance that comes from each `Estimated` assumption, and from the rows.

    The variance is summed over everyone's bins and everyone's gap. An estimate θ adds
    (∂R̂/∂θ)² Var(θ) to each, and the rows have what is left. It is empty with no estimate.
    """
    sources = sums.labels.uncertainty.estimates
    if not sources:
        return {}
    statistics = Contrast.over(np.vstack([sums.columns.binned, sums.columns.whole]))
    derivatives = statistics.of(*sums.slopes)[0]
    by_parameter = (derivatives**2).sum(axis=0) * sums.coefficients.parameters.variance
    total = max(sums.variance(statistics)[0].sum(), np.finfo(float).tiny)
    # The estimates from other data are the last of the parameters.
    shares = by_parameter[-len(sources) :] / total

    # Several assumptions can share one estimate, which then takes the first one's name.
    names: dict[object, str] = {}
    for name, estimate in sums.labels.estimates.items():
        names.setdefault(estimate.source, name)
    by_name = {names[source]: float(share) for source, share in zip(sources, shares, strict=True)}
    return {ROWS: max(1 - float(shares.sum()), 0.0)} | by_name
