"""Write the page that says which claims held."""

from collections import Counter
from pathlib import Path

import pandas as pd

from wlmc.pipeline.reporting import heads
from wlmc.pipeline.reporting.claims import judge
from wlmc.pipeline.reporting.formats import markdown, markdown_text
from wlmc.pipeline.reporting.results import load_runs
from wlmc.pipeline.reporting.tables import scope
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
        {"case": case, "verdict": weakest(own)}
        | {t.column: f"{t.estimate:.2f} ({t.low:.2f} to {t.high:.2f}) {t.verdict}" for t in own}
        for case, own in cases.items()
    ]
    return pd.DataFrame(rows).fillna("")


def section(claim: Claim) -> str:
    heading = f"## {claim.statement}: {claim.verdict}\n\n"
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


def run(
    results: Path | None,
    curve: Path | None,
    page: Path,
    *,
    studies: list[str],
    titles: dict[str, str],
) -> None:
    runs = load_runs(results) if results else None
    claims = judge(runs, pd.read_parquet(curve) if curve else None)
    parts = ["# Which claims held\n", markdown(pd.DataFrame(map(tally, claims))), METHOD]
    if runs is not None:
        used = runs.groupby("dataset", sort=False)
        parts += [ON_DATA, "".join(f"- {markdown_text(scope(own))}\n" for _, own in used)]
    parts += map(section, claims)
    if runs is not None and (answers := list(heads.outcomes(runs))):
        parts += [HEADS, *(f"### {asked}\n\n{markdown(table)}" for asked, table in answers)]
    parts.append("## Studies\n")
    outcomes = {
        name: f"[table](study_{name}.md)" if name in studies else "not run" for name in titles
    }
    parts.append("".join(f"- {markdown_text(titles[n])}: {text}\n" for n, text in outcomes.items()))
    page.write_text("\n".join(parts), encoding="utf-8")
