import numpy as np
import pandas as pd
import pytest

import wlmc

Y = wlmc.Clean([0, 1, 1])
SCORES = [0.2, 0.5, 0.9]
MANY = np.arange(3000)


def audit_two(labels):
    return wlmc.audit([0.2, 0.9], labels)


def audit_many(groups, **options):
    return wlmc.audit(MANY / 3000, wlmc.Clean(MANY % 2), groups, **options)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: wlmc.audit([0.2, 1.5, 0.1], Y), r"scores: must lie in \[0, 1\].*1.5.*position 1"),
        (lambda: wlmc.audit([0.2, None, 0.1], Y), "scores: a value is missing"),
        (lambda: wlmc.audit([0.2, 0.1], Y), "labels: has length 3, but scores has length 2"),
        (lambda: wlmc.audit(np.full((3, 2, 2), 0.5), Y), "scores: needs one value per row"),
        (lambda: wlmc.audit(SCORES, [0, 1, 1]), "labels: must say what kind"),
        (lambda: wlmc.audit(SCORES, Y, {"g": [1, 2]}), "has length 2"),
        (
            lambda: wlmc.audit(pd.Series(SCORES, [2, 1, 0]), wlmc.Clean(pd.Series([0, 1, 1]))),
            "labels: its pandas index differs",
        ),
        (lambda: wlmc.audit([0.5] * 2, wlmc.Clean([0, -1])), "y: must be 0 or 1"),
        (lambda: wlmc.Clean([]), "y: is empty"),
        (lambda: wlmc.PU([0, 1], design="two-sample", prior=1), "prior: must lie strictly"),
        (
            lambda: audit_two(wlmc.PU([0, 0], design="two-sample", prior=0.3)),
            "labeled: .* is empty",
        ),
        (
            lambda: audit_two(wlmc.PU([1, 1], design="two-sample", prior=0.3)),
            "unlabeled sample is empty",
        ),
        (lambda: wlmc.PU([0, 1], design="one-sample"), "either prior or label_frequency"),
        (lambda: wlmc.PU([0, 1], design="case-control", prior=0.3), "design: must be"),
        (lambda: wlmc.UU([0, 1], shares=(0.4, 0.4), prior=0.3), "shares: the shares are equal"),
        (lambda: wlmc.UU([0, 2], shares=(0.8, 0.2), prior=0.3), "sample: must be one of"),
        (lambda: audit_two(wlmc.UU([0, 0], shares=(0.8, 0.2), prior=0.3)), "the sample 1 is empty"),
        (lambda: wlmc.Pconf([0.5, 0], prior=0.3), "confidence: is 0"),
        (lambda: wlmc.Noisy([0, 1], false_positive_rate=0.5, false_negative_rate=0.5), "chance"),
        (lambda: wlmc.Sconf([0.5, 0.5], pair=[0, 0], prior=0.5), "prior: at 0.5"),
        (lambda: wlmc.SD([1, 1, 0], pair=[0, 0, 1], prior=0.3), "exactly two rows"),
        (lambda: wlmc.Pcomp([1, 1, 0, 0], pair=[0, 0, 1, 1], prior=0.3), "exactly one row"),
        (lambda: audit_many({"id": MANY.astype(str)}), "like an identifier"),
        (lambda: audit_many({f"c{i}": MANY % 20 for i in range(30)}, depth=6), "limit is 2,000"),
        (lambda: audit_many({"c": (MANY % 900).astype(str)}, witnesses=wlmc.Bins(50)), "20,000"),
        (lambda: wlmc.WLMC().predict(SCORES), "not fitted"),
    ],
)
def test_the_error_names_the_argument_and_the_cause(call, message):
    with pytest.raises(wlmc.InputError, match=message):
        call()
