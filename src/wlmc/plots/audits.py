"""Plots of an audit and of its sensitivity."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import expit, logit

from wlmc.auditing.result import Audit
from wlmc.auditing.sensitivity import Sensitivity
from wlmc.errors import InputError, choices
from wlmc.groups import EVERYONE
from wlmc.plots.style import BLUE, DIVERGING, GREY, RED, literal

MOST_GROUPS = 30
SCALES = ("auto", "linear", "logit")
#: Scores are crowded if more than this share of them are this near to 0, or to 1.
CROWDED, END = 0.8, 0.1
#: On a logit scale, a score nearer than this to 0 or 1 is drawn at the edge.
FURTHEST = 1e-8


def new_axes(width: float, height: float, rows: int = 1, columns: int = 1) -> list[Axes]:
    from matplotlib import pyplot  # It chooses a screen's back end, which a report has no use for.

    figure = pyplot.figure(figsize=(width, height), layout="constrained")
    return list(figure.subplots(rows, columns, squeeze=False).flat)


def cells_of(result: Audit, group: str, bands: bool = False) -> pd.DataFrame:
    table = result.bands if bands else result.cells
    cells = table[table["group"] == group]
    if cells.empty:
        raise InputError("group", f"{group!r} is unknown. {choices(group, result.groups['group'])}")
    return cells


def worst_first(result: Audit, most: int = MOST_GROUPS) -> list[str]:
    """Everyone, and then the groups with the clearest faults."""
    others = result.groups[1:].sort_values(["significant", "error_low", "mass"], ascending=False)
    return [EVERYONE, *others["group"][: most - 1]]


def is_crowded(result: Audit) -> bool:
    """Whether nearly all scores lie so close to 0 or 1 that a plain scale would hide them."""
    bands = result.bands[result.bands["group"] == EVERYONE].dropna(subset="mean_score")
    mass, score = bands["mass"], bands["mean_score"]
    return bool(max(mass[score < END].sum(), mass[score > 1 - END].sum()) > CROWDED * mass.sum())


def reliability(
    result: Audit,
    group: str = EVERYONE,
    *,
    scale: Literal["auto", "linear", "logit"] = "auto",
    ax: Axes | None = None,
) -> Axes:
    """Plot one group's true rate against its scores. The band misses the diagonal at a fault.

    Parameters
    ----------
    result : Audit
        The audit to draw.
    group : str
        A name in ``result.groups``.
    scale : {"auto", "linear", "logit"}
        The logit scale, which is chosen for rare outcomes, shows the audit's finer bands.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit([0.2, 0.9] * 100, wlmc.Clean([0, 0, 0, 1] * 50))
    >>> wlmc.plots.reliability(result).figure.savefig("reliability.png")
    """
    if scale not in SCALES:
        raise InputError("scale", f"{scale!r} is unknown. {choices(scale, SCALES)}")
    in_logits = scale == "logit" or (scale == "auto" and is_crowded(result))
    cells = cells_of(result, group, in_logits).dropna(subset="mean_score").sort_values("mean_score")
    ends = logit_limits(result) if in_logits else (0, 1)
    ax = ax or new_axes(3.6, 3.6)[0]
    score, faulty = cells["mean_score"], cells["significant"]
    rate, low, high = (
        (score + cells[c] / cells["mass"]).clip(*ends) for c in ("moment", "low", "high")
    )
    score = score.clip(*ends)
    ax.plot(ends, ends, color=GREY, linestyle="--", linewidth=1)
    ax.fill_between(score, low, high, color=BLUE, alpha=0.15, linewidth=0)
    ax.vlines(score, low, high, color=BLUE, alpha=0.4, linewidth=1)
    # Where the band is all of the axis, a point would be pure noise.
    informative = (low > ends[0]) | (high < ends[1])
    if in_logits:
        # A rate of 0 has no place on this scale.
        informative &= faulty | ((rate > ends[0]) & (rate < ends[1]))
    ax.plot(score, rate.where(informative), color=BLUE, marker="o", markersize=3.5)
    ax.plot(score[faulty], rate[faulty], "D", color=RED, markersize=6)
    shown = (-0.03, 1.03)
    if in_logits:
        ax.set(xscale="logit", yscale="logit")
        shown = tuple(expit(logit(ends) + np.array([-0.2, 0.2])))
        ax.minorticks_off()
    ax.set(xlabel="Score", ylabel="Estimated true rate", xlim=shown, ylim=shown)
    ax.set_title(literal(group, 30), fontsize="medium")
    return ax


def logit_limits(result: Audit) -> tuple[float, float]:
    """Around everyone's scores, and their true rate, with room for a tenfold fault."""
    everyone = result.groups.iloc[0]
    values = np.append(result.bands["mean_score"], everyone["mean_score"] + everyone["gap"])
    inside = values[(values > FURTHEST) & (values < 1 - FURTHEST)]
    logits = logit(inside if len(inside) else np.array([FURTHEST, 1 - FURTHEST]))
    return float(expit(logits.min() - np.log(10))), float(expit(logits.max() + np.log(10)))


