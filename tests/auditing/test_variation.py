"""Verdicts under errors that vary. The validity grid has their false alarms and coverage."""

import json
import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from scipy.special import expit, logit

import wlmc
from wlmc.results.base import DEPENDS, MISCALIBRATED, NO_FAULT
from wlmc.simulation.validity import checks
from wlmc.simulation.validity.cases import Case
from wlmc.simulation.validity.samples import sample_of

RATES = {"false_positive_rate": 0.1, "false_negative_rate": 0.3}
ESTIMATES = ["gap", "ece", "error", "observed_over_expected", "slope", "mean_score", "mass"]


@cache
def table(shifts, rows=20_000, seed=0):
    """Even errors, and a true logit that is the score's plus each group's shift."""
    rng = np.random.default_rng(seed)
    scores, group = rng.beta(2, 2, rows), rng.integers(len(shifts), size=rows)
    y = rng.random(rows) < expit(logit(scores) + np.take(shifts, group))
    said = rng.random(rows) < np.where(y, 0.7, 0.1)
    return pd.DataFrame({"score": scores, "y": y, "said": said, "group": group})


def given(rows, variation=2):
    return rows["score"], wlmc.Noisy(rows["said"], **RATES, variation=variation), rows[["group"]]


NONE, SLIGHT, GROSS, EVERYONE = (0, 0, 0), (0.3, -0.3, 0), (2, -2, 0), (0.2, 0.2, 0.2)


@pytest.mark.parametrize(
    ("shifts", "status"),
    [(NONE, NO_FAULT), (SLIGHT, DEPENDS), (GROSS, MISCALIBRATED), (EVERYONE, MISCALIBRATED)],
)
def test_verdicts_change_and_estimates_do_not(shifts, status):
    result, even = (wlmc.audit(*given(table(shifts), variation)) for variation in (2, 1))
    assert (result.status, result.p_value_if_even) == (status, even.p_value)
    assert result.miscalibrated == (status == MISCALIBRATED) == (not result.faults.empty)
    assert (result.gold_labels_needed is not None) == (status == DEPENDS)
    assert (result.mc, result.ece, result.brier) == (even.mc, even.ece, even.brier)
    pd.testing.assert_frame_equal(result.groups[ESTIMATES], even.groups[ESTIMATES])
    assert json.loads(json.dumps(result.to_dict(), allow_nan=False))["variation"] == 2


def test_everyones_gap_has_no_allowance():
    result, even = (wlmc.audit(*given(table(EVERYONE), variation)) for variation in (2, 1))
    limits = ["gap_low", "gap_high"]
    np.testing.assert_allclose(
        result.groups.loc[0, limits].tolist(), even.groups.loc[0, limits].tolist(), atol=1e-6
    )
    assert result.tipping_variation == math.inf


def test_a_groups_limits_are_the_extremes_of_the_allowed_rates():
    """With next to no noise. The group is so large that the rest cannot make up for all of it."""
    sizes, seen = np.array([800_000, 200_000]), np.array([0.4, 0.25])
    group = np.repeat(["large", "small"], sizes)
    said = np.concatenate([np.arange(n) < share * n for n, share in zip(sizes, seen, strict=True)])
    result = wlmc.audit(np.full(len(said), 0.45), wlmc.Noisy(said, **RATES), {"group": group})
    # The highest and the lowest chances of being seen positive, for a negative and a positive.
    (high_0, high_1), (low_0, low_1) = (2 / 11, 14 / 17), (1 / 19, 7 / 13)
    bounds = np.transpose([(seen - high_0) / (high_1 - high_0), (seen - low_0) / (low_1 - low_0)])
    mean = {"A_eq": [sizes], "b_eq": [sizes @ (seen - 0.1) / 0.6], "bounds": bounds}
    for row, weights in enumerate(np.eye(2), start=1):
        exact = [sign * linprog(sign * weights, **mean).fun - 0.45 for sign in (1, -1)]
        found = result.groups.loc[row, ["gap_low_alone", "gap_high_alone"]].tolist()
        assert found[0] < exact[0] and found[1] > exact[1]
        np.testing.assert_allclose(found, exact, atol=0.006)


def test_a_slopes_limits_hold_where_the_errors_flatten_it():
    rng, rows = np.random.default_rng(0), 200_000
    scores = rng.uniform(0.25, 0.75, rows)
    y = rng.random(rows) < expit(3.5 * logit(scores))
    # These average to the stated rates, and are within the variation of them.
    missed, false = np.where(scores > 0.5, 0.335, 0.177), np.where(scores > 0.5, 0.053, 0.113)
    said = rng.random(rows) < np.where(y, 1 - missed, false)
    everyone = wlmc.audit(scores, wlmc.Noisy(said, **RATES)).groups.iloc[0]
    assert everyone["slope_low"] < everyone["slope"] < 2.6 < 3.5 < everyone["slope_high"]


