"""wlmc apply: copy a table, with a saved corrector's scores in new columns."""

from pathlib import Path
from typing import Any

import click

import wlmc
from wlmc.cli.outputs import check_outputs, keep_receipt
from wlmc.cli.request import opened, scale_of
from wlmc.cli.terminal import importing
from wlmc.errors import InputError
from wlmc.inputs.classes import Classes, naming
from wlmc.io.predicting import FilePredictor, Predictor
from wlmc.io.reading import STANDARD
from wlmc.io.scores import as_names, title_of
from wlmc.progress import progress
from wlmc.views.text import printable


def apply(model: Path, table: Path, **flags: Any) -> None:
    output = flags["output"]
    check_outputs([model, table], table=output)
    if table.suffix == ".json" and model.suffix != ".json":
        raise InputError(str(table), "is not a table. Give the model first: wlmc apply MODEL TABLE")
    with importing():
        corrector = wlmc.load(model)
    if not isinstance(corrector, wlmc.Corrector):
        raise InputError(str(model), "holds a monitor, and not a corrector")
    fitted_scores = as_names(corrector.fitted_on_[0]) if corrector.fitted_on_ else []
    if not (flags["score"] or fitted_scores):
        raise InputError("--score", "is needed, as this corrector was saved without column names")

    expected_columns = fitted_scores + [column.name for column in corrector.columns_]
    fitted_groups = [column.name for column in corrector.group_columns_]
    with progress("Correcting"), opened(table, flags, expected_columns) as file:
        header = file.header
        score = header.listed([flags["score"]]) if flags["score"] else fitted_scores
        predictor = Predictor(corrector, score, scale_of(flags), flags["column"], header.names)
        new_names = renamed(fitted_groups, header.listed(flags["groups"]))
        applied = FilePredictor(file, predictor, new_names)
        applied.write(output)
    keep_receipt(output)

    noun = "column" if len(score) == 1 else "columns"
    added = f"the new {noun} {title_of(predictor.added)!r}"
    sentences = [f"Wrote {applied.rows:,} rows to {output}, with {added}."]
    sentences += naming(Classes(corrector.classes_ or ()).positive)
    if applied.rows_beyond:
        sentences.append(f"Rows beyond the fitted range of scores: {applied.rows_beyond:,}.")
    click.echo(printable(" ".join(sentences)), err=output == STANDARD)


def renamed(known: list[str], given: list[str]) -> dict[str, str]:
    """The corrector's group columns that have other names in the table."""
    if not known or set(given) in (set(), set(known)):
        return {}
    if len(given) != len(known):
        raise InputError("--groups", f"needs one column for each of {known}, in that order")
    return dict(zip(known, given, strict=True))
