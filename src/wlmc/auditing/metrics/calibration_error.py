"""Calibration errors: each group's ECE, and the largest moment of any cell."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from wlmc.arrays import Floats
from wlmc.auditing.inference import Inference, remembered
from wlmc.auditing.metrics.gap import gap, gap_ratio
from wlmc.stats import Contrast, Sums
from wlmc.stats.limits import Interval, Ratio, as_student, label_sizes, margins
from wlmc.stats.marginals import divided, per_mass

#: The mean of |Z|.
MEAN_SIZE = np.sqrt(2 / np.pi)


def mass_limits(sums: Sums, critical: float) -> tuple[Floats, Floats]:
    """(groups,). A plain mass holds no label, and is taken as given."""
    mass = sums.by_group(sums.mass)
    if sums.support.has_plain_mass:
        return mass, mass
    error = np.sqrt(sums.variance(Contrast.over(sums.columns.whole, 0.0, 1.0)))[:, 0]
    margin = as_student(critical, sums.support.freedom) * error
    return mass - margin, mass + margin


@dataclass(frozen=True)
class SummedError:
    """The sum of each group's absolute moments over a partition of the scores, over its mass.

    The true sum is a linear statistic with the true signs, which the estimate is never below. So
    the upper limit needs only that statistic's margin. The lower also takes off the noise's mean.
    """

    ratio: Ratio
    label_sizes: Floats
    noise: Floats

    @classmethod
    def of(cls, inference: Inference, parts: Floats) -> Self:
        sums, law, each = inference.sums, inference.law, Contrast.over(parts)
        moment, variance, whole = sums.value(each), sums.variance(each), sums.columns.whole
        signed, mass = Contrast.over(whole, np.sign(moment) @ parts), Contrast.over(whole, 0.0, 1.0)
        ratio = Ratio.of(sums, signed, mass)
        # The true signs are not known. These are the likely choices, and independent cells.
        choices = [
            ratio.variance,
            gap_ratio(inference).variance,
            variance.sum(axis=1, keepdims=True),
        ]
        unseen = label_sizes(law, each).max(axis=0) * np.abs(moment)
        noise = MEAN_SIZE * np.sqrt(variance + unseen).sum(axis=1, keepdims=True)
        return cls(
            replace(ratio, variance=np.max(choices, axis=0)),
            label_sizes(law, Contrast.over(whole)).max(axis=0),
            per_mass(noise, sums.value(mass)),
        )

    def interval(self, inference: Inference, critical: float) -> Interval:
        found = self.ratio.interval(inference.sums, inference.law, critical, self.label_sizes)
        estimate, low, high = np.array(found)[..., 0]
        # Above 1 is impossible. It means a very bad group if its mass is certain, and else nothing.
        estimate = np.where((estimate > 1 + 1e-9) & np.isinf(high), np.nan, estimate.clip(0, 1))
        _, gap_low, gap_high = gap(inference, critical)
        low = np.fmax(low - self.noise[:, 0], np.maximum(gap_low, -gap_high))
        return Interval(estimate, low.clip(0, 1), high.clip(0, 1))


@remembered
def summed_errors(inference: Inference) -> tuple[SummedError, SummedError]:
    """Over the bins, and over the bands."""
    columns = inference.sums.columns
    return SummedError.of(inference, columns.binned), SummedError.of(inference, columns.bands)


@remembered
def ece(inference: Inference, critical: float) -> Interval:
    """The expected calibration error, over the bins (Naeini, Cooper and Hauskrecht, 2015)."""
    return summed_errors(inference)[0].interval(inference, critical)


@remembered
def least_summed(inference: Inference) -> Floats:
    """(groups,) a lower limit on the summed moments, which is above 0 for every named group.

    A direction's statistic is at most its largest coefficient times the summed moments.
    """
    coefficients = np.abs(inference.directions.contrast.residual)
    largest = (coefficients * (inference.sums.rows > 0)[:, None]).max(axis=2)
    return np.asarray(divided(inference.least_size(inference.naming_bar), largest).max(axis=1))


def error(inference: Inference, critical: float) -> Interval:
    """The ECE, or that over the bands where it is surely larger."""
    by_bins = ece(inference, critical)
    by_bands = summed_errors(inference)[1].interval(inference, critical)
    summed, (_, most_mass) = least_summed(inference), mass_limits(inference.sums, critical)
    low = np.max(
        [by_bins.low, by_bands.low, divided(summed, np.maximum(most_mass, summed))], axis=0
    )
    estimate, _, high = np.where(low > by_bins.estimate, by_bands, by_bins)
    return Interval(estimate, np.fmin(low, estimate), high)


def mc(inference: Inference) -> float:
    return float(np.abs(inference.value[:, inference.directions.families["cells"]]).max())


def noise_floor(*events: Inference) -> float:
    """The mean of the largest error of any of their cells."""
    errors = [
        each.null.own_error * each.drawn_error[:, each.directions.families["cells"]].max()
        for each in events
    ]
    return float(np.max(errors, axis=0).mean())


@remembered
def mc_margin(inference: Inference) -> float:
    """The largest error of any cell, which bounds that of MC."""
    sums, cells = inference.sums, inference.directions.families["cells"]
    critical = inference.null.critical["error"]
    variance, has_rows = inference.variance[:, cells], inference.drawn_error[:, cells] > 0
    found = margins(sums, inference.law, Contrast.over(sums.columns.tested), critical, variance)
    return float(found.max(where=has_rows, initial=0))


def mc_interval(inference: Inference) -> tuple[float, float]:
    value, margin = mc(inference), mc_margin(inference)
    return max(0.0, value - margin) if inference.miscalibrated else 0.0, value + margin
