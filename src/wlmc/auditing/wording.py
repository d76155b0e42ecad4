"""One group's results in plain words. Each function takes a row of `Audit.groups`."""

import math
from typing import Any

from wlmc.text import points

#: A mean score this near to 0 or 1 is read as a ratio, since a difference would look like nothing.
RARE = 0.05


def describe(group: Any) -> str:
    limits = f"{points(group.error_low)} to {points(group.error_high)}"
    if math.isnan(group.error):
        return f"scores are off by {limits} percentage points"
    if abs(group.gap) < group.error / 2:
        direction = "some too high and some too low"
    else:
        direction = "mostly too low" if group.gap > 0 else "mostly too high"
    parts = [
        f"scores are off by about {points(group.error)} percentage points ({limits}), {direction}"
    ]
    if (found := rare_ratio(group)) and not found[2] <= 1 <= found[3]:
        outcome, ratio, low, high = found
        parts.append(f"{ratio:.2f} times the expected {outcome} ({low:.2f} to {high:.2f})")
    if group.slope_high < 1 or group.slope_low > 1:
        kind = "too extreme" if group.slope < 1 else "too timid"
        kind = "in the wrong order" if group.slope_high < 0 else kind
        limits = f"{group.slope_low:z.2f} to {group.slope_high:z.2f}"
        parts.append(f"{kind}, with a slope of {group.slope:z.2f} ({limits})")
    return "; ".join(parts)


def could_be_missed(group: Any) -> str:
    if group.error_high >= 1:
        return "any amount"
    size = f"up to {points(group.error_high)} percentage points"
    if found := rare_ratio(group):
        outcome, _, low, high = found
        return f"{size}, with {low:.2f} to {high:.2f} times the expected {outcome}"
    return size


def rare_ratio(group: Any) -> tuple[str, float, float, float] | None:
    """If one outcome is rare: its name, and its observed over expected, with limits."""
    if 0 < group.mean_score < RARE and math.isfinite(group.observed_over_expected_high):
        limits = group.observed_over_expected_low, group.observed_over_expected_high
        return "positives", group.observed_over_expected, *limits
    if 0 < (expected := 1 - group.mean_score) < RARE:
        gaps = group.gap, group.gap_high, group.gap_low
        ratio, low, high = (max(1 - gap / expected, 0) for gap in gaps)
        return "negatives", ratio, low, high
    return None
