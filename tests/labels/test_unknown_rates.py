"""Rates that are `Estimated`, or learned from `Annotators`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from support import drawn, world

import wlmc
from benchmarks import unknown_rates
from wlmc import Estimated
from wlmc.calibration.base import fit_each
from wlmc.calibration.loading import CORRECTORS

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def gap_error(scores, labels):
    return wlmc.audit(scores, labels, draws=200).groups["gap_standard_error"][0]


@pytest.mark.parametrize(
    ("regime", "remake", "value"),
    [
        (
            "noisy",
            lambda o, x: wlmc.Noisy(o.y, false_positive_rate=x, false_negative_rate=0.3),
            0.1,
        ),
        ("pu", lambda o, x: wlmc.PU(o.labeled, design="two-sample", prior=x), 0.3),
        ("pu_one_sample", lambda o, x: wlmc.PU(o.labeled, design="one-sample", prior=x), 0.3),
        (
            "pu_one_sample",
            lambda o, x: wlmc.PU(o.labeled, design="one-sample", label_frequency=x),
            0.5,
        ),
        ("uu", lambda o, x: wlmc.UU(o.sample, shares=(0.8, x), prior=0.3), 0.2),
        ("uu", lambda o, x: wlmc.UU(o.sample, shares=(x, 1 - x), prior=0.2), 0.8),
        ("sconf", lambda o, x: wlmc.Sconf(o.confidence, pair=o.pair, prior=x), 0.3),
        ("sd", lambda o, x: wlmc.SD(o.flag, pair=o.pair, prior=x), 0.3),
        (
            "noisy",
            lambda o, x: wlmc.Contaminated(
                o.y, matrix=[[0.3, 1 - x], [0.7, x]], design="one-sample"
            ),
            0.1,
        ),
        (
            "noisy",
            lambda o, x: wlmc.Noisy(
                o.y, false_positive_rate=[x, 0.1] * 1500, false_negative_rate=0.3
            ),
            0.1,
        ),
        (
            "clean",
            lambda o, x: wlmc.Stratified(o.y, {0: o[~o.y], 1: o[o.y]}, masses={0: 1 - x, 1: x}),
            0.3,
        ),
    ],
)
def test_an_estimate_adds_the_variance_that_its_error_would_cause(regime, remake, value):
    scores, labels, _ = drawn(regime, 3000)
    low, high = (
        wlmc.audit(scores, remake(labels, value + step), draws=200).groups["gap"][0]
        for step in (-1e-4, 1e-4)
    )
    added = (high - low) / 2e-4 * 0.02
    known, estimated = (
        gap_error(scores, remake(labels, x)) for x in (value, Estimated(value, 0.02))
    )
    assert abs(added) > 0.002
    widening = 1 + remake(labels, Estimated(value, 0.02)).doubt_of_scale()
    assert 1 <= widening < 1.2
    assert estimated == pytest.approx(np.hypot(widening * known, added), rel=1e-3)


@pytest.mark.parametrize("regime", unknown_rates.REGIMES)
def test_rates_from_a_few_checked_rows_accuse_no_good_score(regime):
    found = unknown_rates.estimated(regime, 20_000, 50, repeats=40)
    assert found["accused"] <= 10 and found["covered"] >= 85 and found["contradicted"] <= 5


def test_a_count_of_zero_is_not_a_rate_known_exactly():
    scores, labels, groups = drawn("noisy", 200_000, "none", false_positive_rate=0.03)
    for rate, accused in ((0.0, True), (Estimated.from_counts(0, 40), False)):
        told = wlmc.Noisy(labels.y, false_positive_rate=rate, false_negative_rate=0.3)
        assert wlmc.audit(scores, pickle.loads(pickle.dumps(told)), groups).miscalibrated == accused


@pytest.mark.parametrize(
    ("size", "advice"), [(300, "more rows would help most"), (50_000, "better estimate of prior")]
)
def test_the_summary_says_what_would_help_and_what_the_verdict_rests_on(size, advice):
    scores, labels, _ = drawn("pu_one_sample", size, "none")
    prior = Estimated(world("none").eta.mean(), standard_error=0.004)
    result = wlmc.audit(scores, wlmc.PU(labels.labeled, design="one-sample", prior=prior))
    assert advice in repr(result) and "± 0.004" in repr(result)
    assert "if the stated numbers are right to within their errors" in result.verdict
    assert sum(result.error_shares.values()) == pytest.approx(1)


@pytest.mark.parametrize("kind", CORRECTORS)
def test_no_corrector_follows_what_the_rates_error_explains(kind):
    own, (scores, labels, groups), added = world("none"), drawn("noisy", 100_000, "none"), []
    for alpha, beta in ((0.15, 0.36), (Estimated(0.15, 0.03), Estimated(0.36, 0.05))):
        told = wlmc.Noisy(labels.y, false_positive_rate=alpha, false_negative_rate=beta)
        model = CORRECTORS[kind]().fit(scores, told, groups)
        added.append(own.excess_brier(model.predict(own.eta, own.groups)))
    assert added[1] < added[0] / 2.5
    assert kind != "multicalibrator" or added[1] < 1e-5


@pytest.mark.parametrize("fault", ["two_way", "gross"])
def test_a_fault_that_no_rate_explains_is_still_corrected(fault):
    own = (
        world("two_way")
        if fault == "two_way"
        else world("none").with_scores(world("none").eta ** 4)
    )
    rows = np.random.default_rng(0).integers(len(own.eta), size=50_000)
    said = np.random.default_rng(1).random(50_000) < 0.1 + 0.6 * own.eta[rows]
    rates = {
        "false_positive_rate": Estimated(0.1, 0.02),
        "false_negative_rate": Estimated(0.3, 0.04),
    }
    model = wlmc.Multicalibrator().fit(
        own.scores[rows], wlmc.Noisy(said, **rates), own.groups.iloc[rows]
    )
    after = own.excess_brier(model.predict(own.scores, own.groups))
    assert after < own.excess_brier(own.scores) / 5


def voted(count, size=20_000, fault="none"):
    scores, labels, groups = drawn("clean", size, fault)
    votes, voter, rates = unknown_rates.simulated_votes(labels.y, count, np.random.default_rng(0))
    return scores, votes, voter, groups, rates, labels.y


@pytest.mark.parametrize("count", [2, 3, 5])
def test_annotators_rates_are_learned_and_their_error_is_counted(count):
    scores, votes, _, groups, rates, _ = voted(count)
    result = wlmc.audit(scores, wlmc.Annotators(votes), groups)
    learned = result.annotators[["false_positive_rate", "false_negative_rate"]].to_numpy()
    errors = result.annotators.filter(like="standard_error").to_numpy()
    assert np.abs((learned - rates) / errors).max() < 3.5 and errors.max() < 0.015
    assert result.status == "no fault found" and "as learned" in repr(result)
    found = unknown_rates.annotators(count, 2000, repeats=16, with_peer=False)
    assert found["accused"] <= 15 and found["covered"] >= 75 and found["contradicted"] <= 15


def test_the_standard_error_of_the_gap_is_its_spread():
    own, rng, found = world("none"), np.random.default_rng(0), []
    for _ in range(80):
        rows = rng.integers(len(own.eta), size=4000)
        votes, _, _ = unknown_rates.simulated_votes(rng.random(4000) < own.eta[rows], 2, rng)
        groups = wlmc.audit(own.eta[rows], wlmc.Annotators(votes), draws=100).groups
        found.append(groups.loc[0, ["gap", "gap_standard_error"]].to_numpy(float))
    gaps, errors = np.transpose(found)
    assert errors.mean() == pytest.approx(gaps.std(), rel=0.25)


def test_votes_by_worker_are_the_same_as_a_column_each():
    scores, votes, _, groups, _, _ = voted(3, 3000)
    order = np.random.default_rng(0).permuted(np.tile([0, 1, 2], (3000, 1)), axis=1)
    shuffled = wlmc.Annotators(np.take_along_axis(votes, order, axis=1), workers=order)
    first, second = (wlmc.audit(scores, own, groups) for own in (wlmc.Annotators(votes), shuffled))
    pd.testing.assert_frame_equal(first.annotators, second.annotators, rtol=1e-4)
    assert first.mc == pytest.approx(second.mc, rel=1e-4)


def test_a_crowd_is_shrunk_together():
    scores, votes, voter, groups, rates, _ = voted(unknown_rates.CROWD, 2000)
    result = wlmc.audit(scores, wlmc.Annotators(votes, voter), groups)
    error = result.annotators["false_negative_rate"] - rates[:, 1]
    assert result.status == "no fault found" and np.sqrt(np.mean(error**2)) < rates[:, 1].std()


@pytest.mark.parametrize("odd", ["useless", "contrary", "perfect"])
def test_an_odd_annotator_does_no_harm(odd):
    scores, votes, _, groups, _, truth = voted(3)
    extra = {"useless": np.random.default_rng(1).random(len(truth)) < 0.5, "perfect": truth}
    extra["contrary"] = truth ^ (np.random.default_rng(1).random(len(truth)) < 0.85)
    result = wlmc.audit(scores, wlmc.Annotators(np.column_stack([votes, extra[odd]])), groups)
    assert result.status == "no fault found"
    assert result.mc_margin < 1.1 * wlmc.audit(scores, wlmc.Annotators(votes), groups).mc_margin


@pytest.mark.parametrize(
    "failure", ["hard rows", "copying", "by group", "all by group", "by score", "no clue"]
)
def test_a_failed_model_sets_the_status(failure):
    scores, votes, _, groups, _, truth = voted(3)
    rng = np.random.default_rng(1)
    luck, coins = rng.random(len(truth)), rng.random(votes.shape)
    if failure == "hard rows":
        votes[luck < 0.1] = ~truth[luck < 0.1, None] ^ (coins[luck < 0.1] < 0.4)
        votes[(luck < 0.4) & (scores > 0.3)] = coins[(luck < 0.4) & (scores > 0.3)] < 0.5
    elif failure == "copying":
        votes[luck < 0.7, 1] = votes[luck < 0.7, 0]
    elif failure == "by group":
        votes[groups["g4"] & (luck < 0.2), 0] = 1
    elif failure == "all by group":
        votes[groups["g4"].to_numpy()[:, None] & (coins < 0.2)] = 1
    elif failure == "by score":
        votes[luck < scores / 2, 2] = 1
    else:
        scores, votes = np.full(len(truth), 0.3), votes[:, :2]
    result = wlmc.audit(scores, wlmc.Annotators(votes), groups)
    assert result.status == "assumptions contradicted"


def test_a_real_fault_is_no_contradiction_and_is_corrected():
    own, (scores, votes, _, groups, _, _) = world("mixed"), voted(3, 40_000, "mixed")
    assert wlmc.audit(scores, wlmc.Annotators(votes), groups).status == "miscalibrated"
    for corrector, share in ((wlmc.Multicalibrator, 0.3), (wlmc.WLMC, 0.7)):
        model = corrector().fit(scores, wlmc.Annotators(votes), groups)
        after = own.excess_brier(model.predict(own.scores, own.groups))
        assert after < share * own.excess_brier(own.scores)


def test_correctors_fitted_together_are_as_if_fitted_alone():
    scores, votes, _, groups, _, _ = voted(3, 3_000, "mixed")
    votes[:, 1] = votes[:, 0]  # One copies another, so that there is something to warn of.
    together = [kind() for kind in CORRECTORS.values()]
    fit_each(together, scores, wlmc.Annotators(votes), groups, despite_contradictions=True)
    for shared in together:
        alone = type(shared)().fit(
            scores, wlmc.Annotators(votes), groups, despite_contradictions=True
        )
        assert np.array_equal(shared.predict(scores, groups), alone.predict(scores, groups))
        assert shared.warnings_ == alone.warnings_ != ()


VOTES = np.ones((40, 2))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Estimated(1.2, 0.1), r"value: must lie in \[0, 1\]"),
        (lambda: Estimated(0.2, -0.1), "standard_error: must lie"),
        (lambda: Estimated.from_counts(5, 4), "cannot be more than the total"),
        (lambda: wlmc.Pconf([0.5], prior=Estimated.from_counts(0, 9)), "prior: must lie strictly"),
        (
            lambda: wlmc.PU(
                [1] * 60,
                design="one-sample",
                label_frequency=[Estimated(0.5, 0.1) for _ in range(60)],
            ),
            "must share one object",
        ),
        (lambda: wlmc.Annotators(VOTES[:, :1]), "at least two columns"),
        (lambda: wlmc.Annotators(2 * VOTES), r"votes\['0'\]: must be 0, 1 or missing"),
        (lambda: wlmc.Annotators(VOTES * [1, np.nan]), "0 rows have two or more votes"),
        (lambda: wlmc.Annotators(VOTES, workers=VOTES), "votes twice on a row"),
        (lambda: wlmc.Annotators(VOTES, workers=VOTES * [1, np.nan]), "a vote has no worker"),
        (
            lambda: wlmc.Annotators(np.ones((600, 2)), np.arange(1200).reshape(-1, 2)),
            "limit is 1,000",
        ),
    ],
)
def test_bad_input_is_refused_by_its_cause(call, message):
    with pytest.raises(wlmc.InputError, match=message):
        call()


def test_a_group_without_votes_is_named_and_passes_no_gate():
    scores, votes, _, groups, _, _ = voted(3)
    groups = groups[["g4"]].assign(nobody=False)
    assert wlmc.audit(scores, wlmc.Annotators(votes), groups).within(0.2)
    votes[groups["g4"]] = np.nan
    result = wlmc.audit(scores, wlmc.Annotators(votes), groups)
    assert result.within(0.2) is None and "those of g4 by any amount" in result.verdict


def test_the_rows_noise_is_widened_by_the_doubt_in_what_a_label_counts_for():
    """A flag counts for prior / flagged, and a noisy label for (1 - α) / (1 - α - β) at most."""
    flags, estimate = [0, 0, 0, 1], Estimated(0.4, standard_error=0.05)
    labels = wlmc.PU(flags, design="one-sample", prior=estimate)
    assert labels.doubt_of_scale() == pytest.approx(0.05 / 0.4, rel=1e-4)
    labels = wlmc.Noisy(flags, false_positive_rate=0.1, false_negative_rate=estimate)
    assert labels.doubt_of_scale() == pytest.approx(0.05 / 0.5, rel=1e-4)
