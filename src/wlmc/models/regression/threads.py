"""Run linear algebra on one thread, and share whole pieces of work between threads instead.

A fit alternates small products, in NumPy's BLAS, with small factorisations, in SciPy's. Each keeps
its own threads spinning between calls, so several of them make a fit many times slower.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import chain, islice
from typing import TypeVar

import scipy.linalg  # noqa: F401  The controller sees only the libraries that are loaded.
from threadpoolctl import ThreadpoolController

Piece = TypeVar("Piece")
Done = TypeVar("Done")
Aside = TypeVar("Aside")

#: A judgement: Python's lock is held between NumPy's calls, so further threads would mostly wait.
MOST_THREADS = 4
#: A piece of work on fewer rows takes about as long as to start a thread for it. A judgement.
LEAST_THREADED_ROWS = 20_000
#: Finding the libraries takes milliseconds, so it is done once.
controller = cache(ThreadpoolController)


class SharedLimit:
    """The limit is the whole process's, so the first block to begin sets it, and the last lifts it.

    If each restored what it found, blocks that overlap on two threads could leave it set.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._blocks = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if self._blocks == 0:
                self._limit.enter_context(controller().limit(limits=1, user_api="blas"))
            self._blocks += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._blocks -= 1
            if self._blocks == 0:
                self._limit.close()


LIMIT = SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Limit BLAS to one thread, in a ``with`` block or in a decorated function."""
    with LIMIT:
        yield


def thread_count() -> int:
    """A thread for each core, or as many as OMP_NUM_THREADS asks, which process pools set."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(int(asked) if asked.isdecimal() else os.cpu_count() or 1, MOST_THREADS)


def in_threads(
    work: Callable[[Piece], Done], pieces: Iterable[Piece], rows: float = math.inf
) -> Iterator[Done]:
    """`map`, on several threads. The results keep their order, so no sum depends on the threads.

    Unlike an executor's own ``map``, it takes only a few pieces ahead, so memory stays flat.
    Give the ``rows`` of a piece if they may be few.
    """
    pieces = iter(pieces)
    first = list(islice(pieces, thread_count()))
    if len(first) < 2 or rows < LEAST_THREADED_ROWS:
        yield from map(work, chain(first, pieces))
        return
    with ThreadPoolExecutor(len(first)) as pool:
        under_way: deque[Future[Done]] = deque(pool.submit(work, piece) for piece in first)
        for piece in pieces:
            under_way.append(pool.submit(work, piece))
            yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()


def side_by_side(work: Callable[[], Done], aside: Callable[[], Aside]) -> tuple[Done, Aside]:
    """Both results. ``work`` stays on the caller's thread, where Ctrl-C reaches it."""
    if thread_count() < 2:
        return work(), aside()
    with ThreadPoolExecutor(1) as thread:
        under_way = thread.submit(aside)
        return work(), under_way.result()
