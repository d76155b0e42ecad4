"""How the audit's time and memory grow with signals, votes and rows, up to the stated limits."""

import time
from collections.abc import Callable

import numpy as np
import pandas as pd

import wlmc
from benchmarks.output import publish
from benchmarks.timing import cost, row, sample
from wlmc.labels.annotators.labels import MAX_ANNOTATORS, MAX_UNPOOLED_VOTES, MAX_VOTES

Work = Callable[[], object]
#: How often a judge or a voter errs.
ERROR = 0.15
GROUPS = 6


def gold(rows: int, signals: int, checked: int) -> Work:
    """The signals are continuous, which gives the outcome model the most terms."""
    (scores, truth, groups), rng = sample(rows, GROUPS), np.random.default_rng(1)
    cheap = truth[:, None] + rng.normal(0, 2, (rows, signals))
    y = np.where(np.arange(rows) < checked, truth, np.nan)
    return lambda: wlmc.audit(scores, wlmc.Gold(y, cheap), groups)


def voted(rows: int, columns: int, crowd: int | None = None) -> Work:
    """With a ``crowd``, each row's votes are by other workers."""
    (scores, truth, groups), rng = sample(rows, GROUPS), np.random.default_rng(1)
    votes = {str(k): truth ^ (rng.random(rows) < ERROR) for k in range(columns)}
    workers = None
    if crowd is not None:
        share = crowd // columns
        workers = rng.integers(share, size=(rows, columns)) + share * np.arange(columns)
    return lambda: wlmc.audit(scores, wlmc.Annotators(votes, workers), groups)


#: Each task, with its arguments at a tenth of the size and at the whole.
CASES = {
    "Gold, 100 signals on 50,000 rows": (gold, (50_000, 10, 500), (50_000, 100, 500)),
    "Gold, 2M rows with 3 signals": (gold, (200_000, 3, 500), (2_000_000, 3, 500)),
    "Gold, 1M gold labels": (gold, (200_000, 1, 100_000), (2_000_000, 1, 1_000_000)),
    "Annotators, 30 votes on each of 20,000 rows": (voted, (20_000, 3), (20_000, 30)),
    "Annotators, 60M votes by three": (voted, (MAX_VOTES // 30, 3), (MAX_VOTES // 3, 3)),
    "Annotators, 6M votes by a crowd of 1,000": (
        voted,
        (MAX_UNPOOLED_VOTES // 30, 3, MAX_ANNOTATORS),
        (MAX_UNPOOLED_VOTES // 3, 3, MAX_ANNOTATORS),
    ),
}


def line(task: str) -> dict[str, str]:
    setup, *sizes = CASES[task]
    tenth, whole = (cost(setup, *size, repeats=1, clock=time.process_time) for size in sizes)
    return row(task, whole, "a tenth as many", tenth)


def main() -> None:
    publish("growth", pd.DataFrame(map(line, CASES)))


if __name__ == "__main__":
    main()
