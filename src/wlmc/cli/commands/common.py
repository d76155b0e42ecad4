"""What the commands share."""

import json
import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
import pandas as pd

import wlmc
from wlmc.cli.commands.gates import GateDecision
from wlmc.cli.loading import Loaded
from wlmc.cli.options import WITNESSES
from wlmc.cli.outputs import check_outputs
from wlmc.cli.parsing import ARGUMENTS
from wlmc.cli.request import Request, opened
from wlmc.cli.sampling import SampledTable, sampled
from wlmc.cli.terminal import note
from wlmc.errors import InputError
from wlmc.io.reading import whole
from wlmc.labels.two_phase.record import with_record_of
from wlmc.progress import progress
from wlmc.views.result import Result
from wlmc.views.text import printable

#: Varying one assumption takes time in proportion to how many there are, so with several classes
#: this caps (those varied) × (those stated). It is a judgement: all are varied if there are six.
MOST_WORK = 36


@contextmanager
def working(doing: str) -> Iterator[None]:
    """Shows the work on a terminal. The library's warnings come with its results."""
    with progress(doing), warnings.catch_warnings():
        for category in (wlmc.AssumptionWarning, wlmc.ConvergenceWarning, wlmc.GroupWarning):
            warnings.simplefilter("ignore", category)
        yield


@contextmanager
def whole_table(path: Path, flags: dict[str, Any], doing: str) -> Iterator[Loaded]:
    """For a command that needs all the rows at once. ``doing`` names its work, as "comparing"."""
    check_outputs([path], report=flags.get("report"))
    with working(doing.capitalize()), opened(path, flags) as file:
        request = Request(file, flags)
        rows = Loaded(request, whole(request.batches(), doing, request.most_rows))
        with rows.in_users_words():
            yield rows


def save_report(result: Any, request: Request, **sections: Any) -> None:
    """Write the result's report, with any other ``sections``, if --report asked for one."""
    flags = request.flags
    if not flags["report"]:
        return
    labels = f"{flags['regime']} labels"
    if flags.get("horizon"):
        labels += f", with the event {flags['event']!r} and a horizon of {flags['horizon']:g}"
    if flags.get("design"):
        labels += f" of the {flags['design']} design"
    read_as = f"The column {flags['label']!r} was read as {labels}."
    if flags.get("score") or len(request.models) > 1:
        scores = "Each score" if len(request.models) > 1 else f"The score {flags['score']!r}"
        read_as = f"{scores} was compared with {flags['label']!r}, read as {labels}."
    context = click.get_current_context()
    result.save_report(
        flags["report"],
        name=request.file.header.path.name,
        read_as=read_as,
        data=request.file.path,
        command=shlex.join(["wlmc", str(context.command.name), *context.meta[ARGUMENTS]]),
        **sections,
    )


def loaded_sample(request: Request, size: int) -> tuple[Loaded, SampledTable]:
    """A random sample that keeps every row with a gold label, with its chances and weights mended.

    Any other row is kept with the chance q. So a row stays with the chance s = ξ + (1 − ξ) q,
    has a label with the chance ξ / s if it stays, and stands for 1 / s times as many rows.
    """
    sample = sampled(request, size)
    rows = Loaded(request, sample.table)
    chance = rows.columns.get("chance")
    if sample.chance < 1 and chance is not None:
        staying = chance + (1 - chance) * sample.chance
        checked = rows.columns["y"].notna().to_numpy()
        mended = with_record_of(chance.to_numpy(), checked, (chance / staying).to_numpy())
        rows.columns["chance"] = pd.Series(mended, chance.index, name=chance.name)
        rows.design["sample_weight"] = rows.design.get("sample_weight", 1) / staying
    return rows, sample


def exit_by_gate(decision: GateDecision | None) -> None:
    if decision is not None:
        click.echo(printable(decision.reason), err=True)
        sys.exit(decision.exit_code)


def show(result: Result, flags: dict[str, Any]) -> None:
    click.echo(json.dumps(result.to_dict()) if flags["as_json"] else repr(result))


def audit_options(flags: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `wlmc.audit` that set up its test."""
    if flags["witnesses"] == "smooth" and flags["bins"] < 2:
        raise InputError("--bins", "must be at least 2 for smooth witnesses")
    family = getattr(wlmc, WITNESSES[flags["witnesses"]])
    options = {name: flags[name] for name in ("depth", "min_size", "level")}
    return options | {"witnesses": family(flags["bins"])}


def sensitivities(result: wlmc.Audit) -> list[wlmc.Sensitivity]:
    """Vary each assumption or, of a large matrix, the entries nearest to a half.

    Those are the hardest to know, since a share's variance is greatest there.
    """
    stated = result.assumptions
    names = list(stated)
    if result.by_class and len(names) ** 2 > MOST_WORK:
        affordable = max(MOST_WORK // len(stated), 1)
        names = sorted(names, key=lambda name: abs(stated[name] - 0.5))[:affordable]
        note(f"Varying {len(names)} of the {len(stated)} stated shares: those nearest to 0.5.")
    in_turn = progress("Varying assumptions", names, unit="assumptions")
    return [result.sensitivity(name) for name in in_turn]
