"""The ratios that the project aims for, each from one run."""

import io
import subprocess
import tarfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

import wlmc
from benchmarks.speed import peers, tables
from benchmarks.speed.doors import words_of
from benchmarks.speed.features import BY_NAME, work_of
from benchmarks.speed.measuring import Cost, Line, Setup, Work, of_calls, of_command
from benchmarks.speed.tables import MILLION, SOME, Files

RELEASE = "a3f7fda"
#: A verdict rests on each ratio, so work is repeated for longer than elsewhere.
ENOUGH_SECONDS = 1.5
#: A call first runs on so many rows, which pays for its imports.
WARM_UP_ROWS = 1_000
SHORT, LONG = 5 * MILLION, 20 * MILLION
#: Memory counts as flat if four times the rows need at most this many times as much.
FLAT = 1.2
DUCKDB = f"import sys, duckdb; duckdb.execute({peers.GROUPED_SUM!r}, sys.argv[1:]).fetchall()"

Measure = Callable[[Files], Cost]


class Target(NamedTuple):
    name: str
    rows: int
    ours: Measure
    beside: str
    theirs: Measure
    #: The most that ours may cost, as a multiple of theirs.
    most: float
    of_memory: bool = False

    def verdict(self, line: Line) -> dict[str, str]:
        ratio, unit = line.seconds / line.its_seconds, "as long"
        if self.of_memory:
            ratio, unit = line.peak_mb / line.its_peak_mb, "the memory"
        found, wanted = f"{ratio:.2f} times {unit}", f"at most {self.most:g}"
        if self.most < 1:
            found, wanted = f"{1 / ratio:.2f} times as fast", f"at least {1 / self.most:g}"
        return {"ratio": found, "target": wanted, "met": "yes" if ratio <= self.most else "**no**"}


@cache
def release_in(folder: Path) -> Path:
    """The release's source, from the repository's history."""
    root = Path(__file__).parents[2]
    archive = subprocess.check_output(["git", "archive", RELEASE, "src"], cwd=root)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(folder / RELEASE, filter="data")
    return folder / RELEASE / "src"


def call(setup: Setup, maker: tables.Maker, rows: int, is_release: bool = False) -> Measure:
    @cache
    def measure(files: Files) -> Cost:
        paths = [files.of(maker, size) for size in files.cut(min(rows, WARM_UP_ROWS), rows)]
        source = release_in(files.folder) if is_release else None
        return of_calls(setup, paths, ENOUGH_SECONDS, source)[-1]

    return measure


@cache
def audit_command(name: str, rows: int, files: Files) -> Cost:
    """The file has a column of clusters, whether or not the command reads it."""
    words = words_of(BY_NAME[name].command, tables.clustered, rows, files)
    return of_command(*words, enough=2 * ENOUGH_SECONDS)


def duckdb_command(files: Files) -> Cost:
    return of_command("-c", DUCKDB, files.of(tables.clustered, LONG), enough=2 * ENOUGH_SECONDS)


def by_every_column(task: str, path: Path) -> Work:
    table = pd.read_parquet(path)
    scores, y = table.pop("p"), table.pop("y")
    return {
        "p-value": lambda: wlmc.audit(scores, wlmc.Clean(y), table).p_value,
        "printed": lambda: repr(wlmc.audit(scores, wlmc.Clean(y), table)),
        "fit": lambda: wlmc.Multicalibrator().fit(scores, wlmc.Clean(y), table),
    }[task]


def fit_without_groups(path: Path) -> Work:
    table = pd.read_parquet(path)
    scores = tables.class_scores(table)
    return lambda: wlmc.Multicalibrator().fit(scores, wlmc.Clean(table["y"]))


def beside_the_release() -> Iterator[Target]:
    for name, times in {
        "evaluate": 7,
        "compare": 15,
        "audit, clusters": 4,
        "find_groups": 2,
    }.items():
        given = partial(work_of, name), BY_NAME[name].table, MILLION
        earlier = call(*given, is_release=True)
        yield Target(name, MILLION, call(*given), f"release {RELEASE}", earlier, 1 / times)


def of_long_files() -> Iterator[Target]:
    ours = partial(audit_command, "audit", LONG)
    yield Target("wlmc audit", LONG, ours, "DuckDB's sum", duckdb_command, 5)
    for title, name in {"": "audit", ", clusters": "audit, streamed clusters"}.items():
        long, short = (partial(audit_command, name, rows) for rows in (LONG, SHORT))
        beside = "a quarter of the rows"
        yield Target(f"wlmc audit{title}, memory", LONG, long, beside, short, FLAT, of_memory=True)


def beside_mcgrad() -> Iterator[Target]:
    for title, maker in {"four columns": tables.scored, "16 flags": tables.flagged}.items():
        test = call(peers.mcgrad_test, maker, MILLION)
        for task in ("p-value", "printed"):
            ours = call(partial(by_every_column, task), maker, MILLION)
            yield Target(f"audit, {task}, {title}", MILLION, ours, "MCGrad's test", test, 1 / 10)
        ours = call(partial(by_every_column, "fit"), maker, SOME)
        theirs = call(peers.mcgrad_fit, maker, SOME)
        yield Target(f"fit, {title}", SOME, ours, "MCGrad's fit", theirs, 1 / 30)


def of_many_groups() -> Iterator[Target]:
    narrow = partial(tables.in_text, values=(5, 10, 2, 4))
    widened = {
        "one column": partial(tables.in_text, values=(5, 199, 2, 4)),
        "all four": partial(tables.in_text, values=(50, 100, 20, 40)),
    }
    for title, task, rows in (("audit", "printed", MILLION), ("fit", "fit", SOME)):
        setup = partial(by_every_column, task)
        few = call(setup, narrow, rows)
        for way, maker in widened.items():
            many = call(setup, maker, rows)
            yield Target(f"{title}, 210 groups, {way} widened", rows, many, "21 groups", few, 4)


def of_many_classes() -> Iterator[Target]:
    maker, rows = partial(tables.classes, count=100), 300
    theirs = call(peers.matrix_scaling, maker, rows)
    setups = {"no groups": fit_without_groups, "21 groups": partial(work_of, "fit, five classes")}
    for title, setup in setups.items():
        ours = call(setup, maker, rows)
        yield Target(f"fit, 100 classes, {title}", rows, ours, "probmetrics", theirs, 3)


KINDS = beside_the_release, of_long_files, beside_mcgrad, of_many_groups, of_many_classes
TARGETS = {target.name: target for kind in KINDS for target in kind()}


def measured(name: str, files: Files) -> Iterator[Line]:
    target = TARGETS[name]
    (rows,) = files.cut(target.rows)
    yield Line(name, rows, *target.ours(files), target.beside, *target.theirs(files))
