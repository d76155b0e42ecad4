"""Which of a file's columns the flags ask for, and in what roles."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import wlmc
from wlmc import inputs
from wlmc.cli import draws
from wlmc.cli.options import flag
from wlmc.cli.regimes import SEVERAL_COLUMNS, Field, StatedRegime
from wlmc.errors import InputError
from wlmc.inputs.classes import Classes
from wlmc.io.reading import TableFile, table_file
from wlmc.io.scores import title_of
from wlmc.io.table import Dialect, Header, Table, locating
from wlmc.io.values import MISSING, Coding
from wlmc.labels import REGIMES
from wlmc.labels.arguments import Holds

#: The sampling design: each of the library's arguments, with its flag and what it holds.
DESIGN = {
    "sample_weight": ("weight", Holds.NUMBER),
    "clusters": ("cluster", Holds.IDENTIFIERS),
    "strata": ("stratum", Holds.IDENTIFIERS),
}
#: The scale of the scores, by the flag that states it.
SCALES = {"percent": "percent", "logits": "logit", "amounts": "amount"}
#: The most cells of scores and features that are held in memory: 2 GB of numbers.
MOST_CELLS = 250_000_000


@contextmanager
def opened(path: Path, flags: dict[str, Any], expected: Sequence[str] = ()) -> Iterator[TableFile]:
    """``expected`` are columns that the flags do not name, with the scores first."""
    delimiter = {"\\t": "\t", "tab": "\t"}.get(flags["delimiter"], flags["delimiter"])
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\r\n'):
        raise InputError("--delimiter", "must be one ASCII character, or the word tab")
    dialect = Dialect(delimiter, *(flags[n] for n in ("decimal", "encoding", "skip_rows", "sheet")))
    scores = [flags.get("score"), *flags.get("scores", ()), *flags.get("models", ())]
    others = [text for name in ("groups", "features", "cheap") for text in flags.get(name, ())]
    # The first column shows the decimal mark. With no score, a draw's chances are the numbers.
    chances = [] if any(scores) or expected else [flags.get("chance") or draws.CHANCE]
    lists = filter(None, [*scores, *expected, *chances, flags.get("label"), *others])
    expected = [name for text in lists for name in (text, *text.split(","))]
    with table_file(path, dialect, expected) as file, in_users_words(flags, {"scores": "--score"}):
        yield file


def in_users_words(
    flags: dict[str, Any], places: dict[str, str] | None = None, row_numbers: Any = None
) -> AbstractContextManager[None]:
    """Name a flag, or a column and a row of the file, where an error names an argument."""
    known = {name: flag(name) for name in flags} | (places or {})
    return locating(lambda error: known.get(error.argument), row_numbers)


def scale_of(flags: dict[str, Any]) -> str | None:
    given = [name for name in SCALES if flags.get(name)]
    if len(given) > 1:
        raise InputError(flag(given[1]), f"cannot be given with {flag(given[0])}")
    return SCALES[given[0]] if given else None


def check_amounts(flags: dict[str, Any], models: list[list[str]]) -> None:
    """Refuse what --amounts does not go with, before any cell is taken for a class."""
    if REGIMES[flags["regime"]].read_amounts is wlmc.Supervision.read_amounts:
        cause = f"does not go with --regime {flags['regime']}. Use clean, or gold"
        raise InputError("--amounts", f"{cause} with a few true amounts beside the cheap ones")
    if {len(columns) for columns in models} != {1}:
        raise InputError("--amounts", "needs one column in --score. Audit each amount by itself")
    for name in ("positive", "abstain"):
        if flags[name]:
            raise InputError(flag(name), "has no meaning with --amounts. Leave a gap empty")


def models_in(header: Header, flags: dict[str, Any]) -> list[list[str]]:
    """Each model's columns. A class is named as the file spells it."""
    if flags.get("score") is None and not flags.get("scores") and "models" not in flags:
        return []  # The command needs no score.
    lists = flags.get("models", [flags.get("score")])
    if bool(lists) == bool(flags.get("scores")):
        cause = "give either this, or for several classes, --score once for each model"
        raise InputError("--scores", cause)
    found = [[name] for name in header.listed(flags.get("scores", ()))]
    found += [header.listed([text]) for text in lists]
    if not (found and all(found)):
        raise InputError("--score", "names no column")
    return [[header.find(n).strip() for n in names] if names[1:] else names for names in found]


def classes_in(columns: Sequence[str], positive: str | None) -> Classes | None:
    """Those of one model's columns. Of two, the positive one is second."""
    if len(columns) < 2:
        return None
    classes = Classes(tuple(columns), has_header=True)
    if positive is None:
        return classes.with_yes_second()
    if len(classes) > 2:
        raise InputError("--positive", "has no meaning where --score has three or more columns")
    return classes.with_positive("--positive", positive)


def listed_classes(flags: dict[str, Any]) -> list[str]:
    """The names in --classes, which stand in for a model's columns where there is no score."""
    if flags.get("classes") is None:
        return []
    names = [name.strip() for name in flags["classes"].split(",")]
    if len(names) < 3 or len(set(names) - {""}) < len(names):
        raise InputError("--classes", "needs three or more distinct names. For two, use --positive")
    if flags["positive"] is not None:
        raise InputError("--positive", "has no meaning with --classes")
    return names


def coding_of(flags: dict[str, Any], classes: Classes | None) -> Coding:
    if classes is None:
        return Coding.stated(flags["positive"], flags["abstain"])
    gaps = [*MISSING, *flags["abstain"]]
    if classes.knows_positive:
        return Coding.of_two(classes, gaps)
    keys = [*map(str, range(len(classes))), *filter(None, classes.stems), *classes.names]
    return Coding.of_keys(keys, gaps)


