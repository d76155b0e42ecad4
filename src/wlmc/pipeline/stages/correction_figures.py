"""Draw Figures 2 to 6 for one data set."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from wlmc.pipeline.figures import correction, heatmaps
from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.reporting.results import load_runs
from wlmc.pipeline.reporting.tables import scope


def run(results: Path, pictures: list[Path], *, dataset: str, selection: str) -> None:
    runs = load_runs(results)
    runs = runs[runs["dataset"] == dataset]
    criterion = {"mc": "MC", "brier": "Brier score"}[selection]
    figures: dict[str, Callable[..., None]] = {
        "Oracle MC before and after correction": correction.before_and_after,
        "Oracle ECE and MC removed by each method": heatmaps.improvement,
        f"The method with the best weak validation {criterion}": partial(
            heatmaps.selected, by=selection
        ),
        "Each group's oracle ECE (left is better)": correction.group_ece_cdfs,
        "Each group's oracle MC (below the diagonal is better)": correction.group_mc_scatter,
    }
    for number, picture, (title, draw) in zip(range(2, 7), pictures, figures.items(), strict=True):
        with canvas(picture, f"Figure {number}. {title}", scope(runs)) as blank:
            draw(blank, runs)
