"""JSON Lines, by Python's parser. Arrow's refuses a file for any key whose type changes."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from wlmc.errors import InputError
from wlmc.io.formats import base
from wlmc.io.formats.base import Extended, Format, Source
from wlmc.io.table import Dialect, Header, Table

ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


class JsonLines(Format):
    """It is read whole, since any line may bring a new key or a new type."""

    suffixes = written_suffixes = (".jsonl", ".ndjson")
    is_text = is_read_whole = True

    def __init__(self, source: Source) -> None:
        self.source = source
        lines, values, rows = self.lines(), dict[str, list[Any]](), 0
        while part := self._records(dict(islice(lines, base.PYTHON_ROWS))):
            for key in {key: None for record in part for key in record if key not in values}:
                values[key] = [None] * rows
            for key, column in values.items():
                column.extend([record.get(key) for record in part])
            rows += len(part)
        self.cells = pa.table({key: as_column(values.pop(key)) for key in list(values)})
        if not self.cells.num_columns:
            raise source.error("is empty")
        types = {column.name: column.type for column in self.cells.schema}
        self.header = Header(source.name, list(types), source.dialect.decimal or ".", types)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Those that are not blank, with their numbers."""
        encoding = self.source.dialect.encoding or "utf-8"
        with self.source.path.open(encoding=encoding, newline="") as file:
            for number, line in enumerate(file, start=1):
                if (line := line.removeprefix("\ufeff")).strip():
                    yield number, line

    def _records(self, lines: dict[int, str]) -> list[dict[str, Any]]:
        if (records := objects_in(lines.values())) is None:
            number = next(number for number, line in lines.items() if objects_in([line]) is None)
            raise self.source.error(f"line {number} is not one JSON object, as each line must be")
        return records

    def batches(self, names: Sequence[str] | None) -> Iterator[Table]:
        yield Table.of_records(self.header, self.cells).select(names)

    @classmethod
    def write(
        cls, batches: Iterable[Extended], stream: IO[bytes], original: Format, dialect: Dialect
    ) -> None:
        base.check_distinct_names(original.header)
        for batch in batches:
            if isinstance(original, JsonLines):
                lines = original.extended_lines(batch)
            else:
                records = records_of(batch.cells.take(batch.table.filled))
                lines = (as_json(record) + "\n" for record in records)
            stream.writelines(map(str.encode, lines))

    def extended_lines(self, batch: Extended) -> Iterator[str]:
        """Its own lines, since columns would turn 1 into 1.0, and fill in absent keys."""
        replaces = min(batch.added) < len(self.header.names)
        additions = records_of(batch.cells.select(batch.added))
        for (_, line), added in zip(self.lines(), additions, strict=True):
            end = line.rindex("}")
            if replaces:
                yield json.dumps(json.loads(line) | added, ensure_ascii=False) + line[end + 1 :]
            else:
                yield f"{line[:end]}, {as_json(added)[1:]}{line[end + 1 :]}"


def objects_in(lines: Collection[str]) -> list[dict[str, Any]] | None:
    """None unless each line is one. As one array they parse twice as fast as one at a time."""
    try:
        found = json.loads(f"[{','.join(lines)}]")
    except (json.JSONDecodeError, RecursionError):
        return None
    return found if len(found) == len(lines) and set(map(type, found)) <= {dict} else None


def as_column(values: list[Any]) -> pa.Array:
    """Values that no one type can hold, such as 3 and "x", become text."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, UnicodeError):
        texts = (v if v is None or isinstance(v, str) else json.dumps(v) for v in values)
        # JSON can spell half of a surrogate pair, which UTF-8 cannot.
        return pa.array([text and text.encode(errors="replace") for text in texts], pa.string())


def records_of(cells: pa.Table) -> Iterator[dict[str, Any]]:
    names = cells.column_names
    for row in base.python_rows(cells):
        # JSON has no NaN, which alone differs from itself.
        yield {name: cell if cell == cell else None for name, cell in zip(names, row, strict=True)}


def as_json(record: dict[str, Any]) -> str:
    pairs = []
    for name, cell in record.items():
        try:
            pairs.append(f"{ENCODER.encode(name)}: {ENCODER.encode(cell)}")
        except ValueError as error:
            raise InputError(f"column {name!r}", f"cannot be written as JSON: {error}") from None
    return "{" + ", ".join(pairs) + "}"
