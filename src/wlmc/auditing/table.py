"""`audit_table`: the audit of a table that stays in its file or its engine.

Each batch is turned into checked rows by a `BatchReader`. From there on, the passes and the test
are those of `audit`.
"""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.auditing.auditor import result_of, warned
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import AuditSettings
from wlmc.errors import InputError, NeedsRowsError
from wlmc.inputs.arrays import Ints
from wlmc.inputs.classes import Classes
from wlmc.inputs.design import Design, check_each_weight, renumbered
from wlmc.inputs.sources import Counted
from wlmc.io.engines import table_of
from wlmc.labels import Clean, Supervision
from wlmc.labels.base import are_alike
from wlmc.labels.learning import Learner
from wlmc.labels.rows import Rows, checked_labels, checked_scores, classes_of
from wlmc.labels.two_phase.gold import rounds_of
from wlmc.models.regression.threads import one_thread
from wlmc.progress import progress
from wlmc.stats.bands import has_fixed_steps

#: So many rows of each batch are labeled again beside other rows, to see that this changes nothing.
#: A judgement: enough to show a function that looks across rows, at little cost beside a batch.
PROBED_ROWS = 101


def audit_table(
    source: Any,
    *,
    score: str | Sequence[str],
    label: str | Sequence[str],
    groups: str | Sequence[str] | None = None,
    supervision: Callable[[Any], Supervision] = Clean,
    sample_weight: str | None = None,
    logits: bool = False,
    clusters: str | None = None,
    strata: None = None,
    **audit_options: Any,
) -> Audit:
    """Audit a table of any length. Only sums of its rows are ever in memory.

    The table is gone over a few times, so it must give the same rows each time.

    Parameters
    ----------
    source : path or table
        A file, a folder of Parquet files, or a table of DuckDB, Polars, Dask, Spark, pandas or
        Arrow. Or a function that returns an iterable of tables in memory, and is called each pass.
    score : str or list of str
        The name of the column of scores, or of each class's.
    label : str or list of str
        The column that ``supervision`` is given, as a pandas series. For a list it gets a frame.
    groups : list of str, optional
        The names of the group columns. A true/false one gives both sides, unless the source or its
        batches are `Members`.
    supervision : callable
        Makes the labels of one batch, treating each row by itself: `Clean`, `Soft`, `Noisy`, `PU`,
        `UU`, `Pconf`, `Contaminated`, `Complementary`, `Gold` or a regime of your own. Rates may be
        `Estimated`.
    sample_weight : str, optional
        The name of the column of weights.
    logits : bool
        Whether the scores are logits.
    clusters : str, optional
        The name of the column that names each row's cluster. Dask and Spark shuffle by it. In any
        other table a cluster's rows must lie together, and one that comes back in a later batch
        raises a `NeedsRowsError`. That check holds 8 bytes for each cluster.
    strata : None
        Refused with a `NeedsRowsError`, as is all else that needs the rows in memory.
    **audit_options
        The other keywords of `audit`. The witnesses must be `Bins` or `Thresholds`.

    Returns
    -------
    Audit
        The estimates that `audit` would give.

    Examples
    --------
    >>> import pandas as pd, wlmc
    >>> table = pd.DataFrame({"p": 0.2, "flagged": [1, 0, 0, 0] * 250, "site": ["a", "b"] * 500})
    >>> result = wlmc.audit_table(
    ...     table,
    ...     score="p",
    ...     label="flagged",
    ...     groups=["site"],
    ...     supervision=lambda y: wlmc.PU(y, design="one-sample", label_frequency=0.8),
    ... )
    >>> result.status, result.groups["gap"].round(4).tolist()
    ('miscalibrated', [0.1125, 0.425, -0.2])
    """
    inputs.refuse_amounts(score, "audit_table")
    if strata is not None:
        raise needs_rows("strata", "a design with strata")
    settings = AuditSettings.checked(**audit_options)
    if not has_fixed_steps(settings.witnesses):
        raise needs_rows("witnesses", type(settings.witnesses).__name__)
    if not callable(supervision):
        raise InputError("supervision", "must be a function, such as lambda y: wlmc.Clean(y)")

    group_names = [] if groups is None else names_of("groups", groups)
    weights = [] if sample_weight is None else names_of("sample_weight", [sample_weight])
    cluster_names = [] if clusters is None else names_of("clusters", [clusters])
    scores = names_of("score", score)
    numbers = [*scores, *weights]
    label_names = names_of("label", label)
    others = [*numbers, *label_names, *group_names]
    identifiers = [name for name in cluster_names if name not in others]
    names = list(dict.fromkeys([*others, *identifiers]))

    with ExitStack() as opened, one_thread(), progress("Auditing"):
        if isinstance(source, str | os.PathLike):
            from wlmc.io.sources import file_batches  # The readers are slow to import.

            source = opened.enter_context(file_batches(Path(source), names, numbers, identifiers))
        table = table_of(source, names, clusters)
        head = table.head()
        if head is None:
            raise InputError("source", "has no rows")
        labelling = partial(labels_of, supervision, label, classes_of(head[scores]))
        reader = BatchReader(
            labeller=Labeller.of(labelling, head[label_names]),
            scores=scores,
            logits=logits,
            label=label,
            groups=group_names,
            weight=sample_weight,
            clusters=clusters,
        )
        batches = Counted(table.source).map(reader)
        some_rows = reader(head)
        rounds = rounds_of(batches.map(attrgetter("labels")), some_rows.labels)
        evidence = Evidence.of(batches, some_rows, settings.after(rounds))
        return warned(result_of(evidence))


