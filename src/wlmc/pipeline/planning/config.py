"""Compose the config from conf/ and the command line's overrides."""

import copy
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any, cast

import hydra
import yaml
from hydra.core.config_store import ConfigStore
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from wlmc.errors import InputError, choices
from wlmc.pipeline.planning import checks
from wlmc.pipeline.planning.jobs import digest
from wlmc.pipeline.planning.schema import AXES, Config

USAGE = (
    'Write settings as --config hydra="experiment=cpu sweep.seeds=[0,1]", with no space in a list'
)


@dataclass(frozen=True)
class Variant:
    """The config at one combination of the values in ``sweep.vary``."""

    varied: dict[str, Any]
    config: dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    name: str
    overrides: list[str]
    config: dict[str, Any]
    variants: list[Variant]

    def untouched(self) -> dict[str, list[str]]:
        """For each varied key, the options of its axis that stay the same whatever its value."""
        first, found = self.variants[0], {}
        for key in first.varied:
            axis = key.partition(".")[0]
            alike = [
                v.config for v in self.variants if v.varied | {key: 0} == first.varied | {key: 0}
            ]
            # A backbone's features also reach other backbones' runs, through the teacher.
            names = first.config[axis] if axis in AXES and ".pretrained." not in key else []
            found[key] = [n for n in names if all(c[axis][n] == alike[0][axis][n] for c in alike)]
        return found


def load_experiment(conf: Path, given: Mapping[str, Any]) -> Experiment:
    """Compose from Snakemake's ``--config``, or raise an `InputError` that says what is wrong."""
    for key in given.keys() - {"hydra"}:
        raise InputError(key, f"is not a key of --config. {USAGE}")
    try:
        overrides = shlex.split(str(given.get("hydra") or ""))
    except ValueError as error:
        raise InputError("hydra", f"{error}. {USAGE}") from None
    try:
        return compose(conf, overrides)
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise InputError("config", f"{error}\n{error.__cause__ or USAGE}") from None


def compose(conf: Path, overrides: list[str]) -> Experiment:
    experiment, settings = "default", []
    for override in overrides:
        key, equals, value = override.partition("=")
        if not equals and not key.startswith("~"):
            raise InputError(override, f"is not of the form key=value. {USAGE}")
        if key.lstrip("+") == "experiment":
            experiment = value
        else:
            settings.append(override)
    if experiment not in (experiments := option_names(conf / "experiment")):
        raise InputError(
            f"experiment={experiment}", f"is unknown. {choices(experiment, experiments)}"
        )

    register(conf)
    with hydra.initialize_config_dir(str(conf.resolve()), version_base="1.3"):
        composed = hydra.compose("config", [f"experiment={experiment}"])
        defaults = resolved(composed)
        if settings:
            checked = [
                checks.checked_override(as_written(composed), setting) for setting in settings
            ]
            composed = hydra.compose("config", [f"experiment={experiment}", *checked])
    config = resolved(composed)
    variants = list(variants_of(composed, config))
    for setting in settings:
        checks.check_effect(config, variants[0].varied, setting)
    for variant in variants:
        checks.check_config(variant.config)
        if settings:
            checks.check_targets(variant.config, unlike=defaults)
    changed = f"{experiment}-{digest(config)}" if config != defaults else experiment
    return Experiment(checks.checked_name(config["name"] or changed), overrides, config, variants)


def option_names(folder: Path) -> list[str]:
    return sorted(file.stem for file in folder.glob("*.yaml"))


def register(conf: Path) -> None:
    """Load every option at once, since one sweep uses many and each can be overridden."""
    options = {
        axis: {
            checks.checked_name(name): OmegaConf.load(conf / axis / f"{name}.yaml")
            for name in option_names(conf / axis)
        }
        for axis in AXES
    }
    ConfigStore.instance().store("schema", Config)
    ConfigStore.instance().store("options", options)


def resolved(config: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config, resolve=True, throw_on_missing=True))


def as_written(config: DictConfig) -> dict[str, Any]:
    return cast(dict[str, Any], OmegaConf.to_container(config))


def flattened(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in nested.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def variants_of(composed: DictConfig, config: dict[str, Any]) -> Iterator[Variant]:
    vary = dict(flattened(config["sweep"]["vary"]))
    if not vary:
        yield Variant({}, config)
        return
    for key, values in vary.items():
        checks.check_varied(as_written(composed), key, values)
    for values in product(*vary.values()):
        varied, own = dict(zip(vary, values, strict=True)), copy.deepcopy(composed)
        for key, value in varied.items():
            OmegaConf.update(own, key, value, merge=False, force_add=True)
        yield Variant(varied, resolved(own))
