"""The log-likelihood of what was observed, as a function of the coefficients θ.

With two classes, logit pᵢ = logit fᵢ + θ · t(xᵢ). The regime's `Likelihood` gives the chance Pₖ(p)
of each observation k, such as α + (1 − α − β) p for a noisy 1. Then

    ℓ(θ) = Σᵢ wᵢ Σₖ oᵢₖ log Pₖ(pᵢ),

where oᵢₖ is 1 for what was observed, or a soft label's share, and wᵢ is the row's weight. `softmax`
has the same for several classes. A unit is a cluster or a pair of rows, or else one row.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from wlmc.calibration.multicalibrator.model_matrix import ModelMatrix, Product
from wlmc.calibration.multicalibrator.stack import Stack
from wlmc.calibration.multicalibrator.weighting import Weighting
from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import summing, totals_by
from wlmc.labels.rows import Rows
from wlmc.models.likelihood import Likelihood
from wlmc.models.regression.shrinkage import Quadratic
from wlmc.models.regression.threads import in_threads
from wlmc.models.residuals.likelihood import (
    ChangeLikelihood,
    RowFit,
    RowLikelihood,
    with_imputed_labels,
)

#: Sums in single precision can leave duplicate terms a slightly negative direction. The
#: information's diagonal is raised by this share, which is above their rounding error.
INFORMATION_JITTER = 1e-5
#: A divisor that stands in for 0. It is near the smallest double.
TINY_DIVISOR = 1e-300


@dataclass(frozen=True)
class Point:
    """Coefficients, with the log-likelihood and its derivatives there.

    Attributes
    ----------
    coefficients : (terms,) θ.
    rows : each row's change, log-likelihood and derivatives in its logit.
    gradient, information : ∂ℓ/∂θ, and Fisher's information H, which is (terms, terms).
    scatter : S = Σ ggᵀ over the units, where g is a unit's gradient. None for independent rows of
        equal weight, where the information says the same.
    block : (terms,) the block of each term. Those of one block share a prior variance.
    """

    coefficients: Floats
    rows: RowFit
    gradient: Floats
    information: Floats
    scatter: Floats | None
    block: Ints

    def quadratic(self, dispersion: float) -> Quadratic:
        """The quadratic approximation to ℓ / φ around this point."""
        gradient = self.gradient / dispersion
        information = self.information / dispersion
        return Quadratic.around(self.coefficients, gradient, information, self.block)

    def of_terms(self, terms: list[int]) -> Self:
        """The same point with only these terms. The others' coefficients must be 0."""
        pairs = np.ix_(terms, terms)
        return replace(
            self,
            coefficients=self.coefficients[terms],
            gradient=self.gradient[terms],
            information=self.information[pairs],
            scatter=None if self.scatter is None else self.scatter[pairs],
            block=self.block[terms],
        )


