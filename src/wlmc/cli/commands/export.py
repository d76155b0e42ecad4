"""wlmc export: write a saved corrector as SQL or as ONNX."""

from pathlib import Path
from typing import Any

import click

import wlmc
from wlmc.cli.options import flag
from wlmc.cli.outputs import check_outputs, keep_receipt
from wlmc.cli.request import scale_of
from wlmc.cli.terminal import importing
from wlmc.errors import InputError
from wlmc.inputs.classes import Classes, naming
from wlmc.io.atomic import whole_file
from wlmc.io.reading import STANDARD
from wlmc.io.scores import as_names, scores_for, title_of
from wlmc.progress import progress
from wlmc.views.text import printable

#: The flag that only each kind of export takes.
OWN_FLAGS = {"sql": "dialect", "onnx": "missing"}
SCALES_IN_WORDS = {
    "probability": "probabilities",
    "percent": "percentages",
    "logit": "logits",
    "amount": "amounts",
}


def export(model: Path, **flags: Any) -> None:
    output = flags["output"]
    options = own_options(flags)
    check_outputs([model], export=output)
    with importing():
        corrector = wlmc.load(model)
    if not isinstance(corrector, wlmc.Corrector):
        raise InputError(str(model), "holds a monitor, and not a corrector")
    score = score_names(corrector, flags["score"])
    scale = scores_for(
        score, scale_of(flags), corrector.fitted_on_, (), corrector.are_amounts_
    ).scale
    try:
        with progress("Exporting"):
            if flags["to"] == "sql":
                content = f"{corrector.to_sql(score, scale=scale, **options)}\n".encode()
            else:
                content = corrector.to_onnx(score, scale=scale, **options).SerializeToString()
    except InputError as error:
        argument = {"scores": "score"}.get(error.argument, error.argument)
        if argument not in flags:
            raise
        raise InputError(flag(argument), error.cause) from None

    if output == STANDARD:
        click.echo(content, nl=False)
    else:
        with whole_file(output) as draft:
            draft.write_bytes(content)
        keep_receipt(output)
    sentences = [] if output == STANDARD else [f"Wrote {output}."]
    sentences.append(f"It reads {title_of(score)!r} as {SCALES_IN_WORDS[scale]}.")
    sentences += naming(Classes(corrector.classes_ or ()).positive)
    click.echo(printable(" ".join(sentences)), err=True)


def own_options(flags: dict[str, Any]) -> dict[str, str]:
    """The arguments of this kind of export. The other kind's flag is refused."""
    kind = flags["to"]
    for other, name in OWN_FLAGS.items():
        if other != kind and flags[name] is not None:
            raise InputError(flag(name), f"is only for --to {other}")
    if kind == "onnx" and flags["output"] == STANDARD:
        raise InputError("--output", "is needed for ONNX, which is not text: name a file")
    name = OWN_FLAGS[kind]
    return {} if flags[name] is None else {name: flags[name]}


def score_names(corrector: wlmc.Corrector, given: str | None) -> list[str]:
    """Those of --score, or else those of fitting. One class's name may hold a comma."""
    if given is not None:
        return given.split(",") if corrector.classes_ else [given]
    if corrector.fitted_on_ is None:
        raise InputError("--score", "is needed, as this corrector was saved without column names")
    return as_names(corrector.fitted_on_[0])
