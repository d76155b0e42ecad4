"""A claim, the tests that it rests on, and what their intervals say of it."""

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

    @property
    def verdict(self) -> str:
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
        """The weakest of its tests'."""
        found = {test.verdict for test in self.tests}
        return next((v for v in ("fails", "undecided", "holds") if v in found), "not run")
