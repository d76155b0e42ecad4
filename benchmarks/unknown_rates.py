"""Do the error bars hold when the rates are `Estimated`, or learned from `Annotators`?"""

import argparse
import warnings
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import wlmc
from benchmarks import real_labels
from benchmarks.error_bars import BY_GROUP, outcomes, predictor, world_at
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.arrays import Bools, Floats, Ints
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.result import Audit
from wlmc.randomness import stream

#: Each regime's true false-positive and false-negative rate. The second often counts no error.
REGIMES = {"noisy": (0.1, 0.3), "noisy, rare errors": (0.01, 0.03), "pu, prior": (0, 0.5)}
#: Rows, and the repeats at that size.
SIZES = {20_000: 600, 1_000_000: 150}
CHECKED = (50, 200, 1_000)
#: Each annotator's false-positive and false-negative rate.
ANNOTATORS = np.array([(0.05, 0.25), (0.25, 0.05), (0.1, 0.2), (0.3, 0.3), (0.02, 0.08)])
ANNOTATOR_SIZES = {2_000: 300, 20_000: 200, 1_000_000: 10}
#: A crowd: its workers, the votes on a row, and the range of each worker's two rates.
CROWD, CROWD_VOTES, CROWD_RATES = 100, 3, (0.03, 0.35)
#: crowd-kit is slow, so it gets the first repeats only.
PEER_REPEATS, PEER_ROWS = 10, 20_000


def audits(
    rows: Ints, labels: wlmc.Supervision, seed: int
) -> tuple[list[dict[str, object]], Audit]:
    """The perfect predictor's outcomes, and in every other repeat the faulty one's."""
    auditor = Auditor(rows * 0.0, world_at(None).groups.iloc[rows], draws=500, random_state=seed)
    found = []
    for name in ["faulty", "perfect"][seed % 2 :]:
        scores, truth = predictor(name, None)
        result = auditor.with_scores(scores[rows]).audit(labels)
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
            labels = wlmc.PU(said, design="one-sample", prior=prior)
        else:
            while True:
                totals = checked - positives, positives
                counts = rng.binomial(totals, [alpha, beta])
                # Rates that add up to 1 are refused, and a user would check more rows.
                if np.sum(counts / totals) < 1:
                    break
            rates = list(map(wlmc.Estimated.from_counts, counts, totals))
            labels = wlmc.Noisy(said, false_positive_rate=rates[0], false_negative_rate=rates[1])
            zeros += counts.min() == 0
        trials += audits(rows, labels, repeat)[0]
    about = {"regime": regime, "rows": f"{size:,}", "checked": checked, "repeats": repeats}
    return about | {"a count of 0": round(100 * zeros / repeats)} | summary(trials)


def simulated_votes(y: Bools, count: int, rng: np.random.Generator) -> tuple[Floats, Ints, Floats]:
    """Votes, who cast them, and the true rates. From three annotators on, a tenth are missing."""
    rates, voter = ANNOTATORS[:count], np.tile(np.arange(count), (len(y), 1))
    if count == CROWD:
        rates = rng.uniform(*CROWD_RATES, (CROWD, 2))
        steps = rng.integers(1, CROWD // CROWD_VOTES, (len(y), CROWD_VOTES))
        voter = (rng.integers(CROWD, size=(len(y), 1)) + steps.cumsum(axis=1)) % CROWD
    wrong = rng.random(voter.shape) < rates[voter, y[:, None] * 1]
    gaps = rng.random(voter.shape) < (0.1 if count > 2 else 0)
    return np.where(gaps, np.nan, y[:, None] ^ wrong), voter, rates


def dawid_skene(votes: Floats, voter: Ints) -> Floats:
    from crowdkit.aggregation import DawidSkene

    task, column = np.nonzero(~np.isnan(votes))
    long = {"task": task, "worker": voter[task, column], "label": votes[task, column].astype(int)}
    errors = DawidSkene(n_iter=300, tol=1e-8).fit(pd.DataFrame(long)).errors_.sort_index()
    return np.column_stack([errors[0].xs(1, level="label"), errors[1].xs(0, level="label")])


def annotators(count: int, size: int, repeats: int, with_peer: bool = True) -> dict[str, object]:
    warnings.simplefilter("ignore")
    world, rng, trials, errors = world_at(None), stream(size + count, "annotators"), [], []
    for repeat in range(repeats):
        rows = rng.integers(len(world.eta), size=size)
        votes, voter, rates = simulated_votes(rng.random(size) < world.eta[rows], count, rng)
        found, result = audits(
            rows, wlmc.Annotators(votes, voter if count == CROWD else None), repeat
        )
        trials += found
        if with_peer and repeat < PEER_REPEATS and size <= PEER_ROWS:
            ours = result.annotators[["false_positive_rate", "false_negative_rate"]].to_numpy()
            errors.append(
                [np.mean((own - rates) ** 2) for own in (ours, dawid_skene(votes, voter))]
            )
    rmse = [f"{own:.4f}" for own in np.sqrt(np.mean(errors, axis=0))] if errors else ["", ""]
    about = {"annotators": count, "rows": f"{size:,}", "repeats": repeats}
    return about | summary(trials) | dict(zip(("error in rates", "crowd-kit's"), rmse, strict=True))


def real_crowd(data: Path) -> pd.DataFrame:
    own = real_labels.load("product pairs", data)
    found = []
    for trained_on, scores in own.scores.items():
        with warnings.catch_warnings(action="ignore"):
            result = wlmc.audit(scores, wlmc.Annotators(own.votes, own.workers), own.groups)
        gaps = {
            "gap from the votes": result.groups["gap"][0],
            "true gap": np.mean(own.truth - scores),
        }
        found.append({"score trained on": trained_on, "status": result.status, **gaps})
    return pd.DataFrame(found).round(3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["estimated", "annotators"])
    parser.add_argument("--data", type=Path, help="holds product_pairs")
    options = parser.parse_args()
    if "estimated" in options.tables:
        cases = [(r, size, n, SIZES[size]) for r, size, n in product(REGIMES, SIZES, CHECKED)]
        publish("estimated", pd.DataFrame(in_parallel(estimated, cases)))
    if "annotators" in options.tables:
        cases = [(n, *size) for n in (2, 3, 4, 5) for size in ANNOTATOR_SIZES.items()]
        cases += [(CROWD, size, 50) for size in (2_000, 20_000)]
        publish("annotators", pd.DataFrame(in_parallel(annotators, cases)))
        publish("real_crowd", real_crowd(options.data))


if __name__ == "__main__":
    main()
