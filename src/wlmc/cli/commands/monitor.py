"""wlmc monitor."""

import sys
from pathlib import Path
from typing import Any

import wlmc
from wlmc.cli.commands import common
from wlmc.cli.options import flag
from wlmc.cli.request import scale_of
from wlmc.cli.terminal import CANNOT_TELL, FAULT_FOUND
from wlmc.errors import InputError

#: The flags that the state keeps, so that only the first run need give them.
SETTINGS = (
    "tolerance",
    "level",
    "period",
    "delay",
    "depth",
    "max_weight",
    "time_format",
    "time_zone",
)
#: The switches that it keeps.
STATEMENTS = ("final_labels", "fresh_clusters", "usual_clusters")
#: Those that say what is read. They must be the same in every run.
READ = ("score", "label", "weight", "cluster", "stratum", "time", "positive")


def monitor(table: Path, **flags: Any) -> None:
    state, report = flags["state"], flags["report"]
    if state.suffix.lower() != ".json":
        raise InputError("--state", "is JSON, so end its name in .json")
    if not state.resolve().parent.is_dir():
        raise InputError("--state", f"there is no folder {str(state.parent)!r}")
    common.check_outputs([state], report=report)
    settings = {name: flags[name] for name in SETTINGS if flags[name] is not None}
    settings |= {name: True for name in STATEMENTS if flags[name]}
    read = {flag(name): flags[name] for name in READ} | {"--percent or --logits": scale_of(flags)}
    if flags["id"] is not None:  # A monitor may begin to get identifiers at any time.
        read["--id"] = flags["id"]
    with (
        common.whole_table(table, flags, "monitoring") as rows,
        wlmc.Monitor.open(state, restart=flags["restart"], **settings) as watcher,
    ):
        watcher.expect_source(read)
        del rows.design["lonely_strata"]
        when = {name: flags[name] for name in ("batch", "as_of")}
        result = watcher.update(rows.scores, rows.labels(), rows.groups, **rows.design, **when)
    if report:
        result.save_report(report, name=state.name)
    common.show(result, flags)
    if result.alarm or result.is_stuck or result.depends:
        sys.exit(FAULT_FOUND if result.alarm else CANNOT_TELL)
