"""`evaluate`: it checks the input, and gathers the tables of one score."""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import pandas as pd

from wlmc import inputs
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import AuditSettings
from wlmc.errors import AssumptionWarning
from wlmc.evaluation.evaluator import Evaluator, check_passes
from wlmc.evaluation.metrics import BRIER, METRICS
from wlmc.evaluation.partitions import Partition, checked_references, partitions_of
from wlmc.evaluation.ratios import rates_and_parity
from wlmc.evaluation.result import Evaluation
from wlmc.evaluation.thresholds import checked_thresholds, stacked_by_threshold
from wlmc.evaluation.withholding import CONTRADICTED_NOTE, without_guesses
from wlmc.inputs.arrays import ColumnLike, TableLike
from wlmc.inputs.groups import EVERYONE, Grouped
from wlmc.labels import Supervision
from wlmc.labels.rows import Rows, with_hashed_groups


def evaluate(
    scores: ColumnLike | TableLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    threshold: float | Iterable[float] = 0.5,
    reference: str | Iterable[str] | None = None,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    **audit_options: Any,
) -> Evaluation:
    """Estimate each group's precision, recall, AUC and other metrics, from any kind of label.

    Parameters
    ----------
    scores : column or table
        In [0, 1], or `Logits`. Neither they nor the threshold may have been fitted on these rows.
        A table has a column for each class.
    labels : Supervision
        What is known of each row, such as `Clean`, `Gold` or `PU`.
    groups : table, optional
        The group columns, as in `audit`. They may give up to 500 groups.
    threshold : float or list of float
        A row is flagged if its score is at least this. It lies strictly between 0 and 1. A list of
        up to 20 gives the tables a ``threshold`` column. With three or more classes it is not used:
        a row is flagged as its top label.
    reference : str or list of str, optional
        The group by which a column's others are divided, such as ``"sex=male"``. By default it is
        each column's largest.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    lonely_strata : str
        As in `audit`.
    **audit_options : any
        The other arguments of `audit`, such as ``depth`` or ``level``.

    Returns
    -------
    Evaluation
        The metrics with their intervals, each group's difference from the rest, the ratios between
        groups, and the curves.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.evaluate([0.2, 0.4, 0.6, 0.9] * 50, wlmc.Clean([0, 1, 1, 1] * 50))
    >>> result.table[["metric", "estimate", "low", "high"]].head(2).round(2).values.tolist()
    [['precision', 1.0, 0.96, 1.0], ['recall', 0.67, 0.59, 0.74]]
    """
    inputs.refuse_amounts(scores, "evaluate")
    threshold = checked_thresholds(threshold)
    references = checked_references(reference)
    settings = AuditSettings.checked(**audit_options)
    rows = Rows.checked(
        scores,
        labels,
        groups,
        sample_weight=sample_weight,
        clusters=clusters,
        strata=strata,
        lonely_strata=lonely_strata,
    )
    settings = settings.for_labels(rows.labels)
    rows = with_hashed_groups(rows)
    grouped = Grouped.of(rows.groups, settings.depth, settings.min_size)
    check_passes(rows, grouped)
    evaluator = Evaluator.of(rows, grouped, threshold, settings.level)
    mass = next(iter(evaluator.labeled.values())).weights.total
    partitions = partitions_of(grouped, mass, references)
    audit = audit_rows(evaluator.rows, settings)
    if isinstance(threshold, tuple):
        table, rates, parity, curves = at_thresholds(evaluator, partitions, threshold)
    else:
        table, rates, parity, curves = at_one_threshold(evaluator, partitions)
    table = with_the_audits_brier(table, audit)
    table, rates, curves = (without_guesses(each, audit) for each in (table, rates, curves))
    if audit.contradictions:
        table = table.assign(supported=False, note=CONTRADICTED_NOTE, significant=False)
        rates = rates.assign(supported=False, note=CONTRADICTED_NOTE, significant=False)
        parity = parity.assign(supported=False)
        curves = curves.assign(supported=False)
    in_use = None if evaluator.threshold is None else threshold
    result = Evaluation(in_use, settings.level, table, curves, audit, rates, parity)
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


def at_one_threshold(evaluator: Evaluator, partitions: list[Partition]) -> list[pd.DataFrame]:
    """An `Evaluation`'s ``table``, ``rates``, ``parity`` and ``curves``."""
    pooled = evaluator.pooled(evaluator.rows.scores)
    members = evaluator.grouped.membership
    criticals = evaluator.criticals(members.n_groups - 1)
    return [
        evaluator.table(pooled, evaluator.metrics, criticals),
        *rates_and_parity(pooled, members, partitions, evaluator.level, thresholds=1),
        evaluator.curves(pooled),
    ]


def at_thresholds(
    evaluator: Evaluator, partitions: list[Partition], thresholds: tuple[float, ...]
) -> list[pd.DataFrame]:
    """As `at_one_threshold`. What depends on no threshold is measured only with the first."""
    members = evaluator.grouped.membership
    criticals = evaluator.criticals(members.n_groups - 1, len(thresholds))
    of_decisions = [metric for metric in METRICS if metric.has_threshold]
    table, rates, parity = {}, {}, {}
    for threshold in thresholds:
        at_this = replace(evaluator, threshold=threshold)
        pooled = at_this.pooled(evaluator.rows.scores)
        is_first = threshold == thresholds[0]
        if is_first:
            curves = at_this.curves(pooled)
        table[threshold] = at_this.table(pooled, METRICS if is_first else of_decisions, criticals)
        rates[threshold], parity[threshold] = rates_and_parity(
            pooled, members, partitions, evaluator.level, len(thresholds)
        )
    return [*map(stacked_by_threshold, (table, rates, parity)), curves]


def with_the_audits_brier(table: pd.DataFrame, audit: Audit) -> pd.DataFrame:
    """Give everyone's Brier score the audit's limits, so that a report has one interval for it.

    The two would differ only because the audit's bands are coarser.
    """
    is_everyones_brier = (table["group"] == EVERYONE) & (table["metric"] == BRIER.name)
    names = table["class"][is_everyones_brier] if audit.by_class else [""]
    limits = [audit.by_class.get(name, audit).brier_interval for name in names]
    table.loc[is_everyones_brier, ["low", "high"]] = limits
    return table
