"""`Gold`: its error bars, and its precision beside gold labels alone and ppi_py's PPI++."""

import argparse
import warnings
from dataclasses import dataclass
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks import real_labels
from benchmarks.error_bars import BY_GROUP, holds, outcomes, true_values
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.arrays import Bools, Floats
from wlmc.auditing.auditor import Auditor
from wlmc.randomness import stream
from wlmc.simulation.worlds import World, make_world

BUDGETS, ROWS = (100, 300, 1_000), 5_000
SIMULATED = ("even", "by group", "by score", "useless", "unequal chances")
REAL = ("diabetes", "comments", "product pairs")


@dataclass(frozen=True)
class Case:
    """A population. On real data η is the label, and ``perfect`` is the rate of a row's kind."""

    world: World
    perfect: Floats
    groups: pd.DataFrame
    #: The cheap signals, or for simulated ones the chance of a 1 for a negative and a positive.
    cheap: pd.DataFrame | tuple[Floats, Floats]
    face_value: Bools | None = None

    def sample(self, rng: np.random.Generator) -> tuple[np.ndarray, Bools, pd.DataFrame, Bools]:
        rows = rng.integers(len(self.perfect), size=ROWS)
        y = rng.random(ROWS) < self.world.eta[rows]
        if self.face_value is not None:
            return rows, y, self.cheap.iloc[rows].reset_index(drop=True), self.face_value[rows]
        said = rng.random(ROWS) < np.where(y, self.cheap[1][rows], self.cheap[0][rows])
        return rows, y, pd.DataFrame({"judge": said}), said


@cache
def case_of(name: str, data: Path | None) -> Case:
    if name in REAL:
        own = real_labels.load(name, data)
        dummies = pd.get_dummies(own.groups)
        world = World(own.truth * 1.0, own.scores["cheap"], dummies)
        return Case(world, own.faultless, dummies, own.cheap, own.face_value)
    world = make_world("score_and_group", rows=30_000)
    one, inside = np.ones_like(world.eta), world.groups["g4"].to_numpy()
    chances = {
        "by group": (np.where(inside, 0.3, 0.05), np.where(inside, 0.95, 0.7)),
        "by score": (0.02 + 0.5 * world.eta, 0.5 + 0.5 * world.eta),
        "useless": (0.3 * one, 0.3 * one),
    }
    return Case(world, world.eta, world.groups, chances.get(name, (0.1 * one, 0.85 * one)))


def peers_gaps(
    residual: Floats, cheap: Floats, checked: Bools, chance: Floats, inside: Bools
) -> list[float]:
    """From gold alone and PPI++, given each row's label and cheap label, both less its score."""
    from ppi_py import ppi_mean_pointestimate

    gold, rest = checked & inside, ~checked & inside
    if not gold.any():
        return [np.nan, np.nan]
    if gold.sum() == 1 or not rest.any():
        # PPI++ has nothing to tune its weight on, and with a weight of 0 it is gold alone.
        return [np.average(residual[gold], weights=1 / chance[gold])] * 2
    weights = {"w": 1 / chance[gold], "w_unlabeled": 1 / (1 - chance[rest])}
    powered = ppi_mean_pointestimate(residual[gold], cheap[gold], cheap[rest], **weights)
    return [np.average(residual[gold], weights=weights["w"]), float(np.ravel(powered)[0])]


def simulate(
    name: str, budget: int, repeats: int, data: Path | None = None, with_peers: bool = True
) -> dict[str, object]:
    warnings.simplefilter("ignore")
    case, rng = case_of(name, data), stream(budget, "gold", name)
    scores = {"perfect": case.perfect, "faulty": case.world.scores}
    truths = {kind: true_values(case.world, own) for kind, own in scores.items()}
    trials, errors = [], []
    for repeat in range(repeats):
        rows, y, cheap, said = case.sample(rng)
        groups, chance = case.groups.iloc[rows], np.full(ROWS, budget / ROWS)
        if name == "unequal chances":
            chance = (
                np.where(said, 4, 1) * np.where(groups["g6"], 2, 1) * (0.3 + case.world.eta[rows])
            )
            chance = np.minimum(chance * budget / chance.sum(), 0.95)
        checked = rng.random(ROWS) < chance
        labels = wlmc.Gold(np.where(checked, y, np.nan), cheap, chance if np.ptp(chance) else None)
        for kind, own in scores.items():
            result = Auditor(own[rows], groups, draws=500, random_state=repeat).audit(labels)
            brier = np.mean(own**2 - 2 * own * case.world.eta + case.world.eta)
            found = outcomes(result, truths[kind]) | {"kind": kind}
            trials.append(
                found | {"brier": holds(result.brier_interval[0], brier, result.brier_interval[1])}
            )
        if with_peers:
            members = [np.ones(ROWS, dtype=bool), *groups.to_numpy().T]
            theirs = [
                peers_gaps(y - own[rows], said - own[rows], checked, chance, m) for m in members
            ]
            errors.append(
                np.column_stack([result.groups["gap"], theirs]) - truths[kind]["gap"][:, None]
            )
    mean = pd.DataFrame(trials).groupby("kind").mean()
    covered = mean[["mc_covered", "cells_covered", "brier", *BY_GROUP]].min(axis=None)
    shares = {
        "accused": mean["accused"]["perfect"],
        "covered": covered,
        "warned": mean["warned"].max(),
    }
    found = {"cheap labels": name, "gold": budget} | {
        k: round(100 * v, 1) for k, v in shares.items()
    }
    if with_peers:
        # Only where the group has a gold label, without which the peers have no answer.
        squared = np.where(np.isnan(errors).any(axis=2, keepdims=True), np.nan, np.square(errors))
        ours, *others = np.sqrt(np.nanmean(squared, axis=0)).T
        ratios = (f"{np.nanmean(ours / own):.2f}" for own in others)
        found |= dict(zip(("error / gold alone", "error / PPI++"), ratios, strict=True))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="holds judged_comments and product_pairs")
    parser.add_argument("--repeats", type=int, default=400)
    options = parser.parse_args()
    cases = product(SIMULATED + REAL, BUDGETS, [options.repeats], [options.data])
    publish("gold", pd.DataFrame(in_parallel(simulate, cases)))


if __name__ == "__main__":
    main()
