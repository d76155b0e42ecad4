"""Multicalibrator against tuned WLMC, MCGrad and HKRR. Arguments are Hydra overrides."""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Memory

import wlmc
from benchmarks import comparison, peers, problems
from benchmarks.output import RESULTS
from benchmarks.parallel import in_parallel
from wlmc.inputs.arrays import Floats

PEERS = {"WLMC": peers.tuned_wlmc, "MCGrad": peers.mcgrad, "HKRR": peers.hkrr}
memory = Memory("data/cache/peers", verbose=0)


@cache
def library_stamp() -> str:
    """WLMC's remembered results hold only for the code that gave them."""
    package = Path(wlmc.__file__).parent
    files = sorted(set(package.rglob("*.py")) - set(package.glob("pipeline/**/*.py")))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def peers_of(problem: problems.Problem) -> list[str]:
    regime = problem.about["regime"]
    # HKRR is pure Python, so it gets the first seed only.
    return (
        ["WLMC"]
        + ["MCGrad"] * (regime in ("clean", "pu_one_sample", "noisy"))
        + ["HKRR"] * (regime == "clean" and problem.about["seed"] == 0)
    )


@memory.cache(ignore=["problem"])
def remembered(peer: str, key: list[object], problem: problems.Problem) -> Floats:
    options = {"held": problem.held} if peer == "WLMC" else {}
    return PEERS[peer](problem.fitting, problem.scores, problem.groups, **options)


def solve(problem: problems.Problem) -> list[dict[str, object]]:
    rows, weights = problem.fitting, problem.fitting.labels.weights()
    key = [rows.scores, weights.positive, weights.total, rows.groups.to_numpy(), problem.held]
    key += [problem.scores, problem.groups.to_numpy(), Path(peers.__file__).read_bytes()]
    stamps = {
        "WLMC": library_stamp(),
        "MCGrad": version("mcgrad"),
        "HKRR": version("multicalibration"),
    }
    found = {"none": problem.scores}
    found["Multicalibrator"] = peers.multicalibrator(rows, problem.scores, problem.groups)
    found |= {peer: remembered(peer, [stamps[peer], *key], problem) for peer in peers_of(problem)}
    results = []
    for method, scores in found.items():
        audit = wlmc.audit(scores, wlmc.Soft(problem.truth), problem.groups, draws=200)
        measured = {"mc": audit.mc, "squared_error": np.mean((scores - problem.truth) ** 2)}
        floor = audit.noise_floor if problem.about["kind"] == "table" else np.nan
        results.append(problem.about | {"method": method, **measured, "noise_floor": floor})
    return results


def main() -> None:
    todo = chain(list(problems.tables(" ".join(sys.argv[1:]))), problems.worlds())
    table = pd.DataFrame(chain.from_iterable(in_parallel(solve, zip(todo))))
    table.to_csv(RESULTS / "correctors.csv", index=False, float_format="%.6g")
    comparison.publish_all(table)


if __name__ == "__main__":
    main()
