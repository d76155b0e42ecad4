"""What all correctors share."""

import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple, Self

import pandas as pd
from sklearn import exceptions
from sklearn.base import BaseEstimator
from sklearn.utils.metadata_routing import UNUSED

from wlmc.arrays import ColumnLike, Floats, TableLike
from wlmc.auditing.auditor import Auditor
from wlmc.calibration.reconciling import reconciled
from wlmc.calibration.tempering import tempered
from wlmc.errors import AssumptionWarning, ConvergenceWarning, GroupWarning, InputError, choices
from wlmc.groups.columns import Column
from wlmc.labels import Supervision
from wlmc.rows import Rows, checked_rows

DRAWN = ("sample_weight", "clusters", "strata")
NOT_CONVERGED = (
    "The fit did not converge, and may have left a fault. Audit its output on other rows."
)


class FittedOn(NamedTuple):
    """The column of scores that `wlmc fit` read, and its scale. `wlmc apply` reads it alike."""

    score: str
    scale: str


class NotFittedError(InputError, exceptions.NotFittedError):
    """Caught as either our error or scikit-learn's."""


def checked_validation(validation: Any, weighted: bool) -> Rows:
    if not isinstance(validation, tuple | list) or len(validation) not in (3, 4):
        raise InputError("validation", "must be (scores, labels, groups)")
    drawn = validation[3] if len(validation) == 4 else {}
    if not isinstance(drawn, Mapping) or not set(drawn) <= set(DRAWN):
        raise InputError("validation", f"its fourth part must be a dict with keys among {DRAWN}")
    if weighted and drawn.get("sample_weight") is None:
        raise InputError(
            "validation",
            "needs weights, as the other rows have them. Give (scores, labels, groups, "
            "{'sample_weight': ...})",
        )
    try:
        return Rows.checked(*validation[:3], **drawn)
    except InputError as error:
        raise InputError(f"validation {error.argument}", error.cause, error.row) from None


def auditor_of(rows: Rows) -> Auditor:
    try:
        return Auditor(rows.scores, rows.groups)
    except InputError:
        # A corrector that ignores groups accepts columns that an audit cannot use.
        return Auditor(rows.scores, rows.groups[[]])


def prepared(rows: Rows) -> tuple[Rows, tuple[str, ...]]:
    """The rows as a corrector should see them, and what an audit would warn of.

    A corrector follows wrong assumptions without a murmur, so the audit's checks are run for it.
    """
    auditor = auditor_of(rows)
    rows = replace(rows, labels=rows.labels.given(rows.scores, auditor.grouped))
    return reconciled(tempered(rows)), auditor.warnings(rows.labels)


