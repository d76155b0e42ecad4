"""`find_groups` on simulated rows: false alarms, a planted group, and power beside a peer."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtr
from sklearn.ensemble import HistGradientBoostingRegressor

import wlmc
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.arrays import Floats
from wlmc.randomness import stream
from wlmc.simulation.faults import CHANNELS, information
from wlmc.simulation.features import FeatureWorld, feature_world

RISK = 0.05
#: The kind of label, the features, and the rows in a cluster.
FAULTLESS = [
    *(("clean", columns, 1) for columns in (10, 50, 200)),
    *((regime, 10, 1) for regime in ("noisy", "pu", "gold")),
    ("clean", 10, 20),
]
#: No result on the last two was looked at until the method was fixed.
SEEN, UNSEEN = ("box", "slanted plane", "smooth"), ("ring", "product")
#: A fault is sized so that a test which knew its shape would expect this deviate from all rows.
DEVIATE = 7.0
#: The peer's trees. It is credited with the better of the two on each kind of fault.
PEERS = ({"max_depth": 2, "max_iter": 60}, {"max_depth": 4, "max_iter": 40, "learning_rate": 0.05})


def labels_of(truth: np.ndarray, regime: str, rng: np.random.Generator) -> wlmc.Supervision:
    low, high = CHANNELS[regime]
    observed = rng.random(len(truth)) < np.where(truth, high, low)
    if regime == "noisy":
        return wlmc.Noisy(observed, false_positive_rate=low, false_negative_rate=1 - high)
    if regime == "pu":
        return wlmc.PU(observed, design="one-sample", label_frequency=high)
    if regime == "gold":
        return wlmc.Gold(np.where(rng.permutation(len(truth)) < 300, truth, np.nan), observed)
    return wlmc.Clean(observed)


def found_in(world: FeatureWorld, labels: wlmc.Supervision, **design: object) -> wlmc.FoundGroups:
    with warnings.catch_warnings(action="ignore"):
        return wlmc.find_groups(world.scores, labels, world.features, **design)


def false_alarm(regime: str, columns: int, size: int, seed: int) -> dict[str, object]:
    """A cluster's rows share five of their features, and the luck that decides their labels."""
    rng = stream(seed, "false alarms", regime, str(columns), str(size))
    world, cluster = feature_world("none", 0, 2_000, columns, rng), np.arange(2_000) // size
    for name in world.features.columns[:5]:
        world.features[name] = world.features[name].to_numpy()[cluster * size]
    labels = labels_of(rng.random(2_000)[cluster] < world.eta, regime, rng)
    found = found_in(world, labels, clusters=cluster if size > 1 else None)
    case = {"labels": regime + " in 100 clusters" * (size > 1), "features": columns}
    return case | {"false alarms": found.miscalibrated}


def planted(regime: str, seed: int) -> dict[str, object]:
    """Weak labels get as many rows as hold the information of 12,000 clean ones."""
    scores = feature_world("none", 0, 100_000, 10, stream(0, "worth")).scores
    worth = information(scores, regime).sum() / information(scores, "clean").sum()
    rows, rng = int(round(12_000 / worth, -3)), stream(seed, "planted", regime)
    world = feature_world("box", 0.8, rows, 40, rng)
    found = found_in(world, labels_of(rng.random(rows) < world.eta, regime, rng))
    overlap, true = 0.0, world.fault != 0
    if len(found.groups):
        first = found.members(world.features).iloc[:, 0].to_numpy()
        overlap = (first & true).sum() / (first | true).sum()
    measured = {"found": overlap > 0.5, "overlap": overlap}
    return {"labels": regime, "rows": f"{rows:,}"} | measured


def boosted_test(world: FeatureWorld, truth: Floats, settings: dict[str, float]) -> bool:
    """Boost the residuals of half the rows, and test along that prediction on the other half."""
    residual, half = truth - world.scores, len(truth) // 2
    table, variance = world.features.assign(score=world.scores), world.scores * (1 - world.scores)
    model = HistGradientBoostingRegressor(max_bins=64, early_stopping=False, **settings)
    predicted = model.fit(table[:half], residual[:half]).predict(table[half:])
    return ndtr(-predicted @ residual[half:] / np.sqrt(predicted**2 @ variance[half:])) <= RISK


def power(shape: str, seed: int) -> dict[str, object]:
    rng = stream(seed, "power", shape)
    world = feature_world(shape, rng.choice([-1, 1]), 4_000, 20, rng)
    size = DEVIATE / np.sqrt(information(world.scores, "clean") @ world.fault**2)
    world = FeatureWorld(world.scores, world.features, size * world.fault)
    truth = rng.random(4_000) < world.eta
    peers = {i: boosted_test(world, truth, settings) for i, settings in enumerate(PEERS)}
    case = {"fault": shape + " (unseen)" * (shape in UNSEEN)}
    return case | {"find_groups": found_in(world, wlmc.Clean(truth)).miscalibrated} | peers


def means(runs: list[dict[str, object]], by: list[str]) -> pd.DataFrame:
    cases = pd.DataFrame(runs).groupby(by, sort=False)
    return cases.mean().assign(samples=cases.size())


def false_alarms_table(runs: list[dict[str, object]]) -> pd.DataFrame:
    table = means(runs, ["labels", "features"])
    every = pd.DataFrame(runs)["false alarms"]
    table.loc[("**all**", ""), :] = every.mean(), len(every)
    table["false alarms"] = table["false alarms"].map("{:.1%}".format)
    return table.astype({"samples": int}).reset_index()


def planted_table(runs: list[dict[str, object]]) -> pd.DataFrame:
    return means(runs, ["labels", "rows"]).round(2).reset_index()


def power_table(runs: list[dict[str, object]]) -> pd.DataFrame:
    table, peers = means(runs, ["fault"]), list(range(len(PEERS)))
    table.insert(1, "test on boosted residuals", table[peers].max(axis=1))
    return table.drop(columns=peers).round(2).reset_index()


def main() -> None:
    cases = [(*case, seed) for case in FAULTLESS for seed in range(200)]
    publish("finding false alarms", false_alarms_table(in_parallel(false_alarm, cases)))
    cases = list(product(("clean", "noisy", "pu"), range(30)))
    publish("finding planted", planted_table(in_parallel(planted, cases)))
    publish("finding power", power_table(in_parallel(power, product(SEEN + UNSEEN, range(100)))))


if __name__ == "__main__":
    main()
