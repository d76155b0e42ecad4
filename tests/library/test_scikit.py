import pickle
from functools import partial

import numpy as np
import pytest
import sklearn
from scipy.special import logit
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import drawn

import wlmc

FLAGGED = partial(wlmc.PU, design="one-sample", label_frequency=0.5)


@pytest.fixture(scope="module")
def data():
    eta, labels, groups = drawn("pu_one_sample", 8000, "none")
    return groups[["g0", "g1"]].assign(x=logit(eta)), labels.labeled.astype(int), eta


def test_it_gives_true_probabilities_after_cloning_and_pickling(data):
    X, y, eta = data
    model = wlmc.MulticalibratedClassifier(LogisticRegression(), supervision=FLAGGED, groups=["g0"])
    model = pickle.loads(pickle.dumps(clone(model).fit(X, y)))
    assert np.abs(model.predict_proba(X)[:, 1] - eta).mean() < 0.03
    assert np.abs(model.estimator_.predict_proba(X)[:, 1] - eta).mean() > 0.1
    assert model.score(X, y) == pytest.approx(np.maximum(eta, 1 - eta).mean(), abs=0.02)


def test_a_frozen_estimator_is_not_refitted(data):
    X, y, _ = data
    fitted = LogisticRegression().fit(X[:500], y[:500])
    model = wlmc.MulticalibratedClassifier(FrozenEstimator(fitted), supervision=FLAGGED).fit(X, y)
    direct = wlmc.Multicalibrator().fit(scores := fitted.predict_proba(X)[:, 1], FLAGGED(y))
    assert np.array_equal(model.predict_proba(X)[:, 1], direct.predict(scores))


def test_groups_rates_and_weights_are_routed_through_a_pipeline(data):
    X, y, eta = data
    supervision, groups = partial(wlmc.PU, design="one-sample"), X[["g0"]]
    metadata = {"sensitive_features": groups, "label_frequency": np.full(len(y), 0.5)}
    with sklearn.config_context(enable_metadata_routing=True):
        inner = LogisticRegression().set_fit_request(sample_weight=True)
        scaler = StandardScaler().set_fit_request(sample_weight=False)
        model = make_pipeline(
            scaler, wlmc.MulticalibratedClassifier(inner, supervision=supervision)
        )
        scoring = wlmc.make_scorer(supervision, metric="mc")
        scores = cross_validate(
            model, X, y, cv=2, scoring=scoring, params=metadata, error_score="raise"
        )
        # Flagged rows that stand for 1.2 rows each: the corrector must weigh them so too.
        model.fit(X, y, sample_weight=np.where(y, 1.2, 1.0), **metadata)
        corrected = model.predict_proba(X, sensitive_features=groups)[:, 1]
    assert np.all((scores["test_score"] > -0.03) & (scores["test_score"] < 0))
    assert model[-1].corrector_.groups_.names == ["everyone", "g0"]
    unweighted = LogisticRegression().fit(model[0].transform(X), y)
    assert model[-1].estimator_.intercept_[0] - unweighted.intercept_[0] > 0.15
    assert np.abs(corrected - 1.2 * eta / (1 + 0.1 * eta)).mean() < 0.03
    assert corrected.mean() == pytest.approx(2 * np.average(y, weights=1 + 0.2 * y), abs=0.01)


def test_a_grid_search_selects_on_weak_labels(data):
    X, y, _ = data
    # Doubling the positives' weight about undoes the flagging of only half of them.
    grid = {"class_weight": [None, {1: 2.7}, {1: 12}]}
    search = GridSearchCV(LogisticRegression(), grid, scoring=wlmc.make_scorer(FLAGGED), cv=3)
    assert search.fit(X, y).best_params_ == {"class_weight": {1: 2.7}}
