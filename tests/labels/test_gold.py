"""True labels on some rows, cheap signals on all, and choosing which rows to check."""

import copy
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from support import drawn, world

import wlmc
from wlmc import example
from wlmc.calibration.loading import CORRECTORS
from wlmc.inputs.groups import Grouped
from wlmc.labels import TwoPhase
from wlmc.labels.two_phase.observation import TwoPhaseModel
from wlmc.models.outcome.logistic import CovariateEncoding, OutcomeTerms
from wlmc.models.outcome.signals import Signal
from wlmc.simulation import judged as simulated

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def judged(size=10_000, budget=400, fault="score_and_group", seed=0):
    """(scores, y with gaps, cheap, groups, truth). The judge errs more at high scores."""
    scores, labels, groups = drawn("clean", size, fault, seed)
    rng = np.random.default_rng(seed + 1)
    judge = labels.y ^ (rng.random(size) < 0.02 + 0.1 * scores)
    y = np.where(rng.permutation(size) < budget, labels.y, np.nan)
    return scores, y, pd.DataFrame({"judge": judge}), groups, labels.y


def test_the_weights_are_exactly_unbiased_for_any_prediction():
    y, prediction, chance = (
        np.array([True, False, True]),
        np.array([0.1, 0.9, 0.5]),
        np.array([0.2, 0.5, 1]),
    )
    mean = 0
    for checked in map(np.array, product([False, True], repeat=3)):
        probability = np.where(checked, chance, 1 - chance).prod()
        mean += (
            probability * TwoPhaseModel(y & checked, checked, chance, prediction).weights().positive
        )
    np.testing.assert_allclose(mean, y / 3, atol=1e-15)


def test_with_every_row_checked_it_is_the_oracle():
    scores, _, cheap, groups, truth = judged(2000)
    found, expected = (
        wlmc.audit(scores, own, groups) for own in (wlmc.Gold(truth, cheap), wlmc.Clean(truth))
    )
    np.testing.assert_allclose(found.cells["moment"], expected.cells["moment"], atol=1e-12)


def test_no_prediction_has_seen_its_own_label():
    """Each checked row has a category of its own kind, which could only teach it its own label."""
    rng = np.random.default_rng(0)
    names, correlations = np.array([f"c{i % 25}" for i in range(500)]), []
    for _ in range(20):
        y = np.where(np.arange(500) < 50, rng.random(500) < 0.5, np.nan)
        prediction = wlmc.Gold(y, names).model().prediction
        correlations.append(np.mean((prediction[:50] - 0.5) * (y[:50] - 0.5)))
    assert abs(np.mean(correlations)) < 3 * np.std(correlations) / np.sqrt(20) + 1e-4


def test_looking_up_the_predictions_is_the_regression():
    scores, y, cheap, groups, _ = judged(500)
    labels = wlmc.Gold(y, cheap.assign(rating=scores.round(1), word=["a", None, "b", "c"] * 125))
    signals = [Signal.of(name, column) for name, column in labels.cheap.items()]
    encoding = CovariateEncoding.of(signals, scores.mean())
    members = Grouped.of(groups).membership
    covariates = encoding.covariates(scores, members, labels.cheap)
    logit_totals = [np.ones(len(signal.names)) for signal in signals]
    terms = OutcomeTerms(encoding, members.sizes() / 500, logit_totals)
    matrix, _ = terms.matrix(covariates)
    coefficients = np.random.default_rng(0).normal(0, 0.3, matrix.shape[1])
    expected = expit(encoding.centre + covariates.centred_logit + matrix @ coefficients)
    np.testing.assert_allclose(terms.tables(coefficients).predict(covariates), expected)


def test_a_regime_that_estimates_its_chances_shares_all_but_the_check_of_balance():
    class EstimatedChances(TwoPhase):
        def __init__(self, y, cheap):
            self.checked = ~np.isnan(y)
            self.y = np.nan_to_num(y)
            self.cheap = cheap

        def fitted(self, source, names):
            def with_chances(batch):
                labels = copy.copy(batch.labels)
                labels.chance = np.full(len(labels), 0.1)  # The true share is 0.05.
                return replace(batch, labels=labels)

            return super().fitted(source.map(with_chances), names)

    scores, y, cheap, groups, _ = judged(4000, 200)
    estimated = wlmc.audit(scores, EstimatedChances(y, cheap), groups, draws=200)
    stated = wlmc.audit(scores, wlmc.Gold(y, cheap, np.full(4000, 0.1)), groups, draws=200)
    np.testing.assert_allclose(estimated.cells["moment"], stated.cells["moment"])
    assert stated.contradictions and not estimated.contradictions


