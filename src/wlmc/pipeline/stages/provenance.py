"""Record what a sweep's results came from."""

import json
import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from wlmc.pipeline.reporting.results import load_data

PACKAGES = (
    *("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "matplotlib"),
    *("torch", "transformers", "datasets", "snakemake", "hydra-core", "omegaconf"),
)


def git(root: str, *arguments: str) -> str | None:
    """None outside a repository."""
    if shutil.which("git") is None:
        return None
    done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()


def run(
    output: Path,
    *,
    results: Path | None = None,
    config: dict[str, Any],
    overrides: list[str],
    root: str,
    **_: Any,
) -> None:
    changes = git(root, "status", "--porcelain", "--", "src", "conf", "rules", "Snakefile")
    facts = ("source", "rows", "sha256")
    record = {
        "commit": git(root, "rev-parse", "HEAD"),
        "uncommitted_changes": None if changes is None else bool(changes),
        "overrides": overrides,
        "python": platform.python_version(),
        "packages": {name: version(name) for name in PACKAGES},
        "data": {d["dataset"]: {key: d[key] for key in facts} for d in load_data(results)}
        if results
        else {},
    }
    (output / "provenance.json").write_text(json.dumps(record, indent=1) + "\n")
    (output / "config.yaml").write_text(
        yaml.safe_dump(config, sort_keys=False, default_flow_style=None)
    )
