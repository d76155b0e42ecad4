"""Digests of the code and the files that a job depends on. Snakemake does not see imports."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from wlmc.pipeline.planning.jobs import digest

SOURCE = Path(__file__).parents[3]


@cache
def files_behind(name: str) -> tuple[Path, ...]:
    """The project's files that run when a dotted name is imported."""
    parts = name.split(".")
    stems = [
        root.joinpath(*parts[:length])
        for root in (SOURCE, SOURCE.parent)
        for length in range(1, len(parts) + 1)
    ]
    files = [file for stem in stems for file in (stem / "__init__.py", stem.with_suffix(".py"))]
    if len(parts) == 2 and not any(file.is_file() for file in files[2:4]):
        files.append(stems[0] / "__init__.pyi")  # A public name, which is imported lazily.
    return tuple(file for file in files if file.is_file())


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, without the expressions, which are most of the work."""
    yield node
    for block in ("body", "orelse", "handlers", "finalbody", "cases"):
        for inner in getattr(node, block, ()):
            yield from statements(inner)


def imported_names(file: Path) -> Iterator[str]:
    for node in statements(ast.parse(file.read_bytes(), str(file))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = f"{file.parent.name}." if node.level else ""
            yield from (f"{package}{node.module}.{alias.name}" for alias in node.names)


@cache
def imports_of(file: Path) -> frozenset[Path]:
    return frozenset(found for name in imported_names(file) for found in files_behind(name))


@cache
def code_stamp(*names: str) -> str:
    """Of these names' modules and all that they import, within the project."""
    seen: set[Path] = set()
    new = {file for name in names for file in files_behind(name)}
    while new:
        seen |= new
        new = {imported for file in new for imported in imports_of(file)} - seen
    return digest(sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in seen))


def files_stamp(path: Path) -> str:
    """Of a file, or of a folder's entries. Sizes and times, since the data can be gigabytes."""
    nested = sorted([*path.glob("Anno/*"), *path.glob("Img/*")])  # CelebA's official layout.
    entries = [*sorted(path.iterdir()), *nested] if path.is_dir() else [path]
    found = [(entry.name, entry.stat()) for entry in entries if not entry.name.startswith(".")]
    return digest([(name, stat.st_size, int(stat.st_mtime)) for name, stat in found])