def test_error_bars_hold_however_the_cheap_labels_err():
    """In one sample, the share of the groups whose gap is covered has a spread of 0.073. So its
    mean has a standard error of 0.016 over a judge's 20 samples, and of 0.007 over all 100. Each
    floor is three of those below 95%."""
    found = pd.DataFrame(
        outcomes | {"judge": judge, "score": score}
        for judge in simulated.JUDGES
        for trial in simulated.trials(simulated.case_of(judge), 300, repeats=20)
        for score, outcomes in trial.outcomes.items()
    )
    assert found.groupby("judge")["gap_alone"].mean().min() >= 0.90
    assert found[["gap_alone", "error_alone"]].mean().min() >= 0.93
    # Each of these is one interval or band for a sample, so its standard error is 0.022.
    assert found[["mc_covered", "cells_covered", "gap", "ece", "brier"]].mean().min() >= 0.89
    assert found.query("score == 'perfect'")["accused"].mean() <= 0.11
    assert not found["warned"].any()


def test_with_no_positive_among_them_gold_labels_are_still_worth_their_number():
    rng = np.random.default_rng(0)
    scores, cheap = rng.beta(1, 150, 5000), rng.random(5000) < 0.02
    result = wlmc.audit(scores, wlmc.Gold(np.where(np.arange(5000) < 200, 0, np.nan), cheap))
    highest_mean = scores.mean() + 3 * scores.std() / np.sqrt(5000)
    assert 150 < result.gold_worth < 300 and result.groups["gap_low"][0] >= -highest_mean


@pytest.mark.parametrize("kind", ["label", "rating", "probability", "text", "gaps", "inverted"])
def test_every_kind_of_signal_is_worth_something(kind):
    scores, y, cheap, groups, truth = judged()
    rng, judge = np.random.default_rng(5), cheap["judge"]
    signal = {
        "label": judge,
        "rating": (2 + 4 * truth + rng.normal(0, 1, len(y))).round(),
        "probability": 1 / (1 + np.exp(3 - 6 * truth - rng.normal(0, 2, len(y)))),
        "text": np.where(judge, rng.choice(["spam", "scam"], len(y)), "fine"),
        "gaps": judge.astype("boolean").mask(rng.random(len(y)) < 0.15),
        "inverted": ~judge,
    }[kind]
    result = wlmc.audit(scores, wlmc.Gold(y, signal), groups)
    assert result.gold_labels == 400 and result.gold_worth > 700
    assert result.to_dict()["gold_worth"] == pytest.approx(result.gold_worth)


def test_useless_signals_cost_next_to_nothing():
    scores, y, _, groups, _ = judged(fault="none")
    noise = np.random.default_rng(0).random((len(y), 12))
    assert 350 < wlmc.audit(scores, wlmc.Gold(y, noise), groups).gold_worth < 440


def test_a_plan_knows_how_many_rows_it_chose():
    plan = wlmc.choose_rows(np.linspace(0, 1, 1_000), budget=100)
    y = pd.Series(1.0, plan.index).where(plan["chosen"])
    assert wlmc.Gold(y, chance=plan["chance"]).checked.sum() == 100
    assert wlmc.Gold(y[:500], chance=plan["chance"][:500]).checked.sum() < 100
    for edited in (y.fillna(1, limit=5), y.mask(y.cumsum() <= 5)):
        with pytest.raises(wlmc.InputError, match="labels, but the plan chose 100 rows"):
            wlmc.Gold(edited, chance=plan["chance"])


@given(st.integers(0, 1000))
def test_row_order_changes_nothing(seed):
    scores, y, cheap, groups, _ = judged(1500, 100, seed=seed)
    order = np.random.default_rng(seed).permutation(1500)
    first = wlmc.audit(scores, wlmc.Gold(y, cheap), groups, draws=200)
    second = wlmc.audit(
        scores[order], wlmc.Gold(y[order], cheap.iloc[order]), groups.iloc[order], draws=200
    )
    np.testing.assert_allclose(second.groups["gap"], first.groups["gap"], atol=1e-6)


