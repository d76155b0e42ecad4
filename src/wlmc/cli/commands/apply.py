"""wlmc apply."""

from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.calibration.loading import load_corrector
from wlmc.cli.commands.common import check_outputs
from wlmc.cli.regimes import listed
from wlmc.cli.request import opened, scale_of
from wlmc.cli.terminal import warn
from wlmc.errors import InputError
from wlmc.io.predicting import FilePredictor
from wlmc.io.reading import STANDARD
from wlmc.io.scores import scores_for
from wlmc.text import printable

FITTED_ROWS = (
    "These are the rows that the corrector was fitted on. An audit or a comparison on them "
    "flatters it, so check it on other rows."
)


def apply(model_path: Path, path: Path, **flags: Any) -> None:
    output, column = flags["output"], flags["column"]
    check_outputs([model_path, path], table=output)
    if path.suffix == ".json" and model_path.suffix != ".json":
        raise InputError(str(path), "is not a table. Give the model first: wlmc apply MODEL TABLE")
    model = load_corrector(model_path)
    score = flags["score"] or (model.fitted_on_ and model.fitted_on_[0])
    if score is None:
        raise InputError("--score", "is needed, as this corrector was saved without column names")
    known = [group.name for group in model.group_columns_]
    fitted_rows, seen = model.fingerprint_.rows if model.fingerprint_ else 0, list[Floats]()

    def predict(scores: Floats, groups: pd.DataFrame) -> Floats:
        # A longer table cannot be the fitted one, so its scores need not be kept.
        if predictor.rows + len(scores) <= fitted_rows:
            seen.append(scores)
        return model.predict_rows(scores, groups)

    features = model.features_.columns if model.features_ else []
    with opened(path, flags, [score, *known, *(feature.name for feature in features)]) as file:
        names = group_names(known, listed(file.header, flags["groups"]))
        groups = dict(zip(model.group_columns_, names, strict=True))
        renamed = dict(zip(known, names, strict=True))
        groups |= {feature: renamed.get(feature.name, feature.name) for feature in features}
        scores = scores_for(score, scale_of(flags), model.fitted_on_, file.header.names)
        predictor = FilePredictor(file, predict, scores, groups, column)
        predictor.write(output)
    if predictor.rows == fitted_rows and model.was_fitted_on(np.concatenate(seen)):
        warn(FITTED_ROWS)
    done = f"Wrote {predictor.rows:,} rows to {output}, with the new column {column!r}."
    click.echo(printable(done), err=output == STANDARD)


def group_names(known: list[str], renamed: list[str]) -> list[str]:
    """The name in the table of each of the corrector's group columns."""
    if not known or set(renamed) in (set(), set(known)):
        return known
    if len(renamed) != len(known):
        raise InputError("--groups", f"needs one column for each of {known}, in that order")
    return renamed
