"""How often a simulation is repeated."""

from collections.abc import Callable, Iterator
from itertools import islice
from typing import TypeVar

Trial = TypeVar("Trial")
MOST_REPEATS = 1_000
#: Among a hundred lines of 200 repeats, a few pass this share of false alarms by luck alone.
SUSPECT = 0.065


def enough(trials: Iterator[Trial], first: int, accused: Callable[[Trial], bool]) -> list[Trial]:
    """The first ones and, if those show too many false alarms, all the others as well."""
    found = list(islice(trials, first))
    if sum(map(accused, found)) > SUSPECT * len(found):
        found += trials
    return found
