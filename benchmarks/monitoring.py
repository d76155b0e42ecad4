"""How often does the monitor alarm on right scores, and how soon on wrong ones?"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import ndtri

from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.inputs.randomness import stream
from wlmc.simulation.streams import CHANNELS, Scenario, Stream

SCENARIOS = {
    "clean": Scenario(),
    "noisy": Scenario("noisy"),
    "PU": Scenario("pu"),
    "clusters": Scenario(clustered=True),
    "weights": Scenario(weighted=True),
    "mix drifts": Scenario(mix_drifts=True),
    "tolerance": Scenario(tolerance=0.02),
    "gold": Scenario("gold"),
    "gold, weights, mix drifts": Scenario("chosen gold", weighted=True, mix_drifts=True),
    "gold, clusters": Scenario("gold", clustered=True),
}
#: Where the z-tests apply as they are. They get gold rows alone, as does a second monitor.
WITH_Z_TESTS = ("clean", "noisy", "PU", "clusters", "weights", "mix drifts", "gold")
#: A shift of the logit, and the site that has it.
FAULTS = {"everyone": (0.2, None), "one site": (0.4, "b")}
#: So few labels need larger faults, or no method would find them in time.
TIMES_FOR_GOLD = 2
#: A drift starts at any of the batches before this one, with equal chance.
LATEST_ONSET = 100


def z_tests(drawn: Stream) -> dict[str, float]:
    """The first batch at which any group's gap is significant, after Bonferroni's correction."""
    table, scenario = drawn.table, drawn.scenario
    if_0, if_1 = CHANNELS.get(scenario.regime, (0, 1))
    expected = if_0 + (if_1 - if_0) * table["score"]
    residual = (table["label"] - expected) * table.get("weight", 1)
    quartiles = table.loc[table["time"] == 0, "age"].quantile([0.25, 0.5, 0.75])
    age = np.searchsorted(quartiles, table["age"])
    parts = []
    for group in (np.zeros(len(table)), table["site"].cat.codes.to_numpy(), age):
        # Where the null gives the variance it is used, and elsewhere the units' own.
        sums = pd.DataFrame({"total": residual, "variance": expected * (1 - expected)})
        sums = sums.assign(time=table["time"], group=group, unit=table.get("cluster"))
        if scenario.clustered:
            sums = sums.groupby(["time", "group", "unit"], as_index=False).sum()
        if scenario.clustered or scenario.weighted:
            sums["variance"] = sums["total"] ** 2
        parts.append(sums.groupby(["time", "group"])[["total", "variance"]].sum().unstack())
    sums = pd.concat(parts, axis=1, keys=range(len(parts))).fillna(0).swaplevel(0, 1, axis=1)
    critical = -ndtri(0.05 / (2 * sums["total"].size))
    found = {}
    for name, seen in (("z, each batch", sums), ("z, all so far", sums.cumsum())):
        alarms = (seen["total"].abs() > critical * np.sqrt(seen["variance"])).any(axis=1)
        found[name] = alarms.idxmax() if alarms.any() else np.inf
    return found


def run(name: str, fault: str | None, seed: int) -> list[dict[str, object]]:
    scenario, rng = SCENARIOS[name], stream(seed, "monitoring", name, str(fault))
    shift, site = FAULTS.get(fault, (0.0, None))
    shift *= TIMES_FOR_GOLD if "gold" in scenario.regime else 1
    onset = int(rng.integers(LATEST_ONSET)) if fault else 0
    drawn = Stream.drawn(scenario, rng, shift, site, onset)
    results = {"monitor": drawn.watched(10 if fault else scenario.batches)}
    if name == "gold":
        drawn = drawn.gold_alone()
        results["monitor, gold alone"] = drawn.watched(10 if fault else scenario.batches)
    alarms = {key: float(result.raised_at or np.inf) for key, result in results.items()}
    alarms |= z_tests(drawn) if name in WITH_Z_TESTS else {}
    case = {"scenario": name, "fault": fault or "none"}
    return [case | {"method": key, "delay": at - onset + 1} for key, at in alarms.items()]


def summary(runs: pd.DataFrame) -> pd.Series:
    right = runs.loc[runs["fault"] == "none", "delay"]
    found = {"false alarms": f"{np.isfinite(right).sum()} of {len(right)}"}
    for fault in FAULTS:
        # An alarm before the onset is a false one, and has no delay.
        delays = runs.loc[(runs["fault"] == fault) & (runs["delay"] > 0), "delay"]
        median = np.median(delays)
        found[f"delay, {fault}"] = f"{median:g}" if np.isfinite(median) else "over half missed"
    return pd.Series(found)


def growth() -> pd.DataFrame:
    """The size of the saved state."""
    found = []
    for batches, rows in ((10, 500), (10, 200_000), (300, 500), (1_000, 500)):
        monitor, rng = Scenario().monitor(), stream(0, "growth")
        monitor.update(**Stream.drawn(Scenario(rows=rows, batches=batches), rng).arguments())
        with tempfile.TemporaryDirectory() as folder:
            monitor.save(path := Path(folder, "monitor.json"))
            found.append((f"{batches:,}", f"{batches * rows:,}", path.stat().st_size // 1000))
    return pd.DataFrame(found, columns=["past batches", "past rows", "state, kB"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--right", type=int, default=40, help="runs with right scores")
    parser.add_argument("--wrong", type=int, default=16, help="runs with each fault")
    options = parser.parse_args()
    repeats = {None: options.right} | dict.fromkeys(FAULTS, options.wrong)
    cases = [(name, f, seed) for name in SCENARIOS for f in repeats for seed in range(repeats[f])]
    runs = pd.DataFrame([row for rows in in_parallel(run, cases) for row in rows])
    table = runs.groupby(["scenario", "method"], sort=False)[["fault", "delay"]].apply(summary)
    publish("monitoring", table.reset_index())
    publish("monitoring_growth", growth())


if __name__ == "__main__":
    main()
