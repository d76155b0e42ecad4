"""The base class of every corrector: the steps of ``fit`` that all share, and saving.

`fit` checks the rows, prepares them (`preparing`), stops if they contradict the assumptions, calls
the corrector's own ``learn``, and records what the scores were. ``predict`` is in `fitted`.
"""

import os
import warnings
from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Self

from sklearn.utils.metadata_routing import UNUSED

from wlmc.calibration.checking.method import CheckedCorrector
from wlmc.calibration.exporting import ExportableCorrector
from wlmc.calibration.fingerprint import Fingerprint
from wlmc.calibration.fitted_range import FittedRange
from wlmc.calibration.notes import AuditNotes
from wlmc.calibration.preparing import ContradictionError, Prepared, prepared_validation
from wlmc.calibration.saving import FORMAT, CorrectorFile, FittedOn
from wlmc.errors import AssumptionWarning, ConvergenceWarning, InputError
from wlmc.inputs import Amounts, refuse_amounts
from wlmc.inputs.arrays import ColumnLike, TableLike
from wlmc.io.atomic import whole_file
from wlmc.labels import Supervision
from wlmc.labels.rows import Rows
from wlmc.models.residuals.features import checked_features

#: The warning of a fit that stopped early.
NOT_CONVERGED = (
    "The fit did not converge, and may have left a fault. Audit its output on other rows."
)


