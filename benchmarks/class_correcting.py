"""Correcting several classes: beside probmetrics on real and synthetic rows."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks.output import publish
from benchmarks.real_labels import load
from wlmc.inputs.randomness import stream
from wlmc.pipeline.real_labels.table import RealLabels
from wlmc.simulation.classes import CLASS_REGIMES, ClassWorld, labeled

BUDGET = 300
#: Each table's title, and its score that was fitted on none of its labels.
REAL = {"cifar10": ("CIFAR-10", "gold"), "relevance": ("relevance", "cheap")}
#: Random halves, and draws of the gold rows for the split whose second half shaped no setting.
SPLITS, DRAWS = 12, 6
#: probmetrics's names for its recommended temperature scaling, and structured matrix scaling.
PEERS = {"temperature": "ts-mix", "structured matrix scaling": "sms"}
FAULTS = {"none": 0, "overconfident": 0.6, "overconfident in a group": 1, "one class in a group": 2}


def peer(name: str, scores: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    from probmetrics.calibrators import get_calibrator

    calibrator = get_calibrator(PEERS[name])
    calibrator.fit(scores, y)
    return calibrator.predict_proba(new)


def real_losses(
    table: RealLabels, scores: np.ndarray, fitting: np.ndarray, judged: np.ndarray
) -> dict[tuple[str, str], float]:
    """By the labels that a way has, and its method. The first rows are the gold ones."""
    y, few = table.truth, fitting[:BUDGET]

    def ours(rows: np.ndarray, labels: wlmc.Supervision, columns: list[str]) -> np.ndarray:
        groups = table.groups[columns]
        model = wlmc.Multicalibrator().fit(
            scores[rows], labels, groups.iloc[rows], despite_contradictions=True
        )
        return model.predict(scores[judged], groups.iloc[judged])

    outputs = {("none", "left alone"): scores[judged]}
    for told, rows, said in (
        ("cheap, at face value", fitting, table.face_value),
        ("300 gold", few, y),
        ("all gold", fitting, y),
    ):
        outputs |= {(told, p): peer(p, scores[rows], said[rows], scores[judged]) for p in PEERS}
        outputs[told, "Multicalibrator"] = ours(rows, wlmc.Clean(said[rows]), [])
    if columns := list(table.groups):
        with_groups = ours(fitting, wlmc.Clean(y[fitting]), columns)
        outputs["all gold", "Multicalibrator, with the queries as groups"] = with_groups
    gold = wlmc.Gold(np.where(np.isin(fitting, few), y[fitting], np.nan), table.cheap.iloc[fitting])
    outputs["300 gold and the cheap", "Multicalibrator"] = ours(fitting, gold, [])
    at_truth = np.arange(len(judged)), y[judged]
    return {way: -np.log(output[at_truth]).mean() for way, output in outputs.items()}


def real(data: Path) -> pd.DataFrame:
    """Each mean log loss, and in how many splits `Gold`'s is lower."""
    found = {}
    for name, (title, score) in REAL.items():
        table, rng = load(name, data), stream(0, "class correcting", name)
        halves = [np.array_split(rng.permutation(len(table.truth)), 2) for _ in range(1 + SPLITS)]
        designed_on, unseen = halves.pop(0)
        redrawn = [(rng.permutation(designed_on), unseen) for _ in range(DRAWS)]
        for heading, splits in ((title, halves), (f"{title}, unseen half", redrawn)):
            losses = pd.DataFrame([real_losses(table, table.scores[score], *s) for s in splits])
            wins = losses.gt(losses.iloc[:, -1], axis=0).sum()
            counts = wins.map(f" ({{}}/{len(splits)})".format).where(
                wins.index != wins.index[-1], ""
            )
            found[heading] = losses.mean().map("{:.4f}".format) + counts
    table = pd.DataFrame(found, found[title].index).fillna("")
    return pd.concat(
        [pd.DataFrame(list(table.index), table.index, ["labels", "method"]), table], axis=1
    )


def excess(truth: np.ndarray, scores: np.ndarray) -> float:
    """The log loss over that of the true probabilities."""
    return float((truth * np.log(truth / scores)).sum(axis=1).mean())


def worlds(seed: int, rows: int, classes: int) -> tuple[ClassWorld, ClassWorld]:
    """Rows to fit on, and others to be judged on."""
    rng = stream(seed, "class worlds")
    return ClassWorld.drawn(rows, classes, rng), ClassWorld.drawn(5_000, classes, rng)


def faults(seeds: int = 4) -> pd.DataFrame:
    found = []
    for rows, fault, seed in (
        (n, f, s) for n in (300, 5_000) for f in FAULTS for s in range(seeds)
    ):
        seen, unseen = worlds(seed, rows, 10)
        scores, new = (world.scores(fault, FAULTS[fault]) for world in (seen, unseen))
        outputs = {"left alone": new} | {name: peer(name, scores, seen.y, new) for name in PEERS}
        for corrector in (wlmc.WLMC, wlmc.Multicalibrator):
            model = corrector().fit(scores, wlmc.Clean(seen.y), seen.groups)
            # WLMC can give a probability of 0, whose log loss has no limit.
            outputs[corrector.__name__] = model.predict(new, unseen.groups).clip(1e-6)
        losses = {way: excess(unseen.truth, output) for way, output in outputs.items()}
        found.append({"rows": f"{rows:,}", "fault": fault, **losses})
    means = pd.DataFrame(found).groupby(["rows", "fault"], sort=False).mean()
    return means.map("{:z.4f}".format).reset_index()


def regimes(seeds: int = 20, with_fault: int = 4) -> pd.DataFrame:
    def fitted(regime: str, fault: str, seed: int) -> tuple[bool, float, float]:
        seen, unseen = worlds(seed, 4_000, 5)
        scores, new = (world.scores(fault, FAULTS[fault]) for world in (seen, unseen))
        labels = labeled(regime, seen, stream(seed, "class labels"))
        model = wlmc.Multicalibrator().fit(scores, labels, seen.groups, despite_contradictions=True)
        after = model.predict(new, unseen.groups)
        return model.changed_, excess(unseen.truth, new), excess(unseen.truth, after)

    found = []
    for regime in CLASS_REGIMES:
        changed, _, added = np.mean([fitted(regime, "none", seed) for seed in range(seeds)], axis=0)
        line = {"labels": regime, "perfect scores changed": f"{changed * seeds:.0f} of {seeds}"}
        line["log loss added to them"] = f"{added:z.5f}"
        for fault in list(FAULTS)[1:]:
            _, before, after = np.sum([fitted(regime, fault, s) for s in range(with_fault)], axis=0)
            line[fault] = f"{after / before:.0%}"
        found.append(line)
    return pd.DataFrame(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds cifar10 and relevance")
    parser.add_argument("--only", choices=("real", "faults", "regimes"), nargs="+")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = {"faults": faults, "regimes": regimes}
    if options.data is not None:
        tables["real"] = lambda: real(options.data)
    for name, table in tables.items():
        if options.only is None or name in options.only:
            publish(f"class_{name}", table())


if __name__ == "__main__":
    main()
