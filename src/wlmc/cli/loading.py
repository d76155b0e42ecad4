"""From a file's rows to the library's arguments, for a whole table or a batch at a time."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

import wlmc
from wlmc import inputs
from wlmc.cli import votes
from wlmc.cli.regimes import SEVERAL_COLUMNS, YES_OR_NO, Field
from wlmc.cli.request import Request, in_users_words, scale_of
from wlmc.errors import InputError, NeedsRowsError
from wlmc.io import columns, values
from wlmc.io.columns import DistinctCells, Reader
from wlmc.io.scores import Scores, on_their_scales, title_of
from wlmc.io.table import Table
from wlmc.io.values import Coding
from wlmc.labels.arguments import Holds


def key(argument: str, name: str = "") -> str:
    """A column's name in a frame. A group keeps its own, which never starts with a space."""
    return f" {argument} {name}"


def part_of(frame: pd.DataFrame, argument: str, names: Sequence[str]) -> pd.DataFrame:
    # pandas takes far longer to pick a list of columns than to pick each.
    part = {name: frame[key(argument, name)] for name in names}
    return pd.DataFrame(part, frame.index, copy=False)


ROW = key("row")
Answer = TypeVar("Answer")


def times(table: Table, name: str) -> pd.Series:
    """pandas stores its periods as numbers, with their frequency beside them."""
    stored = table.cells.field(table.header.find(name))
    notes = stored.metadata or {}
    frequency = getattr(stored.type, "freq", None)  # Once pandas has told Arrow of its types.
    if notes.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(notes[b"ARROW:extension:metadata"])["freq"]
    if frequency is None:
        return values.identifiers(table, name)
    ordinals = table.column(name).cast(pa.int64()).fill_null(pd.NaT.value).to_numpy()
    return pd.Series(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency))


class Misread(InputError):
    """A batch shows that a column does not hold what earlier ones suggested."""


class Loader:
    """Reads the requested columns as frames, with a column for each role that one plays.

    What each column holds is decided from the ``table``, which is the whole one or the first
    batch, or else from a pass over the file.
    """

    def __init__(self, request: Request, table: Table | None = None) -> None:
        self.request, self.regime, header = request, request.regime, request.file.header
        scale = scale_of(request.flags) or "probability"
        models = list(request.models.values())
        self.scores = [Scores(names, scale) for names in models]
        if table is not None and len(models) > 1:
            self.scores = on_their_scales(table, models, scale)

        inferred = [name for name in request.traits if header.find(name) not in request.categorical]
        signals = self.regime.names_of(Holds.SIGNALS)
        is_coded = request.coding.no or request.coding.keys or request.are_amounts
        self._coded = [] if is_coded else self.regime.names_of(*YES_OR_NO)
        events = self.regime.names_of(Holds.EVENTS)
        unknown = [name for name in inferred if not columns.is_float(header, name)]
        batches = request.file.batches if table is None else lambda _: [table]
        self.profile = DistinctCells(header, batches, [*unknown, *signals, *events, *self._coded])
        self._decide()

    def _decide(self) -> None:
        """How to read each column, by the cells that the profile has."""
        request = self.request
        self.coding = request.coding
        if self._coded:
            self.coding = self.profile.completed(request.coding, self._coded, request.is_monitored)

        self.readers: dict[str, Reader] = {name: self._trait(name) for name in request.traits}
        for argument, holds, names in request.fields:
            self.readers |= {key(argument, name): self._reader(holds, name) for name in names}
        if (time := request.flags.get("time")) is not None:
            self.readers[key("time", time)] = partial(times, name=time)

    @property
    def decisions(self) -> list[Any]:
        """The readers, in a form that can be compared."""
        return [(read.func, read.keywords) for read in map(partial, self.readers.values())]

    def _reconsider(self, table: Table) -> None:
        if self.profile.add(table):
            before = self.decisions
            self._decide()
            if self.decisions != before:
                raise Misread(str(table.header.path), "has cells unlike those of its first rows")

    def _trait(self, name: str) -> Reader:
        is_text = self.request.file.header.find(name) in self.request.categorical
        return partial(values.names, name=name) if is_text else self.profile.group(name)

    def _reader(self, holds: Holds, name: str) -> Reader:
        if holds in YES_OR_NO and not self.request.are_amounts:
            read = values.flags if self.request.is_binary else values.named_like
            return partial(read, name=name, coding=self.coding)
        if holds in (Holds.IDENTIFIERS, Holds.VOTERS):
            return partial(values.identifiers, name=name)
        if holds is Holds.CATEGORIES:
            return partial(
                values.named_like, name=name, coding=Coding.of_keys(self.regime.categories)
            )
        if holds in (Holds.SIGNALS, Holds.EVENTS):  # Either may be written as yes and no.
            return self.profile.signal(name, self.coding)
        if holds is Holds.FEATURES:
            return self.readers[name]
        return partial(values.numbers, name=name)

    def frames(self, batches: Iterable[Table]) -> Iterator[pd.DataFrame]:
        for table in filter(len, batches):
            self._reconsider(table)
            with table.naming_rows():
                scores = (column for read in self.scores for column in read(table).items())
                found = {key("scores", name): column for name, column in scores}
                found |= {name: read(table) for name, read in self.readers.items()}
                self._check_rows(found)
            yield pd.DataFrame(found | {ROW: table.row_numbers}, copy=False)
        self.profile.unsettled.clear()  # A later pass has no new cell.
        for read in self.scores:
            read.check()

    def _check_rows(self, found: dict[str, Any]) -> None:
        """The library checks these too, but cannot say in which row of a file of batches."""
        counted: Any = True
        if (name := self.request.flags["weight"]) is not None:
            weights = inputs.numbers(name, found[key("sample_weight", name)])
            inputs.refuse_rows(name, weights < 0, "must not be negative", weights)
            counted = weights > 0
        if self.request.is_monitored:
            return  # A monitor waits for labels that are missing.
        for argument, holds, (name, *_) in self.regime.fields[:1]:
            if holds in (Holds.BINARY, Holds.PROBABILITIES, Holds.CATEGORIES):
                advice = self.regime.kind.if_gaps
                is_gap = np.asarray(pd.isna(found[key(argument, name)]))
                if is_gap.any():
                    inputs.refuse_rows(name, is_gap & counted, "a value is missing", advice=advice)
            if holds in YES_OR_NO and self.coding.keys and (classes := self.request.classes):
                labels = found[key(argument, name)]
                classes.positions(name, labels, labels.notna().to_numpy())

    def arguments(self, frame: pd.DataFrame, fields: Sequence[Field]) -> dict[str, Any]:
        found = {}
        for argument, holds, names in fields:
            table = part_of(frame, argument, names)
            found[argument] = table if holds in SEVERAL_COLUMNS else table.squeeze(axis=1)
        return found

    def labels(self, frame: pd.DataFrame) -> wlmc.Supervision:
        with self.in_users_words(frame):
            return self.request.labels(self.arguments(frame, self.regime.fields))

    def in_users_words(self, frame: pd.DataFrame) -> AbstractContextManager[None]:
        return in_users_words(self.request.flags, self.request.places, frame[ROW])


