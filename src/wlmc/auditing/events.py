"""One result for several classes, from the audits of their binary events.

The events are "the top label is right", and "the class is k" for each k. Their nulls are already
joined, by `Null.joined`, so each event's verdict and limits allow for all the others. What is left
is to take the worst of them. docs/methods/classes.md has the method.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from wlmc.auditing.evidence import SquaredErrors
from wlmc.auditing.inference import Inference
from wlmc.auditing.metrics.brier import summed_interval
from wlmc.auditing.metrics.calibration_error import noise_floor
from wlmc.auditing.result import Audit
from wlmc.auditing.tables import stacked
from wlmc.inputs.classes import event_name
from wlmc.results.deferred import later, replaced

TABLES = "groups", "cells", "bands", "ranges"


def combined(
    audits: dict[str, Audit], inferences: list[Inference], squared_errors: SquaredErrors | None
) -> Audit:
    """The first event is the top label's. Any field that is not set here is that event's."""
    events = list(audits.values())
    top_label, *classes = events

    contradictions = first_contradictions(audits)
    cautions = tuple(text for text in top_label.warnings if text not in top_label.contradictions)
    warnings = contradictions + cautions

    def over_events(combine: Callable[[list[Any]], Any], field: str) -> Any:
        return later(lambda: combine([getattr(event, field) for event in events]))

    def table(field: str) -> Any:
        return over_events(lambda tables: stacked(dict(zip(audits, tables, strict=True))), field)

    def likeliest() -> str:
        return list(audits)[likeliest_event(inferences)]

    bounds = [event.finite_sample_bound for event in events]
    return replaced(
        top_label,
        mc=over_events(max, "mc"),
        mc_interval=over_events(lambda limits: tuple(np.max(limits, 0).tolist()), "mc_interval"),
        mc_margin=over_events(max, "mc_margin"),
        noise_floor=later(noise_floor, *inferences),
        finite_sample_bound=None if None in bounds else max(filter(None, bounds)),
        brier=later(lambda: sum(event.brier for event in classes)),
        brier_interval=later(summed_interval, inferences[1:], squared_errors),
        accuracy=later(accuracy_of, top_label),
        p_value=over_events(min, "p_value"),
        miscalibrated=over_events(any, "miscalibrated"),
        miscalibrated_if_even=over_events(any, "miscalibrated_if_even"),
        p_value_if_even=over_events(min, "p_value_if_even"),
        gold_labels_needed=later(fewest_gold_labels, events),
        evidence=over_events(max, "evidence"),
        likeliest_class=later(likeliest),
        likeliest_group=later(lambda: audits[likeliest()].likeliest_group),
        looks_reversed=later(any_reversed, classes),
        by_class={
            name: replaced(with_own_tables(event), contradictions=contradictions, warnings=warnings)
            for name, event in audits.items()
        },
        **{field: table(field) for field in TABLES},
        contradictions=contradictions,
        warnings=warnings,
    )


def with_own_tables(event: Audit) -> Audit:
    """The user may edit those before the combined result has read the event's."""

    def copy_of(field: str) -> Any:
        return getattr(event, field).copy()

    return replaced(event, **{field: later(copy_of, field) for field in TABLES})


def accuracy_of(top_label: Audit) -> float:
    """The top label's event is that the prediction is right, so its positives are the accuracy."""
    everyone = top_label.overall
    return float(everyone["mass"] * (everyone["mean_score"] + everyone["gap"]))


def any_reversed(classes: list[Audit]) -> bool:
    return any(event.looks_reversed and event.miscalibrated for event in classes)


def fewest_gold_labels(events: list[Audit]) -> int | None:
    """That would show some event's fault. None if one is sure already, or none is in doubt."""
    if any(event.miscalibrated for event in events):
        return None
    return min(filter(None, (event.gold_labels_needed for event in events)), default=None)


def first_contradictions(audits: dict[str, Audit]) -> tuple[str, ...]:
    """Those of the first event with any. One wrong assumption shows in many, and spoils all."""
    for name, event in audits.items():
        if event.contradictions:
            return tuple(f"For the {event_name(name)}: {text}" for text in event.contradictions)
    return ()


def likeliest_event(inferences: list[Inference]) -> int:
    """The event whose statistic is furthest above its critical value.

    If the stated variation leaves no fault, it is the likeliest under even errors.
    """
    miscalibrated = any(inference.miscalibrated for inference in inferences)
    tests = inferences if miscalibrated else [inference.if_even for inference in inferences]
    excess = [test.statistic - test.null.critical["statistic"] for test in tests]
    return int(np.argmax(excess))
