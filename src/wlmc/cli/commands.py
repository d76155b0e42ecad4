"""What each command does."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import pandas as pd
from tqdm import tqdm

from wlmc import witnesses
from wlmc.auditing.auditor import Auditor
from wlmc.auditing.result import Audit
from wlmc.auditing.sensitivity import Sensitivity, sensitivity
from wlmc.auditing.wording import could_be_missed
from wlmc.cli import loading
from wlmc.cli.options import WITNESSES
from wlmc.correction.base import Corrector
from wlmc.correction.holdout import held_out
from wlmc.correction.saving import CORRECTORS, load
from wlmc.errors import AssumptionWarning, ConvergenceWarning, InputError
from wlmc.files.table import WORKBOOKS, Table, format_of
from wlmc.files.values import has_percent_signs
from wlmc.groups import Groups
from wlmc.rows import Rows
from wlmc.text import decimal, points, printable

HELD_OUT_FOR_REPORT = 0.3
CHANGES_SHOWN = 8


@contextmanager
def progress() -> Iterator[tqdm]:
    """The step under way, on a terminal only."""
    with tqdm(
        desc="Reading", bar_format="{desc} ... [{elapsed}]", disable=None, leave=False
    ) as bar:
        yield bar


def check_outputs(sources: list[Path], **outputs: Path | None) -> None:
    """Before any work is done, so that none is lost."""
    taken = list(sources)
    for name, path in outputs.items():
        if path is None:
            continue
        if not path.resolve().parent.is_dir():
            raise InputError(f"--{name}", f"there is no folder {str(path.parent)!r}")
        if name == "report" and path.suffix.lower() not in (".html", ".htm"):
            raise InputError("--report", "is an HTML file, so end its name in .html")
        if format_of(path) in WORKBOOKS:
            raise InputError(f"--{name}", "cannot be a workbook. End a table's name in .csv")
        if path.exists() and not path.is_file():
            raise InputError(f"--{name}", f"{str(path)!r} is not an ordinary file")
        for other in taken:
            both_exist = path.exists() and other.exists()
            if path.samefile(other) if both_exist else path.resolve() == other.resolve():
                raise InputError(
                    f"--{name}", f"would overwrite {str(other)!r}. Choose another name"
                )
        taken.append(path)


def read_rows(table: Table, flags: dict[str, Any]) -> Rows:
    names, categorical = (loading.listed(table, flags[key]) for key in ("groups", "categorical"))
    scores = loading.scores_from(table, flags["score"], flags["percent"])
    label = table.matching(flags["label"])
    for name in [flags["score"], *names]:
        if label and table.matching(name) == label:
            raise InputError("--label", f"{name!r} cannot also be the score or a group")
    labels, groups = (
        loading.labels_from(table, flags),
        loading.groups_from(table, names, categorical),
    )
    return Rows.checked(scores, labels, groups, **loading.drawn_from(table, flags))


def sensitivities(rows: Rows, bar: tqdm, **options: Any) -> list[Sensitivity]:
    found = []
    for name in rows.labels.assumptions:
        bar.set_description_str(f"Varying {printable(name)}")
        found.append(sensitivity(rows.scores, rows.labels, rows.groups, parameter=name, **options))
    return found


def audit(path: Path, *, as_json: bool, report: Path | None, **flags: Any) -> Audit:
    check_outputs([path], report=report)
    options = {name: flags[name] for name in ("depth", "min_size", "level")}
    if flags["witnesses"] == "smooth" and flags["bins"] < 2:
        raise InputError("--bins", "must be at least 2 for smooth witnesses")
    options["witnesses"] = getattr(witnesses, WITNESSES[flags["witnesses"]])(flags["bins"])
    with progress() as bar, loading.in_users_words(table := loading.table_from(path, flags), flags):
        rows = read_rows(table, flags)
        bar.set_description_str("Auditing")
        result = Auditor(rows.scores, rows.groups, **options).audit(rows.labels)
        varied = sensitivities(rows, bar, **options) if report or flags["sensitivity"] else []
        if report:
            from wlmc.cli.report import write_report  # Plots are slow to import.

            bar.set_description_str("Writing the report")
            write_report(report, path, flags, result, varied)
    shown = varied if flags["sensitivity"] else []
    if as_json:
        extra = {"sensitivity": [one.to_dict() for one in shown]} if flags["sensitivity"] else {}
        click.echo(json.dumps(result.to_dict() | extra))
    else:
        click.echo("\n\n".join(map(repr, [result, *shown])))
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
        for row in changes.head(CHANGES_SHOWN).itertuples():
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


def apply(model_path: Path, path: Path, *, output: Path, column: str, **flags: Any) -> None:
    from wlmc.files.writing import write_with_column  # Parquet is slow to import.

    check_outputs([model_path, path], output=output)
    if path.suffix == ".json":
        raise InputError(str(path), "is not a table. Give the model first: wlmc apply MODEL TABLE")
    model = load(model_path)
    score = flags["score"] or model.metadata_.get("score")
    if score is None:
        raise InputError("--score", "is needed, as this corrector was saved without column names")
    with progress() as bar, loading.in_users_words(table := loading.table_from(path, flags), flags):
        if table.matching(column):
            raise InputError("--column", f"the table already has {column!r}. Choose another name")
        # The model's own column is on the model's own scale, however low a batch's scores are.
        own = table.matching(score) == table.matching(model.metadata_.get("score", score))
        as_in_fitting = own and model.metadata_.get("percent", False)
        percent = flags["percent"] or (as_in_fitting and not has_percent_signs(table, score))
        scores = loading.scores_from(table, score, percent, as_in_fitting)
        groups = groups_for(model, table, loading.listed(table, flags["groups"]))
        bar.set_description_str("Correcting")
        corrected = model.predict(scores, groups)
    write_with_column(table, column, corrected, output)
    click.echo(
        f"Wrote {len(scores):,} rows to {output}, with the new column {printable(column)!r}."
    )


def groups_for(model: Corrector, table: Table, renamed: list[str]) -> pd.DataFrame | None:
    """The group columns under the names that the model knows."""
    family: Groups | None = getattr(model, "groups_", None)
    if family is None:
        return None
    known = [column.name for column in family.columns]
    if renamed and len(renamed) != len(known):
        raise InputError("--groups", f"needs one column for each of {known}, in that order")
    names = known if set(renamed) in (set(), set(known)) else renamed
    texts = model.metadata_.get("categorical", [])
    as_text = [name for name, own in zip(names, known, strict=True) if own in texts]
    groups = loading.groups_from(table, names, as_text).set_axis(known, axis=1)
    for column in family.columns:
        unseen = column.codes(groups[column.name]) == len(column.group_names)
        if column.kind != "boolean" and unseen.any():
            example = groups[column.name][unseen].head(1).tolist()[0]
            warning = (
                f"Warning: {unseen.sum():,} rows have a {column.name!r} that fitting never saw, "
                f"such as {example!r}. They get no correction for that column. "
                f"Its groups were: {', '.join(column.group_names[:CHANGES_SHOWN])}"
            )
            click.echo(printable(warning), err=True)
    return groups
