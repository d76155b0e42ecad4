"""The file of a saved corrector: versioned JSON with a checksum. docs/reference.md describes it."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from wlmc.errors import InputError
from wlmc.inputs import plain
from wlmc.stats.witnesses import Witnesses, witnesses_to_dict

FORMAT = "wlmc-corrector"
VERSION = 3
#: In bytes. The largest corrector that the limits on groups allow is far smaller.
LARGEST = 1 << 28


def checksum(content: Any) -> str:
    """A changed digit still parses, and would give wrong scores that look right."""
    # Tools such as jq rewrite 1.0 as 1, which changes nothing.
    content = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def plain_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        name: witnesses_to_dict(value) if isinstance(value, Witnesses) else plain(value)
        for name, value in parameters.items()
    }


def as_text(content: dict[str, Any], metadata: Any) -> str:
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "metadata": plain_metadata(metadata),
        "corrector": content,
        "sha256": checksum(content),
    }
    return json.dumps(saved, indent=1, allow_nan=False) + "\n"


def plain_metadata(metadata: Any) -> Any:
    def of_numpy(value: Any) -> Any:
        if isinstance(value, np.generic | np.ndarray):
            return value.tolist()
        raise TypeError(f"it holds a {type(value).__name__}")

    if not isinstance(metadata, dict):
        raise InputError("metadata_", f"must be a dict, but is a {type(metadata).__name__}")
    try:
        return json.loads(json.dumps(metadata, allow_nan=False, default=of_numpy))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError("metadata_", f"cannot be saved as JSON: {error}") from None


def intact(path: Path) -> dict[str, Any]:
    """A file's object, once it is known to be a saved corrector that has not been changed."""
    with path.open("rb") as file:
        text = file.read(LARGEST + 1)
    if len(text) > LARGEST:
        raise InputError(str(path), f"is not a saved corrector: it is over {LARGEST >> 20} MB")
    try:
        saved = json.loads(text)
        is_ours = isinstance(saved, dict) and saved.get("format") == FORMAT
        found = checksum(saved.get("corrector")) if is_ours else None
    except (ValueError, RecursionError) as error:
        raise InputError(str(path), f"is damaged, or is not a saved corrector: {error}") from None
    if not is_ours:
        raise InputError(str(path), "is not a corrector that wlmc saved")
    version = saved.get("version")
    if isinstance(version, int) and version > VERSION:
        cause = f"has format version {version}, and this wlmc reads up to {VERSION}: upgrade wlmc"
        raise InputError(str(path), cause)
    has_parts = all(isinstance(saved.get(part), dict) for part in ("metadata", "corrector"))
    if version not in range(1, VERSION + 1) or not has_parts or saved.get("sha256") != found:
        raise InputError(str(path), "is damaged: it has changed since it was saved")
    return dict(saved)
