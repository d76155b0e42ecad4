"""Fit the outcome model of two-phase labels, in two passes over a source of batches.

1. `FirstPhase` counts the rows, and finds the mean score and the levels of the cheap signals.
2. `SecondPass` brings back the checked rows, and takes the few totals over all rows that the model
   and the check of balance need.

`LearnedOutcomes` then cross-fits the model on the checked rows, in memory. It gives every row its
prediction m and its chance ξ as later passes read it.
"""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias, cast

import numpy as np
import pandas as pd

from wlmc.errors import InputError, NeedsRowsError
from wlmc.inputs.arrays import Floats, Ints, lower_quantiles, quantile_positions
from wlmc.inputs.design import totals_by
from wlmc.inputs.distributions import Distribution, resolved
from wlmc.inputs.sources import Source, Whole, added
from wlmc.labels.batch import Batch
from wlmc.labels.two_phase.balance import WEIGHT_QUANTILES, Balance, BalanceCuts
from wlmc.models.laws import OutcomeLaw
from wlmc.models.outcome.linear import AmountEncoding, LinearOutcomes, cross_fit_linear
from wlmc.models.outcome.logistic import (
    CovariateEncoding,
    Covariates,
    OutcomeTables,
    OutcomeTerms,
    cross_fit_logistic,
)
from wlmc.models.outcome.signals import Signal, level_ends

#: Fewer gold labels than this are refused, as the error of an estimate from them could not be
#: trusted. The number is a judgement.
LEAST_GOLD = 20
#: The most checked rows that are brought back from the batches of a table, as a limit on memory.
MOST_GOLD = 1_000_000

#: A `TwoPhase`. That class imports this module, so it cannot be named here.
TwoPhaseLabels: TypeAlias = Any


def checked_rows(labels: TwoPhaseLabels) -> Ints:
    """The positions of the rows that have a true label, and a sampling weight above 0."""
    rows = np.flatnonzero(labels.checked)
    weight = labels.drawn.weight
    return rows if weight is None else rows[weight[rows] > 0]


@dataclass(frozen=True)
class PhaseCounts:
    """The sizes of the two phases. Those of batches add.

    A row of no weight is no part of the population, and may have had no chance of a check.

    Attributes
    ----------
    rows, labels : all the rows, and those of them with a true label.
    rows_with_weight, labels_with_weight : the same, among rows whose weight is above 0.
    """

    rows: int
    labels: int
    rows_with_weight: int
    labels_with_weight: int

    @classmethod
    def of(cls, labels: TwoPhaseLabels) -> Self:
        weight = labels.drawn.weight
        return cls(
            rows=len(labels),
            labels=int(np.count_nonzero(labels.checked)),
            rows_with_weight=len(labels) if weight is None else int(np.count_nonzero(weight)),
            labels_with_weight=len(checked_rows(labels)),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            rows=self.rows + other.rows,
            labels=self.labels + other.labels,
            rows_with_weight=self.rows_with_weight + other.rows_with_weight,
            labels_with_weight=self.labels_with_weight + other.labels_with_weight,
        )

    def chances(self, labels: TwoPhaseLabels) -> Floats:
        """(rows,) ξ for some of the counted rows: their own, or else the share that was checked."""
        if labels.chance is not None:
            return np.asarray(labels.chance)
        even_chance = self.labels_with_weight / self.rows_with_weight
        return np.broadcast_to(even_chance, len(labels))

    def check_limits(self, is_in_memory: bool) -> None:
        """Refuse too few true labels, or too many to bring back from batches."""
        if self.labels < LEAST_GOLD:
            cause = f"has {self.labels} gold labels, and at least {LEAST_GOLD} are needed"
            raise InputError("y", cause)
        if self.labels_with_weight < LEAST_GOLD:
            raise InputError("sample_weight", f"is above 0 for under {LEAST_GOLD} gold labels")
        if self.labels_with_weight > MOST_GOLD and not is_in_memory:
            raise NeedsRowsError("y", f"has over {MOST_GOLD:,} gold labels, the limit for batches")


def with_predictions(
    labels: TwoPhaseLabels,
    prediction: Floats,
    counts: PhaseCounts,
    *,
    out_of_fold: Floats | None = None,
    contradiction: str | None = None,
) -> TwoPhaseLabels:
    """The labels with their m and ξ, from any outcome model. Rows are the first axis.

    ``out_of_fold`` is written over the checked rows' entries of ``prediction``, so that no row's m
    has seen its own label. ``counts`` are those of the whole sample.
    """
    if out_of_fold is not None:
        prediction[checked_rows(labels)] = out_of_fold
    return labels.predicted(prediction, counts.chances(labels), contradiction)