class Request:
    """It checks the flags against the header, before any row is read.

    Without ``has_labels``, as before a first round of `wlmc choose`, --label is not read.
    """

    def __init__(self, file: TableFile, flags: dict[str, Any], has_labels: bool = True) -> None:
        self.file, self.flags, header = file, flags, file.header
        #: Each model's columns of scores, by its title. Only `wlmc compare` has several models.
        self.models = {title_of(names): names for names in models_in(header, flags)}
        first = next(iter(self.models.values()), listed_classes(flags))
        self.scores = [name for names in self.models.values() for name in names]
        self.are_amounts = scale_of(flags) == "amount"
        if self.are_amounts:
            check_amounts(flags, list(self.models.values()))
        self.classes = classes_in(first, flags["positive"])
        #: Whether labels are read as yes or no, and the library gets one column of each model's.
        self.is_binary = self.classes is None or self.classes.knows_positive
        #: Whether the table is one batch among others, so that it may lack labels or positives.
        self.is_monitored = "delay" in flags
        self.regime = StatedRegime.of(flags, header, self.classes)
        self.coding = coding_of(flags, self.classes)
        self.groups = header.listed(flags.get("groups", ()))
        self.features = header.listed(flags.get("features", ()))
        #: Groups and features are read alike, and a column may be both.
        self.traits = list(dict.fromkeys([*self.groups, *self.features]))
        self.categorical = {header.find(name) for name in header.listed(flags["categorical"])}
        self.design = [
            Field(argument, holds, [flags[name]])
            for argument, (name, holds) in DESIGN.items()
            if flags[name] is not None
        ]
        if flags.get("time") is not None:
            self.design.append(Field("time", Holds.IDENTIFIERS, [flags["time"]]))
        if flags.get("id") is not None:
            self.design.append(Field("ids", Holds.IDENTIFIERS, [flags["id"]]))
        if not has_labels:
            self.regime = replace(self.regime, fields=self.regime.fields[1:])
        self.fields = [*self.regime.fields, *self.design]
        if flags.get("item") is not None:
            self.fields.append(Field("item", Holds.IDENTIFIERS, [flags["item"]]))
        #: Whether the rows with a label were drawn by `wlmc choose`.
        self.is_drawn = bool(self.regime.gold_names) and draws.is_drawn(header)
        #: All the `batches`, if a command has joined them and may need them again.
        self.held: Table | None = None
        self._check()

    def _check(self) -> None:
        header = self.file.header
        named = header.listed([self.flags["label"]])
        labels = {found for name in named for found in header.matching(name)}
        is_one_column = any(field.names == [self.flags["label"]] for field in self.regime.fields)
        if len(named) > 1 and is_one_column and all(map(header.matching, named)):
            raise InputError("--label", f"names {len(named)} columns{inputs.IF_SEVERAL_LABELS}")
        others = [*self.scores, *self.traits, *self.regime.names_of(Holds.SIGNALS)]
        for name in filter(lambda name: header.find(name) in labels, others):
            cause = "cannot also be the score or a group, a feature or a cheap signal"
            raise InputError("--label", f"{name!r} {cause}")
        for name in self.regime.names_of(Holds.EVENTS):
            if header.find(name) in {*labels, *map(header.find, others)}:
                cause = "cannot also be the time, the score, a group or a feature"
                raise InputError("--event", f"{name!r} {cause}")
        if self.classes and set(map(header.find, self.scores)) & set(map(header.find, self.groups)):
            raise InputError("--groups", "cannot hold a class's scores")
        for name in self.categorical - set(map(header.find, self.traits)):
            among = "--features" if self.features else "--groups"
            raise InputError("--categorical", f"{name!r} is not one of {among}")
        if self.is_drawn and self.flags["chance"] is None:
            cause = f"is needed, as these rows were not chosen evenly. Add --chance {draws.CHANCE}"
            raise InputError("--chance", cause)

    def passed_on(self, columns: Sequence[str]) -> Sequence[str]:
        """Those of a model's columns that the library gets."""
        if self.classes is None or not self.is_binary:
            return columns
        given = Classes(tuple(columns), has_header=True)
        return [columns[self.classes.order_of("--score", given)[1]]]

    def labels(self, columns: dict[str, Any]) -> wlmc.Supervision:
        """Beside one column of scores, it is the labels that tell the library the classes."""
        labels, classes = self.regime.kind(**columns, **self.regime.settings), self.classes
        if classes is None and (positive := self.flags["positive"]) is not None:
            classes = Classes((f"not {positive}", positive), is_stated=True)
        return labels.for_classes(classes) if classes and self.is_binary else labels

    @property
    def most_rows(self) -> int:
        """That may be held in memory. Many classes or features leave room for fewer."""
        columns = max(len(self.scores + self.features), 1)
        return int(min(self.flags["max_rows"], MOST_CELLS // columns))

    def batches(self) -> Iterator[Table]:
        """One pass over the file, for all the columns in use."""
        if self.held is not None:
            return iter([self.held])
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
            "scores": "--scores" if self.flags.get("scores") else "--score",
            "signals": "--cheap",
            "ids": "--id",
            "labels": f"column {self.flags['label']!r}",
        }
        several: list[tuple[str, Sequence[str]]] = [
            ("scores", self.scores),
            ("groups", self.groups),
            ("features", self.features),
        ]
        several.append(("signals", self.regime.names_of(Holds.SIGNALS)))
        for argument, holds, names in self.fields:
            places[argument] = f"column {title_of(names)!r}"
            several += [(argument, names)] if holds in SEVERAL_COLUMNS or len(names) > 1 else []
        for argument, names in several:
            places |= {f"{argument}[{name!r}]": f"column {name!r}" for name in names}
        return places
