"""The passes over the rows, which leave the sums that an audit needs.

1. A `Profile` counts the scores and the group columns' values. That fixes the groups and the bands.
2. With intersections of groups, another pass counts their rows, so that small ones can be dropped.
3. Labels that learn from the rows, as `Gold` does, make their own passes for each event.
4. The last pass sums each cell's `SufficientStatistics`.

Each pass is a summary that adds across batches, so rows in memory and rows in a file take one path.
An *event* is one binary question: two classes have one, named "", and more have one for the top
label and one for each class.
"""

from dataclasses import dataclass, replace
from functools import partial
from operator import methodcaller
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.auditing.repeats import Ties, copies_among
from wlmc.auditing.settings import AuditSettings
from wlmc.errors import InputError
from wlmc.inputs.arrays import Floats, Ints, quantile_positions
from wlmc.inputs.classes import TOP_LABEL
from wlmc.inputs.distributions import Distribution, resolved
from wlmc.inputs.groups import Groups
from wlmc.inputs.groups.columns import QUANTILES, Column, check_single_values
from wlmc.inputs.sources import Source, added
from wlmc.labels import Batch, Supervision
from wlmc.labels.events import events_of
from wlmc.labels.learning import Learner
from wlmc.labels.rows import Rows
from wlmc.stats import Columns, SufficientStatistics, Sums
from wlmc.stats.amount_bins import AmountBins
from wlmc.stats.bands import ScoreCounts, given_edges, has_fixed_steps
from wlmc.stats.clusters import MOST_PRODUCTS
from wlmc.stats.witnesses import Witnesses

#: With clusters or strata, the sums keep each row of each event. So many fit in about 4 GB.
MOST_KEPT_ROWS = 10_000_000


@dataclass(frozen=True)
class SquaredErrors:
    """Each row's term in the Brier score, summed over some classes.

    For one class the term is a(1 − 2f) + bf², since (Y − f)² = Y(1 − 2f) + f². The ``labels`` are
    those of any one of the classes, and give the design.
    """

    terms: Floats
    labels: Supervision

    @classmethod
    def of(cls, rows: Batch) -> Self:
        weights = rows.labels.weights()
        terms = weights.positive * (1 - 2 * rows.scores) + weights.total * rows.scores**2
        return cls(terms, rows.labels)

    def __add__(self, other: Self) -> Self:
        return replace(self, terms=self.terms + other.terms)


@dataclass(frozen=True)
class Evidence:
    """All that an audit keeps of the rows, for one event.

    Attributes
    ----------
    family : the groups.
    columns : the bands of scores, and how the witnesses are made of them.
    statistics : each cell's sums, which hold no assumption.
    copies : a sentence that says so if the rows are copies of each other, and otherwise nothing.
    squared_errors : of all the classes together, if there are several and the rows are in memory.
    """

    settings: AuditSettings
    family: Groups
    columns: Columns
    statistics: SufficientStatistics
    copies: tuple[str, ...]
    squared_errors: SquaredErrors | None

    @classmethod
    def of(cls, source: Source[Rows], some_rows: Rows, settings: AuditSettings) -> dict[str, Self]:
        """Make all the passes, and give each event's evidence by its name.

        ``some_rows`` are any of the source's. They show the kind of labels, and the classes.
        """
        check_kept_rows(some_rows.labels, settings)
        profile = Profile.of(source, settings)
        family, batches = grouped(source, profile, settings)
        events = events_of(some_rows.labels)
        columns: dict[str, Columns] = {}
        statistics: dict[str, SufficientStatistics] = {}

        def accumulated(event: str, rows: Batch) -> SufficientStatistics:
            room = MOST_PRODUCTS // len(events)
            return SufficientStatistics.of(rows, columns[event].at(rows.scores), room)

        # Reading a table is slow. If the labels learn nothing from it, one pass serves all events.
        in_one_pass = not source.is_whole and not isinstance(some_rows.labels, Learner)
        keeps_squared_errors = source.is_whole and len(events) > 1
        squared_errors = None
        for name, example in some_rows.events():
            event_batches = batches.map(methodcaller("event", name))
            if isinstance(example.labels, Learner):
                event_batches = example.labels.fitted(event_batches, family.names)
            columns[name] = columns_for(event_batches, profile.scores[name], settings.witnesses)
            if not in_one_pass:
                statistics[name] = event_batches.total(partial(accumulated, name))
            if keeps_squared_errors and name != TOP_LABEL:
                squared_errors = added(squared_errors, event_batches.total(SquaredErrors.of))
        if in_one_pass:
            statistics = batches.total(
                lambda rows: {name: accumulated(name, rows.event(name)) for name in events}
            )

        copies = copies_among(profile.ties)
        return {
            name: cls(settings, family, columns[name], statistics[name], copies, squared_errors)
            for name in events
        }

    @property
    def labels(self) -> Supervision:
        """The labels under the stated assumptions. They may have one entry for each kind of row."""
        return self.statistics.labels

    def sums(self, labels: Supervision | None = None) -> Sums:
        """The cells' sums under the stated assumptions, or under those of changed `labels`."""
        return Sums(self.statistics, self.columns, labels)


@dataclass(frozen=True)
class WeightRange:
    """The least and the greatest sampling weight. Those of two batches add."""

    least: float
    greatest: float

    def __add__(self, other: Self) -> Self:
        return type(self)(min(self.least, other.least), max(self.greatest, other.greatest))


