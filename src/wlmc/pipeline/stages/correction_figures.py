"""Draw some of Figures 2 to 6, for one data set or for several together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from wlmc.pipeline.figures import correction, heatmaps
from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.reporting.results import load_runs
from wlmc.pipeline.reporting.tables import scopes


def main_methods(runs: pd.DataFrame, main: list[str]) -> pd.DataFrame:
    """All of them, if the sweep has no main corrector."""
    chosen = runs[runs["method"].isin(["none", *main])]
    return chosen if chosen["method"].nunique() > 1 else runs


def run(
    results: Path,
    pictures: list[Path],
    full: list[Path],
    *,
    datasets: list[str],
    selection: str,
    main: list[str],
) -> None:
    """Files are named like figure3_adult.png. One that also has a ``full`` version shows only the
    ``main`` methods."""
    runs = load_runs(results)
    runs = runs[runs["dataset"].isin(datasets)]
    criterion = {"mc": "MC", "brier": "Brier score"}[selection]
    figures: dict[str, tuple[str, Callable[..., None]]] = {
        "2": ("Oracle MC before and after correction", correction.before_and_after),
        "3": ("The change in oracle ECE and MC, by method", heatmaps.improvement),
        "4": (
            f"The change by the method with the best weak validation {criterion}",
            partial(heatmaps.selected, by=selection),
        ),
        "5": ("Each group's oracle ECE (left is better)", correction.group_ece_cdfs),
        "6": (
            "Each group's oracle MC, as the mean over seeds (below the diagonal is better)",
            correction.group_mc_scatter,
        ),
    }
    for picture in [*pictures, *full]:
        number = picture.stem.removeprefix("figure").partition("_")[0]
        is_main = picture not in full and picture.name in {file.name for file in full}
        title, draw = figures[number]
        with canvas(picture, f"Figure {number}. {title}", *scopes(runs)) as blank:
            draw(blank, main_methods(runs, main) if is_main else runs)
