"""Make batches long enough to be worth their handling, and read one while another is used."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

Batch = TypeVar("Batch")


def gathered(batches: Iterable[Batch], share: Callable[[Batch], float]) -> Iterator[list[Batch]]:
    """Runs of neighbouring batches. ``share`` says how much of a full run a batch makes."""
    waiting: list[Batch] = []
    filled = 0.0
    for batch in batches:
        waiting.append(batch)
        filled += share(batch)
        if filled >= 1:
            yield waiting
            waiting, filled = [], 0.0
    if waiting:
        yield waiting


def read_ahead(batches: Iterable[Batch]) -> Iterator[Batch]:
    """The same batches, each made in another thread while the one before it is in use.

    Arrow and NumPy let go of the interpreter as they work, so this uses another core. An error
    is raised where its batch would have come. Users' own functions are never read so, since they
    may fill the same arrays again.
    """
    remaining = iter(batches)
    yield from islice(remaining, 1)  # A caller may want no more than the table's head.
    with ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, remaining, None)
        while (batch := coming.result()) is not None:
            coming = thread.submit(next, remaining, None)
            yield batch
