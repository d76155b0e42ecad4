"""Regimes that observe something of every row of one sample."""

import numpy as np

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.labels.arguments import Binary, Number, Probabilities, Rate, Share
from wlmc.labels.base import Supervision
from wlmc.labels.observation import BinaryChannel, ObservationModel, WeightedPositives


class Clean(Supervision):
    """True labels. An audit from these is the oracle.

    Parameters
    ----------
    y : column
        0 or 1 for every row.

    Examples
    --------
    >>> import wlmc
    >>> round(wlmc.audit([0.5] * 100, wlmc.Clean([0, 1, 1, 1] * 25)).ece, 2)
    0.25
    """

    usage = ("",)

    def __init__(self, y: Binary) -> None:
        self.index = inputs.check_aligned({"y": y})
        self.y = inputs.binary("y", self.observed_column("y", y))

    def model(self) -> ObservationModel:
        return BinaryChannel(self.y, 0.0, 1.0)


class Soft(Supervision):
    """Each row's probability of being positive, in place of its label.

    If a model made them, an audit measures agreement with that model.

    Parameters
    ----------
    probability : column
        In [0, 1].

    Examples
    --------
    >>> import wlmc
    >>> round(wlmc.audit([0.5] * 100, wlmc.Soft([0.6, 0.8] * 50)).ece, 2)
    0.2
    """

    usage = ("",)

    def __init__(self, probability: Probabilities) -> None:
        self.index = inputs.check_aligned({"probability": probability})
        probability = self.observed_column("probability", probability)
        self.probability = inputs.probabilities("probability", probability)

    def model(self) -> ObservationModel:
        return BinaryChannel(self.probability, 0.0, 1.0)


class Noisy(Supervision):
    """Labels that were flipped at known rates (Natarajan and others, 2013).

    Parameters
    ----------
    y : column
        The recorded labels, 0 or 1.
    false_positive_rate : float, Estimated or column
        P(recorded 1 | truly 0), for all rows or for each.
    false_negative_rate : float, Estimated or column
        P(recorded 0 | truly 1), for all rows or for each.

    Examples
    --------
    40% are recorded as positive, so the true rate is 50%, and scores of 0.5 are right:

    >>> import wlmc
    >>> y = [1, 1, 0, 0, 0] * 100
    >>> labels = wlmc.Noisy(y, false_positive_rate=0.1, false_negative_rate=0.3)
    >>> round(wlmc.audit([0.5] * 500, labels).ece, 2)
    0.0
    """

    usage = ("--false-positive-rate 0.1 --false-negative-rate 0.3",)
    assumed = ("false_positive_rate", "false_negative_rate")

    def __init__(
        self,
        y: Binary,
        *,
        false_positive_rate: Rate,
        false_negative_rate: Rate,
    ) -> None:
        self.y = inputs.binary("y", self.observed_column("y", y))
        rates = dict(zip(self.assumed, (false_positive_rate, false_negative_rate), strict=True))
        self.false_positive_rate, self.false_negative_rate = (
            inputs.rate(name, self.stated(name, rate)) for name, rate in rates.items()
        )
        self.index = inputs.check_aligned({"y": y, **rates})
        self.model()

    def model(self) -> ObservationModel:
        alpha, beta = (inputs.rate(name, getattr(self, name)) for name in self.assumed)
        useless = np.asarray(alpha + beta > 1 - 1e-9)
        if useless.any():
            raise InputError(
                "false_positive_rate",
                "together with false_negative_rate it must be below 1, "
                "or the labels are no better than chance",
                int(useless.argmax()) if useless.ndim else None,
            )
        return BinaryChannel(self.y, alpha, 1 - beta)


class Pconf(Supervision):
    """Positive rows only, each with its confidence P(Y=1 | x) (Ishida, Niu and Sugiyama, 2018).

    Parameters
    ----------
    confidence : column
        In (0, 1]. It is never clipped, since that biases an audit.
    prior : float or Estimated
        The share of positives in the population.
    min_confidence : float, optional
        A value that no confidence in the population is below, if one is known. Only the
        finite-sample bound needs it.

    Examples
    --------
    Half of the population has a chance of 0.2 and half of 0.8, and the scores say so:

    >>> import wlmc
    >>> confidence = [0.2] * 100 + [0.8] * 400
    >>> wlmc.audit(confidence, wlmc.Pconf(confidence, prior=0.5)).status
    'no fault found'
    """

    usage = ("--prior 0.3",)
    assumed = ("prior",)

    def __init__(
        self, confidence: Probabilities, *, prior: Share, min_confidence: Number = None
    ) -> None:
        self.index = inputs.check_aligned({"confidence": confidence})
        confidence = self.observed_column("confidence", confidence)
        self.confidence = inputs.probabilities("confidence", confidence)
        self.prior, self.min_confidence = self.stated("prior", prior), min_confidence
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
        return "the confidences and the prior are right"

    def model(self) -> ObservationModel:
        prior = inputs.fraction("prior", self.prior)
        return WeightedPositives(self.confidence, prior, self.min_confidence)
