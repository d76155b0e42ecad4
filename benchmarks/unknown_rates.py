"""Do the error bars hold when the rates are `Estimated`, or learned from `Annotators`?"""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

import wlmc
from benchmarks import real_labels
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from benchmarks.repeats import SUSPECT
from wlmc.auditing.result import Audit
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.randomness import stream
from wlmc.simulation.coverage import BY_GROUP, outcomes, predictor, world_at
from wlmc.simulation.crowds import CROWD, simulated_votes

#: Each regime's true false-positive and false-negative rate. The second often counts no error.
REGIMES = {"noisy": (0.1, 0.3), "noisy, rare errors": (0.01, 0.03), "pu, prior": (0, 0.5)}
#: Rows, and the repeats at that size. A line with too many false alarms gets five times as many.
SIZES = {20_000: 200, 1_000_000: 60}
CHECKED = (50, 200, 1_000)
ANNOTATOR_SIZES = {2_000: 100, 20_000: 30}
#: How errors may break Dawid and Skene's model: their logit's slope in the score's logit, the
#: standard deviation of a row's difficulty, and the share of rows on which all voters guess.
MISFITS = {
    "follow the score": (0.3, 0, 0),
    "hard rows": (0, 0.7, 0),
    "very hard rows": (0, 1.5, 0),
    "guesses": (0, 0, 0.25),
}
#: The annotators, the rows and the repeats at which each misfit is tried.
MISFIT_SIZES = ((2, 2_000, 40), (3, 700, 40), (3, 2_000, 60), (3, 20_000, 20))
#: A real table's sample, and what its faulty score adds to the faultless one's logit.
REAL_ROWS, REAL_SHIFT = 5_000, 1.0
DRAWS = 500
#: crowd-kit is slow, so it gets the first repeats only.
PEER_REPEATS = 3


def audits(
    rows: Ints, labels: wlmc.Supervision, seed: int
) -> tuple[list[dict[str, object]], Audit]:
    """The perfect predictor's outcomes, and in every other repeat the faulty one's."""
    groups, found = world_at(None).groups.iloc[rows], []
    for name in ["faulty", "perfect"][seed % 2 :]:
        scores, truth = predictor(name, None)
        with warnings.catch_warnings(action="ignore", category=wlmc.AssumptionWarning):
            result = wlmc.audit(scores[rows], labels, groups, draws=DRAWS, random_state=seed)
        found.append({"predictor": name, **outcomes(result, truth)})
    return found, result


def summary(trials: list[dict[str, object]]) -> dict[str, float]:
    mean = pd.DataFrame(trials).groupby("predictor").mean()
    shares = {
        "accused": mean["accused"]["perfect"],
        "covered": mean[["mc_covered", "cells_covered", *BY_GROUP]].min(axis=None),
        "contradicted": mean["warned"].max(),
        "power": mean["accused"]["faulty"],
    }
    return {name: round(100 * float(share), 1) for name, share in shares.items()}


def estimated(regime: str, size: int, checked: int, repeats: int) -> dict[str, object]:
    world, rng = world_at(None), stream(size + checked, "estimated", regime)
    (alpha, beta), trials, zeros = REGIMES[regime], [], 0
    for repeat in range(repeats):
        rows = rng.integers(len(world.eta), size=size)
        said = rng.random(size) < alpha + (1 - alpha - beta) * world.eta[rows]
        positives = int(rng.binomial(checked, world.eta.mean()))
        if regime == "pu, prior":
            prior = wlmc.Estimated.from_counts(positives, checked)
            labels = wlmc.PU(said, design="one-sample", prior=prior, variation=1)
        else:
            while True:
                totals = checked - positives, positives
                counts = rng.binomial(totals, [alpha, beta])
                # Rates that add up to 1 are refused, and a user would check more rows.
                if np.sum(counts / totals) < 1:
                    break
            rates = list(map(wlmc.Estimated.from_counts, counts, totals))
            labels = wlmc.Noisy(
                said, false_positive_rate=rates[0], false_negative_rate=rates[1], variation=1
            )
            zeros += counts.min() == 0
        trials += audits(rows, labels, repeat)[0]
    if summary(trials)["accused"] > 100 * SUSPECT and repeats == SIZES[size]:
        return estimated(regime, size, checked, 5 * repeats)
    about = {"regime": regime, "rows": f"{size:,}", "checked": checked, "repeats": repeats}
    return about | {"a count of 0": round(100 * zeros / repeats)} | summary(trials)


