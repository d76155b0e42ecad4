"""Fisher scoring on the likelihood of what was observed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from wlmc.arrays import Floats
from wlmc.correction.multicalibrator.design import SLOPE, TAILS, Design, Product
from wlmc.correction.multicalibrator.evidence import Posterior, Quadratic
from wlmc.supervision import Supervision

MAX_STEPS, MAX_HALVINGS = 25, 8
#: Fitting stops when a full step promises less log-likelihood than this.
TOLERANCE = 0.05
#: Rows' worth of belief in the usual variance, so that a few soft labels are not taken as exact.
PRIOR_ROWS = 5


@dataclass(frozen=True)
class Point:
    """Coefficients, with the log-likelihood and its derivatives there.

    ``row_score`` and ``row_information`` are the derivatives in each row's logit. All of them
    are to be divided by the ``dispersion``.
    """

    coefficients: Floats
    log_likelihood: float
    row_score: Floats
    row_information: Floats
    dispersion: float
    quadratic: Quadratic


class Objective:
    def __init__(self, design: Design, labels: Supervision) -> None:
        form, rows = labels.form(), len(design.scores)
        law, self.design, self.pair = form.likelihood(), design, form.sampling().pair
        self.outcome, self.base, self.contrast = np.broadcast_arrays(
            law.outcome, law.if_negative, law.if_positive - law.if_negative
        )
        self.offset, self.weight = design.logits + law.offset, np.broadcast_to(law.weight, rows)
        self.hard_labels = bool(np.all((law.outcome == 0) | (law.outcome == 1)))

    def at_rows(self, rows: slice, change: Floats | float) -> tuple[float, Floats, Floats]:
        """The log-likelihood, and each row's score and information."""
        outcome, contrast, weight = self.outcome[:, rows], self.contrast[:, rows], self.weight[rows]
        q = expit(self.offset[rows] + change)
        chance = np.maximum(self.base[:, rows] + contrast * q, 1e-15)
        ratio, slope = contrast / chance, q * (1 - q)
        return (
            float(weight @ (outcome * np.log(chance)).sum(axis=0)),
            weight * slope * (outcome * ratio).sum(axis=0),
            weight * slope**2 * (contrast * ratio).sum(axis=0),
        )

    def unchanged(self) -> float:
        return sum(self.at_rows(rows, 0.0)[0] for rows in self.design.slices())

    def at(self, coefficients: Floats, products: Sequence[Product]) -> Point:
        size, total = len(coefficients), 0.0
        gradient, information = np.zeros(size), np.zeros((size, size))
        score, weight = np.empty((2, len(self.offset)), dtype=np.float32)
        for rows in self.design.slices():
            terms = self.design.terms(rows, products)
            part, score[rows], weight[rows] = self.at_rows(rows, np.float32(coefficients) @ terms)
            total += part
            gradient += terms @ score[rows]
            terms *= np.sqrt(weight[rows])
            information += terms @ terms.T
        # Single precision can leave duplicate terms a slightly negative direction.
        information[np.diag_indices(size)] *= 1 + 1e-5
        dispersion = self.dispersion(score.astype(float), weight.astype(float))
        pull, blocks = gradient + information @ coefficients, self.design.blocks_of_terms
        quadratic = Quadratic(information / dispersion, pull / dispersion, blocks(len(products)))
        return Point(coefficients, total, score, weight, dispersion, quadratic)

    def dispersion(self, score: Floats, information: Floats) -> float:
        """The variance seen over the variance modelled: low for soft labels, high for pairs."""
        seen = float(score @ score / max(information.sum(), 1e-300))
        seen = (len(score) * seen + PRIOR_ROWS) / (len(score) + PRIOR_ROWS)
        if self.hard_labels:
            seen = min(max(seen, 1), 2)
        if self.pair is not None:
            contrast = score * self.design.standard
            together = np.bincount(self.pair, contrast)
            seen *= max(1, float(together @ together) / max(float(contrast @ contrast), 1e-300))
        return seen

    def start(self) -> Floats:
        """Scores drawn in from 0 and 1, where a weak label's likelihood is flat."""
        coefficients = np.zeros(len(self.design.blocks_of_terms(0)))
        coefficients[[SLOPE, TAILS]] = -0.3, -1.0
        return coefficients

    def maximise(self, start: Floats, products: Sequence[Product]) -> tuple[Point, Posterior]:
        point = self.at(start, products)
        for _ in range(MAX_STEPS):
            posterior = Posterior.tuned(point.quadratic)
            step, variance = posterior.mean - point.coefficients, posterior.prior_variance
            promised = step @ point.quadratic.information @ step + step @ (step / variance)
            if promised / 2 < TOLERANCE:
                break
            for _ in range(MAX_HALVINGS):
                trial = self.at(point.coefficients + step, products)
                gain = (trial.log_likelihood - point.log_likelihood) / point.dispersion
                if gain > (point.coefficients + step / 2) @ (step / variance):
                    break
                step = step / 2
            else:
                break
            point = trial
        return point, posterior