def test_weights_and_clusters_count():
    scores, y, cheap, _, truth = judged(20_000, 2000, "none")
    weight = np.where(truth, 3, 1)
    gap = wlmc.audit(scores, wlmc.Gold(y, cheap), sample_weight=weight).groups.iloc[0]
    assert 0.1 < gap["gap_low"] < np.average(truth - scores, weights=weight) < gap["gap_high"]
    rows = np.repeat(np.arange(5000), 4)
    once = wlmc.audit(scores[:5000], wlmc.Gold(y[:5000], cheap[:5000]))
    copied = wlmc.audit(scores[rows], wlmc.Gold(y[rows], cheap.iloc[rows]), clusters=rows)
    assert copied.gold_worth == pytest.approx(once.gold_worth, rel=0.15)
    assert not copied.contradictions


@pytest.mark.parametrize("by", ["judge", "score", "group", "half done"])
def test_rows_that_were_not_drawn_as_stated_set_the_status(by):
    scores, _, cheap, groups, truth = judged()
    likelier = {"judge": cheap["judge"], "score": scores > 0.4, "group": groups["g5"]}.get(by, True)
    chance = np.where(likelier, 0.09, 0.03) * np.ones(len(scores))
    y = np.where(np.random.default_rng(0).random(len(scores)) < chance, truth, np.nan)
    assert not wlmc.audit(scores, wlmc.Gold(y, cheap, chance), groups).contradictions
    result = wlmc.audit(
        scores, wlmc.Gold(y, cheap, 2 * chance if by == "half done" else None), groups
    )
    assert result.status == "assumptions contradicted"
    assert any("not drawn as stated" in cause for cause in result.contradictions)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: wlmc.audit([0.5] * 15, wlmc.Gold([1, 0, None] * 5)),
            "y: has 10 gold labels, and at least 20",
        ),
        (
            lambda: wlmc.audit([0.5] * 60, wlmc.Gold([None, 1, 2] * 20)),
            "y: must be 0, 1 or missing.*position 2",
        ),
        (lambda: wlmc.Gold([1, None] * 20, chance=[0.5, 0] * 20), "chance: is 0.*position 1"),
        (lambda: wlmc.Gold([1, None] * 20, chance=[2] * 40), "chance: must lie in"),
        (lambda: wlmc.Gold([1, None] * 20, [1] * 3), "cheap: has length 3"),
        (lambda: wlmc.choose_rows([0.5] * 9, budget=10), "budget: is 10, but only 9 rows"),
    ],
)
def test_bad_input_is_refused_by_its_cause(call, message):
    with pytest.raises(wlmc.InputError, match=message):
        call()


@pytest.mark.parametrize("kind", CORRECTORS)
def test_every_corrector_learns_from_gold(kind):
    own, (eta, y, cheap, groups, _) = world("none"), judged(fault="none", budget=1000)
    before, after = (s**3 / (s**3 + (1 - s) ** 3) for s in (eta, own.eta))
    model = CORRECTORS[kind]().fit(before, wlmc.Gold(y, cheap), groups)
    assert own.excess_brier(model.predict(after, own.groups)) < own.excess_brier(after) / 2


@pytest.mark.parametrize(("fault", "share"), [("group", 0.7), ("none", None)])
def test_multicalibrator_gains_from_the_cheap_labels_and_does_no_harm(fault, share):
    own, errors = world(fault), []
    for seed in range(6):
        scores, y, cheap, groups, truth = judged(6000, 300, fault, seed)
        few = ~np.isnan(y)
        fits = [
            (scores, wlmc.Gold(y, cheap), groups),
            (scores[few], wlmc.Clean(truth[few]), groups[few]),
        ]
        outputs = (
            wlmc.Multicalibrator().fit(*rows).predict(own.scores, own.groups) for rows in fits
        )
        errors.append([own.excess_brier(output) for output in outputs])
    with_cheap, alone = np.mean(errors, axis=0)
    assert with_cheap < (share * alone if share else 0.0005)


