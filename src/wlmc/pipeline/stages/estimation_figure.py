"""Draw Figure 1."""

from pathlib import Path

from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.figures.estimation import weak_against_oracle
from wlmc.pipeline.reporting.results import load_curves, load_runs


def run(results: Path, curves: list[Path], picture: Path, *, labels: list[str]) -> None:
    with canvas(picture, "Figure 1. Weak estimates of MC") as blank:
        weak_against_oracle(blank, load_runs(results), load_curves(curves, labels))