class Objective(ABC):
    """The log-likelihood of the observations, as a function of the coefficients.

    A subclass says how a row's observation depends on its logit, or on its classes' logits.

    Attributes
    ----------
    matrix : the terms, as a `ModelMatrix` or a `ClassMatrix`.
    unit : (rows,) each row's cluster or pair. None if the rows are independent.
    weight : (rows,) wᵢ.
    hard_labels : whether each row has exactly one outcome, unlike soft labels.
    is_imputed : whether the outcomes are two-phase pseudo-outcomes, with imputed labels beside.
    weighting : what the weights follow.
    is_simple : whether every row's noise is alike: independent, of one weight, and not two-phase.
    """

    #: Whether one outcome can outweigh all the others, as a cost can and a label cannot.
    has_heavy_tails: ClassVar[bool] = False

    def __init__(
        self,
        matrix: Any,
        unit: Ints | None,
        weight: Floats,
        hard_labels: bool,
        is_imputed: bool,
        weighting: Weighting,
    ) -> None:
        self.matrix = matrix
        self.unit = unit
        self.weight = weight
        self.weighting = weighting
        self.hard_labels = hard_labels
        self.is_imputed = is_imputed
        self.is_simple = unit is None and np.ptp(weight) == 0 and not is_imputed
        self.rows_by_unit = None if unit is None else np.argsort(unit, kind="stable")
        self.unit_weight = self.unit_totals(weight)

    @abstractmethod
    def rows_at(self, change: Floats) -> RowFit:
        """Each row's log-likelihood and derivatives, once this change is added to the logits."""

    @abstractmethod
    def derivatives(self, terms: Any, fit: RowFit, rows: slice | Ints) -> tuple[Floats, Floats]:
        """The slopes of these rows' ℓ in their logits, and their information on θ."""

    @abstractmethod
    def null_law(self, change: Floats) -> tuple[Floats, Floats]:
        """(outcomes, rows) each outcome's chance with no change, and its slope along this one."""

    @abstractmethod
    def length(self, moves: Floats) -> float:
        """The length of a step that adds these moves to the logits. Newton's method caps it."""

    @abstractmethod
    def with_imputed_labels(self) -> Self:
        """The objective whose outcomes are the imputed labels."""

    @abstractmethod
    def on_top_of(self, change: Floats) -> Self:
        """The objective for a further change, once this one has been made."""

    def start(self) -> Floats:
        """The coefficients that a fit starts from."""
        return np.asarray(self.matrix.start())

    @property
    def has_equal_weights(self) -> bool:
        """Whether the rows that have any weight all have the same."""
        return bool(np.ptp(self.weight[self.weight > 0]) == 0)

    def unit_totals(self, values: Floats) -> Floats:
        """(units,) the sum of each unit's rows."""
        return values if self.unit is None else totals_by(self.unit, values)

    def change(self, coefficients: Floats, products: Sequence[Product]) -> Floats:
        """δ = θ · t(x) for each row. It is computed in single precision, for speed."""
        change = self.matrix.change(coefficients.astype(np.float32), products)
        return np.asarray(change, dtype=self.matrix.logits.dtype)

    def at(self, coefficients: Floats, products: Sequence[Product], fit: RowFit) -> Point:
        """Sum the derivatives over the rows, whose ``fit`` at these coefficients is given."""

        def sums_of(chunk: tuple[slice | Ints, Any]) -> tuple[Any, ...]:
            rows, terms = chunk
            score, information = self.derivatives(terms, fit, rows)
            by_row = None if self.is_simple else terms.times(score)
            return rows, terms.totals(score), information, by_row

        size = len(coefficients)
        gradient = np.zeros(size)
        information = np.zeros((size, size))
        scatter = ScoreCovariance(size)
        chunks = self.matrix.terms(products, self.rows_by_unit)
        for rows, chunk_gradient, chunk_information, by_row in in_threads(sums_of, chunks):
            gradient += chunk_gradient
            information += chunk_information
            if by_row is not None:
                scatter.add(by_row, None if self.unit is None else self.unit[rows])
        information[np.diag_indices(size)] *= 1 + INFORMATION_JITTER
        return Point(
            coefficients=coefficients,
            rows=fit,
            gradient=gradient,
            information=information,
            scatter=None if self.is_simple else scatter.total(),
            block=self.matrix.blocks_of_terms(len(products)),
        )

    def dispersion_if_right(self, fit: RowFit, dispersion: float) -> float:
        """The dispersion by which this fit's gain is judged, given the one that it shows."""
        return dispersion

    @cached_property
    def unchanged(self) -> RowFit:
        """The rows' fit with no change."""
        return self.rows_at(np.broadcast_to(np.float32(0), self.matrix.logits.shape))

    def gains(self, fit: RowFit) -> Floats:
        """Each unit's log-likelihood with a change, less that without."""
        return self.unit_totals(fit.log_likelihood - self.unchanged.log_likelihood)


