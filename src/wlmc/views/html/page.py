"""A report: which pictures it has. ``templates/report.html.j2`` lays them out.

A "stage" is the heading of one of the audits that are shown: "Before" and "After" a correction,
each score's name in a comparison, or "" for a lone audit.
"""

import os
from dataclasses import dataclass
from functools import partial

from wlmc.inputs.classes import event_name
from wlmc.inputs.groups import EVERYONE
from wlmc.progress import progress
from wlmc.results.audit import AuditNumbers
from wlmc.results.evaluation import EvaluationNumbers
from wlmc.results.gain import WORSE
from wlmc.results.metric_tables import weakest_classes
from wlmc.views.html.contents import ReportContents
from wlmc.views.html.record import corrector_checksum, data_checksum
from wlmc.views.html.writing import MOST_SMALL_PLOTS, picture, write_page
from wlmc.views.plots.curves import decision_curve, precision_recall_curve, roc_curve
from wlmc.views.plots.diagrams import Scale, has_curve, reliability
from wlmc.views.plots.faults import cell_heatmap, gaps, group_rows, largest_mapped, off_by_plot
from wlmc.views.plots.selection import (
    in_table_order,
    is_crowded,
    unsure_group,
    worst_events,
    worst_first,
)
from wlmc.views.plots.sensitivity import sensitivity_curve, variation_curve
from wlmc.views.wording.evaluation import findings

#: The curves of an evaluation, by their names in the page.
THRESHOLD_CURVES = {
    "ROC curve": roc_curve,
    "Precision-recall curve": precision_recall_curve,
    "Decision curve": decision_curve,
}
#: Sizes in inches, chosen by eye: of a small plot, of a curve, and the height of a group's row.
SMALL_PLOT_SIZE = (3, 3)
CURVE_SIZE = (5, 3.4)
ROW_HEIGHT = 0.34

#: A picture's address, by the stage or the kind of curve that it shows.
Pictures = dict[str, str]


@dataclass(frozen=True)
class GroupPictures:
    """The pictures of one event's groups.

    Attributes
    ----------
    drawn : the names of the groups in them, the worst first.
    ringed : whether a ring marks the likeliest place of a fault, for want of a sure one.
    diagrams : by group, those that have more than one point.
    single_points : whether any diagram is left out, since it would be one point.
    in_logits : whether the diagrams have the logit scale.
    """

    drawn: list[str]
    off_by: Pictures
    ringed: bool
    gaps: Pictures
    heatmaps: Pictures
    diagrams: dict[str, Pictures]
    single_points: bool
    in_logits: bool


def write_report(path: str | os.PathLike[str], contents: ReportContents) -> None:
    with progress("Writing the report"):
        draw_and_write(path, contents)


def draw_and_write(path: str | os.PathLike[str], contents: ReportContents) -> None:
    stages = contents.stages
    # With several classes, the groups' pictures show the event whose fault is likeliest.
    events = worst_events(next(iter(stages.values())))
    drawn_stages = of_event(stages, events[0]) if events else stages

    original = contents.original
    by_variation = None
    if original.variation is not None and not original.contradictions:
        by_variation = picture(partial(variation_curve, original), CURVE_SIZE)
    is_kept = contents.gain is not None and contents.gain.status != WORSE
    write_page(
        path,
        "report",
        contents=contents,
        checksums={
            "data": None if contents.data is None else data_checksum(contents.data),
            "corrector": corrector_checksum(contents.corrector) if is_kept else None,
        },
        events=events,
        event_diagrams=event_diagrams(stages, events),
        pictures=group_pictures(
            drawn_stages, faults_elsewhere(stages, drawn_stages), contents.says_miscalibrated
        ),
        curves=threshold_curves(contents.evaluation) if contents.evaluation else {},
        by_variation=by_variation,
        sensitivities=[
            (sensitivity, picture(partial(sensitivity_curve, sensitivity), CURVE_SIZE))
            for sensitivity in contents.sensitivities
        ],
    )


def of_event(stages: dict[str, AuditNumbers], event: str) -> dict[str, AuditNumbers]:
    return {stage: audit.by_class[event] for stage, audit in stages.items()}


def faults_elsewhere(
    stages: dict[str, AuditNumbers], drawn_stages: dict[str, AuditNumbers]
) -> dict[str, AuditNumbers]:
    """By a heading, the worst event of each stage whose fault is not in the event that is drawn."""
    elsewhere: dict[str, AuditNumbers] = {}
    for stage, audit in stages.items():
        if audit.miscalibrated_if_even and not drawn_stages[stage].miscalibrated_if_even:
            event = worst_events(audit)[0]
            elsewhere[f"{stage}, for the {event_name(event)}"] = audit.by_class[event]
    return elsewhere


