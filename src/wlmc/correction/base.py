"""What all correctors share."""

import inspect
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import pandas as pd

from wlmc.arrays import ColumnLike, Floats, TableLike
from wlmc.auditing.auditor import Auditor
from wlmc.correction.reconciling import reconciled
from wlmc.correction.tempering import tempered
from wlmc.errors import AssumptionWarning, ConvergenceWarning, InputError, choices
from wlmc.rows import Rows, checked_rows
from wlmc.supervision import Supervision

DRAWN = ("sample_weight", "clusters", "strata")
NOT_CONVERGED = (
    "The fit did not converge, and may have left a fault. Audit its output on other rows."
)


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


class Corrector(ABC):
    """Learns a map from scores and groups to better scores.

    It follows scikit-learn's conventions without importing it, which takes a second.
    """

    #: Anything of yours to keep with the corrector, as long as JSON can hold it.
    metadata_: dict[str, Any]
    #: What `fit` warned of. It is not saved.
    warnings_: tuple[str, ...] = ()
    converged_ = True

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
        """Learn the correction. Data that contradict the assumptions get an `AssumptionWarning`.

        Parameters
        ----------
        scores, labels, groups, sample_weight, clusters, strata : as for `wlmc.audit`.
        validation : other rows, as (scores, labels, groups), with a dict of their own
            ``sample_weight`` as a fourth part if they have any. A corrector that needs such rows
            and is given none holds some out itself.
        """
        rows, held_out = Rows.checked(scores, labels, groups, sample_weight, clusters, strata), None
        if validation is not None:
            held_out = prepared(checked_validation(validation, sample_weight is not None))[0]
        rows, self.warnings_ = prepared(rows)
        self._fit(rows, held_out)
        for message in self.warnings_:
            warnings.warn(message, AssumptionWarning, stacklevel=2)
        if not self.converged_:
            self.warnings_ += (NOT_CONVERGED,)
            warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=2)
        self.metadata_ = {}
        return self

    def predict(self, scores: ColumnLike, groups: TableLike | None = None) -> Floats:
        """The corrected scores, in [0, 1]. Group columns are matched by name."""
        self._check_fitted()
        family = getattr(self, "groups_", None)
        if groups is None and family is not None and family.columns:
            raise InputError("groups", "are needed, since the corrector was fitted with them")
        return self._predict(*checked_rows(scores, groups))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted corrector as JSON, for `wlmc.load`."""
        from wlmc.correction.saving import save  # It imports every corrector.

        self._check_fitted()
        save(self, path)

    def _check_fitted(self) -> None:
        if not hasattr(self, "metadata_"):
            raise InputError(type(self).__name__, "is not fitted yet: call fit first")

    @abstractmethod
    def _fit(self, rows: Rows, validation: Rows | None) -> None: ...

    @abstractmethod
    def _predict(self, scores: Floats, groups: pd.DataFrame) -> Floats: ...

    @abstractmethod
    def _state(self) -> dict[str, Any]:
        """What fitting learned, in values that JSON can hold."""

    @abstractmethod
    def _restore(self, state: dict[str, Any]) -> None: ...

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            if name not in self.get_params():
                raise InputError(name, f"is not a parameter. {choices(name, self.get_params())}")
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        changed = {k: v for k, v in self.get_params().items() if v != defaults[k].default}
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in changed.items())})"
