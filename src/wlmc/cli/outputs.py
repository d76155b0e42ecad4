"""Where a command may write: never over an input, and unless told to, never over anyone's work.

A command replaces only what it wrote itself, and nobody has changed since. A corrector and a report
hold a checksum that shows this. A table has no room for one, so its checksum lies beside it.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path

import click

import wlmc
from wlmc.errors import InputError
from wlmc.io.atomic import whole_file
from wlmc.io.formats import Delimited, JsonArray, JsonLines, format_of
from wlmc.io.reading import STANDARD
from wlmc.io.writing import check_apart, writable_format
from wlmc.progress import progress
from wlmc.views.seals import is_untouched_report


def check_outputs(
    sources: list[Path],
    *,
    table: Path | None = None,
    model: Path | None = None,
    report: Path | None = None,
    export: Path | None = None,
) -> None:
    """Before any work is done, so that none is lost."""
    if table is not None:
        writable_format("--output", table)
    if model is not None and format_of(model) not in (None, Delimited, JsonArray, JsonLines):
        raise InputError("--output", "is a corrector, which is JSON, so end its name in .json")
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("--report", "is an HTML file, so end its name in .html")
    taken = list(sources)
    for name, path, is_own in (
        ("--output", table, is_untouched_table),
        ("--output", export, is_untouched_table),
        ("--output", model, is_untouched_corrector),
        ("--report", report, is_untouched_report),
    ):
        if path is None or path == STANDARD:
            continue
        if not path.resolve().parent.is_dir():
            raise InputError(name, f"there is no folder {str(path.parent)!r}")
        if path.exists() and not path.is_file():
            raise InputError(name, f"{str(path)!r} is not an ordinary file. For a pipe, write -")
        for other in taken:
            check_apart(name, path, other)
        check_replaceable(name, path, is_own)
        taken.append(path)


def check_replaceable(name: str, path: Path, is_own: Callable[[Path], bool]) -> None:
    if click.get_current_context().params["overwrite"]:
        return
    if path.exists() and path.stat().st_size and not is_own(path):
        raise InputError(
            name,
            f"{str(path)!r} is not as this command wrote it, and may hold work that would be lost. "
            "Choose another name, or add --overwrite",
        )


def is_untouched_corrector(path: Path) -> bool:
    try:
        saved = wlmc.load(path)
    except InputError:
        return False
    return isinstance(saved, wlmc.Corrector) and not saved.metadata_  # Only a user writes that.


def is_untouched_table(path: Path) -> bool:
    receipt = receipt_of(path)
    return receipt.is_file() and receipt.read_bytes() == receipt_for(path)


def keep_receipt(table: Path) -> None:
    """For a table that the running command has just written."""
    if table != STANDARD:
        with whole_file(receipt_of(table)) as draft:
            draft.write_bytes(receipt_for(table))


def receipt_of(table: Path) -> Path:
    target = table.resolve()
    return target.with_name(f".{target.name}.wlmc")


def receipt_for(table: Path) -> bytes:
    with progress("Checking the output"), table.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return f"wlmc {click.get_current_context().command.name} {digest}\n".encode()
