"""The classes that a table of scores has a column for, and how labels name them."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product, takewhile
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from wlmc import inputs
from wlmc.errors import InputError, choices
from wlmc.inputs.arrays import Bools, ColumnLike, Floats, Ints, TableLike
from wlmc.inputs.groups.values import FALSE, TRUE, identity, likeness, natural_order, positions

#: A stated limit, which admits ImageNet. A confusion matrix then has a million entries.
MAX_CLASSES = 1_000
#: The name of the event that the class with the highest score is the true one.
TOP_LABEL = "top label"
#: How far a class's share can be off if it was written with two decimals.
TWO_DECIMALS = 0.005
#: Shares whose sum is further than this from 1 are refused, however many were rounded. It is a
#: judgement: ten classes of two decimals can be this far off.
LARGEST_ERROR_OF_SUM = 0.05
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
#: So do a name and its negation, such as fraud and not_fraud, or 1 and -1.
NEGATION = re.compile(r"-|(no|non|not)[\W_]*")


@dataclass(frozen=True)
class Classes:
    """The columns' names. Those of an array are its positions.

    A label is a column's name or its position. Where all names share a start or an end, as in
    ``p_cat`` and ``p_dog``, a label may leave that out. Names that are numbers are never positions.

    Of two classes the second is the positive one, and the labels 1 and True mean it. They are
    refused unless it `knows_positive`.

    Attributes
    ----------
    is_swapped : whether two columns were given in the other order, to which a table without names
        is matched.
    is_stated : whether the user named the positive class.
    has_header : whether someone wrote these names, so that 0 and 1 are more than positions.
    """

    names: tuple[str, ...]
    is_swapped: bool = field(default=False, compare=False)
    is_stated: bool = field(default=False, compare=False)
    has_header: bool = field(default=False, compare=False)

    @classmethod
    def of(cls, argument: str, table: pd.DataFrame, has_header: bool = False) -> Self:
        """In the order of the columns."""
        if (count := table.shape[1]) > MAX_CLASSES:
            raise InputError(argument, f"has {count:,} classes, and the limit is {MAX_CLASSES:,}")
        if TOP_LABEL in table:
            raise InputError(argument, f"no class can be named {TOP_LABEL!r}")
        return cls(tuple(table.columns), has_header=has_header)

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
    def positive(self) -> str | None:
        """The name of the positive one of two classes. None for more, and for plain 0 and 1."""
        return self.names[1] if len(self) == 2 and self.is_named else None

    @cached_property
    def position_of_yes(self) -> int | None:
        """Which of two classes is the positive one by its name, if the names say."""
        if len(self) != 2:
            return None
        words = [identity(stem).lower() for stem in self.stems]
        for position, (yes, no) in enumerate([words, words[::-1]]):
            if (yes, no) in YES_AND_NO or (not yes and NEGATION.fullmatch(no)):
                return position
        return None

    @property
    def knows_positive(self) -> bool:
        """Whether the second of two is positive by more than the order of the columns."""
        return self.is_stated or self.position_of_yes == 1

    def check_knows_positive(self) -> None:
        """For whatever treats two classes unlike, as the label 1 or a false-positive rate does."""
        if len(self) == 2 and not self.knows_positive:
            raise InputError(
                "scores",
                f"the names {self.names[0]!r} and {self.names[1]!r} do not say which class is "
                "positive, and these labels depend on it. Give only the positive class's column, "
                "or at the command line, name that class with --positive",
            )

    def with_yes_second(self) -> Self:
        return self._swapped() if self.position_of_yes == 0 else self

    def with_positive(self, argument: str, name: str) -> Self:
        """For two classes in the order of their columns."""
        if (position := self.position_of(name)) is None:
            hint = choices(name, self.names)
            raise InputError(argument, f"{name!r} matches none of the classes. {hint}")
        return replace(self._swapped() if position == 0 else self, is_stated=True)

    def _swapped(self) -> Self:
        return replace(self, names=self.names[::-1], is_swapped=True, has_header=True)

    def position_of(self, name: str) -> int | None:
        """By a name or its stem: as it is written, or else in any case."""
        for spelled in (str, likeness):
            for known in (self.names, self.stems):
                [position] = positions([spelled(name)], [spelled(each) for each in known])
                if position is not None:
                    return position
        return None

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
        by_position = self.numbered(len(self)).names
        has_numbers = any(WHOLE_NUMBER.fullmatch(identity(name)) for name in self.names)
        is_a_guess = len(self) == 2 and not self.knows_positive
        if has_numbers or is_a_guess or set(self.stems) == set(by_position):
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
            if found_among([value], (FALSE, TRUE))[0] >= 0:
                self.check_knows_positive()
            # One number is no misspelling of another.
            names = choices(value if isinstance(value, str) else "", self.names, most=12)
            raise InputError(argument, f"{value!r} matches none of the classes. {names}", row)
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
        if other.is_named or (other.has_header and len(self) == 2):
            for wanted, given in product((self.names, self.stems), (other.names, other.stems)):
                if len(set(found := found_among(wanted, given)) - {-1}) == len(self):
                    return found
            if (positive := self._positive_among(other)) is not None:
                return np.array([1 - positive, positive])
        if other.is_named and self.is_named:
            missing = self.names[found_among(self.names, other.names).argmin()]
            hint = choices(missing, other.names, most=12)
            raise InputError(argument, f"lacks the class {missing!r}. {hint}")
        return np.array([1, 0]) if self.is_swapped else np.arange(len(self))

    def _positive_among(self, other: Self) -> int | None:
        """Two pairs of classes that have other names can still agree on the positive one."""
        if self.is_stated and (position := other.position_of(self.names[1])) is not None:
            return position
        is_yes = self.knows_positive and self.position_of_yes != 0
        return other.position_of_yes if is_yes else None


def classes_of_one_column(argument: str, table: Classes) -> Classes:
    """Those of one column of scores, beside a table that must say which class that column is of."""
    if len(table) != 2:
        return Classes.numbered(2)
    if table.position_of_yes is None:
        raise InputError(
            argument,
            f"the names {table.names[0]!r} and {table.names[1]!r} do not say which class a single "
            "column of scores is of. Name them no and yes, or use the same columns throughout",
        )
    return table.with_yes_second()


def has_header(table: Any) -> bool:
    """Whether someone named the columns of a table, or the entries of a row."""
    if not isinstance(table, pd.DataFrame | pd.Series):
        return isinstance(table, Mapping)
    names = table.axes[-1]
    return names.name is not None or not isinstance(names, pd.RangeIndex)


def naming(positive: str | None) -> list[str]:
    """The line by which a result names its positive class, if that has a name."""
    return [] if positive is None else [f"The positive class is {positive!r}."]


def event_name(name: str) -> str:
    return name if name == TOP_LABEL else f"class {name}"


def shared_start(lists: list[list[str]]) -> int:
    """How many words all the lists start with in common."""
    by_position = zip(*lists, strict=False)
    return len(list(takewhile(lambda words: len(set(words)) == 1, by_position)))


def found_among(values: Iterable[Any], names: tuple[str, ...]) -> Ints:
    """Each value's position among the names, or −1."""
    return np.array([-1 if at is None else at for at in positions(values, names)], dtype=int)


