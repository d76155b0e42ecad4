"""Logistic regression by Newton's method."""

import numpy as np
from scipy.special import expit

from wlmc.arrays import Bools, Floats, Ints
from wlmc.regression.shrinkage import Posterior, Quadratic

MAX_STEPS, LONGEST_STEP, SETTLED = 12, 3.0, 0.1
#: A signal can be all but proof, so its terms may be large.
MOST_VARIANCE = 9.0


def fit_logistic(terms: Floats, blocks: Ints, offset: Floats, y: Bools, weight: Floats) -> Floats:
    """The coefficients, by Newton's method, with the priors tuned at each step."""
    coefficients, posterior = np.zeros(terms.shape[1]), None
    for _ in range(MAX_STEPS):
        chance = expit(offset + terms @ coefficients)
        information = (terms.T * (weight * chance * (1 - chance))) @ terms
        pull = terms.T @ (weight * (y - chance)) + information @ coefficients
        quadratic = Quadratic(information, pull, blocks)
        posterior = Posterior.tuned(quadratic, most=MOST_VARIANCE, near=posterior)
        step = posterior.mean - coefficients
        length = float(np.abs(terms @ step).max(initial=0))
        coefficients += step * LONGEST_STEP / max(length, LONGEST_STEP)
        if length < SETTLED:
            break
    return coefficients
