"""Write the page that says which claims held."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting import heads
from wlmc.pipeline.reporting.claims import judge
from wlmc.pipeline.reporting.formats import markdown, markdown_text, write_csv
from wlmc.pipeline.reporting.results import load_curves, load_runs
from wlmc.pipeline.reporting.tables import scopes
from wlmc.pipeline.reporting.verdicts import Claim, Test, weakest

METHOD = """\
This page is generated. It judges our reconstruction of the paper's method, not its authors' own.

A test **holds** if its whole 95% interval is on the side that the claim needs, **fails** if it is
all on the other, and is otherwise **undecided**. A claim holds if all its tests do, and fails if
any does. The intervals are not corrected for the number of tests.
"""
ON_DATA = """\
On these data the intervals resample the test rows as well as the seeds. A model **has a fault** if
the oracle's audit finds one in most seeds. For the others, the claim to test is "does no harm".
"""
HEADS = """\
## The two heads

Each entry is the change in points, ± the margin of its 95% interval. It is unclear if that holds 0.
The right result for a tuned head is no change. Where nothing changes, one entry in 40 reads
"HARMED" by chance.
"""


def side_by_side(tests: list[Test]) -> pd.DataFrame:
    cases: dict[str, list[Test]] = {}
    for test in tests:
        cases.setdefault(test.case, []).append(test)
    rows = [
        {"case": case, "verdict": weakest(row)}
        | {t.column: f"{t.estimate:.2f} ({t.low:.2f} to {t.high:.2f}) {t.verdict}" for t in row}
        for case, row in cases.items()
    ]
    return pd.DataFrame(rows).fillna("")


def section(claim: Claim) -> str:
    heading = f"## {markdown_text(claim.statement)}: {claim.verdict}\n\n"
    if not claim.tests:
        return f"{heading}This sweep cannot tell. It needs {claim.needs}.\n"
    if (first := claim.tests[0]).column:
        needs = f"Each needs its 95% interval {first.needs} {first.threshold:g}."
        return f"{heading}{claim.evidence} {needs}\n\n{markdown(side_by_side(claim.tests))}"
    tests = pd.DataFrame(
        {
            "test": test.case,
            "estimate": f"{test.estimate:.3f}",
            "95% interval": f"{test.low:.3f} to {test.high:.3f}",
            "needs": f"{test.needs} {test.threshold:g}",
            "verdict": test.verdict,
        }
        for test in claim.tests
    )
    return f"{heading}{claim.evidence}\n\n{markdown(tests)}"


def tally(claim: Claim) -> dict[str, object]:
    counts = Counter(test.verdict for test in claim.tests)
    tests = {"tests that hold": "holds", "undecided": "undecided", "that fail": "fails"}
    return {"claim": claim.statement, "verdict": claim.verdict} | {
        k: counts[v] for k, v in tests.items()
    }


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
    claims = judge(runs, load_curves(curves, labels) if curves else None, titles["method"])
    parts = ["# Which claims held\n", markdown(pd.DataFrame(map(tally, claims))), METHOD]
    if runs is not None:
        parts += [ON_DATA, "".join(f"- {markdown_text(scope)}\n" for scope in scopes(runs))]
    parts += map(section, claims)
    if runs is not None and (answers := list(heads.outcomes(runs))):
        parts += [HEADS, *(f"### {asked}\n\n{markdown(table)}" for asked, table in answers)]
    parts += ["## Studies\n", studies_run(studies, titles["study"])]
    page.write_text("\n".join(parts), encoding="utf-8")
    tests = [
        {"claim": claim.statement, **asdict(test), "verdict": test.verdict}
        for claim in claims
        for test in claim.tests
    ]
    write_csv(pd.DataFrame(tests).round(6), csv)
