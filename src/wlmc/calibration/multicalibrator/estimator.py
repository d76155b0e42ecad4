"""The Multicalibrator: fit, search, and keep the result only if the data call for it.

`learn` builds the terms and the likelihood, and `gating.gated_correction` gives the coefficients.
The change is then made monotone on request, dropped unless it fits better than none, extended by
any features, and cut back to what is safe if the labels' errors may vary. Rows that are unlike any
with a known outcome take no part, and keep their scores (`leaving`).
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from wlmc.auditing.result import Audit
from wlmc.calibration.links import LOGIT, AmountLink
from wlmc.calibration.multicalibrator import leaving
from wlmc.calibration.multicalibrator.amounts import AmountObjective, link_of, with_tails
from wlmc.calibration.multicalibrator.bounds import Bounds
from wlmc.calibration.multicalibrator.changes import changes_table
from wlmc.calibration.multicalibrator.class_matrix import ClassMatrix, ClassScale
from wlmc.calibration.multicalibrator.correction import Correction
from wlmc.calibration.multicalibrator.from_features import FeatureCorrection
from wlmc.calibration.multicalibrator.gating import gated_correction
from wlmc.calibration.multicalibrator.imputing import with_chance_as_signal, with_outcome_model
from wlmc.calibration.multicalibrator.learned import LearnedChange
from wlmc.calibration.multicalibrator.likelihood import LogisticObjective, OneLogitObjective
from wlmc.calibration.multicalibrator.model_matrix import ModelMatrix
from wlmc.calibration.multicalibrator.order import MonotoneGrid, outer_slope
from wlmc.calibration.multicalibrator.safety import choose_safe_step
from wlmc.calibration.multicalibrator.scale import Scale
from wlmc.calibration.multicalibrator.softmax import Observed, SoftmaxObjective
from wlmc.calibration.multicalibrator.weighting import Weighting
from wlmc.calibration.preparing import Prepared, default_audit
from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, Floats
from wlmc.inputs.groups import Grouped
from wlmc.labels import Incomplete
from wlmc.labels.leaks import leak_warnings, leaking_columns
from wlmc.labels.rows import Rows
from wlmc.models.regions import Region
from wlmc.models.regression.threads import one_thread
from wlmc.models.residuals.features import Encoded

#: A limit of time: each group has two terms, and a fit costs the cube of the terms.
MAX_GROUPS = 1_000


class Multicalibrator(LearnedChange):
    """The corrector that we recommend. It fits the weak labels' likelihood, with nothing to tune.

    It adds to the logit a curve in the score, an offset and a slope for each group, and whichever
    intersections of groups and score ranges the data ask for. It needs no ``validation`` rows, and
    does not use them.

    With several classes it adds to their logits one temperature and a curve; each class's offset,
    slope and cross terms; and each group's temperature and offsets. Few labels leave little but
    the temperature.

    With `Amounts` it makes the same change on their own scale. If no outcome is negative that is a
    logarithm, so that a positive amount stays positive.

    Beyond the range of the fitting scores, its change fades to none, slowly if an end was moved
    outwards. If the labels have a ``variation``, it makes only as much of the change as lowers the
    Brier score under every allowed error, which for a gross fault is all of it. With `Selected` or
    `Censored`, it leaves alone the rows that are unlike any whose outcome is known.

    Given ``features``, it then learns what faults remain in them, by boosted trees and a ridge
    regression. That change too is kept only as far as rows which it had not seen support it.

    Parameters
    ----------
    monotone : bool
        Whether a higher score must always come out higher, among rows of the same groups and
        features. Beyond the range of the fitting scores it does in any case.
        Like ``features``, it is for two classes and for amounts.

    Attributes
    ----------
    changed_ : bool
        False if the data showed no fault, in which case ``predict`` returns its input.
    changes_ : DataFrame
        How the fitting rows moved, the most moved first. A row for each group and each
        intersection found: ``group``, ``rows``, the mean score ``before`` and ``after``, their
        difference ``shift``, and the mean absolute change ``moved``. With features, a row is
        moved by the trees that did not see it. With several classes, the score is the top label's,
        and ``moved`` is the share of the probability that goes to other classes.
    log_evidence_ : float
        The log of the Bayes factor for a fault in the scores and groups.
    converged_ : bool
        False if fitting stopped early, of which it also warns.

    References
    ----------
    The goal is that of Hébert-Johnson, Kim, Reingold and Rothblum (2018), Multicalibration:
    calibration for the (computationally-identifiable) masses, ICML. The priors are tuned as in
    MacKay (1992), Bayesian interpolation.

    Examples
    --------
    >>> import wlmc
    >>> site = {"site": ["a", "b"] * 500}
    >>> model = wlmc.Multicalibrator().fit([0.5] * 1000, wlmc.Clean([1, 0, 1, 1] * 250), site)
    >>> model.predict([0.5, 0.5], {"site": ["a", "b"]}).round(1)
    array([1. , 0.5])
    """

    _kind = "multicalibrator"
    takes_features = True
    takes_classes = True
    takes_amounts = True
    rule = (
        "weighs one particular change against none, and makes as much of it as the odds support "
        "and any variation leaves safe"
    )

    #: What `fit` says of the rows that it left alone. It is not saved.
    _leaving_notes: tuple[str, ...] = ()

    def __init__(self, *, monotone: bool = False) -> None:
        self.monotone = monotone

    def learn(self, rows: Rows, validation: Rows | None) -> None:
        self._learn(rows, default_audit)

    def _learn_prepared(self, prepared: Prepared, held_out: Rows | None) -> None:
        if self._is_built_in():
            self._learn(prepared.rows, prepared.audit_of)
        else:  # A subclass may have a `learn` of its own.
            self.learn(prepared.rows, held_out)

    @one_thread()  # The matrices are small, and several threads would slow BLAS down.
    def _learn(self, rows: Rows, audit_of: Callable[[Rows], Audit]) -> None:
        """``audit_of`` is called only if the gate or the safe step needs the audit's verdict."""
        if not isinstance(self.monotone, bool | np.bool_):
            raise InputError("monotone", f"must be True or False, but got {self.monotone!r:.60}")
        grouped = Grouped.of(rows.groups)
        count = grouped.membership.n_groups - 1  # Everyone has no term.
        if count > MAX_GROUPS:
            cause = f"these columns give {count:,}, and the limit is {MAX_GROUPS:,}"
            raise InputError("groups", cause)
        self.groups_ = grouped.family
        self.order_ = None
        self.features_ = None
        self.safe_step_ = None
        self.left_alone_ = ()
        self.bounds_ = Bounds()
        self._leaving_notes = ()
        self.cautions_ = ()
        self.outer_slope_ = 1.0
        self.link_ = link_of(rows) if rows.are_amounts else LOGIT
        if rows.has_several_classes and not self.monotone and rows.features is None:
            rows = with_outcome_model(rows, grouped.membership)
            self._learn_classes(rows, grouped, partial(audit_of, rows))
        else:
            # `binary` refuses several classes, and names the option that needs two.
            option = "monotone=True" if self.monotone else "learning from features"
            rows = with_chance_as_signal(rows.binary(option), grouped)
            self._learn_binary(rows, grouped, audit_of)

    def _learn_binary(
        self, rows: Rows, grouped: Grouped, audit_of: Callable[[Rows], Audit]
    ) -> None:
        encoded = None if rows.features is None else Encoded.of(rows.features)
        unsupported = leaving.unsupported_rows(rows)
        fitting = rows
        if unsupported is not None:
            traits = leaving.traits_of(rows.scores, grouped.membership, encoded)
            regions = leaving.regions_to_leave(traits, unsupported, rows.labels.drawn.weight)
            left = traits.inside_any(regions)
            fitting = leaving.without(rows, left)
        matrix, corrected = self._learn_change(
            fitting, grouped, encoded, partial(audit_of, fitting)
        )
        before = matrix.scores
        if rows.are_amounts and self.changed_:
            self.bounds_ = Bounds.of(rows)
            corrected = self.bounds_.applied(rows.scores, corrected)
        if unsupported is not None:
            before = rows.scores
            self._leave_alone(regions, left, unsupported)
            corrected = np.where(left | (not self.changed_), before, corrected)
        intersections = matrix.named(self.products_, grouped.names[1:])
        weight = rows.labels.drawn.weight
        self.changes_ = changes_table(before, corrected, weight, grouped, intersections)

    def _leave_alone(self, regions: list[Region], left: Bools, unsupported: Bools) -> None:
        """Keep the scores in these regions, which hold the rows that are ``left``."""
        if not self.changed_ and not left.all():
            return
        cuts_scores = any(cut.trait == 0 for region in regions for cut in region)
        if self.monotone and cuts_scores and not left.all():
            raise InputError(
                "monotone",
                "cannot keep the order of the scores and also leave alone a range of them that has "
                "no outcomes. Fit on the rows of the other scores: the change then fades in order",
            )
        self._leaving_notes = (leaving.note_on(left, unsupported),)
        if left.all():
            self._drop_all_change()
        elif regions:
            self.left_alone_ = tuple(regions)
            self.outer_slope_ = 1.0  # So that beyond an end which is left alone, all scores are.

    def _learn_change(
        self, rows: Rows, grouped: Grouped, encoded: Encoded | None, audit: Callable[[], Audit]
    ) -> tuple[ModelMatrix, Floats]:
        """For two classes. It gives the rows' terms, and their corrected scores."""
        weight = rows.labels.drawn.weight
        cluster = rows.labels.drawn.cluster
        counted = slice(None) if weight is None else weight > 0

        scale = Scale.of(
            rows.scores[counted], None if cluster is None else cluster[counted], self.link_
        )
        scale = with_tails(scale, rows) if rows.are_amounts else scale
        self.scale_ = scale
        matrix = ModelMatrix(scale, scale.within_reach(rows.scores), grouped.membership)
        objective = self._objective(rows, matrix)
        # The audit is a second gate, for few gold labels. With many it only adds its false alarms.
        has_one_gate = isinstance(rows.labels, Incomplete)
        correction = gated_correction(
            objective, lambda: not has_one_gate and audit().miscalibrated, weight is not None
        )
        self._adopt(correction)

        after: Floats = matrix.logits + correction.change
        if self.monotone:
            self.order_ = MonotoneGrid.of(scale, rows.scores[counted])
        if self.coefficients_.any():
            if self.monotone:
                after = self._logits(matrix.scores, grouped.membership)
            self.outer_slope_ = outer_slope(matrix.logits[counted], after[counted])
        self._keep_if_better(correction, after - matrix.logits)
        corrected = scale.corrected(after) if self.changed_ else matrix.scores

        if encoded is not None:
            corrected = self._learn_features(rows, encoded, corrected, objective)
        return matrix, self._keep_what_is_safe(rows, corrected, correction, audit)

    def _objective(self, rows: Rows, matrix: ModelMatrix) -> OneLogitObjective:
        if isinstance(self.link_, AmountLink):
            return AmountObjective.of(rows, matrix, self.link_)
        return LogisticObjective.of(rows, matrix)

    def _learn_classes(self, rows: Rows, grouped: Grouped, audit: Callable[[], Audit]) -> None:
        design = rows.labels.drawn
        self.scale_ = ClassScale.of(rows.scores, grouped.membership)
        matrix = ClassMatrix(self.scale_, rows.scores, grouped.membership)
        observed = Observed.of(rows.labels)
        weighting = Weighting.of(rows.labels, rows.scores, grouped.membership, observed.outcomes())
        objective = SoftmaxObjective(matrix, observed, design.cluster, weighting)
        correction = gated_correction(objective)
        self._adopt(correction)

        self._keep_if_better(correction, correction.change)
        corrected = matrix.corrected(correction.change) if self.changed_ else rows.scores
        corrected = self._keep_what_is_safe(rows, corrected, correction, audit)
        self.changes_ = changes_table(
            rows.scores, corrected, design.weight, grouped, intersections={}, classes=rows.classes
        )

    def _learn_features(
        self, rows: Rows, encoded: Encoded, scores: Floats, objective: OneLogitObjective
    ) -> Floats:
        """Learn what faults the corrected ``scores`` still have, and give them corrected again."""
        self.features_, corrected = FeatureCorrection.learned(
            encoded, scores, objective, monotone=self.monotone
        )
        self.changed_ |= self.features_.model is not None
        labels = rows.labels
        leaks = leaking_columns(
            encoded, rows.scores, labels.weights(), objective.unit, labels.outcome_law
        )
        self.cautions_ = (*leak_warnings(leaks), *encoded.cautions())
        return corrected

    def _adopt(self, correction: Correction) -> None:
        self.coefficients_ = correction.coefficients
        self.products_ = correction.products
        self.log_evidence_ = correction.log_evidence
        self.converged_ = correction.converged

    def _drop_change(self) -> None:
        self.changed_ = False
        self.products_ = []
        self.coefficients_ = np.zeros(0)

    def _drop_all_change(self) -> None:
        """That from the features too."""
        self._drop_change()
        self.safe_step_ = None
        if self.features_ is not None:
            self.features_ = replace(self.features_, model=None)

    def _keep_if_better(self, correction: Correction, change: Floats) -> None:
        """Keep the ``change`` that is really made, monotone or in part, only if ℓ(δ) > ℓ(0)."""
        objective = correction.objective
        if correction.coefficients.any() and objective.gains(objective.rows_at(change)).sum() > 0:
            self.changed_ = True
        else:
            self._drop_change()

    def _keep_what_is_safe(
        self, rows: Rows, fitted: Floats, correction: Correction, audit: Callable[[], Audit]
    ) -> Floats:
        """Choose the safe step, if errors may vary, and give the fitting rows' scores after it."""
        if not self.changed_ or not rows.labels.varies:
            return fitted
        step = choose_safe_step(rows, fitted, correction.error_draws(), audit)
        if step is None:
            self._drop_all_change()
            return rows.scores
        self.safe_step_ = step if step.width else None  # A width of 0 is the whole change.
        return step.applied(rows.scores, fitted)

    def _notes(self, prepared: Prepared) -> Iterable[str]:
        if self.features_ is not None and self.features_.model is not None:
            return (self.features_.note, *self._leaving_notes)
        return self._leaving_notes or super()._notes(prepared)
