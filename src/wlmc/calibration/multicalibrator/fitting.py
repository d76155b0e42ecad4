"""Fisher scoring on the likelihood, with the priors tuned along the way.

The fit maximises ℓ(θ) / φ − ½ θᵀ V⁻¹ θ, where φ is the dispersion and the diagonal V holds a prior
variance for each block of terms. Each step

1. approximates ℓ / φ by a quadratic, from its gradient and Fisher's information;
2. estimates φ, and chooses the V that maximises that quadratic's marginal likelihood;
3. moves θ towards the posterior mean. `newton` caps the move, and halves it until it gains.

References
----------
McCullagh and Nelder (1989), Generalized Linear Models, 2nd edition, for Fisher scoring.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wlmc.calibration.multicalibrator.dispersion import estimate_dispersion
from wlmc.calibration.multicalibrator.likelihood import Objective, Point
from wlmc.calibration.multicalibrator.model_matrix import Product
from wlmc.inputs.arrays import Floats
from wlmc.models.regression import newton
from wlmc.models.regression.shrinkage import Posterior
from wlmc.progress import progress

#: Most fits take under 10 steps. Scores of exactly 0 or 1 that are wrong can take dozens, so this
#: is a generous judgement.
MAX_STEPS = 80
#: After this many steps the priors and the dispersion stay fixed, so that they cannot cycle. A
#: judgement, which leaves most of the steps for converging under them.
TUNED_STEPS = 30
#: Fitting stops when a step promises less log posterior than this, which is 5% in the odds.
LEAST_PROMISED_GAIN = 0.05

#: The posterior, which holds the prior variances, and the dispersion.
Tuning = tuple[Posterior, float]


@dataclass(frozen=True)
class Fit:
    """The posterior mode, with the priors and the dispersion that it was found under."""

    point: Point
    posterior: Posterior
    dispersion: float
    converged: bool


def maximise_from(objective: Objective, start: Floats | None = None) -> Fit:
    """Fit the fixed terms alone, from these coefficients or from the usual start."""
    start = objective.start() if start is None else start
    rows = objective.rows_at(objective.change(start, []))
    return maximise(objective, objective.at(start, [], rows), [])


def maximise(
    objective: Objective, first: Point, products: Sequence[Product], last: Fit | None = None
) -> Fit:
    """Fit from the ``first`` point. Tuning starts from the ``last`` fit, if there was one."""
    scoring = FisherScoring(objective, first, products, last)
    with progress("Fitting") as bar:

        def step_from(coefficients: Floats) -> newton.NewtonStep:
            bar.update()
            return scoring.step_from(coefficients)

        coefficients, converged = newton.maximise(step_from, first.coefficients, MAX_STEPS)
    if not scoring.is_at_maximum:
        scoring.move_to(coefficients)
        scoring.widen_priors()
    return Fit(scoring.point, scoring.posterior, scoring.dispersion, bool(converged))


class FisherScoring:
    """A fit under way: where it stands, and the priors and dispersion that are tuned to that."""

    def __init__(
        self, objective: Objective, point: Point, products: Sequence[Product], last: Fit | None
    ) -> None:
        self.objective = objective
        self.point = point
        self.products = products
        self.steps = 0
        self.is_at_maximum = False
        #: The rows where the line search last looked, which is where an accepted step ends.
        self.last_tried = point.rows
        earlier = None if last is None else (last.posterior, last.dispersion)
        self.posterior, self.dispersion = tuned(objective, point, earlier)

    def step_from(self, coefficients: Floats) -> newton.NewtonStep:
        """The step s to the posterior mean. It promises a gain of ½ sᵀ (H / φ + V⁻¹) s."""
        if self.steps:
            self.move_to(coefficients)
            self.retune()
        self.steps += 1
        point = self.point
        variance = self.posterior.prior_variance
        step = self.posterior.mean - coefficients
        promised = step @ point.information @ step / self.dispersion + step @ (step / variance)
        self.is_at_maximum = bool(promised / 2 < LEAST_PROMISED_GAIN)
        if self.is_at_maximum:
            return newton.NewtonStep(0 * step, 0.0, settled=True)
        moves = self.objective.change(step, self.products)

        def gain(share: float) -> float:
            """What this share of the step really adds to the log posterior."""
            self.last_tried = self.objective.rows_at(point.rows.change + share * moves)
            likelihood = (self.last_tried.log_likelihood - point.rows.log_likelihood).sum()
            penalty = (coefficients + share * step / 2) @ (share * step / variance)
            return float(likelihood / self.dispersion - penalty)

        return newton.NewtonStep(step, self.objective.length(moves), settled=False, gain=gain)

    def move_to(self, coefficients: Floats) -> None:
        """Take the derivatives at the coefficients that the line search accepted."""
        if not np.array_equal(coefficients, self.point.coefficients):
            self.point = self.objective.at(coefficients, self.products, self.last_tried)

    def retune(self) -> None:
        """Bring the posterior up to date, and in the early steps the priors and dispersion too."""
        if self.steps <= TUNED_STEPS:
            earlier = self.posterior, self.dispersion
            self.posterior, self.dispersion = tuned(self.objective, self.point, earlier)
        elif self.steps == TUNED_STEPS + 1:
            self.widen_priors()
        else:
            quadratic = self.point.quadratic(self.dispersion)
            self.posterior = Posterior.of(quadratic, self.posterior.prior_variance)

    def widen_priors(self) -> None:
        """Raise each block's prior variance to at least the mean square of its coefficients.

        Where a rate is near 0 the likelihood is flat on one side. Tuning then takes a term that is
        badly needed for one that does nothing, and shrinks its prior to a point.
        """
        block = self.point.block
        squares = np.bincount(block, self.point.coefficients**2)
        mean_square = squares[block] / np.bincount(block)[block]
        variance = np.maximum(self.posterior.prior_variance, mean_square)
        self.posterior = Posterior.of(self.point.quadratic(self.dispersion), variance)


def tuned(objective: Objective, point: Point, last: Tuning | None) -> Tuning:
    """Tune the priors and the dispersion at this point, starting from the ``last`` tuning."""
    posterior, dispersion = last or (None, estimate_dispersion(objective, point, None))
    if objective.is_simple:
        dispersion = estimate_dispersion(objective, point, None)
    else:
        # Here each needs the other, so the priors are first tuned under the last dispersion.
        posterior = Posterior.retuned(point.quadratic(dispersion), posterior)
        dispersion = estimate_dispersion(objective, point, posterior)
    return Posterior.retuned(point.quadratic(dispersion), posterior), dispersion
