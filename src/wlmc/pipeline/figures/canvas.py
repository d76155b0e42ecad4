"""What the pipeline's figures share: panels, colours, legends and saving."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from wlmc.views.plots.style import BLUE, GREEN, GREY, ORANGE, PURPLE, RED, SKY, literal

STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "lines.markersize": 4.5,
    "pdf.fonttype": 42,
}
COLOURS = (BLUE, RED, GREEN, ORANGE, PURPLE, SKY, "#332288", GREY)
MARKERS = "osD^vP<X>*h"
LEAST_WIDTH = 6.5
#: The mean width of a letter in inches: of ordinary text, and of a figure's title.
LETTER, TITLE_LETTER = 0.07, 0.08


def inches_of(labels: Iterable[str]) -> float:
    """About how wide their longest line is."""
    return LETTER * max(len(line) for label in labels for line in label.split("\n"))


@contextmanager
def canvas(stem: Path, *title: str) -> Iterator[Figure]:
    """A blank figure, which is then saved as PNG and PDF."""
    with rc_context(STYLE):
        figure = Figure(layout="constrained")
        yield figure
        letters = min(90, int(figure.get_figwidth() / TITLE_LETTER))
        figure.suptitle("\n".join(literal(line, letters) for line in title))
        figure.savefig(stem.with_suffix(".png"), dpi=120)
        figure.set_layout_engine("none")  # Laying out is half the work, and is done.
        figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})


def panels(
    figure: Figure, rows: int, columns: int, size: tuple[float, float], **options: Any
) -> np.ndarray:
    figure.set_size_inches(max(size[0] * columns + 0.8, LEAST_WIDTH), size[1] * rows + 1.3)
    return np.asarray(figure.subplots(rows, columns, squeeze=False, **options))


def styles(names: Iterable[Any], black: Any = None) -> dict[Any, dict[str, Any]]:
    """A colour and a marker for each name, so that colour is never the only cue."""
    others = [name for name in dict.fromkeys(names) if name != black]
    looks = zip(others, cycle(COLOURS), cycle(MARKERS), strict=False)
    found: dict[Any, dict[str, Any]] = {name: {"color": c, "marker": m} for name, c, m in looks}
    return found if black is None else {black: {"color": "black", "marker": "x"}} | found


def legend(figure: Figure) -> None:
    """One legend under all panels, with each label once."""
    found: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        found |= dict(zip(labels, handles, strict=True))
    if found:
        width = 0.7 + inches_of(found)
        columns = max(1, min(len(found), int(figure.get_figwidth() / width)))
        figure.legend(found.values(), found.keys(), loc="outside lower center", ncols=columns)


def plain_log(axis: Axis, steps: tuple[float, ...] = (1, 3)) -> None:
    """A logarithmic axis with ordinary numbers on it."""
    getattr(axis.axes, f"set_{axis.axis_name}scale")("log")  # type: ignore[attr-defined]
    axis.set_major_locator(ticker.LogLocator(subs=steps, numticks=20))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: f"{value:,.6g}"))
    axis.set_minor_locator(ticker.NullLocator())
