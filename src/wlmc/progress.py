"""The progress of long jobs, as one line on a terminal or in a notebook.

    [00:07] Auditing > Reading, pass 2  45%|####5     | 9.00M/20.0M rows, 00:02 left

A job only counts its steps. One thread draws all the jobs that are under way, the outermost first,
so the clock runs during a long step, and a job within a job needs no line of its own.
"""

import os
import re
import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Self

#: Work that ends sooner shows nothing.
SECONDS_BEFORE_SHOWING = 1.0
#: Between two drawings. A job is named once it has lasted so long, so that the line can be read.
SECONDS_A_FRAME = 0.2
#: For a screen that does not say how wide it is.
USUAL_WIDTH = 80
#: In tqdm's terms, a job with a known total, and a job whose steps are only counted.
SHARE = "{desc} {percentage:3.0f}%|{bar:10}| {n_fmt}/{total_fmt} {unit}, {remaining} left"
COUNT = "{desc} {n_fmt} {unit}"


def progress(
    doing: str, steps: Iterable[Any] | None = None, *, total: int | None = None, unit: str = "steps"
) -> "Job":
    """A job to iterate over, or to ``update`` in a ``with`` block. With neither, it has a clock.

    Pipes and logs get nothing, and the line is wiped when the last job ends.
    """
    if total is None and isinstance(steps, Sized):
        total = len(steps)
    return Job(doing, () if steps is None else steps, total, unit)


@dataclass(eq=False)
class Job:
    doing: str
    steps: Iterable[Any]
    total: int | None
    unit: str
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def update(self, steps: float = 1) -> None:
        self.done += steps

    def __enter__(self) -> Self:
        if is_watched():
            LINE.add(self)
        return self

    def __exit__(self, *_: object) -> None:
        if self in LINE.jobs:
            LINE.remove(self)

    def __iter__(self) -> Iterator[Any]:
        with self:
            for step in self.steps:
                yield step
                self.update()

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def described(self, in_full: bool) -> str:
        from tqdm import tqdm  # Most work is never shown.

        layout = COUNT if self.done else "{desc}"
        if self.total and self.done <= self.total:  # A total may be an estimate.
            layout = SHARE if in_full else "{desc} {n_fmt}/{total_fmt}"
        style: dict[str, Any] = {
            "unit": self.unit,
            "unit_scale": self.unit == "rows",
            "ascii": True,
        }
        return tqdm.format_meter(
            self.done, self.total, self.seconds, prefix=self.doing, bar_format=layout, **style
        )


def is_watched() -> bool:
    """Whether the standard error is a terminal or a notebook's cell, and no other process's."""
    is_notebook = type(sys.stderr).__module__.startswith("ipykernel.")
    with suppress(AttributeError, ValueError):  # It may be absent, or closed.
        if is_notebook or sys.stderr.isatty():
            from multiprocessing import parent_process

            return parent_process() is None
    return False


def screen_width() -> int:
    with suppress(AttributeError, OSError, ValueError):
        return os.get_terminal_size(sys.stderr.fileno()).columns or USUAL_WIDTH
    return USUAL_WIDTH


class StatusLine:
    """The jobs under way, in the order in which they began, and what the screen shows of them."""

    def __init__(self) -> None:
        self.jobs: list[Job] = []
        self.shown = ""
        self.hiders = 0
        # A loop that was left may end its job during any collection of garbage, in any thread.
        self.lock = threading.RLock()
        self.drawer: threading.Thread | None = None

    def add(self, job: Job) -> None:
        with self.lock:
            self.jobs.append(job)
            if self.drawer is None:
                self.drawer = threading.Thread(target=self._keep_drawing, daemon=True)
                self.drawer.start()

    def remove(self, job: Job) -> None:
        with self.lock:
            self.jobs = [other for other in self.jobs if other is not job]
            if not self.jobs:
                self.show("")

    def _keep_drawing(self) -> None:
        while True:
            time.sleep(SECONDS_A_FRAME)
            text = self.text()
            with self.lock:
                if not self.jobs:
                    self.drawer = None
                    return
                self.show("" if self.hiders else text)

    def text(self) -> str:
        jobs = [job for job in self.jobs if job.seconds >= SECONDS_A_FRAME]
        if not jobs or jobs[0].seconds < SECONDS_BEFORE_SHOWING:
            return ""
        from tqdm import tqdm

        # A command and the function that it calls may give the work one name.
        *outer, inner = (list(alike)[-1] for _, alike in groupby(jobs, lambda job: job.doing))
        names = [*(job.described(in_full=False) for job in outer), inner.described(in_full=True)]
        line = f"[{tqdm.format_interval(jobs[0].seconds)}] {' > '.join(names)}"
        # A line that wrapped could not be wiped, and a wide character takes two places.
        return re.sub("[^ -~]", "?", line)[: screen_width() - 1]

    def show(self, text: str) -> None:
        """The cursor is left at the start, so that whatever else is printed covers the line."""
        if text != self.shown:
            with suppress(OSError, ValueError):  # The work goes on if the terminal has gone.
                print(f"\r{text.ljust(len(self.shown))}\r", end="", file=sys.stderr, flush=True)
            self.shown = text


LINE = StatusLine()


@contextmanager
def hidden() -> Iterator[None]:
    """Keep the line off the screen, while something else is printed."""
    with LINE.lock:
        LINE.hiders += 1
        LINE.show("")
    try:
        yield
    finally:
        with LINE.lock:
            LINE.hiders -= 1
