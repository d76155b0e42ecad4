"""Refuse a mistaken config before any job starts."""

import inspect
import math
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from hydra.utils import get_object

from wlmc.errors import InputError, choices
from wlmc.pipeline.planning.schema import AXES, WORDS

#: Mappings whose keys are the user's to choose.
OPEN = {"vary", "groups", "by_dataset", "published", "hub"}
#: These apply to a sweep as a whole.
FIXED = {"name", "sweep", "selection", "error_curve", "study"}


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise InputError(name, "becomes a folder's name, so use only letters, digits, - and _")
    return name


def is_new_key(config: Mapping[str, Any], key: str) -> bool:
    """Whether a dotted key adds to an open mapping. Raises if it can neither be found nor added."""
    node: Any = config
    parts = key.split(".")
    for depth, part in enumerate(parts):
        if isinstance(node, list) and part.isdigit() and int(part) < len(node):
            node = node[int(part)]
        elif isinstance(node, str) and node.startswith("${"):
            raise InputError(key, f"{'.'.join(parts[:depth])} follows {node[2:-1]}: set it there")
        elif not isinstance(node, Mapping):
            raise InputError(key, f"{'.'.join(parts[:depth])} has no part named {part!r}")
        elif part in node:
            node = node[part]
        elif depth and parts[depth - 1] == "by_dataset" and part not in config["dataset"]:
            raise InputError(key, f"{part!r} is no data set. {choices(part, config['dataset'])}")
        elif "_target_" in node or (depth and parts[depth - 1] in OPEN):
            return True
        else:
            raise InputError(key, f"there is no key {part!r}. {choices(part, node)}")
    return False


def checked_override(config: Mapping[str, Any], override: str) -> str:
    """The override as Hydra wants it, with a + where it adds a key."""
    key, _, value = override.lstrip("+~").partition("=")
    if key in AXES:
        raise InputError(override, f"choose with sweep.{AXES[key]}=[{value.strip('[]')}]")
    if key.removeprefix("sweep.") in (*AXES.values(), "seeds") and not value.startswith("["):
        raise InputError(override, f"needs a list, as in sweep.{key.split('.')[-1]}=[{value}]")
    if "," in value and value[0] not in "[{'\"":
        raise InputError(override, f"to try several values, write sweep.vary.{key}=[{value}]")
    return f"++{key}={value}" if is_new_key(config, key) else override


def check_effect(config: Mapping[str, Any], varied: Collection[str], override: str) -> None:
    key = override.lstrip("+~").partition("=")[0]
    if key in varied:
        raise InputError(key, f"is varied in this sweep. Set sweep.vary.{key}=[...] in its place")
    axis, name, *_ = [*key.split("."), ""]
    if axis in AXES and name not in ("", *config["sweep"][AXES[axis]]):
        # No error, since a teacher, a study or another method can still be using it.
        print(
            f"Note: {name!r} is not in sweep.{AXES[axis]}, so {key} may change nothing.",
            file=sys.stderr,
        )


def check_varied(config: Mapping[str, Any], key: str, values: Any) -> None:
    if not isinstance(values, list) or not values:
        raise InputError(f"sweep.vary.{key}", "needs a list of values")
    axis, _, rest = key.partition(".")
    if axis in FIXED or (axis in AXES and "." not in rest):
        raise InputError(f"sweep.vary.{key}", "cannot vary within a sweep")
    is_new_key(config, key)
    if axis in AXES and (name := rest.partition(".")[0]) not in config["sweep"][AXES[axis]]:
        raise InputError(f"sweep.vary.{key}", f"{name!r} is not in sweep.{AXES[axis]}")


def chosen_options(config: Mapping[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for axis, plural in AXES.items():
        for name in config["sweep"][plural]:
            if name not in config[axis]:
                hint = choices(name, config[axis])
                raise InputError(f"sweep.{plural}", f"{name!r} is unknown. {hint}")
            yield f"{axis}.{name}", config[axis][name]


def check_config(config: Mapping[str, Any]) -> None:
    for place, settings in [("", config), *chosen_options(config)]:
        for key in WORDS.keys() & settings.keys():
            if settings[key] not in WORDS[key]:
                hint = choices(settings[key], WORDS[key])
                raise InputError(
                    f"{place}.{key}".lstrip("."), f"cannot be {settings[key]!r}. {hint}"
                )
    sweep = config["sweep"]
    for key in (*AXES.values(), "seeds"):
        if len(set(sweep[key])) < len(sweep[key]):
            raise InputError(f"sweep.{key}", "lists a value twice")
        if not sweep[key] and key != "studies" and not sweep["studies"]:
            raise InputError(f"sweep.{key}", "is empty")
    if min(sweep["seeds"], default=0) < 0:
        raise InputError("sweep.seeds", "cannot be negative")
    shares = config["splits"].values()
    if min(shares) <= 0 or not math.isclose(sum(shares), 1):
        raise InputError("splits", "must be above 0 and sum to 1")


def targets_in(place: str, node: Any) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield place, node
        for key, value in node.items():
            yield from targets_in(f"{place}.{key}", value)


def check_targets(config: Mapping[str, Any], unlike: Mapping[str, Any] | None = None) -> None:
    """Check each `_target_` and its arguments' names.

    That means slow imports, so it can skip the targets that have the same keys in ``unlike``.
    """
    known = {(spec["_target_"], *spec) for _, spec in targets_in("", unlike)}
    for option in [("teacher", config["teacher"]), *chosen_options(config)]:
        for place, spec in targets_in(*option):
            if (spec["_target_"], *spec) in known:
                continue
            try:
                parameters = inspect.signature(get_object(spec["_target_"])).parameters
            except (ImportError, ValueError) as error:
                raise InputError(f"{place}._target_", str(error)) from None
            if all(parameter.kind != parameter.VAR_KEYWORD for parameter in parameters.values()):
                for key in spec.keys() - parameters.keys() - {"_target_"}:
                    raise InputError(place, f"takes no {key!r}. {choices(key, parameters)}")
