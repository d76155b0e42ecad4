"""Figures 2, 5 and 6: oracle values before and after correction."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wlmc.pipeline.figures.canvas import legend, panels, plain_log, styles
from wlmc.pipeline.reporting.results import BACKBONE, METHOD, REGIME, beside
from wlmc.plots.style import GREY, literal

#: Figures 5 and 6 leave out the other built-in methods, since nine would hide each other.
CROWDING = (
    "multicalibrator_no_groups",
    "temperature",
    "histogram",
    "wlmc_clean",
    "wlmc_face_value",
)
#: In percent. A logarithmic axis has no 0, so anything smaller is drawn here.
LEAST = 0.001


def method_styles(runs: pd.DataFrame) -> dict[str, dict[str, Any]]:
    return styles(runs[METHOD], black=runs.loc[runs["method"] == "none", METHOD].iloc[0])


def before_and_after(figure: Figure, runs: pd.DataFrame) -> None:
    regimes, looks = runs.groupby(REGIME, observed=True), method_styles(runs)
    backbones = list(runs[BACKBONE].unique())
    size = (1.5 * len(backbones), 2.2)
    axes = panels(figure, len(regimes), 1, size, sharex=True, sharey=True)[:, 0]
    for ax, (regime, own) in zip(axes, regimes, strict=True):
        for offset, (method, look) in zip(np.arange(len(looks)), looks.items(), strict=True):
            mc = (100 * own["oracle_mc"])[own[METHOD] == method].groupby(
                own[BACKBONE], observed=True
            )
            mean, low, high = (mc.agg(how).reindex(backbones) for how in ("mean", "min", "max"))
            x = np.arange(len(backbones)) + 0.8 * ((offset + 0.5) / len(looks) - 0.5)
            ax.vlines(x, low, high, color=look["color"], linewidth=1)
            ax.plot(x, mean, linestyle="", label=literal(method), **look)
        floor = 100 * own["oracle_noise_floor"].median()
        ax.axhline(floor, color=GREY, linestyle=":", linewidth=1, label="Noise floor")
        for stripe in range(1, len(backbones), 2):
            ax.axvspan(stripe - 0.5, stripe + 0.5, color="0.95", zorder=0)
        plain_log(ax.yaxis, (1, 2, 5))
        ax.set(ylabel="Oracle MC (%)", title=literal(regime), xlim=(-0.5, len(backbones) - 0.5))
    axes[-1].set_xticks(range(len(backbones)), [literal(name, 18, 4) for name in backbones])
    axes[-1].set_xlabel("Base model (mean and range over seeds)")
    legend(figure)


def by_cell(
    figure: Figure, runs: pd.DataFrame, xlabel: str, ylabel: str, **sharing: Any
) -> Iterator[tuple[Axes, pd.DataFrame, dict[str, Any]]]:
    """A panel for each base model and regime. Yields each method's runs in it, and their style."""
    looks, backbones, regimes = method_styles(runs), runs[BACKBONE].unique(), runs[REGIME].unique()
    axes = panels(figure, len(backbones), len(regimes), (2.6, 2.0), **sharing)
    if runs["method"].nunique() > 4:
        runs = runs[~runs["method"].isin(CROWDING)]
    for (row, column), ax in np.ndenumerate(axes):
        cell = runs[(runs[BACKBONE] == backbones[row]) & (runs[REGIME] == regimes[column])]
        for method, own in cell.groupby(METHOD, observed=True):
            yield ax, own, looks[method] | {"label": literal(method)}
        ax.set_title(literal(f"{backbones[row]} · {regimes[column]}", 32))
        ax.set(xlabel=xlabel * (row == len(backbones) - 1), ylabel=ylabel * (column == 0))
    legend(figure)


def group_ece_cdfs(figure: Figure, runs: pd.DataFrame) -> None:
    labels = ("Group's ECE (%)", "Share of groups × seeds")
    for ax, own, look in by_cell(figure, runs, *labels, sharex="row", sharey=True):
        eces = 100 * np.concatenate(
            [values[1:] if len(values) > 1 else values for values in own["group_eces"]]
        )
        ax.ecdf(eces[~np.isnan(eces)], linewidth=1.2, markevery=0.2, markersize=3.5, **look)
        ax.update_datalim([(0, 0)])


def group_mc_scatter(figure: Figure, runs: pd.DataFrame) -> None:
    paired, labels = beside(runs), ("Group's MC before (%)", "After (%)")
    limits = (
        0.7 * max(LEAST, 100 * min(map(min, runs["group_mcs"]))),
        150 * max(map(max, runs["group_mcs"])),
    )
    for ax, own, look in by_cell(figure, paired, *labels, sharex=True, sharey=True):
        if own["method"].iloc[0] == "none":
            ax.plot(limits, limits, color=GREY, linestyle="--", linewidth=1)
            plain_log(ax.xaxis, (1,))
            plain_log(ax.yaxis, (1,))
            ax.set(xlim=limits, ylim=limits)
            continue
        before, after = (
            100 * np.concatenate(own[c].tolist()) for c in ("group_mcs_before", "group_mcs")
        )
        look |= {"markersize": 3.5, "markerfacecolor": "none", "markeredgewidth": 0.6}
        ax.plot(before.clip(LEAST), after.clip(LEAST), linestyle="", **look)
