"""wlmc audit."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import click

from wlmc.auditing.auditor import Auditor
from wlmc.auditing.error_rates import check_errors
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import Settings
from wlmc.auditing.wording import could_be_missed
from wlmc.cli import loading, regimes, streaming
from wlmc.cli.commands.common import (
    audit_options,
    check_outputs,
    progress,
    read_rows,
    sensitivities,
)
from wlmc.errors import InputError
from wlmc.io.reading import TableFile, TooLong
from wlmc.labels import Gold
from wlmc.rows import Rows
from wlmc.tables.engines import TooManyEntries
from wlmc.text import points


def audit(path: Path, *, as_json: bool, report: Path | None, **flags: Any) -> Audit:
    check_outputs([path], report=report)
    if flags["check_errors"] and not (flags["regime"] == "gold" and flags["cheap"]):
        raise InputError("--check-errors", "needs --regime gold, and labels in --cheap")
    with (
        progress() as bar,
        loading.opened(path, flags) as file,
        loading.in_users_words(file.head, flags),
    ):
        evidence, rows = evidence_in(file, flags)
        bar.set_description_str("Auditing")
        inference = evidence.inference(evidence.labels)
        result, varied, errors = evidence.audit(inference), [], None
        if report or flags["sensitivity"]:
            remarks = () if rows is None else rows.labels.remarks(rows.scores)
            varied = sensitivities(evidence, inference, (*result.warnings, *remarks), bar)
        if flags["check_errors"] and rows is not None:
            gold = cast(Gold, rows.labels)
            errors = check_errors(rows.scores, gold, rows.groups, level=flags["level"])
        if report:
            from wlmc.report.page import write_report  # Plots are slow to import.

            bar.set_description_str("Writing the report")
            write_report(report, file.name, flags, result, varied)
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


def evidence_in(file: TableFile, flags: dict[str, Any]) -> tuple[Evidence, Rows | None]:
    """From the rows, which it also returns, or in batches if there are too many to hold."""
    options, names = audit_options(flags), regimes.columns_used(file.head, flags)
    settings, reason = Settings.checked(**options), streaming.why_whole(flags)
    most = flags["max_rows"] if reason else min(flags["max_rows"], streaming.SHORT)
    try:
        table = file.whole(names, most, str(reason))
    except TooLong:
        if reason:
            raise
        with suppress(TooManyEntries):
            return streaming.streamed(file, flags, settings), None
        table = file.whole(names, flags["max_rows"], "so many combinations of values")
    with loading.in_users_words(table, flags):
        rows = read_rows(table, flags)
        return Auditor(rows.scores, rows.groups, **options).evidence(rows.labels), rows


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
