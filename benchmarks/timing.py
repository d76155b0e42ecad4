"""Time and memory of one piece of work, in a fresh process."""

import multiprocessing
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from wlmc import Members


class Cost(NamedTuple):
    seconds: float
    #: Of the whole process, with its imports and its input.
    peak_mb: float


def sample(rows: int, groups: int = 16) -> tuple[np.ndarray, np.ndarray, pd.DataFrame]:
    """Scores, labels and independent groups. Two groups and an intersection have faults."""
    rng = np.random.default_rng(0)
    member = {
        f"g{i}": rng.random(rows) < share for i, share in enumerate(np.linspace(0.5, 0.03, groups))
    }
    logits = rng.normal(-1, 1.3, rows)
    labels = rng.random(rows) < expit(logits)
    logits += 0.4 * member["g0"] - 0.3 * member["g5"] + 0.8 * (member["g1"] & member["g2"])
    return expit(logits), labels, Members(member)


def timed(
    setup: Callable[..., Callable[[], object]],
    arguments: tuple[Any, ...],
    repeats: int,
    clock: Callable[[], float],
) -> Cost:
    work, seconds = setup(*arguments), []
    for _ in range(repeats):
        started = clock()
        work()
        seconds.append(clock() - started)
    return Cost(min(seconds), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def cost(
    setup: Callable[..., Callable[[], object]],
    *arguments: Any,
    repeats: int = 2,
    one_thread: bool = True,
    clock: Callable[[], float] = time.perf_counter,
) -> Cost:
    """``setup`` makes the input and returns the work, whose best time counts."""
    # The process starts afresh, and reads this.
    os.environ["OMP_NUM_THREADS"] = "1"
    if not one_thread:
        del os.environ["OMP_NUM_THREADS"]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, setup, arguments, repeats, clock).result()


def row(task: str, ours: Cost, other: str = "", theirs: Cost | None = None) -> dict[str, str]:
    found = {"task": task, "seconds": f"{ours.seconds:.3g}", "peak MB": f"{ours.peak_mb:,.0f}"}
    if theirs is None:
        return found | dict.fromkeys(("beside", "its seconds", "its MB", "time ratio"), "")
    return found | {
        "beside": other,
        "its seconds": f"{theirs.seconds:.3g}",
        "its MB": f"{theirs.peak_mb:,.0f}",
        "time ratio": f"{ours.seconds / theirs.seconds:.3g}",
    }
