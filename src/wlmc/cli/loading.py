"""From a file and flags to the library's arguments, and its errors back to the user's words."""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import click
import numpy as np
import pandas as pd
from scipy.special import expit

from wlmc import inputs
from wlmc.arrays import Floats
from wlmc.errors import InputError
from wlmc.io import values
from wlmc.io.reading import TableFile, table_file
from wlmc.io.table import Dialect, Table, loosely
from wlmc.labels.design import check_each_weight
from wlmc.text import printable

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


def warn(text: str) -> None:
    click.echo(f"Warning: {printable(text)}", err=True)


def opened(path: Path, flags: dict[str, Any]) -> AbstractContextManager[TableFile]:
    delimiter = {"\\t": "\t", "tab": "\t"}.get(flags["delimiter"], flags["delimiter"])
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise InputError("--delimiter", "must be one ASCII character, or the word tab")
    others = (flags[name] for name in ("decimal", "encoding", "skip_rows", "sheet"))
    return table_file(path, Dialect(delimiter, *others), warn)


@contextmanager
def in_users_words(table: Table, flags: dict[str, Any]) -> Iterator[None]:
    """Name flags, columns and the file's rows, where the library names arguments and positions."""
    try:
        yield
    except InputError as error:
        name = error.argument
        # The engine's own columns start with a space, and stand for those that the flags name.
        if (own := re.fullmatch(r"column ' (\w+)'", name)) and flags.get(own[1]):
            raise InputError(f"column {flags[own[1]]!r}", error.cause) from None
        if name.startswith(("--", "column ", str(table.path))):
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
        elif "label" in flags:
            name = f"column {flags['label']!r}"
        row = "" if error.row is None else f", row {table.row_numbers[error.row]}"
        cause = re.sub("|".join(RATES), lambda rate: flag(rate[0]), error.cause)
        raise InputError(name + row, cause) from None


def listed(table: Table, given: Sequence[str]) -> list[str]:
    """Names from a repeatable flag. One that is a column's whole name may hold commas."""
    parts = [
        part for text in given for part in ([text] if table.matching(text) else text.split(","))
    ]
    return list(dict.fromkeys(part.strip() for part in parts if part.strip()))


@dataclass
class Scores:
    """Reads a column of scores as probabilities, from one batch or from several.

    Attributes
    ----------
    scale : "probability", "percent" or "logit".
    as_in_fitting : whether the scale is known from a corrector, and was not typed.
    """

    name: str
    scale: str
    as_in_fitting: bool = False
    largest: float = 0.0

    @classmethod
    def of(cls, flags: dict[str, Any], name: str) -> Self:
        if flags["percent"] and flags["logits"]:
            raise InputError("--logits", "cannot be given with --percent")
        scale = "percent" if flags["percent"] else "logit" if flags["logits"] else "probability"
        return cls(name, scale)

    def of_batch(self, table: Table) -> Floats:
        scores = values.numbers(table, self.name)
        self.largest = max(self.largest, float(scores.max()))
        if self.scale != "probability" and values.has_percent_signs(table, self.name):
            if not (self.as_in_fitting and self.scale == "percent"):
                given = "--percent" if self.scale == "percent" else "--logits"
                raise InputError(given, "the scores have a % sign, which is enough: leave it out")
        elif self.scale == "percent":
            scores = (scores / 100).round(15)
        elif self.scale == "logit":
            scores = expit(scores)
        elif np.count_nonzero(scores < 0) > 1:
            cause = f"{scores[scores < 0][0]:g} is below 0. If the scores are logits, add --logits"
            inputs.refuse_rows(self.name, scores < 0, cause)
        elif scores.min() >= 0 and scores.max() <= 100 and np.count_nonzero(scores > 1) > 1:
            cause = f"{scores[scores > 1][0]:g} is above 1. If the scores are percentages, add "
            inputs.refuse_rows(self.name, scores > 1, cause + "--percent")
        return inputs.probabilities(self.name, scores)

    def check(self) -> None:
        """Once all the batches have been read."""
        if self.scale == "percent" and self.largest <= 1 and not self.as_in_fitting:
            cause = "no score is above 1. If they are fractions, leave it out"
            raise InputError("--percent", cause)


def scores_from(table: Table, name: str, flags: dict[str, Any]) -> Floats:
    """From a whole table."""
    reader = Scores.of(flags, name)
    scores = reader.of_batch(table)
    reader.check()
    return scores


def group_names(
    table: Table, flags: dict[str, Any], scores: list[str]
) -> tuple[list[str], list[str]]:
    """The group columns, and those of them whose numbers are codes."""
    names, categorical = (listed(table, flags[key]) for key in ("groups", "categorical"))
    labels = [table.matching(name) for name in listed(table, [flags["label"]])]
    for name in [*scores, *names]:
        if table.matching(name) and table.matching(name) in labels:
            raise InputError("--label", f"{name!r} cannot also be the score or a group")
    as_text = {loosely(name) for name in categorical}
    for name in as_text - {loosely(name) for name in names}:
        raise InputError("--categorical", f"{name!r} is not one of --groups")
    return names, [name for name in names if loosely(name) in as_text]


def groups_from(table: Table, flags: dict[str, Any], scores: list[str]) -> pd.DataFrame:
    names, as_text = group_names(table, flags, scores)
    columns = {
        name: (values.names if name in as_text else values.numbers_or_names)(table, name)
        for name in names
    }
    return pd.DataFrame(columns, index=range(len(table.filled)), copy=False)


def weights_from(table: Table, name: str) -> Floats:
    return check_each_weight(name, values.numbers(table, name))


def drawn_from(table: Table, flags: dict[str, Any]) -> dict[str, Any]:
    """The sampling design, as the library's keywords."""
    return {
        argument: (values.numbers if own == "weight" else values.names)(table, flags[own])
        for argument, own in DRAWN_FLAGS.items()
        if flags[own] is not None
    }
