"""A user's scores, labels, groups and sampling design, checked against each other."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, Floats, TableLike
from wlmc.errors import InputError
from wlmc.labels import Supervision
from wlmc.labels.design import Design


@dataclass(frozen=True)
class Rows:
    """Scores, labels and groups of the same rows. The labels carry the sampling design.

    It is what a `Corrector` of your own is given to learn from.

    Examples
    --------
    >>> import wlmc
    >>> rows = wlmc.Rows.checked([0.2, 0.9], wlmc.Clean([0, 1]), {"site": ["a", "b"]})
    >>> rows[[1]].scores
    array([0.9])
    """

    scores: Floats
    labels: Supervision
    groups: pd.DataFrame
    #: Raw columns, for a corrector that takes them.
    features: pd.DataFrame | None = None

    @classmethod
    def checked(
        cls,
        scores: ColumnLike,
        labels: Supervision,
        groups: TableLike | None,
        sample_weight: ColumnLike | None = None,
        clusters: ColumnLike | None = None,
        strata: ColumnLike | None = None,
        lonely_strata: str = "refuse",
    ) -> Self:
        drawn = {"sample_weight": sample_weight, "clusters": clusters, "strata": strata}
        array, frame = checked_rows(scores, groups, labels=checked_labels(labels), **drawn)
        if any(column is not None for column in drawn.values()):
            labels = labels.drawn_by(Design.of(**drawn, lonely_strata=lonely_strata))
            labels.drawn.with_pairs(labels.pair_numbers())
        labels.check_gaps()
        labels.check_sample()
        return cls(array, labels, frame)

    def __getitem__(self, rows: Any) -> Self:
        features = None if self.features is None else self.features.iloc[rows]
        return type(self)(self.scores[rows], self.labels[rows], self.groups.iloc[rows], features)


def checked_rows(
    scores: ColumnLike, groups: TableLike | None, **others: Any
) -> tuple[Floats, pd.DataFrame]:
    """Scores and groups as an array and a frame, once all are known to be the same rows."""
    try:
        array = inputs.probabilities("scores", scores)
    except InputError as error:
        hint = ". If they are logits, give wlmc.Logits(scores)" * ("[0, 1]" in error.cause)
        raise InputError(error.argument, error.cause + hint, error.row) from None
    frame = inputs.as_frame("groups", groups) if groups is not None else None
    for name, column in others.items():
        if isinstance(column, str):
            raise InputError(name, f"needs one value per row, but got the text {column!r:.60}")
    index = inputs.check_aligned({"scores": scores, **others, "groups": groups})
    frame = pd.DataFrame(index=range(len(array))) if frame is None else frame
    # With the others' index, the frame can be checked against them again.
    return array, frame if index is None else frame.set_axis(index)


def checked_labels(labels: object) -> Supervision:
    if not isinstance(labels, Supervision):
        raise InputError(
            "labels",
            "must say what kind of labels they are, as in wlmc.Clean(y) or wlmc.PU(flagged, ...), "
            f"but got a {type(labels).__name__}",
        )
    return labels
