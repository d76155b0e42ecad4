"""One awkward table, its regimes, and the check that an engine agrees with the rows in memory."""

import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import wlmc

GROUPS = ["site", "member", "age", "children"]
PRIOR, RATE = wlmc.Estimated.from_counts(93, 300), wlmc.Estimated(0.1, standard_error=0.01)
#: Each regime's label columns, and the function that makes it of them.
REGIMES: dict[str, tuple[Any, Callable[[Any], wlmc.Supervision]]] = {
    "clean": ("y", wlmc.Clean),
    "clean, from words": ("answer", lambda y: wlmc.Clean(y.str.upper() == "YES")),
    "soft": ("eta", wlmc.Soft),
    "noisy": ("said", lambda y: wlmc.Noisy(y, false_positive_rate=RATE, false_negative_rate=0.1)),
    "pu": ("flagged", lambda y: wlmc.PU(y, design="one-sample", prior=PRIOR)),
    "pu, two samples": ("flagged", lambda y: wlmc.PU(y, design="two-sample", prior=0.3)),
    "uu": (
        "answer",
        lambda y: wlmc.UU(y, shares={"yes": 0.8, "no": 0.1, "unsure": 0.4}, prior=0.3),
    ),
    "pconf": ("eta", lambda r: wlmc.Pconf(r, prior=PRIOR)),
    "gold alone": ("even", wlmc.Gold),
    "gold": (
        ["checked", "said", "rating", "answer", "chance"],
        lambda t: wlmc.Gold(t["checked"], t[["said", "rating", "answer"]], t["chance"]),
    ),
}


@cache
def table(rows: int = 6_000) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    logits, site = rng.normal(-1, 1.2, rows), rng.choice(["north", "south", "NA"], rows)
    eta, member = expit(logits), rng.random(rows) < 0.3
    y = rng.random(rows) < eta
    said, chance = y ^ (rng.random(rows) < 0.1), np.where(member, 0.1, 0.03)

    def with_gaps(values: Any, share: float = 0.05) -> pd.Series:
        return pd.Series(values).mask(rng.random(rows) < share)

    return pd.DataFrame(
        {
            "p": np.append([0, 1, 0.5], expit(logits + 0.5 * member)[3:].round(3)),
            "site": with_gaps(site).astype("string"),
            "member": member,
            "age": with_gaps(rng.gamma(9, 5, rows)),
            "children": rng.integers(4, size=rows),
            "w": rng.lognormal(0, 0.5, rows) * (1 + y) * (rng.random(rows) > 0.02),
            "y": y * 1,
            "eta": eta,
            "said": said * 1,
            "flagged": y & (rng.random(rows) < 0.5),
            "answer": np.where(rng.random(rows) < 0.2, "unsure", np.where(said, "yes", "no")),
            "rating": with_gaps(y + rng.normal(0, 1, rows)),
            "chance": chance,
            "checked": np.where(rng.random(rows) < chance, y, np.nan),
            "even": np.where(rng.random(rows) < 0.05, y, np.nan),
        }
    )


def both_audits(
    source: Any,
    regime: str,
    weight: str | None = None,
    rows: pd.DataFrame | None = None,
    groups: Sequence[str] = GROUPS,
    **options: Any,
) -> tuple[wlmc.Audit, wlmc.Audit]:
    """That of the source, and that of the same ``rows`` in memory."""
    rows, (label, supervision) = table() if rows is None else rows, REGIMES[regime]
    named: dict[str, Any] = {
        "score": "p",
        "label": label,
        "groups": groups,
        "supervision": supervision,
    }
    drawn: dict[str, Any] = {"sample_weight": weight and rows[weight], "draws": 200}
    with warnings.catch_warnings(action="ignore", category=wlmc.AssumptionWarning):
        found = wlmc.audit_table(source, **named, sample_weight=weight, draws=200, **options)
        in_memory = wlmc.audit(
            rows["p"], supervision(rows[label]), rows[groups], **drawn, **options
        )
    return found, in_memory


def assert_same_audit(found: wlmc.Audit, expected: wlmc.Audit) -> None:
    exact: dict[str, Any] = {"rtol": 0, "atol": 1e-9}
    for name in ("mc", "ece", "worst_group_ece", "brier", "accuracy"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), **exact)
    estimates = ["group", "rows", "mass", "mean_score", "gap", "ece", "gap_standard_error"]
    pd.testing.assert_frame_equal(found.groups[estimates], expected.groups[estimates], **exact)
    np.testing.assert_allclose(found.bands["moment"], expected.bands["moment"], **exact)
    # The intervals come from draws in single precision.
    pd.testing.assert_frame_equal(found.groups, expected.groups, rtol=1e-3, atol=1e-6)
    assert repr(found) == repr(expected)
    assert found.status == expected.status
    assert np.isclose(found.finite_sample_bound or 0, expected.finite_sample_bound or 0)
