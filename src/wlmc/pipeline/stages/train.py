"""Fit a base model on the train split, and score every row."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from wlmc.arrays import Floats
from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.models.features import feature_matrix
from wlmc.pipeline.targets import build
from wlmc.pipeline.views import load_views
from wlmc.supervision import Clean, Weights


def run(
    output: Path,
    *,
    data: Path,
    embedding: Path | None = None,
    view: Path | None = None,
    seed: int,
    model: dict[str, Any],
    standardize: bool,
    learns_from_weights: bool,
) -> None:
    prepared, learner = Prepared(data), build(model)()
    splits = prepared.splits(seed)
    train = splits["train"]
    features = feature_matrix(prepared, embedding, train).astype(float)
    if standardize:
        features = StandardScaler().fit(features[train]).transform(features)

    def weighted(split: str) -> tuple[Floats, Weights]:
        if view is None:
            rows = splits[split]
            return features[rows], Clean(prepared.clean_labels()[rows]).weights()
        weak = load_views(view)[split]
        return features[weak.rows], weak.labels.weights()

    if learns_from_weights:
        learner.fit(weighted("train"), weighted("validation"), seed)
        scores = learner.scores(features)
    else:
        if "random_state" in learner.get_params():
            learner.set_params(random_state=seed)
        learner.fit(features[train], prepared.clean_labels()[train])
        soft = hasattr(learner, "predict_proba")
        scores = learner.predict_proba(features)[:, 1] if soft else learner.predict(features)
    np.save(output / "scores.npy", scores.astype(float))
