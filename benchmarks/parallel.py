"""Run a benchmark's cases on all cores."""

import multiprocessing
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

from tqdm import tqdm


def in_parallel(function: Callable[..., Any], cases: Iterable[tuple[Any, ...]]) -> list[Any]:
    """``function(*case)`` for each case, in order."""
    # Workers start afresh, so that each reads this and keeps to one thread.
    os.environ["OMP_NUM_THREADS"] = "1"
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        futures = [pool.submit(function, *case) for case in cases]
        return [future.result() for future in tqdm(futures, mininterval=30)]
