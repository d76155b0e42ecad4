"""The paper's claims, each judged by tests whose intervals come from the results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from wlmc.arrays import Floats
from wlmc.pipeline.reporting.intervals import bootstrap, change, mc_ratio
from wlmc.pipeline.reporting.results import BACKBONE, DATASET, METHOD, REGIME, beside
from wlmc.pipeline.reporting.verdicts import Claim, Test

GROUP_BLIND = ("platt", "temperature", "histogram", "multicalibrator_no_groups")
LEAST_CORRELATION, LEAST_COVERAGE, RISK = 0.9, 0.9, 0.05
#: A Brier score that rises by less than this many points is not harmed.
HARMLESS = 0.1
MODEL = [DATASET, BACKBONE]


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


def has_fault(runs: pd.DataFrame) -> pd.Series:
    """For each run, whether the oracle finds its uncorrected model at fault in most seeds."""
    accused = (runs["oracle_p_value"] < RISK).astype(float).where(runs["method"] == "none")
    return (
        accused.groupby([runs[axis] for axis in (*MODEL, REGIME)], observed=True)
        .transform(lambda own: own.mean() > 0.5)
        .astype(bool)
    )


def lower_mc(runs: pd.DataFrame, method: str, than: str, by: list[str]) -> Iterator[Test]:
    """The last of ``by`` gives the columns of the page's table."""
    paired = beside(runs, than).query("method == @method")
    for (*case, column), cell in paired.groupby(titles_of(paired, by), observed=True):
        yield Test(" · ".join(case), *mc_ratio(cell), "below", 1, column)


def no_harm(runs: pd.DataFrame, method: str) -> Iterator[Test]:
    paired = beside(runs).query("method == @method")
    for (*case, regime), cell in paired.groupby(titles_of(paired, [*MODEL, REGIME]), observed=True):
        yield Test(" · ".join(case), *change(cell, "brier"), "below", HARMLESS, regime)


def titles_of(paired: pd.DataFrame, by: list[str]) -> list[str]:
    """A method that the sweep varies is judged once for each of its settings."""
    varied = [c for c in (METHOD, f"{METHOD}_before") if c not in by and paired[c].nunique() > 1]
    return [*varied, *by]


def bound_failures(curve: pd.DataFrame) -> Iterator[Test]:
    totals = (
        curve.dropna(subset="bound").groupby("regime", sort=False)[["failures", "repeats"]].sum()
    )
    for regime, (failed, trials) in totals.iterrows():
        low = betaincinv(failed, trials - failed + 1, 0.025) if failed else 0.0
        high = betaincinv(failed + 1, trials - failed, 0.975) if failed < trials else 1.0
        yield Test(f"{regime}: {failed} of {trials}", failed / trials, low, high, "below", RISK)


def judge(runs: pd.DataFrame | None, curve: pd.DataFrame | None) -> list[Claim]:
    faulty = None if runs is None else runs[has_fault(runs)]
    sound = None if runs is None else runs[~has_fault(runs)]

    def lower(method: str, others: tuple[str, ...], *by: str) -> list[Test]:
        if faulty is None:
            return []
        return [test for other in others for test in lower_mc(faulty, method, other, list(by))]

    def harmless(name: str, method: str, whose: str = "") -> Claim:
        return Claim(
            f"{name} does no harm where there is nothing to correct{whose}",
            "For each model without a fault: the change in its Brier score, in points.",
            f"the method {method}, and a model without a fault",
            [] if sound is None else list(no_harm(sound, method)),
        )

    ratio = "For each model with a fault: the ratio of oracle MCs"
    ours = " (our claim, not the paper's)"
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
            "Oracle MC after over before, as a geometric mean over the models with a fault.",
            "the method wlmc, and a model with a fault",
            lower("wlmc", ("none",), DATASET, REGIME),
        ),
        Claim(
            "WLMC works across regimes and backbones",
            f"{ratio}, after over before.",
            "the method wlmc, two regimes and two backbones, one with a fault",
            lower("wlmc", ("none",), *MODEL, REGIME) if several else [],
        ),
        Claim(
            "WLMC beats group-blind scaling",
            f"{ratio}, WLMC's over that of each method that sees only the score.",
            f"the method wlmc, one of {', '.join(GROUP_BLIND)}, and a model with a fault",
            lower("wlmc", GROUP_BLIND, *MODEL, REGIME, f"{METHOD}_before"),
        ),
        harmless("WLMC", "wlmc"),
        Claim(
            f"Multicalibrator beats WLMC{ours}",
            f"{ratio}, Multicalibrator's over WLMC's.",
            "the methods multicalibrator and wlmc, and a model with a fault",
            lower("multicalibrator", ("wlmc",), *MODEL, REGIME),
        ),
        harmless("Multicalibrator", "multicalibrator", ours),
    ]
