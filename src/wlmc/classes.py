"""The classes that a table of scores has a column for, and how labels name them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import product, takewhile
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wlmc import inputs
from wlmc.arrays import Bools, ColumnLike, Floats, Ints, TableLike
from wlmc.errors import InputError, choices
from wlmc.groups.values import identity, natural_order, positions

MAX_CLASSES = 1_000
#: The name of the event that the class with the highest score is the true one.
TOP_LABEL = "top label"
#: Each share may have been rounded to two decimals, but a sum that is off by more than this is not.
ROUNDING, MOST_ROUNDING = 0.005, 0.05
#: What counts as positive: a class for all rows, a class for each, or a (rows, classes) table in
#: [0, 1] of how much each class counts. A table gives the mean of any loss.
Target: TypeAlias = int | Ints | Floats
WHOLE_NUMBER = re.compile(r"-?\d+")
#: Names of two classes that say which is the positive one.
YES_AND_NO = {
    ("1", "0"),
    ("yes", "no"),
    ("y", "n"),
    ("t", "f"),
    ("positive", "negative"),
    ("pos", "neg"),
}


@dataclass(frozen=True)
class Classes:
    """The columns' names. Those of an array are its positions.

    A label is a column's name or its position. Where all names share a start or an end, as in
    ``p_cat`` and ``p_dog``, a label may leave that out. Names that are numbers are never positions,
    and beside the names yes and no, 1 is yes.
    """

    names: tuple[str, ...]

    @classmethod
    def of(cls, argument: str, table: pd.DataFrame) -> Self:
        if (count := table.shape[1]) > MAX_CLASSES:
            raise InputError(argument, f"has {count:,} classes, and the limit is {MAX_CLASSES:,}")
        if TOP_LABEL in table:
            raise InputError(argument, f"no class can be named {TOP_LABEL!r}")
        return cls(tuple(table.columns))

    @classmethod
    def numbered(cls, count: int) -> Self:
        return cls(tuple(map(str, range(count))))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def is_named(self) -> bool:
        return self != self.numbered(len(self))

    @cached_property
    def stems(self) -> tuple[str, ...]:
        """The names without the words that they all start or end with."""
        words = [re.findall(r"\d+|[^\W\d_]+|.", name, re.DOTALL) for name in self.names]
        start = shared_start(words)
        end = shared_start([split[start:][::-1] for split in words])
        return tuple("".join(split[start : len(split) - end]) for split in words)

    @property
    def is_reversed(self) -> bool:
        """Whether they are 1 and then 0, or yes and then no."""
        return tuple(identity(stem).lower() for stem in self.stems) in YES_AND_NO

    def check_positive_is_second(self) -> None:
        """For whatever treats the two classes unlike, as a recall or a label frequency does."""
        if self.is_reversed:
            cause = (
                f"the positive class's column must be the second, and {self.names[0]!r} is first"
            )
            raise InputError("scores", cause)

    @cached_property
    def _by_name(self) -> Ints:
        return np.array(sorted(range(len(self)), key=lambda at: natural_order(self.names[at])))

    def top_labels(self, scores: Floats) -> Ints:
        """A tie goes to the name that sorts first, so that the columns' order does not matter."""
        if np.all(np.diff(self._by_name) > 0):
            return np.asarray(scores.argmax(axis=1))
        return np.asarray(self._by_name[scores[:, self._by_name].argmax(axis=1)])

    def target(self, event: str, scores: Floats) -> int | Ints:
        """The class that is positive in an event: each row's top label, or the one of that name."""
        return self.top_labels(scores) if event == TOP_LABEL else self.names.index(event)

    @cached_property
    def _spellings(self) -> list[tuple[str, ...]]:
        """The ways in which a column of labels may name the classes."""
        if self.is_reversed:  # Here 1 and True mean yes, and are no position.
            return [self.names, self.stems, ("1", "0")]
        by_position = self.numbered(len(self)).names
        has_numbers = any(WHOLE_NUMBER.fullmatch(identity(name)) for name in self.names)
        if has_numbers or set(self.stems) == set(by_position):
            return [self.names, self.stems]
        return [self.names, self.stems, by_position]

    def _readings(self, values: ColumnLike) -> list[Ints]:
        """Each row's position by each spelling, or −1. That which matches most values is first."""
        codes, seen = pd.factorize(values)
        tables = [found_among(seen, spelling) for spelling in self._spellings]
        matched = [np.count_nonzero(table >= 0) for table in tables]
        best = {
            tuple(table)
            for table, count in zip(tables, matched, strict=True)
            if count == max(matched)
        }
        return [np.array([*table, -1])[codes] for table in sorted(best)]

    def lookup(self, values: ColumnLike) -> Ints:
        """Each row's class as a position, or −1 where it names none."""
        return self._readings(values)[0]

    def positions(self, argument: str, values: ColumnLike, present: Bools | bool = True) -> Ints:
        """`lookup`, for labels, which must name a class wherever they are ``present``."""
        found, *others = self._readings(values)
        if (unknown := (found < 0) & present).any():
            value = inputs.plain(np.asarray(values)[row := int(unknown.argmax())])
            if found_among([value], self.names)[0] >= 0:
                raise InputError(argument, f"has both names, such as {value!r}, and positions", row)
            # One number is no misspelling of another.
            names = choices(value if isinstance(value, str) else "", self.names, most=12)
            raise InputError(argument, f"{value!r} matches no column of the scores. {names}", row)
        if others:
            raise InputError(
                argument,
                f"its numbers could be positions, or those in names such as {self.names[0]!r}. "
                "Name the columns exactly as the labels do",
            )
        return found

    def order_of(self, argument: str, other: Self) -> Ints:
        """Where each of these classes stands among the other's: by name, if both have names."""
        if len(other) != len(self):
            raise InputError(
                argument, f"has {len(other):,} classes, where {len(self):,} are needed"
            )
        if other.is_named:
            for wanted, given in product((self.names, self.stems), (other.names, other.stems)):
                if len(set(found := found_among(wanted, given)) - {-1}) == len(self):
                    return found
            if self.is_named:
                missing = self.names[found_among(self.names, other.names).argmin()]
                hint = choices(missing, other.names, most=12)
                raise InputError(argument, f"lacks the class {missing!r}. {hint}")
        return np.arange(len(self))