@dataclass(frozen=True)
class FirstPhase:
    """What the first pass finds of all the rows. It uses no label's value."""

    counts: PhaseCounts
    encoding: CovariateEncoding
    cuts: BalanceCuts

    @classmethod
    def of(cls, source: Source[Batch], signal_names: list[str], law: OutcomeLaw) -> Self:
        is_whole = source.is_whole  # So that workers are sent this, and not the source.

        def distributions(columns: dict[str, pd.Series]) -> dict[str, Distribution]:
            return {name: Distribution.of(name, each, is_whole) for name, each in columns.items()}

        def summary(batch: Batch) -> dict[str, Any]:
            return {
                "counts": PhaseCounts.of(batch.labels),
                "scores": batch.scores.sum(),
                "chances": total_chance(batch.labels),
                "cheap": distributions(cheap_columns(batch)),
                "weight": distributions(weight_column(batch)),
            }

        totals = source.total(summary)
        counts: PhaseCounts = totals["counts"]
        counts.check_limits(is_whole)

        cheap = resolved(source, cheap_columns, totals["cheap"], level_ends)
        signals = [
            Signal.of(name, distribution.values, distribution.counts, has_unit=not law.is_known)
            for name, distribution in zip(signal_names, cheap.values(), strict=True)
        ]
        if law.is_known:
            encoding = CovariateEncoding.of(signals, mean_score=totals["scores"] / counts.rows)
        else:
            encoding = AmountEncoding(signals, centre=0.0, law=law)

        chance_cut = None
        if totals["chances"] is not None:
            # The last digits of a mean depend on the order of the rows, so they are rounded away.
            chance_cut = np.array([totals["chances"] / counts.rows]).round(12)
        cuts = BalanceCuts(chance=chance_cut, weight=weight_quantiles(source, totals["weight"]))
        return cls(counts, encoding, cuts)

    def covariates(self, batch: Batch) -> Covariates:
        return self.encoding.covariates(batch.scores, batch.membership, batch.labels.cheap)

    def row_keys(self, batch: Batch) -> pd.MultiIndex:
        """All that an out-of-fold m depends on: a row's covariates, and its cluster's fold."""
        cluster = batch.labels.drawn.cluster_name.astype(object)
        groups = batch.membership.codes[:, batch.membership.pattern]
        levels = self.covariates(batch).levels
        return pd.MultiIndex.from_arrays([cluster, batch.scores, *groups, *levels])


def cheap_columns(batch: Batch) -> dict[str, pd.Series]:
    """The cheap columns, under the names by which an error would call them."""
    return {f"cheap[{name!r}]": column for name, column in batch.labels.cheap.items()}


def weight_column(batch: Batch) -> dict[str, pd.Series]:
    """The column of sampling weights, if there is one."""
    weight = batch.labels.drawn.weight
    return {} if weight is None else {"sample_weight": pd.Series(weight, copy=False)}


def total_chance(labels: TwoPhaseLabels) -> float | None:
    """Σξ over the rows whose weight is above 0, or None if the labels have no chances."""
    if labels.chance is None:
        return None
    weight = labels.drawn.weight
    has_weight = np.broadcast_to(True, len(labels)) if weight is None else weight > 0
    return float(labels.chance.sum(where=has_weight))


def weight_quantiles(source: Source[Batch], weights: dict[str, Distribution]) -> Floats | None:
    """The `WEIGHT_QUANTILES` of the sampling weights, or None if there are no weights."""
    if not weights:
        return None

    def positions(counts: Ints) -> Ints:
        return quantile_positions(counts, WEIGHT_QUANTILES)

    weight = resolved(source, weight_column, weights, positions)["sample_weight"]
    return lower_quantiles(weight.values.to_numpy(), WEIGHT_QUANTILES, weight.counts)


