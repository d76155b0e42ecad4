"""A claim, the tests that it rests on, and what their intervals say of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Test:
    """An estimate with its 95% interval, which a claim needs on one side of a threshold."""

    case: str
    estimate: float
    low: float
    high: float
    needs: Literal["below", "above"]
    threshold: float
    #: Tests that share a case, and a threshold, are shown side by side under these headings.
    column: str = ""
    #: False for a number that is only shown, since the claim does not need it.
    judged: bool = True

    @property
    def verdict(self) -> str:
        if not self.judged:
            return "not judged"
        if self.high < self.threshold or self.low > self.threshold:
            return "holds" if (self.high < self.threshold) == (self.needs == "below") else "fails"
        return "undecided"


@dataclass(frozen=True)
class Claim:
    statement: str
    evidence: str
    #: What the sweep must have, said when there is no test.
    needs: str
    tests: list[Test]

    @property
    def verdict(self) -> str:
        return weakest(self.tests)


def weakest_of(verdicts: Iterable[str]) -> str:
    found = set(verdicts)
    return next((v for v in ("fails", "undecided", "holds") if v in found), "not run")


def weakest(tests: Iterable[Test]) -> str:
    return weakest_of(test.verdict for test in tests)
