"""An audit's tables of groups, cells and bands."""

from itertools import pairwise

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.auditing import ratios
from wlmc.auditing.inference import Inference, Moments
from wlmc.auditing.intervals import Interval, group_errors
from wlmc.auditing.null import BANDS_BAR
from wlmc.auditing.slopes import calibration_slopes
from wlmc.stats.marginals import per_mass
from wlmc.text import probability


def with_limits(name: str, interval: Interval) -> dict[str, Floats]:
    return dict(zip((name, f"{name}_low", f"{name}_high"), interval, strict=True))


def groups(inference: Inference, names: list[str]) -> pd.DataFrame:
    sums = inference.sums
    gap, gap_error = ratios.gaps(inference)
    ece, error = group_errors(inference, gap)

    def where_defined(values: Floats) -> Floats:
        return np.where(np.isnan(ece.estimate), np.nan, values)

    mass, ratio = sums.by_group(sums.mass), ratios.observed_over_expected(inference)
    return pd.DataFrame(
        {
            "group": names,
            "rows": sums.by_group(sums.rows).round().astype(int),
            "mass": mass,
            "mean_score": where_defined(per_mass(sums.by_group(sums.predicted), mass).clip(0, 1)),
            "gap": where_defined(gap.estimate),
            **with_limits("ece", ece),
            "p_value": inference.group_p_values,
            "significant": inference.group_z > inference.critical,
            "gap_low": gap.low,
            "gap_high": gap.high,
            "gap_standard_error": where_defined(gap_error),
            **with_limits(
                "observed_over_expected", ratio._replace(estimate=where_defined(ratio.estimate))
            ),
            **with_limits("slope", calibration_slopes(inference)),
            **with_limits("error", error),
        }
    )


def cells(inference: Inference, names: list[str]) -> pd.DataFrame:
    columns = inference.sums.columns
    return by_cell(
        inference, names, inference.cells, columns.tested, columns.names, inference.critical
    )


def bands(inference: Inference, names: list[str]) -> pd.DataFrame:
    columns, critical = inference.sums.columns, BANDS_BAR * inference.critical
    limits = pairwise(map(probability, [0, *columns.edges, 1]))
    ranges = [f"{low}–{high}" for low, high in limits]
    return by_cell(inference, names, inference.bands.cells, columns.bands, ranges, critical)


def by_cell(
    inference: Inference,
    groups: list[str],
    moments: Moments,
    made_of: Floats,
    ranges: list[str],
    critical: float,
) -> pd.DataFrame:
    mass, predicted = inference.sums.mass @ made_of, inference.sums.predicted @ made_of
    low, high = moments.limits(critical)
    values = {
        "mass": mass,
        "mean_score": per_mass(predicted, mass).clip(0, 1),
        "moment": moments.value,
        "low": low,
        "high": high,
        "significant": moments.z > critical,
    }
    return pd.DataFrame(
        {
            "group": np.repeat(np.array(groups, dtype=object), len(ranges)),
            "bin": np.tile(np.arange(len(ranges)), len(groups)),
            "scores": ranges * len(groups),
            **{name: own.ravel() for name, own in values.items()},
        }
    )
