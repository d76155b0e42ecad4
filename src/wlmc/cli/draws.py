"""The columns that `wlmc choose` adds, and the check that its draw has been left as it was.

Gold labels are unbiased only if they are those of the rows that were drawn: no more and no fewer.
A spreadsheet may round the chances, which loses their record of the rounds. So the draw's size
states the rounds too, as text, and the record is put back from there.
"""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from wlmc import inputs
from wlmc.errors import InputError
from wlmc.inputs.arrays import Bools, Floats
from wlmc.io import values
from wlmc.io.table import Header, Table
from wlmc.io.values import Coding
from wlmc.labels.two_phase.record import StatedChances, with_record
from wlmc.labels.two_phase.rounds import Rounds

COLUMNS = CHOSEN, CHANCE, DRAW = "chosen", "chance", "draw_size"
#: A draw's size, as "300 of 2000", "50+50 of 2000 (400 planned)" or "100 of 2000 (in rounds)".
SIZE = re.compile(
    r"(?P<budgets>[1-9]\d{0,11}(\+[1-9]\d{0,11})*) of (?P<rows>\d+)"
    r"( \((?P<total>[1-9]\d{0,11}) planned\)| \((?P<unknown>in rounds)\))?"
)


def columns_for(chosen: Bools, chance: Floats) -> dict[str, np.ndarray]:
    rounds = StatedChances.of(chance, chosen).rounds() or Rounds((int(chosen.sum()),))
    size = np.array([size_of(rounds, len(chosen))], dtype=object).repeat(len(chosen))
    return {DRAW: size, CHOSEN: chosen.astype(np.int8), CHANCE: chance}


def size_of(rounds: Rounds, rows: int) -> str:
    size = f"{'+'.join(map(str, rounds.budgets))} of {rows}"
    if not rounds.is_known:
        return f"{size} (in rounds)"
    return size if rounds.total is None else f"{size} ({rounds.total} planned)"


def rounds_in(size: str) -> Rounds | None:
    """The inverse of `size_of`, or None if the text is no draw's size."""
    found = SIZE.fullmatch(size)
    if found is None:
        return None
    budgets = tuple(map(int, found["budgets"].split("+")))
    total = int(found["total"]) if found["total"] else None
    return Rounds(budgets, total, is_known=not found["unknown"])


def is_size_of(size: str, chosen: int, rows: int) -> bool:
    rounds = rounds_in(size)
    return rounds is not None and rounds.labels == chosen and size == size_of(rounds, rows)


def columns_in(header: Header) -> list[str]:
    return [name for name in COLUMNS if header.matching(name)]


def is_drawn(header: Header) -> bool:
    return {CHOSEN, CHANCE} <= set(columns_in(header))


def as_drawn(batches: Iterable[Table], label: str, coding: Coding) -> Iterator[Table]:
    """Without the labels of rows that were not chosen. Raises unless all the draw is there."""
    rows, chosen_rows, extra_labels, chances, stated = 0, 0, 0, 0.0, set[str]()
    for table in batches:
        header = table.header
        if not len(table):
            yield with_chances(table, np.empty(0))
            continue
        with table.naming_rows():
            chosen = inputs.binary(CHOSEN, values.flags(table, CHOSEN, Coding()), advice="")
            labelled = values.is_labelled(table, label, coding)
            cause = "was chosen, but has no label. Leaving chosen rows out would bias the result"
            inputs.refuse_rows(label, chosen & ~labelled, cause)
            chance = inputs.numbers(CHANCE, values.numbers(table, CHANCE))
        chances += chance.sum()
        stated |= set(values.distinct(table, DRAW)[1]) if header.matching(DRAW) else set()
        if len(stated) == 1:
            chance = recording(min(stated), chance, chosen)
        rows, chosen_rows = rows + len(table), chosen_rows + int(chosen.sum())
        extra_labels += int((labelled & ~chosen).sum())
        yield without_labels(with_chances(table, chance), label, labelled & ~chosen)

    # A plan from `choose_rows` states no size, but its chances add up to about that.
    found = f"{chosen_rows} of {rows}"
    others = [size for size in stated if not is_size_of(size, chosen_rows, rows)]
    if others or len(stated) > 1 or (not stated and abs(chances - chosen_rows) > 0.5):
        drawn = repr(min(others or stated)) if stated else f"about {chances:.0f}"
        raise InputError(
            str(header.path),
            f"has {found} rows chosen, but the draw was {drawn}. Deleting or adding rows, or "
            f"changing {CHOSEN!r}, would bias the result. Restore them, with {CHOSEN!r} at 1 for "
            "the rows of every round. To study a part of the rows, name it in --groups",
        )
    if extra_labels:
        warnings.warn(
            f"{extra_labels:,} labels in {label!r} are on rows that were not chosen. They were "
            "not counted as gold, since that would bias the result.",
            stacklevel=1,
        )


def without_labels(table: Table, label: str, dropped: Bools) -> Table:
    if not dropped.any():
        return table
    name, is_gap = table.header.find(label), np.zeros(len(table.cells), dtype=bool)
    is_gap[table.filled[dropped]] = True
    column = table.cells[name].take(pa.array(np.arange(len(is_gap)), mask=is_gap))
    return with_column(table, name, column)


def recording(size: str, chance: Floats, chosen: Bools) -> Floats:
    """The chances, with the record of the rounds in this size. `Gold` refuses impossible ones."""
    rounds = rounds_in(size)
    if rounds is None or not np.all((chance > 0) & (chance <= 1)):
        return chance
    is_intact = StatedChances.of(chance, chosen).rounds() == rounds
    return chance if is_intact else with_record(chance, rounds)


def with_chances(table: Table, chance: Floats) -> Table:
    """They are stored as numbers, whatever the file held, so that all the batches have one type."""
    cells = np.full(len(table.cells), np.nan)
    cells[table.filled] = chance
    name = table.header.find(CHANCE)
    header = replace(table.header, types={**table.header.types, name: pa.float64()})
    return with_column(replace(table, header=header), name, pa.array(cells, from_pandas=True))


def with_column(table: Table, name: str, column: pa.Array) -> Table:
    position = table.cells.column_names.index(name)
    return replace(table, cells=table.cells.set_column(position, name, column))
