"""Decide what becomes of each row of an update, so that each counts once, and none is lost.

An update's rows are cut into batches. Copies and rows that have counted before are set aside. The
new rows of each batch then either count or wait, and the batches are taken in their order.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import comb

from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, ColumnLike
from wlmc.inputs.groups.values import natural_order
from wlmc.labels import TwoPhase
from wlmc.monitoring import independence, ledger
from wlmc.monitoring.batches import MonitoredRows
from wlmc.monitoring.hashes import NO_HASHES
from wlmc.monitoring.periods import Period, Timetable, timetable_of
from wlmc.monitoring.state import State, Waiting
from wlmc.monitoring.times import name_of
from wlmc.progress import progress

#: What the name of a batch starts with if the user gave it none.
UNNAMED = "#"
#: What can become of a row.
FATES = ("counted", "waiting", "seen before", "changed", "weightless")

# The next three are judgements. Each trades asking the user for more against miscounting rows.

#: Labels that could have fallen on their rows in this many ways do not fall alike twice by chance.
UNMISTAKABLE_ARRANGEMENTS = 1e9
#: If a batch of so many rows has no label at all, its feed has failed. A smaller one may lack them
#: all because of what they are, so to pass over it would bias the rest.
ROWS_TO_SKIP_UNLABELLED = 30
#: Where more than this share of rows tie, an earlier batch's rows could hide among them.
MOST_TIED_SHARE = 0.5


@dataclass
class Disposition:
    """The names of an update's batches, by what became of them. One can be in several lists.

    Attributes
    ----------
    counted : have rows that counted in this update.
    repeated : have rows that were counted before.
    changed : have rows that stand where counted ones did, and differ from those.
    waiting : are too recent, or come after one that is, or that is ``incomplete``.
    incomplete : have missing labels, which the monitor has no delay for.
    unlabelled : have no label of any weight, and so hold no evidence yet.
    abandoned : had rows waiting that have not come again.
    rows : how many had each of the `FATES`.
    ends_unlabelled : whether the newest batch that is due is ``unlabelled``.
    stale_since : as in `Timetable`.
    """

    counted: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)
    incomplete: list[str] = field(default_factory=list)
    unlabelled: list[str] = field(default_factory=list)
    abandoned: list[str] = field(default_factory=list)
    rows: dict[str, int] = field(default_factory=lambda: dict.fromkeys(FATES, 0))
    ends_unlabelled: bool = False
    stale_since: str | None = None

    def add(self, names: list[str], name: str, fate: str, rows: Any) -> None:
        """If so many ``rows`` of a batch had a fate, put its name in one of these lists."""
        if rows:
            names.append(name)
            self.rows[fate] += int(rows)


def updated(
    state: State, given: MonitoredRows, time: ColumnLike | None, name: Any, as_of: Any
) -> tuple[State, Disposition]:
    """The state after `Monitor.update`, and what became of the rows. ``name`` is its ``batch``."""
    if state.watch is not None:
        state.watch.check_like(given)
    timetable = batches_of(state, given, time, name, as_of)
    given = replace(given, seconds=timetable.seconds)

    outcome = Disposition(stale_since=timetable.stale_since)
    is_copy = given.copies(timetable.periods)
    outcome.rows["weightless"] = int((~given.has_weight).sum())
    outcome.rows["seen before"] = int(is_copy.sum())
    is_kept = given.has_weight & ~is_copy
    periods = [
        period._replace(rows=period.rows[is_kept[period.rows]]) for period in timetable.periods
    ]

    seen, changed = ledger.recognised(state.counted, state.recent, given, periods)
    counter = BatchCounter(state, given, seen, changed, outcome)
    for period in progress("Counting", periods, unit="batches"):
        counter.take(period)
    return counter.finished(), outcome


class BatchCounter:
    """Takes an update's batches in order, and writes what becomes of each in the ``outcome``.

    ``seen`` and ``changed`` are as `ledger.recognised` gives them.
    """

    def __init__(
        self, state: State, given: MonitoredRows, seen: Bools, changed: Bools, outcome: Disposition
    ) -> None:
        self.state = state
        self.given = given
        self.seen = seen
        self.changed = changed
        self.outcome = outcome
        self.is_counted = np.zeros(len(given), dtype=bool)
        self.waiting: dict[str, Waiting] = {}
        self.fingerprints = {entry.fingerprint for entry in state.counted}

    def take(self, period: Period) -> None:
        """Count one batch's new rows, or let them wait."""
        name, rows, is_due = period
        outcome = self.outcome
        new = rows[~self.seen[rows] & ~self.changed[rows]]
        batch = self.given.of_rows(new)
        if self._is_renamed(batch):
            self.seen[new] = True
            new = new[:0]
        outcome.add(outcome.repeated, name, "seen before", self.seen[rows].sum())
        outcome.add(outcome.changed, name, "changed", self.changed[rows].sum())

        if not len(rows):
            outcome.unlabelled.append(name)
        elif len(new):
            waits_in = why_it_waits(self.state, batch, is_due, outcome)
            if waits_in is None:
                self._count(name, batch)
                self.is_counted[new] = True
            else:
                outcome.add(waits_in, name, "waiting", len(new))
                self.waiting[name] = Waiting.of(batch)
        if is_due:
            outcome.ends_unlabelled = name in outcome.unlabelled

    def finished(self) -> State:
        """The state once every batch has been taken."""
        state = self.state
        if len(self.outcome.counted) > 1:  # Small batches show their copies only together.
            counted = self.given.of_rows(np.flatnonzero(self.is_counted))
            independence.check_copies(counted, "this table")
        if not self.outcome.counted and not self.waiting:
            return state
        waiting = still_waiting(state, self.waiting, self.outcome)
        return replace(state, waiting=waiting, counted=ledger.trimmed(state.counted))

    def _is_renamed(self, batch: MonitoredRows) -> bool:
        """Whether these rows are surely an earlier batch, under another name."""
        is_equal = batch.fingerprint() in self.fingerprints
        return is_equal and batch.is_distinctive() and is_unmistakable(batch)

    def _count(self, name: str, batch: MonitoredRows) -> None:
        waited = self.state.waiting.get(name)
        if waited is not None and not Waiting.of(batch).covers(waited):
            self.outcome.abandoned.append(name)
        self.state = with_batch(self.state, name, batch)
        self.fingerprints.add(self.state.counted[-1].fingerprint)
        self.outcome.add(self.outcome.counted, name, "counted", len(batch))


