"""From a table and a regime's flags to its labels."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc import labels as supervision
from wlmc.arrays import Floats
from wlmc.cli.loading import DRAWN_FLAGS, RATES, REGIME_FLAGS, flag, listed
from wlmc.cli.options import REGIMES
from wlmc.errors import InputError
from wlmc.io import values
from wlmc.io.table import Table
from wlmc.labels.estimated import Estimated, Stated
from wlmc.labels.gold.labels import check_chances

#: The columns that `wlmc choose` adds.
CHOSEN, CHANCE = "chosen", "chance"


def stated_from(argument: str, text: str) -> Stated | None:
    """From ``0.24``, ``72/300`` or ``0.24+-0.01``. None for anything else."""
    counts = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
    try:
        value, *error = map(
            float, counts.groups() if counts else re.split(r"\+/?-|±", text, maxsplit=1)
        )
    except ValueError:
        return None
    try:
        if counts:
            return Estimated.from_counts(int(value), int(error[0]))
        return Estimated(value, *error) if error else value
    except InputError as wrong:
        raise InputError(
            flag(argument), f"in {text!r}, the {wrong.argument} {wrong.cause}"
        ) from None


def prior_from(text: str) -> Stated:
    if (prior := stated_from("prior", text)) is None:
        raise InputError("--prior", f"cannot read {text!r}. Write 0.24, 72/300 or 0.24+-0.01")
    return prior


def rate_from(table: Table, argument: str, text: str) -> Stated | Floats:
    if (rate := stated_from(argument, text)) is not None:
        return rate
    return np.asarray(inputs.probabilities(text, values.numbers(table, text)))


def entries(argument: str, text: str) -> dict[str, Any]:
    """``a=1,b=2`` by name, or ``1,2`` by position. An entry of the matrix is two numbers."""
    found: dict[str, Any] = {}
    for position, entry in enumerate(text.split(",")):
        name, _, numbers = entry.rpartition("=")
        row = [stated_from(argument, number) for number in numbers.split(":")]
        if None in row:
            example = "north=0.8,south=0.2" if argument == "shares" else "yes=0.9:0.2,no=0.1:0.8"
            raise InputError(flag(argument), f"cannot read {entry!r}. Write {example}")
        if (name := name.strip() or str(position)) in found:
            raise InputError(flag(argument), f"names {name!r} twice")
        found[name] = row[0] if len(row) == 1 else row
    return found


def named_like(table: Table, column: str, keys: Sequence[str]) -> pd.Series:
    """A column's cells, each spelled as the key that it matches."""
    codes, cells = values.distinct(table, column)
    spelled = values.spellings(pd.Series(keys, dtype=cells.dtype), ".")
    matches = values.spellings(cells, table.dialect.decimal).map(
        dict(zip(spelled, keys, strict=True))
    )
    named = cells.where(cells.isin(keys) | matches.isna(), matches).mask(cells == "")
    merged, names = pd.factorize(named)
    return pd.Series(pd.Categorical.from_codes(merged[codes], names))


def signal_names(table: Table, flags: dict[str, Any]) -> list[str]:
    names = listed(table, flags["cheap"])
    for name in names:
        if table.matching(name) and table.matching(name) == table.matching(flags["label"]):
            cause = f"{name!r} holds the gold labels, so it cannot be cheap too"
            raise InputError("--cheap", cause)
    return names


def signals_from(table: Table, flags: dict[str, Any]) -> pd.DataFrame | None:
    names = signal_names(table, flags)
    signals = {name: values.signal(table, name, flags["positive"]) for name in names}
    return pd.DataFrame(signals) if signals else None


def check_chosen(table: Table, flags: dict[str, Any], y: Floats) -> None:
    """A table from `wlmc choose` must use its own chances, and have all of its labels."""
    if table.matching(CHOSEN) and table.matching(CHANCE):
        if flags["chance"] is None:
            cause = f"is needed, as these rows were not chosen evenly. Add --chance {CHANCE}"
            raise InputError("--chance", cause)
        cause = "was chosen, but has no label. Leaving chosen rows out would bias the result"
        inputs.refuse_rows(flags["label"], values.flags(table, CHOSEN) & np.isnan(y), cause)


