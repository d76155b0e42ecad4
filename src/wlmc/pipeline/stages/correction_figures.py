"""Draw some of Figures 2 to 6, for one data set or for several together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from wlmc.pipeline.figures import correction, heatmaps
from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.reporting.results import load_runs
from wlmc.pipeline.reporting.tables import scope


def run(
    results: Path, pictures: list[Path], *, datasets: list[str], numbers: list[int], selection: str
) -> None:
    runs = load_runs(results)
    runs = runs[runs["dataset"].isin(datasets)]
    criterion = {"mc": "MC", "brier": "Brier score"}[selection]
    figures: dict[int, tuple[str, Callable[..., None]]] = {
        2: ("Oracle MC before and after correction", correction.before_and_after),
        3: ("The change in oracle ECE and MC, by method", heatmaps.improvement),
        4: (
            f"The change by the method with the best weak validation {criterion}",
            partial(heatmaps.selected, by=selection),
        ),
        5: ("Each group's oracle ECE (left is better)", correction.group_ece_cdfs),
        6: ("Each group's oracle MC (below the diagonal is better)", correction.group_mc_scatter),
    }
    scopes = [scope(own) for _, own in runs.groupby("dataset", sort=False)]
    for number, picture in zip(numbers, pictures, strict=True):
        title, draw = figures[number]
        with canvas(picture, f"Figure {number}. {title}", *scopes) as blank:
            draw(blank, runs)
