"""From a file and flags to the library's arguments, and its errors back to the user's words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.arrays import Floats
from wlmc.errors import InputError
from wlmc.files import values
from wlmc.files.reading import read_table
from wlmc.files.table import Dialect, Table, loosely

RATES = ("label_frequency", "false_positive_rate", "false_negative_rate")
REGIME_FLAGS = (
    "design",
    "prior",
    "shares",
    "matrix",
    "pair",
    "min_confidence",
    "cheap",
    "chance",
    "workers",
    *RATES,
)
OTHER_FLAGS = ("groups", "depth", "min_size", "level", "budget", "scores")
#: The flag that names the column of each part of the sampling design.
DRAWN_FLAGS = {"sample_weight": "weight", "clusters": "cluster", "strata": "stratum"}


def flag(argument: str) -> str:
    return "--" + argument.replace("_", "-")


def table_from(path: Path, flags: dict[str, Any]) -> Table:
    delimiter = {"\\t": "\t", "tab": "\t"}.get(flags["delimiter"], flags["delimiter"])
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise InputError("--delimiter", "must be one ASCII character, or the word tab")
    return read_table(
        path, Dialect(delimiter, flags["decimal"], flags["encoding"], flags["skip_rows"])
    )


@contextmanager
def in_users_words(table: Table, flags: dict[str, Any]) -> Iterator[None]:
    """Name flags, columns and the file's rows, where the library names arguments and positions."""
    try:
        yield
    except InputError as error:
        name = error.argument
        if name == str(table.path) or name.startswith("--"):
            raise
        if found := re.fullmatch(r"(?:groups|cheap|votes|scores)\[(.*)\]", name, re.DOTALL):
            name = f"column {found[1]}"
        elif name == "chance" and error.row is not None:
            name = f"column {flags['chance']!r}"
        elif flags.get(DRAWN_FLAGS.get(name, "")):
            name = f"column {flags[DRAWN_FLAGS[name]]!r}"
        elif table.matching(name) and (error.row is not None or name not in flags):
            name = f"column {name!r}"
        elif name in (*REGIME_FLAGS, *OTHER_FLAGS, "draws"):
            name = flag("level" if name == "draws" else name)
        else:
            name = f"column {flags.get('label')!r}"
        row = "" if error.row is None else f", row {table.row_numbers[error.row]}"
        cause = re.sub("|".join(RATES), lambda rate: flag(rate[0]), error.cause)
        raise InputError(name + row, cause) from None


def listed(table: Table, given: Sequence[str]) -> list[str]:
    """Names from a repeatable flag. One that is a column's whole name may hold commas."""
    parts = [
        part for text in given for part in ([text] if table.matching(text) else text.split(","))
    ]
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


def scores_from(table: Table, name: str, percent: bool, as_in_fitting: bool = False) -> Floats:
    scores = values.numbers(table, name)
    if percent:
        if values.has_percent_signs(table, name):
            raise InputError("--percent", "the scores have a % sign, which is enough: leave it out")
        if scores.max() <= 1 and not as_in_fitting:
            raise InputError(
                "--percent", "no score is above 1. If they are fractions, leave it out"
            )
        scores = (scores / 100).round(15)
    elif scores.min() >= 0 and scores.max() <= 100 and np.sum(scores > 1) > 1:
        cause = (
            f"{scores[scores > 1][0]:g} is above 1. If the scores are percentages, add --percent"
        )
        inputs.refuse_rows(name, scores > 1, cause)
    return inputs.probabilities(name, scores)


def groups_from(table: Table, names: Sequence[str], categorical: Sequence[str]) -> pd.DataFrame:
    as_text = {loosely(name) for name in categorical}
    for name in as_text - {loosely(name) for name in names}:
        raise InputError("--categorical", f"{name!r} is not one of --groups")
    columns = {
        name: (values.names if loosely(name) in as_text else values.numbers_or_names)(table, name)
        for name in names
    }
    return pd.DataFrame(columns, index=range(len(table.filled)), copy=False)


def drawn_from(table: Table, flags: dict[str, Any]) -> dict[str, Any]:
    """The sampling design, as the library's keywords."""
    return {
        argument: (values.numbers if own == "weight" else values.names)(table, flags[own])
        for argument, own in DRAWN_FLAGS.items()
        if flags[own] is not None
    }
