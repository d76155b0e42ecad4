"""Tabulate and draw a sweep's result against one setting that it varies."""

from pathlib import Path

from wlmc.pipeline.figures.canvas import canvas
from wlmc.pipeline.figures.swept import mc_against
from wlmc.pipeline.reporting import tables
from wlmc.pipeline.reporting.formats import write_table
from wlmc.pipeline.reporting.results import along, beside, load_runs


def run(results: Path, csv: Path, picture: Path, *, key: str) -> None:
    runs = along(beside(load_runs(results)), key)
    write_table(csv, *tables.swept(runs, key))
    title = ("Oracle MC, as the mean and range over seeds, against", key)
    with canvas(picture, *title, *tables.scopes(runs)) as blank:
        mc_against(blank, runs, key)
