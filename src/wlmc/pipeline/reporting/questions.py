"""The paper's claims and our own questions: what each measures, and on which runs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Literal, NamedTuple

import pandas as pd

from wlmc.pipeline.reporting.intervals import RISK, Effect, change, log_mc_ratio, mean_effect
from wlmc.pipeline.reporting.results import agree, before_correcting, beside, with_condition

PAPER, OURS = "the paper's", "ours"
GROUP_BLIND = ("platt", "temperature", "histogram", "multicalibrator_no_groups")
#: Any other corrector that uses weak labels, ours or a researcher's, gets questions of its own.
PAPERS_AND_BASELINES = ("none", "wlmc", *GROUP_BLIND)
#: Margins at 95% should agree about that often. This leaves room for the noise in a share.
LEAST_AGREEING = 0.9
#: A Brier score that rises by less than this many points is not harmed.
HARMLESS = 0.1


class Measure(NamedTuple):
    """An effect on one model, which a claim needs on one side of a threshold."""

    name: str
    effect: Callable[[pd.DataFrame], Effect]
    needs: Literal["below", "above"]
    threshold: float
    scale: Literal["ratio", "points", "share"]  # The effect of a ratio is its logarithm.


class Question(NamedTuple):
    claim: str
    whose: str
    measure: Measure
    runs: pd.DataFrame  # Their column "condition" keeps sound and broken models apart.


def share_agreeing(runs: pd.DataFrame) -> Effect:
    return mean_effect(runs["seed"], agree(runs).to_numpy(float))


AGREEING = Measure(
    "Share of runs within both margins", share_agreeing, "above", LEAST_AGREEING, "share"
)
MC_LEFT = Measure("Oracle MC, after over before", log_mc_ratio, "below", 1, "ratio")
BRIER_RISE = Measure(
    "Rise in Brier score, in points", partial(change, measure="brier"), "below", HARMLESS, "points"
)


def has_fault(runs: pd.DataFrame) -> pd.Series:
    """For each run, whether the oracle finds its uncorrected model at fault in most seeds."""
    return before_correcting(runs, runs["oracle_p_value"] < RISK) > 0.5


def questions(runs: pd.DataFrame, titles: dict[str, str]) -> Iterator[Question]:
    """Some may have no runs in this sweep."""
    runs = with_condition(runs)
    faulty, sound = runs[has_fault(runs)], runs[runs["condition"] == "sound"]
    audited = runs[runs["weak_p_value"].notna()]

    def paired(among: pd.DataFrame, method: str, other: str = "none") -> pd.DataFrame:
        both = beside(among, other)
        return both[both["method"] == method]

    def lowers(method: str, whose: str) -> Question:
        claim = f"{titles[method]} lowers MC without clean labels"
        return Question(claim, whose, MC_LEFT, paired(faulty, method))

    def harmless(method: str) -> Question:
        claim = f"{titles[method]} does a sound model no harm"
        return Question(claim, OURS, BRIER_RISE, paired(sound, method))

    def beats(method: str, other: str) -> Question:
        claim = f"{titles[method]} beats {titles[other]}"
        measure = MC_LEFT._replace(name="Oracle MC, the first's over the second's")
        return Question(claim, OURS, measure, paired(faulty, method, other))

    yield Question(
        "Weak estimates agree with the oracle", PAPER, AGREEING, audited.assign(condition="")
    )
    yield lowers("wlmc", PAPER)
    yield harmless("wlmc")
    yield from (beats("wlmc", other) for other in GROUP_BLIND)
    for method in runs.loc[runs["labels"] == "weak", "method"].unique():
        if method not in PAPERS_AND_BASELINES:
            yield from (lowers(method, OURS), harmless(method), beats(method, "wlmc"))
