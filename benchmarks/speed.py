"""The audit's and Multicalibrator's time and memory, beside MCGrad's in the same run."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
import pandas as pd

import wlmc
from benchmarks import peers
from benchmarks.output import publish
from benchmarks.timing import cost, row, sample
from wlmc.rows import Rows

MILLION = 1_000_000
Work = Callable[[], object]


def our_audit(rows: int, depth: int) -> Work:
    scores, labels, groups = sample(rows)
    return lambda: wlmc.audit(scores, wlmc.Clean(labels), groups, depth=depth).p_value


def their_audit(rows: int, depth: int) -> Work:
    from mcgrad.metrics import MulticalibrationError

    scores, labels, groups = sample(rows)
    table, names = groups.assign(score=scores, y=labels.astype(int)), list(groups)
    options = {"categorical_segment_columns": names, "max_depth": depth}
    return lambda: MulticalibrationError(table, "y", "score", **options).mce_pvalue


def bare_pass(rows: int) -> Work:
    """Read every input once: the least that any audit must do."""
    scores, labels, groups = sample(rows)
    return lambda: ((labels - scores).sum(), [np.count_nonzero(groups[name]) for name in groups])


def correction(corrector: str, rows: int, n_groups: int) -> Work:
    if corrector == "mcgrad":
        import_module("mcgrad.methods")  # Importing is not timed.
    scores, labels, groups = sample(rows, n_groups)
    return lambda: getattr(peers, corrector)(
        Rows(scores, wlmc.Clean(labels), groups), scores, groups
    )


def main() -> None:
    shallow, small = cost(our_audit, MILLION, 1), cost(correction, "multicalibrator", 100_000, 16)
    table = [
        row("audit, 1M rows, depth 1", shallow, "MCGrad", cost(their_audit, MILLION, 1)),
        row("audit, 1M rows, depth 1", shallow, "a bare pass", cost(bare_pass, MILLION)),
        row(
            "audit, 1M rows, depth 3",
            cost(our_audit, MILLION, 3),
            "MCGrad",
            cost(their_audit, MILLION, 3),
        ),
        row("audit, 10M rows, depth 1", cost(our_audit, 10 * MILLION, 1), "ours at 1M", shallow),
        row("correct, 100k rows", small, "MCGrad", cost(correction, "mcgrad", 100_000, 16)),
        row(
            "correct, 1M rows",
            cost(correction, "multicalibrator", MILLION, 16),
            "ours at 100k",
            small,
        ),
        row(
            "correct, 100k rows, 200 groups",
            cost(correction, "multicalibrator", 100_000, 200, repeats=1),
            "MCGrad",
            cost(correction, "mcgrad", 100_000, 200, repeats=1),
        ),
    ]
    publish("speed", pd.DataFrame(table))


if __name__ == "__main__":
    main()