@pytest.mark.parametrize("shifts", [SLIGHT, GROSS])
def test_the_verdict_tips_at_the_tipping_variation(shifts):
    tipping = wlmc.audit(*given(table(shifts))).tipping_variation
    below, at = (wlmc.audit(*given(table(shifts), tipping * share)) for share in (0.99, 1))
    assert (below.status, at.status) == (MISCALIBRATED, DEPENDS)


def test_no_variation_tips_where_there_is_no_fault_or_no_assumption():
    rows = table(GROSS)
    assert wlmc.audit(*given(table(NONE))).tipping_variation is None
    assert wlmc.audit(rows["score"], wlmc.Clean(rows["y"])).tipping_variation is None


def test_the_gold_labels_that_are_asked_for_settle_it():
    needed = wlmc.audit(*given(table(SLIGHT))).gold_labels_needed

    def power(labels):
        samples = (table(SLIGHT, labels, seed) for seed in range(1, 31))
        return np.mean(
            [
                wlmc.audit(s["score"], wlmc.Clean(s["y"]), s[["group"]]).miscalibrated
                for s in samples
            ]
        )

    assert power(needed) >= 0.7 > power(needed // 4)


def test_a_gate_cannot_tell_what_depends_on_the_assumptions():
    result, even = (wlmc.audit(*given(table(SLIGHT), variation)) for variation in (2, 1))
    assert (result.within(0.02), even.within(0.02)) == (None, False)
    assert result.status == DEPENDS and f"{result.gold_labels_needed:,}" in repr(result)


def test_uneven_errors_contradict_only_the_claim_that_they_are_even():
    rng = np.random.default_rng(0)
    scores, group = np.full(50_000, 0.01), rng.random(50_000) < 0.5
    said = rng.random(50_000) < np.where(group, 0.065, 0.147)
    assert wlmc.audit(scores, wlmc.Noisy(said, **RATES), {"group": group}).status == DEPENDS
    with pytest.warns(wlmc.AssumptionWarning, match="fewer than zero positives"):
        wlmc.audit(scores, wlmc.Noisy(said, **RATES, variation=1), {"group": group})


@pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")
def test_other_entry_points_invent_nothing_where_even_errors_would():
    sample = sample_of(
        Case("audit", "noisy, uneven by group", rows=30_000), False, np.random.default_rng(1)
    )
    scores, groups, even = sample.scores(False), sample.groups, sample.labels.with_variation(1)
    assert wlmc.find_groups(scores, sample.labels, groups).status == DEPENDS
    tables = [wlmc.evaluate(scores, labels, groups).table for labels in (sample.labels, even)]
    pd.testing.assert_series_equal(tables[0]["estimate"], tables[1]["estimate"])
    assert not tables[0]["significant"].any()
    followed = wlmc.Multicalibrator().fit(scores, even, groups, despite_contradictions=True)
    both = {"right": scores, "misled": followed.predict(scores, groups)}
    result = wlmc.compare(both, sample.labels, groups)
    assert (result.status, result.best) == (DEPENDS, None)
    assert "depends" in repr(result) and "depends" in result._repr_html_()


def test_the_report_draws_the_verdict_against_the_variation(tmp_path):
    result = wlmc.audit(*given(table(SLIGHT)))
    curve = result.by_variation
    assert ((curve["evidence"] > 1) == (curve["variation"] < result.tipping_variation)).all()
    result.save_report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "against the variation" in page and result.tipping in page


def test_a_noisy_mean_score_does_not_cut_off_a_gaps_limits():
    """For so rare an outcome, one sample is subtracted from the other, and the mean can be 0."""
    case = Case("audit", "uu", "another model", "30, which hold the groups", is_rare=True)
    rng, held = np.random.default_rng(3), []
    for _ in range(10):
        held.append(checks.audit(sample_of(case, True, rng), True).held["gap"])
    assert sum(held) >= 9


def test_rounding_stretches_no_limit_so_the_order_of_the_rows_decides_nothing():
    rng = np.random.default_rng(0)
    rows = 1_000
    scores = rng.dirichlet([1, 1, 1], rows)
    truth = (scores.cumsum(axis=1) < rng.random((rows, 1))).sum(axis=1)
    ruled_out = (truth + rng.integers(1, 3, rows)) % 3
    site, weight, cluster = (
        rng.integers(8, size=rows),
        rng.exponential(size=rows),
        np.arange(rows) // 4,
    )

    def limits(order):
        design = {"sample_weight": weight[order], "clusters": cluster[order], "draws": 99}
        given = scores[order], wlmc.Complementary(ruled_out[order]), {"site": site[order]}
        return wlmc.audit(*given, **design).cells[["low", "high"]]

    np.testing.assert_allclose(limits(rng.permutation(rows)), limits(slice(None)), atol=1e-5)
