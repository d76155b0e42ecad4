"""From a saved file back to a fitted corrector."""

import os
from pathlib import Path
from typing import Any

from wlmc.calibration.base import Corrector
from wlmc.calibration.boosting import WLMC
from wlmc.calibration.fingerprint import Fingerprint
from wlmc.calibration.fitted_range import FittedRange
from wlmc.calibration.multicalibrator import Multicalibrator
from wlmc.calibration.saving import FORMAT, FittedOn
from wlmc.calibration.scaling import HistogramBinning, PlattScaling, TemperatureScaling
from wlmc.errors import InputError
from wlmc.stats.witnesses import witnesses_from_dict

#: By their names in a saved file.
CORRECTORS: dict[str, type[Corrector]] = {
    corrector._kind: corrector
    for corrector in (Multicalibrator, WLMC, PlattScaling, TemperatureScaling, HistogramBinning)
}
#: What a version 1 file means by leaving these out of its state.
FROM_VERSION_1 = {"clips": True, "order": None, "outer_slope": 1.0}


def load_corrector(path: str | os.PathLike[str]) -> Corrector:
    name, saved = os.fspath(path), FORMAT.intact(Path(path))
    content = saved["corrector"]
    if content["kind"] not in CORRECTORS:
        cause = f"holds a newer kind of corrector, {content['kind']!r}: upgrade wlmc"
        raise InputError(name, cause)
    parameters = content["parameters"]
    if parameters.get("witnesses") is not None:
        parameters["witnesses"] = witnesses_from_dict(parameters["witnesses"])
    model = CORRECTORS[content["kind"]](**parameters)
    if "classes" in content:
        model.classes_ = tuple(content["classes"])
    model._restore(content["state"] | (FROM_VERSION_1 if saved["version"] == 1 else {}))
    model.converged_ = content["state"].get("converged", True)  # Always there from version 3 on.
    model.metadata_ = saved["metadata"]
    if "fitted_on" in content:
        score, scale = FittedOn(**content["fitted_on"])
        model.fitted_on_ = FittedOn(tuple(score) if isinstance(score, list) else score, scale)
    elif saved["version"] == 1:
        model.fitted_on_ = fitted_on_in_version_1(saved["metadata"])
    if "fingerprint" in content:
        model.fingerprint_ = Fingerprint(**content["fingerprint"])
    if "range" in content:
        model.range_ = FittedRange(**content["range"])
    return model


def fitted_on_in_version_1(metadata: dict[str, Any]) -> FittedOn | None:
    """`wlmc fit` kept it in the metadata, where a user's own keys can have the same names."""
    if not isinstance(metadata.get("score"), str):
        return None
    is_percent = metadata.get("percent") is True and isinstance(metadata.get("categorical"), list)
    return FittedOn(metadata["score"], "percent" if is_percent else "probability")
