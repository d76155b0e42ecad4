"""The likelihood of what was observed, and how much evidence the rows really hold."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from wlmc.arrays import Floats, Ints
from wlmc.calibration.multicalibrator.design import Design, Product
from wlmc.calibration.multicalibrator.terms import Terms
from wlmc.labels import Likelihood
from wlmc.labels.design import summing, totals_by
from wlmc.regression.shrinkage import Posterior, Quadratic

#: Rows' worth of belief in the usual variance, so that a few soft labels are not taken as exact.
PRIOR_ROWS = 1
#: Hard labels that vary more than this many times what the fit expects say that it is unfinished.
MOST_DISPERSION = 2


@dataclass(frozen=True)
class Point:
    """Coefficients, with the log-likelihood and its derivatives there.

    Attributes
    ----------
    change, row_score, row_information : (rows,) what is added to each logit, and the derivatives
        of the log-likelihood in it.
    gradient, information : the same derivatives in the coefficients.
    scatter : Σ ggᵀ over the independent units, where g is a unit's gradient. None for rows of
        equal weight that are independent, where the information says the same.
    """

    coefficients: Floats
    log_likelihood: float
    change: Floats
    row_score: Floats
    row_information: Floats
    gradient: Floats
    information: Floats
    scatter: Floats | None
    block: Ints

    def quadratic(self, dispersion: float) -> Quadratic:
        pull = self.gradient + self.information @ self.coefficients
        return Quadratic(self.information / dispersion, pull / dispersion, self.block)


class Objective:
    def __init__(self, design: Design, law: Likelihood, unit: Ints | None) -> None:
        rows, self.design, self.unit = len(design.scores), design, unit
        self.outcome, self.base, self.contrast = np.broadcast_arrays(
            law.outcome, law.if_negative, law.if_positive - law.if_negative
        )
        self.offset, self.weight = design.logits + law.offset, np.broadcast_to(law.weight, rows)
        self.hard_labels = bool(np.all((law.outcome == 0) | (law.outcome == 1)))
        # Whether every row's noise is alike. Where few rows have labels, it is far from that.
        self.is_simple = self.unit is None and np.ptp(self.weight) == 0 and law.imputed is None
        self.by_unit = None if self.unit is None else np.argsort(self.unit, kind="stable")
        self.unit_weight = self.of_units(self.weight)

    def of_units(self, values: Floats) -> Floats:
        return values if self.unit is None else totals_by(self.unit, values)

    def blocks(self) -> Iterator[slice | Ints]:
        """All rows, a block at a time, with those of a unit next to each other."""
        for rows in self.design.slices():
            yield rows if self.by_unit is None else self.by_unit[rows]

    def at_rows(self, rows: slice | Ints, change: Floats) -> tuple[Floats, Floats, Floats]:
        """Each row's log-likelihood, score and information."""
        outcome, contrast, weight = self.outcome[:, rows], self.contrast[:, rows], self.weight[rows]
        # Further out, 1 − q would lose its digits, and the slope that leads back with them.
        q = expit(np.clip(self.offset[rows] + change, -30, 30))
        chance = np.maximum(self.base[:, rows] + contrast * q, 1e-15)
        ratio, slope = contrast / chance, q * (1 - q)
        return (
            weight * (outcome * np.log(chance)).sum(axis=0),
            weight * slope * (outcome * ratio).sum(axis=0),
            weight * slope**2 * (contrast * ratio).sum(axis=0),
        )

    def log_likelihoods(self, change: Floats) -> Floats:
        return np.concatenate([self.at_rows(r, change[r])[0] for r in self.design.slices()])

    def at(self, coefficients: Floats, products: Sequence[Product]) -> Point:
        size, total = len(coefficients), 0.0
        gradient, information, scatter = np.zeros(size), np.zeros((size, size)), Scatter(size)
        change, score, weight = np.empty((3, len(self.offset)), dtype=np.float32)
        for rows in self.blocks():
            terms = self.design.terms(rows, products)
            change[rows] = terms.combined(coefficients.astype(np.float32))
            part, score[rows], weight[rows] = self.at_rows(rows, change[rows])
            total += part.sum()
            gradient += terms.totals(score[rows])
            if not self.is_simple:
                scatter.add(
                    terms.times(score[rows]), None if self.unit is None else self.unit[rows]
                )
            information += terms.times(np.sqrt(weight[rows])).gram()
        # Single precision can leave duplicate terms a slightly negative direction.
        information[np.diag_indices(size)] *= 1 + 1e-5
        derivatives = score, weight, gradient, information
        spread = None if self.is_simple else scatter.total()
        block = self.design.blocks_of_terms(len(products))
        return Point(coefficients, total, change, *derivatives, spread, block)

    def dispersion(self, point: Point, posterior: Posterior | None) -> float:
        """The variance seen over the variance modelled: low for soft labels, high for clusters.

        The log-likelihood is divided by it, which counts the effective rows. With weights or
        clusters it differs by term, and is averaged over those that the posterior relies on.
        """
        rows, score = len(point.row_score), point.row_score.astype(float)
        if point.scatter is None or posterior is None:
            seen = score @ score / max(point.row_information.sum(dtype=float), 1e-300)
        else:
            modelled = max(np.sum(posterior.covariance * point.information), 1e-300)
            seen = np.sum(posterior.covariance * point.scatter) / modelled
            # Terms that fit a few units closely show little scatter. The typical term's is a floor.
            informed = point.information.diagonal() > 0
            by_term = point.scatter.diagonal()[informed] / point.information.diagonal()[informed]
            seen = max(seen, np.median(by_term))
            # The fit has taken up some of the units' scatter.
            units = np.count_nonzero(self.unit_weight)
            seen *= units / max(units - posterior.determined, 1)
        seen = float(rows * seen + PRIOR_ROWS) / (rows + PRIOR_ROWS)
        if not self.hard_labels:
            return seen
        least = float(self.weight[self.weight > 0].min())
        return min(max(seen, least), MOST_DISPERSION * least if self.is_simple else np.inf)

    def gains(self, change: Floats) -> Floats:
        """Each unit's log-likelihood with a change, less that without."""
        return self.of_units(self.log_likelihoods(change) - self.log_likelihoods(0 * change))

    def agreed(self, gains: Floats) -> float:
        """The most that these gains can count for, given how far the units agree on them.

        A gain of z²/2 lies z/2 of its standard errors above 0, so one that lies t above is
        worth 2t². One unit alone gives 2. An exact likelihood needs no such check.
        """
        if self.is_simple and self.hard_labels:
            return np.inf
        deviations = gains - gains.sum() * self.unit_weight / self.unit_weight.sum()
        units = np.count_nonzero(self.unit_weight)
        variance = deviations @ deviations * units / max(units - 1, 1)
        return float(2 * gains.sum() ** 2 / max(variance, 1e-300))


class Scatter:
    """Σ ggᵀ over units, from blocks of rows in the order of their units."""

    def __init__(self, size: int) -> None:
        self.finished: Floats = np.zeros((size, size))
        self.open_total: Floats = np.zeros(size)
        self.open_unit = -1

    def add(self, gradients: Terms, unit: Ints | None) -> None:
        if unit is None:
            self.finished += gradients.gram()
            return
        # The first unit of a block may have begun in the one before, and the last may go on.
        own = np.cumsum(np.diff(unit, prepend=unit[0]) > 0, dtype=int)
        first, last = (gradients.totals((own == end).astype(np.float32)) for end in own[[0, -1]])
        if unit[0] != self.open_unit:
            self.finished, self.open_total = self.total(), 0 * self.open_total
        self.open_total, self.open_unit = self.open_total + first, int(unit[-1])
        if own[-1] > 0:
            between = summing(own, own[-1] + 1)[1:-1].T.astype(np.float32).tocsr()
            self.finished = self.total() + gradients.summed(between).gram()
            self.open_total = last.astype(float)

    def total(self) -> Floats:
        return self.finished + np.outer(self.open_total, self.open_total)
