"""A monitor's report."""

import os
from functools import partial

from wlmc.progress import progress
from wlmc.results.monitor import MonitorNumbers
from wlmc.views.html.writing import MOST_SMALL_PLOTS, picture, write_page
from wlmc.views.plots.monitoring import evidence_over_time, gap_over_time


def write_monitor_report(
    path: str | os.PathLike[str], name: str | None, result: MonitorNumbers
) -> None:
    has_history = set(result.gaps["group"])
    groups = [group for group in result.groups["group"] if group in has_history]
    evidence = picture(partial(evidence_over_time, result), (8, 3.2)) if has_history else None
    gaps = {
        group: picture(partial(gap_over_time, result, group), (4.4, 2.8))
        for group in progress("Drawing", groups[:MOST_SMALL_PLOTS], unit="groups")
    }
    write_page(path, "monitor", source=name, result=result, evidence=evidence, gaps=gaps)
