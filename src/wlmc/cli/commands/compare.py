"""wlmc compare."""

import json
from pathlib import Path
from typing import Any

import click

import wlmc
from wlmc.cli.commands import common
from wlmc.cli.loading import Loaded
from wlmc.cli.request import Request, opened, scale_of
from wlmc.io.reading import whole
from wlmc.text import printable


def compare(path: Path, **flags: Any) -> None:
    options = common.audit_options(flags) | {"threshold": flags["threshold"]}
    with common.working() as bar, opened(path, flags) as file:
        request = Request(file, flags)
        rows = Loaded(request, whole(request.batches(), "comparing", flags["max_rows"]))
        bar.set_description_str("Comparing")
        with rows.in_users_words():
            result = wlmc.compare(rows.scores, rows.labels(), rows.groups, **rows.design, **options)
    click.echo(json.dumps(result.to_dict()) if flags["as_json"] else repr(result))
    for name, scale in rows.scales.items():
        if scale_of(flags) not in (None, scale):
            note = f"{name!r} lies in [0, 1], and was read as probabilities."
            click.echo(printable(note), err=True)
