"""Whether an audit of some rows could give any warning or hint.

`fit` passes those on, and seldom needs more of the audit. With many classes, to sum every class's
cells would take far longer than the fit. If the labels assume nothing, no class can contradict
them. The warnings are then the top label's, and a class adds only the hint of reversed scores.
"""

import numpy as np

from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.row_checks import REVERSED_DEVIATE
from wlmc.auditing.settings import AuditSettings
from wlmc.inputs.classes import TOP_LABEL
from wlmc.labels import Learner
from wlmc.labels.rows import Rows

#: A class is audited for reversed scores from this rough deviate on. It is half of what the audit
#: asks, which is a judgement: the audit has the scores in bands, and allows for the design.
ROUGH_REVERSED_DEVIATE = REVERSED_DEVIATE / 2


def audit_may_warn(rows: Rows) -> bool:
    """False if a few of their events show that the rows' default audit has nothing to warn of."""
    labels = rows.labels
    assumes = labels.assumptions or labels.matrices or labels.uncertainty.size
    if not rows.has_several_classes or assumes or isinstance(labels, Learner):
        return True
    doubted = (event for name, event in rows.events() if name == TOP_LABEL or seems_reversed(event))
    audits = (audit_rows(event, AuditSettings.checked()) for event in doubted)
    return any(audit.warnings or audit.looks_reversed for audit in audits)


def seems_reversed(rows: Rows) -> bool:
    """Whether the covariance Σ (f − f̄)(a − bȳ) is well below 0, if the rows are independent."""
    weights = rows.labels.weights()
    centred = rows.scores - weights.total @ rows.scores
    terms = centred * (weights.positive - weights.total * weights.positive.sum())
    deviations = terms - weights.total * terms.sum()
    return bool(terms.sum() < -ROUGH_REVERSED_DEVIATE * np.linalg.norm(deviations))
