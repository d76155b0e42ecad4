"""wlmc fit."""

import json
import warnings
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tqdm import tqdm

from wlmc.auditing.auditor import Auditor
from wlmc.auditing.result import Audit
from wlmc.cli import loading
from wlmc.cli.commands.common import (
    SHOWN,
    check_outputs,
    progress,
    read_rows,
    sensitivities,
)
from wlmc.correction.base import Corrector
from wlmc.correction.holdout import held_out
from wlmc.correction.saving import CORRECTORS
from wlmc.errors import AssumptionWarning, ConvergenceWarning, InputError
from wlmc.rows import Rows
from wlmc.text import decimal, points, printable

HELD_OUT_FOR_REPORT = 0.3


def fit(
    path: Path, *, method: str, output: Path, as_json: bool, report: Path | None, **flags: Any
) -> None:
    check_outputs([path], output=output, report=report)
    if flags["monotone"] and method != "multicalibrator":
        raise InputError("--monotone", f"has no meaning with --method {method}")
    model = CORRECTORS[method](**({"monotone": True} if flags["monotone"] else {}))
    with progress() as bar, loading.in_users_words(table := loading.table_from(path, flags), flags):
        rows = read_rows(table, flags)
        # Made first, so that its limits are met before the work.
        auditor = Auditor(rows.scores, rows.groups)
        bar.set_description_str("Fitting")
        with warnings.catch_warnings():
            # They are printed below, without Python's file names.
            warnings.simplefilter("ignore", AssumptionWarning)
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.fit(rows.scores, rows.labels, rows.groups)
            if report:
                report_fit(report, path, flags, model, rows, auditor.audit(rows.labels), bar)
    texts = [name for name, column in rows.groups.items() if column.dtype != float]
    model.metadata_ = {"score": flags["score"], "categorical": texts, "percent": flags["percent"]}
    model.save(output)
    changes = getattr(model, "changes_", pd.DataFrame())
    if as_json:
        done = {"method": method, "output": str(output), "rows": len(rows.scores)}
        click.echo(
            json.dumps(done | {"changes": changes.to_dict("records"), "warnings": model.warnings_})
        )
        return
    click.echo(f"Fitted {type(model).__name__} on {len(rows.scores):,} rows, and saved {output}.")
    if getattr(model, "changed_", True):
        for row in changes.head(SHOWN).itertuples():
            moved = f"mean score {decimal(row.before, 3)} to {decimal(row.after, 3)}"
            click.echo(f"  {printable(row.group)}: {moved}; rows move {points(row.moved)} points")
    else:
        click.echo("The data show no clear fault, so it leaves the scores as they are.")
    for warning in model.warnings_:
        click.echo(f"Warning: {printable(warning)}", err=True)


def report_fit(
    report: Path,
    path: Path,
    flags: dict[str, Any],
    model: Corrector,
    rows: Rows,
    whole: Audit,
    bar: tqdm,
) -> None:
    from wlmc.cli.report import write_report  # Plots are slow to import.

    bar.set_description_str("Testing on held-out rows")
    held = held_out(rows, HELD_OUT_FOR_REPORT, 0, "report")
    seen, unseen = rows[~held], rows[held]
    twin = type(model)(**model.get_params()).fit(seen.scores, seen.labels, seen.groups)
    corrected = Rows(twin.predict(unseen.scores, unseen.groups), unseen.labels, unseen.groups)
    before, after = (Auditor(r.scores, r.groups).audit(r.labels) for r in (unseen, corrected))
    write_report(report, path, flags, after, sensitivities(corrected, bar), before, model, whole)
