"""Fit a corrector again without each fold, from the raw labels up."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn import clone

from wlmc.calibration.holdout import balanced_folds
from wlmc.calibration.preparing import Prepared
from wlmc.errors import AssumptionWarning, ConvergenceWarning, GroupWarning, InputError
from wlmc.inputs.arrays import Floats, Ints
from wlmc.labels import TwoPhase
from wlmc.labels.rows import Rows
from wlmc.models.cross_fitting import split_by_fold
from wlmc.progress import progress

#: The usual number, a judgement: each refit has 80% of the labels, and all cost four whole fits.
FOLDS = 5
#: From this many labels on, two folds serve, which cost one whole fit. It is a judgement: half of
#: so many labels support much the same correction as all do.
MANY_LABELS = 200_000


@dataclass(frozen=True)
class Refits:
    """Every row's corrected score, by the corrector itself and by each of its refits.

    Attributes
    ----------
    corrected : g, by the corrector that was fitted on all the rows. It has the scores' shape.
    by_fold : (folds, rows, ...) gₖ, by the one that was fitted without fold k.
    fold : (rows,) each row's fold.
    changed : how many of the refits change any score.
    """

    corrected: Floats
    by_fold: Floats
    fold: Ints
    changed: int

    @classmethod
    def of(cls, model: Any, rows: Rows, audited: Rows) -> Self:
        """``model`` was fitted on the ``rows``, whose labels have learned nothing yet.

        So each refit learns its own outcome model, or annotators' rates, without its fold.
        ``audited`` are the same rows after that learning, and serve only to deal the folds.
        """
        fold = balanced_folds(audited, fold_count(rows))
        splits = split_by_fold(fold)
        with warnings.catch_warnings():
            # The fit on all the rows has given these. A refit's would be of rows that it lacked.
            for category in (AssumptionWarning, ConvergenceWarning, GroupWarning):
                warnings.simplefilter("ignore", category)
            try:
                in_turn = progress("Checking the gain", splits, unit="folds")
                refits = [refitted(model, rows[split.training]) for split in in_turn]
            except InputError as error:
                cause = f"without one of {len(splits)} folds, {error.argument} {error.cause}"
                raise InputError("labels", cause) from None
            return cls(
                corrected=corrected_by(model, rows),
                by_fold=np.stack([corrected_by(refit, rows) for refit in refits]),
                fold=fold,
                changed=sum(bool(refit.changed_) for refit in refits),
            )

    @property
    def out_of_fold(self) -> Floats:
        """Each row's score by the refit that never saw it."""
        return np.asarray(self.by_fold[self.fold, np.arange(len(self.fold))])

    @property
    def jackknife_factor(self) -> float:
        """(K − 1) / K, which turns the K refits' sum of squares into the whole fit's variance."""
        return 1 - 1 / len(self.by_fold)


def fold_count(rows: Rows) -> int:
    """Rows without a gold label, and further rows of one cluster, do not count as labels."""
    labels = rows.labels
    unit, _ = labels.drawn.units(len(labels))
    if isinstance(labels, TwoPhase):
        unit = unit[labels.checked]
    labelled_units = np.count_nonzero(np.bincount(unit))
    return FOLDS if labelled_units < MANY_LABELS else 2


def refitted(model: Any, rows: Rows) -> Any:
    """With no audit: whether the data contradict the assumptions was settled on all the rows."""
    return clone(model).fit_prepared(Prepared.of(rows, with_audit=False))


def corrected_by(model: Any, rows: Rows) -> Floats:
    return np.asarray(model.predict(rows.scores, rows.groups, features=rows.features))
