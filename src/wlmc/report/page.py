"""The report: one HTML file, which needs no network and runs no script."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from importlib.metadata import version
from pathlib import PurePath
from typing import TYPE_CHECKING, Any, Literal

from matplotlib import rc_context
from matplotlib.figure import Figure

from wlmc.atomic import whole_file
from wlmc.auditing.result import Audit
from wlmc.auditing.sensitivity import Sensitivity
from wlmc.plots import audits as plots
from wlmc.report.rendering import render

if TYPE_CHECKING:  # Correctors import scikit-learn, which an audit does not need.
    from wlmc.calibration.base import Corrector

#: How many reliability diagrams a report has, at most.
DIAGRAMS = 12


def picture(draw: Callable[..., Any], width: float, height: float) -> str:
    """A plot as a data address. Its text is left to the browser, which has every script's font."""
    figure, svg = Figure((width, height), layout="constrained"), io.BytesIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "wlmc"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        draw(ax=figure.subplots())
        figure.savefig(svg, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def write_report(
    path: str | os.PathLike[str],
    source: PurePath | str | None,
    flags: Mapping[str, Any] | None,
    result: Audit,
    sensitivities: Sequence[Sensitivity],
    before: Audit | None = None,
    model: "Corrector | None" = None,
    whole: Audit | None = None,
) -> None:
    """``source`` is the table's path or a name for it, and ``flags`` are the command's, if any.

    For `wlmc fit`, ``before`` and ``result`` audit the held-out rows, and ``whole`` all of them.
    """
    stages = {"": result} if before is None else {"Before": before, "After": result}
    worst = plots.worst_first(before or result)
    scale: Literal["logit", "linear"] = "logit" if plots.is_crowded(before or result) else "linear"
    limit = max(plots.largest_mapped(own) for own in stages.values())
    page = render(
        "report",
        source=source.name if isinstance(source, PurePath) else source,
        flags=flags,
        version=version("wlmc"),
        result=result,
        before=before,
        model=model,
        whole=whole or result,
        crowded=scale == "logit",
        held_out=whole is not None,
        stages=stages,
        diagrams={
            group: {
                s: picture(partial(plots.reliability, r, group, scale=scale), 3, 3)
                for s, r in stages.items()
            }
            for group in worst[: DIAGRAMS // len(stages)]
        },
        heatmaps={
            stage: picture(
                partial(plots.cell_heatmap, own, worst, limit=limit), 8, 2.2 + 0.26 * len(worst)
            )
            for stage, own in stages.items()
        },
        mapped_groups=len(worst),
        sensitivities=[
            (s, picture(partial(plots.sensitivity_curve, s), 5, 3.4)) for s in sensitivities
        ],
    )
    with whole_file(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")
