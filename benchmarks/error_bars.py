"""Do the audit's error bars hold? A seeded simulation of every regime, where the truth is known."""

import argparse
from itertools import groupby, product

import pandas as pd

from benchmarks.output import publish
from benchmarks.parallel import in_parallel
from benchmarks.repeats import MOST_REPEATS, enough
from wlmc.simulation.coverage import COVERAGES, SETTINGS, Setting, regimes, shares, trials, world_at

SIZES, DRAWS, REPEATS = (2_000, 20_000), 500, 200
#: These get the most repeats, which are enough to show that the test also spends its risk.
MAIN = [(name, 2_000) for name in ("clean", "noisy", "pu", "pu_one_sample", "uu")]
MAIN += [("clean", "weights"), ("clean", "30 clusters")]


def repeated(regime: str, case: int | str, others: list[str]) -> pd.DataFrame:
    setting = SETTINGS[case] if isinstance(case, str) else Setting(rows=case)
    found = trials(regime, setting, MOST_REPEATS, others, DRAWS)
    by_repeat = (list(audits) for _, audits in groupby(found, lambda trial: trial["repeat"]))
    first = MOST_REPEATS if (regime, case) in MAIN else REPEATS
    kept = enough(by_repeat, first, lambda audits: bool(audits[0]["accused"]))
    return pd.DataFrame([trial for audits in kept for trial in audits])


def simulate(regime: str, size: int) -> dict[str, object]:
    """In simple random samples, with the power and the width of the interval."""
    table = repeated(regime, size, ["faulty", "", "shifted", ""])
    by_predictor = table.groupby("predictor")
    # Given exact probabilities, a perfect predictor's estimates have no error to compare with.
    needed = by_predictor["error"].quantile(0.95)[["perfect", "faulty"]]
    width = float((by_predictor["margin"].mean() / needed[needed > 1e-12]).max())
    named = 100 * float(by_predictor["found"].mean()["shifted"])
    about = {"regime": regime, "rows": size, "repeats": table["repeat"].nunique()}
    return about | shares(table) | {"small_group_named": round(named, 1), "width": round(width, 2)}


def simulate_design(regime: str, name: str) -> dict[str, object]:
    table = repeated(regime, name, ["faulty", ""])
    return {"regime": regime, "setting": name, "repeats": table["repeat"].nunique()} | shares(table)


def side_by_side(table: pd.DataFrame) -> pd.DataFrame:
    parts = table["accused"], table["power"].round().astype(int), table[COVERAGES].min(axis=1)
    marks = ["*" * (repeats == MOST_REPEATS) for repeats in table["repeats"]]
    table = table.assign(
        shown=[f"{a}{m} / {p} / {c}" for a, p, c, m in zip(*parts, marks, strict=True)]
    )
    wide = table.pivot(index="regime", columns="setting", values="shown")
    return wide.loc[table["regime"].unique(), list(SETTINGS)].reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=["simple", "designs"])
    options, names = parser.parse_args(), list(regimes(world_at(None)))
    if "simple" in options.tables:
        publish("error_bars", pd.DataFrame(in_parallel(simulate, product(names, SIZES))))
    if "designs" in options.tables:
        cases = product([name for name in names if "by group" not in name], SETTINGS)
        table = pd.DataFrame(in_parallel(simulate_design, cases))
        print(table.to_string())
        publish("designs", side_by_side(table))


if __name__ == "__main__":
    main()
