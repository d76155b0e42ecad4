"""What a regime's settings tell the observer that is not so."""

from collections.abc import Iterator, Mapping
from typing import Any


def errors_in(misstate: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    """By the names of `Supervision.assumptions`: ``shares: {0: e}`` is an error in shares[0]."""
    for name, error in misstate.items():
        if isinstance(error, Mapping):
            yield from ((f"{name}[{entry}]", value) for entry, value in error.items())
        else:
            yield name, error


def misinforms(regime: Mapping[str, Any]) -> bool:
    """Whether it misstates a number, or states one rate for noise that differs by group."""
    draw = regime["draw"]
    is_pooled = draw.get("told") == "pooled_rates" and bool(draw.get("extra_missed"))
    return is_pooled or any(error for _, error in errors_in(regime["misstate"]))
