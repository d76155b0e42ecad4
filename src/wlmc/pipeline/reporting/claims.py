"""The paper's claims, each judged by tests whose intervals come from the results."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from wlmc.arrays import Floats
from wlmc.pipeline.reporting.intervals import RISK, bootstrap, change, mc_ratio
from wlmc.pipeline.reporting.results import (
    BACKBONE,
    BROKEN,
    DATASET,
    METHOD,
    REGIME,
    before_correcting,
    beside,
    with_condition,
)
from wlmc.pipeline.reporting.verdicts import Claim, Test

GROUP_BLIND = ("platt", "temperature", "histogram", "multicalibrator_no_groups")
OURS = "multicalibrator"
#: Any other corrector that uses weak labels, ours or a researcher's, gets claims of its own.
PAPERS_AND_BASELINES = ("none", "wlmc", *GROUP_BLIND)
LEAST_CORRELATION, LEAST_COVERAGE = 0.9, 0.9
#: Below this MC, a weak estimate from some thousands of rows is mostly noise.
SMALL_MC = 0.01
#: Fewer points than this give no correlation worth an interval.
LEAST_POINTS = 5
#: A Brier score that rises by less than this many points is not harmed.
HARMLESS = 0.1
MODEL = [DATASET, BACKBONE]


def tracking(runs: pd.DataFrame) -> Iterator[Test]:
    def correlation(weak: Floats, oracle: Floats) -> float:
        return float(pd.Series(weak).corr(pd.Series(oracle)))

    def coverage(weak: Floats, oracle: Floats, below: Floats, above: Floats) -> float:
        """A missing interval is NaN, and so holds nothing."""
        return float(np.mean((weak - below <= oracle) & (oracle <= weak + above)))

    both: dict[str, str | None] = {"weak_mc": "weak_resampled", "oracle_mc": "oracle_resampled"}
    runs = runs.assign(
        below=runs["weak_mc"] - runs["weak_mc_low"], above=runs["weak_mc_high"] - runs["weak_mc"]
    )
    for regime, cell in runs.groupby(REGIME, observed=True):
        for is_small, part in cell.groupby(cell["oracle_mc"] < SMALL_MC):
            if len(part) >= LEAST_POINTS:
                case = f"{regime}: correlation, MC {'under' if is_small else 'from'} {SMALL_MC:.0%}"
                r, low, high = np.clip(bootstrap(part, correlation, both), -1, 1).tolist()
                yield Test(case, r, low, high, "above", LEAST_CORRELATION, judged=not is_small)
        missing = cell[["below", "above"]].isna().any(axis=1).sum()
        case = f"{regime}: share within the interval" + f" ({missing} missing)" * bool(missing)
        limits = both | {"below": None, "above": None}
        estimate, low, high = np.clip(bootstrap(cell, coverage, limits), 0, 1).tolist()
        yield Test(case, estimate, low, high, "above", LEAST_COVERAGE)


def has_fault(runs: pd.DataFrame) -> pd.Series:
    """For each run, whether the oracle finds its uncorrected model at fault in most seeds."""
    return before_correcting(runs, runs["oracle_p_value"] < RISK) > 0.5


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
    bounded = curve.dropna(subset="failures").astype({"failures": int})
    totals = bounded.groupby("regime", sort=False)[["failures", "repeats"]].sum()
    for regime, (failed, trials) in totals.iterrows():
        low = betaincinv(failed, trials - failed + 1, 0.025) if failed else 0.0
        high = betaincinv(failed + 1, trials - failed, 0.975) if failed < trials else 1.0
        yield Test(f"{regime}: {failed} of {trials}", failed / trials, low, high, "below", RISK)


def judge(
    runs: pd.DataFrame | None, curve: pd.DataFrame | None, titles: dict[str, str]
) -> list[Claim]:
    faulty = None if runs is None else with_condition(runs)[has_fault(runs)]
    faultless = None if runs is None else runs[~has_fault(runs)]

    def lower(method: str, others: tuple[str, ...], *by: str) -> list[Test]:
        if faulty is None:
            return []
        return [test for other in others for test in lower_mc(faulty, method, other, list(by))]

    def harmless(name: str, method: str, whose: str = "") -> Claim:
        return Claim(
            f"{name} does no harm where there is nothing to correct{whose}",
            "For each model without a fault: the change in its Brier score, in points.",
            f"the method {method}, and a model without a fault",
            [] if faultless is None else list(no_harm(faultless, method)),
        )

    ratio = "For each model with a fault: the ratio of oracle MCs"

    def of_another(method: str) -> list[Claim]:
        name, whose = titles[method], " (our claim, not the paper's)" * (method == OURS)
        return [
            Claim(
                f"{name} lowers MC without clean labels{whose}",
                f"{ratio}, after over before.",
                f"the method {method}, and a model with a fault",
                lower(method, ("none",), *MODEL, REGIME),
            ),
            Claim(
                f"{name} beats WLMC{whose}",
                f"{ratio}, its own over WLMC's.",
                f"the methods {method} and wlmc, and a model with a fault",
                lower(method, ("wlmc",), *MODEL, REGIME),
            ),
            harmless(name, method, whose),
        ]

    weak = [] if runs is None else runs.loc[runs["labels"] == "weak", "method"].unique()
    others = [method for method in weak if method not in PAPERS_AND_BASELINES]
    several = runs is not None and min(runs[REGIME].nunique(), runs[BACKBONE].nunique()) > 1
    return [
        Claim(
            "Weak estimates track the oracle",
            "The correlation of weak and oracle MC, and the share of runs whose weak 95% interval "
            f"holds the oracle's MC. Under {SMALL_MC:.0%} an estimate is mostly noise, which its "
            "interval should show, so the correlation there is shown and not judged.",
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
            "Oracle MC after over before, as a geometric mean over the models with a fault. Broken "
            f"ones, with an MC of {BROKEN:.0%} or more, are apart from sound ones.",
            "the method wlmc, and a model with a fault",
            lower("wlmc", ("none",), DATASET, "condition", REGIME),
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
        *(claim for method in others for claim in of_another(method)),
    ]
