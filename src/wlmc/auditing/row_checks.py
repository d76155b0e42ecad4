"""The one set of checks of the rows, for mistakes that no label or score shows by itself.

    mistake                          sign                                 it is reported as
    a join that repeated rows        tied scores never differ in label    a contradiction
    a group's name typed two ways    values differ only in case or so     a warning
    swapped classes                  positives have the lower scores      a hint

`check_rows` runs all three on an audit's sums, so they cost no pass of their own. `audit`,
`audit_table`, `evaluate`, `compare`, `find_groups` and every corrector's ``fit`` make an audit, and
pass on what it found. A monitor never holds all its rows, so it runs the same checks as it can:
`copied_rows` on each batch, `Groups.cautions` on its groups, and an audit of a batch that alarms.
"""

from dataclasses import dataclass

import numpy as np

from wlmc.auditing.evidence import Evidence
from wlmc.auditing.repeats import Ties, copies_among
from wlmc.inputs.arrays import Floats
from wlmc.labels import Supervision
from wlmc.results.deferred import WithDeferred, later
from wlmc.stats import Contrast
from wlmc.stats.limits import Intervals
from wlmc.stats.marginals import NO_MASS

#: The standard errors by which scores must fall as the outcome rises. A judgement: scores that are
#: merely useless do so 1 time in 160.
REVERSED_DEVIATE = 2.5


@dataclass(frozen=True)
class RowChecks(WithDeferred):
    """What the checks found.

    Attributes
    ----------
    copies : a sentence if rows are repeated. They are then not independent, so no verdict holds.
    lookalikes : a sentence for each group column with values that look like one value.
    looks_reversed : whether positives clearly have the lower scores.
    """

    copies: tuple[str, ...]
    lookalikes: tuple[str, ...]
    looks_reversed: bool


def check_rows(evidence: Evidence, intervals: Intervals) -> RowChecks:
    """Run every check, for one event. The ``intervals`` are those of the evidence's sums."""
    return RowChecks(
        copies=evidence.copies,
        lookalikes=evidence.family.cautions(),
        looks_reversed=later(looks_reversed, intervals),
    )


def copied_rows(scores: Floats, labels: Supervision) -> tuple[str, ...]:
    """`RowChecks.copies` alone, for rows of which no audit is made."""
    return copies_among(Ties.of(scores, labels))


def looks_reversed(intervals: Intervals) -> bool:
    """Whether the covariance of the score and the outcome, over everyone, is clearly below 0.

    With f̄ the mean score and ȳ the estimated rate, it is Σ (f − f̄)(a − bȳ), where each row's f is
    its band's mean score.
    """
    sums = intervals.sums
    total_mass = sums.by_group(sums.mass)[0]
    if total_mass <= NO_MASS:
        return False
    score = sums.mean_score[0]
    predicted = sums.mass[0] * score
    positives = sums.residual[0] + predicted
    mean_score, rate = sums.by_group(np.stack([predicted, positives])) / total_mass

    # a − bȳ is the residual a − bf, plus b (f − ȳ).
    centred = score - mean_score
    covariance = Contrast.over(sums.columns.whole, residual=centred, mass=centred * (score - rate))
    margins = intervals.linear(covariance)
    # This is only a hint, so what one label could add is floor enough for the standard error.
    standard_error = max(np.sqrt(margins.variance[0, 0]), margins.label_sizes[:, 0, 0].min())
    rounding = NO_MASS * sums.outcome_law.unit**2
    return bool(sums.value(covariance)[0, 0] < -REVERSED_DEVIATE * standard_error - rounding)
