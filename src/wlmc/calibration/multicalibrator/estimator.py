"""The Multicalibrator: fit, search, and keep the result only if the data call for it."""

from contextlib import nullcontext
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.calibration.base import Corrector
from wlmc.calibration.logits import from_logits
from wlmc.calibration.multicalibrator.changes import changes_table
from wlmc.calibration.multicalibrator.from_features import FeatureCorrection
from wlmc.calibration.multicalibrator.gating import correction
from wlmc.calibration.multicalibrator.model_matrix import ModelMatrix
from wlmc.calibration.multicalibrator.order import Order, outer_slope
from wlmc.calibration.multicalibrator.scale import Scale
from wlmc.errors import InputError
from wlmc.groups import Grouped, Groups, Membership
from wlmc.regression.threads import one_thread
from wlmc.residuals.features import Encoded
from wlmc.residuals.leaks import leak_warnings, leaking_columns
from wlmc.rows import Rows

#: Each has two terms, and a fit costs the cube of the terms.
MAX_GROUPS = 1_000


class Multicalibrator(Corrector):
    """The corrector that we recommend. It fits the weak labels' likelihood, with nothing to tune.

    It adds to the logit a curve in the score, an offset and a slope for each group, and whichever
    intersections of groups and score ranges the data ask for. It needs no ``validation`` rows, and
    does not use them.

    Given ``features``, it then learns what faults remain in them, by boosted trees and a ridge
    regression. That change too is kept only as far as rows which it had not seen support it.

    Parameters
    ----------
    monotone : bool
        Whether a higher score must always come out higher, among rows of the same groups and
        features. Beyond the range of the fitting scores, one without features does in any case.

    Attributes
    ----------
    changed_ : bool
        False if the data showed no fault, in which case ``predict`` returns its input.
    changes_ : DataFrame
        How the fitting rows moved, the most moved first. A row for each group and each
        intersection found: ``group``, ``rows``, the mean score ``before`` and ``after``, their
        difference ``shift``, and the mean absolute change ``moved``. With features, a row is
        moved by the trees that did not see it.
    log_evidence_ : float
        The log of the Bayes factor for a fault in the scores and groups.
    converged_ : bool
        False if fitting stopped early, of which it also warns.

    References
    ----------
    The goal is that of Hébert-Johnson, Kim, Reingold and Rothblum (2018), Multicalibration:
    calibration for the (computationally-identifiable) masses, ICML. The priors are tuned as in
    MacKay (1992), Bayesian interpolation, Neural Computation 4(3).

    Examples
    --------
    >>> import wlmc
    >>> site = {"site": ["a", "b"] * 500}
    >>> model = wlmc.Multicalibrator().fit([0.5] * 1000, wlmc.Clean([1, 0, 1, 1] * 250), site)
    >>> model.predict([0.5, 0.5], {"site": ["a", "b"]}).round(1)
    array([1. , 0.5])
    """

    _kind, takes_features = "multicalibrator", True
    rule = "weighs one particular change against none, and makes as much of it as the odds support"

    def __init__(self, *, monotone: bool = False) -> None:
        self.monotone = monotone

    @one_thread()
    def learn(self, rows: Rows, validation: Rows | None) -> None:
        if not isinstance(self.monotone, bool | np.bool_):
            raise InputError("monotone", f"must be True or False, but got {self.monotone!r:.60}")
        encoded = None if rows.features is None else Encoded.of(rows.features)
        self.groups_, membership = Grouped.of(rows.groups)
        if (count := membership.n_groups - 1) > MAX_GROUPS:  # Everyone has no term of its own.
            cause = f"these columns give {count:,}, and the limit is {MAX_GROUPS:,}"
            raise InputError("groups", cause)
        weight, cluster = rows.labels.drawn.weight, rows.labels.drawn.cluster
        counted = slice(None) if weight is None else weight > 0
        self.scale_ = Scale.of(rows.scores[counted], None if cluster is None else cluster[counted])
        matrix = ModelMatrix(self.scale_, self.scale_.within_reach(rows.scores), membership)
        unit = rows.labels.drawn.with_pairs(rows.labels.pair_numbers()).cluster
        found = correction(matrix, likelihood := rows.labels.likelihood(), unit)
        self.coefficients_, self.products_ = found.coefficients, found.products
        self.log_evidence_, self.converged_ = found.log_evidence, found.converged
        self.order_ = Order.of(self.scale_, rows.scores[counted]) if self.monotone else None
        self.outer_slope_, self.changed_ = 1.0, bool(self.coefficients_.any())
        if self.changed_:
            after: Floats = matrix.logits + found.change
            if self.order_ is not None:
                after = self._logits(matrix.scores, membership)
            self.outer_slope_ = outer_slope(matrix.logits[counted], after[counted])
            # The change that is really made, monotone or in part, must itself beat none.
            made = found.objective.rows_at(after - matrix.logits)
            self.changed_ = bool(found.objective.gains(made).sum() > 0)
        if not self.changed_:
            self.products_, self.coefficients_ = [], np.zeros(0)
        corrected = from_logits(after) if self.changed_ else matrix.scores
        self.features_, self.cautions_ = None, ()
        if encoded is not None:
            self.features_, corrected = FeatureCorrection.learned(
                encoded, corrected, likelihood, unit, self.monotone
            )
            self.changed_ |= self.features_.model is not None
            leaks = leaking_columns(encoded, rows.scores, rows.labels.weights(), unit)
            self.cautions_ = (*leak_warnings(leaks), *encoded.doubts())
        self.changes_ = changes_table(matrix, corrected, weight, self.groups_.names, self.products_)

    def _free_logits(self, scores: Floats, membership: Membership) -> Floats:
        matrix = ModelMatrix(self.scale_, scores, membership)
        return np.asarray(matrix.logits + matrix.change(self.coefficients_, self.products_))

    def _logits(self, scores: Floats, membership: Membership) -> Floats:
        """Of the corrected scores, for scores within the fitted range."""
        if self.order_ is None:
            return self._free_logits(scores, membership)
        return self.order_.monotone(self._free_logits, scores, membership)

    def correct(self, scores: Floats, groups: pd.DataFrame) -> Floats:
        membership, scale = self.groups_.assign(groups), self.scale_
        if not len(self.coefficients_):
            return scores.copy()
        inside = scale.within_reach(scores)
        # One row needs no threads, and to limit them would take a quarter of its time.
        with one_thread() if len(scores) > 1 else nullcontext():
            logits = self._logits(inside, membership)
        if (beyond := scores != inside).any():
            further = scale.logits(scores[beyond]) - scale.logits(inside[beyond])
            logits[beyond] += self.outer_slope_ * further
        return from_logits(logits, clips=scale.reach is None)

    def _state(self) -> dict[str, Any]:
        return {
            "groups": self.groups_.to_dict(),
            "scale": asdict(self.scale_),
            "products": self.products_,
            "coefficients": self.coefficients_.tolist(),
            "log_evidence": self.log_evidence_,
            "changes": self.changes_.to_dict("list"),
            "order": None if self.order_ is None else asdict(self.order_),
            "outer_slope": self.outer_slope_,
            "converged": self.converged_,
            "features": None if self.features_ is None else self.features_.to_dict(),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self.groups_, self.scale_ = Groups.from_dict(state["groups"]), Scale(**state["scale"])
        self.products_ = [tuple(product) for product in state["products"]]
        self.coefficients_ = np.array(state["coefficients"], dtype=float)
        self.changed_, self.log_evidence_ = bool(state["coefficients"]), state["log_evidence"]
        self.changes_ = pd.DataFrame(state["changes"])
        self.order_ = None if state["order"] is None else Order(**state["order"])
        self.outer_slope_, self.converged_ = state["outer_slope"], state["converged"]
        if state.get("features") is not None:  # From version 3 on.
            self.features_ = FeatureCorrection.from_dict(state["features"])
            self.changed_ |= self.features_.model is not None
