"""What to add to each logit: a blend of a smooth fit and of trees, weighed on rows they never saw.

    δ(x) = λ₁ · smooth(x) + λ₂ · trees(x),   λ ≥ 0.

Trees find boxes and steps, but need many more rows than a regression does for a smooth fault.

References
----------
Breiman (1996), Stacked regressions, Machine Learning 24(1), for weights that are not negative.
"""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from wlmc.inputs.arrays import Floats, Ints
from wlmc.inputs.design import folds_of
from wlmc.models.regression.threads import side_by_side
from wlmc.models.residuals.features import Encoded
from wlmc.models.residuals.likelihood import ChangeLikelihood
from wlmc.models.residuals.smooth import SmoothChange
from wlmc.models.residuals.trees import Trees

#: Five folds, the usual number, leave each model most of the rows. From so many rows on, three do,
#: in half the time. That number of rows is a judgement.
RESIDUAL_FOLDS = 5
FEWER_RESIDUAL_FOLDS = 3
ROWS_FOR_FEWER_FOLDS = 40_000
#: The prior mean of each weight λ, which makes the blend a plain average. Its prior standard
#: deviation is the same, by judgement.
PRIOR_BLEND_WEIGHT = 0.5


@dataclass(frozen=True)
class ResidualModel:
    """The blend. ``tree_weight`` is λ₂, and λ₁ is already in the coefficients of ``smooth``."""

    smooth: SmoothChange
    trees: Trees
    tree_weight: float

    def predict(self, rows: Encoded, logits: Floats) -> Floats:
        """(rows,) δ."""
        change = self.smooth.predict(rows, logits)
        if self.tree_weight:
            change += self.tree_weight * self.trees.predict(tree_table(rows, logits))
        return np.asarray(change)

    def times(self, share: float) -> Self:
        """The model that makes this share of the change."""
        return replace(self, smooth=self.smooth.times(share), tree_weight=share * self.tree_weight)

    @classmethod
    def cross_fitted(
        cls,
        rows: Encoded,
        logits: Floats,
        likelihood: ChangeLikelihood,
        unit: Ints | None,
    ) -> tuple[Self, Floats]:
        """The model, and each row's δ from the fits that left out its fold.

        ``logits`` are one more feature. Give zeros for a change that ignores the scores. The rows
        of one ``unit``, such as a cluster, share a fold.
        """
        # Dividing by the dispersion makes a unit of information the same for any labels or weights.
        weight = likelihood.weight / likelihood.unchanged().dispersion()
        likelihood = replace(likelihood, weight=weight)
        start = likelihood.unchanged()

        # Irrational multipliers make it unlikely that different rows have the same key.
        row_keys = rows.bins.sum(axis=0) + np.pi * start.score + np.e * start.information
        n_folds = RESIDUAL_FOLDS if len(row_keys) < ROWS_FOR_FEWER_FOLDS else FEWER_RESIDUAL_FOLDS
        fold = folds_of(row_keys, unit, n_folds)

        categories = [i for i, feature in enumerate(rows.features) if not feature.is_number]
        table = tree_table(rows, logits)
        (trees, by_trees), (smooth, by_smooth) = side_by_side(
            partial(Trees.cross_fitted, table, categories, likelihood, fold),
            partial(SmoothChange.cross_fitted, rows, logits, start, fold),
        )

        out_of_fold = np.stack([by_smooth, by_trees])
        weights = stacking_weights(out_of_fold, likelihood)
        smooth_weight, tree_weight = weights
        if tree_weight == 0:
            trees = Trees([])  # They would only lengthen a saved file.
        return cls(smooth.times(smooth_weight), trees, float(tree_weight)), weights @ out_of_fold

    def to_dict(self) -> dict[str, Any]:
        return {
            "smooth": self.smooth.to_dict(),
            "trees": self.trees.models,
            "tree_weight": self.tree_weight,
        }

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        smooth = SmoothChange.from_dict(saved["smooth"])
        return cls(smooth, Trees(saved["trees"]), saved["tree_weight"])


def tree_table(rows: Encoded, logits: Floats) -> Floats:
    """(rows, columns + 1) what the trees split on: the features, and then the score's logit."""
    return np.column_stack([rows.values.T, logits])


def stacking_weights(predictions: Floats, likelihood: ChangeLikelihood) -> Floats:
    """The λ ≥ 0 that maximise Σᵢ ℓᵢ(Σₖ λₖδₖᵢ) − Σₖ (λₖ/λ₀ − 1)²/2, where λ₀ is the prior weight.

    ``predictions`` is (models, rows): each model's out-of-fold change δₖᵢ.
    """
    from scipy.optimize import minimize  # Slow to import.

    unchanged = likelihood.unchanged().log_likelihood

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        fit = likelihood.at(weights @ predictions)
        prior_deviations = weights / PRIOR_BLEND_WEIGHT - 1
        loss = prior_deviations @ prior_deviations / 2 - (fit.log_likelihood - unchanged).sum()
        gradient = prior_deviations / PRIOR_BLEND_WEIGHT - predictions @ fit.score
        return float(loss), gradient

    start = np.full(len(predictions), PRIOR_BLEND_WEIGHT)
    not_negative = [(0, None)] * len(start)
    best = minimize(loss_and_gradient, start, jac=True, bounds=not_negative, tol=1e-5)
    return np.asarray(best.x)
