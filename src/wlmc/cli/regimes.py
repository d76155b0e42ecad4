"""From a table and a regime's flags to its labels."""

import inspect
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs, supervision
from wlmc.arrays import Floats
from wlmc.cli.loading import RATES, REGIME_FLAGS, flag, listed
from wlmc.cli.options import REGIMES
from wlmc.errors import InputError
from wlmc.estimated import Estimated, Stated
from wlmc.files import values
from wlmc.files.table import Table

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


def signals_from(table: Table, flags: dict[str, Any]) -> pd.DataFrame | None:
    names = listed(table, flags["cheap"])
    for name in names:
        if table.matching(name) and table.matching(name) == table.matching(flags["label"]):
            raise InputError(
                "--cheap", f"{name!r} holds the gold labels, so it cannot be cheap too"
            )
    return (
        pd.DataFrame({name: values.signal(table, name, flags["positive"]) for name in names})
        if names
        else None
    )


def chances_from(table: Table, flags: dict[str, Any], y: Floats) -> Floats | None:
    """The chances. A table from `wlmc choose` must use its own, and have all of its labels."""
    if table.matching(CHOSEN) and table.matching(CHANCE):
        if flags["chance"] is None:
            cause = f"is needed, as these rows were not chosen evenly. Add --chance {CHANCE}"
            raise InputError("--chance", cause)
        cause = "was chosen, but has no label. Leaving chosen rows out would bias the result"
        inputs.refuse_rows(flags["label"], values.flags(table, CHOSEN) & np.isnan(y), cause)
    return None if flags["chance"] is None else values.numbers(table, flags["chance"])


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


def labels_from(table: Table, flags: dict[str, Any]) -> supervision.Supervision:
    column, positive, given = flags["label"], flags["positive"], checked_flags(flags)
    kind, holds = getattr(supervision, REGIMES[flags["regime"]][0]), REGIMES[flags["regime"]][1]
    if holds == "flags with gaps":
        y = values.flags_with_gaps(table, column, positive)
        return supervision.Gold(y, signals_from(table, flags), chances_from(table, flags, y))
    if holds == "votes":
        votes = {n: values.flags_with_gaps(table, n, positive) for n in listed(table, [column])}
        workers = {
            name: values.identifiers(table, name) for name in listed(table, flags["workers"])
        }
        return supervision.Annotators(votes, workers or None)

    given |= {name: rate_from(table, name, given[name]) for name in RATES if name in given}
    given |= {name: entries(name, given[name]) for name in ("shares", "matrix") if name in given}
    if "prior" in given:
        given["prior"] = prior_from(given["prior"])
    if "pair" in given:
        given["pair"] = values.names(table, given["pair"])
    if holds == "flags":
        return kind(values.flags(table, column, positive), **given)
    if holds == "numbers":
        return kind(values.numbers(table, column), **given)
    return kind(named_like(table, column, list(given.get("shares") or given["matrix"])), **given)
