"""Correctors as versioned JSON. docs/reference.md describes the format."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from wlmc.atomic import whole_file
from wlmc.correction.base import Corrector
from wlmc.correction.boosting import WLMC
from wlmc.correction.multicalibrator import Multicalibrator
from wlmc.correction.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from wlmc.errors import InputError
from wlmc.inputs import plain
from wlmc.witnesses import witnesses_from_dict, witnesses_to_dict

FORMAT = "wlmc-corrector"
VERSION = 2
CORRECTORS: dict[str, type[Corrector]] = {
    "multicalibrator": Multicalibrator,
    "wlmc": WLMC,
    "platt": PlattScaling,
    "temperature": TemperatureScaling,
    "histogram": HistogramBinning,
}
#: What a version 1 file means by leaving these out of its state.
FROM_VERSION_1 = {"clips": True, "order": None, "outer_slope": 1.0, "converged": True}


def checksum(content: Any) -> str:
    """A changed digit still parses, and would give wrong scores that look right."""
    # Tools such as jq rewrite 1.0 as 1, which changes nothing.
    content = json.loads(json.dumps(content), parse_int=float)
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def save(model: Corrector, path: str | os.PathLike[str]) -> None:
    kinds = {corrector: kind for kind, corrector in CORRECTORS.items()}
    if type(model) not in kinds:
        raise InputError(type(model).__name__, "only wlmc's own correctors can be saved")
    parameters = {name: plain(value) for name, value in model.get_params().items()}
    if parameters.get("witnesses") is not None:
        parameters["witnesses"] = witnesses_to_dict(parameters["witnesses"])
    content = {"kind": kinds[type(model)], "parameters": parameters, "state": model._state()}
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "metadata": model.metadata_,
        "corrector": content,
        "sha256": checksum(content),
    }
    with whole_file(path) as draft:
        draft.write_text(json.dumps(saved, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def load(path: str | os.PathLike[str]) -> Corrector:
    """Read a corrector that `save` wrote. Loading runs no code from the file."""
    name = os.fspath(path)
    try:
        saved = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise InputError(name, f"is damaged, or is not a saved corrector: {error}") from None
    if not isinstance(saved, dict) or saved.get("format") != FORMAT:
        raise InputError(name, "is not a corrector that wlmc saved")
    version, content = saved.get("version"), saved.get("corrector")
    if isinstance(version, int) and version > VERSION:
        cause = f"has format version {version}, and this wlmc reads up to {VERSION}: upgrade wlmc"
        raise InputError(name, cause)
    whole = version in range(1, VERSION + 1) and isinstance(saved.get("metadata"), dict)
    if not whole or not isinstance(content, dict) or saved.get("sha256") != checksum(content):
        raise InputError(name, "is damaged: it has changed since it was saved")
    if content["kind"] not in CORRECTORS:
        raise InputError(
            name, f"holds a newer kind of corrector, {content['kind']!r}: upgrade wlmc"
        )
    parameters = content["parameters"]
    if parameters.get("witnesses") is not None:
        parameters["witnesses"] = witnesses_from_dict(parameters["witnesses"])
    model = CORRECTORS[content["kind"]](**parameters)
    model._restore(content["state"] | (FROM_VERSION_1 if version == 1 else {}))
    model.metadata_ = saved["metadata"]
    return model
