"""wlmc choose: copy a table, with the rows to label marked, and say what to run on it."""

import shlex
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

import wlmc
from wlmc.cli import draws
from wlmc.cli.commands import common
from wlmc.cli.loading import Loaded
from wlmc.cli.options import flag
from wlmc.cli.outputs import check_outputs, keep_receipt
from wlmc.cli.request import SCALES, Request, opened
from wlmc.errors import InputError
from wlmc.inputs.rivals import taken_for_classes
from wlmc.io import values
from wlmc.io.reading import STANDARD, TableFile, whole
from wlmc.io.table import Dialect, Table, loosely
from wlmc.io.writing import extended, write_copy
from wlmc.progress import progress
from wlmc.views.text import printable

#: The flags that the audit or the comparison of the chosen rows takes as they were given.
PASSED_ON = (
    "cheap",
    "groups",
    "categorical",
    "positive",
    "classes",
    "abstain",
    "weight",
    "cluster",
    "stratum",
)


def choose(table: Path, **flags: Any) -> None:
    output = flags["output"]
    label = flags["label"]
    check_outputs([table], table=output)
    flags = with_models(flags)
    if loosely(label) in map(loosely, draws.COLUMNS):
        raise InputError("--label", f"{label!r} is a column of the draw. Choose another name")
    with common.working("Choosing"), opened(table, flags) as file:
        cells = whole(file.batches(), "choosing", flags["max_rows"])
        with taken_for_classes("name them in --scores"):
            rows = loaded(file, cells, flags)
        plan = planned(rows, flags)
        chosen = plan["chosen"]
        if "y" in rows.columns:  # The rows of an earlier round stay chosen, so they still count.
            chosen = chosen | rows.columns["y"].notna()
        added = draws.columns_for(chosen.to_numpy(), plan["chance"].to_numpy())
        if not file.header.matching(label):
            added[label] = np.full(len(plan), np.nan)
        with progress("Writing"):
            written = write_copy(file, [extended(cells, added)], output)
    keep_receipt(output)

    more = " more" if "y" in rows.columns else ""
    chose = f"Chose {flags['budget']:,}{more} of {len(plan):,} rows"
    lines = [f"{chose}, and wrote them all to {output}."]
    if forecast := plan.attrs.get("forecast"):
        lines.append(forecast)
    lines += [
        f"Where {draws.CHOSEN!r} is 1, put the true label in {label!r}. Keep every row. Then run:",
        f"  {shlex.join(next_command(flags, written))}",
    ]
    click.echo("\n".join(map(printable, lines)), err=output == STANDARD)


def with_models(flags: dict[str, Any]) -> dict[str, Any]:
    """As `wlmc compare` names several models, and otherwise with the one model as ``score``."""
    models = flags["models"]
    if not models and not flags["scores"]:
        if flags["percent"] or flags["logits"]:
            raise InputError("--score", "is needed with --percent or --logits")
        # The rows are for `wlmc prevalence`, which has no flags for models.
        return {name: value for name, value in flags.items() if name != "models"} | {"score": None}
    if flags["classes"] is not None:
        raise InputError("--classes", "has no meaning beside scores, whose columns name them")
    return flags | {"score": models[0] if len(models) == 1 and not flags["scores"] else None}


def analysis_of(flags: dict[str, Any]) -> str:
    """The command that the rows are chosen for, which follows from the number of models."""
    if flags["score"] is not None:
        return "audit"
    return "compare" if flags.get("models") or flags["scores"] else "prevalence"


def planned(rows: Loaded, flags: dict[str, Any]) -> pd.DataFrame:
    """The library's plan, which builds on an earlier round if the table has one."""
    earlier_round = {name: rows.columns[name] for name in ("y", "chance") if name in rows.columns}
    is_comparison = analysis_of(flags) == "compare"
    with rows.in_users_words():
        return wlmc.choose_rows(
            rows.models if is_comparison else rows.scores,
            rows.columns.get("cheap"),
            rows.groups,
            budget=flags["budget"],
            total=flags["total"],
            compare=is_comparison,
            random_state=flags["seed"],
            **earlier_round,
            **rows.design,
        )


def loaded(file: TableFile, table: Table, flags: dict[str, Any]) -> Loaded:
    """As for an audit with gold labels, which are those of a first round if there was one."""
    header = file.header
    label = flags["label"]
    flags = flags | {"regime": "gold"}
    if draws.is_drawn(header) and flags["chance"] is None:
        flags["chance"] = draws.CHANCE  # A later round has no other chances to build on.
    coding = Request(file, flags, has_labels=False).coding
    has_labels = header.matching(label) and values.is_labelled(table, label, coding).any()
    is_later_round = has_labels and draws.is_drawn(header)
    if not is_later_round:
        # The draw's columns would replace the user's own, unless those are the labels' chances.
        for name in draws.columns_in(header):
            holds_stated_chances = has_labels and name == draws.CHANCE == flags["chance"]
            if not holds_stated_chances:
                cause = f"already has a column {name!r}, which is not from a round in {label!r}"
                raise InputError(str(header.path), f"{cause}. Rename it, or give --label")
    if not has_labels and flags["chance"] is not None:
        raise InputError("--chance", f"needs a first round's labels in {label!r}")
    request = Request(file, flags, has_labels=bool(has_labels))
    if request.is_drawn:
        [table] = draws.as_drawn([table], label, coding)
    return Loaded(request, table)


def next_command(flags: dict[str, Any], written: Dialect) -> list[str]:
    """The words of the command that audits or compares the scores, once the labels are in."""
    output = str(flags["output"])
    if output.startswith("-") and output != "-":
        output = f"./{output}"  # It would be read as a flag.
    words = ["wlmc", analysis_of(flags), output]
    words += [word for names in flags["scores"] for word in ("--scores", names)]
    words += [word for names in flags.get("models", ()) for word in ("--score", names)]
    words += ["--label", flags["label"], "--regime", "gold", "--chance", draws.CHANCE]
    for name in PASSED_ON:
        given = flags[name] if isinstance(flags[name], tuple) else [flags[name]]
        for value in given:
            if value is not None:
                words += [flag(name), value]
    # The copy may be of another format, so these are as it was written, and not as they were given.
    for name in ("delimiter", "encoding", "skip_rows"):
        value = getattr(written, name)
        if flags[name] and value:
            words += [flag(name), "tab" if value == "\t" else str(value)]
    if flags["lonely_strata"] == "centre":
        words += ["--lonely-strata", "centre"]
    if written.decimal == ",":
        words += ["--decimal", ","]
    return words + [flag(name) for name in SCALES if flags[name]]
