"""What all correctors share."""

import inspect
import os
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import logit

from wlmc.arrays import ColumnLike, Floats, TableLike
from wlmc.errors import InputError, choices
from wlmc.moments import checked_labels, checked_rows
from wlmc.supervision import Supervision

#: Scores are kept this far from 0 and 1, so that they have a logit.
EPSILON = 1e-6


def logits(scores: Floats) -> Floats:
    return np.asarray(logit(np.clip(scores, EPSILON, 1 - EPSILON)))


@dataclass(frozen=True)
class Rows:
    """Scores, labels and groups that have been checked against each other."""

    scores: Floats
    labels: Supervision
    groups: pd.DataFrame

    @classmethod
    def checked(cls, scores: ColumnLike, labels: Supervision, groups: TableLike | None) -> Self:
        array, frame = checked_rows(scores, groups, checked_labels(labels))
        return cls(array, labels, frame)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.scores[rows], self.labels[rows], self.groups.iloc[rows])


class Corrector(ABC):
    """Learns a map from scores and groups to better scores.

    It follows scikit-learn's conventions without importing it, which takes a second.
    """

    #: Anything of yours to keep with the corrector, as long as JSON can hold it.
    metadata_: dict[str, Any]

    def fit(
        self,
        scores: ColumnLike,
        labels: Supervision,
        groups: TableLike | None = None,
        *,
        validation: tuple[ColumnLike, Supervision, TableLike | None] | None = None,
    ) -> Self:
        """Learn the correction.

        Parameters
        ----------
        scores, labels, groups : as for `wlmc.audit`.
        validation : other rows, as (scores, labels, groups). A corrector that needs such rows and
            is given none holds some out itself.
        """
        rows, held_out = Rows.checked(scores, labels, groups), None
        if validation is not None:
            if not isinstance(validation, tuple | list) or len(validation) != 3:
                raise InputError("validation", "must be (scores, labels, groups)")
            try:
                held_out = Rows.checked(*validation)
            except InputError as error:
                raise InputError(f"validation {error.argument}", error.cause, error.row) from None
        self._fit(rows, held_out)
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
