"""The four tables of an `Audit`: its groups, and each group's cells, bands and ranges of scores.

All intervals but the ``_alone`` ones agree with the test. An interval leaves out the value that
right scores would have only if the test names its group.
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from wlmc.auditing.inference import Inference
from wlmc.auditing.inversion import fitted_to_test, least_size
from wlmc.auditing.metrics import METRICS
from wlmc.auditing.metrics.calibration_error import ece, error
from wlmc.auditing.metrics.gap import gap, gap_ratio, mean_scores
from wlmc.auditing.metrics.slope import slope
from wlmc.inputs.arrays import Floats
from wlmc.stats import Contrast
from wlmc.stats.allowance import least_true
from wlmc.stats.amount_bins import range_names
from wlmc.stats.marginals import divided, per_mass
from wlmc.stats.margins import Interval, two_sided
from wlmc.stats.saddlepoint import deviates
from wlmc.stats.weighting import missed_weight_factors
from wlmc.views.text import probability

#: A range of scores is made wide enough to know its logit to this standard error, and a group has
#: at most `MOST_RANGES`. Both are judgements of what makes a diagram easy to read.
RANGE_LOGIT_ERROR = 0.2
MOST_RANGES = 12
#: A named group has at least so many ranges, since one point would hide a wrong slope.
LEAST_RANGES_IF_NAMED = 3
#: The least that f(1 − f) is taken to be, so that scores of exactly 0 or 1 still get a range.
LEAST_SCORE_VARIANCE = 1e-9


def stacked(by_event: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """The events' tables as one. With several classes, its first column is ``class``."""
    if len(by_event) == 1:
        return by_event[""]
    return pd.concat(by_event, names=["class"]).reset_index("class").reset_index(drop=True)


def with_limits(name: str, interval: Interval) -> dict[str, Floats]:
    """An interval as three columns."""
    estimate, low, high = interval
    return {name: estimate, f"{name}_low": low, f"{name}_high": high}


def groups(
    inference: Inference, names: list[str], unmeasured: Floats, metrics: Iterable[Any] = METRICS
) -> pd.DataFrame:
    """`Audit.groups`. ``unmeasured`` is the share of each group whose rows could not be used.

    Fewer ``metrics`` save time. They must include the ECE and the error.
    """
    sums = inference.sums
    gap_alone = gap(inference, two_sided(inference.level))
    one_sided_critical = float(ndtri(inference.level))
    columns: dict[str, Any] = {
        "group": names,
        "rows": sums.by_group(sums.rows).round().astype(int),
        "mass": sums.by_group(sums.mass),
        "mean_score": mean_scores(sums),
        "p_value": inference.group_p_values,
        "significant": inference.named,
        **metric_columns(inference, metrics),
        "gap_standard_error": gap_ratio(inference).standard_error[:, 0],
        "gap_low_alone": gap_alone.low,
        "gap_high_alone": gap_alone.high,
        "error_high_alone": error(inference, one_sided_critical).high,
    }
    # The unmeasured share could be off by anything up to 1, with or against the rest.
    if unmeasured.any():
        for name in ("error_high", "error_high_alone"):
            columns[name] = columns[name] + unmeasured * (1 - columns[name])
        columns["error_low"] = ((1 - unmeasured) * columns["error_low"] - unmeasured).clip(0)
    # A group has no ECE if its mass is too uncertain to divide by. Nor has it any other ratio.
    ratios = "gap", "gap_standard_error", "observed_over_expected"
    is_undefined = np.isnan(columns["ece"])
    for name in columns.keys() & {"mean_score", *ratios}:
        columns[name] = np.where(is_undefined, np.nan, columns[name])
    for name in columns.keys() & {*ratios, "ece", "error", "slope"}:
        columns[name] = np.where(unmeasured == 1, np.nan, columns[name])  # It would be a guess.
    return pd.DataFrame(columns)


def metric_columns(inference: Inference, metrics: Iterable[Any]) -> dict[str, Floats]:
    """The columns of these `METRICS`, with limits that hold for all groups at once.

    The critical value is that of the largest |z| of any group's gap, in the null's draws. Slopes
    have their own: a cluster's effect moves all gaps together, and leaves the slopes independent.
    """
    columns: dict[str, Floats] = {}
    for metric in metrics:
        value_if_right = METRICS[metric]
        critical = inference.null.critical["slope" if metric is slope else "gap"]
        estimate, low, high = metric(inference, critical)
        if metric in (ece, error):
            # These estimates depend on their own limits, and the variation must move no estimate.
            estimate = metric(inference.if_even, critical).estimate
        if value_if_right is not None:
            low = np.where(inference.named, low, np.minimum(low, value_if_right))
            high = np.where(inference.named, high, np.maximum(high, value_if_right))
        columns |= with_limits(metric.__name__, Interval(estimate, low, high))
    return columns


def cells(inference: Inference, names: list[str]) -> pd.DataFrame:
    """`Audit.cells`: each group's moment for each witness."""
    columns = inference.sums.columns
    return moment_table(inference, names, "cells", columns.tested, columns.names)


