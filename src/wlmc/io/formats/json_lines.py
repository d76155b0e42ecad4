"""JSON Lines, by Python's parser. Arrow's refuses a file for any key whose type changes."""

import json
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import IO, Any

import pyarrow as pa

from wlmc.errors import InputError
from wlmc.io.formats import base
from wlmc.io.formats.base import Extended, Format
from wlmc.io.formats.records import Records
from wlmc.io.table import Dialect

ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)


class JsonLines(Records):
    suffixes = written_suffixes = (".jsonl", ".ndjson")
    is_text = True

    def records(self) -> Iterator[dict[str, Any]]:
        lines = self.lines()
        while part := self._records(dict(islice(lines, base.PYTHON_ROWS))):
            yield from part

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
