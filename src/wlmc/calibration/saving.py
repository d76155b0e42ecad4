"""Correctors as versioned JSON. docs/reference.md describes the format."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from wlmc.atomic import whole_file
from wlmc.calibration.base import Corrector, FittedOn
from wlmc.calibration.boosting import WLMC
from wlmc.calibration.multicalibrator import Multicalibrator
from wlmc.calibration.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from wlmc.errors import InputError
from wlmc.inputs import plain
from wlmc.stats.witnesses import witnesses_from_dict, witnesses_to_dict

FORMAT = "wlmc-corrector"
VERSION = 2
#: In bytes. The largest corrector that the limits on groups allow is far smaller.
LARGEST = 1 << 28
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
    text = as_json_text(model)
    with whole_file(path) as draft:
        draft.write_text(text, encoding="utf-8")


def as_json_text(model: Corrector) -> str:
    kinds = {corrector: kind for kind, corrector in CORRECTORS.items()}
    if type(model) not in kinds:
        raise InputError(type(model).__name__, "only wlmc's own correctors can be saved")
    parameters = {name: plain(value) for name, value in model.get_params(deep=False).items()}
    if parameters.get("witnesses") is not None:
        parameters["witnesses"] = witnesses_to_dict(parameters["witnesses"])
    content = {"kind": kinds[type(model)], "parameters": parameters, "state": model._state()}
    if model.fitted_on_ is not None:
        content["fitted_on"] = model.fitted_on_._asdict()
    saved = {
        "format": FORMAT,
        "version": VERSION,
        "metadata": plain_metadata(model.metadata_),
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


def load(path: str | os.PathLike[str]) -> Corrector:
    """Read a corrector that its ``save`` wrote. Loading runs no code from the file.

    Parameters
    ----------
    path : str or path
        The JSON file. One that is damaged, or of a newer format, is refused.

    Returns
    -------
    Corrector
        The fitted corrector, which predicts exactly as it did.

    Examples
    --------
    >>> import wlmc
    >>> wlmc.HistogramBinning(bins=5).fit([0.9] * 4, wlmc.Clean([0, 0, 0, 1])).save("model.json")
    >>> wlmc.load("model.json")
    HistogramBinning(bins=5)
    """
    name, saved = os.fspath(path), intact(Path(path))
    content = saved["corrector"]
    if content["kind"] not in CORRECTORS:
        cause = f"holds a newer kind of corrector, {content['kind']!r}: upgrade wlmc"
        raise InputError(name, cause)
    parameters = content["parameters"]
    if parameters.get("witnesses") is not None:
        parameters["witnesses"] = witnesses_from_dict(parameters["witnesses"])
    model = CORRECTORS[content["kind"]](**parameters)
    model._restore(content["state"] | (FROM_VERSION_1 if saved["version"] == 1 else {}))
    model.metadata_ = saved["metadata"]
    if "fitted_on" in content:
        model.fitted_on_ = FittedOn(**content["fitted_on"])
    elif saved["version"] == 1:
        model.fitted_on_ = fitted_on_in_version_1(saved["metadata"])
    return model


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


def fitted_on_in_version_1(metadata: dict[str, Any]) -> FittedOn | None:
    """`wlmc fit` kept it in the metadata, where a user's own keys can have the same names."""
    if not isinstance(metadata.get("score"), str):
        return None
    is_percent = metadata.get("percent") is True and isinstance(metadata.get("categorical"), list)
    return FittedOn(metadata["score"], "percent" if is_percent else "probability")