class Corrector(CheckedCorrector, ExportableCorrector):
    """What all correctors share: each learns a map from scores and groups to better scores.

    A corrector is a scikit-learn estimator whose one feature is the score. To put one in a
    ``Pipeline`` or a search, wrap it in `MulticalibratedClassifier`.

    To write your own, subclass this and define `learn` and `correct`.

    Attributes
    ----------
    metadata_ : dict
        Anything of yours to keep with the corrector, as long as JSON can hold it.
    warnings_ : tuple of str
        What `fit` warned of. It is not saved.
    notes_ : tuple of str
        Why `fit` changed scores that an audit of the same labels passes, or left scores that it
        accuses, or that it learned from features. It is not saved. It is worked out when first
        read or pickled, and till then the corrector may hold a copy of its rows.
    changed_ : bool
        False if `predict` returns its input.
    converged_ : bool
        False if fitting stopped early.
    columns_, group_columns_ : tuple
        The columns that `predict` reads, each with its ``name``: the groups and the features, and
        the groups alone.
    fitted_on_ : tuple or None
        The name of the column of scores, and "probability", "percent", "logit" or "amount". Set
        it, as `wlmc fit` does, and it is saved, and tables are read alike.
    classes_ : tuple of str or None
        The names of the scores' columns, or their positions. Of two, the positive one is second.
        None if there was one column, and no name for its class.
    takes_features, takes_classes, takes_amounts : bool
        Whether this kind of corrector learns from ``features``, from three or more classes, and
        from `Amounts`.
    extrapolates : bool
        Whether this kind corrects scores beyond the range of the fitted ones, as the published
        methods do. Otherwise its change fades to none there.
    are_amounts_ : bool
        Whether it was fitted on `Amounts`.
    n_features_in_ : int
        Always 1, for the score.

    Examples
    --------
    >>> import wlmc
    >>> model = wlmc.HistogramBinning().fit([0.9] * 4, wlmc.Clean([0, 0, 0, 1]))
    >>> model.save("model.json")
    >>> wlmc.load("model.json").predict([0.9])
    array([0.25])
    """

    # None of these is metadata: scores and labels are scikit-learn's X and y.
    __metadata_request__fit: ClassVar = dict.fromkeys(
        ("scores", "labels", "lonely_strata", "despite_contradictions"), UNUSED
    )

    #: When it changes the scores, as a clause for `notes_`.
    rule: ClassVar[str] = "acts on whatever it estimates, chance included"
    takes_features: ClassVar[bool] = False
    takes_classes: ClassVar[bool] = False
    takes_amounts: ClassVar[bool] = False
    extrapolates: ClassVar[bool] = False

    metadata_: dict[str, Any]
    warnings_: tuple[str, ...] = ()
    _fit_notes: Iterable[str] = ()
    converged_ = True
    #: Warnings that `learn` adds to those of the audit.
    cautions_: tuple[str, ...] = ()

    @property
    def notes_(self) -> tuple[str, ...]:
        """Why `fit` and an audit of the same labels differ, if they do."""
        return tuple(self._fit_notes)

    def fit(
        self,
        scores: ColumnLike | Amounts,
        labels: Supervision,
        groups: TableLike | None = None,
        *,
        features: TableLike | None = None,
        sample_weight: ColumnLike | None = None,
        clusters: ColumnLike | None = None,
        strata: ColumnLike | None = None,
        lonely_strata: str = "refuse",
        validation: tuple[Any, ...] | None = None,
        despite_contradictions: bool = False,
    ) -> Self:
        """Learn the correction.

        It audits the rows first, and gives that audit's warnings. It gives a `ConvergenceWarning`
        if it stops early.

        Parameters
        ----------
        scores : column or table
            The model's scores, in [0, 1] or as `Logits`, on rows that it was not trained on. A
            table has a column for each class. A `Multicalibrator` also takes `Amounts`.
        labels : Supervision
            What is known of each row.
        groups : table, optional
            The group columns, as in `audit`.
        features : table, optional
            For a `Multicalibrator`: raw columns to learn faults from, as in `find_groups`.
        sample_weight, clusters, strata : column, optional
            How the rows were drawn, as in `audit`.
        lonely_strata : str
            As in `audit`.
        validation : tuple, optional
            Other rows, as ``(scores, labels, groups)``. With weights, add a fourth part,
            ``{"sample_weight": w}``. A corrector that needs such rows and is given none holds
            some out itself.
        despite_contradictions : bool
            Correct even if the data contradict the assumptions. A corrector follows a wrong prior
            or rate as faithfully as a right one, so this is for studies of what that does.

        Returns
        -------
        Corrector
            Itself.

        Raises
        ------
        ContradictionError
            If the data contradict the assumptions.
        """
        if not self.takes_amounts:
            refuse_amounts(scores, type(self).__name__)
        rows = Rows.checked(scores, labels, groups, sample_weight, clusters, strata, lonely_strata)
        if not self.takes_classes:
            rows.binary(type(self).__name__)
        if features is not None:
            if not self.takes_features:
                raise InputError("features", "only a Multicalibrator learns from them")
            same_rows = {"scores": scores, "labels": labels, "groups": groups}
            rows = replace(rows, features=checked_features(features, **same_rows))
        held_out = None
        held_out_settled = True
        if validation is not None:
            held_out, held_out_settled = prepared_validation(
                validation, rows, weighted=sample_weight is not None, lonely_strata=lonely_strata
            )
        prepared = Prepared.of(rows)
        prepared = replace(prepared, rates_settled=prepared.rates_settled and held_out_settled)
        return self.fit_prepared(prepared, held_out, despite_contradictions)

    def fit_prepared(
        self, prepared: Prepared, held_out: Rows | None = None, despite_contradictions: bool = False
    ) -> Self:
        """The rest of `fit`. Preparing can be slow, and several correctors can share it."""
        if prepared.contradictions and not despite_contradictions:
            raise ContradictionError.of(prepared.contradictions)
        self.converged_ = True
        self._learn_prepared(prepared, held_out)
        self.converged_ &= prepared.rates_settled
        self._record_scores(prepared.rows)
        self._fit_notes = self._notes(prepared)
        self.warnings_ = (*prepared.warnings, *self.cautions_)
        for message in self.warnings_:
            warnings.warn(message, AssumptionWarning, stacklevel=3)
        if not self.converged_:
            self.warnings_ += (NOT_CONVERGED,)
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=3)
        self.metadata_ = {}
        self.fitted_on_ = None
        return self

    def _learn_prepared(self, prepared: Prepared, held_out: Rows | None) -> None:
        """Call `learn`. A corrector that needs the audit as well as the rows replaces this."""
        prepared.check_support(type(self).__name__)
        self.learn(prepared.rows, held_out)

    def _record_scores(self, rows: Rows) -> None:
        """Keep what ``predict`` must know of the scores: their classes, fingerprint and range."""
        self.classes_ = None if rows.classes is None else rows.classes.names
        self.fingerprint_ = Fingerprint.of(rows.scores)
        weight = rows.labels.drawn.weight
        counted = rows.scores if weight is None else rows.scores[weight > 0]
        self.range_ = FittedRange.of(counted, fades=not self.extrapolates, link=self.link_)

    def _notes(self, prepared: Prepared) -> Iterable[str]:
        if not prepared.with_audit or prepared.contradictions:
            return ()
        return AuditNotes(prepared, self.changed_, self.rule)

    @abstractmethod
    def learn(self, rows: Rows, validation: Rows | None) -> None:
        """Learn the correction, and keep it in attributes. A subclass defines this for `fit`.

        By now the rows are checked and audited, and extreme weights are trimmed. Set ``changed_``
        to False if the scores are to be left alone, and ``converged_`` if the fit stopped early.

        Parameters
        ----------
        rows : Rows
            It has ``scores``, an array in [0, 1]; ``groups``, a DataFrame; and ``labels``. In every
            regime, ``rows.labels.weights()`` has two arrays: for any function h of a row,
            ``positive @ h`` estimates the mean of Y·h, and ``total @ h`` the mean of h.
            If you set ``takes_classes``, the scores can be (rows, classes), here and in `correct`.
            Then ``rows.labels.class_weights()`` has a column like ``positive`` for each class.
        validation : Rows or None
            Other rows, if `fit` was given any.

        Examples
        --------
        >>> import numpy as np, wlmc
        >>> class Shift(wlmc.Corrector):
        ...     def learn(self, rows, validation):
        ...         weights = rows.labels.weights()
        ...         self.shift_ = weights.positive.sum() - weights.total @ rows.scores
        ...
        ...     def correct(self, scores, groups):
        ...         return np.clip(scores + self.shift_, 0, 1)
        >>> Shift().fit([0.5] * 4, wlmc.Clean([0, 1, 1, 1])).predict([0.5])
        array([0.75])
        """

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted corrector as JSON, for `load`. The file appears whole or not at all.

        It replaces any file but a monitor's state, which could not be made again.
        """
        text = self.to_json()
        FORMAT.check_may_replace(Path(path))
        with whole_file(path) as draft:
            draft.write_text(text, encoding="utf-8")

    def to_json(self) -> str:
        """Give the text that `save` writes.

        Returns
        -------
        str
            JSON. Only wlmc's own correctors have any: pickle one of yours.
        """
        self._check_fitted()
        if not self._is_built_in():
            raise InputError(type(self).__name__, "only wlmc's own correctors can be saved")
        return CorrectorFile(
            kind=self._kind,
            parameters=self.get_params(deep=False),
            state=self._state(),
            converged=self.converged_,
            classes=self.classes_,
            fitted_on=None if self.fitted_on_ is None else FittedOn(*self.fitted_on_),
            fingerprint=self.fingerprint_,
            fitted_range=self.range_,
            link=self.link_,
            metadata=self.metadata_,
        ).as_text()

    def _state(self) -> dict[str, Any]:
        """What `learn` learned, in values that JSON can hold. Each `_kind` defines it."""
        raise NotImplementedError

    def _restore(self, state: dict[str, Any]) -> None:
        """The inverse of `_state`, for a file of any format version."""
        raise NotImplementedError
