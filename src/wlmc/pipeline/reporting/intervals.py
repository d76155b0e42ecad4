"""Intervals for what a sweep found, from resampling its test rows and its seeds."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.pipeline.reporting.results import RESAMPLED
from wlmc.randomness import stream

Interval = tuple[float, float, float]  # An estimate, and its 95% limits.
#: The level of every test.
RISK = 0.05


def bootstrap(
    runs: pd.DataFrame, statistic: Callable[..., float], columns: dict[str, str | None]
) -> Interval:
    """A statistic of these columns, ± 1.96 standard errors from resampling test rows and seeds.

    Each column names the one with its resampled values. The interval is centred on the estimate,
    since resampling adds noise, which raises an MC.
    """
    observed = [runs[name].to_numpy() for name in columns]
    resampled = [None if name is None else np.stack(runs[name]) for name in columns.values()]
    by_seed, rng = list(runs.groupby("seed").indices.values()), stream(0, "claims")
    replicates = []
    for draw in range(next(values.shape[1] for values in resampled if values is not None)):
        rows = np.concatenate([by_seed[i] for i in rng.integers(len(by_seed), size=len(by_seed))])
        pairs = zip(observed, resampled, strict=True)
        replicates.append(statistic(*(o[rows] if r is None else r[rows, draw] for o, r in pairs)))
    estimate, margin = statistic(*observed), 1.96 * float(np.std(replicates))
    return estimate, estimate - margin, estimate + margin


def with_before(measure: str) -> dict[str, str | None]:
    return {measure + side: RESAMPLED[measure] + side for side in ("", "_before")}


def mc_ratio(paired: pd.DataFrame) -> Interval:
    """After over before, as a geometric mean. ``paired`` is from `beside`."""

    def log_ratio(after: Floats, before: Floats) -> float:
        return float(np.mean(np.log(np.maximum(after, 1e-9) / np.maximum(before, 1e-9))))

    estimate, low, high = np.exp(bootstrap(paired, log_ratio, with_before("oracle_mc")))
    return estimate, low, high


def change(paired: pd.DataFrame, measure: str) -> Interval:
    """After less before, in percentage points."""

    def points(after: Floats, before: Floats) -> float:
        return 100 * float(np.mean(after - before))

    return bootstrap(paired, points, with_before(measure))


def changes(paired: pd.DataFrame, measure: str, by: list[str]) -> pd.DataFrame:
    """Each cell's ``points`` and ``margin``, and whether its interval is ``clear`` of 0."""
    found = paired.groupby(by, observed=True).apply(
        lambda cell: pd.Series(change(cell, measure), ["points", "low", "high"]),
        include_groups=False,
    )
    return found.assign(
        margin=found["high"] - found["points"], clear=(found["low"] > 0) | (found["high"] < 0)
    )