class OneLogitObjective(Objective):
    """An objective in which each row has one logit, and the terms are a `ModelMatrix`."""

    row_likelihood: ChangeLikelihood

    @abstractmethod
    def likelihood_from(self, logits: Floats) -> ChangeLikelihood:
        """The rows' likelihood for a change of these logits, in place of the scores' own."""

    def rows_at(self, change: Floats) -> RowFit:
        return self.row_likelihood.at(change)

    def derivatives(self, terms: Stack, fit: RowFit, rows: slice | Ints) -> tuple[Floats, Floats]:
        information = terms.times(np.sqrt(fit.information[rows])).gram()  # Σ hᵢ tᵢ tᵢᵀ
        return fit.score[rows], information

    def null_law(self, change: Floats) -> tuple[Floats, Floats]:
        return self.row_likelihood.null_law(change)

    def length(self, moves: Floats) -> float:
        return float(np.abs(moves).max())


class LogisticObjective(OneLogitObjective):
    """The objective for two classes."""

    def __init__(
        self, matrix: ModelMatrix, likelihood: Likelihood, unit: Ints | None, weighting: Weighting
    ) -> None:
        self.likelihood = likelihood
        self.row_likelihood = RowLikelihood.of(likelihood, matrix.logits)
        super().__init__(
            matrix,
            unit,
            weight=self.row_likelihood.weight,
            hard_labels=bool(np.all((likelihood.outcome == 0) | (likelihood.outcome == 1))),
            is_imputed=likelihood.imputed is not None,
            weighting=weighting,
        )

    @classmethod
    def of(cls, rows: Rows, matrix: ModelMatrix) -> Self:
        """From the regime's likelihood, with each weight times the `Weighting`'s stabiliser."""
        labels = rows.labels
        unit = labels.drawn.with_pairs(labels.pair_numbers()).cluster
        likelihood = labels.weighted_model().likelihood()
        weighting = Weighting.of(labels, rows.scores, matrix.membership, likelihood.outcome)
        stabilised = replace(likelihood, weight=likelihood.weight * weighting.stabiliser)
        return cls(matrix, stabilised, unit, weighting)

    def likelihood_from(self, logits: Floats) -> RowLikelihood:
        return RowLikelihood.of(self.likelihood, logits)

    def with_imputed_labels(self) -> Self:
        return type(self)(self.matrix, with_imputed_labels(self.likelihood), self.unit, Weighting())

    def on_top_of(self, change: Floats) -> Self:
        moved = replace(self.likelihood, offset=self.likelihood.offset + change)
        return type(self)(self.matrix, moved, self.unit, self.weighting)


class ScoreCovariance:
    """S = Σ ggᵀ over the units, from chunks of rows in the order of their units.

    A unit's rows may span chunks. So the last unit seen stays open, with its gradient so far.
    """

    def __init__(self, size: int) -> None:
        self.finished: Floats = np.zeros((size, size))
        self.open_total: Floats = np.zeros(size)
        self.open_unit = -1

    def add(self, gradients: Stack, unit: Ints | None) -> None:
        if unit is None:
            self.finished += gradients.gram()
            return
        # Number the chunk's units from 0. The first may have begun in the chunk before.
        rank = np.cumsum(np.diff(unit, prepend=unit[0]) > 0, dtype=int)
        first = gradients.totals((rank == 0).astype(np.float32))
        if unit[0] != self.open_unit:
            self.finished = self.total()
            self.open_total = np.zeros_like(self.open_total)
        self.open_total = self.open_total + first
        self.open_unit = int(unit[-1])
        if rank[-1] > 0:
            # The first unit is complete, and so are all between it and the last, which may go on.
            between = summing(rank, rank[-1] + 1)[1:-1].T.astype(np.float32).tocsr()
            self.finished = self.total() + gradients.summed(between).gram()
            last = gradients.totals((rank == rank[-1]).astype(np.float32))
            self.open_total = last.astype(float)

    def total(self) -> Floats:
        return self.finished + np.outer(self.open_total, self.open_total)
