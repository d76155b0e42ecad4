"""Decide what each column holds, and so which function of `values` reads it.

Text may stand for numbers or for names, and one batch cannot tell which. So the decision is
made from a column's distinct cells, which are gathered from all the batches.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.errors import InputError
from wlmc.inputs import refuse_rows
from wlmc.inputs.groups.columns import MAX_WHOLE_NUMBERS, Column
from wlmc.inputs.groups.values import as_text, identity
from wlmc.io import values
from wlmc.io.table import Header, Table
from wlmc.io.values import MISSING, NUMBER, TEXT, Coding

#: From a batch to one of its columns.
Reader = Callable[[Table], Any]
#: Goes once over a table, for the columns of these names.
Batches = Callable[[Sequence[str]], Iterable[Table]]
#: So many distinct cells settle a column's type: a group column may have a tenth as many names.
ENOUGH_CELLS = 10_000
#: A number, whichever of its marks is the decimal one. A date with dots is none.
MARKED_NUMBER = r"^[-+]?[$€£]?[\d.]*\d(,\d+)*(\.\d+)?([eE][-+]?\d+)?$"
DATE = r"^\d\d?\.\d\d?\.\d\d(\d\d)?$"
#: As numbers, 007 would lose its zeros, and two codes of 16 digits could become one.
CODE = r"^(0\d+|\d{16,})$"


class DistinctCells:
    """The distinct cells of the columns ``names``, each in the first row that holds it."""

    def __init__(self, header: Header, batches: Batches, names: Iterable[str]) -> None:
        self.header, self.samples = header, dict[str, Table]()
        self.unsettled = list(dict.fromkeys(names))
        for table in batches(self.unsettled) if self.unsettled else ():
            self.add(table)
            if not self.unsettled:
                break

    def add(self, table: Table) -> bool:
        """Take in another batch, and say whether it had any new cell."""
        changed = [name for name in self.unsettled if not self._has_cells_of(table, name)]
        for name in changed:
            sample = first_rows(table, name)
            if name in self.samples:
                sample = first_rows(Table.joined([self.samples[name], sample]), name)
            self.samples[name] = sample
        self.unsettled = [name for name in self.unsettled if len(self.samples[name]) < ENOUGH_CELLS]
        return bool(changed)

    def _has_cells_of(self, table: Table, name: str) -> bool:
        if name not in self.samples:
            return False
        _, known = values.encoded(self.samples[name], name)
        _, cells = values.encoded(table, name)
        return bool(pc.all(pc.is_in(cells, known), min_count=0).as_py())

    @classmethod
    def of_table(cls, table: Table, names: Iterable[str]) -> Self:
        return cls(table.header, lambda _: [table], names)

    def group(self, name: str) -> Reader:
        """Numbers if all the cells are, and otherwise names. A stored float needs no profile."""
        if is_float(self.header, name):
            return partial(floats, name=name)
        stored = self.header.type_of(name)
        if stored is not None and pa.types.is_dictionary(stored):
            return partial(values.names, name=name)
        with self.samples[name].naming_rows():
            is_numeric = holds_numbers(self.samples[name], name)
        return partial(values.numbers if is_numeric else values.names, name=name)

    def natural(self, name: str) -> Reader:
        """Booleans, numbers or names, as a library would read them from a text file."""
        words = set(values.distinct(self.samples[name], name)[1].str.lower()) - {""}
        if words and words <= {"true", "false"}:
            return lambda table: pd.Series(values.flags(table, name, Coding())).astype("boolean")
        return self.group(name)

    def completed(self, coding: Coding, names: Sequence[str], may_lack_yes: bool = False) -> Coding:
        """For label columns that share a coding which has no word for no: their first other one."""
        words = [word for name in names for word in self._words(name, coding)]
        if words and coding.yes[0] not in words and not (may_lack_yes and len(set(words)) == 1):
            cause = f"never holds {coding.yes[0]!r}, the value given as --positive"
            raise InputError(f"column {names[0]!r}", f"{cause}. It holds {words[0]!r:.60}")
        return replace(coding, no=tuple(word for word in words if word not in coding.yes)[:1])

    def signal(self, name: str, labels: Coding) -> Reader:
        """A cheap signal: 1 and 0 if it is written as a label is, and otherwise as a group."""
        if labels.keys:
            return self._votes_or_group(name, labels)
        others = [word for word in self._words(name, labels) if word not in labels.yes]
        as_labels = replace(labels, no=tuple(others[:1]) or labels.no)
        usual = Coding(gaps=(*MISSING, *labels.gaps))
        has_positive = labels.yes != values.YES and labels.yes[0] in self._words(name, labels)
        for coding in (as_labels if has_positive else labels, usual):
            if set(self._words(name, coding)) <= {*coding.yes, *coding.no}:
                return partial(values.flags, name=name, coding=coding)
        return self.group(name)

    def _votes_or_group(self, name: str, classes: Coding) -> Reader:
        """Votes that are positions stay numbers, since 0 and 1 may also be a class's chances."""
        words = self._words(name, classes)
        votes = partial(values.named_like, name=name, coding=classes)
        if all(re.fullmatch(r"-?\d+", word) for word in words):
            return partial(positions, name=name, coding=classes)
        is_named = any(word in classes.yes and not re.match(NUMBER, word) for word in words)
        return votes if is_named else self.group(name)

    def _words(self, name: str, coding: Coding) -> list[str]:
        words = values.label_words(self.samples[name], name, coding)[2]
        return list(words[~words.isin(coding.gaps)].unique())


