"""Read the formats whose columns have types. Each library is imported when its format is met."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wlmc.errors import InputError, choices
from wlmc.groups.values import as_text
from wlmc.inputs import BEYOND_FLOATS
from wlmc.io import folders, formats
from wlmc.io.table import Dialect, Table, filled_rows

#: A batch holds at most this many rows, and this many cells.
BATCH_ROWS, BATCH_CELLS = 1 << 18, 1 << 21
#: The most bytes, once unpacked, of a file that its library can only read whole.
LARGEST_WHOLE = 1 << 30


def numbered(name: Path, cells: pa.Table, before: int, untyped: Sequence[str] = ()) -> Table:
    positions, typed = np.arange(len(cells)), frozenset(cells.column_names) - set(untyped)
    return Table(name, cells, positions, positions + before + 1, typed=typed)


def columnar_batches(
    path: Path, name: Path, columns: Sequence[str] | None
) -> Iterator[tuple[Table, float]]:
    """Of Parquet or Feather, with the share that has been read. ``columns`` saves reading all."""
    import pyarrow.dataset

    is_parquet = formats.format_within(path) in formats.PARQUET
    dataset = pyarrow.dataset.dataset(path, format="parquet" if is_parquet else "feather")
    if not dataset.files:
        raise InputError(str(name), "is a folder with no Parquet file")
    parts = folders.parts_of(path, dataset)
    whole = folders.schema_of(parts)
    names = whole.names if columns is None else list(columns)
    size, rows, done = min(BATCH_ROWS, BATCH_CELLS // len(names)), dataset.count_rows(), 0
    schema = pa.schema([whole.field(own) for own in names], whole.metadata)
    stored = [own for own in names if own in parts[0].schema.names]
    keys = [own for own in names if own not in stored]
    for part in parts:
        folders.check_alike(name, part, parts[0], whole, columns)
        for batch in filter(len, stored_batches(part.path, is_parquet, stored, size)):
            cells = [
                batch[own.name].cast(own.type)
                if own.name in stored
                else pa.repeat(pa.scalar(part.keys.get(own.name), own.type), len(batch))
                for own in schema
            ]
            table = numbered(name, pa.table(cells, schema=schema), done, keys)
            done += len(batch)
            yield table, done / rows


def stored_batches(path: str, is_parquet: bool, names: list[str], size: int) -> Iterator[Any]:
    """A dataset's own scanner reads ahead without limit, so each file is read by itself."""
    import pyarrow.parquet

    if is_parquet:
        with pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20) as file:
            yield from file.iter_batches(size, columns=names)
        return
    with pa.OSFile(path) as file, pa.ipc.open_file(file) as reader:
        for position in range(reader.num_record_batches):
            yield from pa.table(reader.get_batch(position).select(names)).to_batches(size)


def whole_table(path: Path, name: Path, dialect: Dialect) -> Table:
    """Of a workbook, a statistics package's file, JSON Lines, or a compressed columnar file."""
    import pyarrow.feather
    import pyarrow.parquet

    suffix, content = formats.format_within(path), whole_content(path, name)
    if suffix in formats.WORKBOOKS:
        return worksheet(content, name, dialect)
    if suffix in formats.JSON_LINES:
        return replace(numbered(name, json_lines(content), 0), json_lines=content)
    if suffix in formats.STATISTICAL:
        cells = statistical(content, formats.STATISTICAL[suffix], dialect)
    else:
        library = pyarrow.parquet if suffix in formats.PARQUET else pyarrow.feather
        cells = library.read_table(pa.BufferReader(content))
    return numbered(name, cells, 0)


def whole_content(path: Path, name: Path) -> bytes:
    if path.stat().st_size <= LARGEST_WHOLE:
        with path.open("rb") as raw, formats.unpacked(raw, path) as stream:
            if len(content := stream.read(LARGEST_WHOLE + 1)) <= LARGEST_WHOLE:
                return content
    cause = f"is over {LARGEST_WHOLE >> 30} GB, the limit for a format that must be read whole"
    raise InputError(str(name), f"{cause}. Save it as CSV or Parquet")


