"""wlmc monitor."""

import json
import sys
from pathlib import Path
from typing import Any

import click

import wlmc
from wlmc.cli.commands import common
from wlmc.cli.loading import Loaded
from wlmc.cli.options import flag
from wlmc.cli.request import Request, opened, scale_of
from wlmc.cli.terminal import CANNOT_TELL, FAULT_FOUND
from wlmc.errors import InputError
from wlmc.io.reading import whole

#: The flags that the state keeps, so that only the first run need give them.
SETTINGS = ("tolerance", "level", "period", "delay", "depth", "max_weight")
#: Those that say what is read. They must be the same in every run.
READ = ("score", "label", "weight", "cluster", "stratum", "time", "positive")


def monitor(path: Path, **flags: Any) -> None:
    state, report = flags["state"], flags["report"]
    if state.suffix.lower() != ".json":
        raise InputError("--state", "is JSON, so end its name in .json")
    if not state.resolve().parent.is_dir():
        raise InputError("--state", f"there is no folder {str(state.parent)!r}")
    common.check_outputs([path, state], report=report)
    settings = {name: flags[name] for name in SETTINGS if flags[name] is not None}
    with common.working() as bar, opened(path, flags) as file:
        request = Request(file, flags)
        rows = Loaded(request, whole(request.batches(), "monitoring", flags["max_rows"]))
        del rows.design["lonely_strata"]
        read = {flag(name): flags[name] for name in READ}
        read |= {"--percent or --logits": scale_of(flags)}
        bar.set_description_str("Monitoring")
        with (
            rows.in_users_words(),
            wlmc.Monitor.open(state, restart=flags["restart"], **settings) as watcher,
        ):
            watcher._expect_columns(read)
            result = watcher.update(
                rows.scores[flags["score"]],
                rows.labels(),
                rows.groups,
                **rows.design,
                batch=flags["batch"],
                as_of=flags["as_of"],
            )
        if report:
            bar.set_description_str("Writing the report")
            result.save_report(report, name=state.name)
    click.echo(json.dumps(result.to_dict()) if flags["as_json"] else repr(result))
    if result.alarm or result.is_stuck:
        sys.exit(FAULT_FOUND if result.alarm else CANNOT_TELL)
