"""Correcting with raw features: the Multicalibrator beside MCGrad, in log loss."""

import argparse
import logging
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks import finding, raw_tables
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.inputs.arrays import Bools, Floats
from wlmc.inputs.randomness import stream
from wlmc.simulation.features import feature_world

#: The false-positive and the false-negative rate of each kind of label.
RATES = {"clean": (0.0, 0.0), "noisy": (0.1, 0.3)}
#: Scores are clipped to this before a log loss, since MCGrad's from noisy labels can be 0 or 1.
MARGIN = 1e-3
#: Gains in log loss are shown in these units.
UNIT = 1e-4


def observed(truth: Bools, regime: str) -> Bools:
    false_positive, false_negative = RATES[regime]
    chance = np.where(truth, 1 - false_negative, false_positive)
    return stream(0, "features", regime).random(len(truth)) < chance


def mcgrad(fitting: raw_tables.Scored, judged: raw_tables.Scored, regime: str) -> Floats:
    """With its defaults, fitted to the observed labels through the true rates."""
    from mcgrad.methods import MCGrad

    logging.getLogger("mcgrad").setLevel(logging.ERROR)
    low, width = RATES[regime][0], 1 - sum(RATES[regime])
    numbers = list(fitting.features.select_dtypes("number"))
    categories = [name for name in fitting.features if name not in numbers]

    def frame(rows: raw_tables.Scored) -> pd.DataFrame:
        named = {name: rows.features[name].astype(object).map(str) for name in categories}
        # It keeps no round if a score is 0 or 1.
        return rows.features.assign(**named, score=low + width * rows.scores.clip(1e-5, 1 - 1e-5))

    columns = {
        "prediction_column_name": "score",
        "categorical_feature_column_names": categories or None,
        "numerical_feature_column_names": numbers,
    }
    train = frame(fitting).assign(label=observed(fitting.truth, regime).astype(int))
    model = MCGrad().fit(df_train=train, label_column_name="label", **columns)
    if not model.mr:
        return judged.scores
    return np.clip((model.predict(df=frame(judged), **columns) - low) / width, 0, 1)


def ours(fitting: raw_tables.Scored, judged: raw_tables.Scored, regime: str) -> Floats:
    seen, (false_positive, false_negative) = observed(fitting.truth, regime), RATES[regime]
    labels = wlmc.Noisy(
        seen, false_positive_rate=false_positive, false_negative_rate=false_negative, variation=1
    )
    with warnings.catch_warnings(action="ignore"):
        model = wlmc.Multicalibrator().fit(
            fitting.scores,
            labels if regime == "noisy" else wlmc.Clean(seen),
            features=fitting.features,
        )
        return model.predict(judged.scores, features=judged.features)


def losses(scores: Floats, truth: Bools | Floats) -> Floats:
    clipped = scores.clip(MARGIN, 1 - MARGIN)
    return -(truth * np.log(clipped) + (1 - truth) * np.log1p(-clipped)) / UNIT


def gains(before: Floats, truth: Bools | Floats, mine: Floats, theirs: Floats) -> dict[str, float]:
    base, of_mine, of_theirs = (losses(scores, truth) for scores in (before, mine, theirs))
    error = (of_theirs - of_mine).std() / np.sqrt(len(base))
    return {"ours": (base - of_mine).mean(), "MCGrad": (base - of_theirs).mean(), "error": error}


def on_a_table(name: str, regime: str, data: Path) -> dict[str, object]:
    fitting, judged = raw_tables.scored(name, data)
    outputs = ours(fitting, judged, regime), mcgrad(fitting, judged, regime)
    case = {"case": name, "regime": regime, "unseen": name in raw_tables.UNSEEN}
    return case | gains(judged.scores, judged.truth, *outputs)


