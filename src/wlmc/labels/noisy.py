"""Labels that were recorded with errors, at known rates."""

from typing import ClassVar

import numpy as np

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Ints
from wlmc.inputs.classes import Classes, classes_of_one_column, is_target, matched_labels
from wlmc.labels.arguments import Binary, Confusion, Number, Rate
from wlmc.labels.base import Supervision
from wlmc.labels.observation import BinaryChannel, Channel, ObservationModel
from wlmc.labels.stochastic import StochasticMatrix
from wlmc.labels.variation import USUAL_VARIATION, checked_variation

#: The least 1 − α − β, by which the weights are divided. Any less is 0, but for rounding.
MIN_CONTRAST = 1e-9


class Noisy(Supervision):
    """Labels that were flipped at known rates.

    Give both rates, or a confusion matrix.

    Parameters
    ----------
    y : column
        The recorded labels, 0 or 1. If the scores are a table, a column's name or position.
    false_positive_rate : float, Estimated or column
        P(recorded 1 | truly 0), for all rows or for each.
    false_negative_rate : float, Estimated or column
        P(recorded 0 | truly 1), for all rows or for each.
    confusion : table
        For any number of classes, ``confusion[true, recorded]``, with rows that sum to 1. A frame
        or a dict of dicts is matched to the scores by name. Entries may be `Estimated`.
    variation : float
        The factor by which a row's odds of each error may differ from the stated ones.
        1 means exactly even.

    References
    ----------
    Natarajan, Dhillon, Ravikumar and Tewari (2013), Learning with noisy labels, NeurIPS.

    Patrini, Rozza, Menon, Nock and Qu (2017), Making deep neural networks robust to label noise: a
    loss correction approach, CVPR.

    Examples
    --------
    40% are recorded as positive, so the true rate is 50%, and scores of 0.5 are right:

    >>> import wlmc
    >>> y = [1, 1, 0, 0, 0] * 100
    >>> labels = wlmc.Noisy(y, false_positive_rate=0.1, false_negative_rate=0.3)
    >>> round(wlmc.audit([0.5] * 500, labels).ece, 2)
    0.0
    """

    per_row = ("y", "false_positive_rate", "false_negative_rate")
    usage: ClassVar[tuple[str, ...]] = ("--false-positive-rate 0.1 --false-negative-rate 0.3",)
    assumed: tuple[str, ...] = ("false_positive_rate", "false_negative_rate")

    def __init__(
        self,
        y: Binary,
        *,
        false_positive_rate: Rate = None,
        false_negative_rate: Rate = None,
        confusion: Confusion = None,
        variation: Number = USUAL_VARIATION,
    ) -> None:
        self.variation = checked_variation(variation)
        self.y = inputs.class_labels("y", self.observed_column("y", y))
        rates = dict(zip(self.assumed, (false_positive_rate, false_negative_rate), strict=True))
        self.index = inputs.check_aligned({"y": y, **rates})
        for name, rate in rates.items():
            if rate is None and confusion is None:
                raise InputError(name, "is needed, unless a confusion matrix is given")
            if rate is not None and confusion is not None:
                raise InputError(name, "has no use beside a confusion matrix")
            if rate is not None:
                setattr(self, name, inputs.rate(name, self.stated(name, rate)))
        if confusion is None:
            self._checked_rates()
        else:
            self.assumed = ()
            self._state_matrix("confusion", confusion)
            self._checked_confusion()

    def match(self, classes: Classes | None) -> None:
        if self.matrices:
            matrix = self._checked_confusion()
            self.classes = classes or classes_of_one_column("confusion", matrix.classes)
            self.matrices = {"confusion": matrix.for_classes(self.classes, is_square=True)}
        else:
            super().match(classes)
        self.y = matched_labels("y", self.y, classes, self.is_observed)

    def _checked_rates(self) -> tuple[Rate, Rate]:
        """α and β, each a number or (rows,)."""
        alpha, beta = (inputs.rate(name, getattr(self, name)) for name in self.assumed)
        useless = np.asarray(alpha + beta > 1 - MIN_CONTRAST)
        if useless.any():
            raise InputError(
                "false_positive_rate",
                "together with false_negative_rate it must be below 1, "
                "or the labels are no better than chance",
                int(useless.argmax()) if useless.ndim else None,
            )
        return alpha, beta

    def _checked_confusion(self) -> StochasticMatrix:
        matrix = self.matrices["confusion"]
        if len(matrix.keys) != len(matrix.classes):
            raise InputError("confusion", f"must be square, but has shape {matrix.values.shape}")
        if matrix.is_singular:
            cause = "the matrix is singular, so the labels cannot tell all the classes apart"
            raise InputError("confusion", cause)
        return matrix

    def model(self) -> ObservationModel:
        if not self.matrices:
            alpha, beta = self._checked_rates()
            return BinaryChannel(matched_labels("y", self.y, None), alpha, 1 - beta)
        if self.classes is None:
            return self.for_classes(None).model()
        matrix = self._checked_confusion()
        recorded = self.y.astype(int, copy=False)
        return Channel(recorded, matrix.values.T, matrix.unbiased, self.target)

    def discrete_labels(self) -> Ints | None:
        if self.target is None or np.ndim(self.target) == 2:
            return super().discrete_labels()
        return is_target(self.y, self.target).view(np.uint8)


class Complementary(Noisy):
    """For each row, one class that it is not.

    That class must be drawn evenly from the wrong ones. If it is not, use `Noisy`, with a confusion
    matrix whose diagonal is 0.

    Parameters
    ----------
    y : column
        The name or the position of a column of the scores.
    variation : float
        The factor by which a row's odds of each wrong class may differ from even ones.
        1 means exactly even.

    References
    ----------
    Ishida, Niu, Hu and Sugiyama (2017), Learning from complementary labels, NeurIPS.

    Examples
    --------
    No row is said not to be a cat, so all of them are cats:

    >>> import wlmc
    >>> scores = {"cat": [0.4] * 200, "dog": [0.3] * 200, "bird": [0.3] * 200}
    >>> round(wlmc.audit(scores, wlmc.Complementary(["dog", "bird"] * 100)).accuracy, 2)
    1.0
    """

    usage = ("",)
    assumed = ()

    def __init__(self, y: Binary, *, variation: Number = USUAL_VARIATION) -> None:
        self.variation = checked_variation(variation)
        self.index = inputs.check_aligned({"y": y})
        self.y = inputs.class_labels("y", self.observed_column("y", y))

    @property
    def condition(self) -> str:
        even = "each label was drawn evenly from its row's wrong classes"
        if self.varies:
            return f"{even}, to within a factor of {self.variation:g} in the odds"
        return even

    def match(self, classes: Classes | None) -> None:
        """The confusion matrix has 0 on its diagonal, and 1 / (classes − 1) elsewhere."""
        self.classes = classes or Classes.numbered(2)
        count = len(self.classes)
        evenly = (1 - np.eye(count)) / (count - 1)
        matrix = StochasticMatrix("confusion", evenly, self.classes.names, self.classes, entries={})
        self.matrices = {"confusion": matrix}
        self.y = matched_labels("y", self.y, classes, self.is_observed)

    def model(self) -> ObservationModel:
        return super().model() if self.matrices else self.for_classes(None).model()
