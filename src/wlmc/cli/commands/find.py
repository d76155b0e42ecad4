"""wlmc find."""

import json
from pathlib import Path
from typing import Any

import click

import wlmc
from wlmc.cli.commands import common
from wlmc.cli.loading import Loaded
from wlmc.cli.request import Request, opened
from wlmc.io.reading import whole


def find(path: Path, **flags: Any) -> None:
    flags["groups"], report = (), flags["report"]
    common.check_outputs([path], report=report)
    options = {"max_groups": flags["max_groups"], "level": flags["level"]}
    options["random_state"] = flags["seed"]
    with common.working() as bar, opened(path, flags) as file:
        request = Request(file, flags)
        rows = Loaded(request, whole(request.batches(), "searching", request.most_rows))
        bar.set_description_str("Searching")
        with rows.in_users_words():
            scores, labels = rows.scores[flags["score"]], rows.labels()
            found = wlmc.find_groups(scores, labels, rows.features, **rows.design, **options)
        if report:
            bar.set_description_str("Writing the report")
            found.save_report(report, name=file.header.path.name, read_as=common.read_as(flags))
    click.echo(json.dumps(found.to_dict()) if flags["as_json"] else repr(found))
