"""The ability that regimes share if a second phase chose which rows have a label."""

import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.inputs.classes import Classes, Target, is_target, matched_labels, of_target
from wlmc.inputs.groups import Grouped
from wlmc.inputs.sources import Source
from wlmc.labels.batch import Batch
from wlmc.labels.learning import Learner, learned
from wlmc.labels.two_phase.learning import LearnedOutcomes, checked_rows
from wlmc.labels.two_phase.observation import TwoPhaseModel
from wlmc.models.laws import BERNOULLI, AmountLaw, OutcomeLaw
from wlmc.models.outcome.signals import ClassSignals


class TwoPhase(Learner):
    """True labels on some rows, each of which had some chance ξ of being among them.

    A regime declares that it is of this kind by subclassing. The test, the metrics, the search and
    the correctors then use its outcome model and its chances, whichever regime it is.

    A subclass sets ``y``, ``checked`` and ``cheap``, and says where ξ comes from. If the design
    fixed it, as in `Gold`, the constructor sets ``chance``, and ``has_known_chances`` is True. If
    it must be estimated, the regime subclasses `Incomplete`.
    """

    per_row: ClassVar[tuple[str, ...]] = ("y", "checked", "cheap", "chance", "prediction")
    #: Whether the chances are stated, and not estimated from the rows that were checked. Only
    #: stated chances can be contradicted by those rows, so only they get the check of balance.
    has_known_chances: ClassVar[bool] = False
    #: What a message calls the labels that were seen.
    label_name: ClassVar[str] = "gold labels"

    #: (rows,) the label, which means nothing where it was not ``checked``.
    y: NDArray[Any]
    #: (rows,) R: whether the label was seen.
    checked: Bools
    #: What is known of every row, from which the outcome model predicts its label.
    cheap: pd.DataFrame
    #: (rows,) ξ = P(R=1). None stands for the same chance in all rows, until `fitted` finds it.
    chance: Floats | None = None
    #: m, once the scores are known: (rows,) P(Y=1), or (rows, classes) each class's probability.
    prediction: Floats | None = None
    #: How the outcome lies about m.
    error_law: OutcomeLaw = BERNOULLI

    #: A sentence that says how the checked rows contradict their chances, if they do.
    _contradiction: str | None = None

    # The outcome model.

    def fitted(self, source: Source[Batch], names: list[str]) -> Source[Batch]:
        """The source, with m and ξ in its labels. Labels that have their m keep it."""
        if self.prediction is not None:
            return source
        signal_names = list(self.cheap)
        n_events = 1
        if self.classes is not None and self.target is not None:
            # These labels are one event of several classes, so the signals are read for it.
            signals = ClassSignals.of(self.cheap, self.classes)
            signal_names = list(signals.in_event(self.cheap, self.target))
            n_events = len(self.classes) + 1  # Each class, and the top label.
            source = source.map(lambda batch: with_event_signals(batch, signals))
        outcomes = LearnedOutcomes.of(
            source,
            signal_names=signal_names,
            group_names=names,
            checks_balance=self.has_known_chances,
            n_events=n_events,
            law=self.outcome_law,
        )
        return outcomes.applied_to(source)

    def predicted(self, prediction: Floats, inclusion: Floats, contradiction: str | None) -> Self:
        """A copy that holds what was learned: m, ξ, and any contradiction of the chances."""
        changed = copy.copy(self)
        changed.prediction = prediction
        changed.chance = inclusion
        changed._contradiction = contradiction
        if isinstance(self.outcome_law, AmountLaw):
            rows = checked_rows(self)
            changed.error_law = self.outcome_law.about(prediction[rows], self.y[rows])
        return changed

    def with_signals(self, cheap: pd.DataFrame) -> Self:
        """A copy with these cheap signals, which must learn its outcome model anew."""
        changed = copy.copy(self)
        changed.cheap = cheap
        changed.prediction = None
        return changed

    def chance_as_signal(self) -> pd.DataFrame:
        """A frame with log ξ as its one column, or with no column if all chances are equal.

        The chances may follow something that the outcome model is not told, and the checked rows
        are then unlike the others. Among rows of one chance they are alike, so a model that is
        given ξ can carry what it learns over to the unchecked rows.

        References
        ----------
        Rosenbaum and Rubin (1983), The central role of the propensity score in observational
        studies for causal effects, Biometrika 70(1), for ξ as a balancing score.
        """
        if self.chance is None or np.ptp(self.chance) == 0:
            return self.cheap[[]]
        return pd.DataFrame({"log chance of a check": np.log(self.chance)}, self.cheap.index)

    # What every `Supervision` provides.

    def model(self) -> TwoPhaseModel:
        """The observation model. If no m has been learned, the signals alone give one."""
        if self.prediction is None or self.chance is None:
            matched = self if self.are_amounts else self.for_classes(None)
            uninformative_scores = np.full(len(self), 0.0 if self.are_amounts else 0.5)
            everyone = Grouped.of_everyone(len(self))
            return learned(matched, uninformative_scores, everyone).model()
        return TwoPhaseModel(self.y, self.checked, self.chance, self.prediction, law=self.error_law)

    def match(self, classes: Classes | None) -> None:
        # An unchecked row gets 0, whichever classes the other rows of its batch have.
        self.y = matched_labels("y", self.y, classes, self.checked) * self.checked

    def event(self, target: Target) -> Self:
        changed = super().event(target)
        changed.y = is_target(self.y, target) * self.checked
        if self.prediction is not None:
            changed.prediction = of_target(self.prediction, target).astype(float)
        return changed

    def contradictions(self) -> tuple[str, ...]:
        return () if self._contradiction is None else (self._contradiction,)

    def discrete_labels(self) -> Ints:
        """R. Rows that are otherwise equal may differ by chance in whether they were checked."""
        return self.checked.view(np.uint8)

    def pair_numbers(self) -> None:
        """Rows never come in pairs, and to say so needs no outcome model."""
        return None


def with_event_signals(batch: Batch, signals: ClassSignals) -> Batch:
    """The batch, with its cheap columns replaced by what they say of its labels' event."""
    labels: TwoPhase = batch.labels
    cheap = signals.in_event(labels.cheap, cast("Target", labels.target))
    return replace(batch, labels=labels.with_signals(cheap))