def chances_in(table: Table, name: str) -> Floats:
    chance = inputs.probabilities(name, values.numbers(table, name))
    check_chances(chance, name)
    return chance


def chances_from(table: Table, flags: dict[str, Any], y: Floats) -> Floats | None:
    check_chosen(table, flags, y)
    return None if flags["chance"] is None else chances_in(table, flags["chance"])


def rate_columns(flags: dict[str, Any]) -> dict[str, str]:
    """The rates that name a column."""
    given = {name: flags[name] for name in RATES if flags[name] is not None}
    return {name: text for name, text in given.items() if stated_from(name, text) is None}


def columns_used(table: Table, flags: dict[str, Any]) -> list[str]:
    """All that the flags of `wlmc audit`, `fit` or `compare` name."""
    checked_flags(flags)
    single = (flags.get(name) for name in ("score", "pair", "chance", *DRAWN_FLAGS.values()))
    names = [*filter(None, single), *rate_columns(flags).values()]
    names += (
        listed(table, [flags["label"]]) if flags["regime"] == "annotators" else [flags["label"]]
    )
    for name in ("scores", "groups", "cheap", "workers"):
        names += listed(table, flags.get(name, ()))
    from_choosing = flags["regime"] == "gold" and table.matching(CHOSEN) and table.matching(CHANCE)
    return [*names, CHOSEN, CHANCE] if from_choosing else names


def checked_flags(flags: dict[str, Any]) -> dict[str, Any]:
    """The regime's flags that were given, once all are known to suit it."""
    regime = flags["regime"]
    kind, holds = REGIMES[regime]
    given = {name: flags[name] for name in REGIME_FLAGS if flags[name] not in (None, ())}
    _, *parameters = inspect.signature(getattr(supervision, kind)).parameters.values()
    for name in sorted(given.keys() - {parameter.name for parameter in parameters}):
        raise InputError(flag(name), f"has no meaning with --regime {regime}")
    for parameter in parameters:
        if parameter.default is parameter.empty and parameter.name not in given:
            raise InputError(flag(parameter.name), f"is needed with --regime {regime}. See --help")
    if flags["positive"] is not None and holds in ("names", "numbers"):
        raise InputError("--positive", f"has no meaning with --regime {regime}")
    return given


def regime_from(table: Table, flags: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """The class of a regime that has one column of labels, and its other arguments."""
    given = checked_flags(flags)
    given |= {name: rate_from(table, name, given[name]) for name in RATES if name in given}
    given |= {name: entries(name, given[name]) for name in ("shares", "matrix") if name in given}
    if "prior" in given:
        given["prior"] = prior_from(given["prior"])
    if "pair" in given:
        given["pair"] = values.names(table, given["pair"])
    return getattr(supervision, REGIMES[flags["regime"]][0]), given


def observed_from(
    table: Table, flags: dict[str, Any], given: dict[str, Any], seen: set[str] | None = None
) -> Any:
    """That one column. ``seen`` is as in `values.flags`."""
    column, holds = flags["label"], REGIMES[flags["regime"]][1]
    if holds == "flags":
        return values.flags(table, column, flags["positive"], seen)
    if holds == "numbers":
        return inputs.probabilities(column, values.numbers(table, column))
    return named_like(table, column, list(given.get("shares") or given["matrix"]))


def labels_from(table: Table, flags: dict[str, Any]) -> supervision.Supervision:
    column, positive = flags["label"], flags["positive"]
    if flags["regime"] == "gold":
        y = values.flags_with_gaps(table, column, positive)
        return supervision.Gold(y, signals_from(table, flags), chances_from(table, flags, y))
    if flags["regime"] == "annotators":
        votes = {n: values.flags_with_gaps(table, n, positive) for n in listed(table, [column])}
        workers = {n: values.identifiers(table, n) for n in listed(table, flags["workers"])}
        return supervision.Annotators(votes, workers or None)
    kind, given = regime_from(table, flags)
    labels: supervision.Supervision = kind(observed_from(table, flags, given), **given)
    return labels