def needs_rows(argument: str, what: str) -> NeedsRowsError:
    return NeedsRowsError(
        argument,
        f"{what} needs the rows in memory. Load them, or a random sample, and use wlmc.audit",
    )


def names_of(argument: str, given: Any) -> list[str]:
    """One column's name or several, as a list without repeats."""
    names = [given] if isinstance(given, str) else given
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise InputError(argument, "must name columns of the table")
    return list(dict.fromkeys(names))


@contextmanager
def in_columns(*names: str) -> Iterator[None]:
    """Make an error name its column, since a row's position in a batch tells users nothing."""
    try:
        yield
    except InputError as error:
        if error.row is None:
            raise
        where = f"column {names[0]!r}" if len(names) == 1 else error.argument
        raise InputError(where, error.cause) from None


def probed_rows(rows: int) -> Ints:
    """The positions of up to `PROBED_ROWS` rows, evenly spread."""
    return np.unique(np.linspace(0, rows - 1, PROBED_ROWS).astype(int))


@dataclass(frozen=True)
class Labeller:
    """The user's function, held to treating each row by itself.

    Some rows of each batch are labeled again beside the ``reference``, which are rows from the
    table's start. If either set then comes out differently, the function looked across rows.
    """

    labelling: Callable[[pd.DataFrame], Supervision]
    reference: pd.DataFrame
    reference_labels: Supervision

    @classmethod
    def of(cls, labelling: Callable[[pd.DataFrame], Supervision], head: pd.DataFrame) -> Self:
        """From the table's first rows. It refuses labels that cannot be summed in batches."""
        labels = labelling(head)
        if not labels.streams:
            raise needs_rows("supervision", type(labels).__name__)
        has_binary_model = not isinstance(labels, Learner) and not labels.has_several_classes
        if has_binary_model and labels.model().kinds() is None:
            raise needs_rows("supervision", "a rate that differs by row")
        rows = probed_rows(len(head))
        return cls(labelling, head.iloc[rows], labels[rows])

    def __call__(self, frame: pd.DataFrame) -> Supervision:
        labels = self.labelling(frame)
        rows = probed_rows(len(frame))
        # pandas 2 warns of a column that is all gaps, and gives it the other's type, as is wanted.
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            probe = pd.concat([self.reference, frame.iloc[rows]], ignore_index=True)
        relabeled = self.labelling(probe)
        split = len(self.reference)
        reference_is_unchanged = are_alike(relabeled[:split], self.reference_labels)
        if not (reference_is_unchanged and are_alike(relabeled[split:], labels[rows])):
            raise InputError(
                "supervision",
                "must treat each row by itself, since it is given a batch at a time. "
                "Work out any prior, rate or threshold before the call",
            )
        return labels


def labels_of(
    supervision: Callable[[Any], Supervision],
    label: str | Sequence[str],
    classes: Classes | None,
    frame: pd.DataFrame,
) -> Supervision:
    """Call the user's function on one batch's label columns, and check what it returns."""
    with in_columns(*names_of("label", label)):
        # The function may change its columns in place. This copies them, in pandas 3 only then.
        own = frame.reindex(columns=names_of("label", label))
        columns = own.pop(label) if isinstance(label, str) else own
        labels = checked_labels(supervision(columns)).for_classes(classes)
    if len(labels) != len(frame):
        raise InputError("supervision", "must make its labels from the columns that it is given")
    return labels


@dataclass(frozen=True)
class BatchReader:
    """Turns a batch of the table into checked rows. The weights keep the scale that they had."""

    labeller: Labeller
    scores: list[str]
    logits: bool
    label: str | Sequence[str]
    groups: list[str]
    weight: str | None
    clusters: str | None

    def __call__(self, frame: pd.DataFrame) -> Rows:
        with in_columns(*self.scores):
            columns = frame[self.scores]
            given = inputs.Logits(columns) if self.logits else columns
            scores = checked_scores(given, "give logits=True")
        labels = self.labeller(frame[names_of("label", self.label)])
        labels = labels.drawn_by(self._design(frame))
        with in_columns(*names_of("label", self.label)):
            labels.check_gaps()
        return Rows(scores, labels, frame[self.groups])

    def _design(self, frame: pd.DataFrame) -> Design:
        weight = None
        if self.weight is not None:
            with in_columns(self.weight):
                numbers = inputs.numbers(self.weight, frame[self.weight])
                weight = check_each_weight(self.weight, numbers)
        if self.clusters is None:
            return Design(weight)
        names = frame[self.clusters]
        return Design(weight, renumbered(names), cluster_name=pd.Index(names))
