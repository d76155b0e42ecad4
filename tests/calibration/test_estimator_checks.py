"""scikit-learn's own checks of its conventions."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.utils import estimator_checks
from sklearn.utils.validation import check_is_fitted

import wlmc
from wlmc.calibration.loading import CORRECTORS

NOT_COUNTS = "A weight says how a row was sampled. It is not a count of repeated rows."
EXEMPT = {
    "check_sample_weight_equivalence_on_dense_data": NOT_COUNTS,
    "check_sample_weight_equivalence_on_sparse_data": NOT_COUNTS,
    "check_all_zero_sample_weights_error": "They are refused, but the message says 0, not zero.",
}
#: The other checks fit a matrix of features to a plain y, where a corrector takes one column of
#: scores and a Supervision. scikit-learn skips them for its own IsotonicRegression too.
WITHOUT_FITTING = [
    "check_estimator_cloneable",
    "check_estimator_repr",
    "check_estimator_tags_renamed",
    "check_valid_tag_types",
    "check_no_attributes_set_in_init",
    "check_do_not_raise_errors_in_init_or_set_params",
    "check_parameters_default_constructible",
    "check_get_params_invariance",
    "check_set_params",
    "check_estimators_unfitted",
    "check_mixin_order",
]


@estimator_checks.parametrize_with_checks(
    [wlmc.MulticalibratedClassifier(LogisticRegression(), cv=2)],
    expected_failed_checks=lambda _: EXEMPT,
)
def test_the_classifier(estimator, check):
    check(estimator)


@pytest.mark.parametrize("check", WITHOUT_FITTING)
@pytest.mark.parametrize("corrector", CORRECTORS.values())
def test_a_corrector(corrector, check):
    getattr(estimator_checks, check)(corrector.__name__, corrector())


@pytest.mark.parametrize("corrector", CORRECTORS.values())
def test_a_corrector_knows_when_it_is_fitted(corrector, tmp_path):
    scores = np.linspace(0.1, 0.9, 200)
    model = corrector().fit(scores, wlmc.Clean(np.arange(200) % 2))
    model.save(tmp_path / "model.json")
    for fitted in (model, wlmc.load(tmp_path / "model.json")):
        check_is_fitted(fitted)
        assert fitted.n_features_in_ == 1
        assert corrector.__name__ in fitted._repr_html_()
    fresh = clone(model)
    assert not hasattr(fresh, "n_features_in_")
    with pytest.raises(NotFittedError):
        check_is_fitted(fresh)
    with pytest.raises(wlmc.InputError, match="not fitted"):
        fresh.predict(scores)
    with pytest.raises(wlmc.InputError, match="is not a parameter"):
        fresh.set_params(nothing=1)
