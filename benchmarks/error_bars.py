"""Do the audit's error bars hold? A seeded simulation of every regime, where the truth is known."""

import argparse
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from benchmarks.output import publish
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.estimates import Estimates
from wlmc.auditing.result import Audit
from wlmc.randomness import stream
from wlmc.simulation import drawing
from wlmc.simulation.worlds import World, make_world

SIZES = (2_000, 20_000)
#: The last group, which holds 3% of the rows.
SMALL_GROUP, SHIFT = "g7", 0.15
#: The two faulty predictors are each audited in one repeat out of this many.
FAULTY_EVERY = 8
COVERAGES = ["mc_covered", "cells_covered", "eces_covered"]


def regimes(world: World) -> dict[str, Callable[..., drawing.View]]:
    missed = np.where(world.groups["g4"], 0.5, 0.2)
    by_group = partial(drawing.noisy, false_negative_rate=missed)
    return drawing.REGIMES | {
        "pu_one_sample, told the prior": partial(drawing.pu_one_sample, told="prior"),
        "noisy by group, own rates": by_group,
        "noisy by group, pooled rates": partial(by_group, told="pooled_rates"),
    }


def outcomes(result: Audit, truth: Estimates) -> dict[str, float]:
    moment = truth.moment.ravel()
    cells = {name: result.cells[name].to_numpy() for name in ("moment", "low", "high")}
    groups = {
        name: result.groups[name].to_numpy() for name in ("ece_low", "ece_high", "significant")
    }
    ece = truth.by_group(np.abs(truth.moment)) / truth.by_group(truth.mass)
    error, (low, high) = np.abs(cells["moment"] - moment).max(), result.mc_interval
    return {
        "accused": result.miscalibrated,
        "found": groups["significant"][-1],
        "mc_covered": low <= truth.mc + 1e-12 and truth.mc <= high,
        "cells_covered": ((cells["low"] <= moment) & (moment <= cells["high"])).all(),
        "eces_covered": ((groups["ece_low"] <= ece + 1e-12) & (ece <= groups["ece_high"])).all(),
        "bound_failed": error > (result.finite_sample_bound or np.inf),
        "warned": bool(result.warnings),
        "margin": result.mc_margin,
        "error": error,
    }


def simulate(regime: str, size: int, repeats: int) -> dict[str, object]:
    """Percentages of repeats. A coverage is the perfect predictor's or the others', if lower."""
    world = make_world("score_and_group")
    shifted = np.clip(world.eta + SHIFT * world.groups[SMALL_GROUP].to_numpy(), 0, 1)
    predictors = {"perfect": world.eta, "faulty": world.scores, "shifted": shifted}
    truths = {name: world.truth(scores) for name, scores in predictors.items()}
    draw, rng = regimes(world)[regime], stream(size, "error bars", regime)
    trials = []
    for repeat in range(repeats):
        view = draw(world.population(size, rng))
        groups = world.groups.iloc[view.rows]
        for name in ["perfect", *["faulty", "shifted"][repeat % FAULTY_EVERY :][:1]]:
            result = Auditor(predictors[name][view.rows], groups, random_state=repeat).audit(
                view.labels
            )
            trials.append({"predictor": name, **outcomes(result, truths[name])})
    table = pd.DataFrame(trials)
    by_predictor = table.groupby("predictor")
    mean = by_predictor.mean()
    shares = {
        "accused": mean.loc["perfect", "accused"],
        **table.groupby(table["predictor"] == "perfect")[COVERAGES].mean().min(),
        **mean[["bound_failed", "warned"]].max(),
        "power": mean.loc["shifted", "found"],
    }
    # Given exact probabilities, a perfect predictor's estimates have no error to compare with.
    needed = by_predictor["error"].quantile(0.95)[["perfect", "faulty"]]
    width = float((mean["margin"] / needed[needed > 1e-12]).max())
    percentages = {name: round(100 * float(share), 1) for name, share in shares.items()}
    return {
        "regime": regime,
        "rows": size,
        "repeats": repeats,
        **percentages,
        "width": round(width, 2),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2_000, help="for each regime and size")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    cases = product(regimes(make_world(rows=10)), SIZES)
    rows = []
    for row in Parallel(options.jobs, return_as="generator")(
        delayed(simulate)(regime, size, options.repeats // (1 if regime in drawing.REGIMES else 4))
        for regime, size in cases
    ):
        print(row, flush=True)
        rows.append(row)
    publish("error_bars", pd.DataFrame(rows))


if __name__ == "__main__":
    main()
