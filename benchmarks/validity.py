"""The validity grid. It exits with 1 if any cell is beyond its limits."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd

from benchmarks.output import RESULTS, publish
from benchmarks.parallel import in_parallel
from wlmc.simulation.validity import cases, cells
from wlmc.simulation.validity.checks import CHECKS, TAKES

REPEATS, MOST_REPEATS, RANDOM_DESIGNS = 60, 600, 30
#: These also run with a plain design, where power matters most.
PLAIN = ("clean", "noisy", "pu", "gold", "classes, clean", "selected", "censored")


def summary(case: cases.Case, repeats: int, seed: int) -> dict[str, object]:
    return cells.run(case, repeats, max(repeats, MOST_REPEATS), seed).summary()


def cases_of(part: str, seed: int) -> list[cases.Case]:
    if part == "plain":
        return [
            cases.Case(entry, name) for entry in TAKES for name in PLAIN if name in TAKES[entry]
        ]
    if part == "gain":
        return [replace(c, entry="cross_fit") for c in cases.covering(TAKES) if c.entry == "fit"]
    if part == "amounts":
        return cases.of_amounts()
    if part == "corrected_amounts":
        return cases.of_corrected_amounts()
    if part == "uneven":
        return cases.with_uneven_errors(TAKES)
    return cases.covering(TAKES) if part == "grid" else cases.at_random(TAKES, RANDOM_DESIGNS, seed)


def recorded(path: Path, every: list[cases.Case], chosen: list[int]) -> pd.DataFrame:
    """The results of the cells that are not run again, by their places among ``every`` case.

    A new regime can change the designs of those after it, so a cell is dropped by its names alone.
    """
    table = pd.read_csv(path, dtype={"fails": object}).fillna({"fails": ""})
    run_again = {(every[i].entry, every[i].regime) for i in chosen}
    table = table[[tuple(names) not in run_again for names in table.iloc[:, :2].to_numpy()]]
    place = {(case.entry, case.regime, case.design): i for i, case in enumerate(every)}
    return table.set_axis([place[tuple(cell)] for cell in table.iloc[:, :3].to_numpy()])


def by_entry_point(table: pd.DataFrame) -> pd.DataFrame:
    """Means and extremes over the cells."""
    found = table.groupby("entry point", sort=False).agg(
        **{
            "cells": ("fails", "size"),
            "beyond the limits": ("fails", lambda fails: (fails != "").sum()),
            "false alarms": ("false alarms", "mean"),
            "at most": ("false alarms", "max"),
            "power": ("power", "mean"),
            "coverage": ("coverage", "mean"),
            "in the worst cell": ("coverage", "min"),
            "median width": ("width", "median"),
            "cannot tell": ("cannot tell", "mean"),
        }
    )
    return found.round(dict.fromkeys(found, 1) | {"median width": 3}).reset_index()


def by_regime(fits: pd.DataFrame) -> pd.DataFrame:
    """What the corrector adds to the Brier score of right scores, × 10⁴."""
    regime = fits["regime"].str.partition(", uneven")[0].rename("regime")
    harm = (1e4 * fits["harm"]).groupby(regime, sort=False)
    return harm.agg(**{"mean of the cells": "mean", "in the worst": "max"}).round(1).reset_index()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="*",
        default=["plain", "grid", "random", "uneven", "gain", "amounts", "corrected_amounts"],
    )
    parser.add_argument("--repeats", type=int, default=REPEATS, help="the fewest for each cell")
    parser.add_argument("--seed", type=int, default=0, help="of the samples and the random designs")
    parser.add_argument(
        "--entries", nargs="*", default=list(CHECKS), help="keep the others' results"
    )
    parser.add_argument(
        "--regimes", nargs="*", default=[""], help="likewise, by the start of their names"
    )
    options, failed = parser.parse_args(), 0
    for part in options.parts:
        path, every = RESULTS / f"validity_{part}.csv", cases_of(part, options.seed)
        chosen = {
            i: case
            for i, case in enumerate(every)
            if case.entry in options.entries and case.regime.startswith(tuple(options.regimes))
        }
        kept = recorded(path, every, list(chosen)) if len(chosen) < len(every) else None
        jobs = [(case, options.repeats, options.seed) for case in chosen.values()]
        table = pd.DataFrame(in_parallel(summary, jobs), list(chosen))
        table = pd.concat([table, kept]).sort_index()
        table.to_csv(path, index=False)
        shown = ["entry point", "regime", "false alarms", "power", "coverage", "width"]
        found = table[shown] if part == "plain" else by_entry_point(table)
        if part == "uneven":
            publish("validity harm", by_regime(table[table["entry point"] == "fit"]))
        if part == "amounts":
            is_plain = table["design"].str.fullmatch(r"[\d,]+ rows(; rare)?")
            plain = table.loc[is_plain, [*shown[:2], "design", "samples", *shown[2:]]]
            publish("validity amounts, plain", plain.astype(object).fillna(""))
        if part == "corrected_amounts":
            found = table[[*shown[:2], "design", "samples", *shown[2:-1], "harm"]]
        publish(f"validity {part}", found.astype(object).fillna(""))
        if len(beyond := table[table["fails"] != ""]):
            print(beyond.to_string())
        failed += len(beyond)
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
