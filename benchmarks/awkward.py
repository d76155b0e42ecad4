"""Does Multicalibrator ever fail badly? Seeded fits on scores and weights that are hard on it."""

import argparse
import warnings

import numpy as np
import pandas as pd

import wlmc
from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from wlmc.simulation.awkward import awkward_case


def fit(seed: int) -> dict[str, object]:
    kind, regime, world, rows, weight = awkward_case(seed)
    with warnings.catch_warnings(action="ignore"):
        ours, binned = (
            model.fit(*rows, sample_weight=weight, despite_contradictions=True)
            for model in (wlmc.Multicalibrator(), wlmc.HistogramBinning())
        )
    outputs = [world.scores, *(m.predict(world.scores, world.groups) for m in (binned, ours))]
    unchanged, histogram, error = (np.sqrt(world.excess_brier(output)) for output in outputs)
    return {
        "seed": seed,
        "kind": kind,
        "regime": regime,
        "no change": unchanged,
        "histogram binning": histogram,
        "Multicalibrator": error,
        "excess": error - min(unchanged, histogram),
        "not converged": not ours.converged_,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 1_008), help="from and to")
    fits = pd.DataFrame(in_parallel(fit, zip(range(*parser.parse_args().seeds))))
    print(fits.nlargest(5, "excess").to_string(index=False))
    by_kind = fits.groupby("kind", sort=False)
    table = by_kind[["no change", "histogram binning", "Multicalibrator"]].mean()
    table = table.assign(**{"worst excess": by_kind["excess"].max()}).map("{:z.3f}".format)
    table.insert(0, "fits", by_kind.size())
    publish("awkward", table.join(by_kind["not converged"].sum()).reset_index())


if __name__ == "__main__":
    main()
