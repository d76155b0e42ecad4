"""Apply a corrector to a file, a batch at a time. `engines` applies it to any other table."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wlmc import inputs
from wlmc.arrays import Floats
from wlmc.errors import GroupWarning, InputError
from wlmc.groups.columns import Column
from wlmc.io import columns, values
from wlmc.io.reading import TableFile, whole
from wlmc.io.scores import Scores
from wlmc.io.table import Table
from wlmc.io.writing import extended, write_copy


@dataclass
class FilePredictor:
    """A corrector's ``predict``, with the columns that it reads and the one that it adds.

    ``groups`` gives each of the corrector's group columns its name in the file.
    """

    file: TableFile
    predict: Callable[[Floats, pd.DataFrame], Floats]
    scores: Scores
    groups: Mapping[Column, str]
    column: str
    rows: int = 0
    #: For each group column, how many rows had a value that fitting never saw, and one such value.
    unseen: Counter[Column] = field(default_factory=Counter)
    examples: dict[Column, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.file.header.matching(self.column):
            raise InputError(
                "column", f"the table already has {self.column!r}. Choose another name"
            )

    def write(self, output: Path) -> None:
        batches = self._corrected(self.file.batches())
        write_copy(self.file, (extended(t, {self.column: new}) for t, new in batches), output)

    def frame(self) -> pd.DataFrame:
        """Text stays text, but for the columns that the corrector reads as numbers."""
        table = whole(self.file.batches(), "a result with no output")
        [(_, corrected)] = self._corrected(iter([table]))
        header, cut = table.header, [n for c, n in self.groups.items() if c.kind == "quantiles"]
        numeric, found = {header.find(name) for name in (self.scores.name, *cut)}, []
        for name, column in zip(header.names, table.cells.take(table.filled).columns, strict=True):
            if name in header.types:
                found.append(column)
            elif name in numeric:
                found.append(pa.array(values.numbers(table, name)))
            else:
                found.append(pc.if_else(pc.equal(column, ""), None, column))
        cells = pa.table(found, header.names, metadata=table.cells.schema.metadata)
        return inputs.to_pandas(cells).assign(**{self.column: corrected})

    def _corrected(self, batches: Iterator[Table]) -> Iterator[tuple[Table, Floats]]:
        for table in batches:
            with table.naming_rows():
                corrected = self._of_batch(table) if len(table) else np.zeros(0)
            self.rows += len(table)
            yield table, corrected
        self.scores.check()
        for column, count in self.unseen.items():
            message = column.unseen_warning(count, self.examples[column])
            warnings.warn(message, GroupWarning, stacklevel=1)

    def _of_batch(self, table: Table) -> Floats:
        scores, groups = self.scores(table), pd.DataFrame(index=range(len(table)))
        for column, name in self.groups.items():
            groups[column.name] = columns.fitted(table.header, name, column)(table)
        try:
            # One warning at the end stands for all the batches.
            with warnings.catch_warnings(action="ignore", category=GroupWarning):
                corrected = self.predict(scores, groups)
        except InputError as error:
            names = {
                f"{role}[{column.name!r}]": name
                for column, name in self.groups.items()
                for role in ("groups", "features")
            }
            raise InputError(names.get(error.argument, error.argument), *error.args[1:]) from None
        for column in self.groups:
            count, example = column.unseen(groups[column.name])
            if count:
                self.unseen[column] += count
                self.examples.setdefault(column, example)
        return corrected