def why_it_waits(
    state: State, batch: MonitoredRows, is_due: bool, outcome: Disposition
) -> list[str] | None:
    """The outcome's list that it belongs in, or None if it can count."""
    if not is_due or outcome.incomplete:
        # To pass over a batch for its labels would favour those whose labels come soonest.
        return outcome.waiting
    labels = batch.labels
    if state.settings.delay is None and labels.missing.any():
        return outcome.incomplete
    if isinstance(labels, TwoPhase):
        # Where labels have chances, a batch that drew none is evidence like any other.
        can_skip = labels.chance is None
    else:
        can_skip = len(batch) >= ROWS_TO_SKIP_UNLABELLED
    return outcome.unlabelled if can_skip and np.isnan(batch.observed).all() else None


def with_batch(state: State, name: str, batch: MonitoredRows) -> State:
    """Check that new rows are independent, and count them.

    Rows that come after their batch has counted are bet on as a batch of their own.
    """
    independence.check_copies(batch, f"batch {name}")
    independence.check_overlap(batch, name, state.counted)
    clusters = NO_HASHES
    if batch.cluster_hashes is not None and not state.settings.fresh_clusters:
        recent = state.recent
        recent_entries = [entry for entry in state.counted if entry.name in recent]
        independence.check_new_clusters(batch, name, recent_entries)
        clusters = np.unique(batch.cluster_hashes)
    earlier_parts = sum(entry.batch == name for entry in state.counted)
    entry_name = f"{name} (part {earlier_parts + 1})" if earlier_parts else name
    return state.after(ledger.Entry.of(entry_name, name, batch, clusters), batch)


