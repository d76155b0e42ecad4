"""The audit: one pass over the rows, inference from its sums, and the result."""

import copy
import warnings
from typing import Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, TableLike
from wlmc.auditing import tables
from wlmc.auditing.contradictions import cautions, contradictions, failed_probes
from wlmc.auditing.inference import Inference
from wlmc.auditing.intervals import brier_interval, finite_sample_bound, mc_margin
from wlmc.auditing.precision import error_shares, gold_worth
from wlmc.auditing.result import Audit
from wlmc.auditing.slopes import looks_reversed
from wlmc.auditing.wording import IMPOSSIBLE_RATE, is_impossible
from wlmc.errors import AssumptionWarning, InputError
from wlmc.groups import find_groups
from wlmc.randomness import stream
from wlmc.rows import Rows
from wlmc.sums import Columns, Sums, Terms
from wlmc.supervision import Annotators, Supervision
from wlmc.witnesses import Witnesses, witnesses_or_default

MAX_CELLS = 20_000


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
    scores : (rows,) in [0, 1]. They must not have been fitted or corrected on these rows.
    labels : what is known of each row, such as `Clean`, `PU`, `UU` or `Pconf`.
    groups : (rows, columns). A boolean column is one group. A categorical or text column, or
        whole numbers with at most 20 values, gives one per value. Any other is cut at its
        quartiles. Missing values form a group, and "everyone" is always one.
    sample_weight : (rows,) how many of the population each row stands for, on any scale. These
        are not counts: a row that was seen three times should be three rows.
    clusters : (rows,) a name shared by rows that are not independent, such as one person's.
    strata : (rows,) the parts of the population that were sampled separately. A cluster lies in
        one stratum, so the same name in two strata is two clusters.
    witnesses : ten equal-width bins by default.
    depth : also audit the intersections of groups from up to this many columns.
    min_size : the fewest rows that an intersection needs to be audited.
    level : the confidence of the intervals and of the verdict.
    draws : how many Gaussian draws give the intervals. The least p-value is 1 / (draws + 1).
    random_state : the seed of those draws.

    Returns
    -------
    Audit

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
    result = auditor.audit(rows.labels)
    for message in result.warnings:
        warnings.warn(message, AssumptionWarning, stacklevel=2)
    return result


