"""Does Multicalibrator ever fail badly? Seeded fits on scores and weights that are hard on it."""

import argparse

import pandas as pd

from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from tests.calibration.awkward import fit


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
