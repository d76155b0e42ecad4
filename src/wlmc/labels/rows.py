"""A user's scores, labels, groups and sampling design, checked against each other."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.amounts import check_size
from wlmc.inputs.arrays import ColumnLike, Floats, TableLike
from wlmc.inputs.classes import Classes, class_probabilities
from wlmc.inputs.design import Design
from wlmc.inputs.groups.columns import with_text_as_categories
from wlmc.labels.base import Supervision
from wlmc.labels.columns import check_declared
from wlmc.labels.events import events_of, in_event
from wlmc.models.regression.threads import in_threads


@dataclass(frozen=True)
class Rows:
    """Scores, labels and groups of the same rows. The labels carry the sampling design.

    It is what a `Corrector` of your own is given to learn from. With three or more classes the
    scores are (rows, classes). With two they are the positive class's, whose name is
    ``classes.positive``.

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
    #: Those of the scores' columns, if there were several, or those that the labels have named.
    classes: Classes | None = None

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
        """Check a user's inputs against each other, and match the labels to the scores' classes.

        The arguments are those of `audit`. Give those after ``groups`` by name.

        Returns
        -------
        Rows
            Their labels carry the sampling design.
        """
        drawn = {"sample_weight": sample_weight, "clusters": clusters, "strata": strata}
        array, frame = checked_rows(
            scores, groups, takes_amounts=True, labels=checked_labels(labels), **drawn
        )
        classes = classes_of(scores)
        are_amounts = isinstance(scores, inputs.Amounts)
        labels = labels.for_amounts() if are_amounts else labels.for_classes(classes)
        has_design = any(column is not None for column in drawn.values())
        if has_design:
            labels = labels.drawn_by(Design.of(**drawn, lonely_strata=lonely_strata))
        labels.check_gaps()
        if has_design:
            # Only for its checks: it refuses a design that does not go with the regime's pairs.
            labels.drawn.with_pairs(None if array.ndim == 2 else labels.pair_numbers())
        labels.check_sample()
        if are_amounts:
            labels = labels.about(array)
            check_size("scores", array)
            check_amounts(labels)
        if labels.positive_class:
            classes = labels.classes
        return cls(array, labels, frame, classes=classes)

    @property
    def has_several_classes(self) -> bool:
        return self.scores.ndim == 2

    @property
    def are_amounts(self) -> bool:
        """Whether the scores were given as `Amounts`, and so are no probabilities."""
        return self.labels.are_amounts

    def binary(self, caller: str) -> Self:
        """The rows themselves, unless they have more than two classes, which ``caller`` refuses."""
        check_binary(self.scores, caller)
        return self

    def event(self, name: str) -> Self:
        """As rows with two classes: whether the top label is right, or the class is this one."""
        if not self.has_several_classes:
            return self
        scores, labels = in_event(name, self.scores, self.labels)
        return replace(self, scores=scores, labels=labels, classes=None)

    def events(self) -> Iterator[tuple[str, Self]]:
        """Each `event`, with its name. Two classes are one event, whose name is empty."""
        return ((name, self.event(name)) for name in events_of(self.labels))

    def __getitem__(self, rows: Any) -> Self:
        return replace(
            self,
            scores=self.scores[rows],
            labels=self.labels[rows],
            groups=self.groups.iloc[rows],
            features=None if self.features is None else self.features.iloc[rows],
        )


def with_hashed_groups(rows: Rows) -> Rows:
    """The same rows, for a caller that reads the groups more than once."""
    each = partial(in_threads, rows=len(rows.scores))
    return replace(rows, groups=with_text_as_categories(rows.groups, each))


def check_amounts(labels: Supervision) -> None:
    """Refuse outcomes from which no law can be learned."""
    outcomes = labels.seen_amounts()
    check_size("y", outcomes)
    if labels.drawn.weight is not None:
        outcomes = outcomes[labels.drawn.weight > 0]
    if np.nanmin(outcomes) == np.nanmax(outcomes):
        raise InputError(
            "y",
            f"every amount is {np.nanmin(outcomes):g}, so nothing shows how far another could lie. "
            "Check the column, or get more outcomes",
        )


def classes_of(scores: ColumnLike | TableLike) -> Classes | None:
    """The classes of the scores' columns, or None for one column. Of two, the positive is last."""
    if not inputs.is_table(scores):
        return None
    return Classes.of("scores", inputs.as_frame("scores", scores)).with_yes_second()


def checked_scores(
    scores: ColumnLike | TableLike, if_logits: str = "give wlmc.Logits(scores)"
) -> Floats:
    """The scores as probabilities: (rows,) for up to two classes, and (rows, classes) for more."""
    inputs.refuse_amounts(scores, "this function")
    advice = f". If they are logits, {if_logits}"
    if not inputs.is_table(scores):
        return inputs.probabilities("scores", scores, advice)
    table, classes = class_probabilities("scores", scores, advice)
    return table[:, 1] if len(classes) == 2 else table


def check_binary(scores: Floats, caller: str) -> None:
    """Refuse scores of several classes, in the name of a function that takes only two."""
    if scores.ndim == 2:
        raise InputError(
            "scores",
            f"has {scores.shape[1]:,} classes, but {caller} is binary. "
            "Give it one class's scores, with labels that say whether a row is of that class",
        )


def checked_rows(
    scores: ColumnLike, groups: TableLike | None, *, takes_amounts: bool = False, **others: Any
) -> tuple[Floats, pd.DataFrame]:
    """Scores and groups as an array and a frame, once all are known to be the same rows."""
    is_amount = takes_amounts and isinstance(scores, inputs.Amounts)
    array = scores.column() if is_amount else checked_scores(scores)
    frame = inputs.as_frame("groups", groups) if groups is not None else None
    for name, column in others.items():
        if isinstance(column, str):
            raise InputError(name, f"needs one value per row, but got the text {column!r:.60}")
    index = inputs.check_aligned({"scores": scores, **others, "groups": groups})
    frame = pd.DataFrame(index=range(len(array))) if frame is None else frame
    # With the others' index, the frame can be checked against them again.
    return array, frame if index is None else frame.set_axis(index)


def checked_labels(labels: object) -> Supervision:
    """Refuse anything that is not a regime, such as a bare array of labels."""
    if not isinstance(labels, Supervision):
        raise InputError(
            "labels",
            "must say what kind of labels they are, as in wlmc.Clean(y) or wlmc.PU(flagged, ...), "
            f"but got a {type(labels).__name__}",
        )
    check_declared(labels)
    return labels