def group_pictures(
    stages: dict[str, AuditNumbers], elsewhere: dict[str, AuditNumbers], says_miscalibrated: bool
) -> GroupPictures:
    """All stages show the same groups on the same scales, which the first stage decides.

    Every other fault adds its own worst group, so that no verdict is left without its mark.
    """
    first_stage, first = next(iter(stages.items()))
    marked = stages | elsewhere
    faulty = [audit for audit in marked.values() if audit.miscalibrated_if_even]
    worst = list(dict.fromkeys([*worst_first(first), *map(marked_group, faulty)]))
    listed = in_table_order(first, worst)
    rows_height = ROW_HEIGHT * len(worst)

    rings = {stage: unsure_group(audit) for stage, audit in marked.items()}
    if says_miscalibrated and first.faults.empty:
        # The verdict may be that of a search, or of more rows than the pictures show.
        rings[first_stage] = first.suspect["group"]
    reach = max(group_rows(audit, listed)["error_high"].max() for audit in marked.values())
    off_by = {
        stage: picture(
            partial(off_by_plot, audit, listed, rings[stage], reach), (7, 1 + rows_height)
        )
        for stage, audit in marked.items()
    }
    gap_pictures = {
        stage: picture(partial(gaps, audit, listed), (7, 1 + rows_height))
        for stage, audit in stages.items()
    }
    limit = max(largest_mapped(audit) for audit in stages.values())
    heatmaps = {
        stage: picture(partial(cell_heatmap, audit, worst, limit=limit), (8, 2.2 + rows_height))
        for stage, audit in stages.items()
        if largest_mapped(audit)
    }

    scale: Scale = "logit" if is_crowded(first) else "linear"
    curves = {group: with_curves(stages, group, scale) for group in worst}
    shown = [group for group in worst if curves[group]][: MOST_SMALL_PLOTS // len(stages)]
    return GroupPictures(
        drawn=worst,
        off_by=off_by,
        ringed=any(ring is not None for ring in rings.values()),
        gaps=gap_pictures,
        heatmaps=heatmaps,
        diagrams={
            group: reliability_diagrams(curves[group], group, scale)
            for group in progress("Drawing", shown, unit="groups")
        },
        single_points=any(len(drawn) < len(stages) for drawn in curves.values()),
        in_logits=scale == "logit",
    )


def marked_group(audit: AuditNumbers) -> str:
    """Where a binary audit's fault is surest, or else likeliest."""
    return unsure_group(audit) or str(audit.faults["group"].iloc[0])


def event_diagrams(stages: dict[str, AuditNumbers], events: list[str]) -> dict[str, Pictures]:
    """Everyone's diagram for each of the first events that have more than one point."""
    curves = {event: with_curves(of_event(stages, event), EVERYONE, "auto") for event in events}
    shown = [event for event in events if curves[event]][: MOST_SMALL_PLOTS // len(stages)]
    return {event: reliability_diagrams(curves[event], EVERYONE, "auto") for event in shown}


def with_curves(
    stages: dict[str, AuditNumbers], group: str, scale: Scale
) -> dict[str, AuditNumbers]:
    return {stage: audit for stage, audit in stages.items() if has_curve(audit, group, scale)}


def reliability_diagrams(stages: dict[str, AuditNumbers], group: str, scale: Scale) -> Pictures:
    return {
        stage: picture(partial(reliability, audit, group, scale=scale), SMALL_PLOT_SIZE)
        for stage, audit in stages.items()
    }


def threshold_curves(evaluation: EvaluationNumbers) -> dict[str, Pictures]:
    """Of everyone and of the groups that differ most, or else of the weakest classes."""
    if by_class := evaluation.by_class:
        weakest = weakest_classes(evaluation.table)
        subjects = {event_name(name): (by_class[name], EVERYONE) for name in weakest}
    else:
        differing = [group for group, _ in findings(evaluation)]
        groups = [EVERYONE, *differing, *evaluation.table["group"].unique()]
        subjects = {group: (evaluation, group) for group in groups}
    shown = list(subjects.items())[: MOST_SMALL_PLOTS // len(THRESHOLD_CURVES)]
    return {
        name: {
            kind: picture(partial(draw, result, group), SMALL_PLOT_SIZE)
            for kind, draw in THRESHOLD_CURVES.items()
        }
        for name, (result, group) in progress("Drawing curves", shown, unit="groups")
    }
