"""wlmc audit."""

import json
from pathlib import Path
from typing import Any, cast

import click

from wlmc.auditing.auditor import Auditor
from wlmc.auditing.error_rates import check_errors
from wlmc.auditing.result import Audit
from wlmc.auditing.wording import could_be_missed
from wlmc.cli import loading
from wlmc.cli.commands.common import (
    audit_options,
    check_outputs,
    progress,
    read_rows,
    sensitivities,
)
from wlmc.errors import InputError
from wlmc.supervision import Gold
from wlmc.text import points


def audit(path: Path, *, as_json: bool, report: Path | None, **flags: Any) -> Audit:
    check_outputs([path], report=report)
    options = audit_options(flags)
    if flags["check_errors"] and not (flags["regime"] == "gold" and flags["cheap"]):
        raise InputError("--check-errors", "needs --regime gold, and labels in --cheap")
    with progress() as bar, loading.in_users_words(table := loading.table_from(path, flags), flags):
        rows = read_rows(table, flags)
        bar.set_description_str("Auditing")
        result = Auditor(rows.scores, rows.groups, **options).audit(rows.labels)
        varied = sensitivities(rows, bar, **options) if report or flags["sensitivity"] else []
        errors = None
        if flags["check_errors"]:
            errors = check_errors(
                rows.scores, cast(Gold, rows.labels), rows.groups, level=flags["level"]
            )
        if report:
            from wlmc.cli.report import write_report  # Plots are slow to import.

            bar.set_description_str("Writing the report")
            write_report(report, path, flags, result, varied)
    shown = varied if flags["sensitivity"] else []
    if as_json:
        extra: dict[str, Any] = (
            {"sensitivity": [one.to_dict() for one in shown]} if flags["sensitivity"] else {}
        )
        extra |= {} if errors is None else {"error_check": errors.to_dict()}
        click.echo(json.dumps(result.to_dict() | extra))
    else:
        click.echo("\n\n".join(map(repr, [result, *shown, *filter(None, [errors])])))
    return result


def gate_message(result: Audit, limit: float) -> str:
    passed, shown = result.within(limit), f"{points(limit)} percentage points"
    if result.contradictions:
        return "Cannot tell: the data contradict the assumptions."
    if passed:
        return f"Passed: every group's scores are surely within {shown}."
    if passed is None:
        worst = result.least_certain
        missed = could_be_missed(worst)
        return f"Cannot tell: {worst.group} could be off by {missed}, and the limit is {shown}."
    worst = result.groups.loc[result.groups["error_low"].idxmax()]
    return f"Failed: {worst['group']} is surely off by more than {shown}."
