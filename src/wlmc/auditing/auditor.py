"""The audit: estimates, their uncertainty, and the tables that show both."""

import copy
import warnings
from typing import Self

import numpy as np
import pandas as pd

from wlmc import inputs, losses
from wlmc.arrays import ColumnLike, TableLike
from wlmc.auditing.contradictions import contradictions
from wlmc.auditing.estimates import Estimates, check_cell_count
from wlmc.auditing.intervals import Inference, finite_sample_bound
from wlmc.auditing.noise import draw_errors
from wlmc.auditing.result import Audit
from wlmc.errors import AssumptionWarning, InputError
from wlmc.groups import find_groups
from wlmc.moments import checked_labels, checked_rows, per_mass
from wlmc.randomness import stream
from wlmc.supervision import Supervision, Weights
from wlmc.witnesses import Bins, Witnesses, witnesses_or_default


def audit(
    scores: ColumnLike,
    labels: Supervision,
    groups: TableLike | None = None,
    *,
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
    witnesses : ten equal-width bins by default.
    depth : also audit the intersections of groups from up to this many columns.
    min_size : the fewest rows that an intersection needs to be audited.
    level : the confidence of the intervals and of the verdict.
    draws : how many Gaussian draws give the intervals. The least p-value is 1 / (draws + 1).
    random_state : the seed of those draws.

    Examples
    --------
    >>> import wlmc
    >>> result = wlmc.audit([0.2, 0.2, 0.9, 0.9], wlmc.Clean([0, 0, 1, 0]))
    >>> round(result.mc, 3), round(result.ece, 3), result.miscalibrated
    (0.2, 0.3, False)
    """
    auditor = Auditor(
        *checked_rows(scores, groups, checked_labels(labels)),
        witnesses=witnesses,
        depth=depth,
        min_size=min_size,
        level=level,
        draws=draws,
        random_state=random_state,
    )
    result = auditor.audit(labels)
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
        family, self.membership = find_groups(groups, depth, min_size)
        self.names = family.names

    def with_scores(self, scores: np.ndarray) -> Self:
        """For other scores of the same rows, without finding the groups again."""
        other = copy.copy(self)
        other.scores = scores
        return other

    def audit(self, labels: Supervision) -> Audit:
        form = labels.form()
        weights, sampling = form.weights(), form.sampling()
        coupled = sampling.pair is not None or not isinstance(self.witnesses, Bins)
        check_cell_count(len(self.names) * len(self.witnesses.names), coupled)

        estimates = Estimates.of(self.scores, weights, self.membership, self.witnesses)
        errors = draw_errors(estimates, sampling, self.draws, stream(self.random_state, "audit"))
        inference = Inference(estimates, errors, sampling, self.level)
        groups, cells = self._tables(inference, weights)
        mc, margin = estimates.mc, inference.mc_margin
        return Audit(
            mc=mc,
            mc_interval=(max(0.0, mc - margin), mc + margin),
            ece=estimates.ece,
            worst_group_ece=float(groups["ece"].max()),
            brier=losses.brier(self.scores, weights),
            accuracy=losses.accuracy(self.scores, weights),
            p_value=float(groups["p_value"].min()),
            miscalibrated=bool(groups["significant"].any()),
            evidence=float(inference.group_z.max() / inference.critical),
            noise_floor=float(inference.largest_error.mean()),
            mc_margin=margin,
            finite_sample_bound=finite_sample_bound(sampling, len(cells), 1 - self.level),
            level=self.level,
            rows=len(self.scores),
            assumptions=labels.assumptions,
            warnings=tuple(contradictions(estimates, weights, sampling, labels.prior, self.names)),
            groups=groups,
            cells=cells,
        )

    def _tables(self, inference: Inference, weights: Weights) -> tuple[pd.DataFrame, pd.DataFrame]:
        estimates, critical = inference.estimates, inference.critical
        by_group, predicted = estimates.by_group, estimates.cells.sums(estimates.predicted)
        mass = by_group(estimates.mass)
        ece, ece_low, ece_high = inference.group_eces(weights)
        defined_mass = np.where(np.isnan(ece), 0, mass)
        groups = {
            "group": self.names,
            "rows": self.membership.sizes(),
            "mass": mass,
            "mean_score": per_mass(by_group(predicted), defined_mass).clip(0, 1),
            "gap": per_mass(by_group(estimates.moment), defined_mass).clip(-1, 1),
            "ece": ece,
            "ece_low": ece_low,
            "ece_high": ece_high,
            "p_value": inference.group_p_values,
            "significant": inference.group_z > critical,
        }
        margin = inference.cells.margin(critical)
        by_cell = {
            "mass": estimates.mass,
            "mean_score": per_mass(predicted, estimates.mass).clip(0, 1),
            "moment": estimates.moment,
            "low": estimates.moment - margin,
            "high": estimates.moment + margin,
            "significant": inference.cells.z > critical,
        }
        bins = len(estimates.names)
        cells = {
            "group": np.repeat(np.array(self.names, dtype=object), bins),
            "bin": np.tile(np.arange(bins), len(self.names)),
            "scores": estimates.names * len(self.names),
            **{name: values[:, estimates.tested].ravel() for name, values in by_cell.items()},
        }
        return pd.DataFrame(groups), pd.DataFrame(cells)