def reliability_by_group(result: Audit, groups: Sequence[str] | None = None) -> list[Axes]:
    """Plot `reliability` for several groups, in one new figure.

    Parameters
    ----------
    result : Audit
        The audit to draw.
    groups : list of str, optional
        Names in ``result.groups``. By default, the worst 30.

    Returns
    -------
    list of Axes
        One for each group.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit([0.5] * 200, wlmc.Clean([0, 1] * 100), {"site": ["a", "b"] * 100})
    >>> [ax.get_title() for ax in wlmc.plots.reliability_by_group(result, ["site=a", "site=b"])]
    ['site=a', 'site=b']
    """
    groups = worst_first(result) if groups is None else groups
    columns = min(len(groups), 4)
    rows = math.ceil(len(groups) / columns)
    axes = new_axes(3 * columns, 3 * rows, rows, columns)
    for spare in axes[len(groups) :]:
        spare.remove()
    return [reliability(result, group, ax=ax) for group, ax in zip(groups, axes, strict=False)]


def mapped_cells(result: Audit, groups: Sequence[str]) -> list[pd.DataFrame]:
    """Each group's cells or, if the scores are crowded, those of its bands that anyone is in."""
    if not is_crowded(result):
        return [cells_of(result, group) for group in groups]
    filled = cells_of(result, EVERYONE, bands=True)[["mass", "moment"]].to_numpy().any(axis=1)
    return [cells_of(result, group, bands=True)[filled] for group in groups]


def largest_mapped(result: Audit) -> float:
    return float(result.bands["moment"].abs().max()) if is_crowded(result) else result.mc


def cell_heatmap(
    result: Audit,
    groups: Sequence[str] | None = None,
    *,
    limit: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Map each cell's moment, with a dot if it is significant.

    For rare outcomes the cells are the audit's finer bands.

    Parameters
    ----------
    result : Audit
        The audit to draw.
    groups : list of str, optional
        Names in ``result.groups``. By default, the worst 30.
    limit : float, optional
        The moment at which the colours end, so that two maps can share a scale.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit([0.5] * 200, wlmc.Clean([0, 1] * 100), {"site": ["a", "b"] * 100})
    >>> wlmc.plots.cell_heatmap(result).get_ylabel()
    'Group'
    """
    groups = worst_first(result) if groups is None else groups
    rows = mapped_cells(result, groups)
    ax = ax or new_axes(8, 2 + 0.32 * len(groups))[0]
    moments = 100 * np.array([row["moment"] for row in rows])
    limit = 100 * max(limit or largest_mapped(result), 1e-12)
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
    """Plot MC and its interval against the assumed value.

    Parameters
    ----------
    result : Sensitivity
        The result of `sensitivity`.
    ax : Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    Axes
        The plot.

    Examples
    --------
    >>> import wlmc
    >>> labels = wlmc.PU([1, 0, 0, 0, 0] * 100, design="one-sample", prior=0.4)
    >>> wlmc.plots.sensitivity_curve(wlmc.sensitivity([0.5] * 500, labels)).get_xlabel()
    'Assumed prior'
    """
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
