"""Test on held-out rows whether the scores are off in the direction that the search predicted.

With xᵢ the predicted error in row i's logit and v the efficient weight, the statistic is

    S = Σᵢ xᵢ v(fᵢ) (aᵢ − bᵢ fᵢ).

It is the audit's score statistic, for one direction that was fixed before these rows were seen. So
it needs no correction for the many directions that were searched.

References
----------
Feng and others (2024), Is this model reliable for everyone? Testing for strong calibration, and
Zhang, Ding and Yang (2023), Is a classification procedure good enough?, also learn where to look on
some rows and test on the others. Their statistics differ from this one.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtr

from wlmc.auditing.directions import efficient_weights
from wlmc.inputs.arrays import Floats, Ints
from wlmc.labels import Batch
from wlmc.stats import Columns, Contrast, SufficientStatistics, Sums
from wlmc.stats.law import Law
from wlmc.stats.marginals import indicators
from wlmc.stats.saddlepoint import deviates

#: Predictions are rounded to steps of this share of their root mean square. Rounding to a step h
#: adds the variance h²/12, so it costs 0.5% of the information.
PREDICTION_STEP = 0.25
#: They are cut off at this many steps, which is four root mean squares, so that a few rows cannot
#: be the whole test. A judgement.
MOST_PREDICTION_STEPS = 16
#: Noisy labels get no efficient weight at a score of 0 or 1, where a score can be most wrong. So no
#: weight is less than this share of the largest. A judgement.
LEAST_EFFICIENT_WEIGHT = 0.1


def in_steps(predicted: Floats, weight: Floats | None) -> Floats:
    """Round a prediction to a whole number of steps, so that its rows fall into a few cells."""
    root_mean_square = np.sqrt(np.average(predicted**2, weights=weight))
    step = PREDICTION_STEP * (root_mean_square or 1)
    return np.round(predicted / step).clip(-MOST_PREDICTION_STEPS, MOST_PREDICTION_STEPS)


def p_value_along(batch: Batch, direction: Floats) -> float:
    """The p-value of S, against the alternative that it is above 0.

    ``direction`` is each row's x: how far its logit is thought to be too low, on any scale. It must
    have few distinct values.
    """
    if not direction.any():
        return 1.0
    law = batch.labels.outcome_law
    cell, by_cell = cells_of(law.link(law.away_from_ends(batch.scores)), direction)
    statistics = SufficientStatistics.of(batch, indicators(cell, len(by_cell)))
    sums = Sums(statistics, Columns.plain(len(by_cell)))
    efficient = efficient_weights(sums, law.away_from_ends(sums.mean_score))
    contrast = Contrast.over(by_cell[None], efficient.clip(LEAST_EFFICIENT_WEIGHT))
    z = deviates(sums, Law.of(sums), contrast, sums.variance(contrast))[0, 0]
    if batch.labels.uncertainty.size:
        # An estimated rate's error is in both halves, so the search may have learned its sign.
        return float(2 * ndtr(-abs(z)))
    return float(ndtr(-z))


def cells_of(logits: Floats, direction: Floats) -> tuple[Ints, Floats]:
    """Put rows in one cell if they share a value of the direction, and a whole part of the logit.

    The logit matters since the law of a cell is that of its mean score. This returns each row's
    cell, and each cell's direction.
    """
    band = np.floor(logits).astype(int)
    value_number, values = pd.factorize(direction, sort=True)
    cell, keys = pd.factorize(band * len(values) + value_number, sort=True)
    return cell, values[keys % len(values)]
