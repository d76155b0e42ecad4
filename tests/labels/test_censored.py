"""Outcomes that are still to come."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import wlmc
from wlmc.simulation.unseen import Applicants

pytestmark = pytest.mark.filterwarnings("ignore::wlmc.AssumptionWarning")


def incidence(time, event, horizon, weight):
    """Aalen and Johansen's estimate, by its definition, and Greenwood's standard error."""
    free, risk, greenwood = 1.0, 0.0, 0.0
    for moment in np.unique(time[time <= horizon]):
        at_risk = weight[time >= moment].sum()
        first, any_event = (weight[(time == moment) & are].sum() for are in (event == 1, event > 0))
        risk += free * first / at_risk
        free *= 1 - any_event / at_risk
        greenwood += any_event / (at_risk * (at_risk - any_event))
    return risk, free * np.sqrt(greenwood)


def followed(rng, rows, causes=1, step=1.0):
    time, leaving = np.ceil(rng.exponential(10, (2, rows)) / step) * step
    return np.minimum(time, leaving), (time <= leaving) * rng.integers(1, causes + 1, rows)


def risk_of(labels, **design):
    overall = wlmc.audit(np.full(len(labels), 0.5), labels, draws=100, **design).overall
    return 0.5 + overall["gap"], overall["gap_standard_error"]


@pytest.mark.parametrize("horizon", [8, 8.5])
@pytest.mark.parametrize("step", [1e-6, 0.25, 4])
def test_it_is_kaplan_and_meiers_estimate_with_greenwoods_error(step, horizon):
    time, event = followed(np.random.default_rng(0), 1000, step=step)
    risk, error = risk_of(wlmc.Censored(time, event, horizon=horizon))
    expected, greenwood = incidence(time, event, horizon, np.ones(1000))
    assert risk == pytest.approx(expected) and error == pytest.approx(greenwood, rel=0.01)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_competing_events_give_the_cumulative_incidence(is_weighted):
    time, event = followed(np.random.default_rng(0), 1000, causes=3)
    weight = np.where(event == 0, 5.0, 1.0) if is_weighted else np.ones(1000)
    risk, _ = risk_of(wlmc.Censored(time, event, horizon=8), sample_weight=weight)
    assert risk == pytest.approx(incidence(time, event, 8, weight)[0])


def test_features_undo_a_censoring_that_follows_them():
    rows = Applicants.drawn(12_000, np.random.default_rng(0))
    labels = rows.censored(steps=4)
    blind = wlmc.Censored(labels.time, labels.y, horizon=1)
    truth = np.mean(rows.y - rows.scores)
    with_features, without = (wlmc.audit(rows.scores, each).overall for each in (labels, blind))
    assert abs(with_features["gap"] - truth) < 0.012 and without["gap"] - truth < -0.02


def test_a_site_that_never_reaches_the_horizon_gets_no_estimate_and_no_change():
    rows = Applicants.drawn(3000, np.random.default_rng(0), fault=1)
    given = rows.scores, rows.censored(last_at_c=0.5, steps=4), rows.groups
    result = wlmc.audit(*given)
    assert result.unmeasured == ("site=c",) and result.miscalibrated
    at_c = rows.site == "c"
    site = result.groups.iloc[-1]
    assert 1 <= site["mean_score"] + site["gap_high"] < 1.03  # The mean score has its own noise.
    assert site["mean_score"] + site["gap_low"] < given[1].y[at_c].mean()
    corrected = wlmc.Multicalibrator().fit(*given).predict(rows.scores, rows.groups)
    assert corrected[at_c] == pytest.approx(rows.scores[at_c])
    assert np.abs(corrected - rows.calibrated)[~at_c].mean() < 0.05


def test_rows_that_all_had_their_event_are_not_beyond_follow_up():
    rng = np.random.default_rng(0)
    is_doomed = np.arange(2000) < 400
    time = np.where(is_doomed | (rng.random(2000) < 0.2), rng.random(2000), 2)
    leaving = rng.exponential(1.5, 2000)
    labels = wlmc.Censored(np.minimum(time, leaving), time <= leaving, horizon=1)
    result = wlmc.audit(np.where(is_doomed, 0.999, 0.2), labels, {"doomed": is_doomed})
    doomed = result.groups.iloc[-1]
    assert not result.warnings and abs(doomed["gap"]) < 0.01 and doomed["gap_low"] > -0.06


def test_with_nobody_censored_or_no_event_it_is_exact():
    time = np.arange(1.0, 101)
    assert risk_of(wlmc.Censored(time, time > 0, horizon=90))[0] == pytest.approx(0.9)
    assert risk_of(wlmc.Censored(time, time < 0, horizon=50))[0] == pytest.approx(0)


def test_a_classifier_takes_the_time_as_y():
    rows = Applicants.drawn(3000, np.random.default_rng(0))
    labels, X = rows.censored(), rows.features.assign(score=rows.scores)
    regime = partial(wlmc.Censored, horizon=1)
    model = wlmc.MulticalibratedClassifier(LogisticRegression(), supervision=regime)
    model.fit(X, labels.time, event=labels.y, features=X)
    assert np.abs(model.predict_proba(X)[:, 1] - rows.rate).mean() < 0.04
    brier = -wlmc.make_scorer(regime)(model, X, labels.time, event=labels.y, features=X)
    assert brier == pytest.approx(np.mean((rows.rate - rows.y) ** 2), abs=0.02)


TIME, EVENT = np.arange(1.0, 101), np.tile([0, 1], 50)


@pytest.mark.parametrize(
    ("time", "event", "horizon", "message"),
    [
        (TIME, EVENT, 90, "11 of 100 rows were followed as far as 90.* reach 81"),
        (TIME, EVENT, 0, "horizon: must be a number above 0"),
        (TIME, EVENT, "1y", "horizon: must be a number above 0"),
        (-TIME, EVENT, 50, "time: must be finite, and not negative"),
        (pd.to_timedelta(TIME, "D"), EVENT, 50, "time: must be numbers"),
        (TIME, EVENT + 1, 50, "subtract 1"),
        (TIME, EVENT / 2, 50, "event: must be 1 for the event"),
        (TIME, np.where(EVENT, 1, np.nan), 50, "event: a value is missing"),
        (EVENT, TIME, 50, "swapped"),
        (TIME, EVENT[:9], 50, "event: has length 9"),
    ],
)
def test_bad_input_is_refused(time, event, horizon, message):
    with pytest.raises(wlmc.InputError, match=message):
        risk_of(wlmc.Censored(time, event, horizon=horizon))
