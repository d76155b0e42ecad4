"""Figures 3 and 4: how much of the oracle ECE and MC was removed."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from wlmc.pipeline.figures.canvas import panels
from wlmc.pipeline.reporting.results import BACKBONE, METHOD, REGIME, beside
from wlmc.plots.style import DIVERGING, literal

METRICS = {"oracle_ece": "ECE", "oracle_mc": "MC"}


def removed(paired: pd.DataFrame, metric: str, by: list[str]) -> pd.DataFrame:
    """In percent of the mean before, with the last of ``by`` as the columns."""
    means = paired.groupby(by, observed=True)[[metric, f"{metric}_before"]].mean()
    return (100 * (1 - means[metric] / means[f"{metric}_before"])).unstack()


def draw(
    figure: Figure,
    paired: pd.DataFrame,
    by: list[str],
    size: tuple[float, float],
    notes: pd.DataFrame | None = None,
) -> np.ndarray:
    tables = {name: removed(paired, metric, by) for metric, name in METRICS.items()}
    rows, columns = tables["MC"].shape
    inches = (size[0] * columns + 1.3, size[1] * rows + 0.9)
    axes = panels(figure, 1, 2, inches, sharey=True)[0]
    for ax, (name, table) in zip(axes, tables.items(), strict=True):
        image = ax.imshow(table, cmap=DIVERGING, vmin=-100, vmax=100, aspect="auto")
        for (row, column), value in np.ndenumerate(table.to_numpy()):
            if np.isfinite(value):
                note = "" if notes is None else f"\n{notes.iloc[row, column]}"
                colour = "white" if abs(value) > 62 else "black"
                text = f"{round(value)}".replace("-", "−") + note
                ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
        slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if notes is None else {}
        ax.set_xticks(
            range(columns), [literal(c, 16 if notes is not None else 30, 3) for c in table], **slant
        )
        names = [" · ".join(np.atleast_1d(key)) for key in table.index]
        ax.set_yticks(range(rows), [literal(label, 44, 2) for label in names])
        ax.set_title(name)
        ax.spines[:].set_visible(False)
    figure.colorbar(image, ax=axes, extend="min", label="Removed (%); red is harm", aspect=30)
    return axes


def improvement(figure: Figure, runs: pd.DataFrame) -> None:
    paired = beside(runs)
    if paired["method"].nunique() > 1:
        paired = paired[paired["method"] != "none"]
    axes = draw(figure, paired, [BACKBONE, REGIME, METHOD], (0.5, 0.3))
    axes[0].set_ylabel("Base model · regime")
    for ax in axes:
        ax.set_xlabel("Method")


def selected(figure: Figure, runs: pd.DataFrame, by: str) -> None:
    """Each seed chooses among the methods that use weak labels, doing nothing included."""
    paired, cell = beside(runs).query("labels == 'weak'"), [BACKBONE, REGIME]
    chosen = paired.loc[
        paired.groupby([*cell, "seed"], observed=True)[f"validation_weak_{by}"].idxmin()
    ]

    def commonest(methods: pd.Series) -> str:
        counts = methods.astype(str).value_counts()
        return f"{literal(counts.index[0], 17)}\n{counts.iloc[0]} of {len(methods)} seeds"

    notes = chosen.groupby(cell, observed=True)[METHOD].apply(commonest).unstack()
    axes = draw(figure, chosen, cell, (1.15, 0.68), notes)
    axes[0].set_ylabel("Base model")
    for ax in axes:
        ax.set_xlabel("Regime (each cell names its commonest choice)")
