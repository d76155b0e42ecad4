"""Fit each method on the calibration split, and correct the validation and test scores."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc import InputError
from wlmc.pipeline.artefacts import clean_labels, read_by_seed, read_splits
from wlmc.pipeline.correcting import FITTING, Methods, variation_of
from wlmc.pipeline.views import clean_view, read_members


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
    truth, rows_by_seed = clean_labels(labels), read_splits(splits)
    views_by_regime = dict(zip(regimes, map(pd.read_pickle, views), strict=True))
    fitting = Methods(methods, read_members(groups))
    correctors.mkdir(parents=True, exist_ok=True)

    tables = []
    for seed, base in read_by_seed(scores).items():
        rows = rows_by_seed[seed]
        clean = {split: clean_view(rows[split], truth) for split in FITTING}
        weak = {regime: by_seed[seed] for regime, by_seed in views_by_regime.items()}
        judged = np.concatenate([rows["validation"], rows["test"]])
        columns = {regime: dict.fromkeys(methods, base[judged]) for regime in regimes}
        for fit in fitting.fitted(base, clean, weak):
            name = ".".join(filter(None, [fit.method, fit.regime, f"seed{seed}"]))
            keep(fit.corrector, correctors / f"{name}.json")
            after = fit.corrector.predict(base[judged], fit.groups.iloc[judged])
            for regime in [fit.regime] if fit.regime else regimes:
                columns[regime][fit.method] = after
        for regime, by_method in columns.items():
            tables.append(pd.DataFrame({"seed": seed, "regime": regime, "row": judged} | by_method))
    result = pd.concat(tables, ignore_index=True)
    result.attrs["labels"] = {name: method["labels"] for name, method in methods.items()}
    result.attrs["variation"] = max(map(variation_of, methods.values()))
    result.to_parquet(corrected, index=False)


def keep(fitted: Any, file: Path) -> None:
    """A corrector of the user's own may have no saved form, and is still worth judging."""
    try:
        fitted.save(file)
    except InputError as error:
        logging.getLogger(__name__).info("%s is not kept: %s", file.stem, error)
