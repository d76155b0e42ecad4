"""The audit of several classes: its false alarms, coverage and power."""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from benchmarks.real_labels import load
from wlmc.inputs.randomness import stream
from wlmc.simulation.classes import CLASS_REGIMES, GOLD, ClassWorld, labeled
from wlmc.simulation.coverage import holds

ROWS = 5_000
#: By the number of classes and the regime, how many samples have right scores. An audit's time
#: grows with the classes, and with the estimates in a matrix.
CASES = {(3, regime): 200 for regime in CLASS_REGIMES}
CASES |= {(10, regime): 96 for regime in CLASS_REGIMES}
CASES |= {(10, "clean"): 200, (10, "gold"): 200, (10, "estimated"): 48}
CASES |= {(100, "clean"): 96, (100, "gold"): 32}
#: Each fault's size in the logit. Each has an eighth as many samples.
SIZES = {"overconfident": 0.4, "one class in a group": 1.5}
CIFAR_REPEATS = 100


def trial(regime: str, classes: int, seed: int, fault: str) -> dict[str, float]:
    rng = stream(seed, "classes", regime, str(classes), fault)
    world = ClassWorld.drawn(ROWS, classes, rng)
    scores, labels = world.scores(fault, SIZES.get(fault, 0)), labeled(regime, world, rng)
    with warnings.catch_warnings(action="ignore", category=wlmc.AssumptionWarning):
        result = wlmc.audit(scores, labels, world.groups, draws=1_000, random_state=seed)
    everyone = result.by_class["top label"].groups.iloc[0]
    # The world's own mean of this differs from its population's by far less than an interval.
    gap = (world.truth - scores)[np.arange(ROWS), scores.argmax(axis=1)].mean()
    return {
        "accused": result.miscalibrated,
        "contradicted": bool(result.contradictions),
        "covered": holds(everyone.gap_low_alone, gap, everyone.gap_high_alone).all(),
        "width": everyone.gap_high_alone - everyone.gap_low_alone,
    }


def line(regime: str, classes: int, repeats: int) -> dict[str, object]:
    right = pd.DataFrame(trial(regime, classes, seed, "none") for seed in range(repeats))
    wrong = {
        fault: pd.DataFrame(trial(regime, classes, seed, fault) for seed in range(repeats // 8))
        for fault in SIZES
    }
    every = pd.concat([right, *wrong.values()])
    return {
        "classes": classes,
        "labels": regime,
        "samples": repeats,
        "false alarms": f"{100 * right['accused'].mean():.1f}",
        **{f"found: {fault}": f"{100 * wrong[fault]['accused'].mean():.0f}" for fault in SIZES},
        "contradicted": f"{100 * every['contradicted'].mean():.1f}",
        "coverage": f"{100 * every['covered'].mean():.1f}",
        "width": f"{100 * every['width'].mean():.1f}",
    }


def cifar10(data: Path) -> pd.DataFrame:
    """The network's real scores, with one person's real vote on each image."""
    table, found = load("cifar10", data), []
    scores, y, votes = table.scores["gold"], table.truth, table.face_value
    for seed in range(CIFAR_REPEATS):
        rng = stream(seed, "classes", "cifar10")
        checked = rng.permutation(len(y)) < GOLD
        plan = wlmc.choose_rows(scores, votes, budget=GOLD, random_state=seed)
        audits = {
            "alone": wlmc.audit(scores[checked], wlmc.Clean(y[checked])),
            "at random, with the votes": wlmc.audit(
                scores, wlmc.Gold(np.where(checked, y, np.nan), votes)
            ),
            "chosen, with the votes": wlmc.audit(
                scores, wlmc.Gold(np.where(plan["chosen"], y, np.nan), votes, plan["chance"])
            ),
        }
        found.append({name: audit.status == "miscalibrated" for name, audit in audits.items()})
    shares = pd.DataFrame(found).mean().map(lambda share: f"{100 * share:.0f}")
    return shares.rename_axis("300 gold labels").reset_index(name="fault found (%)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder that holds cifar10/")
    cases = [(regime, k, repeats) for (k, regime), repeats in CASES.items()]
    data = parser.parse_args().data
    publish("classes", pd.DataFrame(in_parallel(line, cases)))
    if data is not None:
        publish("classes_cifar10", cifar10(data))


if __name__ == "__main__":
    main()
