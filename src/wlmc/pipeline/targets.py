"""From a `_target_` in the config to the function or class that it names."""

from collections.abc import Callable, Mapping
from typing import Any

from hydra.utils import instantiate


def build(spec: Mapping[str, Any]) -> Callable[..., Any]:
    """The target with its configured arguments bound, so that data never pass through OmegaConf."""
    return instantiate(spec, _partial_=True, _convert_="all")
