import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from support import drawn, world

import wlmc
from wlmc.simulation.drawing import REGIMES, noisy


def test_it_leaves_a_perfect_predictor_almost_always_alone():
    own, added = world("none"), []
    for regime in REGIMES:
        for seed, size in enumerate((500, 500, 4000)):
            model = wlmc.Multicalibrator().fit(*drawn(regime, size, "none", seed))
            added.append(own.excess_brier(model.predict(own.eta, own.groups)))
    assert np.mean(np.array(added) == 0) >= 0.9
    assert np.mean(added) <= 0.0005


def test_it_finds_and_names_an_intersection_that_nobody_listed():
    scores, labels, groups = drawn("noisy", 40_000, "none")
    inside = (groups["g0"] & groups["g1"] & ~groups["g2"]).to_numpy()
    wrong = expit(logit(scores) + 1.2 * inside)
    model = wlmc.Multicalibrator().fit(wrong, labels, groups)
    top = model.changes_.iloc[0]
    assert (top["group"], top["rows"]) == ("g0 & g1 & not g2", inside.sum())
    assert top["shift"] == pytest.approx((scores - wrong)[inside].mean(), abs=0.03)


@pytest.mark.parametrize(
    "fault", ["group", "score_and_group", "two_way", "three_way", "range", "mixed"]
)
def test_it_is_closer_to_the_truth_than_wlmc(fault):
    own, rows = world(fault), drawn("pu", 20_000, fault)
    ours, theirs = (
        c().fit(*rows).predict(own.scores, own.groups) for c in (wlmc.Multicalibrator, wlmc.WLMC)
    )
    assert own.excess_brier(ours) < own.excess_brier(theirs)


@pytest.mark.parametrize("regime", ["clean", "noisy", "uu", "pconf"])
def test_hard_predictions_become_their_rates(regime):
    own, (scores, labels, _) = world("none"), drawn(regime, 30_000, "none")
    model = wlmc.Multicalibrator().fit(scores.round(), labels)
    rates = [own.eta[own.eta.round() == side].mean() for side in (0, 1)]
    assert model.predict([0, 1]) == pytest.approx(rates, abs=0.02)


def test_duplicate_nested_empty_and_unseen_groups_do_no_harm():
    scores, labels, groups = drawn("clean", 20_000, "none")
    inside = groups["g0"]
    awkward = pd.DataFrame({"a": inside, "copy": inside, "nested": inside & groups["g1"]})
    awkward = awkward.assign(empty=False, everybody=True, site=np.where(groups["g2"], "x", "y"))
    wrong = expit(logit(scores) + inside.to_numpy())
    model = wlmc.Multicalibrator().fit(wrong, labels, awkward)
    for new in (awkward, awkward.assign(site="unseen")):
        assert np.abs(model.predict(wrong, new) - scores).mean() < 0.015


def test_rates_by_row_keep_it_from_learning_the_noise():
    own = world("none")
    missed = np.where(own.groups["g4"], 0.6, 0.1)
    for told, changes in (("own_rates", False), ("pooled_rates", True)):
        view = noisy(own.population(20_000, np.random.default_rng(0)), 0.05, missed, told)
        model = wlmc.Multicalibrator().fit(
            own.eta[view.rows], view.labels, own.groups.iloc[view.rows]
        )
        assert model.changed_ == changes


@pytest.mark.parametrize(
    ("scores", "y"), [([0.3], [1]), ([0.0] * 50, [0] * 50), ([0, 1] * 25, [0, 1] * 25)]
)
def test_degenerate_samples_without_a_fault_are_left_alone(scores, y):
    assert wlmc.Multicalibrator().fit(scores, wlmc.Clean(y)).predict(scores).tolist() == scores
