"""Would the verdict change if an assumed prior, rate or share were a little off?

The sufficient statistics hold no assumption, so the audit is repeated at other values of one
without reading the rows again:

1. At each value of a range, weigh the statistics anew, and test them against the null draws that
   were made at the stated value.
2. Search for the tipping value: the nearest to the stated one at which the verdict changes.
3. Draw the null again at that value, and repeat the search close to it.

This is our own construction.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from wlmc import inputs
from wlmc.auditing import tables
from wlmc.auditing.contradictions import contradictions
from wlmc.auditing.evidence import Evidence
from wlmc.auditing.inference import Inference, Nulls, inferences
from wlmc.auditing.metrics.calibration_error import ece, error, mc, mc_interval
from wlmc.auditing.metrics.gap import gap
from wlmc.auditing.result import Sensitivity
from wlmc.auditing.tipping import edge_near, nearest_overturn
from wlmc.errors import InputError, choices
from wlmc.labels import Supervision
from wlmc.models.regression.threads import one_thread

#: By default an assumption is varied this far each way. It is a judgement of how well a prior or a
#: rate is usually known. The search for the tipping value is not limited by it.
DEFAULT_HALF_RANGE = 0.05
#: A value is rounded to this many decimals before it is tried, so that 0.1 + 0.2 is 0.3.
VALUE_DECIMALS = 10
#: The columns of `Audit.groups` that `Sensitivity.worst_group` has.
WORST_GROUP_COLUMNS = [
    *("group", "mean_score"),
    *("gap", "gap_low", "gap_high"),
    *("error", "error_low", "error_high"),
]

#: Each event's test, at each of some values of the assumption.
TestsByValue = dict[float, list[Inference]]


def checked_range(
    labels: Supervision, parameter: str | None, between: Sequence[float] | None, points: int
) -> tuple[str, list[float]]:
    """The name of the assumption to vary, and its values in ascending order."""
    assumptions = labels.assumptions
    if not assumptions:
        raise InputError("labels", "assume no prior, rate or share, so there is nothing to vary")
    name = next(iter(assumptions)) if parameter is None else parameter
    if name not in assumptions:
        raise InputError("parameter", f"{name!r} is not assumed here. {choices(name, assumptions)}")
    if between is None:
        low = assumptions[name] - DEFAULT_HALF_RANGE
        high = assumptions[name] + DEFAULT_HALF_RANGE
    else:
        if np.shape(between) != (2,):
            raise InputError("between", "must be (lowest, highest)")
        low, high = [inputs.fraction("between", end, closed=True) for end in between]
        for end in (low, high):
            labels.assuming(name, end)  # It raises if the regime does not allow the value.
    points = inputs.whole_number("points", points, least=2)
    return name, sorted(np.linspace(low, high, points).round(VALUE_DECIMALS).tolist())


@dataclass(frozen=True)
class Varied:
    """An audit that can be repeated at any value of an assumption.

    Attributes
    ----------
    evidence : each event's sufficient statistics, by its name.
    as_stated : each event's test, at the stated assumptions.
    remarks : gives what the rows themselves say of the assumptions.
    """

    evidence: dict[str, Evidence]
    as_stated: list[Inference]
    remarks: Callable[[], tuple[str, ...]]

    @property
    def first(self) -> Evidence:
        """The first event's. All events share their settings, groups and assumptions."""
        return next(iter(self.evidence.values()))

    @property
    def nulls(self) -> Nulls:
        return self.as_stated[0].nulls

    @one_thread()
    def __call__(
        self,
        parameter: str | None,
        between: Sequence[float] | None,
        points: int,
        notes: tuple[str, ...],
    ) -> Sensitivity:
        """The arguments are those of `Audit.sensitivity`, and the audit's warnings."""
        labels = self.first.labels
        name, values = checked_range(labels, parameter, between, points)
        stated = labels.assumptions[name]
        as_stated = self.as_stated

        tried = {value: self.tests_at(name, value, self.nulls) for value in values}
        allowed = {value: tests for value, tests in tried.items() if tests}
        by_value = allowed or {stated: as_stated}
        groups = {
            event: groups_over_range(self.first.family.names, [t[i] for t in by_value.values()])
            for i, event in enumerate(self.evidence)
        }
        return Sensitivity(
            parameter=name,
            stated=stated,
            miscalibrated=strongest_evidence(as_stated) > 1,
            variation=labels.variation,
            tipping_value=self.tipping_value(name, as_stated, by_value),
            curve=pd.DataFrame(self.curve_row(value, tests) for value, tests in by_value.items()),
            groups=tables.stacked(groups),
            worst_group=self.worst_group(as_stated, by_value),
            notes=(*notes, *self.remarks()),
        )

    def tests_at(self, name: str, value: float, nulls: Nulls | None) -> list[Inference]:
        """Each event's test, or none if the regime does not allow the value.

        Without ``nulls``, they are drawn anew.
        """
        try:
            sums = [
                evidence.sums(evidence.labels.assuming(name, value))
                for evidence in self.evidence.values()
            ]
        except InputError:
            return []
        return inferences(sums, self.first.settings, nulls)

    def tipping_value(
        self, name: str, as_stated: list[Inference], by_value: TestsByValue
    ) -> float | None:
        """The nearest value found at which the verdict is not the stated one."""
        stated = self.first.labels.assumptions[name]
        known = by_value | {stated: as_stated}
        support = self.support_function(name, self.nulls, known)
        rough = nearest_overturn(support, stated, list(by_value))
        if rough is None:
            return None
        # Draws that are made near the answer move it to where an audit would put it.
        redrawn = self.tests_at(name, rough, nulls=None)
        if not redrawn:
            return rough
        support = self.support_function(name, redrawn[0].nulls, {stated: as_stated})
        return edge_near(support, stated, rough)

    def support_function(
        self, name: str, nulls: Nulls, known: TestsByValue
    ) -> Callable[[float], float]:
        """How firmly the stated verdict stands at a value. Below 0 it is overturned.

        That is evidence − 1 if the verdict is a fault, and 1 − evidence if it is not. It is
        infinite where the regime does not allow the value. ``known`` must hold the stated value.
        """
        stated = self.first.labels.assumptions[name]
        sign = 1 if strongest_evidence(known[stated]) > 1 else -1

        @cache
        def support(value: float) -> float:
            tests = known.get(value) or self.tests_at(name, round(value, VALUE_DECIMALS), nulls)
            return sign * (strongest_evidence(tests) - 1) if tests else math.inf

        return support

    def curve_row(self, value: float, tests: list[Inference]) -> dict[str, Any]:
        """A row of `Sensitivity.curve`. MC and its limits are the greatest of any event's."""
        mc_low, mc_high = np.max([mc_interval(test) for test in tests], axis=0)
        contradicted = any(
            contradictions(evidence, test.intervals, len(tests))
            for evidence, test in zip(self.evidence.values(), tests, strict=True)
        )
        return {
            "value": value,
            "mc": max(mc(test) for test in tests),
            "mc_low": mc_low,
            "mc_high": mc_high,
            "p_value": min(test.p_value for test in tests),
            "miscalibrated": strongest_evidence(tests) > 1,
            "contradicted": contradicted,
        }

    def worst_group(self, as_stated: list[Inference], by_value: TestsByValue) -> pd.DataFrame:
        """One group's row of `Audit.groups` at each value.

        It is of the event with the strongest evidence at the stated value, and of the group whose
        error then has the greatest lower limit. If no fault is sure, that group is everyone.
        """
        names = self.first.family.names
        unmeasured = np.zeros(len(names))
        event = int(np.argmax([test.evidence for test in as_stated]))

        def groups(tests: list[Inference]) -> pd.DataFrame:
            return tables.groups(tests[event], names, unmeasured, metrics=(error, ece, gap))

        least_errors = groups(as_stated)["error_low"]
        group = int(least_errors.fillna(0).argmax())
        rows = [groups(tests).iloc[[group]] for tests in by_value.values()]
        table = pd.concat(rows, ignore_index=True)[WORST_GROUP_COLUMNS]
        if len(self.evidence) > 1:
            table.insert(0, "class", list(self.evidence)[event])
        table.insert(0, "value", list(by_value))
        return table


def strongest_evidence(tests: list[Inference]) -> float:
    """The greatest of the events' statistics over their critical values. Above 1 is a fault."""
    return max(test.evidence for test in tests)


def groups_over_range(names: list[str], tests: Sequence[Inference]) -> pd.DataFrame:
    """One event's part of `Sensitivity.groups`, from its test at each value."""
    intervals = np.array([ece(test, test.null.critical["gap"]) for test in tests])
    estimate, low, high = intervals.swapaxes(0, 1)  # Each is (values, groups).
    is_significant = np.array([test.named for test in tests])
    always = is_significant.all(axis=0)
    sometimes = is_significant.any(axis=0)
    # fmin and fmax pass over the values at which a group's ECE is undefined.
    return pd.DataFrame(
        {
            "group": names,
            "ece_min": np.fmin.reduce(estimate),
            "ece_max": np.fmax.reduce(estimate),
            "ece_low": np.fmin.reduce(low * is_significant),
            "ece_high": np.fmax.reduce(high),
            "significant": np.select([always, sometimes], ["always", "sometimes"], "never"),
        }
    )
