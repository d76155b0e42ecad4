"""Write a file whole or not at all."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces ``path`` if the block succeeds."""
    target = Path(path).resolve()
    target.parent.stat()  # So that a missing folder is named, and not the scratch file in it.
    try:
        with tempfile.TemporaryDirectory(
            dir=target.parent, prefix=".", suffix=".partial"
        ) as folder:
            draft = Path(folder, target.name)
            yield draft
            if target.exists():
                keep_access(target, draft)
            draft.replace(target)
    except OSError as error:
        # A failed write names no file, or a scratch file that the user never asked for.
        if error.errno and (error.filename is None or ".partial" in str(error.filename)):
            raise OSError(error.errno, os.strerror(error.errno), os.fspath(path)) from None
        raise


def keep_access(old: Path, new: Path) -> None:
    """So that replacing a private file leaves it private."""
    shutil.copymode(old, new)
    if hasattr(os, "chown"):
        try:
            os.chown(new, -1, old.stat().st_gid)
        except PermissionError:
            # What the old group could do is not for another group.
            new.chmod(new.stat().st_mode & ~stat.S_IRWXG)
        with suppress(PermissionError):  # Only an administrator can give a file away.
            os.chown(new, old.stat().st_uid, -1)
