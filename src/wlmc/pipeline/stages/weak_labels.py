"""Draw each split's weak view, from that split's rows alone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc.pipeline.artefacts import clean_labels, read_by_seed, read_splits
from wlmc.pipeline.targets import build
from wlmc.randomness import stream
from wlmc.simulation.drawing import View
from wlmc.simulation.populations import Population, WithoutRepeats


def run(
    labels: Path,
    splits: Path,
    confidence: Path | None,
    views: Path,
    *,
    draw: dict[str, Any],
    weak_training: bool,
    repeats: bool,
    prior: str,
) -> None:
    """The views are stored by seed and by split. Their rows are numbered as in the data set."""
    truth = clean_labels(labels).astype(float)
    taught = read_by_seed(confidence) if confidence else {}
    sampler = Population if repeats else WithoutRepeats
    drawn: dict[int, dict[str, View]] = {}
    for seed, rows_by_split in read_splits(splits).items():
        known = np.delete(truth, rows_by_split["test"])
        if prior == "train":
            known = truth[rows_by_split["train"]]
        stated, drawn[seed] = float(known.mean()), {}
        if not weak_training:
            del rows_by_split["train"]
        for split, rows in rows_by_split.items():
            rng = stream(seed, "weak labels", draw["_target_"], split)
            population = sampler(truth[rows], stated, rng, taught[seed][rows] if taught else None)
            view = build(draw)(population)
            drawn[seed][split] = replace(view, rows=rows[view.rows])
    pd.to_pickle(drawn, views)
