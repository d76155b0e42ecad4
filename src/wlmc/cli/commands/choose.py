"""wlmc choose."""

import shlex
from pathlib import Path
from typing import Any

import click
import numpy as np

from wlmc.auditing.choosing import choose_rows
from wlmc.cli import loading, regimes
from wlmc.cli.commands.common import check_outputs, progress, report_on
from wlmc.cli.regimes import CHANCE, CHOSEN
from wlmc.errors import InputError
from wlmc.io import values
from wlmc.io.table import Table
from wlmc.io.writing import extended, write_table
from wlmc.text import printable


def choose(path: Path, *, budget: int, seed: int, output: Path, **flags: Any) -> None:
    check_outputs([path], table=output)
    label = flags["label"]
    with loading.opened(path, flags) as file:
        table = file.whole(None, flags["max_rows"], "choosing")
    with progress() as bar, loading.in_users_words(table, flags):
        scores = loading.scores_from(table, flags["score"], flags)
        first = first_round(table, flags)
        if not first:
            for name in filter(table.matching, (CHOSEN, CHANCE)):
                cause = f"already has a column {name!r}, and no label in {label!r} to learn from"
                raise InputError(
                    str(table.path), f"{cause}. Rename it, or name the labels with --label"
                )
        signals = regimes.signals_from(table, flags)
        groups = loading.groups_from(table, flags, [flags["score"]])
        bar.set_description_str("Choosing")
        plan = choose_rows(scores, signals, groups, budget=budget, random_state=seed, **first)
    added = {CHOSEN: plan["chosen"].to_numpy(np.int8), CHANCE: plan["chance"].to_numpy()}
    if not table.matching(label):
        added[label] = np.full(len(plan), np.nan)
    write_table([extended(table, added)], output)

    audit = ["wlmc", "audit", str(output), "--score", flags["score"], "--label", label]
    audit += ["--regime", "gold", "--chance", CHANCE]
    for name in ("cheap", "groups", "categorical"):
        audit += [word for given in flags[name] for word in (f"--{name}", given)]
    for name in ("positive", "encoding", "decimal", "skip_rows"):
        if flags[name] not in (None, "utf-8", ".", 0):
            audit += [loading.flag(name), str(flags[name])]
    audit += [f"--{name}" for name in ("percent", "logits") if flags[name]]
    click.echo(
        f"Chose {budget:,} of {len(plan):,} rows, and wrote them all to {output}.\n"
        f"Where {CHOSEN!r} is 1, put the true label in {printable(label)!r}. "
        "Keep the other rows. Then run:\n"
        f"  {printable(shlex.join(audit))}",
        err=report_on(output),
    )


def first_round(table: Table, flags: dict[str, Any]) -> dict[str, Any]:
    """The labels that the table already has, and their chances."""
    if table.matching(flags["label"]):
        y = values.flags_with_gaps(table, flags["label"], flags["positive"])
        if not np.isnan(y).all():
            chance = regimes.chances_from(table, flags, y)
            for name in filter(table.matching, [CHOSEN, CHANCE] if chance is None else []):
                raise InputError(str(table.path), f"already has a column {name!r}: rename it")
            return {"y": y, "chance": chance}
    if flags["chance"] is not None:
        raise InputError("--chance", f"needs a first round's labels in {flags['label']!r}")
    return {}