def test_right_scores_are_seldom_changed():
    samples = (judged(2000, 300, "none", seed) for seed in range(40))
    fits = (wlmc.Multicalibrator().fit(f, wlmc.Gold(y, cheap), g) for f, y, cheap, g, _ in samples)
    assert sum(model.changed_ for model in fits) <= 3


@pytest.mark.parametrize("seed", [1, 10])
def test_a_product_that_chases_a_gold_label_does_not_hide_a_plain_fault(seed):
    # In these draws everyone's gap is over four standard errors, and the search finds a product.
    patients = example.tables()[0]
    scores, cheap = patients["score"], patients["diagnosed"]
    groups = patients[["sex", "race", "age"]]
    plan = wlmc.choose_rows(scores, cheap, groups, budget=600, random_state=seed)
    labels = wlmc.Gold(example.laboratory(patients["id"], plan["chosen"]), cheap, plan["chance"])
    assert wlmc.Multicalibrator().fit(scores, labels, groups).changed_


def test_with_many_gold_labels_it_finds_what_the_prediction_cannot():
    own, (scores, y, _, groups, _) = world("three_way"), judged(30_000, 12_000, "three_way")
    model = wlmc.Multicalibrator().fit(scores, wlmc.Gold(y), groups)
    after = own.excess_brier(model.predict(own.scores, own.groups))
    assert after < own.excess_brier(own.scores) / 3


def test_the_scorer_and_the_classifier_take_gold():
    scores, y, cheap, groups, truth = judged(6000, 900, "none")
    X = groups[["g0"]].assign(x=np.log(scores / (1 - scores)))
    model = wlmc.MulticalibratedClassifier(LogisticRegression(), supervision=wlmc.Gold)
    with sklearn.config_context(enable_metadata_routing=True):
        folds = sklearn.model_selection.KFold(2)
        options = {"scoring": wlmc.make_scorer(wlmc.Gold), "params": {"cheap": cheap}}
        found = cross_val_score(model, X, y, cv=folds, error_score="raise", **options)
    assert -found.mean() == pytest.approx(np.mean((scores - truth) ** 2), abs=0.015)


def test_a_score_without_the_chances_that_the_fit_had_is_refused():
    scores, y, _, groups, _ = judged(1000, 300, "none")
    X, chance = groups[["g0"]].assign(x=scores), np.full(1000, 0.3)
    model = wlmc.MulticalibratedClassifier(LogisticRegression(), supervision=wlmc.Gold, cv=2)
    model.fit(X, y, chance=chance)
    assert wlmc.make_scorer(wlmc.Gold)(model, X, y, chance=chance) < 0
    with pytest.raises(wlmc.InputError, match="enable_metadata_routing"):
        wlmc.make_scorer(wlmc.Gold)(model, X, y)


def test_each_row_is_chosen_by_its_stated_chance():
    scores = np.linspace(0.001, 0.6, 60)
    plans = [wlmc.choose_rows(scores, budget=12, random_state=seed) for seed in range(600)]
    chance, share = plans[0]["chance"], np.mean([plan["chosen"] for plan in plans], axis=0)
    assert {int(plan["chosen"].sum()) for plan in plans} == {12}
    assert np.abs((share - chance) / np.sqrt(chance * (1 - chance) / 600)).max() < 4
    assert chance.iloc[-1] > 1.5 * chance.iloc[0] > 0


def test_a_small_group_gets_its_due_and_a_whole_table_can_be_chosen():
    scores, tiny = pd.Series(np.linspace(0, 1, 5000), np.arange(5000) + 7), np.arange(5000) < 25
    plan = wlmc.choose_rows(scores, None, {"tiny": tiny}, budget=300)
    assert plan["chance"][tiny].sum() > 19 and plan.index.equals(scores.index)
    assert wlmc.choose_rows(scores, budget=5000).to_numpy().min() == pytest.approx(1)