def streamed(request: Request, job: Callable[[Loader], Answer]) -> Answer:
    """Do a job that goes over the file's batches, without a pass that only profiles the columns.

    The first batch nearly always shows what they hold, and the job's own first pass checks that.
    Any refusal may come of too few cells, so the job then starts again with the whole profile.
    """
    try:
        return job(Loader(request, next(request.batches())))
    except NeedsRowsError:
        raise
    except InputError:
        pass  # Outside this block, the batches that the error holds are let go.
    return job(Loader(request))


class Loaded:
    """A whole table, as the library's arguments.

    Attributes
    ----------
    columns : the arguments of the regime that have a value for each row.
    models, scores : each model's scores by its name, and the first one's.
    design : the keywords that say how the rows were drawn, such as ``sample_weight``.
    """

    def __init__(self, request: Request, table: Table) -> None:
        self.request, loader = request, Loader(request, table)
        [frame] = loader.frames([table])
        self.scales = {title_of(scores.names): scores.scale for scores in loader.scores}
        self.columns, self.row_numbers = loader.arguments(frame, request.regime.fields), frame[ROW]
        if (item := request.flags.get("item")) is not None:
            named = {name: name for name in request.traits}
            named |= {key("scores", name): name for name in request.scores}
            named |= {key(argument, name): name for argument, _, (name,) in request.design}
            with table.naming_rows():
                items = votes.Items(item, frame[key("item", item)])
                items.check_constant(frame[list(named)].rename(columns=named))
            self.columns = items.side_by_side(self.columns)
            frame = frame[items.is_first].reset_index(drop=True)
            self.row_numbers = frame[ROW]
        self.models = {
            title: part_of(frame, "scores", request.passed_on(names)).squeeze(axis=1)
            for title, names in request.models.items()
        }
        if request.are_amounts:
            self.models = {title: wlmc.Amounts(each) for title, each in self.models.items()}
        self.scores: Any = next(iter(self.models.values()), None)
        self.groups = frame[request.groups]
        self.features = frame[request.features] if request.features else None
        self.design = loader.arguments(frame, request.design)
        self.design["lonely_strata"] = request.flags["lonely_strata"]

    def labels(self) -> wlmc.Supervision:
        return self.request.labels(self.columns)

    def in_users_words(self) -> AbstractContextManager[None]:
        return in_users_words(self.request.flags, self.request.places, self.row_numbers)
