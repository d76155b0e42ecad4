"""A teacher's confidence for every row, from models that did not see that row's label."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.preprocessing import StandardScaler

from wlmc.pipeline.artefacts import clean_labels, read_splits, write_by_seed
from wlmc.pipeline.models.features import feature_matrix, is_embedding
from wlmc.pipeline.targets import build


def run(
    features: list[Path],
    labels: Path,
    splits: Path,
    groups: Path,
    confidence: Path,
    *,
    model: dict[str, Any],
    head: dict[str, Any],
    folds: int,
) -> None:
    """``features`` has a table's, or those of each backbone of some images or texts.

    A confidence must be the row's chance given all that the audited score knows, so the teacher
    sees them all. With 0 ``folds``, the train split gets none. Only weak training needs one there.
    """
    tables, truth, by_seed = [pd.read_parquet(file) for file in features], clean_labels(labels), {}
    for seed, rows in read_splits(splits).items():
        train = rows["train"]
        x, y = np.column_stack([feature_matrix(table, train) for table in tables]), truth[train]
        teacher = build(head if is_embedding(tables[0]) else model)()
        if is_embedding(tables[0]):
            x = np.column_stack([x, pd.read_parquet(groups)])
            x = StandardScaler().fit(x[train]).transform(x.astype(float))
        if "random_state" in teacher.get_params():
            teacher.set_params(random_state=seed)
        by_seed[seed] = teacher.fit(x[train], y).predict_proba(x)[:, 1]
        by_seed[seed][train] = np.nan
        if folds:
            crossed = StratifiedKFold(folds, shuffle=True, random_state=seed)
            held_out = cross_val_predict(teacher, x[train], y, cv=crossed, method="predict_proba")
            by_seed[seed][train] = held_out[:, 1]
    write_by_seed(confidence, by_seed)
