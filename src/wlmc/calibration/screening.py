"""Whether an audit of some rows could give any warning or hint.

`fit` passes those on, and seldom needs more of the audit. They rest on checks of the sums, which
cost a small part of what the test and the intervals do. So the checks are run alone, and the whole
audit is made only if one of them shows something. It then decides what is said.
"""

from collections.abc import Iterator

import numpy as np

from wlmc.auditing.contradictions import cautions, contradictions
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.metrics.gap import mean_scores
from wlmc.auditing.row_checks import REVERSED_DEVIATE, check_rows
from wlmc.auditing.settings import AuditSettings
from wlmc.inputs.classes import TOP_LABEL
from wlmc.inputs.sources import Whole
from wlmc.labels import Learner
from wlmc.labels.rows import Rows
from wlmc.stats.limits import Intervals
from wlmc.stats.marginals import per_mass

#: A class is checked for reversed scores from this rough deviate on. It is half of what the check
#: asks, which is a judgement: the check has the scores in bands, and allows for the design.
ROUGH_REVERSED_DEVIATE = REVERSED_DEVIATE / 2


def audit_may_warn(rows: Rows) -> bool:
    """False if the default audit of these rows has no warning, contradiction or hint."""
    for part in parts_to_check(rows):
        events = Evidence.of(Whole(part), part, AuditSettings.checked()).values()
        if any(fails_a_check(evidence, len(events)) for evidence in events):
            return True
    return False


def parts_to_check(rows: Rows) -> Iterator[Rows]:
    """The rows, or only some of their events, if the labels assume nothing that could be false.

    A single class then adds no check but that for reversed scores.
    """
    labels = rows.labels
    assumes = labels.assumptions or labels.matrices or labels.uncertainty.size
    if not rows.has_several_classes or assumes or isinstance(labels, Learner):
        yield rows
        return
    for name, event in rows.events():
        if name == TOP_LABEL or may_be_reversed(event):
            yield event


def may_be_reversed(rows: Rows) -> bool:
    """Whether the covariance Σ (f − f̄)(a − bȳ) is well below 0, if the rows are independent."""
    weights = rows.labels.weights()
    centred = rows.scores - weights.total @ rows.scores
    terms = centred * (weights.positive - weights.total * weights.positive.sum())
    deviations = terms - weights.total * terms.sum()
    return bool(terms.sum() < -ROUGH_REVERSED_DEVIATE * np.linalg.norm(deviations))


def fails_a_check(evidence: Evidence, events: int) -> bool:
    """For one event, among so many ``events`` that share the risk."""
    sums = evidence.sums()
    intervals = Intervals(sums)
    checks = check_rows(evidence, intervals)
    if checks.lookalikes or checks.looks_reversed or cautions(sums):
        return True
    gap = per_mass(sums.by_group(sums.residual), sums.by_group(sums.mass))
    rate = (mean_scores(sums) + gap)[0]
    has_impossible_rate = not sums.labels.are_amounts and not 0 <= rate <= 1
    return has_impossible_rate or bool(contradictions(evidence, intervals, events))