class Corrector(BaseEstimator, ABC):
    """What all correctors share: each learns a map from scores and groups to better scores.

    A corrector is a scikit-learn estimator whose one feature is the score. To put one in a
    ``Pipeline`` or a search, wrap it in `MulticalibratedClassifier`.

    Attributes
    ----------
    metadata_ : dict
        Anything of yours to keep with the corrector, as long as JSON can hold it.
    warnings_ : tuple of str
        What `fit` warned of. It is not saved.
    converged_ : bool
        False if fitting stopped early.
    n_features_in_ : int
        Always 1, for the score.

    Examples
    --------
    >>> import wlmc
    >>> model = wlmc.HistogramBinning().fit([0.9] * 4, wlmc.Clean([0, 0, 0, 1]))
    >>> model.save("model.json")
    >>> wlmc.load("model.json").predict([0.95])
    array([0.25])
    """

    # These are scikit-learn's X and y under other names, and not metadata.
    __metadata_request__fit: ClassVar = {"scores": UNUSED, "labels": UNUSED}
    __metadata_request__predict: ClassVar = {"scores": UNUSED}

    metadata_: dict[str, Any]
    warnings_: tuple[str, ...] = ()
    converged_ = True
    fitted_on_: FittedOn | None = None

    def fit(
        self,
        scores: ColumnLike,
        labels: Supervision,
        groups: TableLike | None = None,
        *,
        sample_weight: ColumnLike | None = None,
        clusters: ColumnLike | None = None,
        strata: ColumnLike | None = None,
        validation: tuple[Any, ...] | None = None,
    ) -> Self:
        """Learn the correction.

        It gives an audit's warnings, and a `ConvergenceWarning` if it stops early.

        Parameters
        ----------
        scores : column
            The model's scores, in [0, 1] or as `Logits`, on rows that it was not trained on.
        labels : Supervision
            What is known of each row.
        groups : table, optional
            The group columns, as in `audit`.
        sample_weight, clusters, strata : column, optional
            How the rows were drawn, as in `audit`.
        validation : tuple, optional
            Other rows, as ``(scores, labels, groups)``. With weights, add a fourth part,
            ``{"sample_weight": w}``. A corrector that needs such rows and is given none holds
            some out itself.

        Returns
        -------
        Corrector
            Itself.
        """
        rows, held_out = Rows.checked(scores, labels, groups, sample_weight, clusters, strata), None
        if validation is not None:
            held_out = prepared(checked_validation(validation, sample_weight is not None))[0]
        return self._fit_prepared(*prepared(rows), held_out)

    def _fit_prepared(self, rows: Rows, doubts: tuple[str, ...], held_out: Rows | None) -> Self:
        self.warnings_ = doubts
        self._fit(rows, held_out)
        for message in self.warnings_:
            warnings.warn(message, AssumptionWarning, stacklevel=3)
        if not self.converged_:
            self.warnings_ += (NOT_CONVERGED,)
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=3)
        self.metadata_, self.fitted_on_ = {}, None
        return self

    def predict(self, scores: ColumnLike, groups: TableLike | None = None) -> Floats:
        """Correct scores. No labels are needed.

        Parameters
        ----------
        scores : column
            Scores of the same model.
        groups : table, optional
            The group columns that `fit` had. They are matched by name. A value that fitting never
            saw gets no correction for its column, and a `GroupWarning`.

        Returns
        -------
        array of shape (rows,)
            The corrected scores, in [0, 1].
        """
        self._check_fitted()
        if groups is None and self._group_columns:
            raise InputError("groups", "are needed, since the corrector was fitted with them")
        array, frame = checked_rows(scores, groups)
        corrected = self._predict(array, frame)
        for column in self._group_columns:
            count, example = column.unseen(frame[column.name])
            if count:
                warnings.warn(column.unseen_warning(count, example), GroupWarning, stacklevel=2)
        return corrected

    def predict_table(
        self,
        source: Any,
        *,
        score: str,
        column: str = "calibrated",
        logits: bool = False,
        output: str | os.PathLike[str] | None = None,
    ) -> Any:
        """Add corrected scores to a table of any length.

        Parameters
        ----------
        source : path or table
            As in `audit_table`. It needs the group columns that `fit` had, under their names.
        score : str
            The name of the column of scores.
        column : str
            The name of the new column.
        logits : bool
            Whether the scores are logits. The column that `wlmc fit` read as logits or as
            percentages is read so again without it.
        output : path, optional
            For a source that is a path, the file to write, a batch at a time.

        Returns
        -------
        table or path
            A table of the same kind, which is lazy if the source is. For a path, the ``output``,
            or without one, a pandas frame.

        Examples
        --------
        >>> import pandas as pd, wlmc
        >>> model = wlmc.HistogramBinning().fit([0.9] * 4, wlmc.Clean([0, 0, 0, 1]))
        >>> model.predict_table(pd.DataFrame({"p": [0.95]}), score="p")
              p  calibrated
        0  0.95        0.25
        """
        from wlmc.io.predicting import Scorer, with_predictions  # Arrow is slow to import.

        self._check_fitted()
        scorer = Scorer(self.predict, self._group_columns, score, column, logits, self.fitted_on_)
        return with_predictions(source, scorer, output)

    @property
    def _group_columns(self) -> tuple[Column, ...]:
        return self.groups_.columns if hasattr(self, "groups_") else ()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted corrector as JSON, for `load`. The file appears whole or not at all."""
        from wlmc.calibration.saving import save  # It imports every corrector.

        self._check_fitted()
        save(self, path)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(type(self).__name__, "is not fitted yet: call fit first")

    @abstractmethod
    def _fit(self, rows: Rows, validation: Rows | None) -> None: ...

    @abstractmethod
    def _predict(self, scores: Floats, groups: pd.DataFrame) -> Floats: ...

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """What fitting learned, in values that JSON can hold."""

    @abstractmethod
    def _restore(self, state: dict[str, Any]) -> None: ...

    @property
    def n_features_in_(self) -> int:
        self._check_fitted()  # Its error is an AttributeError too.
        return 1

    def set_params(self, **parameters: Any) -> Self:
        known = self.get_params()
        for name in parameters:
            if name not in known:
                raise InputError(name, f"is not a parameter. {choices(name, known)}")
        super().set_params(**parameters)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "metadata_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = True, False
        return tags


def fit_each(
    correctors: Iterable[Corrector], scores: ColumnLike, labels: Supervision, groups: TableLike
) -> None:
    """As each one's `fit`, but the rows are prepared once. With learned rates, that is slow."""
    rows, doubts = prepared(Rows.checked(scores, labels, groups))
    for corrector in correctors:
        corrector._fit_prepared(rows, doubts, None)
