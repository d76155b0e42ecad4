"""From a regime's settings to a view of weak labels."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from wlmc.errors import InputError, choices
from wlmc.pipeline.targets import build
from wlmc.simulation.drawing import View
from wlmc.simulation.populations import Population


def errors_in(misstate: Mapping[str, Any]) -> Iterator[tuple[str, float]]:
    """By the names of `Supervision.assumptions`: ``shares: {0: e}`` is an error in shares[0]."""
    for name, error in misstate.items():
        if isinstance(error, Mapping):
            yield from ((f"{name}[{entry}]", value) for entry, value in error.items())
        else:
            yield name, error


def misstated(view: View, misstate: Mapping[str, Any]) -> View:
    """The same observations, with an error added to each of these assumed numbers."""
    labels = view.labels
    for name, error in errors_in(misstate):
        if name not in labels.assumptions:
            cause = f"{name!r} is not assumed here. {choices(name, labels.assumptions)}"
            raise InputError("misstate", cause)
        if not isinstance(error, int | float):
            raise InputError(f"misstate.{name}", f"must be a number to add, not {error!r}")
        if error:
            labels = labels.assuming(name, labels.assumptions[name] + error)
    return replace(view, labels=labels)


def drawer(regime: Mapping[str, Any]) -> Callable[[Population], View]:
    """Draws as ``regime["draw"]`` says, and tells the observer what ``regime["misstate"]`` does."""
    draw = build(regime["draw"])
    return lambda population: misstated(draw(population), regime["misstate"])
