"""Parquet: one file, or a folder of them, which may be a Delta Lake table."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.parquet as pq

from wlmc.io.formats.base import Extended, Format, InputFile, check_distinct_names
from wlmc.io.formats.feather import batch_rows, computable, converted, decoded
from wlmc.io.table import Dialect, Header, Table

#: In a folder's name, Hive's word for a missing value.
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
#: A file's values for the columns that partition its folder.
Partition = dict[str, str | None]


class Parquet(Format):
    suffixes = written_suffixes = (".parquet", ".pq")

    def __init__(self, source: InputFile) -> None:
        self.source = source
        self.partitions = files_in(source) if source.path.is_dir() else {source.path: {}}
        if not self.partitions:
            raise source.error("is a folder with no Parquet file")
        self.schemas, self.likely_rows = {}, 0
        for path in self.partitions:
            with opened(path) as file:
                self.schemas[path] = file.schema_arrow
                self.likely_rows += file.metadata.num_rows
        stored = widened(list(self.schemas.values()))
        keys = {key: None for keys in self.partitions.values() for key in keys}
        extra = [(key, pa.string()) for key in keys if key not in stored.names]
        self.schema = pa.schema([*stored, *extra]) if extra else stored
        types = {column.name: column.type for column in stored}
        self.header = Header(source.name, self.schema.names, source.dialect.decimal or ".", types)

    def batches(self, names: Sequence[str] | None) -> Iterator[Table]:
        """Each file is read by itself, since a dataset's scanner reads ahead without limit."""
        schema, as_codes, done = self.schema, [], 0
        if names is not None:
            # Text is stored as a dictionary and its codes, and is fastest to read and group so.
            types = self.header.types
            as_codes = [n for n in names if types.get(n) in (pa.string(), pa.large_string())]
            coded = pa.dictionary(pa.int32(), pa.string())
            schema = pa.schema((n, coded) if n in as_codes else schema.field(n) for n in names)
        stored = [name for name in schema.names if name in self.header.types]
        for path, partition in self.partitions.items():
            self._check_alike(path, stored)
            with opened(path, as_codes) as file:
                rows = batch_rows(len(schema))
                for batch in file.iter_batches(rows, columns=stored, use_threads=False):
                    columns = (
                        batch[name]
                        if name in stored
                        else pa.repeat(pa.scalar(partition.get(name), pa.string()), len(batch))
                        for name in schema.names
                    )
                    yield Table.of_records(self.header, converted(columns, schema), done)
                    done += len(batch)

    def _check_alike(self, path: Path, names: Sequence[str]) -> None:
        """That a file has these columns, in types that the whole folder's can hold."""
        for name in names:
            if (count := self.schemas[path].names.count(name)) > 1:
                raise self.source.error(f"has {count} columns named {name!r}: rename one")
            if not count:
                raise self.source.error(f"only some of its files have the column {name!r}")
            found, wanted = computable(self.schemas[path].field(name).type), self.header.types[name]
            if common_type([found, wanted]) != wanted:
                cause = f"its files disagree on the type of the column {name!r}, which is {found}"
                raise self.source.error(f"{cause} in {str(path)!r} and {wanted} in others")

    @classmethod
    def write(
        cls, batches: Iterable[Extended], stream: IO[bytes], original: Format, dialect: Dialect
    ) -> None:
        check_distinct_names(original.header)
        with ExitStack() as stack:
            for number, batch in enumerate(batches):
                if number == 0:
                    # Floats seldom repeat, and finding that out takes longer than writing them.
                    schema = batch.cells.schema
                    coded = [each.name for each in schema if not pa.types.is_floating(each.type)]
                    writer = pq.ParquetWriter(stream, schema, use_dictionary=coded)
                    stack.enter_context(writer)
                writer.write_table(batch.cells)


def opened(path: Path, as_codes: Sequence[str] = ()) -> pq.ParquetFile:
    return pq.ParquetFile(
        path,
        read_dictionary=as_codes,
        # Spark's timestamps are in microseconds. As nanoseconds, those after 2262 would overflow.
        coerce_int96_timestamp_unit="us",
        # A row group is then read a part at a time, which keeps the memory flat.
        pre_buffer=False,
        buffer_size=1 << 20,
    )


def common_type(types: Collection[pa.DataType]) -> pa.DataType | None:
    """One that holds the values of them all, if there is any."""
    if len(distinct := set(types)) == 1:
        return distinct.pop()
    schemas = [pa.schema({"column": decoded(kind)}) for kind in sorted(distinct, key=str)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return None


def widened(schemas: list[pa.Schema]) -> pa.Schema:
    """A column with no common type has its first, since that matters only if it is read."""
    fields: dict[str, list[pa.Field]] = {}
    for schema in schemas:
        for column in schema:
            fields.setdefault(column.name, []).append(column)
    wide = pa.schema(
        alike[0]
        .with_type(common_type([computable(column.type) for column in alike]) or alike[0].type)
        .with_nullable(any(column.nullable for column in alike))
        for alike in fields.values()
    )
    # pandas keeps its own types in the metadata, and would force them on widened columns.
    return schemas[0] if wide == schemas[0] else wide


def files_in(source: InputFile) -> dict[Path, Partition]:
    """Partition values stay text. Arrow's own discovery would read zip=00501 as 501."""
    if (source.path / "_delta_log").is_dir():
        return delta_files(source)
    if (source.path / ".hoodie").is_dir():
        raise source.error("is a Hudi table, whose folder keeps old rows. Export it as Parquet")
    import pyarrow.dataset  # Slow to import.

    found = {}
    for path in map(Path, pyarrow.dataset.dataset(source.path, schema=pa.schema([])).files):
        folders = path.absolute().relative_to(source.path.absolute()).parts[:-1]
        pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
        found[path] = {unquote(k): None if text == NO_VALUE else unquote(text) for k, text in pairs}
    return found


def delta_files(source: InputFile) -> dict[Path, Partition]:
    """The files that the log has added and not removed, as in Delta's protocol for readers of
    version 1. Later versions can delete single rows and rename columns."""
    advice = "Load it with Spark or the deltalake package, or export it as Parquet"
    commits = sorted((source.path / "_delta_log").glob("[0-9]" * 20 + ".json"))
    if [int(commit.stem) for commit in commits] != list(range(max(len(commits), 1))):
        raise source.error(f"is a Delta Lake table whose early log is gone. {advice}")
    found: dict[Path, Partition] = {}
    for commit in commits:
        actions = [json.loads(line) for line in commit.read_bytes().splitlines() if line.strip()]
        for action in sorted(actions, key=lambda action: "add" in action):
            if action.get("protocol", {}).get("minReaderVersion", 1) > 1:
                raise source.error(f"is a Delta Lake table that needs a newer reader. {advice}")
            if removed := action.get("remove"):
                found.pop(source.path / unquote(removed["path"]), None)
            if added := action.get("add"):
                found[source.path / unquote(added["path"])] = added.get("partitionValues", {})
    return found