@dataclass(frozen=True)
class Profile:
    """What must be known of all the rows before any is summed.

    Attributes
    ----------
    scores : by event, the counts that decide the bands. None for amounts.
    groups : how each group column is divided into groups.
    weights : None if the rows have no sampling weights.
    ties : None if the rows cannot be checked for copies.
    """

    scores: dict[str, ScoreCounts | None]
    groups: list[Column]
    weights: WeightRange | None
    ties: Ties | None

    @classmethod
    def of(cls, source: Source[Rows], settings: AuditSettings) -> Self:
        edges = given_edges(settings.witnesses)
        is_whole = source.is_whole

        def summary(rows: Rows) -> tuple[Any, ...]:
            columns = group_columns(rows)
            for name, column in columns.items():
                check_single_values(name, column)
            counts = {
                name: None if rows.are_amounts else score_counts(event, edges, is_whole)
                for name, event in rows.events()
            }
            values = {name: Distribution.of(name, columns[name], is_whole) for name in columns}
            weight = rows.labels.drawn.weight
            weights = None if weight is None else WeightRange(weight.min(), weight.max())
            # Copies are copies in every event, so the first will do.
            first_event = rows.event(events_of(rows.labels)[0])
            return counts, values, weights, Ties.of(first_event.scores, first_event.labels)

        counts, distributions, weights, ties = source.total(summary)
        distributions = resolved(source, group_columns, distributions, for_quartiles)
        groups = [
            Column.of(name, distribution.values, distribution.counts)
            for name, distribution in distributions.items()
        ]
        return cls(counts, groups, weights, ties)


def check_kept_rows(labels: Supervision, settings: AuditSettings) -> None:
    """Refuse many classes of many rows, if the rows cannot be pooled and so must all be kept."""
    is_independent = labels.drawn.cluster is None and labels.drawn.stratum is None
    is_pooled = is_independent and settings.witnesses.steps is not None
    events = len(events_of(labels))
    kept = events * len(labels)
    if events > 1 and not is_pooled and kept > MOST_KEPT_ROWS:
        raise InputError(
            "scores",
            f"has {kept:,} entries, and with clusters, strata or witnesses other than bins the "
            f"limit is {MOST_KEPT_ROWS:,}. Audit a sample of the rows, or merge rare classes",
        )


def columns_for(
    batches: Source[Batch], counts: ScoreCounts | None, witnesses: Witnesses
) -> Columns:
    """One event's bands. Witnesses that follow the scores, as quantile bins do, are fitted here."""
    if counts is not None and has_fixed_steps(witnesses):
        return Columns.of(counts.band_edges(), witnesses)
    # Amounts and such witnesses are allowed only for rows in memory, which are a single batch.
    whole = batches.total(lambda batch: batch)
    mass = whole.labels.weights().total
    if whole.labels.are_amounts:
        return AmountBins.of(witnesses, whole.scores, mass).columns(whole.scores[mass > 0])
    witnesses = witnesses.fitted(whole.scores, mass)
    counts = score_counts(whole, given_edges(witnesses), is_whole=True)
    return Columns.of(counts.band_edges(), witnesses)


def score_counts(rows: Rows | Batch, edges: Floats, is_whole: bool) -> ScoreCounts:
    """Count the scores of the rows that have any weight."""
    weight = rows.labels.drawn.weight
    scores = rows.scores if weight is None else rows.scores[weight > 0]
    return ScoreCounts.of(scores, edges, is_whole)


def group_columns(rows: Rows) -> dict[str, pd.Series]:
    return dict(rows.groups.items())


def for_quartiles(counts: Ints) -> Ints:
    """Which of a column's sorted values must be known exactly, to cut it at its quartiles."""
    # The two highest values decide where a cut at the top moves to.
    two_highest = len(counts) - np.array([1, 2])
    return np.append(quantile_positions(counts, QUANTILES), two_highest)


def grouped(
    source: Source[Rows], profile: Profile, settings: AuditSettings
) -> tuple[Groups, Source[Batch]]:
    """The groups, and the rows placed in them, with sampling weights scaled to at most 1."""
    all_groups = Groups.of_columns(profile.groups, settings.depth)
    weights = profile.weights
    if weights is not None and weights.greatest == 0:
        raise InputError("sample_weight", "every weight is 0, so the rows stand for nobody")

    def as_batch(rows: Rows) -> Batch:
        labels = rows.labels
        weight = labels.drawn.weight
        if weights is not None and weight is not None:
            # Equal weights are the same as none.
            scaled = None if weights.least == weights.greatest else weight / weights.greatest
            labels = labels.drawn_by(replace(labels.drawn, weight=scaled))
        return Batch(rows.scores, labels, all_groups.assign(rows.groups))

    family = all_groups
    batches = source.map(as_batch)
    if all_groups.has_intersections:
        sizes = batches.total(lambda rows: rows.membership.sizes())
        kept = all_groups.large_enough(sizes, settings.min_size)
        family = all_groups.only(kept)
        batches = batches.map(lambda rows: replace(rows, membership=rows.membership.only(kept)))
    settings.check_cells(groups=len(family.terms), events=len(profile.scores))
    return family, batches
