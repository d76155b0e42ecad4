"""How time and memory grow up to the limits of docs/reference/limits.md."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

import wlmc
from benchmarks.speed import tables
from benchmarks.speed.features import clean, of_classes
from benchmarks.speed.measuring import Line, Work, of_calls
from benchmarks.speed.tables import GROUPS, MILLION, SOME, Files
from wlmc.labels.annotators.labels import MAX_ANNOTATORS, MAX_VOTES

#: How often a voter errs.
ERROR = 0.15


def signals(rows: int, count: int) -> Work:
    """They are continuous, which gives the outcome model the most terms."""
    table, rng = tables.drawn(tables.scored, rows), np.random.default_rng(1)
    cheap = table[["y"]].to_numpy() + rng.normal(0, 2, (rows, count))
    y = table["y"].where(table.index < 500)
    return lambda: repr(wlmc.audit(table["p"], wlmc.Gold(y, cheap), table[GROUPS]))


def gold_labels(rows: int, count: int) -> Work:
    table, rng = tables.drawn(tables.scored, rows), np.random.default_rng(1)
    judge, y = tables.flipped(table["y"], rng), table["y"].where(table.index < min(count, rows / 2))
    return lambda: repr(wlmc.audit(table["p"], wlmc.Gold(y, judge), table[GROUPS]))


def votes(rows: int, count: int, crowd: int | None = None) -> Work:
    """With a ``crowd``, each row's votes are by other workers."""
    table, rng = tables.drawn(tables.scored, rows), np.random.default_rng(1)
    given = {str(k): (table["y"] == 1) ^ (rng.random(rows) < ERROR) for k in range(count)}
    workers = None
    if crowd is not None:
        share = crowd // count
        workers = rng.integers(share, size=(rows, count)) + share * np.arange(count)
    return lambda: repr(wlmc.audit(table["p"], wlmc.Annotators(given, workers), table[GROUPS]))


def annotators(rows: int, count: int) -> Work:
    return votes(rows, 3, crowd=count)


def groups(rows: int, count: int, fits: bool) -> Work:
    """The four columns share the groups evenly, less one each to leave room for everyone."""
    table = tables.drawn(partial(tables.in_text, values=[count // 4 - 1] * 4), rows)
    return lambda: repr((wlmc.Multicalibrator().fit if fits else wlmc.audit)(*clean(table)))


def classes(rows: int, count: int, fits: bool) -> Work:
    """In the two groups of one column."""
    table = tables.drawn(partial(tables.classes, count=count), rows)
    given = *of_classes(table)[:2], table[["plan"]]
    return lambda: repr((wlmc.Multicalibrator().fit if fits else wlmc.audit)(*given))


class Growth(NamedTuple):
    setup: Callable[[int, int], Work]
    rows: int
    count: int
    #: Which of the two the smaller case has a tenth of.
    grows: tuple[str, ...] = ("count",)


CASES = {
    "audit, 2,000 groups": Growth(partial(groups, fits=False), SOME, 2_000),
    "fit, 1,000 groups": Growth(partial(groups, fits=True), SOME, 1_000),
    "audit, 1,000 classes": Growth(partial(classes, fits=False), 10_000, 1_000),
    "fit, 1,000 classes": Growth(partial(classes, fits=True), 10_000, 1_000),
    "Gold, 100 signals": Growth(signals, 50_000, 100),
    "Gold, 1M gold labels": Growth(gold_labels, 2 * MILLION, MILLION, ("rows", "count")),
    "Annotators, 30 votes a row": Growth(votes, 20_000, 30),
    "Annotators, 60M votes by three": Growth(votes, MAX_VOTES // 3, 3, ("rows",)),
    "Annotators, a crowd of 1,000": Growth(annotators, 20_000, MAX_ANNOTATORS),
}


def work_of(name: str, size: dict[str, int]) -> Work:
    return CASES[name].setup(**size)


def measured(name: str, files: Files) -> Iterator[Line]:
    case = CASES[name]
    whole = {"rows": min(case.rows, files.most_rows), "count": case.count}
    tenth = whole | {key: whole[key] // 10 for key in case.grows}
    smaller, larger = of_calls(partial(work_of, name), [tenth, whole])
    yield Line(name, whole["rows"], *larger, "a tenth as many", *smaller)
