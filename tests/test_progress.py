"""The line of progress: what it says, who sees it, and that it leaves nothing behind."""

import io
import os
import subprocess
import sys
import threading

import pandas as pd
import pytest

import wlmc
from wlmc import progress as module
from wlmc.cli.terminal import warn
from wlmc.progress import LINE, hidden, progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.written = threading.Condition()

    def isatty(self):
        return True

    def write(self, text):
        with self.written:
            self.written.notify_all()
            return super().write(text)

    def wait_for(self, text):
        with self.written:
            assert self.written.wait_for(lambda: text in self.getvalue(), timeout=60)


def on_screen(written):
    """The lines that a terminal is left with."""
    lines = []
    for line in written.split("\n"):
        shown = ""
        for part in line.split("\r"):
            shown = part + shown[len(part) :]
        lines.append(shown.rstrip())
    return lines


@pytest.fixture
def watching(monkeypatch):
    """A function, since pytest sets the standard error again once the fixtures are made."""
    monkeypatch.setattr(module, "SECONDS_BEFORE_SHOWING", 0)
    monkeypatch.setattr(module, "SECONDS_A_FRAME", 0.001)

    def watch():
        monkeypatch.setattr(sys, "stderr", terminal := Terminal())
        return terminal

    yield watch
    assert not LINE.jobs


def test_nested_jobs_share_a_line_that_is_wiped(watching):
    terminal = watching()
    with progress("Fitting"), progress("Fitting"):
        for fold in progress("Folds", range(4)):
            with progress("Reading", total=2_000_000, unit="rows") as reading:
                reading.update(500_000)
                terminal.wait_for(f"] Fitting > Folds {fold}/4 > Reading  25%")
    assert "500k/2.00M rows" in terminal.getvalue()
    assert on_screen(terminal.getvalue()) == [""]


def test_the_clock_runs_while_a_step_does(watching):
    terminal = watching()
    with progress("Fitting") as job:
        job.started -= 120
        terminal.wait_for("[02:")


def test_a_count_beyond_its_estimate_has_no_share(watching):
    terminal = watching()
    with progress("Reading", total=2, unit="files") as job:
        job.update(3)
        terminal.wait_for("Reading 3 files")


def test_a_long_line_does_not_wrap(watching):
    terminal = watching()
    with progress("Long 表\n" * 100):
        terminal.wait_for("Long")
    assert on_screen(terminal.getvalue()) == [""]
    assert terminal.getvalue().isascii()
    assert max(map(len, terminal.getvalue().split("\r"))) < module.USUAL_WIDTH


def test_a_warning_stands_alone(watching):
    terminal = watching()
    with progress("A job whose name is longer than the warning"):
        terminal.wait_for("A job")
        warn("short")
        with hidden():
            print("rows", file=terminal)
    assert on_screen(terminal.getvalue()) == ["Warning: short", "rows", ""]


def test_quick_work_shows_nothing(watching, monkeypatch):
    monkeypatch.setattr(module, "SECONDS_BEFORE_SHOWING", 1e9)
    terminal = watching()
    with progress("Fitting") as job:
        job.started -= 1
        assert LINE.jobs == [job] and not LINE.text()
    assert not terminal.getvalue()


@pytest.mark.parametrize(
    ("stream", "is_shown"),
    [
        (io.StringIO(), False),
        (None, False),
        (type("OutStream", (io.StringIO,), {"__module__": "ipykernel.iostream"})(), True),
    ],
)
def test_besides_a_terminal_only_a_notebook_is_shown_it(stream, is_shown, monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream)
    assert [bool(LINE.jobs) for _ in progress("Fitting", "ab")] == [is_shown] * 2


def test_an_error_that_is_kept_leaves_no_job_running(watching, tmp_path):
    pd.DataFrame({"p": [0.5, "high"], "y": 1}).to_csv(tmp_path / "t.csv")
    watching()
    with pytest.raises(wlmc.InputError) as kept:
        wlmc.audit_table(tmp_path / "t.csv", score="p", label="y")
    assert kept.traceback and not LINE.jobs


#: The command, with an audit that lasts until its line has been drawn.
HELD_UP = """
import time, wlmc, wlmc.progress
from wlmc.cli.main import main

def audit(*arguments, audit=wlmc.audit, **options):
    while "Auditing" not in wlmc.progress.LINE.shown:
        time.sleep(0.01)
    return audit(*arguments, **options)

wlmc.audit, wlmc.progress.SECONDS_BEFORE_SHOWING = audit, 0
main("audit t.csv --score p --label y --regime clean --json".split())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pseudo-terminals.")
def test_a_command_shows_it_on_a_terminal_and_not_in_its_output(tmp_path):
    pd.DataFrame({"p": 0.5, "y": [0, 1] * 50}).to_csv(tmp_path / "t.csv")
    screen, terminal = os.openpty()
    command = [sys.executable, "-c", HELD_UP]
    done = subprocess.run(
        command, cwd=tmp_path, stdout=subprocess.PIPE, stderr=terminal, timeout=120, check=True
    )
    os.write(terminal, b"end")
    written = ""
    while not written.endswith("end"):
        written += os.read(screen, 4096).decode()
    os.close(screen), os.close(terminal)
    assert "] Auditing" in written and on_screen(written) == ["end"]
    assert done.stdout.startswith(b"{") and b"\r" not in done.stdout
