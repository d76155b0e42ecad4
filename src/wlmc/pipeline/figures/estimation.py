"""Figure 1: weak estimates against the oracle's, and their error against the sample's size."""

import math

import pandas as pd
from matplotlib.figure import Figure

from wlmc.pipeline.figures.canvas import legend, panels, plain_log, styles
from wlmc.pipeline.reporting.results import REGIME
from wlmc.plots.style import BLUE, GREY, RED, literal

#: In percent. A logarithmic axis has no 0, so anything smaller is drawn here.
LEAST = 0.01
SERIES = {
    "none": ("black", "x", "Uncorrected (lines are 95% intervals)"),
    "wlmc": (BLUE, "o", "After WLMC"),
    "multicalibrator": (RED, "s", "After Multicalibrator"),
}


def weak_against_oracle(figure: Figure, runs: pd.DataFrame, curve: pd.DataFrame) -> None:
    regimes = runs.groupby(REGIME, observed=True)
    count = len(regimes) + 1
    axes = list(panels(figure, math.ceil(count / 4), min(count, 4), (2.9, 2.7)).flat)
    columns = ["oracle_mc", "weak_mc", "weak_mc_low", "weak_mc_high"]
    runs = runs[runs["method"].isin(SERIES)]
    limits = (max(LEAST, 70 * runs[columns[:2]].min(axis=None)), 150 * runs[columns].max(axis=None))
    for ax, (regime, own) in zip(axes, regimes, strict=False):
        for method, (colour, marker, label) in SERIES.items():
            shown = own[own["method"] == method]
            if len(shown):
                oracle, weak, low, high = ((100 * shown[c]).clip(LEAST) for c in columns)
                ax.vlines(oracle, low, high, color=colour, alpha=0.15, linewidth=0.6)
                ax.plot(oracle, weak, marker, color=colour, markersize=3, alpha=0.8, label=label)
        ax.plot(limits, limits, color=GREY, linestyle="--", linewidth=1)
        plain_log(ax.xaxis)
        plain_log(ax.yaxis)
        ax.set(xlim=limits, ylim=limits, xlabel="Oracle MC (%)", ylabel="Weak MC (%)")
        ax.set_title(literal(regime, 34))
    ax = axes[count - 1]
    # The first two styles are skipped, as they stand for methods in the other panels.
    for regime, look in list(styles(["WLMC", "ours", *curve["regime"]]).items())[2:]:
        own = curve[curve["regime"] == regime]
        ax.plot(own["rows"], 100 * own["error"], label=literal(regime), **look)
    plain_log(ax.xaxis, (1,))
    plain_log(ax.yaxis)
    ax.set(xlabel="Rows", ylabel="Largest error of a cell (%)", title="On a synthetic population")
    for spare in axes[count:]:
        spare.remove()
    legend(figure)
