"""`prevalence`: each group's share of positives, with no score.

It is `evaluate`'s metric of that name, Σ aᵢ / Σ bᵢ, with even scores standing in. So it has the
same accumulator, limits and checks of the assumptions.
"""

import warnings
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.settings import AuditSettings
from wlmc.errors import AssumptionWarning, InputError
from wlmc.evaluation.evaluator import USUAL_THRESHOLD, Evaluator, check_passes
from wlmc.evaluation.metrics import PREVALENCE
from wlmc.evaluation.result import Prevalence
from wlmc.evaluation.tables import Criticals
from wlmc.evaluation.withholding import CONTRADICTED_NOTE, without_guesses
from wlmc.inputs.arrays import ColumnLike, TableLike
from wlmc.inputs.groups import EVERYONE, Grouped
from wlmc.labels import Annotators, Supervision
from wlmc.labels.rows import Rows, checked_labels, with_hashed_groups
from wlmc.labels.scoreless import with_even_scores
from wlmc.stats.margins import two_sided

#: The note on everyone's share, where the regime assumes it.
STATED_NOTE = "it was stated, and is no finding"


def prevalence(
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    classes: Iterable[Any] | None = None,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    lonely_strata: str = "refuse",
    **audit_options: Any,
) -> Prevalence:
    """Estimate each group's share of positives, such as a pass rate. It needs no score.

    Parameters
    ----------
    labels : Supervision
        What is known of each row, such as `Gold` with a judge's verdicts as its cheap signal.
    groups : table, optional
        The group columns, as in `audit`. They may give up to 500 groups.
    classes : list, optional
        The classes' names. Of two, the positive one is second. By default they are 0 and 1, or
        those that the labels name. `Complementary` needs them.
    sample_weight, clusters, strata : column, optional
        How the rows were drawn, as in `audit`.
    lonely_strata : str
        As in `audit`.
    **audit_options : any
        The other arguments of `audit`, such as ``depth`` or ``level``.

    Returns
    -------
    Prevalence
        Each group's share with its interval, and its difference from the rest.

    Examples
    --------
    >>> import numpy as np, wlmc
    >>> rng = np.random.default_rng(0)
    >>> passes = rng.random(5000) < 0.7
    >>> judge = passes | (rng.random(5000) < 0.3)  # It is lenient.
    >>> gold = np.where(rng.permutation(5000) < 300, passes, np.nan)
    >>> everyone = wlmc.prevalence(wlmc.Gold(gold, cheap=judge)).table.iloc[0]
    >>> bool(everyone["low"] < 0.7 < everyone["high"] < judge.mean())
    True
    """
    settings = AuditSettings.checked(**audit_options)
    design = {"sample_weight": sample_weight, "clusters": clusters, "strata": strata}
    # Checked before there are any scores, which an error would otherwise blame.
    columns = {name: column for name, column in design.items() if not isinstance(column, str)}
    inputs.check_aligned({"labels": checked_labels(labels), "groups": groups, **columns})
    check_annotators(labels)
    scores, labels = with_even_scores(labels, classes)
    rows = Rows.checked(scores, labels, groups, **design, lonely_strata=lonely_strata)
    settings = settings.for_labels(rows.labels)
    rows = with_hashed_groups(rows)
    grouped = Grouped.of(rows.groups, settings.depth, settings.min_size)
    check_passes(rows, grouped)
    evaluator = Evaluator.of(rows, grouped, USUAL_THRESHOLD, settings.level)
    # The audit's verdict on even scores means nothing, but it checks the assumptions and the rows.
    audit = audit_rows(evaluator.rows, settings)
    details = without_guesses(shares(evaluator), audit)
    if audit.contradictions:
        details = withheld(details)
    result = Prevalence(settings.level, details, audit)
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


def check_annotators(labels: Supervision) -> None:
    """Refuse two, whose votes have three free shares for five unknowns unless scores add more."""
    if isinstance(labels, Annotators) and len(labels.names) < 3:
        cause = "two annotators cannot show their own error rates, so prevalence needs three"
        raise InputError("labels", f"{cause}. Or check some rows, and use Gold")


def shares(evaluator: Evaluator) -> pd.DataFrame:
    """`Prevalence.details`. A difference is significant by Bonferroni's inequality."""
    differences = max(len(evaluator.grouped.names) - 1, 1) * len(evaluator.labeled)
    criticals = Criticals(two_sided(evaluator.level), two_sided(evaluator.level, differences))
    pooled = evaluator.pooled(evaluator.rows.scores)
    table = evaluator.table(pooled, [PREVALENCE], criticals).drop(columns="metric")
    if any(each.labels.prior is not None for each in evaluator.labeled.values()):
        table.loc[table["group"] == EVERYONE, "note"] = STATED_NOTE
    return table


def withheld(details: pd.DataFrame) -> pd.DataFrame:
    """With no number left, since `Prevalence.table` has no column that would warn of one."""
    return details.assign(
        estimate=np.nan,
        low=0.0,
        high=1.0,
        supported=False,
        note=CONTRADICTED_NOTE,
        difference=np.nan,
        difference_low=-1.0,
        difference_high=1.0,
        significant=False,
    )
