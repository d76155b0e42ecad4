"""From a `_target_` in the config to the function or class that it names."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from hydra.utils import instantiate


def build(spec: Mapping[str, Any]) -> Callable[..., Any]:
    """The target with its configured arguments bound, so that data never pass through OmegaConf."""
    return instantiate(spec, _partial_=True, _convert_="all")


def targets_in(node: Any, place: str = "") -> Iterator[tuple[str, Mapping[str, Any]]]:
    """Each mapping that has a `_target_`, with its dotted key."""
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield place, node
        for key, value in node.items():
            yield from targets_in(value, f"{place}.{key}")
