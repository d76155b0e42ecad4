"""The note beside each artefact: its settings, and the versions and device that made it."""

import json
import os
import platform
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

#: The packages that can change a number, by the name of their module.
PACKAGES = {
    "numpy": "numpy",
    "scipy": "scipy",
    "pandas": "pandas",
    "pyarrow": "pyarrow",
    "sklearn": "scikit-learn",
    "torch": "torch",
    "transformers": "transformers",
    "datasets": "datasets",
    "PIL": "pillow",
}


def device() -> str:
    torch = sys.modules.get("torch")
    return str(torch.cuda.get_device_name()) if torch and torch.cuda.is_initialized() else "cpu"


def write_record(file: Path, stage: str, settings: dict[str, Any], facts: dict[str, str]) -> None:
    """``facts`` is what only the stage knows of how it ran."""
    used = {name: version(name) for module, name in PACKAGES.items() if module in sys.modules}
    machine = {"device": device(), **facts, "python": platform.python_version()}
    record = {
        "stage": stage,
        "settings": settings,
        "finished": datetime.now(UTC).isoformat(timespec="seconds"),
        "threads": os.environ.get("OMP_NUM_THREADS"),
        "made_with": machine | {"packages": used},
    }
    file.write_text(json.dumps(record, indent=1) + "\n")
