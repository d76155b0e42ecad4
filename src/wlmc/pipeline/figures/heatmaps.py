"""Figures 3 and 4: how correcting changed the oracle ECE and MC."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from wlmc.inputs.arrays import Floats
from wlmc.pipeline.figures.canvas import LETTER, inches_of, panels
from wlmc.pipeline.reporting.intervals import changes
from wlmc.pipeline.reporting.results import METHOD, REGIME, beside, models_in
from wlmc.views.plots.style import DIVERGING, GREY, literal

METRICS = {"oracle_ece": "ECE", "oracle_mc": "MC"}
#: In points. Changes differ a hundredfold between models, so each step is about threefold.
STEPS = (-10, -3, -1, -0.3, 0, 0.3, 1, 3, 10)
#: The palette's pale middle is left out, since white is kept for changes that are not clear.
SHADES = ListedColormap(
    colormaps[DIVERGING](np.append(np.linspace(1, 0.63, 5), np.linspace(0.37, 0, 5)))
)
#: From this many points on, a shade is dark enough to need white text.
DARK = 1
#: Inches beside the cells, for the models' names and the colour bar.
MARGIN = 2.4
CHOICES = "A cell has the mean change over seeds, and how many seeds chose each method, out of:"


def signed(points: float) -> str:
    decimals = 2 if abs(points) < 1 else 1
    return f"{points:+.{decimals}f}".replace("-", "−") if round(points, 2) else "0.00"


def heading(name: str) -> str:
    """Of a column or a block of them. A swept regime's name includes its settings."""
    return literal(name, 24, 4)


def regime_width(runs: pd.DataFrame) -> float:
    """The inches that keep the regimes' headings apart."""
    return inches_of(map(heading, runs[REGIME].unique())) + 2 * LETTER


def draw(ax: Axes, found: pd.DataFrame, across: list[str], notes: pd.DataFrame | None) -> AxesImage:
    """One metric's changes. The levels ``across`` give the columns."""
    table = found["points"].unstack(across).sort_index(axis=1)
    clear = found["clear"].unstack(across, fill_value=False).reindex_like(table)
    scale = BoundaryNorm(STEPS, SHADES.N, extend="both")
    image = ax.imshow(table.where(clear), cmap=SHADES, norm=scale, aspect="auto")
    for (row, column), points in np.ndenumerate(table.to_numpy()):
        if np.isfinite(points):
            text = signed(points) + ("" if notes is None else f"\n{notes.iloc[row, column]}")
            on_shade = "white" if abs(points) > DARK else "black"
            colour = on_shade if clear.iloc[row, column] else GREY
            ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
    names = [" · ".join(np.atleast_1d(key)) for key in table.index]
    ax.set_yticks(range(len(table)), [literal(name, 56, 2) for name in names])
    columns = table.columns.to_frame(index=False).astype(str)
    is_by_regime = across[-1] == REGIME
    below = [
        heading(name) if is_by_regime else literal(name, 30, 3) for name in columns[across[-1]]
    ]
    ax.set_xticks(columns.index, below)
    if notes is None:
        for label in ax.get_xticklabels():
            label.set(rotation=40, ha="right", rotation_mode="anchor")
    if len(across) > 1:
        blocks = columns.index.to_series().groupby(columns[across[0]], sort=False)
        above = ax.secondary_xaxis("top")
        above.set_xticks(blocks.mean(), [heading(name) for name in blocks.mean().index])
        above.tick_params(length=0)
        above.spines[:].set_visible(False)
        ax.vlines(blocks.min().iloc[1:] - 0.5, -0.5, len(table) - 0.5, "0.3", linewidth=1)
    ax.spines[:].set_visible(False)
    return image


def draw_both(
    axes: np.ndarray,
    paired: pd.DataFrame,
    across: list[str],
    notes: pd.DataFrame | None = None,
) -> None:
    for ax, (metric, name) in zip(axes, METRICS.items(), strict=True):
        image = draw(ax, changes(paired, metric, [*models_in(paired), *across]), across, notes)
        ax.set_title(name, fontweight="bold", loc="left")
    label = "Change in points: blue helps, red harms.\nWhite: the 95% interval holds no change."
    ax.figure.colorbar(image, ax=axes, label=label, aspect=30, ticks=STEPS, format="{x:g}")


def size_of(paired: pd.DataFrame, across: list[str], cell: tuple[float, float]) -> Floats:
    """Of one heatmap's cells together, in inches."""
    counts = [len(paired.drop_duplicates(by)) for by in (across, models_in(paired))]
    return np.multiply(counts, cell)


def improvement(figure: Figure, runs: pd.DataFrame) -> None:
    paired, across = beside(runs), [REGIME, METHOD]
    if paired["method"].nunique() > 1:
        paired = paired[paired["method"] != "none"]
    fewest_methods = paired.groupby(REGIME, observed=True)[METHOD].nunique().min()
    column = max(0.55, regime_width(paired) / fewest_methods)
    width, height = size_of(paired, across, (column, 0.32))
    axes = panels(figure, 2, 1, (width + MARGIN, height + 0.8), sharex=True)[:, 0]
    draw_both(axes, paired, across)


def selected(figure: Figure, runs: pd.DataFrame, by: str) -> None:
    """Each seed chooses among the methods that use weak labels, doing nothing included."""
    paired, cell = beside(runs).query("labels == 'weak'"), [*models_in(runs), REGIME]
    chosen = paired.loc[
        paired.groupby([*cell, "seed"], observed=True)[f"validation_weak_{by}"].idxmin()
    ]

    def every_choice(methods: pd.Series) -> str:
        counts = methods.astype(str).value_counts()
        return "\n".join(f"{count} × {literal(name, 26)}" for name, count in counts.items())

    notes = chosen.groupby(cell, observed=True)[METHOD].apply(every_choice)
    lines = [note.split("\n") for note in notes]
    longest = max(len(line) for note in lines for line in note)
    column = max(0.25 + 0.065 * longest, regime_width(chosen))
    inches = (column, 0.3 + 0.14 * max(map(len, lines)))
    width, height = size_of(chosen, [REGIME], inches)
    axes = panels(figure, 1, 2, (width + MARGIN / 2, max(height, 2.4) + 0.6), sharey=True)[0]
    draw_both(axes, chosen, [REGIME], notes.unstack())
    among = ", ".join(paired[METHOD].unique())
    letters = min(130, int(figure.get_figwidth() / LETTER))
    figure.supxlabel(literal(f"{CHOICES} {among}.", letters, 4), fontsize=9)
