"""Calibration errors: each group's `ece` and `error`, and MC, the largest moment of any cell.

With R̂_j a group's moment in bin j, V_j its variance and M = Σb the group's mass,

    ece   = Σ_j |R̂_j| / M,
    error ≈ Σ_j √max(R̂_j² − V_j, 0) / M,
    MC    = the largest |R̂| of any group and witness.

Noise can only raise an ECE on average, so `error` is the size to report. Its adjustments, and all
the limits here, are our own construction.

References
----------
Naeini, Cooper and Hauskrecht (2015), Obtaining well calibrated probabilities using Bayesian
binning, for the ECE. Efron and Morris (1972), Limiting the risk of Bayes and empirical Bayes
estimators, part II, for shrinkage that moves no estimate far.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.auditing.inference import Inference, once_per_inference
from wlmc.auditing.metrics.gap import gap, gap_ratio
from wlmc.inputs.arrays import Floats
from wlmc.stats import Contrast, Sums
from wlmc.stats.allowance import Allowance
from wlmc.stats.limits import Ratio
from wlmc.stats.marginals import divided, per_mass
from wlmc.stats.margins import Interval, Margins, as_student
from wlmc.stats.unseen import UnseenEffect

#: E|Z| for a standard Gaussian Z.
MEAN_SIZE = np.sqrt(2 / np.pi)
#: A group is named at about 3 standard errors, so one far beyond that owes nothing of its size to
#: having been picked out. Its shrinkage fades away as its excess over everyone's size grows from
#: the first of these many standard errors to the second. The two numbers are a judgement.
SHRINKAGE_FADES_BETWEEN = (4, 8)


# Each group's summed error


@dataclass(frozen=True)
class SummedError:
    """Each group's Σ_j |R̂_j| / M, over the parts j of some partition of the scores.

    The true sum is Σ s_j R_j, where s_j are the true signs. The estimate is never below Σ s_j R̂_j,
    which is a linear statistic. So the upper limit needs only that statistic's margin. The lower
    limit also takes off what noise adds to the sum on average.

    Attributes
    ----------
    ratio : the estimate, and the margins of that linear statistic.
    noise : (groups, 1) what noise adds if the scores are right: E|Z| · Σ √V_j / M.
    without_noise : (groups, 1) Σ √max(R̂_j² − V_j, 0) / M, as R̂_j² − V_j is unbiased for R_j².
    """

    ratio: Ratio
    noise: Floats
    without_noise: Floats

    @classmethod
    def of(cls, inference: Inference, parts: Floats) -> Self:
        """``parts`` is (parts, columns), and says which columns make up each."""
        sums = inference.sums
        whole = sums.columns.whole
        each_part = Contrast.over(parts)
        moment = sums.value(each_part)
        part_variance = sums.variance(each_part)
        part_margins = inference.intervals.linear(each_part, part_variance)

        signed_sum = Contrast.over(whole, residual=np.sign(moment) @ parts)
        ratio = inference.intervals.ratio(signed_sum, Contrast.of_mass(whole))
        margins = margins_for_unknown_signs(ratio, gap_ratio(inference), part_variance)
        if sums.labels.varies:
            allowance = allowance_for_sizes(ratio, moment, part_margins.allowance)
            margins = replace(margins, allowance=allowance)

        # A sparse part can show too small a variance. A moment x that is made of labels of size s
        # has a variance of about s |x|, as a Poisson count does, and that is added to it.
        count_variance = part_margins.label_sizes.max(axis=0) * np.abs(moment)
        noise = MEAN_SIZE * np.sqrt(part_variance + count_variance).sum(axis=1, keepdims=True)
        without_noise = np.sqrt((moment**2 - part_variance).clip(0)).sum(axis=1, keepdims=True)
        return cls(
            ratio=replace(ratio, margins=margins),
            noise=per_mass(noise, ratio.denominator),
            without_noise=per_mass(without_noise, ratio.denominator),
        )

    def interval(self, inference: Inference, critical: float) -> Interval:
        """(groups,) within the outcome's range. The lower limit is at least that of |gap|."""
        estimate, low, high = np.array(self.ratio.interval(critical))[..., 0]
        # Above 1 is impossible. It means a very bad group if its mass is certain, and else nothing.
        most = inference.sums.outcome_law.most
        is_meaningless = (estimate > most + 1e-9) & np.isinf(high)
        estimate = np.where(is_meaningless, np.nan, estimate.clip(0, most))
        _, gap_low, gap_high = gap(inference, critical)
        least_gap = np.maximum(gap_low, -gap_high)
        low = np.fmax(low - self.noise[:, 0], least_gap)
        return Interval(estimate, low.clip(0, most), high.clip(0, most))