def bands(inference: Inference, names: list[str]) -> pd.DataFrame:
    """`Audit.bands`: each group's moment in each band."""
    columns = inference.sums.columns
    if inference.sums.labels.are_amounts:
        band_names = range_names(columns.limits.tolist())
    else:
        band_names = [f"{low}–{high}" for low, high in pairwise(map(probability, columns.limits))]
    return moment_table(inference, names, "bands", columns.bands, band_names)


def moment_table(
    inference: Inference, group_names: list[str], family: str, parts: Floats, part_names: list[str]
) -> pd.DataFrame:
    """The moments of one family of directions, with limits that hold for all of them at once.

    ``parts`` is (parts, columns), and says which columns make up each of the family's directions.
    """
    sums = inference.sums
    critical = inference.null.critical[family]
    directions = inference.directions.families[family]
    moment = inference.value[:, directions]
    variance = inference.variance[:, directions]

    margins = inference.intervals.linear(Contrast.over(parts), variance)
    unseen = margins.unseen.heavier(missed_weight_factors(sums, parts))
    below, above = replace(margins, unseen=unseen).at(critical)
    least = inference.least_size(critical, directions) * inference.named[:, None]
    interval = fitted_to_test(Interval(moment, moment - below, moment + above), least)
    mass = sums.mass @ parts.T
    by_group_and_part = {
        "mass": mass,
        "mean_score": sums.outcome_law.clipped(per_mass(sums.predicted @ parts.T, mass)),
        "moment": moment,
        "low": interval.low,
        "high": interval.high,
        "significant": least > 0,
    }
    return pd.DataFrame(
        {
            "group": np.repeat(np.array(group_names, dtype=object), len(part_names)),
            "bin": np.tile(np.arange(len(part_names)), len(group_names)),
            "scores": part_names * len(group_names),
            **{name: values.ravel() for name, values in by_group_and_part.items()},
        }
    )


def ranges(inference: Inference, names: list[str]) -> pd.DataFrame:
    """`Audit.ranges`: each group's true rate in ranges of scores, for the diagrams.

    A rate is the range's mean score plus its gap, Σ(a − bf) / Σb. The limits hold for all of one
    group's ranges at once, by Bonferroni's correction for the most ranges that any group has.
    """
    sums = inference.sums
    parts = range_members(inference)
    residual_contrast = Contrast(parts)
    mass_contrast = Contrast(0 * parts, parts)
    mass = sums.value(mass_contrast)
    critical = two_sided(inference.level, parts.shape[1])

    variance = sums.variance(residual_contrast)
    z = deviates(sums, inference.law, residual_contrast, variance) * inference.named[:, None]
    least_residual = least_size(least_true(sums, residual_contrast), variance, z, critical)
    least_gap = per_mass(least_residual, mass)
    gaps = inference.intervals.ratio(residual_contrast, mass_contrast).interval(critical)
    gaps = fitted_to_test(gaps, least_gap)

    predicted = (parts @ sums.predicted[..., None])[..., 0]
    mean_score = sums.outcome_law.clipped(per_mass(predicted, mass))
    rates = Interval(*sums.outcome_law.clipped(mean_score + np.array(gaps)))
    by_group_and_range = {
        "mass": mass,
        "mean_score": mean_score,
        **with_limits("rate", rates),
        "significant": least_gap > 0,
    }
    group, number = np.nonzero(~np.isnan(mean_score))
    columns = {name: values[group, number] for name, values in by_group_and_range.items()}
    return pd.DataFrame({"group": np.array(names, dtype=object)[group], **columns})


def range_members(inference: Inference) -> Floats:
    """(groups, ranges, columns) 1 where a band is in a range. Ranges hold equal information.

    A group's information is I = Σ |b| f(1 − f), and its logit is known to about s = (the standard
    error of its summed residual) / I. Each of n equal ranges is then known to s√n, so the group
    gets n = (`RANGE_LOGIT_ERROR` / s)² of them.
    """
    sums = inference.sums
    law = sums.outcome_law
    score_variance = law.mean_per_link(sums.mean_score).clip(LEAST_SCORE_VARIANCE * law.unit)
    if sums.labels.are_amounts:
        # Ranges of equal mass, since a few large scores would hold all the information.
        mean = divided(np.vecdot(sums.mass, score_variance), sums.by_group(sums.mass))
        score_variance = mean[:, None]
    information = sums.absolute_mass * sums.columns.whole * score_variance
    total = information.sum(axis=1, keepdims=True)

    residual_error = inference.null_standard_error[:, inference.directions.families["gap"]]
    logit_error = divided(residual_error, total)
    fewest = np.where(inference.named, LEAST_RANGES_IF_NAMED, 1)[:, None]
    count = np.floor(divided(RANGE_LOGIT_ERROR, logit_error) ** 2).clip(fewest, MOST_RANGES)

    # A band goes to the range in which its middle lies.
    middle = divided(information.cumsum(axis=1) - information / 2, total)
    range_of_band = np.minimum(np.floor(count * middle), count - 1)
    numbers = np.arange(int(count.max()))[:, None]
    return (range_of_band[:, None] == numbers) * sums.columns.whole