def of_target(table: Floats, target: Target) -> Floats:
    """(rows,) from (rows, classes): each row's entry in its target's column."""
    if np.ndim(target) == 2:
        return np.asarray(np.vecdot(table, target))
    return table[np.arange(len(table)), np.asarray(target, int)]


def for_target(table: Floats, answer: Ints, target: Target) -> Floats:
    """(rows,) from (classes, answers): the entry for each row's target and answer."""
    if np.ndim(target) == 2:
        return of_target(table.T[answer], target)
    return table[np.asarray(target, int), answer]


def is_target(labels: Ints, target: Target) -> NDArray[Any]:
    """(rows,) whether each label is its row's target or, for a table, how much it counts."""
    return of_target(np.asarray(target), labels) if np.ndim(target) == 2 else labels == target


def class_probabilities(
    argument: str, table: TableLike, advice: str = ""
) -> tuple[Floats, Classes]:
    """(rows, classes) with rows that sum to 1. Of two, the positive one is second, unchanged."""
    frame = inputs.as_frame(argument, table)
    classes = Classes.of(argument, frame).with_yes_second()
    array = np.empty(frame.shape, order="F")
    for position, name in enumerate(classes.names):
        array[:, position] = inputs.probabilities(f"{argument}[{name!r}]", frame[name], advice)
    return normalised(argument, array, inputs.IF_SEVERAL_LABELS), classes


def normalised(argument: str, shares: Floats, advice: str = "") -> Floats:
    """In place, for rows that sum to 1 but for rounding."""
    totals = shares.sum(axis=1)
    count = shares.shape[1]
    by_rounding = min(TWO_DECIMALS * count, LARGEST_ERROR_OF_SUM) + inputs.ROUNDING
    is_off = np.abs(totals - 1) > by_rounding
    inputs.refuse_rows(argument, is_off, "each row must sum to 1", totals.round(4), advice)
    if count == 2:
        shares[:, 0] = 1 - shares[:, 1]
    else:
        shares /= totals[:, None]
    return shares


def matched_labels(
    argument: str, labels: NDArray[Any], classes: Classes | None, present: Bools | bool = True
) -> NDArray[Any]:
    """As positions or, with up to two classes, as whether each is the second.

    A label that is not ``present`` counts as the first class.
    """
    if labels.dtype == bool and (classes is None or classes.knows_positive):
        return labels
    inputs.refuse_fractions(argument, labels)
    if classes is None:
        advice = (
            ". For other labels, give the scores as a table with a column for each class. "
            "For amounts, give wlmc.Amounts(scores)"
        )
        return inputs.binary(argument, labels, present, advice)
    found = classes.positions(argument, labels, present) * present
    return found == 1 if len(classes) == 2 else found
