"""Peers and floors. Each takes a file and returns its work.

Whatever reshapes the rows for a peer is done beforehand, and is not timed.
"""

import logging
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.speed import tables
from benchmarks.speed.measuring import Setup, Work
from benchmarks.speed.tables import GROUPS, MILLION, SOME

#: The rows that a corrector is fitted on, where only its predictions are timed.
FITTED_ROWS = 20_000
#: DuckDB's one grouped sum, of a file.
GROUPED_SUM = f"SELECT {', '.join(GROUPS)}, sum(y - p), count(*) FROM read_parquet(?) GROUP BY ALL"


class Peer(NamedTuple):
    name: str
    setup: Setup
    #: Where a million rows would take minutes, both sides are compared on this many.
    most_rows: int = MILLION


def in_our_groups(path: Path) -> pd.DataFrame:
    """With the age cut at its quartiles, as wlmc cuts it."""
    table = pd.read_parquet(path)
    return table.assign(age=pd.qcut(table["age"], 4, labels=False)) if "age" in table else table


def by_group(path: Path, measure: Callable[[pd.DataFrame], object]) -> Work:
    """For a peer that takes one group at a time. It is handed each group's rows."""
    table = in_our_groups(path)
    numbers = table.drop(columns=GROUPS)
    parts = [numbers, *(part for name in GROUPS for _, part in numbers.groupby(table[name]))]
    return lambda: [measure(part) for part in parts]


def pandas_sum(path: Path) -> Work:
    """The first score, summed by each combination of the groups, or of the features of text."""
    table = pd.read_parquet(path)
    by = GROUPS if GROUPS[0] in table else list(table.select_dtypes(exclude="number"))
    return lambda: table.groupby(by)[table.columns[0]].sum()


def duckdb_sum(path: Path) -> Work:
    import duckdb

    return lambda: duckdb.execute(GROUPED_SUM, [str(path)]).fetchall()


def mcgrad_test(path: Path, is_noisy: bool = False, **options: Any) -> Work:
    """In the same groups as ours. It is told a noisy label's rates."""
    from mcgrad.metrics import MulticalibrationError

    table = in_our_groups(path)
    if is_noisy:
        width = 1 - tables.FALSE_POSITIVE - tables.FALSE_NEGATIVE
        table["p"] = tables.FALSE_POSITIVE + width * table["p"]
    columns = [name for name in table if name not in ("p", "y", "w")]
    options |= {"categorical_segment_columns": columns, "max_depth": 1}
    options["max_values_per_segment_feature"] = int(table[columns].nunique().max())
    return lambda: MulticalibrationError(table, "y", "p", **options).mce_pvalue


def mcgrad_columns(table: pd.DataFrame) -> dict[str, Any]:
    columns = table.drop(columns=["p", "y"])
    numbers = list(columns.select_dtypes("number"))
    return {
        "prediction_column_name": "p",
        "categorical_feature_column_names": [name for name in columns if name not in numbers],
        "numerical_feature_column_names": numbers or None,
    }


def mcgrad_fitted(table: pd.DataFrame, kind: str = "MCGrad") -> Any:
    from mcgrad import methods

    logging.getLogger("mcgrad").setLevel(logging.ERROR)
    return getattr(methods, kind)().fit(table, label_column_name="y", **mcgrad_columns(table))


def mcgrad_fit(path: Path, kind: str = "MCGrad") -> Work:
    return partial(mcgrad_fitted, pd.read_parquet(path), kind)


@cache
def mcgrad_model() -> Any:
    return mcgrad_fitted(tables.drawn(tables.scored, FITTED_ROWS))


def mcgrad_predict(path: Path, rows: int | None = None) -> Work:
    table = pd.read_parquet(path)[:rows]
    return partial(mcgrad_model().predict, table, **mcgrad_columns(table))


def matrix_scaling(path: Path) -> Work:
    from probmetrics.calibrators import get_calibrator

    table = pd.read_parquet(path)
    scores, y = np.array(tables.class_scores(table)), np.array(table["y"])
    return lambda: get_calibrator("sms").fit(scores, y)


