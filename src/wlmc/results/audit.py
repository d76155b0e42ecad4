"""The numbers of an audit. `wlmc.Audit` describes each of them."""

import math
from dataclasses import dataclass, field
from typing import Any, Protocol, Self

import pandas as pd

from wlmc import inputs
from wlmc.inputs.groups import EVERYONE
from wlmc.results.base import Numbers, calibration_status
from wlmc.results.deferred import WithDeferred, replaced
from wlmc.results.groups import RANGE_TOLERANCE, is_impossible
from wlmc.results.rounds import ANSWERED, Look, NextStep, growth_to_a_fault, growth_to_clear

#: The estimates whose true values are bounded, and that noise or a wrong assumption can take out.
BOUNDED = ("mc", "ece", "brier", "accuracy")
#: The key in ``error_shares`` of the rows' own share of the variance.
ROWS = "rows"


class AcrossVariations(Protocol):
    """The verdict at other values of the variation Γ, which is computed only when asked for."""

    @property
    def tipping_variation(self) -> float | None: ...

    @property
    def curve(self) -> pd.DataFrame: ...


@dataclass(frozen=True, repr=False, eq=False)
class AuditNumbers(WithDeferred, Numbers):
    """The attributes of `wlmc.Audit`. Most are worked out when they are first read."""

    mc: float
    mc_interval: tuple[float, float]
    ece: float
    worst_group_ece: float
    brier: float
    accuracy: float
    p_value: float
    miscalibrated: bool
    evidence: float
    noise_floor: float
    mc_margin: float
    finite_sample_bound: float | None
    level: float
    rows: int
    assumptions: dict[str, float]
    warnings: tuple[str, ...]
    groups: pd.DataFrame
    cells: pd.DataFrame
    bands: pd.DataFrame
    ranges: pd.DataFrame
    likeliest_group: str
    contradictions: tuple[str, ...]
    looks_reversed: bool
    effective_rows: float
    clusters: int | None
    strata: int | None
    brier_interval: tuple[float, float]
    condition: str
    gold_labels: int | None
    gold_worth: float | None
    standard_errors: dict[str, float]
    error_shares: dict[str, float]
    annotators: pd.DataFrame | None
    unmeasured: tuple[str, ...]
    variation: float | None
    miscalibrated_if_even: bool
    p_value_if_even: float
    gold_labels_needed: int | None
    unknown_outcomes: int | None = None
    positive_class: str | None = None
    are_amounts: bool = False
    likeliest_class: str | None = None
    look: Look | None = None
    tolerance: float | None = None
    by_class: dict[str, Self] = field(default_factory=dict)
    _varying: AcrossVariations = field(kw_only=True)

    @property
    def status(self) -> str:
        """The verdict in a few words.

        It is "miscalibrated" if no allowed errors explain the fault, and "depends on the
        assumptions" if only even ones would show it. Or it is "no fault found", or "assumptions
        contradicted".
        """
        contradicted = bool(self.contradictions)
        return calibration_status(contradicted, self.miscalibrated, self.miscalibrated_if_even)

    @property
    def tipping_variation(self) -> float | None:
        """The least variation that would explain the fault.

        It is infinite if none up to 100 would, and None if even errors show no fault, or the labels
        have no variation.
        """
        return self._varying.tipping_variation

    @property
    def by_variation(self) -> pd.DataFrame:
        """A row for each of some values of the ``variation``: ``p_value`` and ``evidence``."""
        return self._varying.curve

    @property
    def overall(self) -> pd.Series:
        """The row of ``groups`` for everyone. With several classes, it is the top label's."""
        return self.groups.iloc[0]

    @property
    def faults(self) -> pd.DataFrame:
        """The groups with a significant fault, the largest certain error first."""
        significant = self.groups[self.groups["significant"]]
        return significant.sort_values("error_low", ascending=False, kind="stable")

    @property
    def is_spread(self) -> bool:
        """Whether a binary audit's sure fault lies in how the groups scatter, and in no one place.

        Everyone has the most prior weight, and so is the ``likeliest_group`` even then. But its own
        p-value is above a half, which is less evidence than right scores give half the time.
        """
        is_unplaced = self.miscalibrated and self.likeliest_group == EVERYONE
        return bool(is_unplaced and self.overall["p_value"] > 0.5)

    @property
    def suspect(self) -> pd.Series:
        """The row of a binary audit's ``groups`` to point to, if no group is surely at fault.

        It is the ``likeliest_group``'s or, if the fault `is_spread`, that with the largest error.
        """
        if self.is_spread:
            return self.groups.iloc[self.groups["error"].fillna(0).argmax()]
        return self.groups[self.groups["group"] == self.likeliest_group].iloc[0]

    @property
    def least_certain(self) -> pd.Series:
        """The row of ``groups`` whose error could be the largest."""
        groups = self._in_population
        return groups.loc[groups["error_high"].idxmax()]

    @property
    def _in_population(self) -> pd.DataFrame:
        """The groups that have any member, whether or not one could be measured."""
        has_rows = self.groups["rows"] > 0
        return self.groups[has_rows | self.groups["group"].isin(self.unmeasured)]

    def within(self, limit: float) -> bool | None:
        """Say whether every group's ``error`` is within a limit, such as 0.05 for 5 points.

        For amounts the limit is in their unit.

        Returns
        -------
        bool or None
            True if all surely are, and False if one is surely beyond it. None if the data cannot
            tell, or contradict the assumptions. To pass, every group must pass by itself, so
            their number needs no correction.
        """
        limit = self.checked_size("limit", limit)
        groups = self._in_population
        if self.contradictions:
            return None
        if (groups["error_low"] > limit).any():
            return False
        if (groups["error_high_alone"] <= limit).all():
            return True
        return None

    def with_tolerance(self, tolerance: float | None) -> Self:
        """Ask whether every group is `within` a tolerance, in place of whether there is any fault.

        Returns
        -------
        Audit
            The same audit, whose ``more_labels`` and ``advice`` are for that question.
        """
        if tolerance is not None:
            tolerance = self.checked_size("tolerance", tolerance)
        return replaced(self, tolerance=tolerance)

    @property
    def more_labels(self) -> int | None:
        """About how many more rows to label, or 0 to stop. None unless they are drawn in rounds."""
        step = self.next_step
        return None if step is None else step.more

    @property
    def next_step(self) -> NextStep | None:
        """None for a single look, and for one whose assumptions are contradicted."""
        if self.look is None or self.contradictions:
            return None
        if self.tolerance is None:
            is_answered = self.miscalibrated
            growth = growth_to_a_fault(self.evidence)
        else:
            is_answered = self.within(self.tolerance) is not None
            growth = self._growth_to_settle(self.tolerance)
        return ANSWERED if is_answered else self.look.next_step(growth, self.unlabelled)

    @property
    def unlabelled(self) -> int:
        """The rows that could still get a gold label."""
        return self.rows - (self.gold_labels or 0)

    def _growth_to_settle(self, limit: float) -> float:
        """How many times the labels `within` needs: for one group to fail, or else all to pass."""
        groups = self._in_population
        beyond = groups[groups["error"] > limit]
        if len(beyond):
            return float(growth_to_clear(beyond["error"], beyond["error_low"], limit).min())
        return float(growth_to_clear(groups["error"], groups["error_high_alone"], limit).max())

    def rows_needed(self, precision: float) -> int:
        """Estimate how many rows of the same kind would give MC to within ± ``precision``.

        A margin shrinks as 1/√n, so this is ``rows`` × (``mc_margin`` / ``precision``)².

        Returns
        -------
        int
            The rows in all. The gold labels, and the data behind any estimate, must grow alike.
        """
        precision = self.checked_size("precision", precision, closed=False)
        return math.ceil(self.rows * (self.mc_margin / precision) ** 2)

    def checked_size(self, name: str, size: Any, closed: bool = True) -> float:
        """A user's limit on an error: a fraction, or an amount. It may be 0 if ``closed``."""
        if self.are_amounts:
            return inputs.size_of_amount(name, size, closed=closed)
        return inputs.fraction(name, size, closed=closed)

    def possible(self, name: str) -> float | None:
        """One of the `BOUNDED` estimates, or None if its true value could not be that."""
        value = float(getattr(self, name))
        if self.are_amounts:
            return None if math.isnan(value) else value
        # With several classes the Brier score is the sum of theirs.
        greatest = 2 if name == "brier" and self.by_class else 1
        if -RANGE_TOLERANCE <= value <= greatest + RANGE_TOLERANCE:
            return min(max(value, 0), greatest)
        return None

    def showable(self, name: str) -> float | None:
        """As `possible`, and also None if everyone's true rate was estimated outside [0, 1]."""
        is_out_of_range = not self.are_amounts and is_impossible(self.overall)
        return None if is_out_of_range else self.possible(name)

    def _exported(self) -> dict[str, Any]:
        values = {"status": self.status} | super()._exported()
        del values["by_class"]  # The tables hold all that the audits of the classes do.
        values |= {name: self.possible(name) for name in BOUNDED}
        return values | {
            "tipping_variation": self.tipping_variation,
            "more_labels": self.more_labels,
        }