@dataclass(frozen=True)
class SecondPass:
    """What the second pass finds. Those of batches add.

    Attributes
    ----------
    checked : the checked rows themselves, or None in a batch that has none.
    group_rows : (groups,) the number of rows in each group.
    logit_totals : as in `OutcomeTerms`.
    balance : the counts for the check of balance, if it is made.
    """

    checked: Batch | None
    group_rows: Floats
    logit_totals: list[Floats]
    balance: Balance | None

    @classmethod
    def of(cls, batch: Batch, first_phase: FirstPhase, checks_balance: bool) -> Self:
        signals = first_phase.encoding.signals
        covariates = first_phase.covariates(batch)
        checked = checked_rows(batch.labels)
        membership = batch.membership
        pattern_rows = np.bincount(membership.pattern, minlength=membership.n_patterns)
        logit_totals = [
            totals_by(level, covariates.centred_logit, len(signal.names))
            for signal, level in zip(signals, covariates.levels, strict=True)
        ]
        balance = None
        if checks_balance:
            balance = Balance.of(
                covariates,
                signals,
                pattern_rows=pattern_rows,
                chance=first_phase.counts.chances(batch.labels),
                checked=checked,
                design=batch.labels.drawn,
                cuts=first_phase.cuts,
            )
        return cls(
            checked=batch[checked] if len(checked) else None,
            group_rows=membership.sum_patterns(pattern_rows.astype(float)),
            logit_totals=logit_totals,
            balance=balance,
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(
            checked=added(self.checked, other.checked),
            group_rows=self.group_rows + other.group_rows,
            logit_totals=added(self.logit_totals, other.logit_totals),
            balance=added(self.balance, other.balance),
        )


@dataclass(frozen=True)
class LearnedOutcomes:
    """A cross-fitted outcome model.

    Attributes
    ----------
    model : what predicts the unchecked rows.
    checked, out_of_fold : the checked rows, and their predictions.
    contradiction : how those rows fail the check of balance, if they do.
    """

    first_phase: FirstPhase
    model: OutcomeTables | LinearOutcomes
    checked: Batch
    out_of_fold: Floats
    contradiction: str | None

    @classmethod
    def of(
        cls,
        source: Source[Batch],
        *,
        signal_names: list[str],
        group_names: list[str],
        checks_balance: bool,
        n_events: int,
        law: OutcomeLaw,
    ) -> Self:
        """Make both passes, and fit. ``n_events`` is as in `Balance.contradiction`."""
        first_phase = FirstPhase.of(source, signal_names, law)
        totals: SecondPass = source.total(
            lambda batch: SecondPass.of(batch, first_phase, checks_balance)
        )
        checked = cast("Batch", totals.checked)
        design = checked.labels.drawn
        if design.cluster is not None and np.ptp(design.cluster) == 0:
            raise InputError("clusters", "all the gold labels are in one cluster")

        group_shares = totals.group_rows / first_phase.counts.rows
        terms = OutcomeTerms(first_phase.encoding, group_shares, totals.logit_totals)
        tie_breakers = [checked.scores, first_phase.counts.chances(checked.labels)]
        if design.weight is not None:
            tie_breakers.append(design.weight)
        cross_fit = cross_fit_logistic if law.is_known else cross_fit_linear
        model, out_of_fold = cross_fit(
            terms,
            first_phase.covariates(checked),
            checked.labels.y,
            weight=design.weight,
            cluster=design.cluster,
            tie_breakers=tie_breakers,
        )

        contradiction = None
        if totals.balance is not None:
            signals = first_phase.encoding.signals
            contradiction = totals.balance.contradiction(group_names, signals, n_events)
        return cls(first_phase, model, checked, out_of_fold, contradiction)

    def applied_to(self, source: Source[Batch]) -> Source[Batch]:
        """The source, with each checked row's out-of-fold m, and the model's m in every other."""
        # Workers are sent what these functions refer to, which must not include the checked rows.
        first_phase = self.first_phase
        model = self.model
        contradiction = self.contradiction

        def attach(batch: Batch, prediction: Floats, out_of_fold: Floats | None = None) -> Batch:
            labels = with_predictions(
                batch.labels,
                prediction,
                first_phase.counts,
                out_of_fold=out_of_fold,
                contradiction=contradiction,
            )
            return replace(batch, labels=labels)

        def all_rows(batch: Batch) -> Batch:
            return attach(batch, model.predict(first_phase.covariates(batch)), self.out_of_fold)

        def unchecked_rows(batch: Batch) -> Batch | None:
            unchecked = np.delete(np.arange(len(batch.scores)), checked_rows(batch.labels))
            if not len(unchecked):
                return None
            batch = batch[unchecked]
            return attach(batch, model.predict(first_phase.covariates(batch)))

        if source.is_whole:
            return source.map(all_rows)
        if self.checked.labels.drawn.has_clusters:
            # A cluster's rows must be summed together, so the checked ones look up their m.
            known = pd.Series(self.out_of_fold, first_phase.row_keys(self.checked))
            known = known[~known.index.duplicated()]

            def in_clusters(batch: Batch) -> Batch:
                checked = checked_rows(batch.labels)
                keys = first_phase.row_keys(batch[checked]) if len(checked) else []
                prediction = model.predict(first_phase.covariates(batch))
                return attach(batch, prediction, known.loc[keys].to_numpy())

            return source.map(in_clusters)
        # A worker cannot tell where its checked rows lie among all of them. So it drops its own,
        # and they are all summed here, as one more batch.
        return source.map(unchecked_rows) + Whole(attach(self.checked, self.out_of_fold))
