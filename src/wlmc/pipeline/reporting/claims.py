"""Judge each claim: one pooled effect for each regime, and each model alone after a correction."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from wlmc.pipeline.reporting.intervals import RISK, Effect, averaged, holm, pooled
from wlmc.pipeline.reporting.questions import PAPER, Measure, Question, questions
from wlmc.pipeline.reporting.results import BACKBONE, DATASET, METHOD, REGIME
from wlmc.pipeline.reporting.verdicts import Test

#: The ``model`` of a row that is of them all.
POOLED = "pooled"
COLUMNS = (
    *("claim", "whose", "measure", "scale", "needs", "threshold"),
    *("regime", "condition", "breaks_assumption", "model", "count"),
    *("estimate", "low", "high", "low_here", "high_here", "p_holm", "verdict"),
)
Row = dict[str, Any]


def judge(
    runs: pd.DataFrame | None, curve: pd.DataFrame | None, titles: dict[str, str]
) -> pd.DataFrame:
    """A row for each test. Its ``count`` is of the models that it pools, or of seeds or samples."""
    rows = [row for q in ([] if runs is None else questions(runs, titles)) for row in tests_of(q)]
    rows += [] if curve is None else list(bound_failures(curve))
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.sort_values("whose", key=lambda whose: whose != PAPER, kind="stable")


def tests_of(question: Question) -> list[Row]:
    measure, runs = question.measure, question.runs
    # A method that the sweep varies is judged once for each of its settings.
    varied = [name for name in (METHOD, f"{METHOD}_before") if has_settings(runs, name)]
    about: Row = {"claim": question.claim, "whose": question.whose, "measure": measure.name}
    about |= {"scale": measure.scale, "needs": measure.needs, "threshold": measure.threshold}
    rows = []
    for on_purpose, family in runs.groupby("breaks_assumption"):
        of_models: list[tuple[Row, Effect]] = []
        cases = family.groupby(["condition", *varied, REGIME], observed=True)
        for (condition, *names), case in cases:
            place = about | {"regime": " · ".join(names), "condition": condition}
            place["breaks_assumption"] = on_purpose
            effects: dict[str, list[Effect]] = {}
            for (dataset, backbone), own in case.groupby([DATASET, BACKBONE], observed=True):
                effect = floored(measure.effect(own), measure, own)
                effects.setdefault(dataset, []).append(effect)
                model = {"model": f"{dataset} · {backbone}", "count": own["seed"].nunique()}
                of_models.append((place | model, effect))
            rows.append(place | together(list(effects.values()), measure, case))
        rows += after_holm(of_models, measure)
    return rows


def together(by_dataset: list[list[Effect]], measure: Measure, runs: pd.DataFrame) -> Row:
    """What is undecided for models in general may be decided "here", for these very models."""
    effects = [effect for own in by_dataset for effect in own]
    general, here = (
        judged(floored(effect, measure, runs), measure)
        for effect in (pooled(by_dataset), averaged(effects))
    )
    if general["verdict"] == "undecided" and here["verdict"] != "undecided":
        general["verdict"] = f"{here['verdict']} here"
    limits = {"low_here": here["low"], "high_here": here["high"]}
    return {"model": POOLED, "count": len(effects)} | general | limits


def has_settings(runs: pd.DataFrame, title: str) -> bool:
    return f"{METHOD}_before" in runs and runs[title].nunique() > 1


def floored(effect: Effect, measure: Measure, runs: pd.DataFrame) -> Effect:
    """A share of 0 or 1 has no spread, yet is not certain. It gets at least the error of Agresti
    and Coull (1998), with each model's seed as one trial."""
    if measure.scale != "share":
        return effect
    trials = len(runs.drop_duplicates([DATASET, BACKBONE, "seed"]))
    share = (effect.estimate * trials + 2) / (trials + 4)
    return effect._replace(least_error=np.sqrt(share * (1 - share) / (trials + 4)))


def judged(effect: Effect, measure: Measure) -> Row:
    interval = np.array(effect.interval)
    shown = {"ratio": np.exp(interval), "share": interval.clip(0, 1), "points": interval}
    estimate, low, high = shown[measure.scale].tolist()
    verdict = Test("", estimate, low, high, measure.needs, measure.threshold).verdict
    return {"estimate": estimate, "low": low, "high": high, "verdict": verdict}


def after_holm(tests: list[tuple[Row, Effect]], measure: Measure) -> Iterator[Row]:
    """Each interval stands alone, but a verdict must survive the correction for all these tests."""
    null = np.log(measure.threshold) if measure.scale == "ratio" else measure.threshold
    adjusted = holm(np.array([effect.p_value(null) for _, effect in tests]))
    for (place, effect), p_value in zip(tests, adjusted, strict=True):
        row = place | judged(effect, measure) | {"p_holm": p_value}
        yield row if p_value < RISK else row | {"verdict": "undecided"}


def bound_failures(curve: pd.DataFrame) -> Iterator[Row]:
    """With the interval of Clopper and Pearson."""
    bounded = curve.dropna(subset="failures").astype({"failures": int})
    bounded["breaks_assumption"] = bounded.get("breaks_assumption", np.nan) == 1
    by = ["breaks_assumption", "regime"]
    totals = bounded.groupby(by, sort=False)[["failures", "repeats"]].sum()
    for (on_purpose, regime), (failed, trials) in totals.iterrows():
        low = betaincinv(failed, trials - failed + 1, RISK / 2) if failed else 0.0
        high = betaincinv(failed + 1, trials - failed, 1 - RISK / 2) if failed < trials else 1.0
        test = Test("", failed / trials, low, high, "below", RISK)
        yield {
            **{"claim": "The finite-sample bound holds", "whose": PAPER, "scale": "share"},
            **{"measure": "Share of synthetic samples beyond it", "needs": "below"},
            **{"threshold": RISK, "regime": regime, "condition": "", "model": POOLED},
            **{"breaks_assumption": on_purpose, "count": trials, "estimate": test.estimate},
            **{"low": low, "high": high, "low_here": low, "high_here": high},
            "verdict": test.verdict,
        }
