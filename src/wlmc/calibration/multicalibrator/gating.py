"""Find a correction, and keep as much of it as the evidence supports."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import expit

from wlmc.arrays import Floats, Ints
from wlmc.calibration.multicalibrator import fitting, search
from wlmc.calibration.multicalibrator.design import Design, Product
from wlmc.calibration.multicalibrator.likelihood import Objective
from wlmc.labels import Likelihood
from wlmc.labels.forms import both_outcomes

SEARCH_ROUNDS = 3
#: Log Bayes factors against "nothing is wrong": the least that any change needs, and that at which
#: a fault is as likely as not, and half of the change is made.
GATE, EVEN_ODDS = 2.5, 4.0
#: The same where imputed labels shape the change. They make it steadier than its evidence alone
#: could, so a needless one does less harm.
IMPUTED_GATE, IMPUTED_EVEN_ODDS = 0.75, 1.0


@dataclass(frozen=True)
class Correction:
    """``change`` is what the coefficients add to each fitting row's logit."""

    objective: Objective
    coefficients: Floats
    products: list[Product]
    change: Floats
    log_evidence: float
    converged: bool

    def gated(self, evidence: float, gate: float = GATE, even_odds: float = EVEN_ODDS) -> Self:
        share = expit(evidence - even_odds) * (evidence > gate)
        kept = {"coefficients": share * self.coefficients, "change": share * self.change}
        return replace(self, log_evidence=evidence, **kept)

    def plus(self, other: Self) -> Self:
        shared = len(self.coefficients) - len(self.products)
        (own, own_rest), (more, more_rest) = (
            np.split(c.coefficients, [shared]) for c in (self, other)
        )
        return replace(
            self,
            coefficients=np.concatenate([own + more, own_rest, more_rest]),
            products=self.products + other.products,
            change=self.change + other.change,
            converged=self.converged and other.converged,
        )


def correction(design: Design, law: Likelihood, unit: Ints | None) -> Correction:
    direct = searched(Objective(design, law, unit), fitting.start(design))
    if law.imputed is None or direct.log_evidence <= IMPUTED_GATE:
        return direct.gated(direct.log_evidence)
    # The imputed labels give the shape, and the unbiased ones the evidence for any change.
    soft = replace(law, outcome=both_outcomes(law.imputed), imputed=None)
    shaped = searched(Objective(design, soft, unit), fitting.start(design))
    shaped = shaped.gated(direct.log_evidence, IMPUTED_GATE, IMPUTED_EVEN_ODDS)
    # With enough of them, the unbiased ones also mend what the imputation got wrong.
    on_top = Objective(design, replace(law, offset=law.offset + shaped.change), unit)
    rest = searched(on_top, 0 * fitting.start(design))
    return shaped.plus(rest.gated(rest.log_evidence)) if rest.log_evidence > GATE else shaped


def searched(objective: Objective, start: Floats) -> Correction:
    """Fit, add the products that the data ask for, and fit again."""
    design = objective.design
    products: list[Product] = []
    fit = fitting.maximise(objective, start, products)
    for _ in range(SEARCH_ROUNDS):
        candidates, fitted = search.shortlist(design, fit, products), fit.point.coefficients
        with_all = objective.at(np.pad(fitted, (0, len(candidates))), products + candidates)
        prices = np.array([search.price(design, product) for product in candidates])
        found = search.select(with_all.quadratic(fit.dispersion), prices, fit.posterior)
        if not found:
            break
        products += [candidates[position] for position in found]
        fit = fitting.maximise(objective, np.pad(fitted, (0, len(found))), products, fit)
    point, evidence = fit.point, log_evidence(objective, fit, products)
    return Correction(
        objective, point.coefficients, products, point.change, evidence, bool(fit.converged)
    )


def log_evidence(objective: Objective, fit: fitting.Fit, products: list[Product]) -> float:
    """The log of the Bayes factor for a fault, by Laplace's approximation."""
    beta, posterior = fit.point.coefficients, fit.posterior
    cost = beta @ (beta / posterior.prior_variance) / 2 + posterior.complexity
    cost += sum(search.price(objective.design, product) for product in products)
    gains = objective.gains(fit.point.change)
    # A term can fit one whole cluster, and hide its noise. So clusters must agree beyond the cost.
    agreed = objective.agreed(gains) - (0 if objective.unit is None else cost)
    return float(min(gains.sum() / fit.dispersion - cost, agreed))
