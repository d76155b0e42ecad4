"""A teacher's confidence for every row, from models that did not see that row's label."""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from wlmc.pipeline.datasets.prepared import Prepared
from wlmc.pipeline.models.features import feature_matrix
from wlmc.pipeline.targets import build


def run(
    output: Path,
    *,
    data: Path,
    embedding: Path | None = None,
    seed: int,
    model: dict[str, Any],
    folds: int | None,
    components: int,
) -> None:
    """Without ``folds``, the train split gets no confidence. Only weak training needs one."""
    prepared = Prepared(data)
    train = prepared.splits(seed)["train"]
    features, labels = feature_matrix(prepared, embedding, train), prepared.clean_labels()[train]
    if embedding is not None:
        leading = PCA(min(components, *features[train].shape), random_state=seed)
        features = leading.fit(features[train]).transform(features)
    teacher = build(model)()
    if "random_state" in teacher.get_params():
        teacher.set_params(random_state=seed)
    confidence = teacher.fit(features[train], labels).predict_proba(features)[:, 1]
    confidence[train] = np.nan
    if folds:
        crossed = StratifiedKFold(folds, shuffle=True, random_state=seed)
        own = cross_val_predict(
            teacher, features[train], labels, cv=crossed, method="predict_proba"
        )
        confidence[train] = own[:, 1]
    np.save(output / "confidence.npy", confidence)