class Auditor:
    """Checked scores and groups, ready to be audited under one set of assumptions or several."""

    def __init__(
        self,
        scores: np.ndarray,
        groups: pd.DataFrame,
        *,
        witnesses: Witnesses | None = None,
        depth: int = 1,
        min_size: int = 30,
        level: float = 0.95,
        draws: int = 2_000,
        random_state: int = 0,
    ) -> None:
        self.scores, self.witnesses = scores, witnesses_or_default(witnesses)
        self.level = inputs.fraction("level", level)
        self.draws = inputs.whole_number("draws", draws, least=1)
        if (1 - self.level) * (self.draws + 1) < 5:
            raise InputError("draws", f"{draws:,} are too few for a level of {level}")
        self.random_state = inputs.whole_number("random_state", random_state, least=0)
        self.grouped = find_groups(groups, depth, min_size)
        self.names, self.membership = self.grouped.names, self.grouped.membership
        if (cells := len(self.names) * len(self.witnesses.names)) > MAX_CELLS:
            raise InputError(
                "groups",
                f"the groups and witnesses give {cells:,} cells, and the limit is {MAX_CELLS:,}. "
                "Use fewer groups, fewer bins or a lower depth",
            )

    def with_scores(self, scores: np.ndarray) -> Self:
        """For other scores of the same rows, without finding the groups again."""
        other = copy.copy(self)
        other.scores = scores
        return other

    def tally(self, labels: Supervision, for_draws: bool = True) -> tuple[Sums, Terms]:
        """The pass over the rows."""
        # Witnesses that overlap put a row in several columns, as a cluster's rows are.
        terms = Terms.of(self.scores, labels, by_unit=self.witnesses.steps is None)
        witnesses = self.witnesses.fitted(self.scores, terms.weights.total)
        counted = self.scores if terms.relative.all() else self.scores[terms.relative > 0]
        return Sums.of(terms, self.membership, Columns.of(counted, witnesses), for_draws), terms

    def _checks(
        self, labels: Supervision, sums: Sums, terms: Terms
    ) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """The contradictions, and the cautions."""
        contradicted = tuple(contradictions(sums, labels, self.names))
        contradicted += tuple(failed_probes(terms, labels, self.grouped))
        return contradicted, (*labels.cautions(), *cautions(terms))

    def _unmeasured(self, labels: Supervision, groups: pd.DataFrame) -> tuple[str, ...]:
        if groups["rows"].all():
            return ()
        members = self.membership
        weight = members.sum_patterns(np.bincount(members.pattern, labels.drawn.weight))
        return tuple(groups["group"][(groups["rows"] == 0) & (weight > 0)])

    def warnings(self, labels: Supervision) -> tuple[str, ...]:
        """Those that `audit` would give, at a fraction of its cost."""
        if not (labels.assumptions or labels.movable):
            return (*labels.contradictions(), *cautions(Terms.of(self.scores, labels)))
        contradicted, cautioned = self._checks(labels, *self.tally(labels, for_draws=False))
        return contradicted + cautioned

    def audit(self, labels: Supervision) -> Audit:
        labels = labels.given(self.scores, self.grouped)
        sums, terms = self.tally(labels)
        inference = Inference(sums, self.level, self.draws, stream(self.random_state, "audit"))
        groups, cells = tables.groups(inference, self.names), tables.cells(inference, self.names)
        (contradicted, cautioned), support = self._checks(labels, sums, terms), sums.support
        if not contradicted and is_impossible(next(groups.itertuples())):
            cautioned += (IMPOSSIBLE_RATE,)
        mc, margin = float(np.abs(inference.cells.value).max()), mc_margin(inference)
        miscalibrated = bool(groups["significant"].any())
        # Hoeffding's inequality covers neither a ratio of weighted sums nor unequal clusters.
        bounded = labels.drawn.weight is None and labels.drawn.cluster is None
        bound = finite_sample_bound(support.sampling, len(cells), 1 - self.level)
        labeled = support.sampling.labeled
        return Audit(
            mc=mc,
            # Where the stricter test finds no fault, 0 cannot be ruled out.
            mc_interval=(max(0.0, mc - margin) if miscalibrated else 0.0, mc + margin),
            ece=float(inference.bins.summed[0, 0]),
            worst_group_ece=float(groups["ece"].max()),
            brier=sums.brier,
            accuracy=sums.accuracy,
            p_value=float(groups["p_value"].min()),
            miscalibrated=miscalibrated,
            evidence=float(inference.group_z.max() / inference.critical),
            noise_floor=float(inference.largest_error.mean()),
            mc_margin=margin,
            finite_sample_bound=bound if bounded else None,
            level=self.level,
            rows=support.rows,
            assumptions=labels.assumptions,
            warnings=(*contradicted, *cautioned),
            groups=groups,
            cells=cells,
            contradictions=contradicted,
            looks_reversed=looks_reversed(sums),
            effective_rows=support.effective_rows,
            clusters=support.clusters,
            strata=support.strata,
            brier_interval=brier_interval(sums, self.level),
            condition=labels.condition,
            gold_labels=None if labeled is None else int(np.count_nonzero(terms.relative[labeled])),
            gold_worth=gold_worth(sums),
            standard_errors={name: own.standard_error for name, own in labels.estimates.items()},
            error_shares=error_shares(sums, labels),
            annotators=labels.rates() if isinstance(labels, Annotators) else None,
            unmeasured=self._unmeasured(labels, groups),
            bands=tables.bands(inference, self.names),
        )
