"""Draw each split's weak view, from that split's rows alone."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.targets import build
from wlmc.pipeline.views import save_views
from wlmc.randomness import stream
from wlmc.simulation.drawing import Population


def run(
    output: Path,
    *,
    data: Path,
    teacher: Path | None = None,
    seed: int,
    draw: dict[str, Any],
    weak_training: bool,
) -> None:
    prepared = Prepared(data)
    labels, splits = prepared.clean_labels().astype(float), prepared.splits(seed)
    prior, views = float(labels[splits["train"]].mean()), {}
    if not weak_training:
        del splits["train"]
    for name, rows in splits.items():
        confidence = None if teacher is None else np.load(teacher / "confidence.npy")[rows]
        rng = stream(seed, "weak labels", draw["_target_"], name)
        view = build(draw)(Population(labels[rows], prior, rng, confidence))
        views[name] = replace(view, rows=rows[view.rows])
    save_views(output, views)
