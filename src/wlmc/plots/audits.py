"""Plots of an audit and of its sensitivity."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from wlmc.auditing.result import Audit
from wlmc.auditing.sensitivity import Sensitivity
from wlmc.errors import InputError, choices
from wlmc.groups import EVERYONE
from wlmc.plots.style import BLUE, DIVERGING, GREY, RED, literal

MOST_GROUPS = 30


def new_axes(width: float, height: float, rows: int = 1, columns: int = 1) -> list[Axes]:
    from matplotlib import pyplot  # It chooses a screen's back end, which a report has no use for.

    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return list(figure.subplots(rows, columns, squeeze=False).flat)


def cells_of(result: Audit, group: str) -> pd.DataFrame:
    cells = result.cells[result.cells["group"] == group]
    if cells.empty:
        raise InputError("group", f"{group!r} is unknown. {choices(group, result.groups['group'])}")
    return cells


def worst_first(result: Audit, most: int = MOST_GROUPS) -> list[str]:
    """Everyone, and then the groups with the clearest faults."""
    others = result.groups[1:].sort_values(["significant", "ece_low", "mass"], ascending=False)
    return [EVERYONE, *others["group"][: most - 1]]


def reliability(result: Audit, group: str = EVERYONE, *, ax: Axes | None = None) -> Axes:
    """One group's true rate against its scores. The band misses the diagonal at a fault."""
    cells = cells_of(result, group).dropna(subset="mean_score").sort_values("mean_score")
    ax = ax or new_axes(3.6, 3.6)[0]
    score, faulty = cells["mean_score"], cells["significant"]
    rate, low, high = (
        (score + cells[c] / cells["mass"]).clip(0, 1) for c in ("moment", "low", "high")
    )
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1)
    ax.fill_between(score, low, high, color=BLUE, alpha=0.15, linewidth=0)
    ax.vlines(score, low, high, color=BLUE, alpha=0.4, linewidth=1)
    # Where the band is all of 0 to 1, a point would be pure noise.
    ax.plot(score, rate.where(high - low < 1), color=BLUE, marker="o", markersize=3.5)
    ax.plot(score[faulty], rate[faulty], "D", color=RED, markersize=6)
    ax.set(xlabel="Score", ylabel="Estimated true rate", xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    ax.set_title(literal(group, 30), fontsize="medium")
    return ax


def reliability_by_group(result: Audit, groups: Sequence[str] | None = None) -> list[Axes]:
    """`reliability` for each of these groups. By default, for the worst 30."""
    groups = worst_first(result) if groups is None else groups
    columns = min(len(groups), 4)
    rows = math.ceil(len(groups) / columns)
    axes = new_axes(3 * columns, 3 * rows, rows, columns)
    for spare in axes[len(groups) :]:
        spare.remove()
    return [reliability(result, group, ax=ax) for group, ax in zip(groups, axes, strict=False)]


def cell_heatmap(
    result: Audit,
    groups: Sequence[str] | None = None,
    *,
    limit: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Each cell's moment, with a dot if it is significant. By default, for the worst 30 groups.

    ``limit`` is the moment at which the colours end, so that two maps can share a scale.
    """
    groups = worst_first(result) if groups is None else groups
    rows = [cells_of(result, group) for group in groups]
    ax = ax or new_axes(8, 2 + 0.32 * len(groups))[0]
    moments = 100 * np.array([row["moment"] for row in rows])
    limit = 100 * max(limit or result.mc, 1e-8)
    image = ax.imshow(moments, cmap=DIVERGING, vmin=-limit, vmax=limit, aspect="auto")
    group, witness = np.nonzero([row["significant"] for row in rows])
    ax.plot(witness, group, "o", color="black", markeredgecolor="white")
    names, every = rows[0]["scores"].tolist(), math.ceil(moments.shape[1] / 20)
    ticks = range(0, len(names), every)
    ax.set_xticks(ticks, [literal(names[i], 20, 1) for i in ticks], rotation=45, ha="right")
    ax.set_yticks(range(len(groups)), [literal(group, 36, 1) for group in groups])
    ax.set(xlabel="Scores (a dot marks a significant fault)", ylabel="Group")
    ax.figure.colorbar(image, ax=ax, label="Moment (%)\nblue: scores too low")
    return ax


def sensitivity_curve(result: Sensitivity, *, ax: Axes | None = None) -> Axes:
    """MC and its interval, against the assumed value."""
    ax, curve = ax or new_axes(5.5, 3.6)[0], result.curve
    ax.fill_between(curve["value"], curve["mc_low"], curve["mc_high"], color=BLUE, alpha=0.15, lw=0)
    ax.plot(curve["value"], curve["mc"], color=BLUE)
    for points, marker, colour, label in (
        (curve[~curve["miscalibrated"]], "o", BLUE, "no fault found"),
        (curve[curve["miscalibrated"]], "D", RED, "fault"),
        (curve[curve["contradicted"]], "x", "black", "contradicted by the data"),
    ):
        if len(points):
            size = 11 if marker == "x" else 5
            ax.plot(
                points["value"], points["mc"], marker, color=colour, label=label, markersize=size
            )
    ax.axvline(result.stated, color=GREY, linestyle="--", linewidth=1, label="stated")
    ax.set(
        xlabel=f"Assumed {literal(result.parameter)}",
        ylabel="MC, with its interval",
        ylim=(0, None),
    )
    ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False, fontsize="small")
    return ax
