"""wlmc apply."""

import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from wlmc.calibration.base import Corrector, FittedOn
from wlmc.calibration.loading import load
from wlmc.cli import loading
from wlmc.cli.commands.common import check_outputs, report_on
from wlmc.errors import GroupWarning, InputError
from wlmc.groups.columns import Column
from wlmc.io.fitted import as_fitted
from wlmc.io.reading import TableFile
from wlmc.io.table import Table
from wlmc.io.writing import Extended, extended, write_table
from wlmc.text import printable


def apply(model_path: Path, path: Path, *, output: Path, column: str, **flags: Any) -> None:
    check_outputs([model_path, path], table=output)
    if path.suffix == ".json" and model_path.suffix != ".json":
        raise InputError(str(path), "is not a table. Give the model first: wlmc apply MODEL TABLE")
    model = load(model_path)
    with loading.opened(path, flags) as file, loading.in_users_words(file.head, flags):
        if file.head.matching(column):
            raise InputError("--column", f"the table already has {column!r}. Choose another name")
        applying = Applying(model, file.head, flags)
        write_table(applying.to(file, column), output)
    for own, count in applying.unseen.items():
        loading.warn(own.unseen_warning(count, applying.examples[own]))
    done = f"Wrote {applying.rows:,} rows to {output}, with the new column {column!r}."
    click.echo(printable(done), err=report_on(output))


class Applying:
    """Corrects each batch, and counts the group values that fitting never saw."""

    def __init__(self, model: Corrector, head: Table, flags: dict[str, Any]) -> None:
        self.model, self.scores = model, scores_for(model.fitted_on_, head, flags)
        self.groups = groups_for(model, loading.listed(head, flags["groups"]))
        self.rows, self.unseen, self.examples = 0, Counter[Column](), dict[Column, Any]()

    def to(self, file: TableFile, column: str) -> Iterator[Extended]:
        for table in file.batches():
            with table.naming_rows():
                corrected = self.corrected(table) if len(table.filled) else np.zeros(0)
            self.rows += len(corrected)
            yield extended(table, {column: corrected})
        self.scores.check()

    def corrected(self, table: Table) -> np.ndarray:
        scores = self.scores.of_batch(table)
        groups = {own.name: as_fitted(table, name, own) for own, name in self.groups.items()}
        for own in self.groups:
            count, example = own.unseen(groups[own.name])
            if count:
                self.unseen[own] += count
                self.examples.setdefault(own, example)
        with warnings.catch_warnings(action="ignore", category=GroupWarning):
            return self.model.predict(scores, pd.DataFrame(groups) if groups else None)


def scores_for(fitted: FittedOn | None, head: Table, flags: dict[str, Any]) -> loading.Scores:
    name = flags["score"] or (fitted.score if fitted else None)
    if name is None:
        raise InputError("--score", "is needed, as this corrector was saved without column names")
    is_own = fitted is not None and head.matching(name) == head.matching(fitted.score)
    if fitted is None or not is_own or fitted.scale == "probability":
        return loading.Scores.of(flags, name)
    if flags["logits"] if fitted.scale == "percent" else flags["percent"]:
        return loading.Scores.of(flags, name)
    # The model's own column is on the model's own scale, however low a batch's scores are.
    return loading.Scores(name, fitted.scale, as_in_fitting=True)


def groups_for(model: Corrector, renamed: list[str]) -> dict[Column, str]:
    """Each of the model's group columns, with its name in the table."""
    columns = model.groups_.columns if hasattr(model, "groups_") else None
    if columns is None:
        return {}
    known = [column.name for column in columns]
    if renamed and len(renamed) != len(known):
        raise InputError("--groups", f"needs one column for each of {known}, in that order")
    names = known if set(renamed) in (set(), set(known)) else renamed
    return dict(zip(columns, names, strict=True))
