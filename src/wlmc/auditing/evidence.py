"""The passes over the rows: a profile that fixes the cells, and then the accumulator."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.arrays import Floats, Ints, quantile_positions
from wlmc.auditing.repeats import Ties
from wlmc.auditing.settings import Settings
from wlmc.errors import InputError
from wlmc.groups import Groups
from wlmc.groups.columns import QUANTILES, Column, check_single_values
from wlmc.labels import Batch, Supervision
from wlmc.rows import Rows
from wlmc.stats import Columns, SufficientStatistics, Sums
from wlmc.stats.bands import ScoreCounts, given_edges, has_fixed_steps
from wlmc.streaming.distributions import Distribution, resolved
from wlmc.streaming.sources import Source, Whole


@dataclass(frozen=True)
class Evidence:
    """All that an audit keeps of the rows. ``repeats`` says so if they are copies of each other."""

    settings: Settings
    family: Groups
    columns: Columns
    statistics: SufficientStatistics
    repeats: str | None

    @classmethod
    def of_rows(cls, rows: Rows, settings: Settings) -> Self:
        return cls.of(Whole(rows), rows.labels, settings)

    @classmethod
    def of(cls, source: Source[Rows], some_labels: Supervision, settings: Settings) -> Self:
        """``some_labels`` are those of any of the rows."""
        profile = Profile.of(source, settings)
        family, batches = grouped(source, profile, settings)
        batches = some_labels.fitted(batches, family.names)
        witnesses, edges = settings.witnesses, profile.scores.band_edges()
        if not has_fixed_steps(witnesses):
            whole = batches.total(lambda batch: batch)
            witnesses = witnesses.fitted(whole.scores, whole.labels.weights().total)
            edges = score_counts(whole, given_edges(witnesses), is_whole=True).band_edges()
        columns = Columns.of(edges, witnesses)
        statistics = batches.total(
            lambda rows: SufficientStatistics.of(rows, columns.at(rows.scores))
        )
        repeats = None if profile.ties is None else profile.ties.contradiction()
        return cls(settings, family, columns, statistics, repeats)

    @property
    def labels(self) -> Supervision:
        """Under the stated assumptions. They may have one entry for each kind of row."""
        return self.statistics.labels

    def sums(self, labels: Supervision | None = None) -> Sums:
        """Give its `labels` with other assumptions, or none for those stated."""
        return Sums(self.statistics, self.columns, labels)


@dataclass(frozen=True)
class Profile:
    """What must be known of all the rows before any is summed.

    ``weights`` are the least and the greatest sampling weight, if there are any.
    """

    scores: ScoreCounts
    groups: list[Column]
    weights: "Extent | None"
    ties: Ties | None

    @classmethod
    def of(cls, source: Source[Rows], settings: Settings) -> Self:
        given, is_whole = given_edges(settings.witnesses), source.is_whole

        def summary(rows: Rows) -> tuple[Any, ...]:
            weight, columns = rows.labels.drawn.weight, group_columns(rows)
            for name, column in columns.items():
                check_single_values(name, column)
            return (
                score_counts(rows, given, is_whole),
                {name: Distribution.of(name, columns[name], is_whole) for name in columns},
                None if weight is None else Extent(weight.min(), weight.max()),
                Ties.of(rows.scores, rows.labels),
            )

        scores, groups, weights, ties = source.total(summary)
        groups = resolved(source, group_columns, groups, for_quartiles)
        columns = [Column.of(name, found.values, found.counts) for name, found in groups.items()]
        return cls(scores, columns, weights, ties)


@dataclass(frozen=True)
class Extent:
    least: float
    greatest: float

    def __add__(self, other: Self) -> Self:
        return type(self)(min(self.least, other.least), max(self.greatest, other.greatest))


def score_counts(rows: Rows | Batch, given: Floats, is_whole: bool) -> ScoreCounts:
    weight = rows.labels.drawn.weight
    return ScoreCounts.of(
        rows.scores if weight is None else rows.scores[weight > 0], given, is_whole
    )


def group_columns(rows: Rows) -> dict[str, pd.Series]:
    return dict(rows.groups.items())


def for_quartiles(counts: Ints) -> Ints:
    # The two highest values decide where a cut at the top moves to.
    return np.append(quantile_positions(counts, QUANTILES), len(counts) - np.array([1, 2]))


def grouped(
    source: Source[Rows], profile: Profile, settings: Settings
) -> tuple[Groups, Source[Batch]]:
    """The groups, and the rows placed in them, with weights of at most 1."""
    every, weights = Groups.of_columns(profile.groups, settings.depth), profile.weights
    if weights is not None and weights.greatest == 0:
        raise InputError("sample_weight", "every weight is 0, so the rows stand for nobody")

    def as_batch(rows: Rows) -> Batch:
        labels, weight = rows.labels, rows.labels.drawn.weight
        if weights is not None and weight is not None:
            scaled = None if weights.least == weights.greatest else weight / weights.greatest
            labels = labels.drawn_by(replace(labels.drawn, weight=scaled))
        return Batch(rows.scores, labels, every.assign(rows.groups))

    family, batches = every, source.map(as_batch)
    if every.has_intersections:
        kept = every.large_enough(
            batches.total(lambda rows: rows.membership.sizes()), settings.min_size
        )
        family = every.only(kept)
        batches = batches.map(lambda rows: replace(rows, membership=rows.membership.only(kept)))
    settings.check_cells(len(family.terms))
    return family, batches
