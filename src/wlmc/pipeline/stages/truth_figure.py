"""Draw each method's true MC against the calibration rows, for one data set."""

from pathlib import Path

from wlmc.pipeline.figures.canvas import canvas, plain_log
from wlmc.pipeline.figures.methods import by_cell
from wlmc.pipeline.reporting.known_truth import along_rows
from wlmc.pipeline.reporting.results import load_runs
from wlmc.pipeline.reporting.tables import scopes


def run(results: Path, picture: Path, *, dataset: str) -> None:
    runs = load_runs(results)
    runs = along_rows(runs[runs["dataset"] == dataset])
    title = "True MC on a semi-synthetic population: the mean, and the middle half of the seeds"
    with canvas(picture, title, *scopes(runs)) as figure:
        labels = ("Calibration rows", "True MC (%)")
        for ax, line, look in by_cell(figure, runs, *labels, sharex=True, sharey="row"):
            mc = (100 * line["true_mcs"]).groupby(line["calibration_rows"])
            mean, low, high = mc.mean(), mc.quantile(0.25), mc.quantile(0.75)
            ax.fill_between(mean.index, low, high, color=look["color"], alpha=0.15, linewidth=0)
            ax.plot(mean, linewidth=1.2, **look)
            plain_log(ax.xaxis)
            plain_log(ax.yaxis, (1, 2, 5))
            ax.set_xticks(mean.index)
