"""Which of a file's columns the flags ask for, and in what roles."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from wlmc.cli import draws
from wlmc.cli.options import flag
from wlmc.cli.regimes import SEVERAL_COLUMNS, Field, Regime, listed
from wlmc.errors import InputError
from wlmc.io.reading import TableFile, table_file
from wlmc.io.table import Dialect, Table
from wlmc.io.values import Coding
from wlmc.labels.arguments import Holds
from wlmc.residuals.features import MAX_CELLS, check_size

#: The sampling design: each of the library's arguments, with its flag and what it holds.
DESIGN = {
    "sample_weight": ("weight", Holds.NUMBER),
    "clusters": ("cluster", Holds.IDENTIFIERS),
    "strata": ("stratum", Holds.IDENTIFIERS),
}


@contextmanager
def opened(path: Path, flags: dict[str, Any], expected: Sequence[str] = ()) -> Iterator[TableFile]:
    """``expected`` are columns that the flags do not name, with the scores first."""
    delimiter = {"\\t": "\t", "tab": "\t"}.get(flags["delimiter"], flags["delimiter"])
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise InputError("--delimiter", "must be one ASCII character, or the word tab")
    dialect = Dialect(delimiter, *(flags[n] for n in ("decimal", "encoding", "skip_rows", "sheet")))
    lists = [
        *flags.get("scores", ()),
        flags.get("label"),
        *flags["groups"],
        *flags.get("features", ()),
        *flags.get("cheap", ()),
    ]
    named = [name for text in filter(None, lists) for name in (*text.split(","), text)]
    expected = [name for name in (flags.get("score"), *expected, *named) if name]
    with table_file(path, dialect, expected) as file, in_users_words(flags):
        yield file


@contextmanager
def in_users_words(
    flags: dict[str, Any], places: dict[str, str] | None = None, row_numbers: Any = None
) -> Iterator[None]:
    """Name a flag, or a column and a row of the file, where an error names an argument."""
    try:
        yield
    except InputError as error:
        place = ({name: flag(name) for name in flags} | (places or {})).get(error.argument)
        if place is None:
            raise
        if error.row is not None and row_numbers is not None:
            place += f", row {np.asarray(row_numbers)[error.row]}"
        raise type(error)(place, error.cause) from None


def scale_of(flags: dict[str, Any]) -> str | None:
    if flags["percent"] and flags["logits"]:
        raise InputError("--logits", "cannot be given with --percent")
    return "percent" if flags["percent"] else "logit" if flags["logits"] else None


class Request:
    """It checks the flags against the header, before any row is read.

    Without ``has_labels``, as before a first round of `wlmc choose`, --label is not read.
    """

    def __init__(self, file: TableFile, flags: dict[str, Any], has_labels: bool = True) -> None:
        self.file, self.flags, header = file, flags, file.header
        self.regime = Regime.of(flags, header)
        self.coding = Coding.stated(flags["positive"], flags["abstain"])
        self.scores = listed(header, flags["scores"]) if "scores" in flags else [flags["score"]]
        self.groups = listed(header, flags["groups"])
        self.features = listed(header, flags.get("features", ()))
        #: Groups and features are read alike, and a column may be both.
        self.traits = list(dict.fromkeys([*self.groups, *self.features]))
        self.categorical = {header.find(name) for name in listed(header, flags["categorical"])}
        self.design = [
            Field(argument, holds, [flags[name]])
            for argument, (name, holds) in DESIGN.items()
            if flags[name] is not None
        ]
        if flags.get("time") is not None:
            self.design.append(Field("time", Holds.IDENTIFIERS, [flags["time"]]))
        if not has_labels:
            self.regime = replace(self.regime, fields=self.regime.fields[1:])
        self.fields = [*self.regime.fields, *self.design]
        if flags.get("item") is not None:
            self.fields.append(Field("item", Holds.IDENTIFIERS, [flags["item"]]))
        #: Whether the rows with a label were drawn by `wlmc choose`.
        self.is_drawn = bool(self.regime.names_of(Holds.BINARY_WITH_GAPS)) and draws.is_drawn(
            header
        )
        self._check()

    def _check(self) -> None:
        header = self.file.header
        named = listed(header, [self.flags["label"]])
        labels = {found for name in named for found in header.matching(name)}
        for name in (*self.scores, *self.groups):
            if header.find(name) in labels:
                raise InputError("--label", f"{name!r} cannot also be the score or a group")
        for name in self.features:
            if header.find(name) in labels:
                raise InputError("--features", f"{name!r} holds the labels, so it cannot be one")
        if self.flags.get("features"):
            check_size(0, len(self.features))
        for name in self.regime.names_of(Holds.SIGNALS):
            if header.find(name) in labels:
                raise InputError("--cheap", f"{name!r} holds the labels, so it cannot be cheap too")
        for name in self.categorical - set(map(header.find, self.traits)):
            among = "--features" if self.features else "--groups"
            raise InputError("--categorical", f"{name!r} is not one of {among}")
        if self.is_drawn and self.flags["chance"] is None:
            cause = f"is needed, as these rows were not chosen evenly. Add --chance {draws.CHANCE}"
            raise InputError("--chance", cause)

    @property
    def most_rows(self) -> int:
        """That may be held in memory. Many features leave room for fewer."""
        return int(min(self.flags["max_rows"], MAX_CELLS // max(len(self.features), 1)))

    def batches(self) -> Iterator[Table]:
        """One pass over the file, for all the columns in use."""
        names = [*self.scores, *self.traits, *(n for field in self.fields for n in field.names)]
        if not self.is_drawn:
            return self.file.batches(names)
        batches = self.file.batches([*names, *draws.columns_in(self.file.header)])
        return draws.as_drawn(batches, self.flags["label"], self.coding)

    @property
    def places(self) -> dict[str, str]:
        """What the user calls each of the library's arguments."""
        places = {
            "draws": "--level",
            "signals": "--cheap",
            "labels": f"column {self.flags['label']!r}",
        }
        several: list[tuple[str, Sequence[str]]] = [
            ("scores", self.scores),
            ("groups", self.groups),
            ("features", self.features),
        ]
        several.append(("signals", self.regime.names_of(Holds.SIGNALS)))
        for argument, holds, names in self.fields:
            places[argument] = f"column {', '.join(map(repr, names))}"
            several += [(argument, names)] if holds in SEVERAL_COLUMNS else []
        for argument, names in several:
            places |= {f"{argument}[{name!r}]": f"column {name!r}" for name in names}
        return places
