"""A group's true rate beside its mean score, as a difference and as a ratio.

    gap = Σ(a − bf) / Σb,      observed over expected = 1 + Σ(a − bf) / Σbf.

The sums are over the group's rows. A gap above 0 means that the scores are too low. Faults of
opposite signs at different scores cancel in it, which they do not in a calibration error.
"""

import numpy as np

from wlmc.auditing.inference import Inference, once_per_inference
from wlmc.auditing.inversion import fitted_to_test
from wlmc.inputs.arrays import Floats
from wlmc.stats import Contrast, Sums
from wlmc.stats.limits import ROUNDING, Ratio
from wlmc.stats.marginals import per_mass
from wlmc.stats.margins import Interval


@once_per_inference
def gap_ratio(inference: Inference) -> Ratio:
    """Each group's gap, with what its limits need."""
    return residual_over(inference, 1.0)


@once_per_inference
def gap(inference: Inference, critical: float) -> Interval:
    """The true rate less the mean score. Its limits keep that rate within its range."""
    estimate, low, high = tested_interval(gap_ratio(inference), inference, critical)
    law = inference.sums.outcome_law
    span = law.most - law.least
    if not knows_mean_scores(inference.sums):
        return Interval(*np.clip([estimate, low, high], -span, span))
    # The true mean score is unsure too. Were the rate 0, the gap would be minus that mean.
    score, lowest_score, highest_score = mean_score_limits(inference, critical)
    least = np.where(np.isnan(score), -span, law.least - score)
    most = np.where(np.isnan(score), span, law.most - score)
    low = low.clip(law.least - highest_score, most)
    high = high.clip(least, law.most - lowest_score)
    return Interval(estimate.clip(-span, span), low, high)


def observed_over_expected(inference: Inference, critical: float) -> Interval:
    """The true rate over the mean score. Its limits keep that rate within its range.

    It is NaN for amounts that can be negative.
    """
    sums = inference.sums
    law = sums.outcome_law
    if not law.is_positive:
        return Interval(*np.full((3, len(sums.mass)), np.nan))
    ratio = residual_over(inference, sums.mean_score / law.unit)
    excess = Interval(*np.array(tested_interval(ratio, inference, critical)) / law.unit)
    score, lowest_score, _ = mean_score_limits(inference, critical)
    low_at_most, high_at_most = np.nan_to_num(
        per_mass(law.most, np.stack([score, lowest_score])), nan=np.inf, posinf=np.inf
    )
    return Interval(
        (1 + excess.estimate).clip(0),
        (1 + excess.low).clip(0, low_at_most),
        (1 + excess.high).clip(0, high_at_most),
    )


def residual_over(inference: Inference, factor: Floats | float) -> Ratio:
    """Each group's Σ(a − bf) / Σ(b · factor), for a factor that is given for each cell."""
    whole = inference.sums.columns.whole
    denominator = Contrast.of_mass(whole, factor)
    return inference.intervals.ratio(Contrast.over(whole), denominator)


def tested_interval(ratio: Ratio, inference: Inference, critical: float) -> Interval:
    """(groups,) the limits of a `residual_over`, which leave out 0 just where the gap's z does."""
    least_residual = inference.least_size(critical, inference.directions.families["gap"])
    least = np.nan_to_num(per_mass(least_residual, ratio.denominator))
    estimate, low, high = fitted_to_test(ratio.interval(critical), least)
    return Interval(estimate[:, 0], low[:, 0], high[:, 0])


def mean_scores(sums: Sums) -> Floats:
    """(groups,) Σbf / Σb."""
    mean = per_mass(sums.by_group(sums.predicted), sums.by_group(sums.mass))
    return sums.outcome_law.clipped(mean)


@once_per_inference
def mean_score_ratio(inference: Inference) -> Ratio:
    """Each group's Σbf / Σb, with what its limits need. Rows enter through their cells' means."""
    sums = inference.sums
    whole = sums.columns.whole
    predicted = Contrast.of_mass(whole, sums.mean_score)
    return inference.intervals.ratio(predicted, Contrast.of_mass(whole))


@once_per_inference
def mean_score_limits(inference: Inference, critical: float) -> Interval:
    """(groups,) the `mean_scores`, with limits for those of the population."""
    _, low, high = mean_score_ratio(inference).interval(critical)
    law = inference.sums.outcome_law
    return Interval(mean_scores(inference.sums), law.clipped(low[:, 0]), law.clipped(high[:, 0]))


def knows_mean_scores(sums: Sums) -> bool:
    """Whether the `mean_scores` are sure enough to cut off a gap's limits.

    They are not if positives are weighted by their confidences, if one sample is subtracted from
    another, or if errors that vary can move the masses.
    """
    has_biased_masses = any(bias.direction.sum() != 0 for bias in sums.labels.biases())
    masses = sums.coefficients.total
    has_signed_masses = masses.min() < -ROUNDING * masses.max()
    return not (sums.support.has_own_masses or has_signed_masses or has_biased_masses)
