"""Fit a correction with its search, and say how much evidence there is for it.

References
----------
Kass and Raftery (1995), Bayes factors.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from wlmc.calibration.multicalibrator import fitting, search
from wlmc.calibration.multicalibrator.likelihood import TINY_DIVISOR, Objective
from wlmc.calibration.multicalibrator.model_matrix import Product
from wlmc.inputs.arrays import Floats
from wlmc.inputs.randomness import stream
from wlmc.models.regression.shrinkage import Posterior
from wlmc.progress import progress
from wlmc.stats.gaussian import square_root
from wlmc.stats.margins import as_gaussian

#: Each round of the search can extend the last one's products by a condition, and costs a new fit.
#: A judgement between depth and time.
SEARCH_ROUNDS = 3
#: So many draws from the posterior give a variance to within a quarter, as √(2/32) = ¼.
POSTERIOR_DRAWS = 32


@dataclass(frozen=True)
class Correction:
    """A change of the logits, and the evidence for it.

    Attributes
    ----------
    objective : the log-likelihood that it was fitted to.
    coefficients : θ, for the fixed terms and then for each product.
    products : the intersections that the search added.
    change : δ = θ · t(x) for each fitting row, (rows,) or (classes, rows).
    log_evidence : B, the log of the Bayes factor against no change.
    converged : whether every fit behind it converged.
    error_draws : gives random draws of the error in the change, which the safe step allows for.
        `times` and `plus` leave it as it is.
    """

    objective: Objective
    coefficients: Floats
    products: list[Product]
    change: Floats
    log_evidence: float
    converged: bool
    error_draws: Callable[[], Iterator[Floats]]

    @classmethod
    def of(cls, objective: Objective, fit: fitting.Fit, products: list[Product]) -> Self:
        return cls(
            objective=objective,
            coefficients=fit.point.coefficients,
            products=products,
            change=fit.point.rows.change,
            log_evidence=log_bayes_factor_of(objective, fit, products),
            converged=fit.converged,
            error_draws=partial(posterior_errors, objective, fit.posterior, products),
        )

    def times(self, share: float) -> Self:
        """This share of the change."""
        return replace(self, coefficients=share * self.coefficients, change=share * self.change)

    def plus(self, other: Self) -> Self:
        """The sum of two changes. Their fixed terms are the same, and each keeps its products."""
        n_fixed = len(self.coefficients) - len(self.products)
        fixed = self.coefficients[:n_fixed] + other.coefficients[:n_fixed]
        coefficients = [fixed, self.coefficients[n_fixed:], other.coefficients[n_fixed:]]
        return replace(
            self,
            coefficients=np.concatenate(coefficients),
            products=self.products + other.products,
            change=self.change + other.change,
            converged=self.converged and other.converged,
        )


def fit_and_search(objective: Objective, start: Floats) -> Correction:
    """Fit the fixed terms from ``start``. Then, round by round, add products and fit again."""
    without_products = fitting.maximise_from(objective, start)
    fit = without_products
    products: list[Product] = []
    for _ in progress("Searching for intersections", range(SEARCH_ROUNDS), unit="rounds"):
        added = search.next_products(objective, fit, products)
        if added is None:
            break
        new_products, point = added
        products = products + new_products
        fit = fitting.maximise(objective, point, products, last=fit)
    full = Correction.of(objective, fit, products)
    if not products or not objective.is_imputed:
        return full
    # A product can chase one gold label, whose unbiased outcome lies far outside [0, 1]. That
    # multiplies the dispersion, and would hide a fault that is plain without it.
    plain = Correction.of(objective, without_products, [])
    return plain if plain.log_evidence > full.log_evidence else full


def log_bayes_factor_of(objective: Objective, fit: fitting.Fit, products: list[Product]) -> float:
    """B, the log of the Bayes factor for this fit against no change, by Laplace's approximation.

        B = (ℓ(θ) − ℓ(0)) / φ − cost
        cost = ½ θᵀ V⁻¹ θ + ½ log det(I + V H / φ) + the products' search penalties

    V holds the prior variances, H is the information and φ the dispersion. Two guards of our own
    then lower B where a few units carry it: `student_gain` and `agreed_gain`.
    """
    coefficients = fit.point.coefficients
    posterior = fit.posterior
    prior_cost = float(coefficients @ (coefficients / posterior.prior_variance) / 2)
    penalties = sum(search.search_penalty(objective.matrix, product) for product in products)
    cost = prior_cost + posterior.complexity + penalties
    gains = objective.gains(fit.point.rows)
    dispersion = objective.dispersion_if_right(fit.point.rows, fit.dispersion)
    laplace = student_gain(objective, gains.sum() / dispersion) - cost
    ceiling = agreed_gain(objective, gains)
    if objective.unit is not None or objective.has_heavy_tails:
        # A term can fit a cluster or an outlier and hide its noise, so the cost counts here too.
        ceiling -= cost
    return float(min(laplace, ceiling))


def student_gain(objective: Objective, gain: float) -> float:
    """The gain in log-likelihood, lowered if a few heavy units decide the dispersion.

    A gain is z²/2. With unequal weights z is only Student's t, on n − 1 degrees of freedom, where
    n = (Σd)² / Σd² over the units' weights. So z gives way to the Gaussian deviate that is as rare.
    """
    if gain <= 0 or objective.has_equal_weights:
        return gain
    weight = objective.unit_weight
    effective_units = weight.sum() ** 2 / (weight @ weight)
    z = as_gaussian(np.sqrt(2 * gain), max(effective_units - 1, 1))
    return float(z**2 / 2)


def agreed_gain(objective: Objective, gains: Floats) -> float:
    """The most that the units' ``gains`` can count for: 2 (Σ gains)² / Var(Σ gains).

    A gain of z²/2 lies z/2 of its standard errors above 0, so one that lies t above is worth 2t².
    One unit alone gives 2, which passes no gate. An exact likelihood needs no such check.
    """
    if objective.is_simple and objective.hard_labels:
        return np.inf
    weight = objective.unit_weight
    deviations = gains - gains.sum() * weight / weight.sum()
    units = np.count_nonzero(weight)
    variance = deviations @ deviations * units / max(units - 1, 1)
    return float(2 * gains.sum() ** 2 / max(variance, TINY_DIVISOR))


def posterior_errors(
    objective: Objective, posterior: Posterior, products: list[Product]
) -> Iterator[Floats]:
    """Draws of the error in the fitting rows' change: e · t(x), with e ~ N(0, Σ)."""
    root = square_root(posterior.covariance)
    standard = stream(0, "posterior").standard_normal((POSTERIOR_DRAWS, len(root)))
    for error in standard @ root:
        yield objective.change(error, products)
