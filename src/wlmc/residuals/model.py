"""What to add to each logit: a blend of a smooth fit and of trees, weighed on rows they never saw.

Trees find boxes and bends, but need many rows for a fault that is spread thinly over many columns.
A ridge regression finds that one.

References
----------
Breiman (1996), Stacked regressions, Machine Learning 24(1), for weights that are not negative.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from wlmc.arrays import Floats, Ints, chunks
from wlmc.randomness import stream
from wlmc.regression.shrinkage import Posterior, Quadratic
from wlmc.residuals.features import Encoded
from wlmc.residuals.likelihood import RowFit, RowLikelihood
from wlmc.residuals.trees import Trees

#: Five folds leave each model most of the rows. From `MANY_ROWS` on, three do, in half the time.
FOLDS, FEWER_FOLDS, MANY_ROWS = 5, 3, 40_000
#: Before the data, each of the two has this weight, give or take as much.
PRIOR_WEIGHT = 0.5
#: The smooth fit takes logits only this far, lest scores near 0 or 1 decide its slope.
FURTHEST_LOGIT = 6


@dataclass(frozen=True)
class ResidualModel:
    """``smooth`` has the coefficients of `smooth_terms`, with their weight in them."""

    smooth: Floats
    trees: Trees
    tree_weight: float

    def predict(self, rows: Encoded, logits: Floats) -> Floats:
        change = self.smooth @ smooth_terms(rows, logits)
        if self.tree_weight:
            change += self.tree_weight * self.trees.predict(tree_table(rows, logits))
        return np.asarray(change)

    def times(self, share: float) -> Self:
        return replace(self, smooth=share * self.smooth, tree_weight=share * self.tree_weight)

    @classmethod
    def cross_fitted(
        cls,
        rows: Encoded,
        logits: Floats,
        likelihood: RowLikelihood,
        unit: Ints | None,
        random_state: int = 0,
    ) -> tuple[Self, Floats]:
        """The model, and each row's change by a twin that did not see that row or its unit.

        ``logits`` are one more feature. Give zeros for a change that ignores the scores.
        """
        # Dividing by the dispersion makes a unit of information the same for any labels or weights.
        weight = likelihood.weight / likelihood.unchanged().dispersion()
        likelihood = replace(likelihood, weight=weight)
        start = likelihood.unchanged()
        fold = folds_of(rows, start, unit, random_state)
        smooth, by_smooth = cross_fitted_smooth(smooth_terms(rows, logits), start, fold)
        categories = [i for i, feature in enumerate(rows.features) if not feature.is_number]
        trees, by_trees = Trees.cross_fitted(tree_table(rows, logits), categories, likelihood, fold)
        out_of_fold = np.stack([by_smooth, by_trees])
        weights = stacking_weights(out_of_fold, likelihood)
        trees = trees if weights[1] else Trees([])
        return cls(weights[0] * smooth, trees, float(weights[1])), weights @ out_of_fold

    def to_dict(self) -> dict[str, Any]:
        trees = {"trees": self.trees.models, "tree_weight": self.tree_weight}
        return {"smooth": self.smooth.tolist(), **trees}

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> Self:
        return cls(np.array(saved["smooth"]), Trees(saved["trees"]), saved["tree_weight"])


def tree_table(rows: Encoded, logits: Floats) -> Floats:
    return np.column_stack([rows.values.T, logits])


def smooth_terms(rows: Encoded, logits: Floats) -> Floats:
    """(terms, rows) 1, the logit, a line in each number's place among its bins, and a parabola."""
    numbers = [i for i, feature in enumerate(rows.features) if feature.is_number]
    terms = np.ones((2 + 2 * len(numbers), len(logits)), np.float32)
    terms[1] = logits.clip(-FURTHEST_LOGIT, FURTHEST_LOGIT)
    for line, parabola, position in zip(terms[2::2], terms[3::2], numbers, strict=True):
        places = np.linspace(-1, 1, len(rows.features[position].cuts) + 1)
        for term, shape in ((line, places), (parabola, places**2 - np.mean(places**2))):
            term[:] = np.append(shape, 0)[rows.bins[position]]  # A gap has no effect.
    return terms


def folds_of(rows: Encoded, start: RowFit, unit: Ints | None, random_state: int) -> Ints:
    """Units are shuffled from an order that follows what they hold, and not where they stand."""
    unit = np.arange(len(start.score)) if unit is None else unit
    held = start.score, start.information, rows.bins.sum(axis=0)
    by_content = np.lexsort([np.bincount(unit, values).round(6) for values in held])
    count = FOLDS if len(unit) < MANY_ROWS else FEWER_FOLDS
    fold = np.empty(len(by_content), dtype=int)
    fold[by_content] = stream(random_state, "folds").permutation(len(fold)) % count
    return fold[unit]


def cross_fitted_smooth(terms: Floats, start: RowFit, fold: Ints) -> tuple[Floats, Floats]:
    """One step of Fisher scoring, with priors that the data tune. Its mean, and out of fold."""
    size, count = len(terms), fold.max() + 1
    gradient, information = np.zeros((count, size)), np.zeros((count, size, size))
    for number in range(count):
        inside = np.flatnonzero(fold == number)
        for rows in (inside[chunk] for chunk in chunks(len(inside))):
            part = terms.take(rows, 1).astype(float)
            gradient[number] += part @ start.score[rows]
            part *= np.sqrt(start.information[rows])
            information[number] += part @ part.T
    # The lines share one prior, and the parabolas another.
    block = np.concatenate([[0, 1], 2 + np.arange(size - 2) % 2])
    whole = Quadratic(information.sum(axis=0), gradient.sum(axis=0), block)
    posterior, out_of_fold = Posterior.tuned(whole), np.empty(len(fold))
    for number in range(count):
        others = whole.information - information[number], whole.pull - gradient[number]
        mean = Posterior.of(Quadratic(*others, block), posterior.prior_variance).mean
        out_of_fold[fold == number] = (mean.astype(np.float32) @ terms)[fold == number]
    return posterior.mean, out_of_fold


def stacking_weights(predictions: Floats, likelihood: RowLikelihood) -> Floats:
    from scipy.optimize import minimize  # Slow to import.

    unchanged = likelihood.unchanged().log_likelihood

    def loss(weights: Floats) -> tuple[float, Floats]:
        fit, strayed = likelihood.at(weights @ predictions), weights / PRIOR_WEIGHT - 1
        value = strayed @ strayed / 2 - (fit.log_likelihood - unchanged).sum()
        return float(value), strayed / PRIOR_WEIGHT - predictions @ fit.score

    first = np.full(len(predictions), PRIOR_WEIGHT)
    return np.asarray(minimize(loss, first, jac=True, bounds=[(0, None)] * len(first), tol=1e-5).x)
