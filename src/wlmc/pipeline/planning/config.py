"""Compose the config from conf/ and the command line's overrides."""

import copy
import hashlib
import json
import shlex
from collections.abc import Iterator, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from wlmc.errors import InputError
from wlmc.pipeline.planning import checks
from wlmc.pipeline.planning.checks import Settings
from wlmc.pipeline.planning.schema import GROUPS, Config

USAGE = 'Write settings as --config hydra="dataset=adult sweep.seeds=[0,1]", no space in a list'


class Experiment(NamedTuple):
    name: str
    overrides: list[str]
    config: Settings
    plain: Settings  # What the YAML files say, with no experiment and no override.
    variants: list[tuple[Settings, Settings]]  # Each combination in sweep.vary, and its config.


def digest(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings).encode()).hexdigest()[:12]


def load_experiment(conf: Path, given: Mapping[str, Any]) -> Experiment:
    """Compose from Snakemake's ``--config``, or raise an `InputError` that says what is wrong."""
    for key in given.keys() - {"hydra"}:
        raise InputError(key, f"is not a key of --config. {USAGE}")
    options = [
        {f"{group}@{group}.{checks.checked_name(file.stem)}": file.stem}
        for group in GROUPS
        for file in sorted(conf.glob(f"{group}/*.yaml"))
    ]
    ConfigStore.instance().store("schema", Config)
    ConfigStore.instance().store("files", {"defaults": options})
    try:
        with hydra.initialize_config_dir(str(conf.resolve()), version_base="1.3"):
            # Reading the files is slow, and the config is composed up to three times.
            ConfigStore.instance().store("options", OmegaConf.to_container(hydra.compose("files")))
            return compose(shlex.split(str(given.get("hydra") or "")))
    except InputError:
        raise
    except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
        raise InputError("config", f"{error}\n{error.__cause__ or USAGE}") from None


def compose(overrides: list[str]) -> Experiment:
    experiment, settings = "default", []
    for override in overrides:
        if override.lstrip("+").startswith("experiment="):
            experiment = override.partition("=")[2]
        else:
            settings.append(spelled_out(override))
    composed = hydra.compose("config")
    plain = resolved(composed)
    if experiment != "default":
        composed = hydra.compose("config", [f"experiment={experiment}"])
    unchanged = resolved(composed)
    if settings:
        settings = [checks.checked_override(composed, setting) for setting in settings]
        composed = hydra.compose("config", [f"experiment={experiment}", *settings])
    config, variants = resolved(composed), list(variants_of(composed))
    for varied, variant in variants:
        checks.check_config(variant, plain, varied, settings)
    plain |= {group: config[group] | plain[group] for group in GROUPS}  # Some have no file.
    name = config["name"] or experiment + ("" if config == unchanged else f"-{digest(config)}")
    return Experiment(checks.checked_name(name), overrides, config, plain, variants)


def spelled_out(override: str) -> str:
    """``dataset=adult`` and Hydra's sweeps, such as ``test_seed=1,2``, are keys of ``sweep``."""
    parsed = OverridesParser.create().parse_overrides([override])[0]
    key, is_sweep = parsed.key_or_group, parsed.is_sweep_override()
    if key in GROUPS and not isinstance(parsed.value(), dict):
        key = f"sweep.{GROUPS[key]}"
    is_list = key.removeprefix("sweep.") in (*GROUPS.values(), "seeds")
    if parsed.is_delete() or not (is_list or is_sweep):
        return override
    values = ",".join(parsed.sweep_string_iterator()) if is_sweep else override.partition("=")[2]
    vary = "" if key.startswith("sweep.") else "sweep.vary."
    return f"{key}=[{values.strip('[]')}]" if is_list else f"{vary}{key}=[{values}]"


def resolved(config: DictConfig) -> Any:
    return OmegaConf.to_container(config, resolve=True, throw_on_missing=True, enum_to_str=True)


def flattened(nested: Settings, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        is_nested = isinstance(value, dict)
        yield from flattened(value, f"{prefix}{key}.") if is_nested else [(prefix + key, value)]


def variants_of(composed: DictConfig) -> Iterator[tuple[Settings, Settings]]:
    vary = dict(flattened(resolved(composed.sweep)["vary"]))
    for key, values in vary.items():
        checks.check_varied(composed, key, values)
    for values in product(*vary.values()):
        varied, config = dict(zip(vary, values, strict=True)), copy.deepcopy(composed)
        for key, value in varied.items():
            OmegaConf.update(config, key, value, merge=False, force_add=True)
        yield varied, resolved(config)
