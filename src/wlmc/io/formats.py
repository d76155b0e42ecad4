"""What a file's name says of its format and its compression."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from wlmc.errors import InputError

#: In place of a name, standard input or output.
STANDARD = Path("-")
COMPRESSED: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
PARQUET, FEATHER = (".parquet", ".pq"), (".feather", ".arrow", ".ipc")
JSON_LINES, WORKBOOKS = (".jsonl", ".ndjson"), (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
#: Each statistics package's files, with the function of pyreadstat that reads them.
STATISTICAL = {
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
}
#: Names that promise a format which is neither read nor written. Any other is delimited text.
FOREIGN = (
    *(
        ".json",
        ".xml",
        ".html",
        ".htm",
        ".md",
        ".tex",
        ".yaml",
        ".yml",
        ".pdf",
        ".docx",
        ".numbers",
    ),
    *(
        ".pkl",
        ".pickle",
        ".npy",
        ".npz",
        ".mat",
        ".rds",
        ".rdata",
        ".rda",
        ".zsav",
        ".dbf",
        ".arff",
    ),
    *(
        ".h5",
        ".hdf",
        ".hdf5",
        ".nc",
        ".orc",
        ".avro",
        ".db",
        ".sqlite",
        ".sqlite3",
        ".duckdb",
        ".sql",
    ),
    *(".tar", ".tgz", ".7z", ".rar", ".zst", ".zstd", ".lz4", ".br", ".snappy"),
)
ENCRYPTED = 0x1  # The bit of a zip member's flags.


def is_packed(path: Path) -> bool:
    return path.suffix.lower() in (*COMPRESSED, ".zip")


def format_of(path: Path) -> str:
    """The suffix under any compression."""
    return (Path(path.stem) if is_packed(path) else path).suffix.lower()


def format_within(path: Path) -> str:
    """As `format_of`, for a file that exists. A zip archive's member has a name of its own."""
    if path.is_dir():
        return PARQUET[0]
    if path.suffix.lower() != ".zip":
        return format_of(path)
    with zipfile.ZipFile(path) as archive:
        return Path(only_member(archive).filename).suffix.lower()


def only_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo:
    found = [m for m in archive.infolist() if not m.is_dir() and "__MACOSX" not in m.filename]
    if len(found) != 1:
        raise zipfile.BadZipFile(f"it must hold one table, but holds {len(found)} files")
    if found[0].flag_bits & ENCRYPTED:
        raise zipfile.BadZipFile("it is encrypted. Unpack it with its password first")
    return found[0]


@contextmanager
def unpacked(raw: IO[bytes], path: Path) -> Iterator[IO[bytes]]:
    """The bytes of an open file, through the compression that its name gives."""
    suffix = path.suffix.lower()
    if suffix in COMPRESSED:
        with COMPRESSED[suffix](raw, "rb") as stream:
            yield stream
    elif suffix == ".zip":
        with zipfile.ZipFile(raw) as archive:
            try:
                member = archive.open(only_member(archive))
            except NotImplementedError:
                cause = "its compression, such as Windows's Deflate64, is not supported"
                raise zipfile.BadZipFile(f"{cause}. Unpack it first") from None
            with member:
                yield member
    else:
        yield raw


@contextmanager
def packing(path: Path) -> Iterator[IO[bytes]]:
    """A new file, through the compression that its name gives."""
    if path.suffix.lower() != ".zip":
        with COMPRESSED.get(path.suffix.lower(), open)(path, "wb") as stream:
            yield stream
        return
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive,
        archive.open(path.stem, "w", force_zip64=True) as member,
    ):
        yield member


def check_writable(argument: str, path: Path) -> None:
    suffix = format_of(path)
    if suffix in (*WORKBOOKS, *STATISTICAL, *FOREIGN):
        kind = "a workbook" if suffix in WORKBOOKS else f"a {suffix} file"
        cause = f"cannot be {kind}. End a table's name in .csv, .tsv, .jsonl, .parquet or .feather"
        raise InputError(argument, cause)
    if suffix in (*PARQUET, *FEATHER) and is_packed(path):
        raise InputError(argument, f"a {suffix} file compresses itself. Leave out {path.suffix}")


def check_apart(argument: str, path: Path, other: Path) -> None:
    """Refuse to write over a file that is in use, or into a folder that is being read."""
    if STANDARD in (path, other):
        return
    both_exist = path.exists() and other.exists()
    if path.samefile(other) if both_exist else path.resolve() == other.resolve():
        raise InputError(argument, f"would overwrite {str(other)!r}. Choose another name")
    if other.is_dir() and path.resolve().is_relative_to(other.resolve()):
        raise InputError(argument, f"would become part of {str(other)!r}. Choose another folder")
