"""The paper's claims, each judged by tests whose intervals come from the results."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from wlmc.arrays import Floats
from wlmc.pipeline.reporting.results import BACKBONE, METHOD, REGIME, beside
from wlmc.pipeline.reporting.verdicts import Claim, Test
from wlmc.randomness import stream

SCALING = ("platt", "temperature", "histogram")
LEAST_CORRELATION, LEAST_COVERAGE, RISK = 0.9, 0.9, 0.05


def bootstrap(
    runs: pd.DataFrame, statistic: Callable[..., float], columns: dict[str, str | None]
) -> tuple[float, float, float]:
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


def tracking(runs: pd.DataFrame) -> Iterator[Test]:
    def correlation(weak: Floats, oracle: Floats) -> float:
        return float(pd.Series(weak).corr(pd.Series(oracle)))

    def coverage(weak: Floats, oracle: Floats, margin: Floats) -> float:
        return float(np.mean(np.abs(weak - oracle) <= margin))

    both: dict[str, str | None] = {"weak_mc": "weak_resampled", "oracle_mc": "oracle_resampled"}
    runs = runs.assign(margin=runs["weak_mc_high"] - runs["weak_mc"])
    for regime, own in runs.groupby(REGIME, observed=True):
        estimate, low, high = np.minimum(bootstrap(own, correlation, both), 1).tolist()
        yield Test(f"{regime}: correlation", estimate, low, high, "above", LEAST_CORRELATION)
        estimate, low, high = np.clip(
            bootstrap(own, coverage, both | {"margin": None}), 0, 1
        ).tolist()
        yield Test(
            f"{regime}: share within the interval", estimate, low, high, "above", LEAST_COVERAGE
        )


def lower_mc(runs: pd.DataFrame, method: str, than: str, by: list[str]) -> Iterator[Test]:
    def log_ratio(own: Floats, other: Floats) -> float:
        return float(np.mean(np.log(np.maximum(own, 1e-9) / np.maximum(other, 1e-9))))

    paired = beside(runs, than).query("method == @method")
    columns: dict[str, str | None] = {
        "oracle_mc": "oracle_resampled",
        "oracle_mc_before": "oracle_resampled_before",
    }
    for (own, other, *case), cell in paired.groupby(
        [METHOD, f"{METHOD}_before", *by], observed=True
    ):
        estimate, low, high = np.exp(bootstrap(cell, log_ratio, columns))
        yield Test(f"{', '.join(case)}: {own} / {other}", estimate, low, high, "below", 1)


def bound_failures(curve: pd.DataFrame) -> Iterator[Test]:
    totals = (
        curve.dropna(subset="bound").groupby("regime", sort=False)[["failures", "repeats"]].sum()
    )
    for regime, (failed, trials) in totals.iterrows():
        low = betaincinv(failed, trials - failed + 1, 0.025) if failed else 0.0
        high = betaincinv(failed + 1, trials - failed, 0.975) if failed < trials else 1.0
        yield Test(f"{regime}: {failed} of {trials}", failed / trials, low, high, "below", RISK)


def judge(runs: pd.DataFrame | None, curve: pd.DataFrame | None) -> list[Claim]:
    def lower(method: str, others: tuple[str, ...], *by: str) -> list[Test]:
        return (
            [] if runs is None else [t for o in others for t in lower_mc(runs, method, o, list(by))]
        )

    ratio = "The ratio of oracle MCs, as a geometric mean over"
    several = runs is not None and min(runs[REGIME].nunique(), runs[BACKBONE].nunique()) > 1
    return [
        Claim(
            "Weak estimates track the oracle",
            "Over all runs: the correlation of weak and oracle MC, and the share of runs whose "
            "weak 95% interval holds the oracle's MC.",
            "a data set",
            [] if runs is None else list(tracking(runs)),
        ),
        Claim(
            "The finite-sample bound holds",
            "On a synthetic population, the share of samples in which a cell's error passed the "
            "bound for δ = 0.05, with its Clopper-Pearson interval.",
            "a data set, or the convergence study",
            [] if curve is None else list(bound_failures(curve)),
        ),
        Claim(
            "WLMC lowers MC without clean labels",
            f"{ratio} data sets, base models and seeds.",
            "the method wlmc",
            lower("wlmc", ("none",), REGIME),
        ),
        Claim(
            "WLMC beats group-blind scaling",
            f"{ratio} data sets, base models and seeds.",
            "the method wlmc, and platt, temperature or histogram",
            lower("wlmc", SCALING, REGIME),
        ),
        Claim(
            "WLMC works across regimes and backbones",
            f"{ratio} data sets and seeds.",
            "the method wlmc, two regimes and two backbones",
            lower("wlmc", ("none",), BACKBONE, REGIME) if several else [],
        ),
        Claim(
            "Multicalibrator beats WLMC (our claim, not the paper's)",
            f"{ratio} data sets, base models and seeds.",
            "the methods multicalibrator and wlmc",
            lower("multicalibrator", ("wlmc",), REGIME),
        ),
    ]