def test_a_second_round_adds_to_the_first_and_stays_unbiased():
    patients, gaps = example.tables()[0][:8000], []
    scores, cheap = patients["score"].to_numpy(), patients["diagnosed"].to_numpy()
    truth = example.laboratory(patients["id"], np.ones(8000))
    for seed in range(40):
        first = np.random.default_rng(seed).permutation(8000) < 100
        y = np.where(first, truth, np.nan)
        plan = wlmc.choose_rows(scores, cheap, budget=200, y=y, random_state=seed)
        assert plan["chosen"].sum() == 200 and not plan["chosen"][first].any()
        y = np.where(first | plan["chosen"], truth, np.nan)
        gaps.append(
            wlmc.audit(scores, wlmc.Gold(y, cheap, plan["chance"]), draws=200).groups["gap"][0]
        )
    assert np.mean(gaps) == pytest.approx(np.mean(truth - scores), abs=3 * np.std(gaps) / 40**0.5)
    assert np.std(gaps) < 0.6 * np.std(truth - scores) / 300**0.5


@pytest.mark.parametrize(("by", "part"), [("score", "the score"), ("group", "g4")])
def test_errors_that_depend_on_the_score_or_group_are_found(by, part):
    scores, y, _, groups, truth = judged(budget=1000)
    wrong = 0.03 + 0.3 * (scores > 0.3 if by == "score" else groups["g4"])
    judge = truth | (np.random.default_rng(0).random(len(y)) < wrong)
    result = wlmc.check_errors(scores, wlmc.Gold(y, {"judge": judge, "rating": scores}), groups)
    worst = result.rates.nsmallest(1, "p_value").iloc[0]
    assert result.uneven and (worst["part"], worst["kind"]) == (part, "false_positive_rate")
    assert worst["rate"] > 2 * worst["elsewhere"] and result.p_value <= 0.05


def test_even_errors_are_seldom_called_uneven():
    scores, _, _, groups, truth = judged(3000)
    rng, uneven = np.random.default_rng(0), []
    for _ in range(150):
        y = np.where(rng.random(3000) < 0.1, truth, np.nan)
        labels = wlmc.Gold(y, truth ^ (rng.random(3000) < 0.08))
        uneven.append(wlmc.check_errors(scores, labels, groups).uneven)
    assert np.mean(uneven) <= 0.065


def test_copies_of_a_signal_say_no_more_than_one():
    scores, _, cheap, _, _ = judged()
    copies = pd.concat([cheap["judge"]] * 5, axis=1, keys=list("abcde"))
    once, often = (wlmc.choose_rows(scores, own, budget=300)["chance"] for own in (cheap, copies))
    np.testing.assert_allclose(often, once)
    assert not np.allclose(once, wlmc.choose_rows(scores, budget=300)["chance"], rtol=0.1)


@pytest.mark.parametrize("design", ["strata", "sample_weight", "clusters"])
def test_a_wrong_draw_is_seen_through_the_design(design):
    scores, _, cheap, _, truth = judged(20_000)
    rng, odd = np.random.default_rng(0), np.arange(20_000) % 2
    given = rng.integers(15, size=20_000) if design == "clusters" else 1 + odd
    likelier = cheap["judge"] if design == "clusters" else odd
    y = np.where(rng.random(20_000) < np.where(likelier, 0.03, 0.005), truth, np.nan)
    result = wlmc.audit(scores, wlmc.Gold(y, cheap), **{design: given})
    assert result.status == "assumptions contradicted"


def test_rows_of_no_weight_might_as_well_be_absent():
    scores, y, cheap, _, _ = judged(20_000, 3000)
    kept = np.arange(20_000) % 10 == 0
    y = np.where(kept, y, np.nan)
    found = wlmc.audit(scores, wlmc.Gold(y, cheap), sample_weight=kept)
    expected = wlmc.audit(scores[kept], wlmc.Gold(y[kept], cheap[kept]))
    assert found.status == expected.status
    assert found.gold_worth == pytest.approx(expected.gold_worth, rel=0.1)


@pytest.mark.parametrize("kind", ["platt", "histogram"])
def test_one_tiny_chance_does_not_dominate_a_fit(kind):
    own, (scores, y, cheap, _, _) = world("none"), judged(fault="none")
    chance = np.full(len(y), 0.04)
    chance[np.flatnonzero(y == 1)[0]] = 1e-5
    model = CORRECTORS[kind]().fit(scores, wlmc.Gold(y, cheap, chance), despite_contradictions=True)
    assert own.excess_brier(model.predict(own.eta)) < 0.003
