"""Tables that are too long to hold: audit them in batches, or take a sample."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from wlmc.arrays import Floats
from wlmc.auditing.evidence import Digested
from wlmc.auditing.settings import Settings
from wlmc.cli import loading, regimes
from wlmc.cli.options import REGIMES
from wlmc.io import steady, values
from wlmc.io.reading import TableFile, joined
from wlmc.io.sources import engine_of
from wlmc.io.steady import Reader, Steady
from wlmc.io.table import Table
from wlmc.labels import Gold, Supervision
from wlmc.randomness import stream
from wlmc.tables.auditing import evidence_of
from wlmc.tables.regimes import SUMMABLE, Regime
from wlmc.tables.survey import Named

#: Up to this many rows, one reading into memory is faster than two in batches.
SHORT = 1_000_000
#: The engine's own columns. No name that a user types starts with a space.
SCORE, WEIGHT, LABEL, CHANCE = " score", " weight", " label", " chance"
#: A sample grows to this many times its size before it is thinned.
SLACK = 1.25


def why_whole(flags: dict[str, Any]) -> str | None:
    """The flag that needs all the rows in memory at once, if any does."""
    if REGIMES[flags["regime"]][0] not in (regime.__name__ for regime in SUMMABLE):
        return f"--regime {flags['regime']}"
    if flags["witnesses"] not in ("bins", "thresholds"):
        return f"--witnesses {flags['witnesses']}"
    given = [name for name in ("cluster", "stratum", "check_errors") if flags[name]]
    return next(map(loading.flag, [*given, *regimes.rate_columns(flags)]), None)


def streamed(file: TableFile, flags: dict[str, Any], settings: Settings) -> Digested:
    return steady.steadily(file, partial(digested, flags=flags, settings=settings))


def digested(columns: Steady, flags: dict[str, Any], settings: Settings) -> Digested:
    file = columns.file
    head, scores = file.head, loading.Scores.of(flags, flags["score"])
    groups, as_text = loading.group_names(head, flags, [flags["score"]])
    readers: dict[str, Reader] = {SCORE: scores.of_batch}
    for name in groups:
        if name in as_text:
            readers[name] = partial(values.names, name=name)
        else:
            readers[name] = columns.reader(name, steady.numbers_or_names)
    if flags["weight"] is not None:
        readers[WEIGHT] = partial(loading.weights_from, name=flags["weight"])
    seen: set[str] = set()
    labels, supervision = label_readers(columns, flags, seen)

    def finish() -> None:
        scores.check()
        values.check_seen(flags["label"], flags["positive"], seen)

    engine = engine_of(file, regimes.columns_used(head, flags), readers | labels, finish)
    named = Named(SCORE, groups, WEIGHT if WEIGHT in readers else None, logits=False)
    return evidence_of(engine, named, settings, Regime.of(supervision, list(labels)))


def label_readers(
    columns: Steady, flags: dict[str, Any], seen: set[str]
) -> tuple[dict[str, Reader], Callable[[pd.DataFrame], Supervision]]:
    """The label columns, and the function that makes the regime from them."""
    if flags["regime"] != "gold":
        kind, given = regimes.regime_from(columns.file.head, flags)

        def checked(table: Table) -> Any:
            return regimes.observed_from(table, flags, given, seen)

        return {LABEL: checked}, lambda frame: kind(frame[LABEL], **given)

    def gold(table: Table) -> Floats:
        y = values.flags_with_gaps(table, flags["label"], flags["positive"], seen)
        regimes.check_chosen(table, flags, y)
        return y

    cheap = {f" cheap {name}": name for name in regimes.signal_names(columns.file.head, flags)}
    readers: dict[str, Reader] = {LABEL: gold}
    for key, name in cheap.items():
        readers[key] = columns.reader(name, steady.signal(flags["positive"]))
    if flags["chance"] is not None:
        readers[CHANCE] = partial(regimes.chances_in, name=flags["chance"])

    def supervision(frame: pd.DataFrame) -> Gold:
        signals = {name: frame[key] for key, name in cheap.items()}
        return Gold(frame[LABEL], signals or None, frame.get(CHANCE))

    return readers, supervision


def sampled(file: TableFile, flags: dict[str, Any], size: int) -> tuple[Table, int, float]:
    """At most about ``size`` random rows, how many there were, and each one's chance of staying.

    Pairs stay together, and every row that has a gold label stays.
    """
    rng, rows, chance = stream(0, "sample of a file"), 0, 1.0
    parts: list[tuple[Table, Floats]] = []

    def thin(most: float) -> None:
        nonlocal chance
        drawn = np.concatenate([keys[keys >= 0] for _, keys in parts])
        if len(drawn) > most:
            chance = float(np.partition(drawn, size)[size])
            parts[:] = [(own.only(keys < chance), keys[keys < chance]) for own, keys in parts]

    for table in file.batches(regimes.columns_used(file.head, flags)):
        with table.naming_rows():
            keys = keys_of(table, flags, rng)
        rows += len(keys)
        parts.append((table.only(keys < chance), keys[keys < chance]))
        if sum(len(keys) for _, keys in parts) > SLACK * size:
            thin(SLACK * size)
    thin(size)
    return joined([table for table, _ in parts]), rows, chance


def keys_of(table: Table, flags: dict[str, Any], rng: np.random.Generator) -> Floats:
    """A number in [0, 1) for each row, or −1 if it must stay. A sample has the lowest."""
    keys = rng.random(len(table.filled))
    if len(keys) and flags["regime"] == "gold":
        y = values.flags_with_gaps(table, flags["label"], flags["positive"], set())
        regimes.check_chosen(table, flags, y)
        keys[~np.isnan(y)] = -1
    if len(keys) and flags["pair"] is not None:
        pair = values.names(table, flags["pair"])
        by_name = pd.util.hash_array(pair.cat.categories.to_numpy(object)) / 2.0**64
        keys = np.where(pair.isna(), keys, np.append(by_name, 0)[pair.cat.codes])
    return keys
