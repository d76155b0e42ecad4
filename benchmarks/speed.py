"""The audit's and Multicalibrator's time and memory, beside MCGrad's in the same run."""

from collections.abc import Callable
from importlib import import_module

import numpy as np
import pandas as pd
from scipy.special import expit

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


def gold_audit(rows: int) -> Work:
    scores, labels, groups = sample(rows)
    rng = np.random.default_rng(1)
    y, judge = (
        np.where(rng.random(rows) < 1_000 / rows, labels, np.nan),
        labels ^ (rng.random(rows) < 0.1),
    )
    return lambda: wlmc.audit(scores, wlmc.Gold(y, judge), groups).p_value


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


def correction_by_category(rows: int, n_groups: int) -> Work:
    """Two categorical columns, one of which has faults."""
    rng = np.random.default_rng(0)
    codes, logits = rng.integers(n_groups // 2, size=(rows, 2)), rng.normal(-1, 1.3, rows)
    scores = expit(logits + rng.normal(0, 0.3, n_groups // 2)[codes[:, 0]])
    groups = pd.DataFrame(codes).astype(str).astype("category").add_prefix("g")
    labels = wlmc.Clean(rng.random(rows) < expit(logits))
    return lambda: peers.multicalibrator(Rows(scores, labels, groups), scores, groups)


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
        row("audit, 1M rows, 1,000 of them gold", cost(gold_audit, MILLION), "all clean", shallow),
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
    few = cost(correction_by_category, 100_000, 20)
    for count in (200, 998):
        many = cost(correction_by_category, 100_000, count, repeats=1)
        table.append(row(f"correct, 100k rows, {count} categories", many, "ours at 20", few))
    publish("speed", pd.DataFrame(table))


if __name__ == "__main__":
    main()
