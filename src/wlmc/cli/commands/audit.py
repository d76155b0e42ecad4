"""wlmc audit: in memory or in batches, with any report, sensitivities and gate."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import click
import pandas as pd

import wlmc
from wlmc import inputs
from wlmc.cli.commands import common
from wlmc.cli.commands.gates import gate
from wlmc.cli.loading import ROW, Loaded, Loader, key, streamed
from wlmc.cli.options import flag
from wlmc.cli.outputs import check_outputs
from wlmc.cli.request import Request, in_users_words, opened
from wlmc.cli.terminal import warn
from wlmc.errors import InputError
from wlmc.io.batching import read_ahead
from wlmc.io.reading import TooLong, whole
from wlmc.io.table import Table
from wlmc.labels import TwoPhase
from wlmc.results.discrimination import has_aucs_by_group

#: A table of up to this many rows is read into memory once, which is faster than several readings
#: in batches. The number is a judgement, which trades that speed against memory.
SHORT = 1_000_000
#: With more classes than this, fewer rows are held in proportion, so that memory stays bounded.
FEW_CLASSES = 10


def audit(table: Path, **flags: Any) -> None:
    report = flags["report"]
    check_outputs([table], report=report)
    if flags["check_errors"] and not flags["cheap"]:
        raise InputError("--check-errors", "needs --regime gold, and labels in --cheap")
    with common.working("Auditing"), opened(table, flags) as file:
        request = Request(file, flags)
        result, error_check = audited(request)
        result = result.with_tolerance(flags["pass_below"])
        sensitivities = []
        if report or flags["sensitivity"]:
            sensitivities = common.sensitivities(result)
        if report:
            common.save_report(
                result,
                request,
                sensitivities=sensitivities,
                discrimination=discrimination(request, result),
                pass_below=flags["pass_below"],
            )
    show(result, sensitivities if flags["sensitivity"] else None, error_check, flags["as_json"])
    common.exit_by_gate(gate(result, flags["fail_above"], flags["pass_below"]))


def discrimination(request: Request, result: wlmc.Audit) -> wlmc.Evaluation | None:
    """For the report's AUCs. Those need the rows in order, so a long table gives a sample."""
    if request.are_amounts:
        return None
    flags = request.flags
    # A sample would cut strata and pairs short, and such a table is known to fit in memory.
    is_whole = flags["stratum"] or not request.regime.kind.streams
    size = request.most_rows if is_whole else min(request.most_rows, short_length(request))
    rows, _ = common.loaded_sample(request, size)
    groups = rows.groups if has_aucs_by_group(result) else None
    options = rows.design | common.audit_options(flags)
    try:
        with rows.in_users_words():
            return wlmc.evaluate(rows.scores, rows.labels(), groups, **options)
    except InputError as error:  # The audit stands without them.
        warn(f"The report has no AUC. {error}")
        return None


def short_length(request: Request) -> int:
    return SHORT * FEW_CLASSES // max(len(request.scores), FEW_CLASSES)


def show(
    result: wlmc.Audit,
    sensitivities: list[wlmc.Sensitivity] | None,
    error_check: wlmc.ErrorCheck | None,
    as_json: bool,
) -> None:
    """Print the audit, and after it the others. Those that were not asked for are None."""
    if not as_json:
        results = [result, *(sensitivities or []), error_check]
        click.echo("\n\n".join(repr(shown) for shown in results if shown is not None))
        return
    content = result.to_dict()
    if sensitivities is not None:
        content["sensitivity"] = [sensitivity.to_dict() for sensitivity in sensitivities]
    if error_check is not None:
        content["error_check"] = error_check.to_dict()
    click.echo(json.dumps(content))


def audited(request: Request) -> tuple[wlmc.Audit, wlmc.ErrorCheck | None]:
    """In memory if the table is short or the flags need it whole, and otherwise in batches."""
    flags = request.flags
    needing_rows = [flag(name) for name in ("stratum", "check_errors", "amounts") if flags[name]]
    if not request.regime.kind.streams:
        needing_rows.append(f"--regime {flags['regime']}")
    if needing_rows:
        return in_memory(request, whole(request.batches(), needing_rows[0], request.most_rows))

    most = min(request.most_rows, short_length(request))
    with suppress(TooLong):
        if request.file.may_have_at_most(most):
            return in_memory(request, whole(request.batches(), "speed", most))
    try:
        return streamed(request, in_batches), None
    except wlmc.NeedsRowsError as error:
        reason = "--witnesses" if error.argument == "--witnesses" else "this audit"
        if error.argument == request.places.get("clusters"):
            reason = "--cluster, unless the file is sorted by that column"
    return in_memory(request, whole(request.batches(), reason, request.most_rows))


def in_memory(request: Request, table: Table) -> tuple[wlmc.Audit, wlmc.ErrorCheck | None]:
    flags = request.flags
    request.held = table  # A report needs the rows again.
    rows = Loaded(request, table)
    error_check = None
    with rows.in_users_words():
        scores = rows.scores
        labels = rows.labels()
        groups = rows.groups
        result = wlmc.audit(scores, labels, groups, **rows.design, **common.audit_options(flags))
        if flags["check_errors"] and isinstance(labels, TwoPhase):
            options = {"level": flags["level"], **rows.design}
            error_check = wlmc.check_errors(scores, labels, groups, **options)
    return result, error_check


def in_batches(loader: Loader) -> wlmc.Audit:
    """The loader's columns are named by `key`, but several classes must go by their own names."""
    request = loader.request
    flags = request.flags
    labels = [key(argument, name) for argument, _, names in request.regime.fields for name in names]
    scores = request.passed_on(request.scores)
    classes = {} if request.is_binary else {key("scores", name): name for name in scores}
    clusters = flags["cluster"] and key("clusters", flags["cluster"])

    def checked(frame: pd.DataFrame) -> pd.DataFrame:
        if clusters:
            with loader.in_users_words(frame):  # The library cannot say in which row of the file.
                inputs.complete("clusters", frame[clusters])
        return frame.rename(columns=classes)

    def frames() -> Iterator[pd.DataFrame]:
        return read_ahead(map(checked, loader.frames(request.batches())))

    with in_users_words(flags, request.places):
        return wlmc.audit_table(
            frames,
            score=scores if classes else key("scores", scores[0]),
            label=[*labels, ROW],
            groups=request.groups,
            supervision=loader.labels,
            sample_weight=flags["weight"] and key("sample_weight", flags["weight"]),
            clusters=clusters,
            **common.audit_options(flags),
        )
