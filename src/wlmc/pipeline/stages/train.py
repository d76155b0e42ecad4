"""Fit a base model on each seed's train split, and score every row."""

from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.preprocessing import StandardScaler

from wlmc.arrays import Bools, Floats
from wlmc.labels import Clean
from wlmc.pipeline.artefacts import clean_labels, read_splits, write_by_seed
from wlmc.pipeline.models.features import feature_matrix
from wlmc.pipeline.targets import build
from wlmc.simulation.drawing import View


def run(
    features: Path,
    splits: Path,
    labels: Path | None,
    views: Path | None,
    scores: Path,
    *,
    model: dict[str, Any],
    standardize: bool,
    learns_from_weights: bool,
    max_seeds: int | None,
) -> None:
    """It is given either the clean ``labels`` or weak ``views``."""
    table, by_seed = pd.read_parquet(features), {}
    for seed, rows in list(read_splits(splits).items())[: max_seeds or None]:
        x = feature_matrix(table, rows["train"]).astype(float)
        if standardize:
            x = StandardScaler().fit(x[rows["train"]]).transform(x)
        if labels:
            truth = clean_labels(labels)
            seen = {
                split: View(part, Clean(truth[part]), truth[part]) for split, part in rows.items()
            }
        else:
            seen = pd.read_pickle(views)[seed]

        learner = build(model)()
        if learns_from_weights:
            train, validation = seen["train"], seen["validation"]
            learner.fit(
                (x[train.rows], train.labels.weights()),
                (x[validation.rows], validation.labels.weights()),
                seed,
            )
            by_seed[seed] = learner.scores(x).astype(float)
        else:
            by_seed[seed] = classifier_scores(learner, x, seen["train"], seed).astype(float)
    write_by_seed(scores, by_seed)


def classifier_scores(classifier: Any, x: Floats, train: View, seed: int) -> Floats | Bools:
    """One with no probabilities gives its hard predictions."""
    if "random_state" in classifier.get_params():
        classifier.set_params(random_state=seed)
    classifier.fit(x[train.rows], train.face_value)
    soft = hasattr(classifier, "predict_proba")
    return classifier.predict_proba(x)[:, 1] if soft else classifier.predict(x)