def json_lines(content: bytes) -> pa.Table:
    import pyarrow.json

    try:
        cells = pyarrow.json.read_json(pa.BufferReader(content))
    except pa.ArrowInvalid as error:
        form = "Each line must be one object, a key must keep its type, and a gap is null, not NaN"
        raise ValueError(f"{error}. {form}") from None

    def read_as(types: dict[str, pa.DataType]) -> pa.Table:
        options = pyarrow.json.ParseOptions(explicit_schema=pa.schema(types))
        again = pyarrow.json.read_json(pa.BufferReader(content), parse_options=options)
        return again.select(cells.column_names)

    # Arrow takes text for times where it can, and would write it back in another way.
    types = {own.name: pa.string() for own in cells.schema if pa.types.is_timestamp(own.type)}
    cells = read_as(types) if types else cells
    # It takes whole numbers from 2⁶³ up for floats, which would merge hashes and identifiers.
    for own in cells.schema:
        if pa.types.is_floating(own.type) and (pc.max(cells[own.name]).as_py() or 0) >= 2**63:
            with suppress(pa.ArrowInvalid):  # They are not all whole, so floats are right.
                cells = read_as(types | {own.name: pa.uint64()})
                types[own.name] = pa.uint64()
    return cells


def statistical(content: bytes, reader: str, dialect: Dialect) -> pa.Table:
    """A column with value labels is text. These files state their encoding, or are UTF-8."""
    import pyreadstat

    encoding = None if dialect.encoding == Dialect.encoding else dialect.encoding
    try:
        frame, about = getattr(pyreadstat, reader)(io.BytesIO(content), encoding=encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise ValueError(error) from None
    for column, labels in about.variable_value_labels.items():
        if frame[column].isin(labels).any():
            named = frame[column].map(lambda v, own=labels: own.get(v, as_text(v)), "ignore")
            frame[column] = named.astype("string")
    return pa.Table.from_pandas(frame, preserve_index=False).replace_schema_metadata()


def worksheet(content: bytes, name: Path, dialect: Dialect) -> Table:
    """Its cells are text, as those of a CSV file are."""
    from python_calamine import CalamineError

    as_stored: dict[str, Any] = {"header": None, "dtype": object, "keep_default_na": False}
    try:
        sheets = pd.read_excel(io.BytesIO(content), None, engine="calamine", **as_stored)
    except CalamineError as error:
        raise ValueError(error) from None
    sheets = {title: sheet for title, sheet in sheets.items() if sheet.size}
    if dialect.sheet is None and len(sheets) > 1:
        raise InputError(
            str(name), f"has several sheets. Name one with --sheet. {choices('', sheets)}"
        )
    if (title := dialect.sheet or next(iter(sheets), None)) not in sheets:
        cause = f"has no sheet {title!r} with any cells. {choices(title, sheets)}"
        raise InputError(str(name), cause if title else "is empty")

    def written(cell: Any) -> str:
        if isinstance(cell, int | float) and abs(cell) >= BEYOND_FLOATS:
            # As a whole number, 1e23 would be 99999999999999991611392.
            return repr(float(cell)).replace(".", dialect.decimal)
        text = "" if pd.isna(cell) else as_text(cell)
        return text.replace(".", dialect.decimal) if isinstance(cell, float) else text

    sheet = sheets[title].iloc[dialect.skip_rows :]
    cells = pa.table({str(i): pa.array(map(written, sheet[i]), pa.string()) for i in sheet})
    if not len(filled := filled_rows(cells)):
        raise InputError(str(name), "is empty")
    header = int(filled[0])
    rows = cells.slice(header + 1).rename_columns([own[header].as_py() for own in cells.columns])
    return Table(name, rows, filled[1:] - header - 1, filled[1:] + dialect.skip_rows + 1, dialect)
