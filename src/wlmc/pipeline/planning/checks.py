"""Refuse, before any job starts, the mistakes that Hydra would let through."""

import math
import re
import sys
from itertools import product
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf

from wlmc.errors import InputError, choices
from wlmc.labels.variation import checked_variation
from wlmc.pipeline.planning.schema import GROUPS

Settings = dict[str, Any]
#: Mappings whose keys are the user's to choose.
OPEN = {"vary", "groups", "by_dataset", "published", "hub", "rates", "misstate", "shared", "scores"}
#: These apply to a sweep as a whole.
FIXED = {"name", "sweep", "selection", "error_curve", "study", "real_labels", "label_trials"}


def in_use(config: Any, group: str) -> list[str]:
    """The options that the sweep chose, and for backbones also its data sets' references."""
    names = list(config["sweep"][GROUPS[group]])
    if group == "backbone":
        chosen = [name for name in config["sweep"]["datasets"] if name in config["dataset"]]
        names += [config["dataset"][name]["reference"] for name in chosen]
    return names


def checked_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name):
        raise InputError(name, "becomes a folder's name, so use only letters, digits, - and _")
    return name


def checked_override(config: DictConfig, override: str) -> str:
    """The override, with the + that Hydra wants where it adds a key to an open mapping."""
    key, parent = override.lstrip("+~").partition("=")[0], ""
    node: Any = OmegaConf.to_container(config)
    for part in key.split("."):
        node = {str(i): item for i, item in enumerate(node)} if isinstance(node, list) else node
        if isinstance(node, str) and node.startswith("${"):
            raise InputError(key, f"{parent} follows {node[2:-1]}: set it there")
        if not isinstance(node, dict):
            raise InputError(key, f"{parent} has no part named {part!r}")
        if part in node:
            node, parent = node[part], part
        elif parent == "by_dataset" and part not in config.dataset:
            raise InputError(key, f"{part!r} is no data set. {choices(part, config.dataset)}")
        elif "_target_" in node or parent in OPEN:
            return "++" + override.lstrip("+")
        else:
            raise InputError(key, f"there is no key {part!r}. {choices(part, node)}")
    return override


def check_varied(config: DictConfig, key: str, values: Any) -> None:
    group, name, setting, *_ = [*key.split("."), "", ""]
    if not isinstance(values, list) or len(values) < 2:
        cause = f"needs a list of values, at least two. For one, set {key} itself"
        raise InputError(f"sweep.vary.{key}", cause)
    if group in FIXED or (group in GROUPS and not setting):
        raise InputError(f"sweep.vary.{key}", "cannot vary within a sweep")
    checked_override(config, key)
    if group in GROUPS and name not in in_use(config, group):
        raise InputError(f"sweep.vary.{key}", f"{name!r} is not in sweep.{GROUPS[group]}")


def check_config(config: Settings, plain: Settings, varied: Settings, overrides: list[str]) -> None:
    sweep, shares = config["sweep"], config["splits"].values()
    for key in (override.lstrip("+~").partition("=")[0] for override in overrides):
        group, name, *_ = [*key.split("."), ""]
        if key in varied:
            raise InputError(key, f"is varied in this sweep. Set sweep.vary.{key}=[...] instead")
        if group in GROUPS and name not in ("", *in_use(config, group)):
            # No error, since a study or another method can still be using it.
            print(f"Note: {name} is not chosen, so {key} may change nothing.", file=sys.stderr)
    for group, key in GROUPS.items():
        for name in set(sweep[key]) - config[group].keys():
            raise InputError(group, f"{name!r} is unknown. {choices(name, config[group])}")
    for name, key in product(sweep["datasets"], ("path", "folder")):
        if (local := config["dataset"][name][key]) and not Path(local).expanduser().exists():
            raise InputError(f"dataset.{name}.{key}", f"there is no file or folder {local!r}")
    for name in sweep["datasets"]:
        if config["dataset"][name]["rotate_test"] and config["dataset"][name]["fixed_train"]:
            raise InputError(f"dataset.{name}.fixed_train", "needs rotate_test=false")
        check_reference(config, name)
    for name in sweep["backbones"]:
        if bool(config["backbone"][name]["model"]) == bool(config["backbone"][name]["scores"]):
            raise InputError(f"backbone.{name}", "needs either a model or stored scores")
    if not config["method"]["none"]["audited"]:
        raise InputError("method.none.audited", "must be true: it says which models have a fault")
    for name in sweep["methods"]:
        check_variation(config, name)
    extras = ("studies", "real_labels")  # These can run without a data set.
    for key in (*GROUPS.values(), "seeds"):
        if len(set(sweep[key])) < len(sweep[key]):
            raise InputError(f"sweep.{key}", "lists a value twice")
        if (
            not sweep[key]
            and key not in extras
            and (sweep["datasets"] or not any(map(sweep.get, extras)))
        ):
            raise InputError(f"sweep.{key}", "is empty")
    if min(sweep["seeds"], default=0) < 0:
        raise InputError("sweep.seeds", "cannot be negative")
    for section in ("splits", "teacher", "evaluation", "error_curve"):
        for key in config[section].keys() - plain[section].keys():
            raise InputError(section, f"has no key {key!r}. {choices(key, plain[section])}")
    if sweep["real_labels"] and "evaluation.draws" in varied:
        raise InputError("sweep.vary.evaluation.draws", "cannot vary with real labels")
    if config["annotators"]:
        check_annotators(config["annotators"], varied)
    if config["known_truth"] and (varied or config["annotators"] or config["training"] == "weak"):
        raise InputError(
            "known_truth", "cannot be used with sweep.vary, annotators or training=weak"
        )
    if min(shares) <= 0 or not math.isclose(sum(shares), 1):
        raise InputError("splits", "must be above 0 and sum to 1")


def check_reference(config: Settings, dataset: str) -> None:
    data, known = config["dataset"][dataset], config["backbone"]
    for key, part in (("reference", data), ("scored.reference", data["scored"])):
        if part and (name := part["reference"]) not in known:
            raise InputError(f"dataset.{dataset}.{key}", f"is no backbone. {choices(name, known)}")


def check_variation(config: Settings, method: str) -> None:
    key, variation = f"method.{method}.variation", config["method"][method]["variation"]
    try:
        checked_variation(variation)
    except InputError as error:
        raise InputError(key, error.cause) from None
    if variation != 1 and config["annotators"]:
        raise InputError(key, "must be 1 with annotators, whose rates are learned")


def check_annotators(annotators: Settings, varied: Settings) -> None:
    if varied:
        raise InputError("sweep.vary", "cannot be used with annotators, whose table pools all runs")
    for (name, rates), count in product(annotators["rates"].items(), annotators["counts"]):
        if not 2 <= count <= len(rates):
            raise InputError("annotators.counts", f"must be from 2 to {len(rates)}, for {name}")
        if not all(len(pair) == 2 and min(pair) >= 0 and max(pair) <= 1 for pair in rates):
            raise InputError(f"annotators.rates.{name}", "needs pairs of rates from 0 to 1")