def dawid_skene(votes: Floats, voter: Ints) -> Floats:
    from crowdkit.aggregation import DawidSkene

    task, column = np.nonzero(~np.isnan(votes))
    long = {"task": task, "worker": voter[task, column], "label": votes[task, column].astype(int)}
    errors = DawidSkene(n_iter=300, tol=1e-8).fit(pd.DataFrame(long)).errors_.sort_index()
    return np.column_stack([errors[0].xs(1, level="label"), errors[1].xs(0, level="label")])


def annotators(count: int, size: int, repeats: int) -> dict[str, object]:
    warnings.simplefilter("ignore")
    world, rng, trials, errors = world_at(None), stream(size + count, "annotators"), [], []
    for repeat in range(repeats):
        rows = rng.integers(len(world.eta), size=size)
        votes, voter, rates = simulated_votes(rng.random(size) < world.eta[rows], count, rng)
        found, result = audits(
            rows, wlmc.Annotators(votes, voter if count == CROWD else None), repeat
        )
        trials += found
        if repeat < PEER_REPEATS:
            ours = result.annotators[["false_positive_rate", "false_negative_rate"]].to_numpy()
            errors.append(
                [np.mean((each - rates) ** 2) for each in (ours, dawid_skene(votes, voter))]
            )
    rmse = [f"{error:.4f}" for error in np.sqrt(np.mean(errors, axis=0))]
    about = {"annotators": count, "rows": f"{size:,}", "repeats": repeats}
    return about | summary(trials) | dict(zip(("error in rates", "crowd-kit's"), rmse, strict=True))


def misfit(name: str, count: int, size: int, repeats: int) -> dict[str, object]:
    """Annotators who err 15% of the time on an ordinary row."""
    world, rng, trials = world_at(None), stream(size + count, "misfit", name), []
    slope, difficulty, guessed = MISFITS[name]
    for repeat in range(repeats):
        rows = rng.integers(len(world.eta), size=size)
        y, logits = rng.random(size) < world.eta[rows], logit(world.eta[rows])
        error = logit(0.15) + difficulty * rng.normal(size=size)
        error += np.where(y, -slope, slope) * (logits - logits.mean())
        error[rng.random(size) < guessed] = 0
        votes = y[:, None] ^ (rng.random((size, count)) < expit(error)[:, None])
        trials += audits(rows, wlmc.Annotators(votes), repeat)[0]
    about = {"errors": name, "annotators": count, "rows": f"{size:,}", "repeats": repeats}
    return about | summary(trials)


def real_crowd(name: str, data: Path, repeats: int) -> dict[str, object]:
    """The table is the population, so its faultless score is exactly that."""
    warnings.simplefilter("ignore")
    table, rng = real_labels.load(name, data), stream(0, "real crowd", name)
    members, faultless = table.members, table.faultless
    statuses: dict[float, list[str]] = {0: [], REAL_SHIFT: []}
    for repeat in range(repeats):
        rows = rng.integers(len(faultless), size=REAL_ROWS)
        workers = None if table.workers is None else table.workers.iloc[rows]
        labels = wlmc.Annotators(table.votes.iloc[rows], workers)
        for shift in list(statuses)[: 2 - repeat % 2]:
            scores = expit(logit(faultless[rows]) + shift)
            result = wlmc.audit(
                scores, labels, members.iloc[rows], draws=DRAWS, random_state=repeat
            )
            statuses[shift].append(result.status)
    perfect, faulty = map(np.array, statuses.values())
    shares = {
        "accused": perfect == "miscalibrated",
        "contradicted": perfect == "assumptions contradicted",
        "power": faulty == "miscalibrated",
    }
    percentages = {column: round(100 * found.mean(), 1) for column, found in shares.items()}
    return {"table": name, "repeats": repeats} | percentages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["estimated", "annotators", "misfit", "real"])
    parser.add_argument("--data", type=Path, help="holds product_pairs and judged_comments")
    options = parser.parse_args()
    if "estimated" in options.tables:
        cases = [(r, size, n, SIZES[size]) for r, size, n in product(REGIMES, SIZES, CHECKED)]
        publish("estimated", pd.DataFrame(in_parallel(estimated, cases)))
    if "annotators" in options.tables:
        cases = [(n, *size) for n in (2, 3, 4, 5) for size in ANNOTATOR_SIZES.items()]
        cases += [(CROWD, 2_000, 40), (CROWD, 20_000, 10)]
        publish("annotators", pd.DataFrame(in_parallel(annotators, cases)))
    if "misfit" in options.tables:
        cases = [(name, *size) for name in MISFITS for size in MISFIT_SIZES]
        publish("misfit", pd.DataFrame(in_parallel(misfit, cases)))
    if "real" in options.tables:
        cases = [(name, options.data, 100) for name in ("product pairs", "comments")]
        publish("real_crowd", pd.DataFrame(in_parallel(real_crowd, cases)))


if __name__ == "__main__":
    main()
