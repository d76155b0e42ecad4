"""The time on the clock and the peak memory of a call or a command, each in a fresh process."""

import multiprocessing
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

Work = Callable[[], object]
#: Makes the input, which is not timed, and returns the work.
Setup = Callable[[Any], Work]

#: Work is repeated until it has taken this long. The best time counts.
ENOUGH_SECONDS = 0.5
#: The first runs pay for fresh memory, which can double a time. So there are this many runs,
#: unless they would take over `PATIENCE` times what is enough.
LEAST_RUNS, PATIENCE = 4, 10
#: `wlmc monitor` exits with 3 when it finds the planted fault.
GOOD_EXITS = (0, 3)
#: Linux counts a parent's memory in its child's peak, so a command is started from this small one.
STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(code, time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    #: Of the whole process, with its imports and its input.
    peak_mb: float


class Line(NamedTuple):
    """One measurement of ours, and of what it stands beside."""

    name: str
    rows: int
    seconds: float
    peak_mb: float
    beside: str
    its_seconds: float
    its_peak_mb: float


def needs_more(seconds: list[float], enough: float) -> bool:
    limit = enough if len(seconds) >= LEAST_RUNS else PATIENCE * enough
    return not seconds or sum(seconds) < limit


def best_seconds(work: Work, enough: float) -> float:
    seconds: list[float] = []
    while needs_more(seconds, enough):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)


def peak_mb() -> float:
    """Unlike `resource`'s figure, this one leaves out the parent's memory."""
    status = Path("/proc/self/status").read_text("utf-8")
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def in_this_process(setup: Setup, inputs: Sequence[Any], enough: float) -> list[Cost]:
    warnings.simplefilter("ignore")
    costs = []
    for given in inputs:
        work = setup(given)
        if not costs:
            work()  # The first call pays for imports.
        costs.append(Cost(best_seconds(work, enough), peak_mb()))
        del work
    return costs


def import_from(source: Path | None) -> None:
    if source is not None:
        sys.path.insert(0, str(source))
        import wlmc

        assert Path(wlmc.__file__).is_relative_to(source), "Another wlmc was imported first."


def of_calls(
    setup: Setup, inputs: Sequence[Any], enough: float = ENOUGH_SECONDS, source: Path | None = None
) -> list[Cost]:
    """A cost for each input. They share a process and its peak, so the smallest comes first.

    ``source`` is a folder that holds another release of wlmc.
    """
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, import_from, (source,)) as pool:
        return pool.submit(in_this_process, setup, inputs, enough).result()


def of_command(*words: object, enough: float = ENOUGH_SECONDS) -> Cost:
    """Of ``python`` with these words, from start to exit. Each run has an empty folder."""
    command = [sys.executable, "-S", "-c", STOPWATCH, sys.executable, *map(str, words)]
    costs: list[Cost] = []
    while needs_more([cost.seconds for cost in costs], enough):
        with tempfile.TemporaryDirectory() as folder:
            run = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
        code, seconds, peak_kb = run.stdout.split()
        if int(code) not in GOOD_EXITS:
            raise ChildProcessError(f"{words} exited with {code}:\n{run.stderr}")
        costs.append(Cost(float(seconds), int(peak_kb) / 1024))
    return min(costs)
