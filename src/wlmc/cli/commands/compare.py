"""wlmc compare."""

import json
import warnings
from pathlib import Path
from typing import Any

import click

from wlmc.auditing import comparison
from wlmc.cli import loading, regimes
from wlmc.cli.commands.common import (
    audit_options,
    groups_of,
    progress,
)
from wlmc.errors import AssumptionWarning


def compare(path: Path, *, as_json: bool, **flags: Any) -> None:
    options = audit_options(flags)
    with progress() as bar, loading.in_users_words(table := loading.table_from(path, flags), flags):
        names = loading.listed(table, flags["scores"])
        scores = {name: loading.scores_from(table, name, flags["percent"]) for name in names}
        groups, labels = groups_of(table, flags, names), regimes.labels_from(table, flags)
        bar.set_description_str("Comparing")
        with warnings.catch_warnings(action="ignore", category=AssumptionWarning):
            drawn = loading.drawn_from(table, flags)
            result = comparison.compare(scores, labels, groups, **drawn, **options)
    click.echo(json.dumps(result.to_dict()) if as_json else repr(result))
