"""Decide which of the batches in an update count, so that each counts once, and in its order."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import comb

from wlmc.arrays import ColumnLike
from wlmc.errors import InputError
from wlmc.labels import Gold
from wlmc.monitoring.batches import Observations
from wlmc.monitoring.periods import Period, name_of, periods_of
from wlmc.monitoring.state import State

#: What the name of a batch starts with if the user gave it none.
UNNAMED = "#"
#: Labels that could have fallen on their rows in this many ways do not fall alike twice.
UNMISTAKABLE = 1e9


@dataclass
class Outcome:
    """The names of an update's batches, by what became of them.

    Attributes
    ----------
    repeated, changed : were counted before, with the same scores and labels or with others.
    waiting : are too recent, or come after one that is, or that is ``incomplete``.
    unlabelled : have no row of any weight, or no gold label, and so hold no evidence.
    shares_clusters : whether a cluster has rows in several of the batches.
    """

    counted: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    shares_clusters: bool = False


def updated(
    state: State, given: Observations, time: ColumnLike | None, name: Any, as_of: Any
) -> tuple[State, Outcome]:
    if state.watch is not None:
        state.watch.check_like(given)
    outcome, periods = Outcome(), batches_of(state, given, time, name, as_of)
    since_restart = set(state.watch.names if state.watch else ())
    for name, rows, is_due in periods:
        if name in state.counted and name not in since_restart:
            outcome.repeated.append(name)  # With a new model, its scores may well differ.
            continue
        batch = given.of_rows(rows)
        fingerprint = batch.fingerprint()
        if name in state.counted:
            is_same = fingerprint == state.counted[name]
            (outcome.repeated if is_same else outcome.changed).append(name)
        elif not is_due or outcome.incomplete:
            # To pass over a batch for its labels would favour those whose labels come soonest.
            outcome.waiting.append(name)
        elif state.settings.delay is None and batch.labels.missing.any():
            outcome.incomplete.append(name)
        elif has_no_evidence(batch):
            outcome.unlabelled.append(name)
        else:
            state = state.after(name, fingerprint, batch)
            outcome.counted.append(name)
    if given.cluster is not None and len(periods) > 1:
        in_each = sum(len(pd.unique(given.cluster[period.rows])) for period in periods)
        outcome.shares_clusters = bool(in_each > given.cluster.max() + 1)
    return state, outcome


def has_no_evidence(batch: Observations) -> bool:
    labels = batch.labels
    is_even_gold = isinstance(labels, Gold) and labels.chance is None
    return len(batch) == 0 or (is_even_gold and bool(np.isnan(batch.observed).all()))


def batches_of(
    state: State, given: Observations, time: ColumnLike | None, name: Any, as_of: Any
) -> list[Period]:
    settings, rows = state.settings, np.arange(len(given))
    if as_of is not None and settings.period is None:
        raise InputError("as_of", "needs a monitor that has a period")
    if time is not None:
        if name is not None:
            raise InputError("batch", "cannot be given with a time, which names the batches")
        return periods_of(time, settings.period, settings.delay or 0, as_of)
    if settings.period is not None or settings.delay:
        raise InputError("time", "is needed, since the monitor has a period or a delay")
    if name is None:
        return [Period(name_by_content(state, given.of_rows(rows)), rows, True)]
    if np.ndim(name) or not name_of(name) or name_of(name).startswith(UNNAMED):
        raise InputError("batch", f"must be one name that does not start with {UNNAMED}")
    return [Period(name_of(name), rows, True)]


def name_by_content(state: State, batch: Observations) -> str:
    """That of an earlier batch with these scores and labels, or else the next number."""
    by_fingerprint = {fingerprint: name for name, fingerprint in state.counted.items()}
    if (name := by_fingerprint.get(batch.fingerprint())) is not None:
        # To drop new batches that happen to agree would drop the commonest, which biases the rest.
        rarer = len(batch) - np.unique(batch.observed, return_counts=True)[1].max(initial=0)
        if comb(len(batch), rarer) < UNMISTAKABLE:
            raise InputError(
                "batch",
                f"is needed. These scores and labels are those of batch {name}, but hold so little "
                "that a new batch could agree by chance. Give each batch a name",
            )
        return name
    for earlier in state.history[-1:]:
        has_grown = len(batch) > earlier.rows and batch.is_distinctive(earlier.rows)
        if has_grown and batch.fingerprint(earlier.rows) == state.counted[earlier.name]:
            raise InputError(
                "time",
                f"is needed, since this table starts with the {earlier.rows:,} rows of batch "
                f"{earlier.name}, which would count twice. Or give only the new rows",
            )
    return f"{UNNAMED}{len(state.counted) + 1}"
