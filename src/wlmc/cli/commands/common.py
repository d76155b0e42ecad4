"""What the commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from tqdm import tqdm

from wlmc import witnesses
from wlmc.auditing.sensitivity import Sensitivity, sensitivity
from wlmc.cli import loading, regimes
from wlmc.cli.options import WITNESSES
from wlmc.errors import InputError
from wlmc.files.table import WORKBOOKS, Table, format_of
from wlmc.rows import Rows
from wlmc.text import printable

#: How many groups a message lists.
SHOWN = 8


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


def groups_of(table: Table, flags: dict[str, Any], scores: list[str]) -> pd.DataFrame:
    names, categorical = (loading.listed(table, flags[key]) for key in ("groups", "categorical"))
    labels = [table.matching(name) for name in loading.listed(table, [flags["label"]])]
    for name in [*scores, *names]:
        if table.matching(name) and table.matching(name) in labels:
            raise InputError("--label", f"{name!r} cannot also be the score or a group")
    return loading.groups_from(table, names, categorical)


def read_rows(table: Table, flags: dict[str, Any]) -> Rows:
    scores = loading.scores_from(table, flags["score"], flags["percent"])
    groups, labels = groups_of(table, flags, [flags["score"]]), regimes.labels_from(table, flags)
    return Rows.checked(scores, labels, groups, **loading.drawn_from(table, flags))


def audit_options(flags: dict[str, Any]) -> dict[str, Any]:
    if flags["witnesses"] == "smooth" and flags["bins"] < 2:
        raise InputError("--bins", "must be at least 2 for smooth witnesses")
    family = getattr(witnesses, WITNESSES[flags["witnesses"]])(flags["bins"])
    return {name: flags[name] for name in ("depth", "min_size", "level")} | {"witnesses": family}


def sensitivities(rows: Rows, bar: tqdm, **options: Any) -> list[Sensitivity]:
    found = []
    for name in rows.labels.assumptions:
        bar.set_description_str(f"Varying {printable(name)}")
        found.append(sensitivity(rows.scores, rows.labels, rows.groups, parameter=name, **options))
    return found
