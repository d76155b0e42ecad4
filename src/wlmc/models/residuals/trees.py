"""Boosted trees on the likelihood of any kind of label.

Each tree is a Newton step on the rows' scores Uᵢ and information Iᵢ: a leaf adds to its rows'
logits the learning rate times ΣUᵢ / (ΣIᵢ + the L2 penalty).

LightGBM grows them. Unlike scikit-learn's, its public interface takes any likelihood, and gives
the fitted trees as data.

References
----------
Friedman (2001), Greedy function approximation: a gradient boosting machine, Annals of Statistics
29(5). Ke and others (2017), LightGBM: a highly efficient gradient boosting decision tree, NeurIPS.
"""

from dataclasses import dataclass
from functools import cached_property
from operator import methodcaller
from typing import Any, Self

import numpy as np

from wlmc.inputs.arrays import Bools, Floats, Ints
from wlmc.models.regression.threads import in_threads
from wlmc.models.residuals.likelihood import ChangeLikelihood
from wlmc.progress import progress

#: Sums of information are in the units of clean labels, of which one at a score of 0.5 has 1/4.
#: They were set on the tables and worlds of benchmarks/features.py that it does not call unseen.
#: Every tree sees all the columns: with a share of them, few trees could find an interaction.
TREE_SETTINGS = {
    "learning_rate": 0.1,
    "num_leaves": 8,
    "lambda_l2": 5.0,
    "min_sum_hessian_in_leaf": 1.0,
    "min_data_in_leaf": 10,
    "max_cat_threshold": 8,
    "min_data_per_group": 50,
}
#: Those of the settings that are numbers of rows.
LEAST_COUNTS = ("min_data_in_leaf", "min_data_per_group")
#: How LightGBM runs: quietly, and with no loss but ours. One thread gives the same trees on any
#: machine.
LIGHTGBM_SETTINGS = {
    "num_threads": 1,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "verbosity": -1,
    "objective": "none",
    "metric": "None",
}
#: Boosting stops after so many rounds, or once the held-out likelihood has not risen for so many.
#: Both are judgements, which trade time against the risk of stopping short.
MOST_BOOSTING_ROUNDS = 500
ROUNDS_WITHOUT_GAIN = 15
#: From so many rows on, steps are twice as long and rounds half as many, and a sample of the rows
#: places the trees' bins. They are judgements between time and power: longer steps lose more.
ROWS_FOR_LONG_STEPS = 200_000
LONG_STEP_SETTINGS = {"learning_rate": 0.2, "bin_construct_sample_cnt": 50_000}
LONG_ROUNDS_WITHOUT_GAIN = 7


def load_lightgbm() -> Any:
    """Import LightGBM. It is slow to import, so this waits until trees are needed."""
    try:
        import lightgbm
    except OSError as error:
        raise OSError(
            f"LightGBM, which learns from features, cannot be loaded: {error}. It needs the "
            "system's OpenMP library: `apt-get install libgomp1`, `dnf install libgomp`, or on "
            "macOS `brew install libomp`"
        ) from error
    return lightgbm


@dataclass(frozen=True)
class Trees:
    """The mean of some boosted models, each as the lines of LightGBM's text format."""

    models: list[list[str]]

    @cached_property
    def _boosters(self) -> list[Any]:
        return [load_lightgbm().Booster(model_str="\n".join(lines)) for lines in self.models]

    def predict(self, table: Floats) -> Floats:
        """(rows,) the change in the logit, from a table of (rows, columns)."""
        predict = methodcaller("predict", table, num_threads=1)
        each = list(in_threads(predict, self._boosters, len(table)))
        return np.mean(each, axis=0) if each else np.zeros(len(table))

    @classmethod
    def cross_fitted(
        cls, table: Floats, categories: list[int], likelihood: ChangeLikelihood, fold: Ints
    ) -> tuple[Self, Floats]:
        """A model without each fold, and each row's prediction by the one that did not see it.

        ``categories`` are the positions of the columns whose values have no order.
        """
        settings = TREE_SETTINGS | LIGHTGBM_SETTINGS
        is_large = len(table) >= ROWS_FOR_LONG_STEPS
        if is_large:
            settings |= LONG_STEP_SETTINGS
        data = load_lightgbm().Dataset(table, categorical_feature=categories, params=settings)
        data = data.construct()
        out_of_fold = np.zeros(len(table))
        if not any(data.feature_num_bin(column) for column in range(table.shape[1])):
            return cls([]), out_of_fold
        likelihood = likelihood.in_single_precision()
        folds = [FoldBooster(data, settings, likelihood, fold == each) for each in np.unique(fold)]

        patience = LONG_ROUNDS_WITHOUT_GAIN if is_large else ROUNDS_WITHOUT_GAIN
        best_fit = -np.inf
        best_round = 0
        for number in progress("Growing trees", range(1, MOST_BOOSTING_ROUNDS + 1), unit="rounds"):
            held_out_fit = sum(in_threads(FoldBooster.grow, folds, len(table)))
            if held_out_fit > best_fit:
                best_fit, best_round = held_out_fit, number
                for each in folds:
                    out_of_fold[each.held_out] = each.fit.change[each.held_out]
            elif number - best_round >= patience:
                break
        models = [each.booster.model_to_string(best_round).splitlines() for each in folds]
        return cls(models), out_of_fold


class FoldBooster:
    """The boosted model that leaves out one fold.

    It is given all the rows, and the fold's have no derivatives. So they shape no tree, and yet
    LightGBM keeps their predictions up to date.
    """

    def __init__(
        self, data: Any, settings: dict[str, Any], likelihood: ChangeLikelihood, in_fold: Bools
    ) -> None:
        self.likelihood = likelihood
        self.held_out = np.flatnonzero(in_fold)
        self.is_training = ~in_fold
        # LightGBM's counts of rows include the fold's.
        counts = {name: round(settings[name] / self.is_training.mean()) for name in LEAST_COUNTS}
        self.booster = load_lightgbm().Booster(settings | counts, data)
        self.fit = likelihood.unchanged()

    def grow(self) -> float:
        """Add a tree, and give the log-likelihood of the fold."""
        self.booster.reset_parameter({"verbosity": -1})  # Each thread has a verbosity of its own.
        self.booster.update(fobj=self._loss_derivatives)
        self.booster.eval_train(self._move_to)
        return float(self.fit.log_likelihood[self.held_out].sum())

    def _loss_derivatives(self, *_: Any) -> tuple[Floats, Floats]:
        return -self.fit.score * self.is_training, self.fit.information * self.is_training

    def _move_to(self, change: Floats, _: Any) -> list[Any]:
        """LightGBM shows its predictions to a metric. This one takes them, and gives no values."""
        self.fit = self.likelihood.at(change)
        return []
