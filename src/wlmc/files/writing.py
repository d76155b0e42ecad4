"""Write a table back with more columns, and every other cell as it was."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet
from tqdm import tqdm

from wlmc.arrays import Floats, Ints
from wlmc.atomic import whole_file
from wlmc.files.table import Table, format_of, is_parquet, opened

ROWS_AT_ONCE = 100_000


def write_with_columns(table: Table, columns: Mapping[str, Floats | Ints], path: Path) -> None:
    """The name of ``path`` gives the format. A blank row gets empty cells.

    A column takes the place of one that has its name.
    """
    cells, blank = table.cells, np.ones(len(table.cells), dtype=bool)
    blank[table.filled], added = False, []
    for name, values in columns.items():
        filled = np.zeros(len(cells), dtype=values.dtype)
        filled[table.filled] = values
        column = pa.array(filled, mask=blank | np.isnan(filled))
        if taken := table.matching(name):
            cells = cells.set_column(taken[0], cells.column_names[taken[0]], column)
        else:
            cells = cells.append_column(name, column)
        added.append(taken[0] if taken else cells.num_columns - 1)
    with whole_file(path) as draft:
        if is_parquet(path):
            pyarrow.parquet.write_table(cells, draft)
        else:
            write_text(table, cells, draft, added)


def write_text(table: Table, cells: pa.Table, path: Path, added: list[int]) -> None:
    dialect, delimiter = table.dialect, table.dialect.delimiter or ","
    if format_of(path) != format_of(table.path):
        delimiter = {".tsv": "\t", ".csv": ","}.get(format_of(path), delimiter)
    progress = tqdm(
        desc="Writing", total=len(cells), unit=" rows", disable=None, delay=1, leave=False
    )
    with (
        progress,
        opened(path, writing=True) as stream,
        io.TextIOWrapper(stream, dialect.encoding, newline="") as text,
    ):
        text.write(table.preamble)
        # The csv module quotes only the line breaks in its terminator, so it is given both.
        writer = csv.writer(
            LineEnds(text, table.line_end), delimiter=delimiter, lineterminator="\r\n"
        )
        writer.writerow(cells.column_names)
        for batch in cells.to_batches(ROWS_AT_ONCE):
            columns = [
                pc.replace_substring(own.cast(pa.string()), ".", dialect.decimal)
                if i in added
                else own
                for i, own in enumerate(batch.columns)
            ]
            writer.writerows(zip(*(column.to_pylist() for column in columns), strict=True))
            progress.update(len(batch))


class LineEnds:
    """Ends each row as the input's rows ended."""

    def __init__(self, text: io.TextIOBase, line_end: str) -> None:
        self.text, self.line_end = text, line_end

    def write(self, row: str) -> None:
        self.text.write(row[:-2] + self.line_end)