def margins_for_unknown_signs(signed: Ratio, gaps: Ratio, part_variance: Floats) -> Margins:
    """The margins of Σ s_j R̂_j / M, whose true signs s_j are not known.

    The variance is the largest of three: with the estimated signs, with all signs alike as in the
    gap, and with independent parts, for which the signs do not matter.
    """
    if_independent = per_mass(part_variance.sum(axis=1, keepdims=True), signed.denominator**2)
    variance = np.max([signed.margins.variance, gaps.margins.variance, if_independent], axis=0)
    unseen = UnseenEffect(*np.concatenate([signed.margins.unseen, gaps.margins.unseen], axis=1))
    return replace(signed.margins, variance=variance, unseen=unseen.either_way())


def allowance_for_sizes(signed: Ratio, moment: Floats, by_part: Allowance) -> Allowance:
    """How far errors that vary could put the true Σ |R_j| / M from its estimate.

    The truth is at least the sum with the estimated signs, so below, that sum's allowance serves.
    Above, it is at most the sum of each part's greatest size.
    """
    part_below, part_above = by_part.size
    greatest = np.maximum(moment + part_above, part_below - moment)
    growth = per_mass((greatest - np.abs(moment)).sum(axis=1, keepdims=True), signed.denominator)

    below, above = signed.margins.allowance.size
    stretch_below, stretch_above = signed.margins.allowance.stretch
    above = np.fmax(above, growth)
    stretch_above = np.maximum(stretch_above, by_part.stretch.max(axis=(0, 2))[:, None])
    return Allowance(np.stack([below, above]), np.stack([stretch_below, stretch_above]))


@once_per_inference
def summed_over_bins(inference: Inference) -> SummedError:
    return SummedError.of(inference, inference.sums.columns.binned)


@once_per_inference
def summed_over_bands(inference: Inference) -> SummedError:
    return SummedError.of(inference, inference.sums.columns.bands)


@once_per_inference
def ece(inference: Inference, critical: float) -> Interval:
    """The expected calibration error: Σ |R̂_j| / M over the bins, with its noise left in."""
    return summed_over_bins(inference).interval(inference, critical)


def error(inference: Inference, critical: float) -> Interval:
    """How far a group's scores are from their true rates, on average: the ECE without its noise.

    1. The lower limit is the highest of three: the bins', the bands', and the test's.
    2. If that is above the ECE, the bins hide a fault, and the bands take their place.
    3. The size is `SummedError.without_noise`. It is at least |gap|, and at most the plain sum.
    4. It is `shrunk_towards_everyone`, but not below the lower limit.
    """
    by_bins = ece(inference, critical)
    by_bands = summed_over_bands(inference).interval(inference, critical)
    least_sum = least_summed_moments(inference)
    _, most_mass = mass_limits(inference.sums, critical)
    low_by_test = divided(
        least_sum, np.maximum(most_mass, least_sum / inference.sums.outcome_law.most)
    )
    low = np.max([by_bins.low, by_bands.low, low_by_test], axis=0)

    uses_bands = low > by_bins.estimate
    with_noise = np.where(uses_bands, by_bands.estimate, by_bins.estimate)
    high = np.where(uses_bands, by_bands.high, by_bins.high)
    without_noise = np.where(
        uses_bands,
        summed_over_bands(inference).without_noise[:, 0],
        summed_over_bins(inference).without_noise[:, 0],
    )

    gaps = gap_ratio(inference)
    size = np.maximum(without_noise, np.abs(gaps.estimate[:, 0]))
    size = np.minimum(size, with_noise)

    size = shrunk_towards_everyone(size, gaps.standard_error[:, 0])
    low = np.fmin(low, with_noise)
    return Interval(np.maximum(size, low), low, high)