def event_name(name: str) -> str:
    return name if name == TOP_LABEL else f"class {name}"


def shared_start(lists: list[list[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*lists, strict=False))))


def found_among(values: Iterable[Any], names: tuple[str, ...]) -> Ints:
    return np.array([-1 if at is None else at for at in positions(values, names)], dtype=int)


def of_target(table: Floats, target: Target) -> Floats:
    """(rows,) from (rows, classes): each row's entry in its target's column."""
    if np.ndim(target) == 2:
        return np.asarray(np.vecdot(table, target))
    return table[np.arange(len(table)), np.asarray(target, int)]


def for_target(table: Floats, answer: Ints, target: Target) -> Floats:
    """(rows,) from (classes, answers): the entry for each row's target and answer."""
    return (
        of_target(table.T[answer], target)
        if np.ndim(target) == 2
        else table[np.asarray(target, int), answer]
    )


def is_target(labels: Ints, target: Target) -> NDArray[Any]:
    """(rows,) whether each label is its row's target or, for a table, how much it counts."""
    return of_target(np.asarray(target), labels) if np.ndim(target) == 2 else labels == target


def class_probabilities(
    argument: str, table: TableLike, advice: str = ""
) -> tuple[Floats, Classes]:
    """(rows, classes) with rows that sum to 1. Of two classes, the second's stay as they are."""
    frame = inputs.as_frame(argument, table)
    classes, array = Classes.of(argument, frame), np.empty(frame.shape, order="F")
    for position, (name, column) in enumerate(frame.items()):
        array[:, position] = inputs.probabilities(f"{argument}[{name!r}]", column, advice)
    return normalised(argument, array), classes


def normalised(argument: str, shares: Floats, advice: str = "") -> Floats:
    """In place, for rows that sum to 1 but for rounding."""
    totals, count = shares.sum(axis=1), shares.shape[1]
    is_off = np.abs(totals - 1) > min(ROUNDING * count, MOST_ROUNDING) + inputs.ROUNDING
    inputs.refuse_rows(argument, is_off, "each row must sum to 1", totals.round(4), advice)
    if count == 2:
        shares[:, 0] = 1 - shares[:, 1]
    else:
        shares /= totals[:, None]
    return shares


def matched_labels(
    argument: str, labels: NDArray[Any], classes: Classes | None, present: Bools | bool = True
) -> NDArray[Any]:
    """As positions or, with up to two classes, as whether each is the second."""
    if classes is None and labels.dtype == bool:
        return labels
    if classes is None:
        advice = ". For other labels, give the scores as a table with a column for each class"
        return inputs.binary(argument, labels, present, advice)
    found = classes.positions(argument, labels, present)
    return found == 1 if len(classes) == 2 else found
