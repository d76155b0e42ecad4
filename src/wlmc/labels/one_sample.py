"""Regimes that observe something of every row of one sample."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.classes import (
    Classes,
    Target,
    class_probabilities,
    classes_of_one_column,
    has_header,
    is_target,
    matched_labels,
    of_target,
)
from wlmc.labels.arguments import Binary, Number, Probabilities, Share
from wlmc.labels.base import Supervision
from wlmc.labels.observation import BinaryChannel, ObservationModel, SeenAmounts, WeightedPositives
from wlmc.labels.variation import USUAL_VARIATION, checked_variation
from wlmc.models.likelihood import ClassLikelihood


class Clean(Supervision):
    """True labels. An audit from these is the oracle.

    Parameters
    ----------
    y : column
        0 or 1 for every row. If the scores are a table, the name or the position of a column. If
        they are `Amounts`, any numbers in the same unit.

    Examples
    --------
    >>> import wlmc
    >>> round(wlmc.audit([0.5] * 100, wlmc.Clean([0, 1, 1, 1] * 25)).ece, 2)
    0.25
    """

    per_row = ("y",)
    usage = ("",)
    if_gaps = (
        ". To drop such rows can bias the result. Use the regime Gold if the others were drawn "
        "at random. Else, for yes or no, use Selected, or Censored if some are yet to come"
    )

    def __init__(self, y: Binary) -> None:
        self.index = inputs.check_aligned({"y": y})
        self.y = inputs.class_labels("y", self.observed_column("y", y), or_amounts=True)

    def match(self, classes: Classes | None) -> None:
        self.y = matched_labels("y", self.y, classes, self.is_observed)

    def read_amounts(self) -> None:
        self.y = inputs.finite_amounts("y", self.y)

    def seen_amounts(self) -> Floats:
        return self.y

    def discrete_labels(self) -> Ints | None:
        if self.are_amounts:
            return np.asarray(self.y > self.y.mean()).view(np.uint8)
        return super().discrete_labels()

    def event(self, target: Target) -> Self:
        changed = super().event(target)
        changed.y = is_target(self.y, target)
        return changed

    def model(self) -> ObservationModel:
        if self.are_amounts:
            return SeenAmounts(self.y, 0.0, 1.0)
        return BinaryChannel(self.for_classes(None).y, 0.0, 1.0)

    def class_likelihood(self) -> ClassLikelihood:
        given = np.eye(len(self.classes or ()))[self.y.astype(int)]
        return ClassLikelihood(given, self.event(0).weighted_model().relative)


class Soft(Supervision):
    """Each row's probability of being positive, in place of its label.

    If a model made them, an audit measures agreement with that model.

    Parameters
    ----------
    probability : column or table
        In [0, 1]. If the scores are a table, a table of the same classes.

    Examples
    --------
    >>> import wlmc
    >>> round(wlmc.audit([0.5] * 100, wlmc.Soft([0.6, 0.8] * 50)).ece, 2)
    0.2
    """

    per_row = ("probability",)
    usage = ("",)

    def __init__(self, probability: Probabilities) -> None:
        self.index = inputs.check_aligned({"probability": probability})
        if inputs.is_table(probability):
            table = self._observed_table(probability)
            self.probability, columns = class_probabilities("probability", table)
            self.columns = replace(columns, has_header=has_header(probability))
        else:
            column = self.observed_column("probability", probability)
            self.probability = inputs.probabilities("probability", column)

    def _observed_table(self, probability: Probabilities) -> pd.DataFrame:
        """As `observed_column`, for a table. A row with a gap is filled with even chances."""
        table = inputs.as_frame("probability", probability)
        self._observed = "probability"
        self._gaps = table.isna().any(axis=1).to_numpy()
        if not self._gaps.any():
            return table
        is_filled = np.broadcast_to(self._gaps[:, None], table.shape)
        return table.mask(is_filled, 1 / table.shape[1])

    def match(self, classes: Classes | None) -> None:
        if self.probability.ndim == 1:
            return super().match(classes)
        self.classes = classes or classes_of_one_column("probability", self.columns)
        order = self.classes.order_of("probability", self.columns)
        # Of two classes, only the positive one's column is kept.
        kept = order[1] if len(order) == 2 else order
        self.probability = self.probability[:, kept]

    def event(self, target: Target) -> Self:
        changed = super().event(target)
        changed.probability = of_target(self.probability, target)
        return changed

    def model(self) -> ObservationModel:
        return BinaryChannel(self.for_classes(None).probability, 0.0, 1.0)

    def class_likelihood(self) -> ClassLikelihood:
        weight = self.event(0).weighted_model().relative
        return ClassLikelihood(self.probability, weight)


class Pconf(Supervision):
    """Positive rows only, each with its confidence P(Y=1 | x).

    Parameters
    ----------
    confidence : column
        In (0, 1]. It is never clipped, since that biases an audit.
    prior : float or Estimated
        The share of positives in the population.
    min_confidence : float, optional
        A value that no confidence in the population is below, if one is known. Only the
        finite-sample bound needs it.
    variation : float
        The factor by which a confidence's odds may differ from the row's true ones.
        1 means that they are exact.

    References
    ----------
    Ishida, Niu and Sugiyama (2018), Binary classification from positive-confidence data, NeurIPS.

    Examples
    --------
    Half of the population has a chance of 0.2 and half of 0.8, and the scores say so:

    >>> import wlmc
    >>> confidence = [0.2] * 100 + [0.8] * 400
    >>> wlmc.audit(confidence, wlmc.Pconf(confidence, prior=0.5)).status
    'no fault found'
    """

    per_row = ("confidence",)
    usage = ("--prior 0.3",)
    assumed = ("prior",)

    def __init__(
        self,
        confidence: Probabilities,
        *,
        prior: Share,
        min_confidence: Number = None,
        variation: Number = USUAL_VARIATION,
    ) -> None:
        self.variation = checked_variation(variation)
        self.index = inputs.check_aligned({"confidence": confidence})
        confidence = self.observed_column("confidence", confidence)
        self.confidence = inputs.probabilities("confidence", confidence)
        self.prior = self.stated("prior", prior)
        self.min_confidence = min_confidence
        inputs.refuse_rows(
            "confidence", self.confidence == 0, "is 0, which a positive row's cannot be"
        )
        if min_confidence is not None:
            below = self.confidence < inputs.fraction("min_confidence", min_confidence)
            cause = f"must be at least min_confidence, {min_confidence}"
            inputs.refuse_rows("confidence", below, cause, self.confidence)
        self.model()

    @property
    def condition(self) -> str:
        if self.varies:
            return (
                "the prior is right, and the confidences are to within a factor of "
                f"{self.variation:g} in the odds"
            )
        return "the confidences and the prior are right"

    def model(self) -> ObservationModel:
        prior = inputs.fraction("prior", self.prior)
        return WeightedPositives(self.confidence, prior, self.min_confidence)