@once_per_inference
def least_summed_moments(inference: Inference) -> Floats:
    """(groups,) a lower limit on Σ_j |R_j| over the bands, which is above 0 for every named group.

    A direction's statistic is Σ x_j R_j, so its size is at most max |x_j| · Σ |R_j|. So each
    direction's lower limit, over its largest coefficient, is a lower limit on the sum.
    """
    has_rows = (inference.sums.rows > 0)[:, None]
    largest_coefficient = (np.abs(inference.directions.contrast.residual) * has_rows).max(axis=2)
    least = inference.least_size(inference.naming_threshold)
    return np.asarray(divided(least, largest_coefficient).max(axis=1))


def mass_limits(sums: Sums, critical: float) -> tuple[Floats, Floats]:
    """(groups,) limits on each mass M. One that merely counts rows is taken as given."""
    mass = sums.by_group(sums.mass)
    if sums.support.has_plain_mass:
        return mass, mass
    variance = sums.variance(Contrast.of_mass(sums.columns.whole))
    margin = as_student(critical, sums.support.freedom) * np.sqrt(variance)[:, 0]
    return mass - margin, mass + margin


def shrunk_towards_everyone(size: Floats, standard_error: Floats) -> Floats:
    """(groups,) correct for selection: the worst-looking of many groups tends to be overstated.

    Let a group's size exceed everyone's by d, with the standard error s. The groups' true variance
    τ² is estimated by the mean of d² − s², weighted by 1 / s². The size is lowered by the empirical
    Bayes step d · s² / (s² + τ²), but by at most s, and that limit falls to 0 as d / s crosses
    `SHRINKAGE_FADES_BETWEEN`. No size is raised.
    """
    excess = np.nan_to_num(size - size[0])
    variance = np.nan_to_num(standard_error**2)
    precision = divided(1.0, variance)[1:]
    mean_excess_square = divided(precision @ (excess**2 - variance)[1:], precision.sum())
    between_groups = max(mean_excess_square.item(), 0)
    step = divided(variance, variance + between_groups) * excess

    deviate = divided(excess, np.sqrt(variance))
    longest_step = np.interp(deviate, SHRINKAGE_FADES_BETWEEN, [1, 0]) * np.sqrt(variance)
    return np.asarray(size - step.clip(0, longest_step))


# The largest moment of any cell


def cell_moments(inference: Inference) -> Floats:
    """(groups, witnesses) R̂(c, w)."""
    return inference.value[:, inference.directions.families["cells"]]


def cell_standard_errors(inference: Inference) -> Floats:
    """(groups, witnesses) those of the null's draws. An empty cell has 0."""
    return inference.null_standard_error[:, inference.directions.families["cells"]]


@once_per_inference
def cell_margins(inference: Inference) -> Margins:
    variance = inference.variance[:, inference.directions.families["cells"]]
    return inference.intervals.linear(Contrast.over(inference.sums.columns.tested), variance)


def mc(inference: Inference) -> float:
    """The multicalibration error: the largest |R̂(c, w)|."""
    return float(np.abs(cell_moments(inference)).max())


def noise_floor(*events: Inference) -> float:
    """The mean MC of right scores: of the largest |R̂ − R| in any cell of any of these events."""
    largest_errors = [event.null.own_error * cell_standard_errors(event).max() for event in events]
    return float(np.max(largest_errors, axis=0).mean())


@once_per_inference
def mc_margin(inference: Inference) -> float:
    """A bound, at the audit's level, on the largest |R̂ − R| of any cell, and so on MC's error.

    The null gives the critical value of that error, in units of the largest standard error. The
    bound is the widest margin of any cell at that value.
    """
    margins = cell_margins(inference)
    by_cell = margins.allowance.stretch * margins.by_chance(inference.null.critical["error"])
    has_rows = cell_standard_errors(inference) > 0
    return float(by_cell.max(where=has_rows, initial=0))


def mc_interval(inference: Inference) -> tuple[float, float]:
    """MC ± `mc_margin`, after each cell's moment is moved as far as errors that vary could move it.

    It starts at 0 unless the test finds a fault.
    """
    moment = cell_moments(inference)
    below, above = cell_margins(inference).allowance.size
    least_mc = float(np.maximum(moment - below, -moment - above).max())
    greatest_mc = float(np.maximum(moment + above, below - moment).max())
    margin = mc_margin(inference)
    low = max(0.0, least_mc - margin) if inference.miscalibrated else 0.0
    return low, greatest_mc + margin
