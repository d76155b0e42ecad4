"""The forest plot: a panel for each claim, and a line for each of its pooled effects."""

import math
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wlmc.pipeline.figures.canvas import inches_of, legend, panels, plain_log
from wlmc.pipeline.reporting.claims import POOLED
from wlmc.pipeline.reporting.questions import OURS, PAPER
from wlmc.views.plots.style import BLUE, GREY, RED, literal

LOOKS: dict[str, dict[str, Any]] = {
    "holds": {"color": BLUE, "marker": "s"},
    "holds here": {"color": BLUE, "marker": "s", "markerfacecolor": "white"},
    "undecided": {"color": "0.25", "marker": "o", "markerfacecolor": "white"},
    "fails here": {"color": RED, "marker": "D", "markerfacecolor": "white"},
    "fails": {"color": RED, "marker": "D"},
}
WHOSE = {PAPER: "Paper", OURS: "Ours"}
CASE = ["breaks_assumption", "condition", "regime"]
#: Panels in a row. The paper has as many claims, so they fill the first.
COLUMNS = 3
#: In inches: a panel's width, the height of a line, and that of a panel's title and axis.
WIDTH, LINE, FRAME = 3.9, 0.2, 1.0
#: The part of that width which is for the lines' names. Longer ones widen the panel.
NAMES = 1.2


def ticks_per_decade(span: float) -> tuple[float, ...]:
    """Fewer on an axis that spans a greater ratio, so that their numbers stay apart."""
    if span > 1_000:
        return (1,)
    if span > 10:
        return 1, 3
    return 1, 1.5, 2, 3, 5, 7


def name_of(on_purpose: bool, condition: str, regime: str) -> str:
    parts = [regime, condition, "false assumption" * on_purpose]
    return literal(", ".join(filter(None, parts)), 100, 1)


def draw_claim(ax: Axes, tests: pd.DataFrame) -> None:
    first, names = tests.iloc[0], []
    for y, (key, case) in enumerate(tests.groupby(CASE, sort=False)):
        is_pooled = case["model"] == POOLED
        effect, alone = case[is_pooled].iloc[0], case.loc[~is_pooled, "estimate"]
        ax.plot(alone, [y] * len(alone), "|", color=GREY, markersize=7, label="One base model")
        look = LOOKS[effect.verdict]
        for limits, width in (
            ([effect.low, effect.high], 1),
            ([effect.low_here, effect.high_here], 3.5),
        ):
            ax.plot(limits, [y, y], color=look["color"], linewidth=width, solid_capstyle="butt")
        ax.plot(
            effect.estimate,
            y,
            linestyle="",
            markersize=6,
            label=effect.verdict.capitalize(),
            **look,
        )
        names.append(name_of(*key))
    ax.axvline(first.threshold, color="black", linestyle=":", linewidth=1)
    if first.scale == "ratio":
        span = ax.dataLim.xmax / ax.dataLim.xmin
        plain_log(ax.xaxis, ticks_per_decade(span))
    else:
        ax.locator_params(axis="x", nbins=5)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(f"{first.measure}\n(holds if {first.needs} {first.threshold:g})")
    ax.set_title(literal(f"{WHOSE[first.whose]}: {first.claim}", 34, 3), fontweight="bold")


def pooled_effects(figure: Figure, tests: pd.DataFrame) -> None:
    if tests.empty:
        figure.text(0.5, 0.5, "This sweep tests no claim.", ha="center")
        return
    claims = [own for _, own in tests.groupby("claim", sort=False)]
    lines = max((own["model"] == POOLED).sum() for own in claims)
    shape = math.ceil(len(claims) / COLUMNS), min(len(claims), COLUMNS)
    names = [name_of(*key) for key in tests[CASE].drop_duplicates().itertuples(index=False)]
    width = WIDTH + max(inches_of(names) - NAMES, 0)
    axes = panels(figure, *shape, (width, FRAME + LINE * lines))
    for ax, own in zip(axes.flat, claims, strict=False):
        draw_claim(ax, own)
    for spare in axes.flat[len(claims) :]:
        spare.remove()
    legend(figure)
