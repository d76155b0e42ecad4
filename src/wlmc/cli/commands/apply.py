"""wlmc apply."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from wlmc.cli import loading
from wlmc.cli.commands.common import SHOWN, check_outputs, progress
from wlmc.correction.base import Corrector
from wlmc.correction.saving import load
from wlmc.errors import InputError
from wlmc.files.table import Table
from wlmc.files.values import has_percent_signs
from wlmc.groups import Groups
from wlmc.text import printable


def apply(model_path: Path, path: Path, *, output: Path, column: str, **flags: Any) -> None:
    from wlmc.files.writing import write_with_columns  # Parquet is slow to import.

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
    write_with_columns(table, {column: corrected}, output)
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
                f"Its groups were: {', '.join(column.group_names[:SHOWN])}"
            )
            click.echo(printable(warning), err=True)
    return groups
