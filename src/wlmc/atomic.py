"""Write a file whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path of the same name, which replaces ``path`` if the block succeeds."""
    target = Path(path).resolve()
    target.parent.stat()  # So that a missing folder is named, and not the scratch file in it.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".", suffix=".partial") as scratch:
        draft = Path(scratch, target.name)
        yield draft
        draft.replace(target)
