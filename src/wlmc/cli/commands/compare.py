"""wlmc compare."""

import json
import warnings
from pathlib import Path
from typing import Any

import click

from wlmc.auditing import comparison
from wlmc.cli import loading, regimes
from wlmc.cli.commands.common import audit_options, progress
from wlmc.errors import AssumptionWarning


def compare(path: Path, *, as_json: bool, **flags: Any) -> None:
    options = audit_options(flags)
    with loading.opened(path, flags) as file, loading.in_users_words(file.head, flags):
        table = file.whole(regimes.columns_used(file.head, flags), flags["max_rows"], "comparing")
    with progress() as bar, loading.in_users_words(table, flags):
        names = loading.listed(table, flags["scores"])
        scores = {name: loading.scores_from(table, name, flags) for name in names}
        groups, labels = loading.groups_from(table, flags, names), regimes.labels_from(table, flags)
        bar.set_description_str("Comparing")
        with warnings.catch_warnings(action="ignore", category=AssumptionWarning):
            drawn = loading.drawn_from(table, flags)
            result = comparison.compare(scores, labels, groups, **drawn, **options)
    click.echo(json.dumps(result.to_dict()) if as_json else repr(result))
