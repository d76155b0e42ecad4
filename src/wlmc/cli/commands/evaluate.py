"""wlmc evaluate."""

import json
from pathlib import Path
from typing import Any

import click

import wlmc
from wlmc.cli.commands import common
from wlmc.cli.loading import Loaded
from wlmc.cli.request import Request, opened
from wlmc.io.reading import whole


def evaluate(path: Path, **flags: Any) -> None:
    report = flags["report"]
    options = common.audit_options(flags) | {"threshold": flags["threshold"]}
    common.check_outputs([path], report=report)
    with common.working() as bar, opened(path, flags) as file:
        request = Request(file, flags)
        rows = Loaded(request, whole(request.batches(), "evaluating", request.most_rows))
        bar.set_description_str("Evaluating")
        with rows.in_users_words():
            scores, labels = rows.scores[flags["score"]], rows.labels()
            result = wlmc.evaluate(scores, labels, rows.groups, **rows.design, **options)
        if report:
            bar.set_description_str("Writing the report")
            result.save_report(report, name=file.header.path.name, read_as=common.read_as(flags))
    click.echo(json.dumps(result.to_dict()) if flags["as_json"] else repr(result))