def ppi(path: Path, of_gap: bool) -> Work:
    from ppi_py import ppi_mean_ci

    def interval(rows: pd.DataFrame) -> object:
        score = rows["p"].to_numpy() if of_gap else 0.0
        y, judge = rows["y"].to_numpy() - score, rows["judge"].to_numpy() - score
        is_checked = ~np.isnan(y)
        return ppi_mean_ci(y[is_checked], judge[is_checked], judge[~is_checked], alpha=0.05)

    return by_group(path, interval)


def dawid_skene(path: Path) -> Work:
    from crowdkit.aggregation import DawidSkene

    votes = pd.read_parquet(path, columns=tables.VOTES).reset_index(names="task")
    long = votes.melt("task", var_name="worker", value_name="label")
    return lambda: DawidSkene().fit(long)


def kaplan_meier(path: Path) -> Work:
    from lifelines import KaplanMeierFitter

    return by_group(path, lambda rows: KaplanMeierFitter().fit(rows["days"], rows["event"]))


def survey_means(path: Path) -> Work:
    import polars
    import svy

    table = in_our_groups(path).astype({"age": str})
    rows = polars.from_pandas(table.assign(gap=table["y"] - table["p"], w=1.0))

    def work() -> object:
        estimation = svy.Sample(rows, svy.Design(psu="household", wgt="w")).estimation
        return [estimation.mean("gap", by=name) for name in (None, *GROUPS)]

    return work


def scikit_metrics(path: Path) -> Work:
    """What fairlearn's MetricFrame calls, with one confusion matrix for all the rates."""
    from sklearn import metrics

    def measure(rows: pd.DataFrame) -> object:
        y, scores = rows["y"].to_numpy(), rows["p"].to_numpy()
        matrix = metrics.confusion_matrix(y, scores >= 0.5)
        return matrix, metrics.roc_auc_score(y, scores), metrics.brier_score_loss(y, scores)

    return by_group(path, measure)


def paired_t_test(path: Path) -> Work:
    from scipy.stats import ttest_rel

    def interval(rows: pd.DataFrame) -> object:
        losses = ((rows[name].to_numpy() - rows["y"].to_numpy()) ** 2 for name in ("p", "q"))
        return ttest_rel(*losses).confidence_interval()

    return by_group(path, interval)


def boosted_residuals(path: Path) -> Work:
    """As in `benchmarks.finding`: trees fit half the rows, and predict the others."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    table = pd.read_parquet(path).astype({"x8": "category", "x9": "category"})
    residual, half = table.pop("y") - table["p"], len(table) // 2
    trees = HistGradientBoostingRegressor(max_bins=64, max_depth=2, max_iter=60)
    trees.set_params(early_stopping=False)
    return lambda: trees.fit(table[:half], residual[:half]).predict(table[half:]) @ residual[half:]


FLOOR = Peer("floor: a grouped sum", pandas_sum)
DUCKDB = Peer("floor: DuckDB's sum", duckdb_sum)
MCGRAD_TEST = Peer("MCGrad's test", mcgrad_test)
MCGRAD_NOISY = Peer("MCGrad's test", partial(mcgrad_test, is_noisy=True))
MCGRAD_WEIGHTED = Peer("MCGrad's test", partial(mcgrad_test, weight_column="w"))
MCGRAD_AMOUNTS = Peer("MCGrad's test", partial(mcgrad_test, outcome_type="regression"))
MCGRAD_FIT = Peer("MCGrad's fit", mcgrad_fit, SOME)
MCGRAD_REGRESSION = Peer("MCGrad's fit", partial(mcgrad_fit, kind="RegressionMCGrad"), SOME)
MCGRAD_PREDICT = Peer("MCGrad's predict", mcgrad_predict)
MCGRAD_ONE_ROW = Peer("MCGrad's predict", partial(mcgrad_predict, rows=1))
PROBMETRICS = Peer("probmetrics", matrix_scaling, SOME)
PPI_GAPS = Peer("ppi_py", partial(ppi, of_gap=True))
PPI_SHARES = Peer("ppi_py", partial(ppi, of_gap=False))
CROWD_KIT = Peer("crowd-kit", dawid_skene, SOME)
LIFELINES = Peer("lifelines", kaplan_meier)
SVY = Peer("svy", survey_means)
SCIKIT_METRICS = Peer("scikit-learn's metrics", scikit_metrics)
SCIKIT_TREES = Peer("scikit-learn's trees", boosted_residuals)
T_TEST = Peer("SciPy's t-test", paired_t_test)
