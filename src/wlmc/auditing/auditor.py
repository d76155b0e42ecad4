"""The audit: one pass over the rows, inference from its sums, and the result."""

import copy
import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from wlmc.arrays import ColumnLike, Floats, TableLike
from wlmc.auditing.contradictions import cautions, failed_probes
from wlmc.auditing.evidence import Digested, Evidence
from wlmc.auditing.result import Audit
from wlmc.auditing.settings import Settings
from wlmc.errors import AssumptionWarning
from wlmc.groups import Grouped, find_groups
from wlmc.labels import Supervision
from wlmc.rows import Rows
from wlmc.stats import Columns, Digest, Sums, Terms, pooled
from wlmc.stats.columns import has_fixed_steps
from wlmc.stats.witnesses import Witnesses

#: With more kinds of label than this, a digest saves nothing over the rows in memory.
FEW_KINDS = 8


def audit(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
    sample_weight: ColumnLike | None = None,
    clusters: ColumnLike | None = None,
    strata: ColumnLike | None = None,
    witnesses: Witnesses | None = None,
    depth: int = 1,
    min_size: int = 30,
    level: float = 0.95,
    draws: int = 2_000,
    random_state: int = 0,
) -> Audit:
    """Measure how far scores are from true probabilities, within every group.

    Parameters
    ----------
    scores : column
        In [0, 1], or `Logits`. They must not have been fitted or corrected on these rows.
    labels : Supervision
        What is known of each row, such as `Clean`, `Gold` or `PU`.
    groups : table, optional
        A boolean column is one group. A categorical or text column, or whole numbers with at most
        20 values, gives one for each value. Any other is cut at its quartiles. Missing values form
        a group, and "everyone" is always one.
    sample_weight : column, optional
        How many of the population each row stands for, on any scale. These are not counts: a row
        that was seen three times should be three rows.
    clusters : column, optional
        A name shared by rows that are not independent, such as one person's.
    strata : column, optional
        The parts of the population that were sampled separately. A cluster lies in one stratum, so
        the same name in two strata is two clusters.
    witnesses : Witnesses, optional
        Ten bins of equal width by default.
    depth : int
        Also audit the intersections of groups from up to this many columns.
    min_size : int
        The fewest rows that an intersection needs. A column's own groups are audited however small.
    level : float
        The confidence of the intervals and of the verdict.
    draws : int
        How many Gaussian draws give the intervals. The least p-value is 1 / (draws + 1).
    random_state : int
        The seed of those draws.

    Returns
    -------
    Audit
        The verdict, and the estimates for every group and cell.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit([0.2, 0.2, 0.9, 0.9], wlmc.Clean([0, 0, 1, 0]))
    >>> round(result.mc, 3), round(result.ece, 3), result.status
    (0.2, 0.3, 'no fault found')
    """
    rows = Rows.checked(scores, labels, groups, sample_weight, clusters, strata)
    auditor = Auditor(
        rows.scores,
        rows.groups,
        witnesses=witnesses,
        depth=depth,
        min_size=min_size,
        level=level,
        draws=draws,
        random_state=random_state,
    )
    return warned(auditor.audit(rows.labels))


def warned(result: Audit) -> Audit:
    """Pass its warnings on to whoever called the caller."""
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=3)
    return result


class Auditor:
    """Checked scores and groups, ready to be audited with one set of labels or several."""

    def __init__(self, scores: Floats, groups: pd.DataFrame, **options: Any) -> None:
        """``options`` are those of `audit`."""
        self.scores, self.settings = scores, Settings.checked(**options)
        self.witnesses, self.level = self.settings.witnesses, self.settings.level
        self.draws, self.random_state = self.settings.draws, self.settings.random_state
        self.grouped = find_groups(groups, self.settings.depth, self.settings.min_size)
        self.membership = self.grouped.membership
        self.settings.check_cells(self.membership.n_groups)

    def with_scores(self, scores: Floats) -> Self:
        """For other scores of the same rows, without finding the groups again."""
        other = copy.copy(self)
        other.scores = scores
        return other

    def evidence(self, labels: Supervision) -> Evidence:
        """The pass over the rows, if one will do for all assumptions."""
        labels, family = labels.given(self.scores, self.grouped), self.grouped.family
        drawn, form = labels.drawn, labels.form()
        independent = drawn.cluster is None and drawn.stratum is None
        kinds = form.kinds() if independent and has_fixed_steps(self.witnesses) else None
        if kinds is None or kinds.kind.max() >= FEW_KINDS:
            return Kept(self.settings, family, labels, self.scores, self.grouped)
        counted = self.scores if drawn.weight is None else self.scores[drawn.weight > 0]
        columns = Columns.of(counted, self.witnesses)
        digest, examples = Digest.of(self.scores, kinds, drawn.weight, self.membership, columns)
        return Digested(self.settings, family, pooled(labels[examples], digest), digest)

    def audit(self, labels: Supervision) -> Audit:
        return self.evidence(labels).audit()

    def warnings(self, labels: Supervision) -> tuple[str, ...]:
        """Those that `audit` would give, at a fraction of its cost."""
        if not (labels.assumptions or labels.movable):
            support = Terms.of(self.scores, labels).support
            return (*labels.contradictions(), *cautions(support), *self.grouped.family.doubts())
        evidence = self.evidence(labels)
        found = evidence.labels, evidence.sums(evidence.labels, for_draws=False)
        return evidence.contradictions(*found) + evidence.cautions(*found)


@dataclass(frozen=True)
class Kept(Evidence):
    """Rows that no digest can stand for. They are gone over for each set of assumptions."""

    scores: Floats
    grouped: Grouped

    def sums(self, labels: Supervision, for_draws: bool = True) -> Sums:
        # Witnesses that overlap put a row in several columns, as a cluster's rows are.
        terms = Terms.of(self.scores, labels, by_unit=self.settings.witnesses.steps is None)
        witnesses = self.settings.witnesses.fitted(self.scores, terms.weights.total)
        counted = self.scores if terms.relative.all() else self.scores[terms.relative > 0]
        return Sums.of(terms, self.grouped.membership, Columns.of(counted, witnesses), for_draws)

    def failed_probes(self, labels: Supervision) -> tuple[str, ...]:
        return tuple(failed_probes(self.scores, labels, self.grouped))

    def unmeasured(self, groups: pd.DataFrame) -> tuple[str, ...]:
        if groups["rows"].all():
            return ()
        members = self.grouped.membership
        weight = members.sum_patterns(np.bincount(members.pattern, self.labels.drawn.weight))
        return tuple(groups["group"][(groups["rows"] == 0) & (weight > 0)])
