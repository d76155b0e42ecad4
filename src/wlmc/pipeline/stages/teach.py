"""A teacher's confidence for every row, from models that did not see that row's label."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from wlmc.pipeline.artefacts import clean_labels, read_splits, write_by_seed
from wlmc.pipeline.models.features import feature_matrix, is_embedding
from wlmc.pipeline.targets import build


def run(
    features: Path,
    labels: Path,
    splits: Path,
    groups: Path,
    confidence: Path,
    *,
    model: dict[str, Any],
    head: dict[str, Any],
    folds: int,
    components: int | None,
) -> None:
    """With 0 ``folds``, the train split gets no confidence. Only weak training needs one."""
    table, truth, by_seed = pd.read_parquet(features), clean_labels(labels), {}
    for seed, rows in read_splits(splits).items():
        train = rows["train"]
        x, y = feature_matrix(table, train), truth[train]
        teacher = build(model)()
        if is_embedding(table) and components:
            leading = PCA(min(components, *x[train].shape), random_state=seed)
            x = leading.fit(x[train]).transform(x)
        elif is_embedding(table):
            x, teacher = np.column_stack([x, pd.read_parquet(groups)]), build(head)()
            x = StandardScaler().fit(x[train]).transform(x.astype(float))
        if "random_state" in teacher.get_params():
            teacher.set_params(random_state=seed)
        by_seed[seed] = teacher.fit(x[train], y).predict_proba(x)[:, 1]
        by_seed[seed][train] = np.nan
        if folds:
            crossed = StratifiedKFold(folds, shuffle=True, random_state=seed)
            own = cross_val_predict(teacher, x[train], y, cv=crossed, method="predict_proba")
            by_seed[seed][train] = own[:, 1]
    write_by_seed(confidence, by_seed)
