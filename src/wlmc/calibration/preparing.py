"""What happens to the rows before any corrector sees them.

1. A regime that learns from the rows does so: an outcome model, or annotators' error rates.
2. The rows are audited, with the default settings, unless `screening` spares them. That gives `fit`
   its warnings, and stops it if the data contradict the assumptions.
3. Extreme weights are trimmed (`trimming`).
4. Estimated rates are moved, within their errors, to where the scores look best (`reconciling`).
"""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from wlmc.auditing.auditor import audit_rows
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import AuditSettings
from wlmc.calibration.reconciling import reconciled
from wlmc.calibration.screening import audit_may_warn
from wlmc.calibration.trimming import with_trimmed_weights
from wlmc.errors import InputError
from wlmc.inputs.groups import Grouped
from wlmc.labels import Incomplete
from wlmc.labels.learning import learned
from wlmc.labels.rows import Rows
from wlmc.models.regression.threads import one_thread
from wlmc.views.wording.audit import hints

#: The keywords that say how rows were drawn.
SAMPLING_DESIGN = ("sample_weight", "clusters", "strata")
#: Rows are corrected together if at most this share of them are unlike any with a known outcome. A
#: judgement: at 0, a few stray rows would stop every correction.
MOST_UNSUPPORTED_SHARE = 0.02


class ContradictionError(InputError):
    """The data contradict the assumptions, so `Corrector.fit` corrected nothing.

    Attributes
    ----------
    contradictions : tuple of str
        How they do, as in `Audit`.

    Examples
    --------
    >>> import wlmc
    >>> half_flagged = wlmc.PU([0, 1] * 200, design="one-sample", prior=0.1)
    >>> try:
    ...     wlmc.Multicalibrator().fit([0.1] * 400, half_flagged)
    ... except wlmc.ContradictionError as error:
    ...     print(error.argument)
    labels
    """

    contradictions: tuple[str, ...] = ()

    @classmethod
    def of(cls, contradictions: tuple[str, ...]) -> Self:
        error = cls(
            "labels",
            "the data contradict the assumptions, so a correction could make good scores worse. "
            f"{' '.join(contradictions)} Mend the assumptions, or to correct all the same, give "
            "despite_contradictions=True",
        )
        error.contradictions = contradictions
        return error


@dataclass(frozen=True)
class Prepared:
    """The rows as a corrector should see them, and the audit of the rows as they were given.

    Attributes
    ----------
    rows : the rows after trimming and reconciling.
    audited : the rows before them.
    with_audit : False for callers that would heed none of the audit's warnings.
    may_warn : False if there are known to be none, so that `audit` need not be made for them.
    weights_trimmed : whether any weight was cut down.
    rates_settled : whether the search for the estimated rates converged.
    """

    rows: Rows
    audited: Rows
    with_audit: bool
    may_warn: bool
    weights_trimmed: bool
    rates_settled: bool

    @classmethod
    @one_thread()
    def of(cls, rows: Rows, with_audit: bool = True) -> Self:
        """Take the steps of this module's outline."""
        audited = as_audited(rows)
        rows = replace(rows, labels=audited.labels)
        trimmed = with_trimmed_weights(rows)
        may_warn = with_audit and audit_may_warn(audited)
        moved, settled = reconciled(trimmed)
        return cls(
            rows=moved,
            audited=audited,
            with_audit=with_audit,
            may_warn=may_warn,
            weights_trimmed=trimmed is not rows,
            rates_settled=settled,
        )

    @cached_property
    def audit(self) -> Audit:
        """The default audit of the rows as they were given."""
        return default_audit(self.audited)

    def lasting_audit(self) -> Callable[[], Audit]:
        """What gives `audit` later on, although the user may have changed their arrays by then."""
        if self.may_warn:
            audit = self.audit
            return lambda: audit
        return partial(default_audit, deepcopy(self.audited))

    def audit_of(self, rows: Rows) -> Audit:
        """The audit of these rows. It is made anew unless they are the very rows of `audit`."""
        are_audited = (
            rows.scores is self.audited.scores
            and rows.labels is self.audited.labels
            and rows.groups is self.audited.groups
        )
        return self.audit if are_audited else default_audit(rows)

    @property
    def contradictions(self) -> tuple[str, ...]:
        return self.audit.contradictions if self.may_warn else ()

    @property
    def warnings(self) -> tuple[str, ...]:
        """The audit's warnings and hints. A corrector would quietly turn swapped classes round."""
        return (*self.audit.warnings, *hints(self.audit)) if self.may_warn else ()

    def check_support(self, corrector: str) -> None:
        """Refuse rows of which too many should be left alone, for a corrector that cannot."""
        labels = self.audited.labels
        if not isinstance(labels, Incomplete):
            return
        if np.average(labels.unknowable, weights=labels.drawn.weight) > MOST_UNSUPPORTED_SHARE:
            raise InputError(
                "labels",
                f"{labels.unknowable.sum():,} rows are unlike any {labels.support_phrase}, and "
                f"{corrector} would change them by a guess. Multicalibrator leaves them alone",
            )


def default_audit(rows: Rows) -> Audit:
    """The audit that a user would get with no options."""
    return audit_rows(rows, AuditSettings.checked())


def as_audited(rows: Rows, settings: AuditSettings | None = None) -> Rows:
    """The rows with only groups that an audit can use, and labels that have learned from them."""
    try:
        grouped = Grouped.of(rows.groups)
    except InputError:
        # A corrector that ignores groups accepts columns that an audit cannot use.
        return as_audited(replace(rows, groups=rows.groups[[]]))
    if settings is not None and settings.depth > 1:  # An intersection may have nobody seen.
        grouped = Grouped.of(rows.groups, settings.depth, settings.min_size)
    if rows.has_several_classes:
        return rows  # Each event learns for itself.
    return replace(rows, labels=learned(rows.labels, rows.scores, grouped))


def prepared_validation(
    validation: Any, fitting: Rows, weighted: bool, lonely_strata: str
) -> tuple[Rows, bool]:
    """Check and prepare the ``validation`` that a user gave to ``fit``. It needs no audit.

    It returns the rows, and whether the search for their estimated rates converged.
    """
    if not isinstance(validation, tuple | list) or len(validation) not in (3, 4):
        raise InputError("validation", "must be (scores, labels, groups)")
    drawn: Any = validation[3] if len(validation) == 4 else {}
    if not isinstance(drawn, Mapping) or not set(drawn) <= set(SAMPLING_DESIGN):
        cause = f"its fourth part must be a dict with keys among {SAMPLING_DESIGN}"
        raise InputError("validation", cause)
    if weighted and drawn.get("sample_weight") is None:
        raise InputError(
            "validation",
            "needs weights, as the other rows have them. Give (scores, labels, groups, "
            "{'sample_weight': ...})",
        )
    scores, labels, groups = validation[:3]
    try:
        rows = Rows.checked(scores, labels, groups, **drawn, lonely_strata=lonely_strata)
        check_same_classes(rows, fitting)
    except InputError as error:
        raise InputError(f"validation {error.argument}", error.cause, error.row) from None
    prepared = Prepared.of(rows, with_audit=False)
    return prepared.rows, prepared.rates_settled


def check_same_classes(rows: Rows, fitting: Rows) -> None:
    if rows.are_amounts != fitting.are_amounts:
        raise InputError("scores", "must be Amounts if the other scores are, and only then")
    is_stated = rows.classes is not None and fitting.classes is not None
    if rows.scores.ndim != fitting.scores.ndim or (is_stated and rows.classes != fitting.classes):
        raise InputError("scores", "must have the columns of the other scores, in their order")
