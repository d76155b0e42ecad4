"""From a column of times to named batches in order, and which of them are old enough to count."""

import datetime
import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import ColumnLike, Ints
from wlmc.errors import InputError
from wlmc.groups.values import as_text, identity, natural_order

#: Each period's frequency in pandas, and the name of one by its start. A week starts on Monday.
PERIODS = {
    "hour": ("h", "%Y-%m-%d %H:00"),
    "day": ("D", "%Y-%m-%d"),
    "week": ("W", "%Y-%m-%d"),
    "month": ("M", "%Y-%m"),
    "year": ("Y", "%Y"),
}
#: In one table. More are probably instants that lack a period, as are over `FEW_BATCHES` with
#: under two rows each.
MOST_BATCHES, FEW_BATCHES = 10_000, 50
#: Text that sorts as its times do: it starts with its year, or has just one number.
SORTABLE = re.compile(r"\D*\d{4}([^a-zA-Z]|[TWQMHZ](?![a-z]))*|\D*\d+\D*")


class Period(NamedTuple):
    """``is_due`` once it has ended and the delay has passed."""

    name: str
    rows: Ints
    is_due: bool


def periods_of(time: ColumnLike, period: str | None, delay: int, as_of: Any) -> list[Period]:
    """The earliest first."""
    codes, distinct = pd.factorize(inputs.complete("time", time), sort=False)
    if period is None:
        position, names = in_order(distinct)
        is_due = np.arange(len(names)) < len(names) - delay
    else:
        frequency, spelling = PERIODS[period]
        position, found = pd.factorize(instants("time", distinct).to_period(frequency), sort=True)
        names = list(found.start_time.strftime(spelling))
        is_due = found + delay < present(as_of).to_period(frequency)
    if len(names) > min(MOST_BATCHES, max(FEW_BATCHES, len(codes) / 2)):
        cause = f"makes {len(names):,} batches of {len(codes):,} rows. State a longer period"
        raise InputError("time", cause)
    batch = position[codes]
    rows = np.split(np.argsort(batch, kind="stable"), np.bincount(batch).cumsum()[:-1])
    return [Period(*parts) for parts in zip(names, rows, is_due.tolist(), strict=True)]


def name_of(value: Any) -> str:
    """The same for 7, 7.0 and "7", and for a date and its text."""
    return identity(as_text(value))


def in_order(distinct: pd.Index) -> tuple[Ints, list[str]]:
    """Each value's position among the names of the batches, and those names."""
    names = [name_of(value) for value in distinct]
    if isinstance(distinct, pd.CategoricalIndex) and distinct.ordered:
        keys = list(distinct.codes)
    elif pd.to_numeric(pd.Series(names), errors="coerce").notna().all():
        keys = [float(name) for name in names]
    else:
        words = {re.sub(r"[\d :.-]", "", name) for name in names}
        if len(names) > 1 and (len(words) > 1 or not all(map(SORTABLE.fullmatch, names))):
            raise InputError(
                "time",
                f"the order of values such as {names[0]!r:.60} and {names[-1]!r:.60} is unknown. "
                "Give numbers, or dates that start with the year, as 2026-03-31 does",
            )
        keys = [natural_order(name) for name in names]
    by_name = dict(zip(names, keys, strict=True))
    ordered = sorted(by_name, key=by_name.__getitem__)
    return pd.Index(ordered).get_indexer(names), ordered


def instants(argument: str, values: Any) -> pd.DatetimeIndex:
    """In UTC, where they have a time zone."""
    if not isinstance(values, pd.DatetimeIndex):
        values = pd.Index(np.asarray(values))
    # pandas would take a number for the nanoseconds since 1970, or 2026 for a year.
    is_number = pd.api.types.is_numeric_dtype(values.infer_objects())
    found = (
        None if is_number else pd.to_datetime(values, format="ISO8601", utc=True, errors="coerce")
    )
    if found is None or found.hasnans:
        wrong = as_text(values[0 if found is None else found.isna().argmax()])
        cause = f"needs dates such as 2026-03-31 to go with a period, but has {wrong!r:.60}"
        raise InputError(argument, cause)
    return found.tz_localize(None)


def present(as_of: Any) -> pd.Timestamp:
    if as_of is not None:
        return instants("as_of", [as_of])[0]
    # Times without a zone may be local or UTC. A period has surely ended once it has in both.
    utc = datetime.datetime.now(datetime.UTC).replace(tzinfo=None)
    return pd.Timestamp(min(datetime.datetime.now(), utc))
