"""Cross-fitting: every row is predicted by a model that was fitted without the row's fold.

The folds come from `wlmc.inputs.design.folds_of`, which keeps clusters whole. The outcome models
use `cross_fit`. The smooth change fits all its folds at once, and so uses its two halves.

References
----------
Chernozhukov and others (2018), Double/debiased machine learning for treatment and structural
parameters, The Econometrics Journal 21(1).
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from wlmc.inputs.arrays import Floats, Ints

Model = TypeVar("Model")


class FoldRows(NamedTuple):
    """The positions of the rows outside one fold, and of those in it."""

    training: Ints
    held_out: Ints


def split_by_fold(fold: Ints) -> list[FoldRows]:
    """One split for each fold, in the order of their numbers. ``fold`` has each row's number."""
    return [
        FoldRows(training=np.flatnonzero(fold != number), held_out=np.flatnonzero(fold == number))
        for number in np.unique(fold)
    ]


def predict_out_of_fold(
    splits: Sequence[FoldRows], models: Sequence[Model], predict: Callable[[Model, Ints], Floats]
) -> Floats:
    """(..., rows) each row's prediction by the model of the split that holds the row out.

    ``predict`` takes a model and some rows' positions. The rows are the last axis of its result.
    """
    by_fold = [predict(model, split.held_out) for model, split in zip(models, splits, strict=True)]
    positions = np.concatenate([split.held_out for split in splits])
    out_of_fold = np.empty((*by_fold[0].shape[:-1], len(positions)))
    out_of_fold[..., positions] = np.concatenate(by_fold, axis=-1)
    return out_of_fold


def cross_fit(
    fold: Ints, fit: Callable[[Ints], Model], predict: Callable[[Model, Ints], Floats]
) -> tuple[list[Model], Floats]:
    """A model without each fold, and the out-of-fold predictions. ``fit`` takes rows' positions."""
    splits = split_by_fold(fold)
    models = [fit(split.training) for split in splits]
    return models, predict_out_of_fold(splits, models, predict)
