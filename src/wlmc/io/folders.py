"""The files of a folder as one table: the types of its columns, and those in folders' names."""

from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa

from wlmc.errors import InputError

#: In a folder's name, a missing value.
NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


class Part(NamedTuple):
    """One file. ``keys`` are from the folders above it that are named column=value."""

    path: str
    schema: pa.Schema
    keys: dict[str, str | None]


def parts_of(root: Path, dataset: Any) -> list[Part]:
    return [
        Part(own.path, own.physical_schema, keys_in(root, Path(own.path)))
        for own in dataset.get_fragments()
    ]


def keys_in(root: Path, file: Path) -> dict[str, str | None]:
    """As text. Arrow's own discovery would read zip=00501 as 501."""
    between = file.absolute().relative_to(root.absolute()).parts[:-1]
    pairs = (folder.split("=", 1) for folder in between if "=" in folder)
    return {unquote(key): None if text == NO_VALUE else unquote(text) for key, text in pairs}


def common_type(types: Collection[pa.DataType]) -> pa.DataType | None:
    """One that holds the values of them all, if there is any."""
    if len(distinct := set(types)) == 1:
        return distinct.pop()
    plain = {own.value_type if pa.types.is_dictionary(own) else own for own in distinct}
    schemas = [pa.schema({"column": own}) for own in sorted(plain, key=str)]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").field(0).type
    except pa.ArrowException:
        return None


def schema_of(parts: list[Part]) -> pa.Schema:
    """A column with no common type has the first file's, since it matters only if it is read."""
    first = parts[0].schema
    others = [part.schema for part in parts if part.schema != first]

    def widened(field: pa.Field) -> pa.Field:
        alike = [field, *(own.field(field.name) for own in others if field.name in own.names)]
        common = common_type([own.type for own in alike])
        field = field.with_nullable(any(own.nullable for own in alike))
        return field if common is None else field.with_type(common)

    keys = dict.fromkeys(key for part in parts for key in part.keys if key not in first.names)
    schema = pa.schema([*map(widened, first), *((key, pa.string()) for key in keys)])
    # pandas keeps its own types in the metadata, and would force them on the columns.
    return first if schema == first else schema


def check_alike(
    name: Path, part: Part, first: Part, schema: pa.Schema, columns: Collection[str] | None
) -> None:
    """That a file has these columns, or all for None, in types that the ``schema`` can hold."""
    for column in dict.fromkeys([*first.schema.names, *part.schema.names]):
        if columns is not None and column not in columns:
            continue
        if column not in first.schema.names or column not in part.schema.names:
            raise InputError(str(name), f"only some of its files have the column {column!r}")
        found, wanted = part.schema.field(column).type, schema.field(column).type
        if common_type([found, wanted]) != wanted:
            cause = f"its files disagree on the type of the column {column!r}, which is {wanted} "
            raise InputError(str(name), f"{cause}in {first.path!r} and {found} in {part.path!r}")
