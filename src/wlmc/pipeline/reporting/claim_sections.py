"""A claim that rests on a few tests, as a section of a page."""

from collections import Counter

import pandas as pd

from wlmc.pipeline.reporting.formats import markdown, markdown_text
from wlmc.pipeline.reporting.verdicts import Claim


def section(claim: Claim) -> str:
    heading = f"## {markdown_text(claim.statement)}: {claim.verdict}\n\n"
    if not claim.tests:
        return f"{heading}This sweep cannot tell. It needs {claim.needs}.\n"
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
