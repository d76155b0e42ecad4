"""What the commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tqdm import tqdm

from wlmc.auditing.evidence import Evidence
from wlmc.auditing.inference import Inference
from wlmc.auditing.sensitivity import Sensitivity, sensitivity_to
from wlmc.cli import loading, regimes
from wlmc.cli.options import WITNESSES
from wlmc.errors import InputError
from wlmc.io import formats
from wlmc.io.table import Table
from wlmc.labels import Gold
from wlmc.rows import Rows
from wlmc.stats import witnesses
from wlmc.text import printable

#: How many groups a message lists.
SHOWN = 8
#: Names that would hide what a saved corrector is.
NOT_JSON = (*formats.WORKBOOKS, *formats.STATISTICAL, *formats.PARQUET, *formats.FEATHER)


@contextmanager
def progress() -> Iterator[tqdm]:
    """The step under way, on a terminal only."""
    shown = {"bar_format": "{desc} ... [{elapsed}]", "leave": False}
    with tqdm(desc="Working", disable=None, **shown) as bar:
        yield bar


def check_outputs(
    sources: list[Path],
    *,
    table: Path | None = None,
    model: Path | None = None,
    report: Path | None = None,
) -> None:
    """Before any work is done, so that none is lost."""
    if table is not None:
        formats.check_writable("--output", table)
    if model is not None and formats.format_of(model) in NOT_JSON:
        raise InputError("--output", "is a corrector, which is JSON, so end its name in .json")
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise InputError("--report", "is an HTML file, so end its name in .html")
    taken = list(sources)
    for name, path in (("--output", table or model), ("--report", report)):
        if path is None or path == formats.STANDARD:
            continue
        if not path.resolve().parent.is_dir():
            raise InputError(name, f"there is no folder {str(path.parent)!r}")
        if path.exists() and not path.is_file():
            raise InputError(name, f"{str(path)!r} is not an ordinary file. For a pipe, write -")
        for other in taken:
            formats.check_apart(name, path, other)
        taken.append(path)


def report_on(output: Path) -> bool:
    """Whether to say what was done on standard error, since the output has standard output."""
    return output == formats.STANDARD


def read_rows(table: Table, flags: dict[str, Any], kept: float = 1.0) -> Rows:
    """``kept`` is the chance that a row without a gold label had of being in the table."""
    scores = loading.scores_from(table, flags["score"], flags)
    groups = loading.groups_from(table, flags, [flags["score"]])
    labels, drawn = regimes.labels_from(table, flags), loading.drawn_from(table, flags)
    if kept < 1 and isinstance(labels, Gold) and flags["chance"] is not None:
        # Rows that were likelier to be checked were likelier to stay.
        staying = labels.chance + (1 - labels.chance) * kept
        labels.chance = labels.chance / staying
        drawn["sample_weight"] = drawn.get("sample_weight", 1) / staying
    return Rows.checked(scores, labels, groups, **drawn)


def audit_options(flags: dict[str, Any]) -> dict[str, Any]:
    if flags["witnesses"] == "smooth" and flags["bins"] < 2:
        raise InputError("--bins", "must be at least 2 for smooth witnesses")
    family = getattr(witnesses, WITNESSES[flags["witnesses"]])(flags["bins"])
    return {name: flags[name] for name in ("depth", "min_size", "level")} | {"witnesses": family}


def sensitivities(
    evidence: Evidence, as_stated: Inference, notes: tuple[str, ...], bar: tqdm
) -> list[Sensitivity]:
    found = []
    for name in evidence.labels.assumptions:
        bar.set_description_str(f"Varying {printable(name)}")
        found.append(sensitivity_to(name, evidence, as_stated, notes))
    return found
