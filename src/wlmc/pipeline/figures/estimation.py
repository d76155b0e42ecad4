"""Figure 1: weak estimates against the oracle's, and their error against the sample's size."""

import math

import pandas as pd
from matplotlib.figure import Figure

from wlmc.pipeline.figures.canvas import legend, panels, plain_log, styles
from wlmc.pipeline.reporting.results import REGIME
from wlmc.plots.style import BLUE, GREY, RED, literal

LEAST = 0.1


def weak_against_oracle(figure: Figure, runs: pd.DataFrame, curve: pd.DataFrame) -> None:
    regimes = runs.groupby(REGIME, observed=True)
    count = len(regimes) + 1
    axes = list(panels(figure, math.ceil(count / 4), min(count, 4), (2.9, 2.7)).flat)
    columns = ["oracle_mc", "weak_mc", "weak_mc_low", "weak_mc_high"]
    limits = (LEAST, 150 * runs[columns].max(axis=None))
    for ax, (regime, own) in zip(axes, regimes, strict=False):
        for shown, colour, marker, label in (
            (own[own["method"] == "none"], BLUE, "o", "Uncorrected, with its 95% interval"),
            (own[own["method"] == "wlmc"], RED, "^", "After WLMC"),
        ):
            if len(shown):
                oracle, weak, low, high = ((100 * shown[c]).clip(LEAST) for c in columns)
                ax.vlines(oracle, low, high, color=colour, alpha=0.2, linewidth=0.7)
                ax.plot(oracle, weak, marker, color=colour, markersize=3, alpha=0.8, label=label)
        ax.plot(limits, limits, color=GREY, linestyle="--", linewidth=1)
        plain_log(ax.xaxis)
        plain_log(ax.yaxis)
        ax.set(xlim=limits, ylim=limits, xlabel="Oracle MC (%)", ylabel="Weak MC (%)")
        ax.set_title(literal(regime, 34))
    ax = axes[count - 1]
    for regime, look in styles(curve["regime"]).items():
        own = curve[curve["regime"] == regime]
        ax.plot(own["rows"], 100 * own["error"], label=literal(regime), **look)
    plain_log(ax.xaxis, (1,))
    plain_log(ax.yaxis)
    ax.set(xlabel="Rows", ylabel="Largest error of a cell (%)", title="On a synthetic population")
    for spare in axes[count:]:
        spare.remove()
    legend(figure)
