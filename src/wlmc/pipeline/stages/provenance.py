"""Record what a sweep's results came from."""

import json
import platform
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path
from typing import Any

from wlmc.pipeline.reporting.results import load_data

PACKAGES = (
    *("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "matplotlib"),
    *("torch", "transformers", "datasets", "hydra-core", "omegaconf"),
)


def git(root: str, *arguments: str) -> str | None:
    """None outside a repository."""
    if shutil.which("git") is None:
        return None
    done = subprocess.run(["git", "-C", root, *arguments], capture_output=True, text=True)
    return None if done.returncode else done.stdout.strip()


def artefacts_by_maker(records: list[Path]) -> list[dict[str, Any]]:
    """Each combination of device and versions, with the records of the artefacts that it made."""
    found: dict[str, dict[str, Any]] = {}
    for record in sorted(records):
        maker = json.loads(record.read_bytes())["made_with"]
        entry = found.setdefault(json.dumps(maker), maker | {"records": []})
        entry["records"].append(record.as_posix())
    return list(found.values())


def run(
    sweep: Path,
    data: list[Path],
    output: Path,
    *,
    root: str,
    snakemake: str,
) -> None:
    changes = git(root, "status", "--porcelain", "--", "src", "conf", "rules", "Snakefile")
    datasets = [about for file in data for about in load_data(file)]
    described = json.loads(sweep.read_bytes())
    facts = ("source", "rows", "sha256")
    provenance = {
        "commit": git(root, "rev-parse", "HEAD"),
        "uncommitted_changes": None if changes is None else bool(changes),
        "overrides": described["overrides"],
        "python": platform.python_version(),
        "packages": {name: version(name) for name in PACKAGES} | {"snakemake": snakemake},
        "data": {about["dataset"]: {key: about[key] for key in facts} for about in datasets},
        "artefacts": artefacts_by_maker(list(map(Path, described["records"]))),
    }
    output.write_text(json.dumps(provenance, indent=1) + "\n")
