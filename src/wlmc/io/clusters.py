"""Batches that split no cluster, from a table in which each cluster's rows lie together.

The rows of a batch's last cluster wait for the next batch, so memory is a few batches and the
longest cluster. A cluster that comes back after that would be counted as two. To refuse it, a hash
of every name is kept, in 8 bytes a cluster.
"""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from wlmc import inputs
from wlmc.errors import InputError, NeedsRowsError
from wlmc.inputs.arrays import Bools, Ints
from wlmc.inputs.groups import Members

#: The most rows of one cluster. A limit of memory, since they are held together: about 1 GB.
MOST_CLUSTER_ROWS = 10_000_000


def whole_clusters(frames: Iterable[pd.DataFrame], column: str) -> Iterator[pd.DataFrame]:
    """The same rows, with all that share a name in this column in one frame."""
    seen = SeenNames()
    for parts in parts_of_batches(frames, column):
        batch = joined(parts, column)
        seen.add(batch[column])
        yield batch


def parts_of_batches(frames: Iterable[pd.DataFrame], column: str) -> Iterator[list[pd.DataFrame]]:
    """Each frame's rows, less those of its last cluster, which go with the next.

    The parts are copies, since a user's function may fill the same arrays again.
    """
    ended: list[pd.DataFrame] = []
    waiting: list[pd.DataFrame] = []
    waiting_name, waiting_rows = None, 0
    for frame in frames:
        names = frame[column]
        if names.hasnans:
            raise InputError("clusters", "a value is missing")
        last_name = inputs.plain(names.iloc[-1])
        is_last = (names == names.iloc[-1]).to_numpy(dtype=bool)
        if ended:
            yield ended
        ended = []
        if not is_last.all():
            ended, waiting, waiting_rows = [*waiting, frame[~is_last]], [], 0
        elif last_name != waiting_name:
            ended, waiting, waiting_rows = waiting, [], 0
        waiting.append(frame[is_last].copy())
        waiting_name = last_name
        waiting_rows += len(waiting[-1])
        if waiting_rows > MOST_CLUSTER_ROWS:
            raise NeedsRowsError(
                "source",
                f"cluster {last_name!r:.60} has over {MOST_CLUSTER_ROWS:,} rows, the limit for "
                "batches. Audit a random sample of the rows",
            )
    if waiting:
        yield ended + waiting


def joined(parts: list[pd.DataFrame], column: str) -> pd.DataFrame:
    """One frame, in which no name of a cluster is rounded to the type of another part's."""
    columns = {name: [part[name] for part in parts] for name in parts[0]}
    # As categories, the names would be too many to unite quickly.
    columns[column] = [as_values(names) for names in columns[column]]
    if len({names.dtype.name for names in columns[column]}) > 1:
        columns[column] = [names.astype(object) for names in columns[column]]
    frame = pd.DataFrame({name: stacked(pieces) for name, pieces in columns.items()}, copy=False)
    return Members(frame) if isinstance(parts[0], Members) else frame


def as_values(names: pd.Series) -> pd.Series:
    if names.dtype != "category":
        return names
    return pd.Series(names.cat.categories.array.take(names.array.codes))


def stacked(pieces: list[pd.Series]) -> pd.Series:
    """One column. Categories stay categories, although each batch may have its own."""
    of_categories = [p.cat.categories.dtype if p.dtype == "category" else None for p in pieces]
    has_categories = any(each is not None for each in of_categories)
    if has_categories and len(set(of_categories)) == 1:
        is_one_type = all(piece.dtype == pieces[0].dtype for piece in pieces)
        return pd.Series(union_categoricals(pieces, ignore_order=not is_one_type))
    # pandas 2 warns of a piece that is all gaps, and gives it the others' type, as is wanted.
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        column = pd.concat(pieces, ignore_index=True)
    return column.astype("category") if has_categories else column


@dataclass
class SeenNames:
    """The hashes of the names so far. Equal names have equal hashes, so no return is missed.

    Attributes
    ----------
    runs : sorted arrays, each at least twice as long as the next, so that there are few to search.
    types : those of the names.
    """

    runs: list[Ints] = field(default_factory=list)
    types: set[type] = field(default_factory=set)

    def add(self, names: pd.Series) -> None:
        """Take the next batch's column, and refuse it if an earlier one had any of its names."""
        distinct = pd.Series(names.unique()).to_numpy(dtype=object)
        self._check_type(distinct)
        hashes = np.fromiter(map(hash, distinct), np.int64, len(distinct))
        hashes[(hashes == hash(-1)) & (distinct == -1)] = -1  # Python gives it the hash of −2.
        run = np.sort(hashes)
        if (returned := run[self._holds(run)]).size:
            name = distinct[np.isin(hashes, returned).argmax()]
            raise NeedsRowsError(
                "clusters",
                f"the rows of {name!r:.60} do not lie together, as they must to be read in "
                "batches. Sort the table by this column, or load it and use wlmc.audit",
            )
        while self.runs and len(self.runs[-1]) < 2 * len(run):
            run = np.concatenate([self.runs.pop(), run])
            run.sort()
        self.runs.append(run)

    def _holds(self, hashes: Ints) -> Bools:
        is_held = np.zeros(len(hashes), dtype=bool)
        for run in self.runs:
            is_held |= run.take(run.searchsorted(hashes), mode="clip") == hashes
        return is_held

    def _check_type(self, names: np.ndarray) -> None:
        """A reader that guesses each batch's type may give one cluster as 7, and then as "007"."""
        self.types |= set(map(type, names))
        are_text = {issubclass(each, str) for each in self.types}
        if len(are_text) > 1:
            raise InputError(
                "clusters",
                "some names are text and some are not, so one cluster might go by two of them. "
                "Read the whole column as text",
            )
