"""Check that each `_target_` of a sweep exists and takes its arguments, and write the config."""

import inspect
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from hydra.utils import get_object

from wlmc.errors import InputError, choices
from wlmc.pipeline.planning.schema import GROUPS
from wlmc.pipeline.targets import targets_in


def run(sweep: Path, resolved: Path) -> None:
    described = json.loads(sweep.read_bytes())
    for _, config in described["variants"]:
        chosen = {"teacher": config["teacher"]}
        for group, key in GROUPS.items():
            chosen |= {f"{group}.{name}": config[group][name] for name in config["sweep"][key]}
        for place, option in chosen.items():
            for key, spec in targets_in(option, place):
                check_arguments(key, spec)
    text = yaml.safe_dump(described["config"], sort_keys=False, default_flow_style=None)
    resolved.write_text(text)


def check_arguments(place: str, spec: Mapping[str, Any]) -> None:
    try:
        parameters = inspect.signature(get_object(spec["_target_"])).parameters
    except (ImportError, ValueError) as error:
        raise InputError(f"{place}._target_", str(error)) from None
    if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
        for key in spec.keys() - parameters.keys() - {"_target_"}:
            raise InputError(place, f"takes no {key!r}. {choices(key, parameters)}")
