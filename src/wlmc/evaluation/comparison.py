"""Which of several scores is better? Paired differences, from any kind of label.

For scores f₁ and f₂ of the same rows, the verdict is from the difference of their Brier scores,

    E[(Y − f₂)² − (Y − f₁)²] = E[(f₁ − f₂)(2Y − f₁ − f₂)].

It is linear in Y, so any regime's weights estimate it, and its noise is small where the scores
agree. One score is better if the interval excludes 0, with Bonferroni's correction for the number
of pairs. This module checks the input and gathers the tables, and `paired` makes the estimates.
"""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.settings import AuditSettings
from wlmc.errors import AssumptionWarning
from wlmc.evaluation.evaluator import USUAL_THRESHOLD, Evaluator, check_passes
from wlmc.evaluation.paired import Pairing
from wlmc.evaluation.result import Comparison
from wlmc.inputs.arrays import ColumnLike, Floats, TableLike
from wlmc.inputs.groups import Grouped
from wlmc.inputs.rivals import checked_rivals
from wlmc.labels import Supervision
from wlmc.labels.rows import Rows, with_hashed_groups

#: The names of the first score and of the second.
PairNames = tuple[str, str]


def compare(
    scores: Mapping[str, ColumnLike | TableLike] | TableLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    threshold: float | None = None,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    **audit_options: Any,
) -> Comparison:
    """Compare scores of the same rows, in Brier score and in each group's error.

    The noise that the scores share cancels, so this can separate them where two audits cannot.

    Parameters
    ----------
    scores : table
        From 2 to 10 columns of scores, by name. For several classes, a dict of tables, each with a
        column for each class. `Amounts` are compared by their mean squared errors.
    labels : Supervision
        What is known of each row.
    groups : table, optional
        The group columns, as in `audit`.
    threshold : float, optional
        Also compare each group's metrics, as `evaluate` gives them at this threshold. With three or
        more classes they are always compared, and the decision is the top label.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    lonely_strata : str
        As in `audit`.
    **audit_options : any
        The other arguments of `audit`, such as ``depth`` or ``level``.

    Returns
    -------
    Comparison
        The paired differences, and each score's own audit.

    Examples
    --------
    >>> import wlmc
    >>> wlmc.compare({"old": [0.9] * 200, "new": [0.6] * 200}, wlmc.Clean([0, 1] * 100)).best
    'new'
    """
    if threshold is not None:
        threshold = inputs.fraction("threshold", threshold)
    design = {"sample_weight": sample_weight, "clusters": clusters, "strata": strata}
    by_name, mean_score = checked_rivals(scores, labels=labels, groups=groups, **design)
    # What the labels learn from the scores must favour none of them, so they see the mean.
    rows = Rows.checked(mean_score, labels, groups, **design, lonely_strata=lonely_strata)
    if threshold is not None:
        inputs.refuse_amounts(mean_score, "a threshold")
    result = compare_rows(by_name, rows, threshold, AuditSettings.checked(**audit_options))
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


def compare_rows(
    scores: dict[str, Floats], rows: Rows, threshold: float | None, settings: AuditSettings
) -> Comparison:
    """`compare`, for checked input, and with no warning raised. ``rows`` hold the mean score."""
    settings = settings.for_labels(rows.labels)
    rows = replace(rows, labels=rows.labels.with_scores(scores))  # Any may have selected the rows.
    rows = with_hashed_groups(rows)
    grouped = Grouped.of(rows.groups, settings.depth, settings.min_size)
    pairs = {(a, b): (scores[a], scores[b]) for a, b in combinations(scores, 2)}
    has_metrics = threshold is not None or rows.has_several_classes
    if has_metrics:
        check_passes(rows, grouped, len(pairs))
    evaluator = Evaluator.of(rows, grouped, threshold or USUAL_THRESHOLD, settings.level)
    audits = {
        name: audit_rows(replace(evaluator.rows, scores=score), settings)
        for name, score in scores.items()
    }
    contradictions = each_once(audit.contradictions for audit in audits.values())

    pairing = Pairing.of(evaluator, settings.witnesses, len(pairs), has_metrics)
    compared = {names: pairing.compared(*pair) for names, pair in pairs.items()}
    brier = brier_table({names: pair.brier for names, pair in compared.items()})
    metrics = None
    if has_metrics:
        metrics = stacked_by_pair({names: pair.metrics for names, pair in compared.items()})
        metrics["significant"] &= not contradictions

    differs_if_even = bool(brier["better"].notna().any())
    if not differs_if_even and rows.labels.varies:
        differs_if_even = any_differs_if_even(evaluator.rows, list(pairs.values()), settings)
    return Comparison(
        brier=brier,
        groups=stacked_by_pair({names: pair.groups for names, pair in compared.items()}),
        audits=audits,
        contradictions=contradictions,
        warnings=each_once(audit.warnings for audit in audits.values()),
        level=settings.level,
        threshold=evaluator.threshold if has_metrics else None,
        metrics=metrics,
        differs_if_even=differs_if_even,
    )


def each_once(messages_by_audit: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    """All the audits' messages in their order, without repeats."""
    return tuple(dict.fromkeys(text for messages in messages_by_audit for text in messages))


def any_differs_if_even(
    rows: Rows, pairs: list[tuple[Floats, Floats]], settings: AuditSettings
) -> bool:
    """Whether any pair's Brier scores would differ with a variation of Γ = 1."""
    rows = replace(rows, labels=rows.labels.with_variation(1))
    everyone = Grouped.of_everyone(len(rows.scores))
    evaluator = Evaluator.of(rows, everyone, USUAL_THRESHOLD, settings.level)
    pairing = Pairing.of(evaluator, settings.witnesses, len(pairs), rows.has_several_classes)
    for first, second in pairs:
        _, low, high = pairing.compared(first, second).brier
        if low > 0 or high < 0:
            return True
    return False


def brier_table(differences: dict[PairNames, tuple[float, float, float]]) -> pd.DataFrame:
    """`Comparison.brier`, from each pair's difference and its limits."""
    rows = []
    for (first, second), (difference, low, high) in differences.items():
        better = None
        if high < 0:
            better = second
        elif low > 0:
            better = first
        rows.append((first, second, difference, low, high, better))
    columns = ["first", "second", "difference", "low", "high", "better"]
    table = pd.DataFrame(rows, columns=columns, dtype=object)  # So that None stays None.
    return table.astype({"difference": float, "low": float, "high": float})


def stacked_by_pair(tables: dict[PairNames, pd.DataFrame]) -> pd.DataFrame:
    """The pairs' tables as one, which starts with the columns ``first`` and ``second``."""
    stacked = pd.concat(tables.values(), ignore_index=True)
    names = np.array(list(tables), dtype=object).repeat([*map(len, tables.values())], axis=0)
    stacked.insert(0, "second", names[:, 1])
    stacked.insert(0, "first", names[:, 0])
    return stacked
