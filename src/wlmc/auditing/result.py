"""What an audit found."""

import json
import math
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from wlmc import inputs
from wlmc.text import points, printable

GROUPS_SHOWN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Audit:
    """The result of `wlmc.audit`. Printing it gives a summary in plain words.

    Attributes
    ----------
    mc : the largest absolute moment of any cell. Noise biases it upward: see ``noise_floor``.
    mc_interval : (low, high), holding the true MC with probability ``level``.
    ece : the sum of everyone's absolute moments.
    worst_group_ece : the largest group ECE that is defined.
    brier, accuracy : estimated from the same labels, so noise can take them outside [0, 1].
    p_value : of the hypothesis that no cell has a fault. It accounts for all cells.
    miscalibrated : the verdict, whether ``p_value`` is at most 1 − ``level``.
    evidence : the test statistic over its critical value, which is above 1 for a fault.
    noise_floor : the MC that a faultless predictor would show on average, with noise like this.
    mc_margin : the half-width of ``mc_interval`` before it is cut off at 0.
    finite_sample_bound : a margin that needs no normal approximation, or None if there is none.
    groups : one row per group: ``group``, ``rows``, ``mass``, ``mean_score``, ``gap`` (the true
        rate less the mean score), ``ece``, ``ece_low``, ``ece_high``, ``p_value``, ``significant``.
    cells : one row per cell: ``group``, ``bin``, ``scores`` (the bin's name), ``mass``,
        ``mean_score``, ``moment``, ``low``, ``high``, ``significant``.
    warnings : how the data contradict the assumptions, if they do.
    """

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

    def rows_needed(self, precision: float) -> int:
        """About how many rows of the same kind would give MC to within ± ``precision``."""
        precision = inputs.fraction("precision", precision)
        return math.ceil(self.rows * (self.mc_margin / precision) ** 2)

    @property
    def faults(self) -> pd.DataFrame:
        """The groups with a significant fault, the largest certain ECE first."""
        found = self.groups[self.groups["significant"]]
        return found.sort_values("ece_low", ascending=False, kind="stable")

    @property
    def verdict(self) -> str:
        if not self.miscalibrated:
            return (
                f"No fault found (p = {self.p_value:.2g}). That is not proof that there is none: "
                "small faults, and faults in small groups, need more rows to show."
            )
        return (
            f"The scores are miscalibrated in {len(self.faults)} of {len(self.groups)} groups "
            f"(p = {self.p_value:.2g})."
        )

    def findings(self, most: int = GROUPS_SHOWN) -> list[tuple[str, str]]:
        """The worst faults, each as the group's name and a description."""
        return [(group.group, describe(group)) for group in self.faults.head(most).itertuples()]

    def to_dict(self) -> dict[str, Any]:
        """Plain values for JSON. Tables are lists of records, and an undefined value is None."""
        return plain_fields(self)

    def __repr__(self) -> str:
        low, high = self.mc_interval
        lines = [self.verdict]
        lines += [f"  {printable(name)}: {finding}" for name, finding in self.findings()]
        if len(self.faults) > GROUPS_SHOWN:
            lines.append(f"  ... and {len(self.faults) - GROUPS_SHOWN} more")
        lines += [
            f"Multicalibration error (MC): {self.mc:.4f}, {self.level:.0%} interval {low:.4f} to "
            f"{high:.4f}. Noise alone gives about {self.noise_floor:.4f}.",
            f"Average gap between score and true rate (ECE): {self.ece:.4f}, noise included. "
            f"Brier score: {self.brier:.4f}. From {self.rows:,} rows.",
        ]
        if self.assumptions:
            assumed = ", ".join(f"{name} = {value:.4g}" for name, value in self.assumptions.items())
            lines.append(f"All this assumes {printable(assumed)}.")
        return "\n".join(lines + [f"Warning: {warning}" for warning in self.warnings])


def plain_fields(result: Any) -> dict[str, Any]:
    values = {field.name: getattr(result, field.name) for field in fields(result)}
    text = json.dumps(values, default=lambda table: table.to_dict("records"))
    return dict(json.loads(text, parse_constant=lambda _: None))


def describe(group: Any) -> str:
    limits = f"{points(group.ece_low)} to {points(group.ece_high)}"
    if math.isnan(group.ece):
        return f"scores are off by {limits} percentage points"
    direction = "too low" if group.gap > 0 else "too high"
    if abs(group.gap) < group.ece / 2:
        direction = "some too high and some too low"
    else:
        direction = f"mostly {direction}"
    return f"scores are off by about {points(group.ece)} percentage points ({limits}), {direction}"
