"""wlmc fit."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import pandas as pd
from sklearn import clone
from tqdm import tqdm

import wlmc
from wlmc.calibration.holdout import held_out
from wlmc.calibration.loading import CORRECTORS
from wlmc.cli.commands import common
from wlmc.cli.loading import Loaded
from wlmc.cli.request import Request, opened
from wlmc.cli.sampling import Sample, sampled
from wlmc.cli.terminal import CANNOT_TELL, warn
from wlmc.errors import InputError
from wlmc.io.reading import STANDARD
from wlmc.text import decimal, points, printable

HELD_OUT_FOR_REPORT = 0.3
#: How many of the groups that moved are listed.
SHOWN = 8


def fit(path: Path, **flags: Any) -> None:
    method, output = flags["method"], flags["output"]
    common.check_outputs([path], model=output, report=flags["report"])
    if flags["monotone"] and "monotone" not in CORRECTORS[method]().get_params():
        raise InputError("--monotone", f"has no meaning with --method {method}")
    if flags["features"] and not CORRECTORS[method].takes_features:
        raise InputError("--features", f"has no meaning with --method {method}")
    model = CORRECTORS[method](**({"monotone": True} if flags["monotone"] else {}))
    with common.working() as bar, opened(path, flags) as file:
        request = Request(file, flags)
        sample = sampled(request, request.most_rows)
        loaded = Loaded(request, sample.table)
        allow_for_sampling(loaded, sample.chance)
        bar.set_description_str("Fitting")
        with loaded.in_users_words():
            scores = loaded.scores[flags["score"]]
            rows = wlmc.Rows.checked(scores, loaded.labels(), loaded.groups, **loaded.design)
            rows = replace(rows, features=loaded.features)
            fit_or_stop(model, rows, flags)
            if flags["report"]:
                write_report(model, rows, file.header.path.name, flags, bar)
    model.fitted_on_ = (flags["score"], loaded.scales[flags["score"]])
    if output == STANDARD:
        click.echo(model.to_json(), nl=False)
    else:
        model.save(output)
    changes = getattr(model, "changes_", pd.DataFrame())
    if flags["as_json"]:
        done = {"method": method, "output": str(output), "rows": len(sample.table)}
        done |= {"rows_available": sample.rows_available, "changes": changes.to_dict("records")}
        done |= {"notes": model.notes_, "warnings": model.warnings_}
        click.echo(json.dumps(done), err=output == STANDARD)
        return
    for line in summary(model, changes, sample, flags):
        click.echo(printable(line), err=output == STANDARD)
    for warning in model.warnings_:
        warn(warning)


def allow_for_sampling(rows: Loaded, kept: float) -> None:
    """A sample keeps every gold label, so rows that were likelier to be checked stay more often."""
    if kept < 1 and (chance := rows.columns.get("chance")) is not None:
        staying = chance + (1 - chance) * kept
        rows.columns["chance"] = chance / staying
        rows.design["sample_weight"] = rows.design.get("sample_weight", 1) / staying


def fitted(model: wlmc.Corrector, rows: wlmc.Rows, despite_contradictions: bool) -> wlmc.Corrector:
    given = rows.scores, rows.labels, rows.groups
    return model.fit(*given, features=rows.features, despite_contradictions=despite_contradictions)


def fit_or_stop(model: wlmc.Corrector, rows: wlmc.Rows, flags: dict[str, Any]) -> None:
    try:
        fitted(model, rows, flags["despite_contradictions"])
    except wlmc.ContradictionError as error:
        lines = [
            "The data contradict the assumptions, so a correction could harm the scores.",
            *error.contradictions,
            "Nothing was saved. Check the regime and its numbers, or add --despite-contradictions.",
        ]
        click.echo("\n".join(map(printable, lines)), err=True)
        sys.exit(CANNOT_TELL)


def summary(
    model: wlmc.Corrector, changes: pd.DataFrame, sample: Sample, flags: dict[str, Any]
) -> Iterator[str]:
    fitted_on = f"{len(sample.table):,} rows"
    if sample.chance < 1:
        fitted_on = f"a random sample of {len(sample.table):,} of {sample.rows_available:,} rows"
        fitted_on += " (--max-rows sets how many)"
    yield f"Fitted {type(model).__name__} on {fitted_on}, and saved {flags['output']}."
    if not model.changed_:
        yield "The data show no clear fault, so it leaves the scores as they are."
    for row in changes.head(SHOWN * model.changed_).itertuples():
        moved = f"mean score {decimal(row.before, 3)} to {decimal(row.after, 3)}"
        yield f"  {row.group}: {moved}; rows move {points(row.moved)} points"
    yield from model.notes_


def write_report(
    model: wlmc.Corrector, rows: wlmc.Rows, name: str, flags: dict[str, Any], bar: tqdm
) -> None:
    """The before and after are of held-out rows, for a twin that was fitted on the others."""
    bar.set_description_str("Testing on held-out rows")
    held = held_out(rows, HELD_OUT_FOR_REPORT, 0, "report")
    seen, unseen = rows[~held], rows[held]
    try:
        # Whether the data contradict the assumptions has been settled on all of them.
        twin = fitted(clone(model), seen, despite_contradictions=True)
        corrected = twin.predict(unseen.scores, unseen.groups, features=unseen.features)
        after = wlmc.audit(corrected, unseen.labels, unseen.groups)
    except InputError as error:
        cause = f"holds out {HELD_OUT_FOR_REPORT:.0%} of the rows, and a part is too small"
        raise InputError("--report", f"{cause}: {error.cause}") from None
    after.save_report(
        flags["report"],
        name=name,
        sensitivities=common.sensitivities(after, bar),
        before=wlmc.audit(unseen.scores, unseen.labels, unseen.groups),
        corrector=model,
        all_rows=wlmc.audit(rows.scores, rows.labels, rows.groups),
        read_as=common.read_as(flags),
    )
