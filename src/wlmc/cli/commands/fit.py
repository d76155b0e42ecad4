"""wlmc fit."""

import json
import warnings
from functools import partial
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tqdm import tqdm

from wlmc.auditing.auditor import Auditor
from wlmc.auditing.result import Audit
from wlmc.calibration.base import Corrector, FittedOn
from wlmc.calibration.holdout import held_out
from wlmc.calibration.loading import CORRECTORS
from wlmc.cli import loading, streaming
from wlmc.cli.commands.common import (
    SHOWN,
    check_outputs,
    progress,
    read_rows,
    report_on,
    sensitivities,
)
from wlmc.errors import AssumptionWarning, ConvergenceWarning, GroupWarning, InputError
from wlmc.rows import Rows
from wlmc.text import decimal, points, printable

HELD_OUT_FOR_REPORT = 0.3


def fit(
    path: Path, *, method: str, output: Path, as_json: bool, report: Path | None, **flags: Any
) -> None:
    check_outputs([path], model=output, report=report)
    if flags["monotone"] and method != "multicalibrator":
        raise InputError("--monotone", f"has no meaning with --method {method}")
    model = CORRECTORS[method](**({"monotone": True} if flags["monotone"] else {}))
    with progress() as bar, loading.opened(path, flags) as file:
        with loading.in_users_words(file.head, flags):
            table, available, kept = streaming.sampled(file, flags, flags["max_rows"])
        with loading.in_users_words(table, flags), warnings.catch_warnings():
            # They are printed below, without Python's file names.
            for category in (AssumptionWarning, ConvergenceWarning, GroupWarning):
                warnings.simplefilter("ignore", category)
            rows = read_rows(table, flags, kept)
            # Made first, so that its limits are met before the work.
            auditor = Auditor(rows.scores, rows.groups)
            bar.set_description_str("Fitting")
            model.fit(rows.scores, rows.labels, rows.groups)
            if report:
                report_fit(report, file.name, flags, model, rows, auditor.audit(rows.labels), bar)
    texts = [name for name, column in rows.groups.items() if column.dtype != float]
    # The metadata are for whoever loads it. `wlmc apply` goes by the part that has a checksum.
    model.metadata_ = {"score": flags["score"], "categorical": texts, "percent": flags["percent"]}
    model.fitted_on_ = FittedOn(flags["score"], loading.Scores.of(flags, flags["score"]).scale)
    say = partial(click.echo, err=report_on(output))
    if report_on(output):
        click.echo(model.to_json(), nl=False)
    else:
        model.save(output)
    changes = getattr(model, "changes_", pd.DataFrame())
    if as_json:
        done = {"method": method, "output": str(output), "rows": len(rows.scores)}
        done |= {"rows_available": available, "changes": changes.to_dict("records")}
        say(json.dumps(done | {"warnings": model.warnings_}))
        return
    fitted_on = f"{len(rows.scores):,} rows"
    if kept < 1:
        fitted_on = f"a random sample of {len(rows.scores):,} of {available:,} rows"
        fitted_on += ", with every gold label" * (flags["regime"] == "gold")
        fitted_on += " (--max-rows sets how many)"
    say(printable(f"Fitted {type(model).__name__} on {fitted_on}, and saved {output}."))
    if getattr(model, "changed_", True):
        for row in changes.head(SHOWN).itertuples():
            moved = f"mean score {decimal(row.before, 3)} to {decimal(row.after, 3)}"
            say(f"  {printable(row.group)}: {moved}; rows move {points(row.moved)} points")
    else:
        say("The data show no clear fault, so it leaves the scores as they are.")
    for warning in model.warnings_:
        loading.warn(warning)


def report_fit(
    report: Path,
    path: Path,
    flags: dict[str, Any],
    model: Corrector,
    rows: Rows,
    whole: Audit,
    bar: tqdm,
) -> None:
    from wlmc.report.page import write_report  # Plots are slow to import.

    bar.set_description_str("Testing on held-out rows")
    held = held_out(rows, HELD_OUT_FOR_REPORT, 0, "report")
    seen, unseen = rows[~held], rows[held]
    twin = type(model)(**model.get_params()).fit(seen.scores, seen.labels, seen.groups)
    auditor, corrected = (
        Auditor(unseen.scores, unseen.groups),
        twin.predict(unseen.scores, unseen.groups),
    )
    evidence = auditor.with_scores(corrected).evidence(unseen.labels)
    inference = evidence.inference(evidence.labels)
    before, after = auditor.audit(unseen.labels), evidence.audit(inference)
    notes = (*after.warnings, *unseen.labels.remarks(corrected))
    varied = sensitivities(evidence, inference, notes, bar)
    write_report(report, path, flags, after, varied, before, model, whole)