def in_a_world(shape: str, regime: str) -> dict[str, object]:
    """It is judged by the true probabilities."""
    rng = stream(0, "worlds of features", shape)
    seen, new = (feature_world(shape, 0.8, 12_000, 20, rng) for _ in range(2))
    fitting = raw_tables.Scored(seen.scores, seen.features, rng.random(12_000) < seen.eta)
    judged = raw_tables.Scored(new.scores, new.features, new.eta > 0.5)
    outputs = ours(fitting, judged, regime), mcgrad(fitting, judged, regime)
    case = {"case": shape, "regime": regime, "unseen": shape in finding.UNSEEN}
    return case | gains(new.scores, new.eta, *outputs)


def gains_table(runs: list[dict[str, object]]) -> pd.DataFrame:
    table, shown = pd.DataFrame(runs), {}
    for regime, cases in table.set_index("case").groupby("regime"):
        parts = {
            "**Mean of the seen**": cases[~cases["unseen"]],
            "**Mean of the unseen**": cases[cases["unseen"]],
        }
        means = pd.DataFrame(
            {name: part[["ours", "MCGrad"]].mean() for name, part in parts.items()}
        )
        cases = cases.rename(
            lambda name, seen=cases["unseen"]: name + " (unseen)" * int(seen[name])
        )
        every = pd.concat([cases, means.T])
        for name in ("ours", "MCGrad"):
            shown[f"{regime}: {name}"] = every[name].map("{:z.0f}".format)
        ratios = (means.loc["ours"] / means.loc["MCGrad"]).map("{:.2f} times".format)
        ratios = ratios.where(means.loc["MCGrad"] > 0, "")  # A ratio to a loss would mean nothing.
        lead = (cases["ours"] - cases["MCGrad"]).map("{:+z.0f}".format)
        margin = (2 * cases["error"]).map(" ± {:.0f}".format)
        shown[f"{regime}: lead"] = pd.concat([lead + margin, ratios])
    return pd.DataFrame(shown).rename_axis("").reset_index()


def harm(regime: str, rows: int, seed: int) -> dict[str, object]:
    """What a fit adds to the Brier score of a perfect predictor, with 20 features."""
    rng = stream(seed, "harm with features", regime, str(rows))
    seen, new = (feature_world("none", 0, size, 20, rng) for size in (rows, 2_000))
    labels = finding.labels_of(rng.random(rows) < seen.eta, regime, rng)
    with warnings.catch_warnings(action="ignore"):
        model = wlmc.Multicalibrator().fit(
            seen.scores, labels, features=seen.features, despite_contradictions=True
        )
    added = np.mean((model.predict(new.scores, features=new.features) - new.eta) ** 2)
    return {"labels": regime, "rows": f"{rows:,}", "changed": model.changed_, "added": added}


def harm_table(runs: list[dict[str, object]]) -> pd.DataFrame:
    cases = pd.DataFrame(runs).groupby(["labels", "rows"], sort=False)
    shown = {
        "samples": cases.size(),
        "changed": cases["changed"].sum(),
        "Brier score added, mean": cases["added"].mean().map("{:.5f}".format),
        "its standard error": cases["added"].sem().map("{:.5f}".format),
        "worst": cases["added"].max().map("{:.5f}".format),
    }
    return pd.DataFrame(shown).reset_index()


#: A few samples make nearly all of the harm, so its mean needs many. Small ones make the most.
HARM = [
    (regime, rows, seed)
    for regime in ("clean", "noisy", "pu", "gold")
    for rows, samples in ((500, 200), (4_000, 25))
    for seed in range(1_000, 1_000 + samples)
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="See docs/evidence/features.md.")
    cases = product(raw_tables.TABLES, RATES, [parser.parse_args().data])
    publish("features on tables", gains_table(in_parallel(on_a_table, cases)))
    cases = product(finding.SEEN + finding.UNSEEN, RATES)
    publish("features in worlds", gains_table(in_parallel(in_a_world, cases)))
    publish("features harm", harm_table(in_parallel(harm, HARM)))


if __name__ == "__main__":
    main()
