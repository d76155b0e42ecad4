"""The usual group-blind calibrators, fitted from weak labels. They ignore ``groups``."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax

from wlmc.arrays import Floats, chunks
from wlmc.calibration.base import Corrector
from wlmc.calibration.logits import ROWS_AT_ONCE, class_logits, from_logits, logits
from wlmc.calibration.multicalibrator.imputing import with_outcome_model
from wlmc.groups import Grouped
from wlmc.labels import Weights
from wlmc.rows import Rows
from wlmc.stats.losses import nonnegative_log_loss
from wlmc.stats.marginals import per_mass
from wlmc.stats.witnesses import Bins

#: A pull towards no change, which only matters when the loss alone has no minimum.
RIDGE = 1e-6
#: A slope stays above this, so that its temperature is finite.
LEAST_SLOPE = 1e-4


class PlattScaling(Corrector):
    """A baseline that ignores groups: logit p = ``slope_`` · logit f + ``intercept_``.

    References
    ----------
    Platt (1999), Probabilistic outputs for support vector machines, Advances in Large Margin
    Classifiers.
    Kiryo, Niu, du Plessis and Sugiyama (2017), Positive-unlabeled learning with non-negative risk
    estimator, NeurIPS, for the loss.

    Examples
    --------
    >>> import wlmc
    >>> model = wlmc.PlattScaling().fit([0.1] * 4 + [0.9] * 4, wlmc.Clean([0, 0, 0, 1, 0, 1, 1, 1]))
    >>> model.predict([0.1, 0.9]).round(2)
    array([0.25, 0.75])
    """

    _kind = "platt"
    _bounds: tuple[tuple[float | None, float | None], ...] = ((None, None), (None, None))

    def learn(self, rows: Rows, validation: Rows | None) -> None:
        from scipy.optimize import minimize  # Slow to import, and not needed to predict.

        # Summing over equal scores, in order, makes the fit the same for any order of rows.
        distinct, position = np.unique(logits(rows.scores), return_inverse=True)
        by_row = rows.labels.weights()
        sums = (np.bincount(position, values) for values in (by_row.positive, by_row.total))
        weights = Weights(*(values.astype(float).round(14) for values in sums))
        terms, unchanged = np.column_stack([distinct, np.ones_like(distinct)]), np.array([1.0, 0])

        def objective(line: Floats) -> tuple[float, Floats]:
            loss, gradient = nonnegative_log_loss(terms @ line, weights)
            change = line - unchanged
            return loss + RIDGE * change @ change, gradient @ terms + 2 * RIDGE * change

        # From a flat line both classes' parts of the loss are positive, so its slope is true.
        options = {"ftol": 1e-13, "gtol": 1e-9}
        best = minimize(objective, [0, 0], jac=True, bounds=self._bounds, options=options)
        self.slope_, self.intercept_ = best.x.tolist()
        self._clips = False

    def correct(self, scores: Floats, groups: pd.DataFrame) -> Floats:
        return from_logits(self.slope_ * logits(scores, self._clips) + self.intercept_, self._clips)

    def _state(self) -> dict[str, Any]:
        return {"slope": self.slope_, "intercept": self.intercept_, "clips": self._clips}

    def _restore(self, state: dict[str, Any]) -> None:
        self.slope_, self.intercept_ = state["slope"], state["intercept"]
        self._clips = state["clips"]


class TemperatureScaling(PlattScaling):
    """A baseline that ignores groups: logit p = logit f / ``temperature_``.

    With several classes, p = softmax(log f / ``temperature_``).

    References
    ----------
    Guo, Pleiss, Sun and Weinberger (2017), On calibration of modern neural networks, ICML.

    Examples
    --------
    >>> import wlmc
    >>> model = wlmc.TemperatureScaling().fit([0.9] * 4, wlmc.Clean([0, 1, 1, 1]))
    >>> round(model.temperature_, 2)
    2.0
    """

    _kind, takes_classes = "temperature", True
    _bounds = ((LEAST_SLOPE, None), (0.0, 0.0))

    def learn(self, rows: Rows, validation: Rows | None) -> None:
        from scipy.optimize import minimize_scalar  # Slow to import, and not needed to predict.

        if not rows.has_several_classes:
            return super().learn(rows, validation)
        everyone = Grouped.of_everyone(len(rows.scores)).membership
        weights = with_outcome_model(rows, everyone).labels.class_weights()
        logs = class_logits(rows.scores)

        def objective(log_slope: float) -> float:
            by_class = np.zeros(logs.shape[1])
            for part in chunks(len(logs), ROWS_AT_ONCE):
                scaled = log_softmax(np.exp(log_slope) * logs[part], axis=1)
                by_class -= (weights[part] * scaled).sum(axis=0)
            # As in `nonnegative_log_loss`, no class's part may fall below 0.
            return float(by_class.clip(0).sum() + RIDGE * np.expm1(log_slope) ** 2)

        best = minimize_scalar(objective, bounds=np.log([LEAST_SLOPE, 1 / LEAST_SLOPE]))
        self.slope_, self.intercept_, self._clips = float(np.exp(best.x)), 0.0, False
        return None

    def correct(self, scores: Floats, groups: pd.DataFrame) -> Floats:
        if scores.ndim == 1:
            return super().correct(scores, groups)
        return np.asarray(softmax(self.slope_ * class_logits(scores), axis=1))

    @property
    def temperature_(self) -> float:
        return float(1 / self.slope_)


class HistogramBinning(Corrector):
    """A baseline that ignores groups: each score becomes its bin's estimated rate.

    A bin with no positive mass is left alone.

    Parameters
    ----------
    bins : int
        How many bins of equal width.

    References
    ----------
    Zadrozny and Elkan (2001), Obtaining calibrated probability estimates from decision trees and
    naive Bayesian classifiers, ICML.

    Examples
    --------
    >>> import wlmc
    >>> wlmc.HistogramBinning().fit([0.15] * 4, wlmc.Clean([1, 1, 1, 0])).predict([0.11, 0.55])
    array([0.75, 0.55])
    """

    _kind = "histogram"

    def __init__(self, *, bins: int = 10) -> None:
        self.bins = bins

    def learn(self, rows: Rows, validation: Rows | None) -> None:
        weights, bins = rows.labels.weights(), Bins(self.bins).at(rows.scores)
        positive, total = (
            np.bincount(bins.index[0], weight, bins.size).astype(float)
            for weight in (weights.positive, weights.total)
        )
        self.rates_ = per_mass(positive, total).clip(0, 1)

    def correct(self, scores: Floats, groups: pd.DataFrame) -> Floats:
        rates = self.rates_[Bins(len(self.rates_)).at(scores).index[0]]
        return np.where(np.isnan(rates), scores, rates)

    def _state(self) -> dict[str, Any]:
        return {"rates": [None if np.isnan(rate) else rate for rate in self.rates_.tolist()]}

    def _restore(self, state: dict[str, Any]) -> None:
        self.rates_ = np.array(state["rates"], dtype=float)
