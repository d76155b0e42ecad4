"""The tables of the semi-synthetic runs, whose true MC is known."""

import pandas as pd

from wlmc.pipeline.reporting.results import BACKBONE, DATASET, METHOD, REGIME
from wlmc.pipeline.reporting.tables import Table, finished, percent

POPULATION = (
    "Semi-synthetic: real scores and groups, with labels drawn from a chance that was fitted to "
    "the real ones. Pconf's confidences are that chance."
)
EVERY_DATASET = "All"


def along_rows(runs: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and number of calibration rows."""
    lists = {"calibration_rows": int, "true_mcs": float, "true_eces": float}
    return runs.explode(list(lists), ignore_index=True).astype(lists)


def coverage(runs: pd.DataFrame) -> Table:
    limits = ["weak_mc_lows", "weak_mc_highs"]
    audits = runs[runs[limits[0]].map(len) > 0].explode(limits, ignore_index=True)
    low, high = (audits[name].astype(float) for name in limits)
    audits = audits.assign(
        held=(low <= audits["true_mc"]) & (audits["true_mc"] <= high),  # NaN holds nothing.
        width=high - low,
        accused=low > 0,
    )
    both = pd.concat([audits.assign(**{DATASET: EVERY_DATASET}), audits], ignore_index=True)
    both[DATASET] = pd.Categorical(both[DATASET], both[DATASET].unique())
    cells = both.groupby([DATASET, REGIME], observed=True)
    numbers = cells.agg(
        audits=("held", "size"),
        coverage=("held", "mean"),
        median_width=("width", "median"),
        median_true_mc=("true_mc", "median"),
        above_zero=("accused", "mean"),
    )
    shown = numbers.drop(columns="audits").apply(percent)
    shown.columns = ["holds the true MC", "median width", "median true MC", "wholly above 0"]
    shown.insert(0, "audits", numbers["audits"].map("{:,}".format))
    caption = (
        f"{POPULATION} In percent: the weak 95% interval for MC, from samples as large as the test "
        "split, for each base model before and after WLMC."
    )
    return finished(caption, numbers, shown)


def by_rows(runs: pd.DataFrame) -> Table:
    by = [DATASET, BACKBONE, REGIME, "calibration_rows", METHOD]
    cells = along_rows(runs).groupby(by, observed=True)
    numbers = cells.agg(
        true_mc=("true_mcs", "mean"), true_mc_sd=("true_mcs", "std"), true_ece=("true_eces", "mean")
    )
    shown = percent(numbers["true_mc"]).unstack().rename(columns=str)
    caption = f"{POPULATION} True MC in percent, as the mean over seeds."
    return finished(
        caption, numbers, shown.rename_axis(index={"calibration_rows": "calibration rows"})
    )
