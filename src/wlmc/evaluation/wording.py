"""Metrics in plain words. A ``row`` is one of `Evaluation.table` or of `Comparison.metrics`."""

import math
from typing import Any

import pandas as pd

from wlmc.evaluation.metrics import METRICS
from wlmc.text import between, decimal

TITLES = {metric.name: metric.title for metric in METRICS}
DECIMALS = 3
#: How many groups a summary names.
GROUPS_SHOWN = 5


def heading(metric: str) -> str:
    return TITLES[metric][0].upper() + TITLES[metric][1:]


def in_two_parts(table: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The metrics at the threshold, and the others. Together they are too wide for a page."""
    has_threshold = table["metric"].isin([m.name for m in METRICS if m.has_threshold])
    return table[has_threshold], table[~has_threshold]


def estimate(row: Any) -> str:
    """A number is shown only if the data support it."""
    if math.isnan(row.estimate):
        return "undefined"
    return decimal(row.estimate, DECIMALS) if row.supported else "cannot tell"


def limits(row: Any) -> str:
    return between(row.low, row.high, DECIMALS)


def difference_limits(row: Any) -> str:
    return between(row.difference_low, row.difference_high, DECIMALS)


def difference(row: Any) -> str:
    return "undefined" if math.isnan(row.difference) else decimal(row.difference, DECIMALS)


def describe(row: Any) -> str:
    """Such as "recall is lower by 0.120 (0.050 to 0.190)"."""
    least, most = sorted(map(abs, (row.difference_low, row.difference_high)))
    size = between(least, most, DECIMALS)
    side = "higher" if row.difference > 0 else "lower"
    return f"{TITLES[row.metric]} is {side} by {decimal(abs(row.difference), DECIMALS)} ({size})"


def clear_differences(table: pd.DataFrame) -> list[tuple[str, list[str]]]:
    """Each group that has any, with the largest sure difference first."""
    clear = table[table["significant"]]
    sure = clear[["difference_low", "difference_high"]].abs().min(axis=1)
    in_order = clear.loc[sure.sort_values(ascending=False, kind="stable").index]
    return [
        (str(group), [describe(row) for row in rows.itertuples()])
        for group, rows in in_order.groupby("group", sort=False)
    ]


def listed(findings: list[tuple[str, list[str]]], most_each: int = 2) -> list[str]:
    """The first few of `clear_differences`, a line for each group."""
    lines = [
        f"{group}: {'; '.join(found[:most_each])}"
        + (f"; and {len(found) - most_each} more" if len(found) > most_each else "")
        for group, found in findings[:GROUPS_SHOWN]
    ]
    others = len(findings) - GROUPS_SHOWN
    return lines + [f"... and {others} more"] * (others > 0)
