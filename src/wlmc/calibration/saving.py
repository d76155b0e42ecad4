"""What a saved corrector's file holds. docs/reference.md describes it."""

import json
from typing import Any

import numpy as np

from wlmc.errors import InputError
from wlmc.inputs import plain
from wlmc.saved import Format
from wlmc.stats.witnesses import Witnesses, witnesses_to_dict

VERSION = 3
FORMAT = Format("corrector", VERSION)


def plain_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    return {
        name: witnesses_to_dict(value) if isinstance(value, Witnesses) else plain(value)
        for name, value in parameters.items()
    }


def as_text(content: dict[str, Any], metadata: Any) -> str:
    return FORMAT.as_text(content, plain_metadata(metadata))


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