def still_waiting(
    state: State, newly_waiting: dict[str, Waiting], outcome: Disposition
) -> dict[str, Waiting]:
    """The batches that wait after this update.

    One that later batches have overtaken is dropped, and is added to the outcome as abandoned.
    """
    newest = max(map(natural_order, outcome.counted), default=[])
    # A batch with no name of its own cannot be recognised when it comes again.
    waiting = {name: rows for name, rows in newly_waiting.items() if not name.startswith(UNNAMED)}
    for name, rows in state.waiting.items():
        if name in waiting:
            waiting[name] = waiting[name].joined(rows)
        elif name in outcome.counted:
            continue
        elif natural_order(name) < newest:
            outcome.abandoned.append(name)
        else:
            waiting[name] = rows
    return waiting


def batches_of(
    state: State, given: MonitoredRows, time: ColumnLike | None, name: Any, as_of: Any
) -> Timetable:
    """Cut the rows into batches by their times. Without times, they are all one batch."""
    settings = state.settings
    if as_of is not None and settings.period is None:
        raise InputError("as_of", "needs a monitor that has a period")
    if time is not None:
        if name is not None:
            raise InputError("batch", "cannot be given with a time, which names the batches")
        return timetable_of(time, settings, as_of)
    if settings.period is not None or settings.delay:
        raise InputError("time", "is needed, since the monitor has a period or a delay")
    rows = np.arange(len(given))
    if name is None:
        name = name_by_content(state, given.of_rows(rows[given.has_weight]))
    elif np.ndim(name) or not name_of(name) or name_of(name).startswith(UNNAMED):
        raise InputError("batch", f"must be one name that does not start with {UNNAMED}")
    return Timetable([Period(name_of(name), rows, is_due=True)])


def is_unmistakable(batch: MonitoredRows) -> bool:
    """Whether the labels have too many arrangements for a new batch to equal this one by chance.

    There are at least C(n, k), where k of the n rows lack the commonest label. To drop new batches
    that happen to agree would drop the commonest ones, which biases the rest.
    """
    _, counts = np.unique(batch.observed, return_counts=True)
    others = len(batch) - counts.max(initial=0)
    return bool(comb(len(batch), others) >= UNMISTAKABLE_ARRANGEMENTS)


def name_by_content(state: State, batch: MonitoredRows) -> str:
    """The name of an earlier batch with these scores and labels, or else the next number.

    Without identifiers, it refuses rows whose content cannot show whether they are new.
    """
    by_fingerprint = {entry.fingerprint: entry.batch for entry in state.counted}
    name = by_fingerprint.get(batch.fingerprint())
    next_name = f"{UNNAMED}{len(state.counted) + 1}"
    if batch.ids is not None or not state.counted:
        return name or next_name
    if name is not None:
        if not is_unmistakable(batch):
            raise InputError(
                "batch",
                f"is needed. These scores and labels are those of batch {name}, but hold so little "
                "that a new batch could agree by chance. Give each batch a name",
            )
        return name
    last = state.counted[-1]
    has_grown = last.rows and len(batch) > last.rows and batch.is_distinctive(last.rows)
    if has_grown and batch.fingerprint(last.rows) == last.fingerprint:
        raise InputError(
            "time",
            f"is needed, since this table starts with the {last.rows:,} rows of batch "
            f"{last.name}, which would count twice. Or give only the new rows",
        )
    if state.watch is not None and independence.tied_share(batch) > MOST_TIED_SHARE:
        raise InputError(
            "ids",
            "is needed. These scores are too alike to show whether some of the rows have counted "
            "before. Give each row's identifier or time, or name the batch if all its rows are new",
        )
    return next_name
