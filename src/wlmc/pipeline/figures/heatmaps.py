"""Figures 3 and 4: how correcting changed the oracle ECE and MC."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.figure import Figure

from wlmc.pipeline.figures.canvas import panels
from wlmc.pipeline.reporting.intervals import changes
from wlmc.pipeline.reporting.results import BACKBONE, DATASET, METHOD, REGIME, beside
from wlmc.plots.style import DIVERGING, GREY, literal

METRICS = {"oracle_ece": "ECE", "oracle_mc": "MC"}
#: In points. Changes differ a hundredfold between models, so each step is about threefold.
STEPS = (-10, -3, -1, -0.3, 0, 0.3, 1, 3, 10)
#: The palette's pale middle is left out, since white is kept for changes that are not clear.
SHADES = ListedColormap(
    colormaps[DIVERGING](np.append(np.linspace(1, 0.63, 5), np.linspace(0.37, 0, 5)))
)
#: From this many points on, a shade is dark enough to need white text.
DARK = 1


def signed(points: float) -> str:
    decimals = 2 if abs(points) < 1 else 1
    return f"{points:+.{decimals}f}".replace("-", "−") if round(points, 2) else "0.00"


def models_in(runs: pd.DataFrame) -> list[str]:
    return [DATASET, BACKBONE] if runs[DATASET].nunique() > 1 else [BACKBONE]


def draw(
    figure: Figure,
    paired: pd.DataFrame,
    by: list[str],
    size: tuple[float, float],
    notes: pd.DataFrame | None = None,
) -> np.ndarray:
    """The last of ``by`` gives the columns."""
    found = {name: changes(paired, metric, by) for metric, name in METRICS.items()}
    rows, columns = found["MC"]["points"].unstack().shape
    labels_width = 1.3 + 0.6 * (DATASET in by)
    inches = (size[0] * columns + labels_width, size[1] * rows + 1.1)
    axes = panels(figure, 1, 2, inches, sharey=True)[0]
    scale = BoundaryNorm(STEPS, SHADES.N, extend="both")
    for ax, (name, own) in zip(axes, found.items(), strict=True):
        table, clear = own["points"].unstack(), own["clear"].unstack(fill_value=False)
        image = ax.imshow(table.where(clear), cmap=SHADES, norm=scale, aspect="auto")
        for (row, column), points in np.ndenumerate(table.to_numpy()):
            if np.isfinite(points):
                text = signed(points) + ("" if notes is None else f"\n{notes.iloc[row, column]}")
                on_shade = "white" if abs(points) > DARK else "black"
                colour = on_shade if clear.iloc[row, column] else GREY
                ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if notes is None else {}
        ax.set_xticks(
            range(columns), [literal(c, 16 if notes is not None else 30, 3) for c in table], **slant
        )
        names = [" · ".join(np.atleast_1d(key)) for key in table.index]
        ax.set_yticks(range(rows), [literal(label, 56, 2) for label in names])
        starts = ~table.index.to_frame()[models_in(paired)].duplicated().to_numpy()
        ax.hlines(np.flatnonzero(starts)[1:] - 0.5, -0.5, columns - 0.5, "0.75", linewidth=0.6)
        ax.set_title(name)
        ax.spines[:].set_visible(False)
    label = "Change in points: blue helps, red harms.\nWhite: the 95% interval holds no change."
    figure.colorbar(image, ax=axes, label=label, aspect=40, ticks=STEPS, format="{x:g}")
    return axes


def improvement(figure: Figure, runs: pd.DataFrame) -> None:
    paired = beside(runs)
    if paired["method"].nunique() > 1:
        paired = paired[paired["method"] != "none"]
    axes = draw(figure, paired, [*models_in(runs), REGIME, METHOD], (0.5, 0.3))
    axes[0].set_ylabel("Base model · regime")
    for ax in axes:
        ax.set_xlabel("Method")


def selected(figure: Figure, runs: pd.DataFrame, by: str) -> None:
    """Each seed chooses among the methods that use weak labels, doing nothing included."""
    paired, cell = beside(runs).query("labels == 'weak'"), [*models_in(runs), REGIME]
    chosen = paired.loc[
        paired.groupby([*cell, "seed"], observed=True)[f"validation_weak_{by}"].idxmin()
    ]

    def commonest(methods: pd.Series) -> str:
        counts = methods.astype(str).value_counts()
        return f"{literal(counts.index[0], 17)}\n{counts.iloc[0]} of {len(methods)} seeds"

    notes = chosen.groupby(cell, observed=True)[METHOD].apply(commonest).unstack()
    axes = draw(figure, chosen, cell, (1.15, 0.7), notes)
    axes[0].set_ylabel("Base model")
    for ax in axes:
        ax.set_xlabel("Regime (each cell names its commonest choice)")
