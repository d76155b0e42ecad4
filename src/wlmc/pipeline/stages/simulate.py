"""Run a study on a synthetic population."""

from pathlib import Path
from typing import Any

from wlmc.pipeline.targets import build


def run(table: Path, *, simulate: dict[str, Any]) -> None:
    # The targets inside it are left for the study to build, once for each trial.
    build(simulate | {"_recursive_": False})().to_parquet(table, index=False)
