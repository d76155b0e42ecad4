"""Fit each method on the calibration split, and correct the validation and test scores."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.targets import build
from wlmc.pipeline.views import load_views
from wlmc.simulation.drawing import View
from wlmc.supervision import Clean, Soft, Supervision


def run(
    output: Path,
    *,
    data: Path,
    model: Path,
    views: dict[str, Path],
    seed: int,
    methods: dict[str, dict[str, Any]],
) -> None:
    prepared, scores = Prepared(data), np.load(model / "scores.npy")
    splits = prepared.splits(seed)
    judged = np.concatenate([splits["validation"], splits["test"]])

    def seen(view: View, split: str, labels: str) -> tuple[Floats, Supervision, pd.DataFrame]:
        if labels == "clean":
            rows = splits[split]
            return scores[rows], Clean(prepared.clean_labels()[rows]), prepared.groups.iloc[rows]
        told = view.labels if labels == "weak" else Soft(view.face_value)
        return scores[view.rows], told, prepared.groups.iloc[view.rows]

    correctors = {
        name: build(own["corrector"]) for name, own in methods.items() if own["corrector"]
    }

    def corrected(own: dict[str, View], name: str, labels: str) -> Floats:
        if name not in correctors:
            return scores[judged]
        fitting, validation = (seen(own[s], s, labels) for s in ("calibration", "validation"))
        fitted = correctors[name]().fit(*fitting, validation=validation)
        return fitted.predict(scores[judged], prepared.groups.iloc[judged])

    results: dict[str, Any] = {"rows": judged}
    same_for_all: dict[str, Floats] = {}
    for regime, folder in views.items():
        own = load_views(folder)
        for name, method in methods.items():
            result = (
                same_for_all[name]
                if name in same_for_all
                else corrected(own, name, method["labels"])
            )
            if method["labels"] == "clean":
                same_for_all[name] = result
            results[f"{regime} {name}"] = result
    np.savez(output / "scores.npz", **results)