def positions(table: Table, name: str, coding: Coding) -> np.ndarray:
    return np.asarray(values.named_like(table, name, coding).astype(float))


def is_float(header: Header, name: str) -> bool:
    return header.type_of(name) in (pa.float32(), pa.float64())


def floats(table: Table, name: str) -> np.ndarray:
    """In their stored precision, which the cuts between groups allow for."""
    return np.asarray(table.column(name).to_numpy())


def stored_numbers(table: Table, name: str) -> np.ndarray:
    """`values.numbers`, but a stored float keeps its precision."""
    return floats(table, name) if is_float(table.header, name) else values.numbers(table, name)


def first_rows(table: Table, name: str) -> Table:
    # The codes number the cells in the order in which they first appear.
    codes, _ = values.encoded(table, name)
    until_last_new = codes[: codes.argmax() + 1] if len(codes) else codes
    firsts = np.unique(until_last_new, return_index=True)[1]
    return table.select([table.header.find(name)]).only(firsts)


def holds_numbers(sample: Table, name: str) -> bool:
    """A column that is nearly all numbers is refused: its odd cells are probably mistakes."""
    codes, cells = values.distinct(sample, name)
    gaps = values.is_gap(cells)
    present = cells[~gaps]
    words = np.isnan(values.parsed(cells, values.decimal_of(sample, name))) & ~gaps
    if not words.any() or values.value_codes(sample, name):
        is_labelled = present.isin(values.value_codes(sample, name)).any()
        return len(present) > 0 and not (
            words.any() or is_labelled or present.str.match(CODE).any()
        )
    if present.str.match(MARKED_NUMBER).all() and not present.str.match(DATE).all():
        cause = (
            "could be a number or a category. Set --decimal to the file's decimal mark, remove any "
            "currency signs and thousands separators, or add it to --categorical"
        )
        values.refuse_cells(name, codes, cells, words, lambda _: cause)
    if words.sum() < len(present) / MAX_WHOLE_NUMBERS:
        cause = "is not a number, as most of the column is. Correct it, or add it to --categorical"
        values.refuse_cells(name, codes, cells, words, lambda _: cause)
    return False


def fitted(name: str, column: Column) -> Reader:
    """A group column as a fitted corrector knows it. That needs no profile."""
    if column.kind == "quantiles":
        return partial(stored_numbers, name=name)
    if column.kind == "dates":
        return partial(values.names, name=name)
    return partial(known_values, name=name, column=column)


def known_values(table: Table, name: str, column: Column) -> pd.Series:
    codes, stored = values.encoded(table, name)
    cells = values.as_texts(name, stored)
    if all(re.match(NUMBER, identity(value)) for value in column.values):
        # Among numbers, NA is a gap, a value label is its code, and 1e+10 is written out.
        plain = cells.replace(dict(values.value_codes(table, name))).mask(values.is_gap(cells), "")
        plain = plain.str.replace(values.decimal_of(table, name), ".").map(written_out)
        cells = cells.where(cells.isin(column.values), plain)
    # In Python, "a" and "a " can be two values, and so can "" and a gap.
    exact = pd.Series(stored.cast(pa.string()), dtype=TEXT)
    if column.has_missing and "" in column.values and table.header.type_of(name) is None:
        cause = (
            "is empty, which could be empty text or a gap, and fitting saw both. "
            "Use Parquet or JSON Lines, which tell them apart"
        )
        refuse_rows(name, exact.isin([""]).to_numpy(bool)[codes], cause)
    return values.categories(codes, exact.where(exact.isin(column.values), cells.mask(cells == "")))


def written_out(cell: str) -> str:
    return as_text(float(cell)) if "e" in cell.lower() and re.match(NUMBER, cell) else cell
