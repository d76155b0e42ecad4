"""wlmc fit: fit a corrector on a table, or on a sample of a long one, check it, and save it."""

import json
import sys
from pathlib import Path
from typing import Any

import click
import pandas as pd

import wlmc
from wlmc.cli.commands import common
from wlmc.cli.commands.gates import GateDecision, gate
from wlmc.cli.loading import Loaded
from wlmc.cli.options import METHODS, flag
from wlmc.cli.outputs import check_outputs
from wlmc.cli.request import Request, opened
from wlmc.cli.sampling import SampledTable
from wlmc.cli.terminal import CANNOT_TELL, FAULT_FOUND, note, warn
from wlmc.errors import InputError
from wlmc.inputs.classes import naming
from wlmc.io.atomic import whole_file
from wlmc.io.reading import STANDARD
from wlmc.labels import REGIMES, Incomplete
from wlmc.results.gain import WORSE
from wlmc.views.text import printable
from wlmc.views.wording import correction, criterion, rounds

NOT_SAVED = "Nothing was saved. Keep the scores as they are, or try another --method."


def fit(table: Path, **flags: Any) -> None:
    output = flags["output"]
    check_outputs([table], model=output, report=flags["report"])
    model = unfitted(flags)
    with common.working("Fitting"), opened(table, flags) as file:
        request = Request(file, flags)
        loaded, sample = common.loaded_sample(request, request.most_rows)
        with loaded.in_users_words():
            rows = wlmc.Rows.checked(loaded.scores, loaded.labels(), loaded.groups, **loaded.design)
            gain = fit_or_stop(model, loaded, rows.labels)
            if gain is not None and flags["report"]:
                sensitivities = common.sensitivities(gain.before)
                limit = flags["pass_below"]
                common.save_report(gain, request, sensitivities=sensitivities, pass_below=limit)
            decision = decided(gain, flags["pass_below"])

    is_saved = gain is None or gain.status != WORSE
    if is_saved:
        save(model, output)
    is_piped = output == STANDARD  # The corrector is then all that goes to the standard output.
    if flags["as_json"]:
        content = outcome(model, rows, sample, flags) | checks(gain, flags["pass_below"])
        click.echo(json.dumps(content | {"saved": is_saved}), err=is_piped)
    else:
        lines = summary(model, sample, request, gain, is_saved)
        for line in lines + naming(rows.labels.positive_class):
            click.echo(printable(line), err=is_piped)
        for warning in model.warnings_:
            warn(warning)
    common.exit_by_gate(decision)


def unfitted(flags: dict[str, Any]) -> Any:
    """The corrector of --method, which must have a use for the other flags."""
    method = flags["method"]
    model = getattr(wlmc, METHODS[method])()
    takes = {"monotone": "monotone" in model.get_params(), "features": model.takes_features}
    takes["features"] |= issubclass(REGIMES[flags["regime"]], Incomplete)  # The labels take them.
    takes["amounts"] = model.takes_amounts
    for name, is_taken in takes.items():
        if flags[name] and not is_taken:
            raise InputError(flag(name), f"has no meaning with --method {method}")
    for name in ("report", "pass_below"):
        if flags["skip_check"] and flags[name] is not None:
            raise InputError(flag(name), "needs the check, so leave out --skip-check")
    if flags["monotone"]:
        model.set_params(monotone=True)
    return model


def save(model: wlmc.Corrector, output: Path) -> None:
    if output == STANDARD:
        click.echo(model.to_json(), nl=False)
        return
    with whole_file(output) as draft:  # Unlike `Corrector.save`, --overwrite may replace a monitor.
        draft.write_bytes(model.to_json().encode())  # As a report's checksum has it.


def fit_or_stop(model: wlmc.Corrector, rows: Loaded, labels: wlmc.Supervision) -> wlmc.Gain | None:
    """Fit it, and unless told not to, check it. Exit if the data contradict the assumptions."""
    flags = rows.request.flags
    given = rows.scores, labels, rows.groups
    features = rows.features if model.takes_features else None  # Else they are the labels' own.
    options = {"features": features, "despite_contradictions": flags["despite_contradictions"]}
    gain = None
    try:
        if flags["skip_check"]:
            model.fit(*given, **options)
        else:
            gain = model.cross_fit(*given, **options)
    except wlmc.ContradictionError as error:
        lines = [
            "The data contradict the assumptions, so a correction could harm the scores.",
            *error.contradictions,
            "Nothing was saved. Check the regime and its numbers, or add --despite-contradictions.",
        ]
        note(*lines)
        sys.exit(CANNOT_TELL)

    # So that wlmc apply knows which columns to read, and on which scale.
    [score_columns] = rows.request.models.values()
    [scale] = rows.scales.values()
    names = tuple(score_columns) if rows.request.classes else score_columns[0]
    model.fitted_on_ = names, scale
    return gain


def decided(gain: wlmc.Gain | None, limit: float | None) -> GateDecision | None:
    """A sure harm fails, and else any ``limit`` is a gate on the corrected scores."""
    if gain is not None and gain.status == WORSE:
        return GateDecision(FAULT_FOUND, NOT_SAVED)
    if gain is None or limit is None:
        return None
    if gain.after is None:
        return GateDecision(CANNOT_TELL, "Cannot tell: the corrected scores could not be checked.")
    decision = gate(gain.after, None, limit)
    return decision and decision._replace(reason=f"After correction. {decision.reason}")


def changes_of(model: wlmc.Corrector) -> pd.DataFrame:
    """Only some correctors keep a table of what they changed."""
    return getattr(model, "changes_", pd.DataFrame())


def outcome(
    model: wlmc.Corrector, rows: wlmc.Rows, sample: SampledTable, flags: dict[str, Any]
) -> dict[str, Any]:
    """What --json prints."""
    return {
        "method": flags["method"],
        "output": str(flags["output"]),
        "rows": len(sample.table),
        "rows_available": sample.rows_available,
        "changes": changes_of(model).to_dict("records"),
        "positive_class": rows.labels.positive_class,
        "variation": rows.labels.variation,
        "notes": model.notes_,
        "warnings": model.warnings_,
    }


def checks(gain: wlmc.Gain | None, limit: float | None) -> dict[str, Any]:
    """What --json prints of the gain and of the criterion, each of which may be null."""
    judged = None
    if gain is not None and limit is not None:
        judged = {
            "pass_below": limit,
            "before": criterion.status(gain.before, limit),
            "after": criterion.status(gain.after, limit),
        }
    return {"gain": None if gain is None else gain.to_dict(), "criterion": judged}


def summary(
    model: wlmc.Corrector,
    sample: SampledTable,
    request: Request,
    gain: wlmc.Gain | None,
    is_saved: bool,
) -> list[str]:
    verdict = []
    if gain is not None:
        verdict = [correction.verdict(gain), *correction.method(gain)]
        verdict += rounds.allowance(gain.before.look, gain.level)
    if not is_saved:
        return verdict
    fitted_on = f"{len(sample.table):,} rows"
    if sample.chance < 1:
        fitted_on = f"a random sample of {len(sample.table):,} of {sample.rows_available:,} rows"
        fitted_on += " (--max-rows sets how many)"
    lines = [f"Fitted {type(model).__name__} on {fitted_on}, and saved {request.flags['output']}."]
    if model.changed_:
        lines += correction.changes(changes_of(model), len(request.scores) > 2, model.are_amounts_)
        lines += verdict
    else:
        lines.append(correction.UNCHANGED)
    return [*lines, *model.notes_]
