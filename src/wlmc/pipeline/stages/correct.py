"""Fit each method on the calibration split, and correct the validation and test scores."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc import Clean, InputError, Soft, Supervision
from wlmc.arrays import Floats
from wlmc.pipeline.artefacts import clean_labels, read_by_seed, read_splits
from wlmc.pipeline.targets import build
from wlmc.simulation.drawing import View

#: Correctors are fitted on the first, and those that stop early stop on the second.
FITTING = ("calibration", "validation")


def run(
    scores: Path,
    views: list[Path],
    labels: Path,
    groups: Path,
    splits: Path,
    corrected: Path,
    correctors: Path,
    *,
    regimes: list[str],
    methods: dict[str, dict[str, Any]],
) -> None:
    """``views`` has a file for each of ``regimes``. The result has a column for each method."""
    members, truth, rows_by_seed = (
        pd.read_parquet(groups),
        clean_labels(labels),
        read_splits(splits),
    )
    views_by_regime = dict(zip(regimes, map(pd.read_pickle, views), strict=True))
    makers = {name: build(how["corrector"]) for name, how in methods.items() if how["corrector"]}
    correctors.mkdir(parents=True, exist_ok=True)

    tables = []
    for seed, base in read_by_seed(scores).items():
        rows = rows_by_seed[seed]
        clean = {s: View(rows[s], Clean(truth[rows[s]]), truth[rows[s]]) for s in FITTING}
        judged = np.concatenate([rows["validation"], rows["test"]])
        results: dict[str, Floats] = {}
        for regime, weak in views_by_regime.items():
            table = pd.DataFrame({"seed": seed, "regime": regime, "row": judged})
            for name, method in methods.items():
                kind = method["labels"]
                # A fit to clean labels serves every regime.
                fit = f"{name}.seed{seed}" if kind == "clean" else f"{name}.{regime}.seed{seed}"
                if name in makers and fit not in results:
                    given = clean if kind == "clean" else weak[seed]
                    visible = members if method["sees_groups"] else members[[]]
                    fitting, validation = (seen(given[s], base, visible, kind) for s in FITTING)
                    # What it costs to go on despite a contradiction is part of the result.
                    fitted = makers[name]().fit(
                        *fitting, validation=validation, despite_contradictions=True
                    )
                    keep(fitted, correctors / f"{fit}.json")
                    results[fit] = fitted.predict(base[judged], visible.iloc[judged])
                table[name] = results.get(fit, base[judged])
            tables.append(table)
    result = pd.concat(tables, ignore_index=True)
    result.attrs["labels"] = {name: method["labels"] for name, method in methods.items()}
    result.to_parquet(corrected, index=False)


def seen(
    view: View, scores: Floats, groups: pd.DataFrame, kind: str
) -> tuple[Floats, Supervision, pd.DataFrame]:
    told = Soft(view.face_value) if kind == "face_value" else view.labels
    return scores[view.rows], told, groups.iloc[view.rows]


def keep(fitted: Any, file: Path) -> None:
    """A corrector of the user's own may have no saved form, and is still worth judging."""
    try:
        fitted.save(file)
    except InputError as error:
        logging.getLogger(__name__).info("%s is not kept: %s", file.stem, error)
