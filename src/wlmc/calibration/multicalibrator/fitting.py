"""Fisher scoring on the likelihood, with the priors tuned along the way."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wlmc.arrays import Floats
from wlmc.calibration.multicalibrator.design import SLOPE, TAILS, Design, Product
from wlmc.calibration.multicalibrator.likelihood import Objective, Point
from wlmc.regression.shrinkage import Posterior

MAX_STEPS, MAX_HALVINGS = 80, 30
#: After this many steps the priors and the dispersion stay fixed, so that they cannot cycle.
TUNED_STEPS = 30
#: Fitting stops when a step promises, or gains, less log-likelihood than this.
TOLERANCE = 0.05
#: The most that one step may move a logit. Near 0 or 1 a row holds almost no information, so a
#: full step would throw it far past its rate, to where the likelihood is flat and it stays.
LONGEST_STEP = 3.0

#: The priors, by way of their posterior, and the dispersion.
Tuning = tuple[Posterior, float]


@dataclass(frozen=True)
class Fit:
    point: Point
    posterior: Posterior
    dispersion: float
    converged: bool


def start(design: Design) -> Floats:
    """Scores drawn in from 0 and 1, where a weak label's likelihood is flat."""
    coefficients = np.zeros(len(design.blocks_of_terms(0)))
    coefficients[[SLOPE, TAILS]] = -0.3, -1.0
    return coefficients


def tuned(objective: Objective, point: Point, last: Tuning | None) -> Tuning:
    """The priors and the dispersion, each of which needs the other."""
    posterior, dispersion = last or (None, objective.dispersion(point, None))
    if not objective.is_simple:
        posterior = Posterior.retuned(point.quadratic(dispersion), posterior)
    dispersion = objective.dispersion(point, None if objective.is_simple else posterior)
    return Posterior.retuned(point.quadratic(dispersion), posterior), dispersion


def allowing(point: Point, variance: Floats, dispersion: float) -> Posterior:
    """With priors that are at least as wide as the coefficients that were found.

    Where a rate is near 0 the likelihood is flat on one side. Tuning then takes a term that is
    badly needed for one that does nothing, and shrinks its prior to a point.
    """
    squares = np.bincount(point.block, point.coefficients**2)[point.block]
    needed = squares / np.bincount(point.block)[point.block]
    return Posterior.of(point.quadratic(dispersion), np.maximum(variance, needed))


def maximise(
    objective: Objective, first: Floats, products: Sequence[Product], last: Fit | None = None
) -> Fit:
    """From the ``first`` coefficients, and the tuning of the ``last`` fit, if there was one."""
    point = objective.at(first, products)
    earlier = None if last is None else (last.posterior, last.dispersion)
    posterior, dispersion = tuned(objective, point, earlier)
    for steps in range(MAX_STEPS):
        step, variance = posterior.mean - point.coefficients, posterior.prior_variance
        promised = step @ point.information @ step / dispersion + step @ (step / variance)
        if promised / 2 < TOLERANCE:
            return Fit(point, posterior, dispersion, converged=True)
        trial = objective.at(point.coefficients + step, products)
        share, gain, held_back = line_search(objective, point, trial, variance, dispersion)
        if share == 0:
            break
        point = trial if share == 1 else objective.at(point.coefficients + share * step, products)
        if gain < TOLERANCE / 10 and not held_back:
            return Fit(point, allowing(point, variance, dispersion), dispersion, converged=True)
        if steps < TUNED_STEPS:
            posterior, dispersion = tuned(objective, point, (posterior, dispersion))
        elif steps == TUNED_STEPS:
            posterior = allowing(point, variance, dispersion)
        else:
            posterior = Posterior.of(point.quadratic(dispersion), variance)
    # With very many rows, rounding can hide a gain that is too small to matter.
    settled = np.abs(trial.change - point.change).max() < 1e-3
    return Fit(point, allowing(point, variance, dispersion), dispersion, settled)


def line_search(
    objective: Objective, point: Point, trial: Point, variance: Floats, dispersion: float
) -> tuple[float, float, bool]:
    """The share of the way to take, its gain, and whether `LONGEST_STEP` set that share."""
    direction, step = trial.change - point.change, trial.coefficients - point.coefficients
    share = longest = LONGEST_STEP / max(float(np.abs(direction).max()), LONGEST_STEP)
    for _ in range(MAX_HALVINGS):
        reached = trial.log_likelihood
        if share < 1:
            reached = float(objective.log_likelihoods(point.change + share * direction).sum())
        penalty = (point.coefficients + share * step / 2) @ (share * step / variance)
        if (gain := (reached - point.log_likelihood) / dispersion - penalty) > 0:
            return share, float(gain), share == longest < 1
        share /= 2
    return 0.0, 0.0, False
