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
from typing import Any, Self

import numpy as np

from wlmc.inputs.arrays import Floats, Ints
from wlmc.models.cross_fitting import FoldRows, predict_out_of_fold, split_by_fold
from wlmc.models.regression.threads import in_threads
from wlmc.models.residuals.likelihood import ChangeLikelihood, RowFit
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
#: How LightGBM runs: quietly, and with no metric but ours. One thread gives the same trees on any
#: machine.
LIGHTGBM_SETTINGS = {
    "num_threads": 1,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "verbosity": -1,
    "metric": "None",
}
#: Boosting stops after so many rounds, or once the held-out likelihood has not risen for so many.
#: Both are judgements, which trade time against the risk of stopping short.
MOST_BOOSTING_ROUNDS = 500
ROUNDS_WITHOUT_GAIN = 15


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
        each = list(in_threads(lambda model: model.predict(table, num_threads=1), self._boosters))
        return np.mean(each, axis=0) if each else np.zeros(len(table))

    @classmethod
    def cross_fitted(
        cls, table: Floats, categories: list[int], likelihood: ChangeLikelihood, fold: Ints
    ) -> tuple[Self, Floats]:
        """A model without each fold, and each row's prediction by the one that did not see it.

        ``categories`` are the positions of the columns whose values have no order.
        """
        # The folds stand in for LightGBM's labels. `boosted_without_each_fold` says why.
        data = load_lightgbm().Dataset(
            table, fold, categorical_feature=categories, params=TREE_SETTINGS | LIGHTGBM_SETTINGS
        )
        data = data.construct()
        can_split = any(data.feature_num_bin(column) for column in range(table.shape[1]))
        if not can_split:
            return cls([]), np.zeros(len(table))
        splits = split_by_fold(fold)
        boosters = boosted_without_each_fold(data, likelihood, fold, splits)
        out_of_fold = predict_out_of_fold(
            splits, boosters, lambda booster, rows: booster.predict(table[rows], num_threads=1)
        )
        return cls([booster.model_to_string().splitlines() for booster in boosters]), out_of_fold


def boosted_without_each_fold(
    data: Any, likelihood: ChangeLikelihood, fold: Ints, splits: list[FoldRows]
) -> list[Any]:
    """One booster for each split. They grow in step, until their held-out fit stops improving."""
    lightgbm = load_lightgbm()
    likelihood_by_subset: dict[int, ChangeLikelihood] = {}

    def fit_at(change: Floats, subset: Any) -> RowFit:
        # LightGBM tells which rows a subset has only by their labels, which are float32 and so
        # cannot hold every row's number. A subset is all the rows of some folds, in order, so the
        # labels are the folds.
        if id(subset) not in likelihood_by_subset:
            rows = np.flatnonzero(np.isin(fold, np.unique(subset.get_label())))
            likelihood_by_subset[id(subset)] = likelihood[rows]
        return likelihood_by_subset[id(subset)].at(change)

    def loss_derivatives(change: Floats, subset: Any) -> tuple[Floats, Floats]:
        fit = fit_at(change, subset)
        return -fit.score, fit.information

    def held_out_fit(change: Floats, subset: Any) -> tuple[str, float, bool]:
        is_higher_better = True
        log_likelihood = float(fit_at(change, subset).log_likelihood.sum())
        return "log-likelihood", log_likelihood, is_higher_better

    with progress("Growing trees", unit="rounds") as bar:
        result = lightgbm.cv(
            TREE_SETTINGS | LIGHTGBM_SETTINGS | {"objective": loss_derivatives},
            data,
            num_boost_round=MOST_BOOSTING_ROUNDS,
            folds=splits,
            feval=held_out_fit,
            callbacks=[
                lambda _: bar.update(),
                lightgbm.early_stopping(ROUNDS_WITHOUT_GAIN, verbose=False),
            ],
            return_cvbooster=True,
        )
    return list(result["cvbooster"].boosters)
