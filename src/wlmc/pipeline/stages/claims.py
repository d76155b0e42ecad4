"""Write the page that says which claims held."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting import heads
from wlmc.pipeline.reporting.claims import POOLED, judge
from wlmc.pipeline.reporting.formats import markdown, markdown_text, write_csv
from wlmc.pipeline.reporting.results import BROKEN, load_curves, load_runs
from wlmc.pipeline.reporting.tables import scopes

METHOD = f"""\
This page is generated. It judges our reconstruction of the paper's method, not its authors' own.

Each row is one effect, pooled over base models. It **holds** if its whole 95% interval is on the
side that the claim needs, and **fails** if it is all on the other. That interval resamples data
sets, the models within them, seeds and test rows, so it is wide where models differ. A second one
resamples only the seeds and test rows. If that alone decides, the claim holds or fails **here**:
on average over these very models. Otherwise it is **undecided**.

A model is broken if its MC is {BROKEN:.0%} or more. MCs are compared on the models with a fault,
which the oracle finds in most seeds.

Each model is then tested alone in each regime, with Holm's correction over all of a claim's tests.
Those that still fail are its **exceptions**. claims.csv has every test.
"""
ON_PURPOSE = """\
## With an assumption broken on purpose

These runs say what a false assumption costs. They are no test of the paper's claims.
"""
HEADS = """\
## The two heads

Each entry is the change in points, ± the margin of its 95% interval. It is unclear if that holds 0.
The right result for a tuned head is no change. Where nothing changes, one entry in 40 reads
"HARMED" by chance.
"""


def with_interval(test: pd.Series) -> str:
    return f"{test.estimate:.3f} ({test.low:.3f} to {test.high:.3f})"


def shown(tests: pd.DataFrame, *columns: str) -> str:
    here = tests.apply("{0.low_here:.3f} to {0.high_here:.3f}".format, axis=1)
    table = tests.assign(effect=tests.apply(with_interval, axis=1), here=here)
    used = [name for name in columns if (table[name] != "").any()]
    return markdown(table[used].rename(columns={"effect": "effect (95% interval)"}))


def sections(tests: pd.DataFrame) -> Iterator[str]:
    for claim, own in tests.groupby("claim", sort=False):
        first, alone = own.iloc[0], own[own["model"] != POOLED]
        yield f"### {markdown_text(claim)} ({first.whose})\n"
        yield f"{first.measure}. It must be {first.needs} {first.threshold:g}.\n"
        yield shown(
            own.drop(alone.index), "condition", "regime", "count", "effect", "here", "verdict"
        )
        if len(alone):
            count = alone["verdict"].value_counts().get
            yield (
                f"Of {len(alone)} tests of single models, {count('holds', 0)} hold, "
                f"{count('undecided', 0)} are undecided and {count('fails', 0)} fail.\n"
            )
        if len(exceptions := alone[alone["verdict"] == "fails"]):
            yield shown(
                exceptions.rename(columns={"model": "exception"}), "exception", "regime", "effect"
            )


def studies_run(studies: dict[str, list[str]], titles: dict[str, str]) -> str:
    """``studies`` gives each table's study, and the varied settings that it had."""
    lines = []
    for name, title in titles.items():
        tables = {table: label for table, (study, label) in studies.items() if study == name}
        lines += [
            f"- {markdown_text(title + label)}: [table](study_{table}.md)\n"
            for table, label in tables.items()
        ] or [f"- {markdown_text(title)}: not run\n"]
    return "".join(lines)


def run(
    results: Path | None,
    curves: list[Path],
    page: Path,
    csv: Path,
    *,
    labels: list[str],
    studies: dict[str, list[str]],
    titles: dict[str, dict[str, str]],
) -> None:
    runs = load_runs(results) if results else None
    curve = load_curves(curves, labels) if curves else None
    tests = judge(runs, curve, titles["method"])
    parts = ["# Which claims held\n", METHOD]
    if runs is not None:
        parts.append("".join(f"- {markdown_text(scope)}\n" for scope in scopes(runs)))
    for on_purpose, own in tests.groupby("breaks_assumption"):
        parts += [ON_PURPOSE if on_purpose else "## With the assumptions met\n", *sections(own)]
    if runs is not None and (answers := list(heads.outcomes(runs))):
        parts += [HEADS, *(f"### {asked}\n\n{markdown(table)}" for asked, table in answers)]
    parts += ["## Studies\n", studies_run(studies, titles["study"])]
    page.write_text("\n".join(parts), encoding="utf-8")
    write_csv(tests.round(6), csv)
