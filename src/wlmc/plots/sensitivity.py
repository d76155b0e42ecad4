"""How an audit depends on an assumption."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from wlmc.plots.style import BLUE, GREY, RED, literal, new_axes

if TYPE_CHECKING:  # Results import their views, so a view only names them.
    from wlmc.auditing.sensitivity import Sensitivity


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
