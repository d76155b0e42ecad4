"""Behave well as a process: in exit codes and warnings, in any encoding, and when stopped."""

import atexit
import codecs
import gc
import io
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import click

from wlmc.progress import hidden
from wlmc.views.text import printable

# 1 is left to Python's own failures, so that a crash is never taken for a verdict.
BAD_INPUT, FAULT_FOUND, CANNOT_TELL = 2, 3, 4
#: What stands in for our own signs where the output's encoding lacks them.
PLAIN_SIGNS = {"≤": "<=", "≥": ">=", "–": "-", "−": "-", "±": "+-", "×": "x"}
#: By the shell's convention, a process that a signal ended exits with this plus its number.
ENDED_BY_SIGNAL = 128


def note(*lines: str) -> None:
    """On the standard error, which may be showing the progress."""
    with hidden():
        click.echo("\n".join(map(printable, lines)), err=True)


def warn(text: str) -> None:
    note(f"Warning: {text}")


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Each once, though a file may be read several times, and without Python's file names."""
    shown = set[str]()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            warn(str(message))

    with warnings.catch_warnings(action="always", category=UserWarning):
        warnings.showwarning = show
        yield


@contextmanager
def importing() -> Iterator[None]:
    """Libraries make many objects that last, so looking for garbage among them is time lost.

    Python would do so again and again as they load, and once more as it exits.
    """
    was_enabled, modules = gc.isenabled(), len(sys.modules)
    gc.disable()
    try:
        yield
    finally:
        if len(sys.modules) > modules:
            gc.freeze()
        if was_enabled:
            gc.enable()
    atexit.register(gc.freeze)


def in_plain_signs(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(PLAIN_SIGNS.get(c) or ascii(c)[1:-1] for c in lacking), error.end


def print_anything() -> None:
    """Redirected output on Windows has a legacy code page."""
    codecs.register_error("wlmc", in_plain_signs)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="wlmc")


@contextmanager
def cleaning_up_when_stopped() -> Iterator[None]:
    """By default these signals end Python at once, which would leave its scratch files behind."""
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    may_handle = threading.current_thread() is threading.main_thread()
    # Under nohup, SIGHUP is ignored, and must stay so.
    stops = [stop for stop in stops if may_handle and signal.getsignal(stop) == signal.SIG_DFL]
    for stop in stops:
        signal.signal(stop, lambda number, _: sys.exit(ENDED_BY_SIGNAL + number))
    try:
        yield
    finally:
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)
