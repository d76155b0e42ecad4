"""Read a table that has cheap and true labels, and train its scores."""

import pickle
from pathlib import Path
from typing import Any

from wlmc.pipeline.targets import build


def run(folder: Path, table: Path, *, reader: dict[str, Any]) -> None:
    table.write_bytes(pickle.dumps(build(reader)(folder)))
